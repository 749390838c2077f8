"""From a scenario file's top keys and its [[bodies]] to a system."""

import reprlib
from typing import Any, cast

from periapse.formats.place import at
from periapse.formats.toml import schema
from periapse.model import checks
from periapse.model.errors import InputError
from periapse.model.orbit import DIMENSIONS, Orbit
from periapse.model.quantities import has_unit
from periapse.model.system import System
from periapse.model.units import contradicts

_MEASURED = {"G", "softening", "time", "mass", "radius", "density", "position", "velocity", *DIMENSIONS}


def system(file: schema.File, name: str) -> System:
    bodies = cast(list[dict[str, Any]], file["bodies"])
    shown = (len(body[key]) for body in bodies for key in ("position", "velocity") if key in body)
    with at(name):
        made = _empty(file, file.get("dim", next(shown, 3)))
    paths = [body.pop("group", None) for body in bodies]
    for number, body in enumerate(bodies, 1):
        with at(f"{name}, body {number}"):
            _add(made, body, bodies)
    with at(name):
        made = made.regrouped(paths)
        return made.centred() if file.get("centred") else made


def _empty(file: schema.File, dim: int) -> System:
    if "units" not in file:
        _check_plain(dict(file))
    made = System(units=file.get("units"), softening=file.get("softening", 0), time=file.get("time", 0), dim=dim)
    usual, made.G = made.G, file.get("G", made.G)
    if made.units and contradicts(made.G, made.units) and not file.get("unusual_G"):
        raise InputError(
            f"G is {made.G:g}, but in {made.units} it is {usual:.6g}. Leave G out, or to change gravity on purpose, "
            "add unusual_G = true."
        )
    return made


def _check_plain(table: dict[str, Any]) -> None:
    for key, value in table.items():
        if key in _MEASURED and has_unit(value):
            raise InputError(
                f"{key} is {reprlib.repr(value)}, but the file has no units to convert it to. Give plain numbers, or "
                'add a line such as units = "au yr Msun" at the top.'
            )


def _add(made: System, body: dict[str, Any], bodies: list[dict[str, Any]]) -> None:
    if any(len(body.get(key, range(made.dim))) != made.dim for key in ("position", "velocity")):
        raise InputError(f"This file is {made.dim}D, so each position and velocity needs {made.dim} numbers.")
    if not made.units:
        _check_plain(body | body.get("orbit", {}))
    if "orbit" in body:
        for key, value in body["orbit"].items():
            if key == "primary":
                raise InputError('"primary" belongs beside `orbit`, on a line of its own.')
            if key not in schema.ELEMENTS:
                raise checks.unknown("element", key, schema.ELEMENTS)
            if not (isinstance(value, str) and has_unit(value)):
                checks.number(f"The orbit's {key}", value)
        body["orbit"] = Orbit(**body["orbit"])
    if "primary" in body:
        _check_primary(made, body["primary"], bodies)
    made.add(**body)
    for key, column in (("mass", made.masses), ("radius", made.radii)):
        if body.get(key) == 0:
            column[-1] = body[key]  # `add` drops the sign of -0.0.


def _check_primary(made: System, primary: Any, bodies: list[dict[str, Any]]) -> None:
    for label in primary if isinstance(primary, list) else [primary]:
        if type(label) not in (str, int):
            raise InputError(f'primary is {reprlib.repr(primary)}. Give a name, a list of names, or "interior".')
        if label not in made and any(label in (row, body.get("name")) for row, body in enumerate(bodies)):
            raise InputError(f"Its primary, {label!r}, is not above it. List a primary before what orbits it.")
