"""Contacts for a method that follows curved paths to rounding. Its step is cut short at the first one.

A pair's path is taken as the cubic through both ends of the step. That is exact at the end, so cutting the step at the
cubic's root and looking again converges as Newton's method does.
"""

from periapse.compute.jit import call, inline, kernel
from periapse.compute.lanes import Real, dot
from periapse.compute.moves import size_of
from periapse.compute.spans import Doubles, copy
from periapse.contacts.base import (
    BOUNCE,
    DEEP,
    FEW,
    PASS,
    SKIN,
    Contacts,
    closing_speed,
    geometry,
    grain,
    may_join,
    relative,
    resting_speed,
    rounding,
    size_of_pair,
)
from periapse.contacts.books import open_step
from periapse.contacts.laws import part
from periapse.contacts.pairs import append, note_of, pair
from periapse.contacts.resting import LOOSE
from periapse.contacts.sieve import keep_apart, stray
from periapse.forces.findings import CHANGE, SUPPORT, finding, vector_of
from periapse.forces.step import RATTLING, Step

_PIECES, _MOST_CUTS = 8, 40
_AT_ONCE = 2.0**-60
"""Of a step. Bodies that start in contact get a step this short."""
_RATTLE, _CRUSHED = 16, 200
"""Steps in a row that start with a closing pair within the skin. After the first count, such pairs may sink in by the
skin and are left to the last pass. After the second they may sink ever further: a massless body between two that close
on it would bounce without end."""


@inline
def _along(path: Real, s: float) -> Real:
    return path[0] + s * (path[1] + s * (path[2] + s * path[3]))


@inline
def _is_opening(path: Real, s: float) -> bool:
    return bool(dot(_along(path, s), path[1] + s * (2.0 * path[2] + 3.0 * s * path[3])) >= 0.0)


@inline
def _bisect(path: Real, low: float, high: float, distance: float) -> float:
    """Where the path comes within a distance or, if that is negative, is closest."""
    middle = (low + high) / 2
    while low < middle < high and high > _AT_ONCE:
        d = _along(path, middle)
        if _is_opening(path, middle) if distance < 0.0 else dot(d, d) <= distance * distance:
            high = middle
        else:
            low = middle
        middle = (low + high) / 2
    return high


@inline
def _first_doubt(c: Contacts, step: Step, i: int, j: int) -> float:
    """The fraction of the step at which the pair touches, or passes closer than the cubic can be trusted, or 1."""
    h, size, least = step.direction * step.h, size_of_pair(c, i, j), rounding(c, i, j)
    (normal, gap), d = geometry(c, step.now.x, i, j, 0.0), relative(c, step.now.x, i, j)
    chord = relative(c, step.end.x, i, j) - d
    first, last = h * relative(c, step.now.v, i, j), h * relative(c, step.end.v, i, j)
    if j < 0:  # A wall is a body straight ahead.
        d, chord = (gap + size) * normal, dot(chord, normal) * normal
        first, last = dot(first, normal) * normal, dot(last, normal) * normal
    bulge = max(size_of(first - chord), size_of(last - chord)) / 4
    if gap - size_of(chord) - 2 * bulge > 0.0:
        return 1.0
    path = d, first, 3.0 * chord - 2.0 * first - last, first + last - 2.0 * chord
    doubt = bulge * (0.02 + dot(last - first, last - first) / (2 * (size_of(first) + size_of(last))) ** 2)
    floor = size + min(gap, 0.0)
    for piece in range(_PIECES):
        low, high = piece / _PIECES, (piece + 1) / _PIECES
        dips = _is_opening(path, high) and not _is_opening(path, low)
        nearest = _bisect(path, low, high, -1.0) if dips else high
        clearance = size_of(_along(path, nearest)) - floor
        if clearance < -least:
            return _bisect(path, low, nearest, floor - least / 2 if gap <= least else floor)
        if dips and clearance + least < doubt * (4 * nearest * (1 - nearest)) ** 2:
            return nearest
    return 1.0


@inline
def _mean_accelerations(c: Contacts, step: Step) -> None:
    now, end = step.now, step.end
    for k in range(len(c.a)):
        c.a[k] = ((end.v[k] - now.v[k]) + (end.v_low[k] - now.v_low[k])) / (step.direction * step.h)


@inline
def _longest(c: Contacts, h: float) -> tuple[float, float, float]:
    """The longest step that the pairs which start in touch allow, the new count of steps in a row that rattle, and the
    greatest rate at which a pair is left to sink in, in grains.

    It leaves in `queue` the pairs that may come to touch.
    """
    longest, rattled, rattles, sinking, c.queue.count = h, c.booked[RATTLING], False, 0.0, 0
    for k in range(c.pairs.count):
        i, j = pair(c.pairs, k)
        if not note_of(c.pairs, k):
            append(c.queue, 0.0, i, j, 0.0)
    for k in range(c.touching.count):
        i, j = pair(c.touching, k)
        (normal, gap), skin = geometry(c, c.origin, i, j, 0.0), SKIN * grain(c, i, j)
        closing = closing_speed(c, i, j, normal)
        if note_of(c.touching, k) != LOOSE:
            longest = min(skin / resting_speed(c, i, j, normal), longest)
            continue
        rattles |= closing > 0.0
        if gap <= rounding(c, i, j) and (closing > 0.0 or gap < -skin or may_join(c, i, j, gap)):
            call(c.decide, (c, i, j, 0.0))
            if c.fate != PASS and (c.fate != BOUNCE or c.first_step):
                longest = min(_AT_ONCE * h, longest)
            elif c.fate != PASS and closing > 0.0:  # The last pass left this undone, and must not be repeated forever.
                sinking = max(closing / grain(c, i, j), sinking)
        elif rattled > _RATTLE:
            sinking = max(abs(closing) / grain(c, i, j), sinking)
        else:
            append(c.queue, 0.0, i, j, 0.0)
    deepest = SKIN * 2.0 ** max(0.0, (rattled - _CRUSHED) / 8)
    return min(deepest / sinking, longest), rattled + 1.0 if rattles else 0.0, sinking


@kernel
def resolve(c: Contacts, step: Step, v: Doubles, length: float) -> None:
    """Cut the solved step at its first contact, and resolve that in `step.end`, whose velocities are `v`."""
    open_step(c, step, step.end, step.now.v, length)
    c.start, c.findings.count, apart = step.now.x, 0, len(c.radii) <= FEW and not len(c.low)
    for i in range(len(c.radii) if apart else 0):
        for j in range(i):
            apart &= keep_apart(step, i, j, (1.0 + SKIN) * (c.radii[i] + c.radii[j]), c.dim)
    if apart:
        return
    for i in range(len(c.radii)):
        c.sieve.reach[i] = (1.0 + SKIN) * c.radii[i] + stray(step, i, c.dim)
    call(c.gather, (c, 1))
    if not c.pairs.count:
        return
    _mean_accelerations(c, step)
    c.x = step.now.x
    call(c.sort_out, (c,))
    longest, rattled, sinking = _longest(c, length)
    c.x, c.v, c.busy = step.end.x, v, True
    for _ in range(_MOST_CUTS):
        if longest < step.h and not c.status.code:
            call(step.peek, (step, longest))
            copy(step.end.numbers, step.seen.numbers)
            copy(step.end.booked, step.now.booked)
            step.h = longest
        for k in range(c.queue.count):
            i, j = pair(c.queue, k)
            longest = min(_first_doubt(c, step, i, j) * step.h, longest)
        c.status.effort += 200 * c.queue.count
        if longest == step.h or c.status.code:
            break
    c.length, c.busy, c.booked[RATTLING] = step.h, False, rattled
    c.unresolved = sinking * step.h > DEEP
    if c.resting:
        call(c.hold, (c, 0))
        call(c.hold, (c, 1))
    for i in range(len(c.radii)):
        c.sieve.reach[i] = (1.0 + SKIN) * c.radii[i]
    call(c.settle, (c,))
    call(c.close, (c,))


@kernel
def replay(c: Contacts, step: Step, v: Doubles, length: float) -> None:
    """For a side step in `step.seen`: what holds the resting pairs apart acts as a steady force."""
    open_step(c, step, step.seen, v, length)
    done, findings = length / step.h, c.findings
    for k in range(findings.count):
        row = finding(findings, k)
        if row.kind == SUPPORT:
            kick = done * vector_of(findings, k, CHANGE)
            part(c, row.first, row.second, (0.0 if row.at else c.direction * length) * kick, kick)
    call(c.close, (c,))
