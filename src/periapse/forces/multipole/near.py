"""The direct sum over the bodies near a leaf: in float32, and again in float64 for a body that needs it."""

import math

from periapse.compute.jit import inline, kernel
from periapse.compute.lanes import REGISTER, Real, axes, largest, maximum, rounded, splat, total, vector
from periapse.compute.masks import exceeds, first_lanes, where
from periapse.compute.moves import lane, load, store
from periapse.compute.spans import Doubles, narrow, part, view, view_in
from periapse.compute.status import INTERRUPTED
from periapse.compute.structs import struct
from periapse.forces.multipole.far import Lists
from periapse.forces.multipole.tree import EXTENT, WIDTH, Tree, cell_at, centre, position, positions
from periapse.forces.newton import inverse_distance

_BATCH = 1024
"""Sources that stay in the first-level cache."""
_LANES = REGISTER // 32
BATCH_ROOM = 2 * (_BATCH + 2 * _LANES)
_NOWHERE = 8 * EXTENT


@struct
class Neighbours(Lists):
    batch: Doubles
    """x, y, z and G m of the sources, about the leaf's centre so that float32 can tell them apart."""
    a: Doubles
    """For each of the leaf's bodies, as are the next two."""
    psi: Doubles
    tide: Doubles
    """The greatest G m / r³."""
    partner: int
    """The body that raises the tide which `sum_exactly` last found, or -1."""


@inline
def _pull(d: Real, gm: Real, inverse: Real) -> tuple[Real, Real, Real]:
    """The acceleration, ψ and the tide."""
    psi = gm * inverse
    tide = psi * (inverse * inverse)
    return tide * d, psi, tide


@inline
def _sum_batch(tree: Tree, lists: Neighbours, k: int, count: int, holds_leaf: bool) -> None:
    batch, softening2, leaf = view_in(lists.batch, 1, 1, 32), tree.softening2, cell_at(tree, k)
    x, y, z, gm = part(batch, 0, 4), part(batch, 1, 4), part(batch, 2, 4), part(batch, 3, 4)
    for column, padding in ((x, _NOWHERE), (y, 0.0), (z, 0.0), (gm, 0.0)):
        store(column, count, splat(padding, _LANES, 1))
    none, first = rounded(splat(0.0, _LANES, 1), 32), tree.firsts[k]
    for i in range(tree.ends[k] - first):
        here, own_x, own_gm = position(tree, first + i) - centre(leaf), x[i], gm[i]
        if holds_leaf:  # A body steps aside from its own sum.
            x[i], gm[i] = _NOWHERE, 0.0
        a, psi, tide = vector(none, none, none), none, none
        for j in range((count - 1) // _LANES * _LANES, -1, -_LANES):
            d = vector(load(x, j, _LANES), load(y, j, _LANES), load(z, j, _LANES)) - here
            its_a, its_psi, its_tide = _pull(d, load(gm, j, _LANES), inverse_distance(d, softening2))
            a, psi, tide = a + its_a, psi + its_psi, maximum(its_tide, tide)
        x[i], gm[i] = own_x, own_gm
        view(lists.a, 1, 3)[i] += total(a)
        lists.psi[i], lists.tide[i] = lists.psi[i] + total(psi), maximum(largest(tide), lists.tide[i])


@kernel
def sum_leaf(tree: Tree, lists: Neighbours, k: int) -> None:
    """The pull of the near cells on the bodies of leaf k, which is the last of them."""
    batch, near, here = view_in(lists.batch, 1, 1, 32), narrow(lists.near), centre(cell_at(tree, k))
    x, y, z, gm = part(batch, 0, 4), part(batch, 1, 4), part(batch, 2, 4), part(batch, 3, 4)
    for i in range(tree.ends[k] - tree.firsts[k]):
        view(lists.a, 1, 3)[i], lists.psi[i], lists.tide[i] = splat(0.0, 1, 3), 0.0, 0.0
    left, j, end, holds_leaf = lists.near_count, 0, 0, True
    while (left or j < end) and tree.status.code != INTERRUPTED:
        count = 0
        while (left or j < end) and count < _BATCH:
            if j >= end:
                left -= 1
                j, end = tree.firsts[near[left]], tree.ends[near[left]]
            dx, dy, dz = axes(positions(tree, j) - here)
            store(x, count, dx)
            store(y, count, dy)
            store(z, count, dz)
            store(gm, count, load(tree.gm, j, WIDTH))
            count, j = count + min(end - j, WIDTH), j + WIDTH
        _sum_batch(tree, lists, k, count, holds_leaf)
        holds_leaf = False


@kernel
def sum_exactly(tree: Tree, lists: Neighbours, i: int, place: int) -> None:
    """The pull of the near cells on body i, into that place of the results. It stops at a body in the same spot."""
    near, here, softening2 = narrow(lists.near), position(tree, i), tree.softening2
    a, psi, tide, lists.partner = splat(0.0, WIDTH, 3), splat(0.0, WIDTH, 1), 0.0, -1
    for k in range(lists.near_count):
        end = tree.ends[near[k]]
        for j in range(tree.firsts[near[k]], end, WIDTH):
            d, gm = positions(tree, j) - here, load(tree.gm, j, WIDTH)
            pulling = first_lanes(end - j) & exceeds(gm, 0.0) & ~(1 << (i - j) if j <= i < j + WIDTH else 0)
            its_a, its_psi, its_tide = _pull(
                where(pulling, d, 0.0), gm, where(pulling, inverse_distance(d, softening2), 0.0)
            )
            a, psi = a + its_a, psi + its_psi
            for other in range(WIDTH if exceeds(its_tide, tide) else 0):
                if lane(its_tide, other) > tide:
                    tide, lists.partner = lane(its_tide, other), j + other
        if tide == math.inf:
            break
    view(lists.a, 1, 3)[place], lists.psi[place], lists.tide[place] = total(a), total(psi), tide
