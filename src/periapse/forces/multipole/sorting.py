"""The bodies in order along a Morton curve, so that each cell of the tree is one stretch of them."""

import math

import numpy as np

from periapse.compute.jit import inline, kernel
from periapse.compute.lanes import maximum, minimum
from periapse.compute.spans import Doubles, Integers
from periapse.compute.structs import struct
from periapse.compute.threads import together
from periapse.forces.multipole.tree import EXTENT, Tree

_TASK = 8192


@struct
class Sorting(Tree):
    boxes: Doubles
    """For each task, the least and then the greatest coordinate along each axis."""
    corner: Doubles
    per_step: float
    """Steps of the curve in one of the given units of length."""


@inline
def _rows(tree: Tree, task: int) -> range:
    return range(task * _TASK, min((task + 1) * _TASK, len(tree.words)))


@kernel
def _bound(tree: Sorting, task: int, member: int) -> None:
    given, dim = tree.given, tree.dim
    for axis in range(dim):
        low, high, nothing = math.inf, -math.inf, 0.0
        for i in _rows(tree, task):
            x = given[i * dim + axis]
            low, high, nothing = minimum(x, low), maximum(x, high), x if math.isnan(x) else nothing
        tree.boxes[2 * task * dim + axis], tree.boxes[(2 * task + 1) * dim + axis] = low + nothing, high


@inline
def _every_third_bit(v: int) -> int:
    v = (v | v << 32) & 0x1F00000000FFFF
    v = (v | v << 16) & 0x1F0000FF0000FF
    v = (v | v << 8) & 0x100F00F00F00F00F
    v = (v | v << 4) & 0x10C30C30C30C30C3
    return (v | v << 2) & 0x1249249249249249


@kernel
def _place(tree: Sorting, task: int, member: int) -> None:
    given, dim, words, per_step, row_bits = tree.given, tree.dim, tree.words, tree.per_step, tree.row_bits
    for i in _rows(tree, task):
        words[i] = i
    for axis in range(dim):
        corner = tree.corner[axis]
        for i in _rows(tree, task):
            words[i] |= _every_third_bit(int((given[i * dim + axis] - corner) * per_step)) << (row_bits + axis)


@kernel
def _fetch(tree: Sorting, task: int, member: int) -> None:
    given, given_gm, dim, words, rows = tree.given, tree.given_gm, tree.dim, tree.words, (1 << tree.row_bits) - 1
    x, y, z, gm, per_length, per_gm = tree.x, tree.y, tree.z, tree.gm, tree.per_length, tree.per_gm
    x0, y0, z0 = tree.origin[0], tree.origin[1], tree.origin[dim - 1]
    for i in _rows(tree, task):
        row = words[i] & rows
        x[i], y[i] = (given[row * dim] - x0) * per_length, (given[row * dim + 1] - y0) * per_length
        z[i] = (given[row * dim + 2] - z0) * per_length if dim == 3 else 0.0
        gm[i] = given_gm[row] * per_gm if row < len(given_gm) else 0.0


def _sort(words: Integers, threads: int) -> None:
    if threads == 1:
        words.sort()
        return
    cut = len(words) * (threads // 2) // threads
    words.partition(cut)
    together([lambda: _sort(words[:cut], threads // 2), lambda: _sort(words[cut:], threads - threads // 2)])


def sort_bodies(tree: Sorting, softening: float) -> bool:
    """Choose the tree's units and fill in its bodies. False if it was interrupted, or a position is not finite."""
    tasks = math.ceil(len(tree.words) / _TASK)
    tree.boxes = np.zeros((tasks, 2, tree.dim))
    if not (tree.run(_bound, tasks) and (np.abs(tree.boxes) < 1e150).all()):
        return False
    low, high = tree.boxes[:, 0].min(axis=0), tree.boxes[:, 1].max(axis=0)
    extent = float((high - low).max())
    # Far from the origin, cells' centres would be coarsely rounded. This subtraction is exact (Sterbenz's lemma).
    tree.origin = np.where(np.minimum(np.abs(low), np.abs(high)) > high - low, low, 0.0)
    tree.per_length = EXTENT * 2.0 ** -math.frexp(extent + softening)[1]
    tree.softening2 = (softening * tree.per_length) ** 2
    tree.corner, tree.per_step = low, (2 ** ((63 - tree.row_bits) // 3) - 0.5) / max(extent, 1e-300)
    if not tree.run(_place, tasks):
        return False
    _sort(tree.words, tree.threads)
    return tree.run(_fetch, tasks)
