"""Turn what a user gave into numbers, or say what is wrong with it."""

import difflib
import math
import numbers
import reprlib
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from periapse.model import quantities
from periapse.model.errors import InputError

Array = NDArray[np.float64]


def number(name: str, value: Any, *, at_least: float = -math.inf) -> float:
    value = value if isinstance(value, float) else quantities.pure(name, value)
    plain = value[()] if isinstance(value, np.ndarray) else value
    if isinstance(plain, bool) or not isinstance(plain, float | int | numbers.Real):
        raise InputError(f"{name} is {reprlib.repr(value)}. Give a number.")
    checked = math.inf if isinstance(plain, int) and plain.bit_length() > 1023 else float(plain)
    if not math.isfinite(checked):
        raise InputError(f"{name} is {checked}. Give a finite number.")
    if checked < at_least:
        raise InputError(f"{name} is {value}. Give {at_least:g} or more.")
    return checked


def positive(name: str, value: Any) -> float:
    checked = number(name, value)
    if checked <= 0:
        raise InputError(f"{name} is {checked:g}. Give a number above 0.")
    return checked


def whole(name: str, value: Any, *, at_least: int = 0) -> int:
    value = quantities.pure(name, value)
    if not number(name, value, at_least=at_least).is_integer() or value > 2**62:
        way = " below 4e18" if value > 2**62 else f", such as {round(float(value))}"
        raise InputError(f"{name} is {value}. Give a whole number{way}.")
    return int(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} is {reprlib.repr(value)}. Give True or False.")
    return bool(value)


def labels(name: str, value: Any, *, at_least: int) -> tuple[Any, ...]:
    """Names, ids or bodies."""
    listed = isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim == 1)
    if not (listed and all(isinstance(label, Hashable) for label in value) and len(set(value)) >= at_least):
        least = ("", "one or more ", "two or more ")[at_least]
        raise InputError(f"{name} is {reprlib.repr(value)}. Give a list of {least}names or ids.")
    return tuple(value)


def array(name: str, value: Any) -> Array:
    """A new array of finite floats. NumPy would drop a quantity's unit without a word."""
    value = quantities.pure(name, value)
    try:
        result = np.array(value).astype(float, order="C", casting="same_kind", copy=False)
    except (TypeError, ValueError):
        try:  # Such as ints beyond 64 bits, or fractions.
            result = np.vectorize(lambda item: number(name, item), [float])(np.array(value, dtype=object))
        except ValueError:
            raise InputError(f"{name} is {reprlib.repr(value)}. Give numbers only, in rows of one length.") from None
    finite(name, result)
    return result


def finite(name: str, values: Array) -> None:
    if np.count_nonzero(np.isfinite(values)) < values.size:
        index = np.argwhere(~np.isfinite(values))[0].tolist()
        raise InputError(f"{name}{index or ''} is {values[tuple(index)]}. Give a finite number.")


def shaped(name: str, value: Any, shape: tuple[int, ...]) -> Array:
    """An array of exactly this shape."""
    result = array(name, value)
    if result.shape != shape and (result.size or shape[0]):
        raise InputError(f"{name} has shape {result.shape}, but this system needs {shape}.")
    return result.reshape(shape)


def unknown(kind: str, given: Any, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among the choices."""
    choices = list(choices)
    word, by_lower = str(given).lower(), {choice.lower(): choice for choice in choices}
    near = difflib.get_close_matches(word, by_lower, n=1)
    near = near or [choice for choice in by_lower if len(word) > 2 and choice.startswith(word)]
    guess = f' Did you mean "{by_lower[near[0]]}"?' if near else ""
    listed = ", ".join(choices[:30]) + (", ..." if len(choices) > 30 else "")
    shown = f'"{given}"' if isinstance(given, str) else reprlib.repr(given)
    return InputError(f"There is no {kind} {shown}.{guess}" + (f" The choices are: {listed}." if choices else ""))
