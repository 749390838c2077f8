"""Contacts for a fixed step, in which bodies drift along straight lines. They are met in order of time."""

import math

from periapse.compute.jit import call, inline, kernel
from periapse.compute.lanes import dot, minimum, sqrt
from periapse.compute.moves import fetch, put
from periapse.compute.spans import Doubles, copy
from periapse.contacts.base import (
    ASK,
    BOUNCE,
    FEW,
    PASS,
    SKIN,
    Contacts,
    are_gone,
    closing_speed,
    geometry,
    grain,
    may_join,
    relative,
    resting_speed,
    rounding,
    shares,
    size_of_pair,
)
from periapse.contacts.books import open_step
from periapse.contacts.laws import part, unite
from periapse.contacts.pairs import dequeue, enqueue, pair
from periapse.contacts.sieve import travel
from periapse.forces.findings import CHANGE, REMOVE, VOID, finding, vector_of
from periapse.forces.step import Step

MOST_CONTACTS, MOST_FOR_EACH = 100_000, 100
"""In one step: the first, and the second for each body."""
_BUSY, _SHALLOW = 8, 0.01
"""A pair whose lighter body has been hit more often in a step is left to the last pass, if it will sink in by less
than that fraction of its grain. Lossy bodies could otherwise meet without end."""
_CROWD, _SLIGHT = 32, 0.01
"""A body with so many others in reach, which takes less than that share of a blow, keeps the contacts that were
foreseen for it a little longer. Foreseeing them all again at each blow would take the square of their number."""


@inline
def _clearance(c: Contacts) -> float:
    """The least gap at the step's start, less the skin. It is 0 if there are too many bodies to try every pair."""
    least = math.inf if len(c.radii) <= FEW else 0.0
    for i in range(len(c.radii) if least else 0):
        for j in range(-2 * len(c.low), i if c.rule != PASS else 0):
            least = minimum(geometry(c, c.origin, i, j, 0.0)[1] - 2 * SKIN * size_of_pair(c, i, j), least)
    return least


@inline
def _stamp(c: Contacts, i: int, j: int) -> int:
    return int(c.hits[i] // 2 + (c.hits[j] // 2 if j >= 0 else 0))


@inline
def _expect(c: Contacts, i: int, j: int, at: float) -> bool:
    """Queue the pair if it will touch after `at`. True if it overlaps, and so needs the last pass."""
    normal, gap = geometry(c, c.start, i, j, c.direction * at)
    closing, wait = closing_speed(c, i, j, normal), 0.0
    if closing > 0.0 and gap > 0.0:
        wait = gap / closing
        if j >= 0:
            size = size_of_pair(c, i, j)
            across = c.direction * relative(c, c.v, i, j) + closing * normal
            room = (closing * size) ** 2 - dot(across, across) * gap * (gap + 2 * size)
            wait = gap * (gap + 2 * size) / (closing * (gap + size) + sqrt(room))  # NaN if they miss.
    if (closing > 0.0 or may_join(c, i, j, gap)) and at + wait <= c.length and not are_gone(c, i, j):
        enqueue(c.queue, at + wait, i, j, _stamp(c, i, j))
    return gap < -4 * rounding(c, i, j)


@inline
def _look_ahead(c: Contacts, body: int, partner: int, at: float, share: float) -> bool:
    """For a body whose line has changed by this share of a contact. True if it leaves that to the last pass."""
    put(c.start, body, c.dim, fetch(c.x, body, c.dim) - (c.direction * c.length) * fetch(c.v, body, c.dim))
    if c.patience[body] and share < _SLIGHT:
        c.patience[body] -= 1
        return True
    c.hits[body], c.pairs.count = c.hits[body] + 2, 0
    if c.rule != PASS:
        call(c.sieve.around, (c.sieve, body))
    c.patience[body] = c.pairs.count // _CROWD
    for k in range(c.pairs.count + 2 * len(c.low)):
        i, j = pair(c.pairs, k) if k < c.pairs.count else (body, c.pairs.count - 1 - k)
        if i + j - body != partner:  # They cannot meet again until one of them turns.
            _expect(c, i, j, at)
    return False


@inline
def _meet_in_order(c: Contacts) -> bool:
    """True if it leaves something for the last pass."""
    unsettled, left, c.queue.count = False, MOST_CONTACTS + MOST_FOR_EACH * len(c.masses), 0
    for k in range(c.pairs.count):
        i, j = pair(c.pairs, k)
        unsettled |= _expect(c, i, j, 0.0)
    while c.queue.count and not c.status.code:
        at, i, j, stamp = dequeue(c.queue)
        if stamp != _stamp(c, i, j) or are_gone(c, i, j):
            continue
        if not left:
            c.unresolved = True
            return True
        left, c.status.effort = left - 1, c.status.effort + 500
        call(c.decide, (c, i, j, at))
        if c.fate == PASS:
            continue
        ours, theirs = shares(c, i, j)
        if c.fate == BOUNCE:
            normal, _ = geometry(c, c.start, i, j, c.direction * at)
            closing = closing_speed(c, i, j, normal)
            busy = c.hits[i if ours >= theirs else j] > 2 * _BUSY and closing * c.length < _SHALLOW * grain(c, i, j)
            if busy or closing <= resting_speed(c, i, j, normal):
                unsettled = True
                continue
            call(c.bounce, (c, i, j, at))
        else:
            radius = c.radii[c.keeper]
            call(c.join, (c, i, j, at))
            moved = finding(c.findings, c.findings.count - 1).share + (1.0 - radius / c.radii[c.keeper])
            ours, theirs, unsettled = moved * (c.keeper == i), moved * (c.keeper == j), unsettled or c.rule == ASK
        for body, share in ((i, ours), (j, theirs)):
            if share > 0.0:
                unsettled |= _look_ahead(c, body, i + j - body, at, share)
    return unsettled


@kernel
def resolve(c: Contacts, step: Step, v: Doubles, length: float) -> None:
    """The bodies in `step.end` have drifted from `step.now` with the velocities `v`. Change both by their contacts."""
    open_step(c, step, step.end, v, length)
    c.a, c.dt, c.exact, c.findings.count, unsettled = step.end.rates, length, False, 0, True
    c.clearance = _clearance(c)
    if c.clearance > 0.0:
        c.clearance -= travel(c.origin, c.x)
        if c.clearance > 0.0:
            return
    if c.swept:
        copy(c.start, c.origin)
        call(c.gather, (c, 1))
        if not c.pairs.count:
            return
        call(c.sort_out, (c,))
        if c.resting:
            call(c.hold, (c, 0))
            call(c.gather, (c, 1))
        unsettled = _meet_in_order(c) or c.resting != 0
    if unsettled:
        call(c.settle, (c,))
    call(c.close, (c,))


@kernel
def replay(c: Contacts, step: Step, v: Doubles, length: float) -> None:
    """Likewise for a side step in `step.seen`. It gets the contacts that the whole step had by then."""
    open_step(c, step, step.seen, v, length)
    c.a, c.dt, c.exact = step.seen.rates, length, False
    for k in range(c.findings.count):
        row = finding(c.findings, k)
        if VOID < row.kind < 0 and row.at <= length:
            if row.action == REMOVE:
                unite(c, row.first, row.second, row.share, row.mass, row.radius, row.pinned)
            else:
                kick = vector_of(c.findings, k, CHANGE)
                part(c, row.first, row.second, c.direction * (length - row.at) * kick, kick)
    call(c.close, (c,))
