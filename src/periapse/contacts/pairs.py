"""Lists of pairs of bodies. A row is a key to order them by, the two bodies, and a note."""

from periapse.compute.jit import inline
from periapse.compute.spans import Integers
from periapse.compute.status import Status
from periapse.compute.structs import struct
from periapse.compute.tables import Table, new_row, rise, sink, swap
from periapse.model.errors import IntegrationError

_WIDTH = 4
_MOST, _MOST_FOR_EACH = 2**24, 64


@struct
class Pairs(Table):
    most: int

    @classmethod
    def empty(cls, bodies: int, status: Status) -> "Pairs":
        pairs = cls(most=max(_MOST, _MOST_FOR_EACH * bodies))
        pairs.furnish(_WIDTH, status)
        return pairs

    def _grow(self) -> None:
        if self.count >= self.most:
            raise IntegrationError(
                f"More than {self.most:,} pairs of bodies come within reach of each other in one step. "
                "Give smaller radii or distances, or a smaller dt."
            )
        super()._grow()

    def fill(self, rows: Integers) -> None:
        """From an array with two bodies in each row."""
        while len(self.words) < len(rows) * _WIDTH:
            self._grow()
        self.count = len(rows)
        self.words.reshape(-1, _WIDTH)[: len(rows), 1:3] = rows


@inline
def append(pairs: Pairs, key: float, i: int, j: int, note: float) -> None:
    k = new_row(pairs) * _WIDTH
    words = pairs.words
    words[k], words[k + 1], words[k + 2], words[k + 3] = key, i, j, note


@inline
def pair(pairs: Pairs, k: int) -> tuple[int, int]:
    return int(pairs.words[k * _WIDTH + 1]), int(pairs.words[k * _WIDTH + 2])


@inline
def note_of(pairs: Pairs, k: int) -> float:
    return float(pairs.words[k * _WIDTH + 3])


@inline
def set_note(pairs: Pairs, k: int, note: float) -> None:
    pairs.words[k * _WIDTH + 3] = note


@inline
def enqueue(pairs: Pairs, key: float, i: int, j: int, note: float) -> None:
    append(pairs, key, i, j, note)
    rise(pairs.words, pairs.count - 1, _WIDTH)


@inline
def dequeue(pairs: Pairs) -> tuple[float, int, int, float]:
    """Take out the row with the least key."""
    words, (i, j) = pairs.words, pair(pairs, 0)
    key, note = words[0], words[3]
    pairs.count -= 1
    swap(words, 0, pairs.count, _WIDTH)
    sink(words, 0, pairs.count, _WIDTH)
    return key, i, j, note
