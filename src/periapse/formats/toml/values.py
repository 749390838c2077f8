"""Checks the values under [run] that no option of the command could make right, so that they fail on loading."""

from typing import Any

from periapse import methods
from periapse.contacts.rules import asked_collisions, asked_walls
from periapse.forces.choice import asked_gravity
from periapse.formats.toml import schema
from periapse.model import checks
from periapse.model.quantities import has_unit
from periapse.model.system import System


def check_plain(run: dict[str, Any]) -> None:
    names = ["auto", *methods.BY_NAME]
    if run.get("method", "auto").lower() not in names:
        raise checks.unknown("method", run["method"], names)
    for key, value in run.items():
        if key in ("steps", "threads"):
            checks.whole(key, value, at_least=int(key == "threads"))
        elif key in ("dt", "every", "tolerance") and not has_unit(value):
            if not isinstance(value, str):
                checks.positive(key, value)
            elif value != "step":
                raise checks.unknown("`every` called", value, ["step", "a time"])


def check_rule(key: str, setting: Any, system: System) -> None:
    """Its name, if it is given by one, and the bodies that it names."""
    if isinstance(setting, str):
        {"gravity": asked_gravity, "walls": asked_walls}.get(key, lambda name: asked_collisions(name, system))(setting)
        return
    for rule in setting if isinstance(setting, list) else [setting]:
        for field in schema.arguments(rule):
            value = getattr(rule, field.name)
            if isinstance(value, dict) or (field.name in schema.LABELS and value is not None):
                for label in value if isinstance(value, dict | list | tuple) else [value]:
                    system.index(label)
