"""What happened inside a step: the contacts that shaped it, and the events that were found in it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from periapse.compute.jit import inline
from periapse.compute.lanes import Real
from periapse.compute.spans import view
from periapse.compute.status import Status
from periapse.compute.structs import Struct, struct, struct_at
from periapse.compute.tables import Table, new_row

COLLISION, MERGER, ABSORPTION, NUDGE, SUPPORT, VOID = range(-1, -7, -1)
"""The kinds that are not events, which count from 0. The last three are not logged."""
NOTHING, STOP, REMOVE = range(3)
CHANGE, FIRST_X, SECOND_X, FIRST_V, SECOND_V = range(5)
_VECTORS = 5


@struct
class Finding(Struct):
    """The start of a row. Five vectors follow: what an impulse or a join changed, and the two bodies just before."""

    at: float
    """How far into the step. In the log it is the time."""
    serial: float
    kind: int
    action: int
    first: int
    """The row that goes if the action is REMOVE. Either row may be negative, for none."""
    second: int
    first_mass: float
    second_mass: float
    share: float
    """When `first` joins `second`, that moves this fraction of the way to it, and takes the next three values."""
    mass: float
    radius: float
    pinned: int


_HEAD = len(Finding.layout) // 3
WIDTH = 3 * (_HEAD + _VECTORS)
ROW = np.dtype([*np.dtype(Finding).descr, ("vectors", float, (_VECTORS, 3))])
NO_ROWS = np.zeros(0, ROW)


@struct
class Findings(Table):
    """The contacts come first, in order of time. The events follow, until the engine sorts them in."""

    like: Finding
    contacts: int
    """How many rows the method made."""

    @classmethod
    def empty(cls, status: Status) -> "Findings":
        findings = cls()
        findings.furnish(WIDTH, status)
        return findings

    def rows(self) -> NDArray[Any]:
        return self.words[: self.count * WIDTH].view(ROW) if self.count else NO_ROWS


@inline
def finding(findings: Findings, k: int) -> Any:
    return struct_at(findings.words, k * WIDTH, findings.like)


@inline
def vector_of(findings: Findings, k: int, which: int) -> Real:
    return view(findings.words, 1, 3)[k * (_HEAD + _VECTORS) + _HEAD + which]


@inline
def set_vector(findings: Findings, k: int, which: int, value: Real) -> None:
    view(findings.words, 1, 3)[k * (_HEAD + _VECTORS) + _HEAD + which] = value


@inline
def add_finding(findings: Findings, at: float, kind: int, action: int, first: int, second: int) -> int:
    k = new_row(findings)
    row = finding(findings, k)
    row.at, row.serial, row.kind, row.action, row.first, row.second = at, k, kind, action, first, second
    return k
