"""From a scenario file's text to a scenario."""

import dataclasses
import os
import re
import reprlib
import tomllib
from pathlib import Path
from typing import Any, cast

from pydantic import ValidationError

from periapse.contacts.rules import Box
from periapse.formats.measure import measured
from periapse.formats.place import at
from periapse.formats.toml import bodies, schema, values
from periapse.model import checks
from periapse.model.errors import InputError, Label
from periapse.model.scenario import Scenario, Settings, plain_settings
from periapse.model.system import System
from periapse.model.units import UnitsLike

_EXAMPLES = {
    "bodies": "Give each body under a line [[bodies]], with two brackets on each side.",
    "orbit": 'Write orbit = { a = 1, e = 0.1, inclination = "30 deg" }.',
    "gravity": 'Write gravity = "direct", or gravity = { kind = "multipole", tolerance = 1e-4 }.',
    "forces": 'Write forces = [{ kind = "relativity" }].',
    "collisions": 'Write collisions = "merge", or collisions = { kind = "bounce", restitution = 0.5 }.',
    "walls": "Write walls = { low = -1, high = 1 }.",
    "events": 'Write events = [{ kind = "escape", distance = 100 }].',
}
_DEEPEST = 32
_DEEP_KEY = re.compile(
    rf"""(?:^[ \t\[]*+|[{{,])(?:[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.){{{_DEEPEST}}}""",
    re.MULTILINE,
)
"""A key such as a.a.a, which takes the parser a time that grows as the square of its length."""


def read(text: str, name: str, *, G: float | None = None, units: UnitsLike | None = None) -> Scenario:
    table = _parsed(text, name)
    if isinstance(table.get("format"), int) and table["format"] > schema.VERSION:
        raise InputError(
            f"{name} has format = {table['format']}, and this periapse reads format {schema.VERSION}. Upgrade periapse."
        )
    try:
        file = schema.FILE.validate_python(table)
    except ValidationError as error:
        raise _explained(error, name) from None
    system = bodies.system(file, name)
    settings = _settings(file.get("run", {}), name, system)
    scenario = Scenario(system, settings, whole_steps=file.get("whole_steps", False))
    with at(name):
        return measured(scenario, units, G, states_G="G" in file, unusual=file.get("unusual_G", False))


def _parsed(text: str, name: str) -> dict[str, Any]:
    too_deep = InputError(f"{name} has keys or brackets nested more than {_DEEPEST} deep. A scenario needs only a few.")
    if _DEEP_KEY.search(text):
        raise too_deep
    try:
        table = tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"{name} is not valid TOML: {error}.") from None
    except RecursionError:
        raise too_deep from None
    level: list[Any] = [table]
    for _ in range(_DEEPEST):
        inner = (item for each in level for item in (each.values() if isinstance(each, dict) else each))
        level = [item for item in inner if isinstance(item, dict | list)]
    if level:
        raise too_deep
    return table


def _explained(error: ValidationError, name: str) -> InputError:
    # A misspelt key comes first, because it is why the right one is missing.
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    path = fault["loc"]
    section, keys = (str(path[0]), path[1:]) if len(path) > 1 and path[0] in schema.KEYS else ("", path)
    place = f"{name}, [run]" if section == "run" else name
    if section == "bodies":
        place, keys = f"{name}, body {int(keys[0]) + 1}", keys[1:]
    key = keys[0] if keys else "it"
    if key == "overwrite":
        return InputError(
            f"{place}: a file may not ask to overwrite another. Give --force, or overwrite=True, yourself."
        )
    if fault["type"] == "extra_forbidden":
        if section == "bodies" and key in schema.ELEMENTS:
            return InputError(f'{place}: "{key}" belongs inside `orbit`. {_EXAMPLES["orbit"]}')
        homes = [
            f"under {home}" for home, part in (("[run]", "run"), ("[[bodies]]", "bodies")) if key in schema.KEYS[part]
        ]
        homes += ["at the top, before any [table]"] * (key in schema.KEYS[""])
        why = f'"{key}" belongs {homes[0]}.' if homes else checks.unknown("key", key, schema.KEYS[section])
        return InputError(f"{place}: {why}")
    if fault["type"] == "missing":
        return InputError(f"{name} has no bodies. Give each under a line [[bodies]].")
    if not keys or fault["type"] in ("list_type", "dict_type"):
        key = key if keys else section
        if key in _EXAMPLES:
            return InputError(
                f"{place if key == 'orbit' else name}: {key} is not written as it should be. {_EXAMPLES[key]}"
            )
    verb = "holds" if len(keys) > 1 else "is"
    return InputError(f"{place}: {key} {verb} {reprlib.repr(fault['input'])}. {fault['msg']}.")


def _settings(run: schema.Run, name: str, system: System) -> Settings:
    settings: dict[str, Any] = dict(run)
    for key in ("gravity", "forces", "collisions", "walls", "events"):
        with at(f"{name}, {key}"):
            if key in ("gravity", "collisions", "walls") and not isinstance(settings.get(key, ""), str | dict):
                raise InputError(f"It is {reprlib.repr(settings[key])}. {_EXAMPLES[key]}")
            if key == "walls" and isinstance(settings.get(key), dict):
                settings[key] = _built(Box, settings[key])
            elif key == "events" and key in run:
                settings[key] = [_of_kind(schema.KINDS[key], table) for table in settings[key]]
            elif key == "forces" and key in run:
                settings[key] = [_of_kind(schema.KINDS[key], _with_places(table, system)) for table in settings[key]]
            elif isinstance(settings.get(key), dict):
                settings[key] = _of_kind(schema.KINDS[key], settings[key])
            if key in settings:
                values.check_rule(key, settings[key], system)
    with at(f"{name}, [run]"):
        values.check_plain(settings)
        if "save" in run:
            _check_save(run["save"])
        # With no units here, quantities wait for those that the command may give.
        return plain_settings(cast(Settings, settings), system.units) if system.units else cast(Settings, settings)


def _check_save(path: str) -> None:
    """The file may be a stranger's. A link in the working folder could lead out of it too."""
    if not (schema.may_save(path) and Path(os.path.realpath(path)).is_relative_to(os.path.realpath("."))):
        raise InputError(
            f'save is {path!r}, but a file may only name a .h5 file inside the working folder, such as "run.h5". '
            "For any other place, give --save, or save=, yourself."
        )


def _with_places(table: dict[str, Any], system: System) -> dict[str, Any]:
    """TOML's keys are all text. So in a table by body, a key of digits that is no body's name is a place."""

    def body(key: str) -> Label:
        return int(key) if key.isdecimal() and len(key) < 19 and key not in system else key

    return {
        name: {body(key): item for key, item in value.items()} if isinstance(value, dict) else value
        for name, value in table.items()
    }


def _of_kind(kinds: dict[str, Any], table: dict[str, Any]) -> Any:
    if "kind" not in table:
        raise InputError(f"`kind` is missing. Give one of: {', '.join(kinds)}.")
    kind = table.pop("kind")
    if str(kind).lower() not in kinds:
        raise checks.unknown("kind", kind, kinds)
    return _built(kinds[kind.lower()], table)


def _built(kind: Any, table: dict[str, Any]) -> Any:
    fields = {field.name: field for field in schema.arguments(kind)}
    for key in table:
        if key not in fields:
            raise checks.unknown("key", key, fields)
    for key, field in fields.items():
        if key not in table and field.default is dataclasses.MISSING:
            raise InputError(f"`{key}` is missing. Give it a value.")
    return kind(**table)
