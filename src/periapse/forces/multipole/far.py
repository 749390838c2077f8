"""Pairs of cells far enough apart for an expansion: which they are, and the field that they give.

A pair is judged by an estimate of its error, as in Dehnen 2014, and not by a fixed angle. The errors of different
pairs add in squares, and each pair costs about the same. So the quickest way to a given rms is to let every pair add
the same amount to the sum over the bodies of (δa / a)². `Cell.weight` carries that rule.
"""

import math
from collections.abc import Callable

from periapse.compute.jit import inline, specialised
from periapse.compute.lanes import REGISTER, Real, dot, maximum, rounded, splat, squared, total, vector
from periapse.compute.masks import append_where, exceeds, first_lanes, where
from periapse.compute.moves import gather
from periapse.compute.spans import Doubles, Integers, narrow, view_in
from periapse.compute.structs import Struct, struct
from periapse.forces.multipole.expansion import expansion
from periapse.forces.multipole.tree import COLUMNS, WIDTH, Tree, cell_at, centre
from periapse.forces.newton import inverse_distance

_WIDEST_ANGLE = 0.9
"""The two radii over the distance. The series diverge at 1."""


@struct
class Lists(Struct):
    """One thread's lists of source cells, which are `narrow`. `kept` and `near` are stacks that follow its descent."""

    pending: Integers
    opened: Integers
    far: Integers
    kept: Integers
    near: Integers
    pending_count: int
    far_count: int
    kept_count: int
    near_count: int
    sums: Doubles
    """The terms of a field, in lanes."""
    full: int
    """They were too short, and nothing in them counts."""


@inline
def _error2(order: int, pull: Real, radius: Real, other_radius: Real, inverse2: Real) -> Real:
    """The square of the error in a pull between two cells, but for a constant factor.

    The series stop short of the `order`-th power of a body's offset less the source's. Those seldom line up, so the
    radii count for less than their sum.
    """
    both, product = radius + other_radius, radius * other_radius
    angle2 = (both * both - 1.2 * product) * inverse2
    result = (pull * angle2) * pull
    for _ in range(order - 1):
        result *= angle2
    return result


@specialised
def sift(order: int) -> Callable[..., None]:
    def sift(tree: Tree, lists: Lists, k: int) -> None:
        """Sort the pending sources of cell k into far, near, and kept for its children.

        Every test gives the same answer from the other cell's side, so that forces stay equal and opposite.
        """
        cells, cell, softening2 = tree.cells, cell_at(tree, k), tree.softening2
        pending, opened, far = narrow(lists.pending), narrow(lists.opened), narrow(lists.far)
        kept, near, here = narrow(lists.kept), narrow(lists.near), centre(cell)
        radius, gm, weight, is_leaf = cell.radius, cell.gm, cell.weight, not cell.child
        count, far_count, kept_count, near_count = lists.pending_count, 0, lists.kept_count, lists.near_count
        while count:
            if max(far_count, kept_count, near_count, count) + count + 2 * WIDTH > len(pending):
                lists.full = True
                return
            opened_count = 0
            for i in range(0, count, WIDTH):
                x, y, z, its_radius, its_gm, its_weight, child = gather(cells, COLUMNS, 7, pending, i, WIDTH)
                d = vector(x, y, z) - here
                inverse2 = 1.0 / squared(d, softening2)
                cost = maximum(its_gm * weight, gm * its_weight)
                close = exceeds((radius + its_radius) * (radius + its_radius) * inverse2, _WIDEST_ANGLE**2)
                close |= exceeds(_error2(order, cost * inverse2, radius, its_radius, inverse2), 1.0)
                pulling, divided = first_lanes(min(count - i, WIDTH)) & exceeds(its_gm, 0.0), exceeds(child, 0.0)
                far_count = append_where(far, far_count, pulling & ~close, pending, i)
                close &= pulling
                # Opening a cell much smaller than a leaf would hide the leaf's error in many light pieces.
                if is_leaf:
                    to_open = close & divided & ~exceeds(radius, 2.0 * its_radius)
                    to_sum = close & ~to_open
                else:
                    ahead = exceeds(dot(d, vector(1.0, math.e, math.pi)), 0.0)  # It settles a tie.
                    larger = exceeds(its_radius, radius) | (ahead & ~exceeds(radius, its_radius))
                    to_open = close & divided & larger
                    to_sum = close & ~divided & exceeds(its_radius, 2.0 * radius)
                    kept_count = append_where(kept, kept_count, close & ~(to_open | to_sum), pending, i)
                near_count = append_where(near, near_count, to_sum, pending, i)
                opened_count = append_where(opened, opened_count, to_open, pending, i)
            for i in range(opened_count):
                pending[2 * i] = int(cell_at(tree, opened[i]).child)
                pending[2 * i + 1] = pending[2 * i] + 1
            count = 2 * opened_count
        lists.far_count, lists.kept_count, lists.near_count = far_count, kept_count, near_count

    return sift


@specialised
def far_field(order: int, bits: int) -> Callable[..., None]:
    series, width = expansion(order), REGISTER // bits
    terms, stride, fields, add_source = series.moments, series.stride, series.fields, series.add_source

    def far_field(tree: Tree, lists: Lists, k: int, field: Doubles) -> None:
        """Add the far sources to cell k's field, and the square of their error to the number after its terms."""
        cells, moments, softening2 = tree.cells, view_in(tree.moments, 1, 1, bits), tree.softening2
        here, radius, weight = centre(cell_at(tree, k)), cell_at(tree, k).radius, cell_at(tree, k).weight
        far, count = narrow(lists.far), lists.far_count
        sums, errors = view_in(lists.sums, width, 1, bits), rounded(splat(0.0, width, 1), bits)
        for term in range(fields):
            sums[term] = errors
        for i in range(count, count + width):
            far[i] = far[0]
        for i in range(0, count, width):
            x, y, z, exact_radius = gather(cells, COLUMNS, 4, far, i, width)
            d, its_radius = rounded(here - vector(x, y, z), bits), rounded(exact_radius, bits)
            inverse = where(first_lanes(count - i), inverse_distance(d, softening2), 0.0)
            source = gather(moments, stride, terms, far, i, width)
            add_source((sums, source, d * inverse, inverse, its_radius, radius))
            inverse2 = inverse * inverse
            errors += _error2(order, source[0] * inverse2 * weight, radius, its_radius, inverse2)
        for term in range(fields):
            field[term] += total(sums[term])
        field[fields] += total(errors) / weight**2

    return far_field
