"""From values that carry units to plain numbers. Nothing here imports astropy until it is given such a value."""

from __future__ import annotations

import dataclasses
import itertools
import re
import reprlib
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from periapse.model.errors import InputError

if TYPE_CHECKING:
    from periapse.model.units import Units

Dimension = tuple[int, int, int]
"""The powers of length, time and mass."""
PURE, LENGTH, TIME, MASS = (0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)
SPEED, ENERGY, OF_G = (1, -1, 0), (2, -2, 1), (3, -2, -1)
Convert = Callable[[str, Any, Dimension], Any]
"""From a value's name, the value and its dimension to another value."""

_PLAIN = {type(None), float, int, bool, np.float64, np.int64, np.ndarray}
_TEXT = re.compile(r"\s*((?>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?))\s*((?:1?\s*/\s*)?[^\W\d].*)")
"""Such as "100 yr", "0.1/yr" or "0.1 1/yr"."""


def has_unit(value: Any) -> bool:
    """Whether it is a quantity or the text of one, or holds any."""
    if type(value) in _PLAIN:
        return False
    if isinstance(value, list | tuple):
        kinds = set(map(type, value))  # Long lists are the usual input, so this is kept quick.
        if kinds <= _PLAIN:
            return False
        if kinds <= {list, tuple}:
            return has_unit(list(itertools.chain.from_iterable(value)))
        return any(map(has_unit, value))
    if isinstance(value, dict):
        return any(map(has_unit, value.values()))
    if isinstance(value, str):
        return bool(_TEXT.fullmatch(value))
    # The arrays of pint and unyt have `units`. They are noticed so that they can be refused.
    return getattr(value, "unit", None) is not None or (hasattr(value, "units") and hasattr(value, "ndim"))


def parsed_unit(name: str, given: Any) -> Any:
    from astropy import units

    try:
        unit = units.Unit(given)
        if isinstance(unit, units.StructuredUnit):  # From text with a comma.
            raise TypeError
        return unit
    except (TypeError, ValueError) as error:
        guess = "".join(re.findall(r" Did you mean .*?\?", str(error)))
        raise InputError(
            f'{name} has "{given}", which is no unit.{guess} Give one that astropy knows, such as au, km, yr or Msun.'
        ) from None


def quantity(name: str, value: Any) -> Any:
    """The astropy quantity for a value that has a unit, or for a list of such values."""
    from astropy import units

    if isinstance(value, str) and (match := _TEXT.fullmatch(value)):
        return float(match[1]) * parsed_unit(name, match[2])
    if isinstance(value, list | tuple) and value:
        items = [quantity(name, item) for item in value]
        if all(item.unit.is_equivalent(items[0].unit) and item.shape == items[0].shape for item in items):
            return units.Quantity(items)
    if not isinstance(getattr(value, "unit", None), units.UnitBase) or np.ma.is_masked(value):
        raise InputError(f"{name} is {reprlib.repr(value)}. Give plain numbers, or astropy quantities of one kind.")
    return units.Quantity(value) * np.float64(1)  # Or float32 would be converted in its own precision.


def each(value: Any, convert: Callable[[Any], Any]) -> Any:
    """The same lists and dictionaries, with every value in them converted."""
    if isinstance(value, Mapping):
        return {key: each(item, convert) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(each(item, convert) for item in value)
    return convert(value)


def _stripped(name: str, value: Any, unit: Any, advice: str) -> Any:
    def strip(one: Any) -> Any:
        if not has_unit(one):
            return one
        given = quantity(name, one)
        if not given.unit.is_equivalent(unit):
            raise InputError(f"{name} is {f'in {given.unit}' if given.ndim else given}{advice}")
        numbers = given.to_value(unit)
        return numbers if np.ndim(numbers) else float(numbers)

    return each(value, strip) if has_unit(value) else value


def pure(name: str, value: Any) -> Any:
    """For a value that has no dimension, such as a ratio of two quantities."""
    if type(value) in _PLAIN or isinstance(value, str):
        return value
    return _stripped(name, value, "", ", but it takes no unit. Give a number alone.")


def radians(name: str, value: Any) -> Any:
    return _stripped(name, value, "rad", ", which is no angle. Give radians, or a quantity such as 30 * u.deg.")


def plain(name: str, value: Any, dimension: Dimension, units: Units | None) -> Any:
    """The value in these units. A plain number is taken to be in them already."""
    if type(value) in _PLAIN or not has_unit(value):
        return value
    if dimension == PURE:
        return pure(name, value)
    if units is None:
        raise InputError(
            f"{name} has a unit, but the system has none to convert it to. Give a plain number, or say what the "
            'system is measured in: System(units="au yr Msun"), or --units "au yr Msun".'
        )
    symbol = units.symbol(dimension)
    advice = f", which cannot be converted to {symbol}. Give a quantity that can, or a plain number of {symbol}."
    return _stripped(name, value, units.unit(dimension), advice)


def _is_ratio(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_is_ratio, value.values()))
    return bool(getattr(getattr(value, "unit", None), "physical_type", None) == "dimensionless")


def converted(rule: Any, convert: Convert) -> Any:
    """A rule such as a force, with each field converted that its `dimensions` name, or that is a ratio with a unit."""
    own = getattr(rule, "__dict__", {}) if hasattr(rule, "__dataclass_fields__") else {}
    dimensions = {name: PURE for name, value in own.items() if _is_ratio(value)} | getattr(rule, "dimensions", {})
    fields = {name: getattr(rule, name) for name in dimensions}
    new = {name: convert(f"{type(rule).__name__}'s {name}", old, dimensions[name]) for name, old in fields.items()}
    changes = {name: value for name, value in new.items() if value is not fields[name]}
    return dataclasses.replace(rule, **changes) if changes else rule
