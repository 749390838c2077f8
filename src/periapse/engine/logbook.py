"""The loop's handling of a step's findings: it puts them in order, and logs each when the run reaches it."""

import math

from periapse.compute.jit import Kernel, call, inline, kernel
from periapse.compute.moves import fetch
from periapse.compute.spans import Integers
from periapse.compute.structs import Struct, struct
from periapse.compute.tables import new_row
from periapse.forces.findings import (
    COLLISION,
    FIRST_V,
    FIRST_X,
    NOTHING,
    NUDGE,
    REMOVE,
    SECOND_V,
    SECOND_X,
    STOP,
    VOID,
    WIDTH,
    Findings,
    finding,
    set_vector,
    vector_of,
)
from periapse.forces.step import Step, time_at

_SAME_INSTANT = 1e-12
"""Of a step. A leg ends this long after a removal, so that rounding hides no other event of that instant."""


@struct
class Logbook(Struct):
    arrange: Kernel
    keep: Kernel
    sort: Kernel
    log: Findings
    """Python empties it."""
    bounces: int
    """Since then, logged or not."""
    room_for_bounces: int
    sharp: int
    """A removal ends the leg at once, and not at the end of the step."""
    gone: Integers
    """Scratch, for each body."""

    passed: int
    """How many of the step's findings the run has reached."""
    removals: int
    """How many of those remove a body."""
    halt: float
    """How far into the step the loop must stop for a finding."""
    stopped: int


@inline
def _find_halt(book: Logbook, step: Step) -> None:
    findings, book.halt = step.findings, math.inf
    for k in range(book.passed, findings.count if findings.count > findings.contacts else 0):
        row = finding(findings, k)
        if row.at > book.halt:
            return
        if row.action == STOP:
            book.halt = row.at
            return
        if row.kind >= 0 and book.sharp and (row.action == REMOVE or book.halt < math.inf):
            halt = row.at + _SAME_INSTANT * step.h
            book.halt = min(math.ceil(halt / step.grain) * step.grain if step.grain else halt, step.h)


@kernel
def arrange(book: Logbook, step: Step) -> None:
    """Sort the events in among the contacts, and strike out what happens to a body after it has gone."""
    findings, gone = step.findings, book.gone
    call(book.sort, (findings,))
    for k in range(findings.count):
        row = finding(findings, k)
        if (row.first >= 0 and gone[row.first]) or (row.second >= 0 and gone[row.second]):
            row.kind = VOID if row.kind >= 0 or row.action == REMOVE else min(row.kind, NUDGE)
            row.action = NOTHING
        elif row.action == REMOVE:
            gone[row.first] = True
    for k in range(findings.count):
        gone[max(finding(findings, k).first, 0)] = False
    _find_halt(book, step)


@kernel
def keep(book: Logbook, step: Step, s: float) -> None:
    """Pass the findings up to s, or up to one that stops the run. The log gets them in the user's time and frame."""
    findings, log, drift, book.stopped = step.findings, book.log, fetch(step.drift, 0, len(step.drift)), False
    while book.passed < findings.count and not book.stopped and finding(findings, book.passed).at <= s:
        row, first = finding(findings, book.passed), book.passed * WIDTH
        book.passed, book.stopped = book.passed + 1, row.action == STOP
        book.removals += row.action == REMOVE
        book.bounces += row.kind == COLLISION
        if row.kind <= NUDGE or (row.kind == COLLISION and book.bounces > book.room_for_bounces):
            continue
        k = new_row(log)
        for word in range(WIDTH):
            log.words[k * WIDTH + word] = findings.words[first + word]
        finding(log, k).at, since = time_at(step, row.at), step.direction * (step.elapsed + (step.elapsed_low + row.at))
        for place, motion in ((FIRST_X, FIRST_V), (SECOND_X, SECOND_V)):
            set_vector(log, k, place, vector_of(log, k, place) + since * drift)
            set_vector(log, k, motion, vector_of(log, k, motion) + drift)
    if book.stopped or s >= book.halt:  # Short of it, a removal that is passed has still to end the leg.
        _find_halt(book, step)
