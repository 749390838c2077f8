"""The pairs that may come within reach of each other in a step, found without looking at every pair.

It is a tree with eight children to a node, which sit in SIMD lanes. A node holds the box about its bodies' centres at
each end of the step, and their greatest reach. Boxes that move with their bodies make a common drift cost nothing, and
no cell size has to suit both dust and a sun. The tree decides only how long a search takes, and never what it finds.
"""

import math
from collections.abc import Callable

import numpy as np

from periapse.compute.jit import Kernel, call, inline, kernel, specialised
from periapse.compute.lanes import Real, axes, dot, largest, maximum, minimum
from periapse.compute.masks import exceeds, first_lanes, lowest
from periapse.compute.moves import fetch, lane, size_of
from periapse.compute.spans import Doubles, Integers, view
from periapse.compute.status import Status
from periapse.compute.structs import Struct, struct
from periapse.contacts.pairs import Pairs, append
from periapse.forces.step import Step

WIDTH = 8
ROUNDING = 2.0**-50
"""Of a coordinate. Distances that differ by less are the same."""
_VISITS_IN_A_SORT = 1
"""For each body and level. Sorting again waits until the tree's disorder has cost as much."""


@struct
class Sieve(Struct):
    """Set `start`, `end` and `reach`, and call a search. It fills `pairs`, in no order, with the lesser row first."""

    along: Kernel
    """Searches the straight lines from `start` to `end`."""
    at_end: Kernel
    around: Kernel
    """`around(sieve, i)` follows `along`, when body i's line or reach has changed. It gives that body's pairs."""
    start: Doubles
    end: Doubles
    reach: Doubles
    pairs: Pairs
    status: Status

    dim: int
    solid: Integers
    """For each row. A pair needs one that is."""
    sort: Kernel
    rows: Integers
    """In the tree's order."""
    places: Integers
    keys: Doubles
    firsts: Integers
    """The first block of eight nodes on each level, from the bodies' own up, and then the count of blocks."""
    before: Doubles
    """The least corners of each block, and then the greatest corners of those above the bodies."""
    after: Doubles
    reaches: Doubles
    present: Integers
    """A mask for each block, as is `solids`."""
    solids: Integers
    stack: Integers
    fewest_visits: int
    waste: int


@inline
def stray(step: Step, i: int, dim: int) -> float:
    """A bound on how far body i's path lies from its chord."""
    h, chord = step.direction * step.h, fetch(step.end.x, i, dim) - fetch(step.now.x, i, dim)
    first, last = h * fetch(step.now.v, i, dim) - chord, h * fetch(step.end.v, i, dim) - chord
    return 0.5 * size_of(first if dot(first, first) > dot(last, last) else last)


@inline
def keep_apart(step: Step, i: int, j: int, distance: float, dim: int) -> bool:
    """A quick test that two bodies stay further apart than this through a step, on whatever path."""
    d = fetch(step.now.x, i, dim) - fetch(step.now.x, j, dim)
    u, w = fetch(step.now.v, i, dim) - fetch(step.now.v, j, dim), fetch(step.end.v, i, dim) - fetch(step.end.v, j, dim)
    return bool(dot(d, d) > 2 * distance * distance + 4 * step.h * step.h * (dot(u, u) + dot(w, w)))


@inline
def travel(start: Doubles, end: Doubles) -> float:
    """A quick bound on how much any distance changes, between bodies that move on straight lines."""
    most = 0.0
    for k in range(len(start)):
        most = maximum(abs(end[k] - start[k]), most)
    return 3.5 * most


@inline
def _select(keys: Doubles, rows: Integers, low: int, high: int, middle: int) -> None:
    """Put the rows with the lesser keys before `middle` (Hoare's method)."""
    while low < high:
        a, b, c = keys[low], keys[(low + high) // 2], keys[high]
        pivot, i, j = max(min(a, b), min(max(a, b), c)), low, high
        while i <= j:
            while i < high and keys[i] < pivot:
                i += 1
            while j > low and pivot < keys[j]:
                j -= 1
            if i <= j:
                keys[i], keys[j], rows[i], rows[j] = keys[j], keys[i], rows[j], rows[i]
                i, j = i + 1, j - 1
        if j < middle:
            low = i
        if middle < i:
            high = j


@kernel
def _sort(sieve: Sieve) -> None:
    """Halve the bodies across their widest axis, and so on down to blocks."""
    rows, keys, x, dim, half = sieve.rows, sieve.keys, sieve.end, sieve.dim, WIDTH
    while 2 * half < len(rows):
        half *= 2
    while half >= WIDTH:
        for first in range(0, len(rows) - half, 2 * half):
            end, low = min(first + 2 * half, len(rows)), fetch(x, rows[first], dim)
            high = low
            for k in range(first, end, 1 + half // 32):
                low, high = minimum(low, fetch(x, rows[k], dim)), maximum(high, fetch(x, rows[k], dim))
            wide, deep, tall = axes(high - low)
            axis = 2 if tall > max(wide, deep) else 1 if deep > wide else 0
            for k in range(first, end):
                keys[k] = x[rows[k] * dim + axis]
            _select(keys, rows, first, end - 1, first + half)
        half //= 2
    firsts, present, solids, count = sieve.firsts, sieve.present, sieve.solids, len(rows)
    for level in range(len(firsts) - 1):
        for block in range(firsts[level], firsts[level + 1]):
            present[block], solids[block] = first_lanes(min(count - (block - firsts[level]) * WIDTH, WIDTH)), 0
        for k in range(count):
            solid = solids[firsts[level - 1] + k] if level else sieve.solid[rows[k]]
            solids[firsts[level] + k // WIDTH] |= (solid != 0) << k % WIDTH
        count = firsts[level + 1] - firsts[level]
    for k in range(len(rows)):
        sieve.places[rows[k]] = k
    sieve.fewest_visits, sieve.waste = 0, 0


@inline
def _greatest(sieve: Sieve, block: int) -> int:
    """Where a block's greatest corners are. Those of bodies are also their least."""
    firsts = sieve.firsts
    return block if block < firsts[1] else int(block + firsts[len(firsts) - 1] - firsts[1])


@inline
def _word(block: int, axis: int, place: int, dim: int) -> int:
    return (block * dim + axis) * WIDTH + place


@inline
def _seat(sieve: Sieve, place: int, row: int, dim: int, moving: bool) -> None:
    span = 0.0
    for axis in range(dim):
        word = _word(place >> 3, axis, place & 7, dim)
        sieve.after[word] = sieve.end[row * dim + axis]
        span += abs(sieve.end[row * dim + axis])
        if moving:
            sieve.before[word] = sieve.start[row * dim + axis]
    sieve.reaches[place] = sieve.reach[row] + 2 * ROUNDING * span


@inline
def _enclose(corners: Doubles, boxes: Real, child: int, greatest: int, block: int, its_greatest: int, k: int) -> None:
    low, high = axes(0.0 - boxes[child]), axes(boxes[greatest])
    for axis in range(len(low)):
        corners[_word(block, axis, k, len(low))] = -largest(low[axis])
        corners[_word(its_greatest, axis, k, len(low))] = largest(high[axis])


@inline
def _within_reach(before: Real, after: Real, reach: Real, a: Real, k: int, b: Real, moving: bool) -> int:
    """The lanes of block b that may come within reach of lane k of block a. Each is its least and greatest corners."""
    ahead, behind = after[b[0]] - lane(after[a[1]], k), lane(after[a[0]], k) - after[b[1]]
    if moving:
        ahead = minimum(before[b[0]] - lane(before[a[1]], k), ahead)
        behind = minimum(lane(before[a[0]], k) - before[b[1]], behind)
    gap, both = maximum(0.0, maximum(ahead, behind)), reach[b[0]] + lane(reach[a[0]], k)
    return int(exceeds(dot(gap, gap), both * both) ^ 255)


@specialised
def _search(dim: int, moving: bool) -> Callable[..., None]:
    def search(sieve: Sieve) -> None:
        rows, firsts, stack, pairs, top = sieve.rows, sieve.firsts, sieve.stack, sieve.pairs, len(sieve.firsts) - 2
        before, after = view(sieve.before, WIDTH, dim), view(sieve.after, WIDTH, dim)
        reach, present, solids = view(sieve.reaches, WIDTH, 1), sieve.present, sieve.solids
        if sieve.waste > _VISITS_IN_A_SORT * len(rows) * (top + 1):
            call(sieve.sort, (sieve,))
        for place in range(firsts[1] * WIDTH):
            _seat(sieve, place, rows[min(place, len(rows) - 1)], dim, moving)
        for level in range(1, top + 1):
            for k in range((firsts[level + 1] - firsts[level]) * WIDTH):
                child, block = min(firsts[level - 1] + k, firsts[level] - 1), firsts[level] + (k >> 3)
                _enclose(sieve.after, after, child, _greatest(sieve, child), block, _greatest(sieve, block), k & 7)
                if moving:
                    _enclose(
                        sieve.before, before, child, _greatest(sieve, child), block, _greatest(sieve, block), k & 7
                    )
                sieve.reaches[block * WIDTH + (k & 7)] = largest(reach[child])

        pairs.count, depth, visits = 0, 1, 0
        stack[0], stack[1], stack[2] = top, 0, 0
        while depth and not sieve.status.code:
            depth, visits = depth - 1, visits + 1
            level, one, other = stack[3 * depth], stack[3 * depth + 1], stack[3 * depth + 2]
            a, b = firsts[level] + one, firsts[level] + other
            ours, theirs, near = (a, _greatest(sieve, a)), (b, _greatest(sieve, b)), 0
            for k in range(WIDTH):
                wanted = present[b] if solids[a] >> k & 1 else solids[b] if present[a] >> k & 1 else 0
                if a == b:  # Each pair once. A node, unlike a body, has pairs within itself.
                    wanted &= -1 << (k + (level == 0))
                near |= (_within_reach(before, after, reach, ours, k, theirs, moving) & wanted) << WIDTH * k
            while near:
                bit, near = lowest(near), near & (near - 1)
                i, j = one * WIDTH + (bit >> 3), other * WIDTH + (bit & 7)
                if level:
                    stack[3 * depth], stack[3 * depth + 1], stack[3 * depth + 2] = level - 1, i, j
                    depth += 1
                else:
                    append(pairs, 0.0, min(rows[i], rows[j]), max(rows[i], rows[j]), 0.0)
        sieve.fewest_visits = min(sieve.fewest_visits, visits) if sieve.fewest_visits else visits
        sieve.waste += visits - sieve.fewest_visits
        sieve.status.effort += 20 * (visits + pairs.count)

    return search


@specialised
def _around(dim: int) -> Callable[..., None]:
    @inline
    def widen(corners: Doubles, place: int, block: int, greatest: int, k: int) -> None:
        for axis in range(dim):
            x = corners[_word(place >> 3, axis, place & 7, dim)]
            low, high = _word(block, axis, k, dim), _word(greatest, axis, k, dim)
            corners[low], corners[high] = minimum(x, corners[low]), maximum(x, corners[high])

    def around(sieve: Sieve, row: int) -> None:
        firsts, stack, pairs, top, place = (
            sieve.firsts,
            sieve.stack,
            sieve.pairs,
            len(sieve.firsts) - 2,
            sieve.places[row],
        )
        before, after = view(sieve.before, WIDTH, dim), view(sieve.after, WIDTH, dim)
        _seat(sieve, place, row, dim, True)
        for level in range(1, top + 1):
            k = place >> 3 * level
            block = firsts[level] + (k >> 3)
            widen(sieve.before, place, block, _greatest(sieve, block), k & 7)
            widen(sieve.after, place, block, _greatest(sieve, block), k & 7)
            word = block * WIDTH + (k & 7)
            sieve.reaches[word] = maximum(sieve.reaches[place], sieve.reaches[word])

        wanted, reach = sieve.present if sieve.solid[row] else sieve.solids, view(sieve.reaches, WIDTH, 1)
        pairs.count, depth, ours = 0, 1, (place >> 3, place >> 3)
        stack[0], stack[1] = top, 0
        while depth:
            depth -= 1
            level, other = stack[2 * depth], stack[2 * depth + 1]
            b = firsts[level] + other
            near = _within_reach(before, after, reach, ours, place & 7, (b, _greatest(sieve, b)), True) & wanted[b]
            while near:
                j, near = other * WIDTH + lowest(near), near & (near - 1)
                if level:
                    stack[2 * depth], stack[2 * depth + 1], depth = level - 1, j, depth + 1
                elif j != place:
                    append(pairs, 0.0, min(row, sieve.rows[j]), max(row, sieve.rows[j]), 0.0)

    return around


def new_sieve(rows: Integers, solid: Integers, dim: int, status: Status, *, searches: tuple[str, ...]) -> Sieve:
    """For one or more `rows`. `solid` has a flag for every body. Only the `searches` named are compiled."""
    firsts, count = [0], len(rows)
    while len(firsts) == 1 or count > 1:
        count = math.ceil(count / WIDTH)
        firsts.append(firsts[-1] + count)
    sieve = Sieve(
        reach=np.zeros(len(solid)),
        pairs=Pairs.empty(len(rows), status),
        status=status,
        dim=dim,
        solid=solid,
        sort=_sort,
        rows=rows.copy(),
        places=np.zeros(len(solid), np.int64),
        keys=np.zeros(len(rows)),
        firsts=np.array(firsts, np.int64),
        present=np.zeros(firsts[-1], np.int64),
        solids=np.zeros(firsts[-1], np.int64),
        stack=np.zeros(3 * WIDTH**2 * len(firsts), np.int64),
        waste=2**62,
    )
    for name in searches:
        setattr(sieve, name, _around(dim) if name == "around" else _search(dim, name == "along"))
    corners = (2 * firsts[-1] - firsts[1]) * dim * WIDTH
    sieve.allocate(before=corners * ("along" in searches), after=corners, reaches=firsts[-1] * WIDTH)
    return sieve
