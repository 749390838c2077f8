"""The descent through the tree, which hands each cell's field and open sources down to its children.

A cell works only for itself, and takes the same steps in whichever task reaches it. So a task can be any stretch of
the bodies, and how they are cut changes nothing.
"""

from __future__ import annotations

import math
from collections.abc import Callable

from periapse.compute.jit import Kernel, call, inline, kernel, specialised
from periapse.compute.lanes import axes, dot, rounded, sqrt, vector
from periapse.compute.moves import lane
from periapse.compute.spans import Doubles, Integers, narrow, part, view, view_in
from periapse.compute.status import INTERRUPTED
from periapse.compute.structs import struct
from periapse.forces.multipole.building import Building
from periapse.forces.multipole.expansion import expansion
from periapse.forces.multipole.near import Neighbours
from periapse.forces.multipole.tree import WIDTH, Cell, Tree, cell_at, centre, per_radius, positions, row_of


@struct
class Walker(Neighbours):
    """One thread's scratch space."""

    next: Walker
    fields: Doubles
    """For each depth: the terms of the field, and then its squared error."""
    far_a: Doubles
    """What a leaf's bodies feel of the field, in lanes, as is `far_psi`."""
    far_psi: Doubles
    path: Integers
    """For each depth: the cell, and how far it filled `kept` and `near`."""


@struct
class Walk(Building):
    walker: Walker
    sift: Kernel
    far_field: Kernel
    sum_leaf: Kernel
    sum_exactly: Kernel
    lower: Kernel
    feel: Kernel
    levels: int
    rounding: float
    """A body is summed again in float64 if its greatest tide across this much of its leaf passes its acceleration."""
    acceleration: Doubles
    """In the given order and units, as is `potential`. Either may be empty."""
    potential: Doubles
    quickest: Doubles
    """For each task: the greatest tide, the row that raises it, and the row that feels it."""


@specialised
def lower(order: int) -> Callable[..., None]:
    fields, shift_field = expansion(order).fields, expansion(order).shift_field

    def lower(outer: Cell, cell: Cell, above: Doubles, field: Doubles) -> None:
        """Start a cell's field from its parent's."""
        scale = per_radius(outer)
        shift_field((field, above, outer.radius, (centre(cell) - centre(outer)) * scale, cell.radius * scale))
        field[fields] = above[fields]

    return lower


@specialised
def feel(order: int, bits: int) -> Callable[..., None]:
    evaluate = expansion(order).evaluate

    def feel(tree: Tree, walker: Walker, k: int, field: Doubles) -> None:
        """The far field at the bodies of leaf k."""
        leaf, felt = cell_at(tree, k), view_in(walker.sums, WIDTH, 1, bits)
        for i in range(0, tree.ends[k] - tree.firsts[k], WIDTH):
            evaluate(
                (felt, field, leaf.radius, (positions(tree, tree.firsts[k] + i) - centre(leaf)) * per_radius(leaf))
            )
            view(walker.far_psi, WIDTH, 1)[i // WIDTH] = rounded(felt[0], 64)
            view(walker.far_a, WIDTH, 3)[i // WIDTH] = rounded(vector(felt[1], felt[2], felt[3]), 64)

    return feel


@inline
def _finish_leaf(tree: Walk, walker: Walker, k: int, field: Doubles, quickest: Doubles) -> None:
    leaf, dim, out, close = cell_at(tree, k), tree.dim, tree.acceleration, view(walker.a, 1, 3)
    narrow(walker.near)[walker.near_count] = k
    walker.near_count += 1
    call(tree.sum_leaf, (tree, walker, k))
    call(tree.feel, (tree, walker, k, field))
    tree.errors[k] = field[len(field) - 1]
    a_unit, psi_unit = tree.per_length**2 / tree.per_gm, -tree.per_length / tree.per_gm
    for place in range(tree.ends[k] - tree.firsts[k]):
        i, distant = tree.firsts[k] + place, lane(view(walker.far_a, WIDTH, 3)[place // WIDTH], place % WIDTH)
        a = close[place] + distant
        if not (walker.tide[place] * leaf.radius * tree.rounding) ** 2 <= dot(a, a) < math.inf:
            call(tree.sum_exactly, (tree, walker, i, place))
            a = close[place] + distant
        row, tide, tree.size[i] = row_of(tree, i), walker.tide[place], sqrt(dot(a, a))
        if len(out):
            ax, ay, az = axes(a * a_unit)
            out[row * dim + dim - 1] = az
            out[row * dim], out[row * dim + 1] = ax, ay
        if len(tree.potential):
            tree.potential[row] = (walker.psi[place] + walker.far_psi[place]) * psi_unit
        if tide > quickest[0]:
            call(tree.sum_exactly, (tree, walker, i, place))
            quickest[0], quickest[1], quickest[2] = tide, row_of(tree, walker.partner), row


@inline
def walker_of(tree: Walk, member: int) -> Walker:
    walker = tree.walker
    for _ in range(member):
        walker = walker.next
    return walker


@kernel
def walk(tree: Walk, task: int, member: int) -> None:
    walker, count, quickest = walker_of(tree, member), len(tree.words), part(tree.quickest, task, tree.count)
    low, high = count * task // tree.count, count * (task + 1) // tree.count
    pending, kept, fields = narrow(walker.pending), narrow(walker.kept), walker.fields
    cells, kept_ends, near_ends = part(walker.path, 0, 3), part(walker.path, 1, 3), part(walker.path, 2, 3)
    depth, quickest[0] = 1, 0.0
    cells[1] = int(cell_at(tree, 0).child)
    while depth and tree.status.code != INTERRUPTED:
        k, parent = cells[depth], cells[depth - 1]
        cell, field, elder = cell_at(tree, k), part(fields, depth, tree.levels), int(cell_at(tree, parent).child)
        if tree.firsts[k] < high and (tree.ends[k] > low if cell.child else tree.firsts[k] >= low):
            start = kept_ends[depth - 2] if depth > 1 else 0
            for i in range(start, kept_ends[depth - 1]):
                pending[i - start] = kept[i]
            pending[kept_ends[depth - 1] - start] = 2 * elder + 1 - k
            walker.pending_count = kept_ends[depth - 1] - start + 1
            walker.kept_count, walker.near_count = kept_ends[depth - 1], near_ends[depth - 1]
            call(tree.sift, (tree, walker, k))
            if walker.full:
                return
            call(tree.lower, (cell_at(tree, parent), cell, part(fields, depth - 1, tree.levels), field))
            call(tree.far_field, (tree, walker, k, field))
            if cell.child:
                kept_ends[depth], near_ends[depth] = walker.kept_count, walker.near_count
                cells[depth + 1], depth = int(cell.child), depth + 1
                continue
            _finish_leaf(tree, walker, k, field, quickest)
            if quickest[0] == math.inf:
                return
        while depth and cells[depth] != cell_at(tree, cells[depth - 1]).child:
            depth -= 1
        cells[depth] += depth > 0
