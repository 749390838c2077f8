"""The search that approaches, pericentres and transits share: where a pair's distance is least."""

import math
from collections.abc import Callable

from periapse.compute.jit import Kernel, call, inline, kernel, specialised
from periapse.compute.lanes import Real, dot
from periapse.compute.moves import fetch, size_of
from periapse.compute.spans import Doubles, view
from periapse.compute.structs import struct
from periapse.contacts.pairs import Pairs, append, pair
from periapse.contacts.sieve import Sieve, keep_apart, stray, travel
from periapse.events.base import Watch, is_new, look, note, root_finder
from periapse.forces.step import State, Step

_CIRCULAR = 1e-12
"""A radial speed that changes by less than this fraction of the speed is rounding on a circular orbit."""


@struct
class Closest(Watch):
    pairs: Pairs
    sieve: Sieve
    """If it is set, it finds the pairs anew for each step, and `sort` puts those that turn in order."""
    sift: Kernel
    sort: Kernel
    examine: Kernel
    masses: Doubles
    """Empty, or the lighter of a pair goes first."""
    distance: float
    primary: int
    hills: Doubles
    """Empty, or each body's share of the primary's mass over 3. Then `distance` is in mutual Hill radii."""
    sight: Doubles
    """Empty, or the unit vector to an observer, in 3D. Then distances are as seen, with the first body in front."""
    radii: Doubles
    plain: int
    """The pairs are listed and `distance` is a length, so those that are far apart can be skipped."""
    clearance: float
    """While this is above 0, a fixed step has no pair to look at."""


@inline
def _relative(watch: Closest, state: State, i: int, j: int) -> tuple[Real, Real]:
    dim = watch.dim
    d, u = fetch(state.x, i, dim) - fetch(state.x, j, dim), fetch(state.v, i, dim) - fetch(state.v, j, dim)
    if len(state.x_low):
        d += fetch(state.x_low, i, dim) - fetch(state.x_low, j, dim)
    return d, u


@inline
def _as_seen(watch: Closest, d: Real) -> Real:
    return d - dot(d, fetch(watch.sight, 0, 3)) * fetch(watch.sight, 0, 3) if len(watch.sight) else d


@inline
def _opening(watch: Closest, step: Step, state: State, s: float, i: int, j: int) -> float:
    d, u = _relative(watch, state, i, j)
    return float(step.direction * dot(_as_seen(watch, d), u))


_turn = root_finder(_opening)


@inline
def _from_primary(watch: Closest, state: State, i: int) -> float:
    return size_of(fetch(state.x, i, watch.dim) - fetch(state.x, watch.primary, watch.dim))


@inline
def _farthest(watch: Closest, step: Step, i: int) -> float:
    """A bound on a body's distance from the primary in the step."""
    strays = stray(step, i, watch.dim) + stray(step, watch.primary, watch.dim)
    return max(_from_primary(watch, step.now, i), _from_primary(watch, step.end, i)) + strays


@inline
def _hill_limit(watch: Closest, i: int, j: int, r_i: float, r_j: float) -> float:
    return float(watch.distance * (watch.hills[i] + watch.hills[j]) ** (1 / 3) * (r_i + r_j) / 2)


@kernel
def examine(watch: Closest, step: Step, i: int, j: int) -> None:
    """Note the pair's closest point, if it lies in the step and is close enough."""
    before, after = _opening(watch, step, step.now, 0.0, i, j), _opening(watch, step, step.end, step.h, i, j)
    (d0, u0), (d1, u1), limit = _relative(watch, step.now, i, j), _relative(watch, step.end, i, j), watch.distance
    if not before < 0.0 <= after or (after - before) ** 2 < _CIRCULAR**2 * dot(d0, d0) * dot(u0, u0):
        return
    if len(watch.hills):
        limit = _hill_limit(watch, i, j, _farthest(watch, step, i), _farthest(watch, step, j))
    if min(size_of(d0), size_of(d1)) - step.h * (size_of(u0) + size_of(u1)) > limit:
        return
    s = _turn(watch, step, i, j, 0.0, before, step.h, after)
    if len(watch.hills) and watch.rough:
        look(watch, step, s, watch.primary, watch.primary)
    state = look(watch, step, s, i, j)
    d, _ = _relative(watch, state, i, j)
    if len(watch.hills):
        limit = _hill_limit(watch, i, j, _from_primary(watch, state, i), _from_primary(watch, state, j))
    if len(watch.sight):
        limit = watch.radii[i] + watch.radii[j] if watch.radii[j] else math.inf
        limit = limit if dot(d, fetch(watch.sight, 0, 3)) > 0.0 else -1.0
    if size_of(_as_seen(watch, d)) <= limit and is_new(step, s):
        if len(watch.masses) and watch.masses[j] <= watch.masses[i]:
            i, j = j, i
        note(watch, step, state, s, watch.action, i, j)


@kernel
def sift(watch: Closest, step: Step) -> None:
    """Fill `pairs` with those that may come close enough."""
    sieve, pairs, greatest = watch.sieve, watch.pairs, 0.0
    for k in range(len(sieve.rows) if len(watch.hills) else 0):
        greatest = max(watch.hills[sieve.rows[k]], greatest)
    # A mutual Hill radius is at most the sum of the two own, and each body is at most that further out than the other.
    slack = max(1.0 - watch.distance * greatest ** (1 / 3), 1e-30)
    for k in range(len(sieve.rows)):
        i, share = sieve.rows[k], 0.5
        if len(watch.hills):
            share = watch.hills[i] ** (1 / 3) * _farthest(watch, step, i) / slack
        sieve.reach[i] = share * watch.distance + stray(step, i, watch.dim)
    sieve.start, sieve.end, pairs.count = step.now.x, step.end.x, 0
    call(sieve.along, (sieve,))
    for k in range(sieve.pairs.count):
        i, j = pair(sieve.pairs, k)
        if _opening(watch, step, step.now, 0.0, i, j) < 0.0 <= _opening(watch, step, step.end, step.h, i, j):
            append(pairs, 0.0, i, j, 0.0)
    call(watch.sort, (pairs,))


@specialised
def search(dim: int) -> Callable[..., None]:
    @inline
    def opening(state: State, i: int, j: int) -> float:
        x, x_low, v = view(state.x, 1, dim), view(state.x_low, 1, dim), view(state.v, 1, dim)
        return float(dot((x[i] - x[j]) + (x_low[i] - x_low[j]) if len(x_low) else x[i] - x[j], v[i] - v[j]))

    def search(watch: Closest, step: Step) -> None:
        if watch.plain and not len(step.now.x_low):
            moved, x = travel(step.now.x, step.end.x), view(step.now.x, 1, dim)
            if not watch.clearance > moved:
                nearest2 = math.inf
                for k in range(watch.pairs.count):
                    i, j = pair(watch.pairs, k)
                    nearest2 = min(dot(x[i] - x[j], x[i] - x[j]), nearest2)
                watch.clearance = (
                    math.sqrt(nearest2) - watch.distance
                ) / 2  # Half, since paths are not quite straight.
            watch.clearance -= moved
            if watch.clearance > 0.0 and not step.findings.contacts:
                return
        if watch.sieve:
            call(watch.sift, (watch, step))
        pairs, now, end, direction = watch.pairs, step.now, step.end, step.direction
        for k in range(pairs.count):
            i, j = pair(pairs, k)
            if watch.plain and len(now.x_low) and keep_apart(step, i, j, watch.distance, dim):
                continue
            if len(watch.sight) or direction * opening(now, i, j) < 0.0 <= direction * opening(end, i, j):
                if step.status.code:
                    return
                call(watch.examine, (watch, step, i, j))

    return search
