"""How a cell is cut in two."""

import math

from periapse.compute.atomics import take_next
from periapse.compute.jit import inline, kernel
from periapse.compute.lanes import axes, largest, maximum, minimum, splat
from periapse.compute.spans import Doubles, Integers
from periapse.forces.multipole.tree import WIDTH, Tree, bodies_about, cell_at, position


@inline
def _along_the_curve(tree: Tree, first: int, end: int) -> int:
    """Where the highest bit that differs among these bodies' places changes."""
    words, lower = tree.words, tree.words[first] ^ tree.words[end - 1]
    for shift in (1, 2, 4, 8, 16, 32):
        lower |= lower >> shift
    boundary, count = words[end - 1] & ~(lower >> 1), end - first
    while count > 1:
        first += count // 2 if words[first + count // 2] < boundary else 0
        count -= count // 2
    return first + 1


@inline
def _swap(column: Doubles | Integers, i: int, j: int) -> None:
    column[i], column[j] = column[j], column[i]


@inline
def _across_the_box(tree: Tree, first: int, end: int) -> int:
    """For bodies too close for the curve to tell apart: halve their own box, or their count if it has no size."""
    start, low, high = position(tree, first), splat(0.0, WIDTH, 3), splat(0.0, WIDTH, 3)
    for i in range(first, end, WIDTH):
        d, _ = bodies_about(tree, start, i, end)
        low, high = minimum(d, low), maximum(d, high)
    widest, middle, cut_axis = 0.0, math.nan, 0
    for axis in range(3):
        below, above = largest(0.0 - axes(low)[axis]), largest(axes(high)[axis])
        if below + above > widest:
            widest, middle, cut_axis = below + above, (above - below) / 2, axis
    if not widest:
        return (first + end) // 2
    x, y, z, gm, words, cut = tree.x, tree.y, tree.z, tree.gm, tree.words, first
    along, base = (x, y, z)[cut_axis], axes(start)[cut_axis]
    for i in range(first, end):  # Free of branches, which would be unpredictable.
        lower = along[i] - base < middle
        _swap(x, i, cut)
        _swap(y, i, cut)
        _swap(z, i, cut)
        _swap(gm, i, cut)
        _swap(words, i, cut)
        cut += lower
    return cut if first < cut < end else (first + end) // 2


@inline
def start_leaf(tree: Tree, k: int, first: int, end: int, depth: int) -> None:
    cell_at(tree, k).count, cell_at(tree, k).child = end - first, 0.0
    tree.firsts[k], tree.ends[k], tree.depths[k] = first, end, depth


@kernel
def split(tree: Tree, k: int) -> None:
    """Give a leaf of two or more bodies its children. It stays a leaf if the tables are full."""
    first, end, child = tree.firsts[k], tree.ends[k], take_next(tree.cell_count, 0, 2)
    if child + 2 > len(tree.ends):
        return
    apart = (tree.words[first] ^ tree.words[end - 1]) >> tree.row_bits
    cut = _along_the_curve(tree, first, end) if apart else _across_the_box(tree, first, end)
    cell_at(tree, k).child = child
    start_leaf(tree, child, first, cut, tree.depths[k] + 1)
    start_leaf(tree, child + 1, cut, end, tree.depths[k] + 1)
