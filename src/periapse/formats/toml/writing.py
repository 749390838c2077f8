"""From a scenario to a scenario file's text, with every bit of every number."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import tomli_w

from periapse.contacts.rules import Box
from periapse.formats.fields import innermost_groups
from periapse.formats.toml import schema
from periapse.methods.base import Method
from periapse.model.errors import Label
from periapse.model.scenario import Scenario, plain_settings
from periapse.model.system import System
from periapse.model.units import contradicts

_KIND_OF = {kind: name for kinds in schema.KINDS.values() for name, kind in kinds.items()}
_HEADING = """# A scenario for `periapse run` and `periapse view`. [run] takes the settings of `simulate`.
# In place of a position and a velocity, a body may have orbit = { a = 1, e = 0.1, inclination = "30 deg" }.
"""
_CALLERS = ("progress", "overwrite")
"""Settings that are up to whoever starts the run."""


def write(scenario: Scenario) -> str:
    system, (run, lost) = scenario.system, _run(scenario)
    top: dict[str, Any] = {"format": schema.VERSION} | ({"units": str(system.units)} if system.units else {})
    top |= {"unusual_G": True} if system.units and contradicts(system.G, system.units) else {}
    top |= {"G": system.G, "softening": system.softening, "time": system.time, "dim": system.dim}
    top |= {"whole_steps": True} if scenario.whole_steps else {}
    top |= {} if len(system) else {"bodies": []}
    notes = [f"# {note}\n" for note in lost]
    return "".join([_HEADING, *notes, tomli_w.dumps(top | {"run": run}), *_bodies(system)])


def left_out(scenario: Scenario) -> list[str]:
    """A sentence for each setting that a file cannot hold. The file has them as comments."""
    return _run(scenario)[1]


def _run(scenario: Scenario) -> tuple[dict[str, Any], list[str]]:
    settings = plain_settings(scenario.settings, scenario.system.units)
    given = {key: value for key, value in settings.items() if value is not None and key not in _CALLERS}
    if isinstance(method := given.get("method"), Method):
        own = {key: value for key in ("dt", "tolerance") if (value := getattr(method, key, None)) is not None}
        given = own | given | {"method": method.name}
    run, lost = {}, []
    if "save" in given:
        given["save"] = path = os.fspath(given["save"])  # type: ignore[call-overload]
        if not schema.may_save(path):
            lost.append("`save` is left out, because a file may only name a .h5 file inside the working folder.")
            del given["save"]
    for key, value in given.items():
        listed = key in ("events", "forces")
        values = [_plain(item, scenario.system) for item in (value if listed else [value])]  # type: ignore[attr-defined]
        if kept := [item for item in values if item is not None]:
            run[key] = kept if listed else kept[0]
        if len(kept) < len(values):
            lost.append(f"{'Part of ' * bool(kept)}`{key}` is left out, because a file holds no Python code.")
    return {key: run[key] for key in schema.KEYS["run"] if key in run}, lost


def _plain(value: Any, system: System) -> Any:
    """None for what is, or holds, a function or a class of the user's."""
    if isinstance(value, str | int | float | list | tuple | np.ndarray | np.generic):
        return np.asarray(value).tolist()
    if type(value) not in _KIND_OF and type(value) is not Box:
        return None
    table: dict[str, Any] = {"kind": _KIND_OF[type(value)]} if type(value) in _KIND_OF else {}
    for field in schema.arguments(value):
        argument = getattr(value, field.name)
        if callable(argument):
            return None
        if argument is None or np.array_equal(argument, field.default):  # type: ignore[arg-type]
            continue
        if isinstance(argument, dict):
            table[field.name] = _by_body(argument, value.per_body[field.name], system)
        elif field.name not in schema.LABELS:
            table[field.name] = _plain(argument, system)
        elif field.name in ("body", "primary", "source"):
            table[field.name] = _label(argument, system)
        else:
            table[field.name] = [_label(body, system) for body in argument]
    return table


def _by_body(values: dict[Label, float], nothing: float, system: System) -> dict[Label, float] | list[float]:
    """A table if all its bodies have names, and otherwise a value for each body in the file."""
    by_row, names = {system.index(body): float(value) for body, value in values.items()}, system.names
    if all(names[row] for row in by_row):
        return {system.label(row): value for row, value in by_row.items()}
    return [by_row.get(row, nothing) for row in range(len(system))]


def _label(body: Label, system: System) -> Label:
    """Bodies in a file get their places as ids."""
    return system[body].name or system.index(body)


def _bodies(system: System) -> Iterator[str]:
    """The numbers are written here, because the library gives each of a vector's a line of its own."""
    lines = {path: tomli_w.dumps({"group": path}) for path in system.groups}
    columns = (
        system.masses,
        system.radii,
        system.positions,
        system.velocities,
        system.pinned,
        innermost_groups(system),
    )
    for name, mass, radius, x, v, pinned, group in zip(system.names, *(each.tolist() for each in columns), strict=True):
        yield (
            f"\n[[bodies]]\n{tomli_w.dumps({'name': name}) if name else ''}{lines.get(group, '')}mass = {mass}\n"
            + f"radius = {radius}\n" * (str(radius) != "0.0")
            + f"position = {x}\nvelocity = {v}\n"
            + "pinned = true\n" * pinned
        )
