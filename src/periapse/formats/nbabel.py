"""The clusters of nbabel.org: a row of `id mass x y z vx vy vz` for each body, with G = 1. Every id there is -1."""

import io
import itertools
from contextlib import suppress

import numpy as np

from periapse.formats import remarks
from periapse.formats.words import Source, rows
from periapse.model.checks import Array
from periapse.model.errors import InputError
from periapse.model.scenario import Scenario
from periapse.model.system import System

COLUMNS = ("id", "mass", "x", "y", "z", "vx", "vy", "vz")

_LAYOUT = "An nbabel file has a row of id mass x y z vx vy vz for each body."


def recognises(text: str) -> bool:
    """Only by the ids of -1, for with any others it is a table whose columns could be in any order."""
    head = list(itertools.islice(rows(text, COLUMNS), 8))
    return all(row[0].text == "-1" for row in head) and any(len(row) == len(COLUMNS) for row in head)


def confirm(text: str, name: str) -> None:
    remarks.check(text, name, "nbabel", COLUMNS, 1.0)


def read(text: str, name: str) -> Scenario:
    if next(rows(text, COLUMNS), None) is None:
        raise InputError(f"{name} holds no numbers. {_LAYOUT}")
    table = _if_clean(text)
    if table is None:
        table = _word_by_word(text, Source(name, _LAYOUT))
    return Scenario(System(table[:, 1], table[:, 2:5], table[:, 5:], G=1.0))


def _if_clean(text: str) -> Array | None:
    with suppress(ValueError):
        table = np.loadtxt(io.StringIO(text, newline=None), ndmin=2)
        if table.shape[1] == len(COLUMNS) and np.isfinite(table).all() and not (table[:, 0] % 1).any():
            return table
    return None


def _word_by_word(text: str, source: Source) -> Array:
    words, width = [], len(COLUMNS)
    for row in rows(text, COLUMNS):
        if len(row) != width:
            raise source.error(row[0].line, f"a body has {width} numbers, and this line has {len(row)}.")
        words += row
    values = [source.number(word, COLUMNS[k % width]) for k, word in enumerate(source.with_points(words))]
    for word, id in zip(words[::width], values[::width], strict=True):
        if not id.is_integer():
            raise source.error(word.line, f"id is {word.text[:40]}. Give a whole number, such as -1.")
    return np.array(values).reshape(-1, width)
