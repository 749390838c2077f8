"""From a grid of cells to a system."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from periapse.formats.place import at
from periapse.formats.table import constants, moments, scales
from periapse.formats.table.grid import Grid
from periapse.formats.table.headings import MEASURED, POSITION, VELOCITY
from periapse.formats.table.roles import Roles, assigned
from periapse.formats.table.statements import Statement
from periapse.model import checks
from periapse.model.checks import Array
from periapse.model.errors import InputError
from periapse.model.system import System
from periapse.model.units import asked_units

_BLOCK = 2**13


def system(grid: Grid, *, G: Any, units: Any, density: Any, time: Any, decimal: str | None = None) -> System:
    if decimal not in (None, ".", ","):
        raise InputError(f'decimal is {decimal!r}. Give "." or ",".')
    roles = assigned(grid, has_density=density is not None)
    if not len(grid.columns[0]) and not grid.said("G", "unusual_G"):
        raise InputError(f"{grid.name} has no bodies. Give the mass, position and velocity of at least one.")
    if {"mass", "radius"} <= set(roles) or density is not None:
        roles.pop("density", None)
    grid, dim = moments.at_one_time(grid, roles, time), 2 + ("z" in roles)

    heads = {role: grid.headings[column] for role, column in roles.items() if role in MEASURED}
    stated, speed = scales.stated_units(grid, _said_of_units(grid, roles))
    heads |= {role: one._replace(unit=speed) for role, one in heads.items() if role in VELOCITY and not one.unit}
    own = scales.units_of(grid, heads, stated, units)
    if own:
        scales.check_mentions(grid, heads, own)
    numeric = {role: column for role, column in roles.items() if role in MEASURED or role in constants.ROLES}
    optional = [roles["radius"]] if {"mass", "radius"} <= set(roles) else []
    numbers = grid.numbers(list(numeric.values()), decimal, optional)
    values = {
        role: scales.converted(grid, heads.get(role, grid.headings[k]), numbers[k], own, dim)
        for role, k in numeric.items()
    }
    if "radius" in values and (values["radius"] < 0).any():
        raise grid.cell_fault(roles["radius"], int(np.argmax(values["radius"] < 0)), "Give 0 or more.")
    shared: dict[str, float | None] = dict.fromkeys(constants.ROLES)
    for role in shared:
        if len(values.get(role, ())):
            shared[role] = constants.of_column(grid, roles[role], values[role])
        if role == "softening" or (role == "time" and shared[role] is None):
            shared[role] = constants.stated(grid, role, shared[role], own, decimal)
        elif role != "time" and G is None:
            # Bare columns may be in the units of the file's G, so it is not converted to ones that only the user gives.
            known = own if stated or heads["x"].unit else None
            shared[role] = constants.stated(grid, role, shared[role], known, decimal)
    unusual = shared["unusual_G"] is not None
    own_G = (
        0.0
        if G is not None
        else scales.stated_G(grid.name, shared["unusual_G" if unusual else "G"], own, on_purpose=unusual)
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
            softening=shared["softening"] or 0.0,
            time=0.0 if shared["time"] is None else shared["time"],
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


def _said_of_units(grid: Grid, roles: Roles) -> list[Statement]:
    if "units" not in roles or not len(cells := grid.columns[roles["units"]]):
        return grid.said("units")
    listed = [grid.text(text) for text in cells.unique().to_pylist()]
    if len(set(listed)) > 1:
        row = next(row for row, text in enumerate(grid.texts(roles["units"])) if (text or "") != listed[0])
        raise grid.cell_fault(roles["units"], row, f'The first row has "{listed[0]}". Give all rows the same units.')
    return [Statement("units", listed[0], 'the column "units"')] * bool(listed[0]) + grid.said("units")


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
