"""The pairs that are near, and the last pass over those that touch at a step's end."""

import math

from periapse.compute.jit import call, inline, kernel
from periapse.contacts.base import (
    BOUNCE,
    DEEP,
    GONE,
    PASS,
    PINNED,
    SKIN,
    Contacts,
    are_gone,
    closing_speed,
    geometry,
    grain,
    may_join,
    resting_speed,
    rounding,
    shares,
)
from periapse.contacts.laws import part
from periapse.contacts.pairs import append, note_of, pair, set_note
from periapse.contacts.sieve import ROUNDING

_MOST_ROUNDS, _MOST_SWEEPS = 4, 16
_SLIGHT = 1e-5
"""Of a pair's grain. A smaller push is no reason for another sweep."""
_UNDECIDED, _PASSING = 0.0, -1.0
"""A pair's note. Otherwise it is one more than its restitution."""
_MOST_BOOKED_EXACTLY = 5000
_STILL, _MOVED, _JOINED, _SHOVED = 0, 1, 2, 4


@kernel
def gather(c: Contacts, along: int) -> None:
    """Fill `pairs` with those that may touch along the step, or at its end. Those with a wall sort last."""
    sieve, start = c.sieve, c.start if along else c.x
    sieve.start, sieve.end, c.pairs.count = start, c.x, 0
    if c.rule != PASS:
        call(sieve.along if along else sieve.at_end, (sieve,))
    for axis in range(len(c.low)):
        x, reach, dim, low, high = c.x, sieve.reach, c.dim, c.low[axis], c.high[axis]
        margin = SKIN * c.wall_size + 2 * ROUNDING * max(abs(low), abs(high))
        for i in range(len(reach)):
            a, b = start[i * dim + axis], x[i * dim + axis]
            if min(a, b) - reach[i] <= low + margin:
                append(c.pairs, 1.0, i, -1 - 2 * axis, 0.0)
            if max(a, b) + reach[i] >= high - margin:
                append(c.pairs, 1.0, i, -2 - 2 * axis, 0.0)


@inline
def _resolve(c: Contacts, k: int) -> int:
    (i, j), note, outcome = pair(c.pairs, k), note_of(c.pairs, k), _STILL
    normal, gap = geometry(c, c.x, i, j, 0.0)
    closing, least = closing_speed(c, i, j, normal), rounding(c, i, j)
    if not gap <= least or note == _PASSING or are_gone(c, i, j):
        return outcome
    if not (closing > 0.0 or gap < -least or may_join(c, i, j, gap)):
        return outcome
    if note > 0.0:
        c.restitution = note - 1.0
    else:
        call(c.decide, (c, i, j, c.length))
        set_note(
            c.pairs, k, _PASSING if c.fate == PASS else _UNDECIDED if math.isnan(c.restitution) else 1.0 + c.restitution
        )
        if c.fate != BOUNCE:
            if c.fate != PASS:
                call(c.join, (c, i, j, c.length))
            return outcome if c.fate == PASS else _JOINED
    if not max(shares(c, i, j)):  # Neither can move.
        return outcome
    if closing > 0.0:
        plain = not c.swept and c.restitution == 1.0
        if plain or closing > resting_speed(c, i, j, normal):
            call(c.bounce, (c, i, j, c.length))
            outcome = _MOVED
        else:
            part(c, i, j, 0.0 * normal, (c.direction * closing) * normal)
    if gap < -least:
        if c.first_step and len(c.masses) <= _MOST_BOOKED_EXACTLY and geometry(c, c.origin, i, j, 0.0)[1] < -least:
            c.exact = True
        part(c, i, j, -gap * normal, 0.0 * normal)
        outcome |= _MOVED * (gap < -_SLIGHT * grain(c, i, j)) | _SHOVED * (gap < -DEEP * grain(c, i, j))
    return outcome


@kernel
def settle(c: Contacts) -> None:
    """Give each closing pair its impulse and push each overlap apart: once or, if swept, until nothing moves."""
    rounds, again, latest = 0, True, _STILL
    while again and not c.status.code:
        call(c.gather, (c, 0))
        call(c.sort, (c.pairs,))
        outcomes, count = _STILL, c.pairs.count
        for sweep in range(_MOST_SWEEPS if c.swept else 1):
            latest = _STILL
            for k in range(count):  # To and fro, so that a blow runs along a chain in either direction.
                latest |= _resolve(c, count - 1 - k if sweep % 2 else k)
            outcomes, c.status.effort = outcomes | latest, c.status.effort + 30 * count
            if latest == _STILL or c.status.code:
                break
        rounds += 1
        again = outcomes & _JOINED != 0 or (outcomes != _STILL and c.swept != 0 and rounds < _MOST_ROUNDS)
    if c.swept and latest & _SHOVED and not c.first_step:
        c.unresolved = True
    for k in range(c.changed_count if len(c.low) else 0):  # Whatever else is left, nothing stays outside the box.
        i = c.changed[k]
        for wall in range(-1, -1 - 2 * len(c.low) if not c.nature[i] & (GONE | PINNED) else -1, -1):
            normal, gap = geometry(c, c.x, i, wall, 0.0)
            if gap < -rounding(c, i, wall):
                part(c, i, wall, -gap * normal, 0.0 * normal)
