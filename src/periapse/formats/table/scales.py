"""What a table's numbers are measured in, and what G is. Neither is ever guessed."""

from typing import Any

import numpy as np

from periapse.formats import UnstatedG
from periapse.formats.table import headings
from periapse.formats.table.grid import Grid
from periapse.formats.table.headings import POSITION, VELOCITY, Heading
from periapse.model.checks import Array
from periapse.model.errors import InputError
from periapse.model.quantities import LENGTH, MASS, SPEED, TIME, Dimension
from periapse.model.units import Units, asked_units, contradicts

_DIMENSIONS = {"mass": MASS, "radius": LENGTH, "softening": LENGTH, "time": TIME}
_DIMENSIONS |= dict.fromkeys(POSITION, LENGTH) | dict.fromkeys(VELOCITY, SPEED)


def _dimension(role: str, dim: int) -> Dimension:
    return _DIMENSIONS.get(role, (-dim, 0, 1))


def units_of(grid: Grid, heads: dict[str, Heading], stated: str | None, given: Any) -> Units | None:
    """Those that the file states, or else the user's, or else those of its x, vx and mass."""
    for vector in (POSITION, VELOCITY):
        if len({bool(heads[role].unit) for role in vector if role in heads}) > 1:
            shown = ", ".join(f'"{heads[role].text}"' for role in vector if role in heads)
            raise InputError(f"{grid.name}: only some of {shown} have a unit. Give each its unit.")
    if stated:
        try:
            return asked_units(stated)
        except InputError as error:
            if given is None:
                raise InputError(f"{grid.name}: {error} Correct the file, or give --units.") from None
    if given is not None:
        return asked_units(given)
    if not any(one.unit for one in heads.values()):
        return None
    si, dim = asked_units("SI"), 2 + ("z" in heads)
    units = {
        role: headings.unit_of(one, si.unit(_dimension(role, dim)), grid.name)
        for role, one in heads.items()
        if one.unit
    }
    if bare := [f'"{one.text}"' for one in heads.values() if not one.unit]:
        raise InputError(
            f"{grid.name}: some columns have a unit, and {', '.join(bare)} {'has' if len(bare) == 1 else 'have'} none. "
            'Add it to the heading, as in "x (km)", or give the units of the bare columns with --units (in Python, '
            "units=)."
        )
    time = next((base for base in units["vx"].bases if base.is_equivalent(si.time)), si.time)
    return asked_units([units["x"], time, units.get("mass", si.mass)])


def converted(grid: Grid, heading: Heading, values: Array, units: Units | None, dim: int) -> Array:
    if not (heading.unit and units):
        return values
    wanted = units.unit(_dimension(str(heading.role), dim))
    unit = headings.unit_of(heading, wanted, grid.name)
    with np.errstate(over="ignore"):  # A system refuses what is not finite.
        return values if unit == wanted else np.asarray(values * unit.to(wanted))


def stated_G(name: str, G: float | None, units: Units | None, *, on_purpose: bool) -> float:
    if G is None and units is None:
        raise UnstatedG(
            f"{name} states neither its units nor G, and periapse does not guess. Give --G 1 for scaled units, or "
            '--units such as SI or "au yr Msun" (in Python, G=1 or units="SI").'
        )
    if G is not None and units and contradicts(G, units) and not on_purpose:
        raise InputError(
            f"{name}: G is {G:g}, but in {units} it is {units.G:.6g}. Leave G out of the file, or to change gravity "
            "on purpose, call it unusual_G or give --G."
        )
    return units.G if G is None and units else float(G or 0)
