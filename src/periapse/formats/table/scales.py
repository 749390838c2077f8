"""What a table's numbers are measured in, and what G is. Neither is ever guessed."""

import re
from contextlib import suppress
from typing import Any

import numpy as np

from periapse.formats import UnstatedG
from periapse.formats.table import headings, spelling
from periapse.formats.table.grid import Grid
from periapse.formats.table.headings import POSITION, VELOCITY, Heading
from periapse.formats.table.statements import Statement
from periapse.model.checks import Array
from periapse.model.errors import InputError
from periapse.model.quantities import LENGTH, MASS, OF_G, SPEED, TIME, Dimension
from periapse.model.units import Units, asked_units, contradicts

_DIMENSIONS = {"mass": MASS, "radius": LENGTH, "softening": LENGTH, "time": TIME, "G": OF_G, "unusual_G": OF_G}
_DIMENSIONS |= dict.fromkeys(POSITION, LENGTH) | dict.fromkeys(VELOCITY, SPEED)


def dimension(role: str, dim: int = 3) -> Dimension:
    return _DIMENSIONS.get(role, (-dim, 0, 1))


def stated_units(grid: Grid, said: list[Statement]) -> tuple[Units | None, str]:
    """And the unit of speed, if one is named."""
    found = {one.text: _parsed(grid, one) for one in {one.text: one for one in reversed(said)}.values()}
    for one in said:
        if found[one.text] != found[said[0].text]:
            raise grid.stated_fault(one, f'But {said[0].place} has "{said[0].text[:60]}". State the units once.')
    return found[said[0].text] if said else (None, "")


def _parsed(grid: Grid, said: Statement) -> tuple[Units, str]:
    with suppress(InputError):
        return asked_units(said.text), ""
    text, si = said.text.strip("()[]. "), asked_units("SI")
    parts = [part.strip() for part in re.split(r"[,;\t]" if re.search(r"[,;\t]", text) else r" (?!mass)", text)]
    parts = list(dict.fromkeys(filter(None, parts)))[:5]
    named = {
        kind: (part, unit)
        for part in parts
        for kind in (LENGTH, TIME, MASS, SPEED)
        if (unit := spelling.parsed(part, si.unit(kind))) is not None
    }
    if len(named) < len(parts) or not ({LENGTH, MASS} <= set(named) and {TIME, SPEED} & set(named)):
        raise grid.stated_fault(
            said, 'Give one length, one mass, and a time or a speed, as in "km, kg, km/s"; or "SI"; or remove it.'
        )
    time = named[TIME][1] if TIME in named else _time_in(named[SPEED][1])
    return asked_units([named[LENGTH][1], time, named[MASS][1]]), named[SPEED][0] if SPEED in named else ""


def _time_in(speed: Any) -> Any:
    second = asked_units("SI").time
    return next((base for base in speed.bases if base.is_equivalent(second)), second)


def units_of(grid: Grid, heads: dict[str, Heading], stated: Units | None, given: Any) -> Units | None:
    """Those that the file states, or else the user's, or else those of its x, vx and mass."""
    for vector in (POSITION, VELOCITY):
        if len({bool(heads[role].unit) for role in vector if role in heads}) > 1:
            shown = ", ".join(f'"{heads[role].text}"' for role in vector if role in heads)
            raise InputError(f"{grid.name}: only some of {shown} have a unit. Give each its unit.")
    if stated:
        return stated
    if given is not None:
        return asked_units(given)
    if not any(one.unit for one in heads.values()):
        return None
    si, dim = asked_units("SI"), 2 + ("z" in heads)
    units = {
        role: headings.unit_of(one, si.unit(dimension(role, dim)), grid.name) for role, one in heads.items() if one.unit
    }
    if bare := [f'"{one.text}"' for one in heads.values() if not one.unit]:
        raise InputError(
            f"{grid.name}: some columns have a unit, and {', '.join(bare)} {'has' if len(bare) == 1 else 'have'} none. "
            'Add it to the heading, as in "x (km)", or give the units of the bare columns with --units (in Python, '
            "units=)."
        )
    return asked_units([units["x"], _time_in(units["vx"]), units.get("mass", si.mass)])


def check_mentions(grid: Grid, heads: dict[str, Heading], units: Units) -> None:
    """A title such as "Distances in km" must agree with the unit that a bare column is read in."""
    for said in grid.said("mass", "x", "vx", "radius", "times"):
        role, kind = ("vx", TIME) if said.role == "times" else (said.role, dimension(said.role))
        if role in heads and not heads[role].unit:
            used = units.unit(kind)
            if (unit := spelling.parsed(said.text, used)) is not None and unit != used:
                raise InputError(
                    f'{grid.name}, {said.place}: it speaks of {said.text}, but "{heads[role].text}" would be read in '
                    f'the units {units}. Put each unit in its heading, as in "x (km)".'
                )


def converted(grid: Grid, heading: Heading, values: Array, units: Units | None, dim: int) -> Array:
    if not (heading.unit and units):
        return values
    wanted = units.unit(dimension(str(heading.role), dim))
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
