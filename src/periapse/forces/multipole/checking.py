"""The error that a walk really left, from a sample of bodies whose accelerations are worked out again, more finely.

The estimates that guide the walk can be off several times over: on a line or a lattice, errors add up one way. So half
of the sample is drawn in proportion to them and half evenly, and the mean makes up for that.
"""

import math

from periapse.compute.jit import call, inline, kernel
from periapse.compute.lanes import axes, dot, maximum, splat, sqrt, total, vector
from periapse.compute.masks import first_lanes, where
from periapse.compute.moves import load
from periapse.compute.spans import Doubles, narrow, part, view
from periapse.compute.structs import struct
from periapse.forces.multipole.tree import WIDTH, Tree, cell_at, position, row_of
from periapse.forces.multipole.walk import Walk, walker_of


@struct
class Checking(Walk):
    floor: float
    """An error is relative to the size of the body's acceleration, or to this if it is greater."""
    fine_allowance: float
    samples: Doubles
    """Their mean is the mean square relative error."""


@kernel
def weigh(tree: Checking, allowance: float) -> None:
    """Set the cells' weights from the bodies' `size`, and turn `errors` into sums of relative ones."""
    for k in range(tree.cell_count[0] - 1, -1, -1):
        cell, child = cell_at(tree, k), int(cell_at(tree, k).child)
        if child:
            cell.weight = sqrt(cell_at(tree, child).weight ** 2 + cell_at(tree, child + 1).weight ** 2)
            tree.errors[k] = tree.errors[child] + tree.errors[child + 1]
            continue
        sums = splat(0.0, WIDTH, 1)
        for i in range(tree.firsts[k], tree.ends[k], WIDTH):
            size = maximum(load(tree.size, i, WIDTH), tree.floor)
            sums += where(first_lanes(tree.ends[k] - i), 1.0 / (size * size), 0.0)
        cell.weight = sqrt(total(sums)) / allowance
        tree.errors[k] *= total(sums)


@inline
def _share(tree: Tree, k: int) -> float:
    """The chance that a draw falls in cell k."""
    evenly = cell_at(tree, k).count / len(tree.words)
    return float((evenly + tree.errors[k] / tree.errors[0]) / 2)


@inline
def _draw(tree: Checking, u: float) -> tuple[int, float]:
    """The body at which the chances add up to u, and its own."""
    k = 0
    while cell_at(tree, k).child:
        k = int(cell_at(tree, k).child)
        if u >= _share(tree, k):
            u, k = u - _share(tree, k), k + 1
    first, end, weights = tree.firsts[k], tree.ends[k], 0.0
    for i in range(first, end):
        weights += max(tree.size[i], tree.floor) ** -2
    i, chance = first, 0.0
    for i in range(first, end):
        weight = max(tree.size[i], tree.floor) ** -2
        chance = (1 / len(tree.words) + tree.errors[k] / tree.errors[0] * weight / weights) / 2
        u -= chance
        if u < 0.0:
            break
    return i, chance


@kernel
def sample(tree: Checking, task: int, member: int) -> None:
    walker, (i, chance) = walker_of(tree, member), _draw(tree, (task + task * math.tau % 1.0) / tree.count)
    # The body stands in for a leaf of no size, in one of the spare cells at the end of the table.
    k, size, field = len(tree.ends) + member, max(tree.size[i], tree.floor), part(walker.fields, 1, tree.levels)
    point = cell_at(tree, k)
    point.x, point.y, point.z = axes(position(tree, i))
    point.count, point.weight = 1.0, 1.0 / (size * tree.fine_allowance)
    narrow(walker.pending)[0], walker.pending_count, walker.kept_count, walker.near_count = 0, 1, 0, 0
    call(tree.sift, (tree, walker, k))
    if walker.full:
        return
    field[1] = field[2] = field[3] = 0.0
    call(tree.far_field, (tree, walker, k, field))
    call(tree.sum_exactly, (tree, walker, i, 0))
    out, first = tree.acceleration, row_of(tree, i) * tree.dim
    found = vector(out[first], out[first + 1], out[first + 2] if tree.dim == 3 else 0.0)
    error = found * (tree.per_gm / tree.per_length**2) - (
        view(walker.a, 1, 3)[0] + vector(field[1], field[2], field[3])
    )
    tree.samples[task] = dot(error, error) / (size**2 * chance * len(tree.words))
