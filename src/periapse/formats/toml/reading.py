"""From a scenario file's text to a scenario."""

import dataclasses
import reprlib
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

from pydantic import ValidationError

from periapse.contacts.rules import Box
from periapse.formats.toml import schema
from periapse.model import checks
from periapse.model.errors import InputError, Label
from periapse.model.scenario import Scenario, Settings
from periapse.model.system import System
from periapse.model.units import contradicts

_EXAMPLES = {
    "bodies": "Give each body under a line [[bodies]], with two brackets on each side.",
    "gravity": 'Write gravity = "direct", or gravity = { kind = "multipole", tolerance = 1e-4 }.',
    "forces": 'Write forces = [{ kind = "relativity" }].',
    "collisions": 'Write collisions = "merge", or collisions = { kind = "bounce", restitution = 0.5 }.',
    "walls": "Write walls = { low = -1, high = 1 }.",
    "events": 'Write events = [{ kind = "escape", distance = 100 }].',
}


def read(text: str, name: str) -> Scenario:
    try:
        table = tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"{name} is not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError(f"{name} has brackets nested hundreds deep, and a scenario needs only a few.") from None
    if isinstance(table.get("format"), int) and table["format"] > schema.VERSION:
        raise InputError(
            f"{name} has format = {table['format']}, and this periapse reads format {schema.VERSION}. Upgrade periapse."
        )
    try:
        file = schema.FILE.validate_python(table)
    except ValidationError as error:
        raise _explained(error, name) from None
    system = _system(file, name)
    return Scenario(system, _settings(file.get("run", {}), name, system))


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _explained(error: ValidationError, name: str) -> InputError:
    # A misspelt key comes first, because it is why the right one is missing.
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    path = fault["loc"]
    section, keys = (str(path[0]), path[1:]) if len(path) > 1 and path[0] in schema.KEYS else ("", path)
    place = f"{name}, [run]" if section == "run" else name
    if section == "bodies":
        place, keys = f"{name}, body {int(keys[0]) + 1}", keys[1:]
    key = keys[0] if keys else "it"
    if fault["type"] == "extra_forbidden":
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
            return InputError(f"{name}: {key} is not written as it should be. {_EXAMPLES[key]}")
    verb = "holds" if len(keys) > 1 else "is"
    return InputError(f"{place}: {key} {verb} {reprlib.repr(fault['input'])}. {fault['msg']}.")


def _system(file: schema.File, name: str) -> System:
    bodies = cast(list[dict[str, Any]], file["bodies"])
    shown = (len(body[key]) for body in bodies for key in ("position", "velocity") if key in body)
    with _at(name):
        dim = file.get("dim", next(shown, 3))
        system = System(units=file.get("units"), softening=file.get("softening", 0), time=file.get("time", 0), dim=dim)
        G = file.get("G", system.G)
        if system.units and contradicts(G, system.units) and not file.get("unusual_G"):
            raise InputError(
                f"G is {G:g}, but in {system.units} it is {system.G:.6g}. Leave G out, or to change gravity on "
                "purpose, add unusual_G = true."
            )
        system.G = G
    paths = [body.pop("group", None) for body in bodies]
    for number, body in enumerate(bodies, 1):
        with _at(f"{name}, body {number}"):
            if any(len(body.get(key, range(dim))) != dim for key in ("position", "velocity")):
                raise InputError(f"This file is {dim}D, so each position and velocity needs {dim} numbers.")
            system.add(**body)
    with _at(name):
        return system.regrouped(paths)


def _settings(run: schema.Run, name: str, system: System) -> Settings:
    settings: dict[str, Any] = dict(run)
    for key in ("gravity", "forces", "collisions", "walls", "events"):
        with _at(f"{name}, {key}"):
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
    return cast(Settings, settings)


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
