"""From a grid of cells to a system."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from periapse.formats import notes
from periapse.formats.place import at
from periapse.formats.table import moments, scales
from periapse.formats.table.grid import Grid, number
from periapse.formats.table.headings import MEASURED, POSITION, VELOCITY
from periapse.formats.table.roles import Roles, assigned
from periapse.model import checks
from periapse.model.checks import Array
from periapse.model.errors import InputError
from periapse.model.system import System
from periapse.model.units import asked_units

_BLOCK = 2**13
_CONSTANTS = ("G", "unusual_G", "time", "softening")


def system(grid: Grid, *, G: Any, units: Any, density: Any, time: Any, decimal: str | None = None) -> System:
    if decimal not in (None, ".", ","):
        raise InputError(f'decimal is {decimal!r}. Give "." or ",".')
    roles = assigned(grid, has_density=density is not None)
    if not len(grid.columns[0]) and not {"G", "unusual_G"} & set(grid.stated):
        raise InputError(f"{grid.name} has no bodies. Give the mass, position and velocity of at least one.")
    if {"mass", "radius"} <= set(roles) or density is not None:
        roles.pop("density", None)
    grid, dim = moments.at_one_time(grid, roles, time), 2 + ("z" in roles)

    heads = {role: grid.headings[column] for role, column in roles.items() if role in MEASURED}
    own = scales.units_of(grid, heads, _stated_units(grid, roles), units)
    numeric = {role: column for role, column in roles.items() if role in MEASURED or role in _CONSTANTS}
    optional = [roles["radius"]] if {"mass", "radius"} <= set(roles) else []
    numbers = grid.numbers(list(numeric.values()), decimal, optional)
    values = {role: scales.converted(grid, grid.headings[k], numbers[k], own, dim) for role, k in numeric.items()}
    if "radius" in values and (values["radius"] < 0).any():
        raise grid.cell_fault(roles["radius"], int(np.argmax(values["radius"] < 0)), "Give 0 or more.")
    constants = {role: _constant(grid, roles, values, role) for role in _CONSTANTS}
    unusual = constants["unusual_G"] is not None
    own_G = (
        0.0
        if G is not None
        else scales.stated_G(grid.name, constants["unusual_G" if unusual else "G"], own, on_purpose=unusual)
    )

    names = grid.texts(roles["name"]) if "name" in roles else None
    pinned = grid.flags(roles["pinned"]) if "pinned" in roles else None
    origins = _origins(grid, roles["relative_to"], names or []) if "relative_to" in roles else {}
    with _explained(grid, roles, names or []):
        made = System(
            values.get("mass"),
            radii=values.get("radius"),
            density=values.get("density", density),
            pinned=pinned,
            names=names,
            units=own,
            dim=dim,
            softening=constants["softening"] or 0.0,
            time=0.0 if constants["time"] is None else constants["time"],
        )
        _fill("positions", made.positions, [values[role] for role in POSITION[:dim]], origins)
        _fill("velocities", made.velocities, [values[role] for role in VELOCITY[:dim]], origins)
        if "group" in roles:
            made = made.regrouped(grid.texts(roles["group"]))
        made.G = own_G
        made = made if units is None or made.units == asked_units(units) else made.to(units)
        made.G = made.G if G is None else G
    return made


def _origins(grid: Grid, column: int, names: list[str | None]) -> dict[int, int]:
    """For each row that is measured from another, that other."""
    rows = {name: row for row, name in enumerate(names)}
    origins = {row: rows.get(origin, row) for row, origin in enumerate(grid.texts(column)) if origin}
    for row, origin in origins.items():
        if origin >= row:
            raise grid.cell_fault(column, row, "Name a body that is listed before this one.")
    return origins


def _fill(name: str, vectors: Array, components: list[Array], origins: dict[int, int]) -> None:
    """In place and a cache's worth at a time, because copies are much of the time that a large table takes."""
    for start in range(0, len(vectors), _BLOCK):
        np.stack([one[start : start + _BLOCK] for one in components], axis=1, out=vectors[start : start + _BLOCK])
    with np.errstate(over="ignore", invalid="ignore"):
        for row, origin in origins.items():
            vectors[row] += vectors[origin]
    checks.finite(name, vectors)


def _stated_units(grid: Grid, roles: Roles) -> str | None:
    if "units" not in roles or not len(cells := grid.columns[roles["units"]]):
        return grid.stated.get("units")
    listed = [grid.text(text) for text in cells.unique().to_pylist()]
    if len(set(listed)) > 1:
        row = next(row for row, text in enumerate(grid.texts(roles["units"])) if (text or "") != listed[0])
        raise grid.cell_fault(roles["units"], row, f'The first row has "{listed[0]}". Give all rows the same units.')
    return listed[0]


def _constant(grid: Grid, roles: Roles, values: dict[str, Array], role: str) -> float | None:
    """What all the bodies share, from its column or from beside the rows."""
    if not len(column := values.get(role, np.zeros(0))):
        if (text := grid.stated.get(role)) is not None and number(text) is None:
            notes.warning('%s: %s is "%.40s", which is not a number alone and is not used.', grid.name, role, text)
        return None if text is None else number(text)
    if (differs := column != column[0]).any():
        way = (
            f"The first row has {column[0]:g}, and all bodies share one {role}. Make them agree, or remove the column."
        )
        raise grid.cell_fault(roles[role], int(differs.argmax()), way)
    return float(column[0])


@contextmanager
def _explained(grid: Grid, roles: Roles, names: list[str | None]) -> Iterator[None]:
    """A system finds a name that is used twice, and only then is it worth a search for the lines."""
    try:
        with at(grid.name):
            yield
    except InputError:
        _check_names(grid, roles.get("name", 0), names)
        raise


def _check_names(grid: Grid, column: int, names: list[str | None]) -> None:
    rows: dict[str, int] = {}
    for row, name in enumerate(names):
        if name and rows.setdefault(name, row) != row:
            way = f"So is that of {grid.place(rows[name])}. Give each body its own name, and list it once."
            raise grid.cell_fault(column, row, way)
