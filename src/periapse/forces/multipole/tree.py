"""What the stages of the multipole method share: the bodies in tree order, and a binary tree of cells over them."""

from periapse.compute.jit import Kernel, inline
from periapse.compute.lanes import Real, vector
from periapse.compute.masks import first_lanes, where
from periapse.compute.moves import load
from periapse.compute.spans import Doubles, Integers
from periapse.compute.structs import Struct, nth, struct
from periapse.compute.threads import Job

WIDTH = 8
EXTENT = 2.0**20
"""The tree has units of its own, in which the bodies' extent and their total G m are both a little below this."""


@struct
class Cell(Struct):
    """One cache line, with all that it takes to judge a pair of cells. The ints are floats, to share lanes."""

    x: float
    """The centre of mass, as are `y` and `z`."""
    y: float
    z: float
    radius: float
    gm: float
    weight: float
    """What an error in acceleration across the whole cell costs, as a fraction of what one pair of cells may spend."""
    child: float
    """The first of two neighbours in the table, or 0 in a leaf."""
    count: float


COLUMNS = len(Cell.layout)


@struct
class Tree(Job):
    """The root is cell 0, and a child comes after its parent. Otherwise the cells' order depends on the threads."""

    given: Doubles
    """The positions, in the order of `Bodies`."""
    given_gm: Doubles
    dim: int
    origin: Doubles
    per_length: float
    per_gm: float
    softening2: float
    """In the tree's units, as is all that follows."""

    words: Integers
    """For each body, its place along a space-filling curve and then, in the last `row_bits`, its row in `given`."""
    row_bits: int
    x: Doubles
    """Like `y`, `z` and `gm`, it has `WIDTH` more entries than there are bodies."""
    y: Doubles
    z: Doubles
    gm: Doubles
    size: Doubles
    """Of each body's acceleration, as well as it is known."""

    cell: Cell
    """The root, which shows `nth` what a cell is."""
    cells: Doubles
    firsts: Integers
    """Where each cell's bodies start."""
    ends: Integers
    depths: Integers
    moments: Doubles
    errors: Doubles
    """For each leaf, the estimated mean square error of its bodies' accelerations."""
    cell_count: Integers
    """One number, which passes the room in the tables if that was too little."""
    split: Kernel


@inline
def cell_at(tree: Tree, k: int) -> Cell:
    return nth(tree.cells, k, tree.cell)  # type: ignore[no-any-return]


@inline
def centre(cell: Cell) -> Real:
    return vector(cell.x, cell.y, cell.z)


@inline
def per_radius(cell: Cell) -> float:
    return 1.0 / cell.radius if cell.radius else 0.0


@inline
def position(tree: Tree, i: int) -> Real:
    return vector(tree.x[i], tree.y[i], tree.z[i])


@inline
def row_of(tree: Tree, i: int) -> int:
    return int(tree.words[i] & ((1 << tree.row_bits) - 1))


@inline
def positions(tree: Tree, i: int) -> Real:
    """Of the bodies from i on, in lanes."""
    return vector(load(tree.x, i, WIDTH), load(tree.y, i, WIDTH), load(tree.z, i, WIDTH))


@inline
def bodies_about(tree: Tree, point: Real, i: int, end: int) -> tuple[Real, Real]:
    """The displacements and G m of the bodies from i on, in lanes. Both are 0 from `end` on."""
    within = first_lanes(end - i)
    return where(within, positions(tree, i) - point, 0.0), where(within, load(tree.gm, i, WIDTH), 0.0)
