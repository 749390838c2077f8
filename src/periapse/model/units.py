"""The units of length, time and mass that a system is measured in."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from periapse.model import checks, quantities
from periapse.model.errors import InputError
from periapse.model.quantities import LENGTH, MASS, OF_G, SPEED, TIME, Dimension

_SETS = {"si": "m s kg", "cgs": "cm s g"}
_KINDS = {"length": "m", "time": "s", "mass": "kg"}
_SPELLINGS = {
    "AU": "au",
    "solMass": "Msun",
    "earthMass": "Mearth",
    "jupiterMass": "Mjup",
    "solRad": "Rsun",
    "earthRad": "Rearth",
    "jupiterRad": "Rjup",
}
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_SAME_G = 1e-3
"""Values of G this close, such as 4π² and that of au and Julian years, are roundings of one constant."""


@dataclass(frozen=True, repr=False)
class Units:
    """What `system.units` holds. Its `str` is text that `units=` takes."""

    in_si: tuple[float, ...]
    """The sizes of the units of length, time and mass."""
    names: tuple[str, ...] = field(compare=False)
    symbols: tuple[str, ...] = field(compare=False)
    """For people, such as ("au", "yr", "M☉")."""

    def _from_si(self, value: float, dimension: Dimension) -> float:
        """Rounded once."""
        size = math.prod(Fraction(repr(unit)) ** power for unit, power in zip(self.in_si, dimension, strict=True))
        return float(Fraction(repr(float(value))) / size)

    @functools.cached_property
    def G(self) -> float:
        from astropy import constants

        return self._from_si(constants.G.si.value, OF_G)

    @functools.cached_property
    def speed_of_light(self) -> float:
        from astropy import constants

        return self._from_si(constants.c.si.value, SPEED)

    def unit(self, dimension: Dimension) -> Any:
        """The astropy unit with these powers of length, time and mass."""
        return _unit(self.names, tuple(dimension))

    @property
    def length(self) -> Any:
        return self.unit(LENGTH)

    @property
    def time(self) -> Any:
        return self.unit(TIME)

    @property
    def mass(self) -> Any:
        return self.unit(MASS)

    def symbol(self, dimension: Dimension) -> str:
        """Such as "au/yr"."""
        if dimension == SPEED and self.names[0] in self.names[1].split():  # As with kpc, and a time of kpc s/km.
            return _symbol(self.unit(SPEED))
        above: list[str] = []
        below: list[str] = []
        for k in (2, 0, 1):
            symbol, power = self.symbols[k], dimension[k]
            if power:
                symbol = f"({symbol})" if " " in symbol and dimension not in (LENGTH, TIME, MASS) else symbol
                (above if power > 0 else below).append(symbol + str(abs(power)).translate(_RAISED) * (abs(power) > 1))
        return "/".join([" ".join(above) or "1", *below])

    def factor(self, dimension: Dimension, to: Units) -> float:
        """What turns a number in these units into one in the others."""
        sizes = zip(self.in_si, to.in_si, dimension, strict=True)
        return math.prod((ours / theirs) ** power for ours, theirs, power in sizes)

    def __str__(self) -> str:
        return (", " if any(" " in name for name in self.names) else " ").join(self.names)

    def __repr__(self) -> str:
        return f"<Units {self}>"


UnitsLike = Units | str | Sequence[Any]


@functools.cache
def _unit(names: tuple[str, ...], dimension: Dimension) -> Any:
    length, time, mass = (quantities.parsed_unit("units", name) ** p for name, p in zip(names, dimension, strict=True))
    return length * time * mass


def asked_units(given: UnitsLike) -> Units:
    """From "SI", "cgs", or a length, a time and a mass in any order: as text, or a list of units or quantities."""
    if isinstance(given, Units):
        return given
    parts: Any = given
    if isinstance(given, str):
        text = _SETS.get(given.strip().lower(), given)
        parts = [part.strip() for part in text.split(",")] if "," in text else text.split()
    way = 'Give a length, a time and a mass, such as "au yr Msun" or "kpc, Myr, 1e10 Msun", or else "SI" or "cgs".'
    if not isinstance(parts, list | tuple) or len(parts) != 3:
        raise InputError(f"units is {given!r}. {way}")
    units, chosen = [quantities.parsed_unit("units", part) for part in parts], []
    for kind, si in _KINDS.items():
        unit = next((unit for unit in units if unit.is_equivalent(si)), None)
        if unit is None:
            raise InputError(f"units is {given!r}, which has no {kind}. {way}")
        chosen.append((checks.positive(f"The unit of {kind}", unit.to(si)), _name(unit), _symbol(unit)))
    return Units(*zip(*chosen, strict=True))


def _is_known_by_name(unit: Any) -> bool:
    """Imperial units and a user's own are not, and their names may even be those of other units."""
    from astropy import units

    return bool(units.Unit(unit.name, parse_strict="silent") == unit)


def _name(unit: Any) -> str:
    """With every digit of its scale, which astropy's own text cuts short."""
    if not all(map(_is_known_by_name, unit.bases)):
        unit = unit.decompose()
    factors = [
        _SPELLINGS.get(base.name, base.name) + f"({power})" * (power != 1)
        for base, power in zip(unit.bases, unit.powers, strict=True)
    ]
    return " ".join([repr(float(unit.scale))] * bool(unit.scale != 1) + factors)


def _symbol(unit: Any) -> str:
    return str(unit.to_string("unicode")).replace("AU", "au").removeprefix("1×")


def contradicts(G: float, units: Units) -> bool:
    return G != 0 and abs(G / units.G - 1) > _SAME_G


def starting_G(G: Any, units: Units | None) -> Any:
    """For a new system. A plain G that contradicts its units is more often a slip than an experiment."""
    if G is None:
        return units.G if units else 1.0
    if units and not quantities.has_unit(G) and contradicts(checks.number("G", G), units):
        raise InputError(
            f"G is {G:g}, but in {units} it is {units.G:.6g}. Leave G out, or to change gravity on purpose, set "
            "system.G afterwards."
        )
    return G


def suffix(units: Units | None, dimension: Dimension) -> str:
    """What follows a number in a text: " yr", or nothing."""
    return f" {units.symbol(dimension)}" if units else ""
