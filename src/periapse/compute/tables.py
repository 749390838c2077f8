"""Rows of numbers that a kernel appends to, with no limit known beforehand, and can keep in order.

Rows are compared by their first three numbers.
"""

import numpy as np

from periapse.compute.jit import Kernel, call, inline, kernel
from periapse.compute.spans import Doubles
from periapse.compute.status import Callback, Status
from periapse.compute.structs import Struct, struct

_FIRST_ROOM = 16


@struct
class Table(Struct):
    """`words` moves when it grows, so read it again after `new_row`."""

    words: Doubles
    count: int
    width: int
    grow: Kernel

    def furnish(self, width: int, status: Status) -> None:
        self.width, self.words, self.grow = width, np.zeros(_FIRST_ROOM * width), Callback(self._grow, status)

    def _grow(self) -> None:
        larger = np.empty(2 * len(self.words))
        larger[: len(self.words)] = self.words
        self.words = larger


@inline
def new_row(table: Table) -> int:
    """The place of a row at the end. If the table cannot grow, the status says so and the last row is used again."""
    if (table.count + 1) * table.width > len(table.words):
        call(table.grow, ())
    if (table.count + 1) * table.width <= len(table.words):
        table.count += 1
    return table.count - 1


@inline
def _precedes(words: Doubles, a: int, b: int) -> bool:
    if words[a] != words[b]:
        return bool(words[a] < words[b])
    return bool(words[a + 1] < words[b + 1] if words[a + 1] != words[b + 1] else words[a + 2] < words[b + 2])


@inline
def swap(words: Doubles, one: int, other: int, width: int) -> None:
    for k in range(width):
        words[one * width + k], words[other * width + k] = words[other * width + k], words[one * width + k]


@inline
def sink(words: Doubles, k: int, count: int, width: int) -> None:
    """In a heap of `count` rows with the least on top, move row k down to its place."""
    while 2 * k + 1 < count:
        child = 2 * k + 1
        if child + 1 < count:
            child += _precedes(words, (child + 1) * width, child * width)
        if not _precedes(words, child * width, k * width):
            return
        swap(words, k, child, width)
        k = child


@inline
def rise(words: Doubles, k: int, width: int) -> None:
    while k and _precedes(words, k * width, (k - 1) // 2 * width):
        swap(words, k, (k - 1) // 2, width)
        k = (k - 1) // 2


@kernel
def sort_rows(table: Table) -> None:
    words, count, width = table.words, table.count, table.width
    for k in range(count // 2 - 1, -1, -1):
        sink(words, k, count, width)
    for last in range(count - 1, 0, -1):
        swap(words, 0, last, width)
        sink(words, 0, last, width)
    for k in range(count // 2):
        swap(words, k, count - 1 - k, width)
