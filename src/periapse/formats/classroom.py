"""The classroom format: a count N, then N groups of `mass x y vx vy`, then a number of steps.

The layout is free. The format carries its own rules: G = 1, dt = 1 and drift-kick.
"""

import math
import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from periapse.model.errors import InputError
from periapse.model.scenario import Scenario, Settings
from periapse.model.system import System

COLUMNS = ("mass", "x", "y", "vx", "vy")

_LAYOUT = "The format is a count N, then N groups of mass x y vx vy, then a number of steps."
_NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eEdD][+-]?[0-9]+)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
_WORD = re.compile(r'[^\s;"]+')


class _Word(NamedTuple):
    text: str
    line: int


def read(text: str, name: str) -> Scenario:
    words, title = _words(text)
    try:
        return _scenario(_without_commas(words, name), name)
    except InputError as error:
        if title is None:
            raise
        raise InputError(f"{error} Line {title.line}, {title.text[:40]!r}, was taken as a title.") from None


def _scenario(words: list[_Word], name: str) -> Scenario:
    if not words:
        raise InputError(f"{name} holds no numbers. {_LAYOUT}")
    count = _whole(words[0], "the count of bodies", name)
    values = [_number(word, _meaning(place, count), name) for place, word in enumerate(words[: 5 * count + 2])]
    if len(words) != 5 * count + 2:
        raise _wrong_length(words, count, name)
    table = np.array(values[1:-1]).reshape(count, 5)
    system = System(table[:, 0], table[:, 1:3], table[:, 3:], names=[f"body {i + 1}" for i in range(count)], G=1.0)
    steps = _whole(words[-1], "the number of steps", name)
    return Scenario(system, Settings(method="drift-kick", dt=1.0, steps=steps), printout=final_positions)


def final_positions(system: System) -> str:
    return "".join(f"{x!r} {y!r}\n" for x, y in system.positions.tolist())


def _words(text: str) -> tuple[list[_Word], _Word | None]:
    """The words, and the last title line above them. Comments go, as does a header with the columns in their order."""
    words: list[_Word] = []
    title = None
    for line, content in enumerate(text.replace("\N{MINUS SIGN}", "-").splitlines(), 1):
        texts = _WORD.findall(content.partition("#")[0])
        parts = [part for text in texts for part in text.split(",") if part]
        if not parts or tuple(part.lower() for part in parts) in (COLUMNS, ("m", *COLUMNS[1:])):
            continue
        is_title = not words and parts[0][0].isalpha() and parts[0].lower() not in ("nan", "inf")
        if is_title and not {"x", "y"} <= {part.lower() for part in parts}:
            title = _Word(content.strip(), line)
            continue
        words += (_Word(text, line) for text in texts)
    return words, title


def _without_commas(words: list[_Word], name: str) -> list[_Word]:
    """Commas either all separate numbers or are all decimal points, and the count of bodies tells which."""
    marked = [word for word in words if "," in word.text]
    if not marked:
        return words
    split = [_Word(part, word.line) for word in words for part in word.text.split(",") if part]
    expected = 5 * _whole(split[0], "the count of bodies", name) + 2
    spaced = {a.line for a, b in pairwise(words) if a.line == b.line and a.text[-1] != "," != b.text[0]}
    mixed = any(word.line in spaced and "," in word.text.strip(",") for word in marked)
    if not mixed and (len(words) != expected or len(split) == expected):
        return split
    if any("." in word.text for word in words) or all(_MAYBE_THOUSANDS.fullmatch(word.text) for word in marked):
        raise InputError(
            f'{name}, line {marked[0].line}: the comma in "{marked[0].text}" could mark decimals or thousands, '
            "or part two numbers. "
            "Write decimals with a point, and thousands with no mark."
        )
    return [_Word(word.text.replace(",", "."), word.line) for word in words]


def _meaning(place: int, count: int) -> str:
    body, column = divmod(place - 1, 5)
    return f"{COLUMNS[column]} of body {body + 1}" if body < count else "the number of steps"


def _number(word: _Word, meaning: str, name: str) -> float:
    if _NUMBER.fullmatch(word.text) and math.isfinite(value := float(word.text.lower().replace("d", "e"))):
        return value
    raise InputError(f"{name}, line {word.line}: {meaning} is {word.text[:40]!r}. Give a finite number. {_LAYOUT}")


def _whole(word: _Word, meaning: str, name: str) -> int:
    value = _number(word, meaning, name)
    if value < 0 or not value.is_integer():
        raise InputError(
            f"{name}, line {word.line}: {meaning} is {word.text}. Give a whole number, 0 or more. {_LAYOUT}"
        )
    return int(value)


def _wrong_length(words: list[_Word], count: int, name: str) -> InputError:
    needed = 5 * count + 2
    lengths = Counter(word.line for word in words[1:-1])
    odd = [line for line, length in lengths.items() if length != 5]
    if len(lengths) == count and len(odd) == 1 and words[-1].line not in lengths:  # A body on each line.
        fault = f"line {odd[0]}: a body has 5 numbers, and this line has {lengths[odd[0]]}"
        fault += ", so one or more is missing" * (len(words) < needed)
    elif len(words) < needed:
        fault = (
            f"line {words[-1].line}: the numbers end before {_meaning(len(words), count)}, so one or more is missing"
        )
    else:
        fault = f"line {words[needed].line}: {words[needed].text[:40]!r} comes after the number of steps"
    return InputError(
        f"{name}, {fault}. A count of {count:,} calls for {needed:,} numbers, and there are {len(words):,}. {_LAYOUT}"
    )
