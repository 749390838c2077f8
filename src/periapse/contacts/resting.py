"""Pairs at rest on each other.

They are held apart as in SHAKE and RATTLE: by an impulse along the normal at the step's start, just enough to keep
the gap at its end. That keeps the momenta, and a pair that turns while it touches keeps its energy too. The start is
found by going back along straight lines, also after a curved step, because the impulse is carried forward on them.
"""

import math

from periapse.compute.jit import call, inline, kernel
from periapse.compute.lanes import dot
from periapse.contacts.base import (
    BOUNCE,
    PINNED,
    SKIN,
    Contacts,
    closing_speed,
    geometry,
    grain,
    relative,
    resting_speed,
    shares,
    size_of_pair,
)
from periapse.contacts.laws import part, record
from periapse.contacts.pairs import append, note_of, pair, set_note
from periapse.forces.findings import NOTHING, SUPPORT

LOOSE = -1.0
_MOST_SWEEPS = 64
_CONVERGED = 1e-4
"""Of the greatest change in the first sweep."""


@inline
def _anchor(c: Contacts, i: int) -> int:
    while i >= 0 and c.anchors[i] != i:
        above = c.anchors[i]
        c.anchors[i], i = c.anchors[above] if above >= 0 else above, above
    return i


@inline
def _inertia(c: Contacts, i: int) -> float:
    return math.inf if i < 0 or c.nature[i] & PINNED else float(c.masses[i])


@inline
def _find_piles(c: Contacts) -> None:
    """A pull that a whole pile shares, as in an orbit, presses nothing together. So each needs a body to go by."""
    for k in range(c.touching.count):
        i, j = pair(c.touching, k)
        one, other = _anchor(c, i), _anchor(c, j)
        if other < 0 or (one >= 0 and _inertia(c, other) > _inertia(c, one)):
            one, other = other, one
        if other >= 0:
            c.anchors[other] = one
    for k in range(c.touching.count):
        for body in pair(c.touching, k):
            if body >= 0:
                c.anchors[body] = max(_anchor(c, body), -1)


@kernel
def sort_out(c: Contacts) -> None:
    """Copy the `pairs` that start in touch into `touching`, with a note of 1 on the original, and find which rest."""
    touching, c.resting = c.touching, 0
    for k in range(c.pairs.count):
        i, j = pair(c.pairs, k)
        if geometry(c, c.origin, i, j, 0.0)[1] <= SKIN * grain(c, i, j):
            set_note(c.pairs, k, 1.0)
            append(touching, 1.0 * (j < 0), i, j, LOOSE)
            c.anchors[i], c.anchors[max(i, j)] = i, max(i, j)
            c.neighbours[i] += 1
            c.neighbours[max(i, j)] += j >= 0
    call(c.sort, (touching,))
    _find_piles(c)
    for k in range(touching.count):
        i, j = pair(touching, k)
        normal, _ = geometry(c, c.origin, i, j, 0.0)
        if abs(closing_speed(c, i, j, normal)) <= resting_speed(c, i, j, normal):
            call(c.decide, (c, i, j, 0.0))
            if c.fate == BOUNCE and max(shares(c, i, j)):
                set_note(touching, k, 0.0)
                c.resting += 1


@inline
def _relax(c: Contacts, k: int, at_end: int) -> float:
    """Change a pair's impulse, which may push and never pull, to what it needs. It returns the change, as a length."""
    (i, j), held, h = pair(c.touching, k), note_of(c.touching, k), c.direction * c.length
    normal, gap = geometry(c, c.x, i, j, 0.0)
    if at_end:
        more = max(closing_speed(c, i, j, normal) * c.length, -held)
    else:
        # An overlap that it started with is left to the last pass. Here it would turn into speed.
        first_gap, (normal, _) = geometry(c, c.origin, i, j, 0.0)[1], geometry(c, c.x, i, j, -h)
        if j >= 0 and dot(relative(c, c.x, i, j), normal) < 0.0:  # They have passed through each other.
            gap = dot(relative(c, c.x, i, j), normal) - size_of_pair(c, i, j)
        more = max(min(first_gap, 0.0) - gap, -held)
    if more:
        part(c, i, j, (0.0 if at_end else more) * normal, (more / h) * normal)
        set_note(c.touching, k, held + more)
    return abs(more)


@kernel
def hold(c: Contacts, at_end: int) -> None:
    """Keep the resting pairs from sinking or, `at_end` and after that, stop those that needed it from closing."""
    touching, enough = c.touching, 0.0
    for sweep in range(_MOST_SWEEPS):
        greatest = 0.0
        for k in range(touching.count):
            if note_of(touching, k) != LOOSE:
                greatest = max(_relax(c, k, at_end), greatest)
        enough = enough if sweep else _CONVERGED * greatest
        c.status.effort += 30 * touching.count
        if not greatest > enough or c.status.code:
            break
    for k in range(touching.count):
        (i, j), held = pair(touching, k), note_of(touching, k)
        if held > 0.0:
            h = c.direction * c.length
            kick = (held / h) * geometry(c, c.x, i, j, 0.0 if at_end else -h)[0]
            record(c, c.length if at_end else 0.0, SUPPORT, NOTHING, i, j, kick)
        set_note(touching, k, 0.0 if held > 0.0 else LOOSE)
