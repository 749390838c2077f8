"""Growing the tree, and giving its cells their centres, radii and moments.

The top is cut into a few hundred branches. Those are the threads' tasks, and as softened points they are also a rough
model of the field, which says how large each body's acceleration is before any has been computed.
"""

from collections.abc import Callable

import numpy as np

from periapse.compute.jit import Kernel, call, inline, kernel, specialised
from periapse.compute.lanes import Real, axes, dot, largest, maximum, rounded, splat, sqrt, squared, total, vector
from periapse.compute.masks import exceeds, where
from periapse.compute.spans import Doubles, Integers, part, view, view_in
from periapse.compute.status import INTERRUPTED
from periapse.compute.structs import struct
from periapse.forces.multipole.expansion import expansion
from periapse.forces.multipole.sorting import Sorting
from periapse.forces.multipole.splitting import start_leaf
from periapse.forces.multipole.tree import (
    EXTENT,
    WIDTH,
    Cell,
    Tree,
    bodies_about,
    cell_at,
    centre,
    per_radius,
    position,
)
from periapse.forces.newton import inverse_distance

_BRANCHES = 128


@struct
class Building(Sorting):
    order: int
    leaf_size: int
    widest_leaf: float
    """The most that a leaf's series may miss of the pull of compact masses, relative to its acceleration."""
    branch_size: int
    branches: Integers
    model: Doubles
    """For `WIDTH` branches at a time: x, y and z, G m, and the mean square radius."""
    lists: Integers
    """Scratch space, with a part for each thread, as has `sums`."""
    sums: Doubles
    expand: Kernel


@kernel
def _top(tree: Building) -> None:
    start_leaf(tree, 0, 0, len(tree.words), 0)
    tree.cell_count[0], k = 1, 0
    while k < tree.cell_count[0] <= len(tree.ends) and tree.status.code != INTERRUPTED:
        if cell_at(tree, k).count > tree.branch_size:
            call(tree.split, (tree, k))
        k += 1


@inline
def _set_centre(cell: Cell, point: Real, gm: float) -> None:
    (cell.x, cell.y, cell.z), cell.gm = axes(point), gm


@inline
def _locate(tree: Tree, k: int) -> None:
    """The centre of mass or, for test particles alone, the plain mean."""
    cell, first, end = cell_at(tree, k), tree.firsts[k], tree.ends[k]
    start, moment, plain, mass = position(tree, first), splat(0.0, WIDTH, 3), splat(0.0, WIDTH, 3), splat(0.0, WIDTH, 1)
    for i in range(first, end, WIDTH):
        d, gm = bodies_about(tree, start, i, end)
        moment, plain, mass = moment + gm * d, plain + d, mass + gm
    _set_centre(
        cell, start + (total(moment) / total(mass) if total(mass) else total(plain) / (end - first)), total(mass)
    )


@inline
def _measure(tree: Tree, k: int) -> float:
    """Set the radius, and return Σ G m r²."""
    cell, end = cell_at(tree, k), tree.ends[k]
    farthest, inertia, point = splat(0.0, WIDTH, 1), splat(0.0, WIDTH, 1), centre(cell)
    for i in range(tree.firsts[k], end, WIDTH):
        d, gm = bodies_about(tree, point, i, end)
        farthest, inertia = maximum(dot(d, d), farthest), inertia + gm * dot(d, d)
    cell.radius = sqrt(largest(farthest))
    return float(total(inertia))


@kernel
def _model(tree: Building, task: int, member: int) -> None:
    k = tree.branches[task]
    cell = cell_at(tree, k)
    _locate(tree, k)
    spread = _measure(tree, k) / cell.gm if cell.gm else EXTENT**2
    for column, value in enumerate((cell.x, cell.y, cell.z, cell.gm, spread + 1e-100)):
        tree.model[(task // WIDTH * 5 + column) * WIDTH + task % WIDTH] = value


@inline
def _power(x: Real, n: int) -> Real:
    result = x
    for _ in range(n - 1):
        result *= x
    return result


@inline
def _rough_field(tree: Building, leaf: Cell) -> tuple[float, float]:
    """The size of the acceleration in a leaf, and the pull that its series would miss from much smaller sources.

    Such sources gain nothing from being opened, and their errors all add up one way.
    """
    model, radius, softening2, here = view(tree.model, WIDTH, 1), leaf.radius, tree.softening2, centre(leaf)
    a, pulls = rounded(splat(0.0, WIDTH, 3), 32), rounded(splat(0.0, WIDTH, 1), 32)
    tides = missed = pulls
    for k in range(0, len(model), 5):
        d, gm = rounded(vector(model[k], model[k + 1], model[k + 2]) - here, 32), rounded(model[k + 3], 32)
        spread = rounded(model[k + 4], 32)
        inverse = inverse_distance(d, spread + (softening2 + radius**2 + 1e-16))
        pull = gm * inverse * inverse
        a, pulls, tides = (
            a + pull * (inverse * d),
            pulls + pull * (dot(d, d) + spread) * inverse * inverse,
            tides + pull * (inverse * radius),
        )
        compact = exceeds(radius**2, 10 * spread)
        if compact:
            missed += where(compact, pull * _power(radius * inverse, tree.order), 0.0)
    own = leaf.gm * radius / (radius**2 + softening2) ** 1.5 if radius else 0.0
    return sqrt(squared(total(a), (0.2 * (total(tides) + own)) ** 2 + (1e-3 * total(pulls)) ** 2)), total(missed)


@inline
def _join(tree: Tree, cell: Cell) -> None:
    one, other = cell_at(tree, int(cell.child)), cell_at(tree, int(cell.child) + 1)
    gm = one.gm + other.gm
    _set_centre(cell, centre(one) + (other.gm / gm if gm else 0.5) * (centre(other) - centre(one)), gm)


@kernel
def _branch(tree: Building, task: int, member: int) -> None:
    cells, count, k = part(tree.lists, member, tree.threads), 1, 0
    cells[0] = tree.branches[task]
    while k < count:
        cell = cell_at(tree, cells[k])
        divided = cell.count > tree.leaf_size
        if not divided:
            _locate(tree, cells[k])
            _measure(tree, cells[k])
            size, missed = _rough_field(tree, cell)
            divided = missed * sqrt(cell.count) > tree.widest_leaf * size
            for i in range(tree.firsts[cells[k]], tree.ends[cells[k]]):
                tree.size[i] = size
        if divided:
            call(tree.split, (tree, cells[k]))
            if not cell.child:
                return
            cells[count], cells[count + 1], count = int(cell.child), int(cell.child) + 1, count + 2
        k += 1
    for k in range(count - 1, -1, -1):
        cell = cell_at(tree, cells[k])
        if cell.child:
            _join(tree, cell)
            _measure(tree, cells[k])
        call(tree.expand, (tree, cells[k], member))


@kernel
def _close_top(tree: Building, count: int) -> None:
    for k in range(count - 1, -1, -1):
        cell = cell_at(tree, k)
        if cell.count > tree.branch_size:
            _join(tree, cell)
            cell.radius = 0.0
            for b in range(len(tree.branches)):
                branch = cell_at(tree, tree.branches[b])
                if tree.firsts[k] <= tree.firsts[tree.branches[b]] < tree.ends[k]:
                    d = centre(branch) - centre(cell)
                    cell.radius = max(sqrt(dot(d, d)) + branch.radius, cell.radius)
            call(tree.expand, (tree, k, 0))


@specialised
def expand(order: int, bits: int) -> Callable[..., None]:
    terms, stride, _, add_body, add_child, *_ = expansion(order)

    def expand(tree: Building, k: int, member: int) -> None:
        """A cell's moments, from its children's or from its bodies."""
        cell, table, room = cell_at(tree, k), view_in(tree.moments, 1, 1, bits), len(tree.ends)
        moments, scale = part(table, k, room), per_radius(cell)
        for term in range(stride):
            moments[term] = 0.0
        if cell.child:
            for child in range(int(cell.child), int(cell.child) + 2):
                its = cell_at(tree, child)
                add_child((moments, part(table, child, room), its.radius * scale, (centre(cell) - centre(its)) * scale))
            return
        sums = view_in(part(tree.sums, member, tree.threads), WIDTH, 1, bits)
        for term in range(terms):
            sums[term] = rounded(splat(0.0, WIDTH, 1), bits)
        for i in range(tree.firsts[k], tree.ends[k], WIDTH):
            offset, gm = bodies_about(tree, centre(cell), i, tree.ends[k])
            add_body((sums, gm, offset * -scale))
        for term in range(terms):
            moments[term] = total(sums[term])

    return expand


def build(tree: Building) -> bool:
    """From sorted bodies. False if it was interrupted, or the tables were too small."""
    tree.branch_size = max(tree.leaf_size, len(tree.words) // _BRANCHES)
    _top.function(tree)
    top = int(tree.cell_count[0])
    if top > len(tree.ends) or tree.status.code == INTERRUPTED:
        return False
    children = tree.cells.reshape(-1, len(Cell.layout))[:top, list(Cell.layout).index("child")]
    tree.branches = np.flatnonzero(children == 0).astype(np.int64, copy=False)
    count = len(tree.branches)
    tree.model = np.zeros(-(-count // WIDTH) * WIDTH * 5)
    tree.lists = np.empty(tree.threads * 2 * tree.branch_size, np.int64)
    tree.allocate(sums=tree.threads * WIDTH * (expansion(tree.order).moments + 1))
    if not (tree.run(_model, count) and tree.run(_branch, count)) or tree.cell_count[0] > len(tree.ends):
        return False
    _close_top.function(tree, top)
    return True
