"""One evaluation, from positions to forces that meet the tolerance."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from periapse.compute.jit import Kernel
from periapse.compute.spans import Doubles
from periapse.compute.status import INTERRUPTED, Status
from periapse.forces.bodies import Bodies
from periapse.forces.multipole import building, checking, far, near, walk
from periapse.forces.multipole.expansion import expansion
from periapse.forces.multipole.sorting import sort_bodies
from periapse.forces.multipole.splitting import split
from periapse.forces.multipole.tree import COLUMNS, EXTENT, WIDTH, Cell
from periapse.model import totals
from periapse.model.errors import IntegrationError


class Plan(NamedTuple):
    """The quickest settings that were measured on spheres and discs, for tolerances from `tightest` up."""

    tightest: float
    order: int
    leaf_size: int
    widest_leaf: float
    """In allowances."""
    allowance: float
    """What one pair of cells may add to the root of the summed squares of the relative errors, in tolerances."""


PLANS = (
    Plan(2.5e-3, 4, 32, 0.4, 1.55),
    Plan(2e-4, 5, 32, 1, 0.62),
    Plan(8e-6, 6, 48, 1, 0.36),
    Plan(1e-6, 7, 48, 1, 0.26),
)
AIM, LIMIT = 0.55, 0.8
"""Of the measured error, in tolerances. The measurement is good to about a fifth."""
_WALKS = {32: 3, 64: 6}
"""For each precision. float64 is for when float32 overflows, or its rounding spoils pulls that nearly cancel."""
_FAINTEST = 1e-30
"""The least share of the mass whose moments do not underflow in float32."""
_ROUNDING_SHOWS = 1e-4
"""From this tolerance down, float32 could leave too great a net force."""
_MOST_KEPT = 200_000
"""Bodies. Fresh tables cost up to a tenth of an evaluation. With more bodies they cost less, and memory counts more."""


class Outcome(NamedTuple):
    quickest: tuple[int, int] | None = None
    """The rows of the pair with the greatest tide, the massive one first."""
    error: float = 0.0
    """The rms relative error in acceleration, as measured."""
    boldness: float = 0.0
    """For the next evaluation of much the same bodies: the logarithm of a factor on the plan's allowance."""


def _median(values: Doubles) -> float:
    sample = np.sort(values[:: 1 + len(values) // 1000])
    return float(sample[len(sample) // 2])


class Solver:
    """Between evaluations it keeps only its tables or their sizes, which change no result."""

    def __init__(self, bodies: Bodies, tolerance: float, threads: int, status: Status) -> None:
        self._bodies, self._tolerance, self._threads, self._status = bodies, tolerance, threads, status
        self._plan = plan = next(plan for plan in PLANS if tolerance >= plan.tightest)
        # With few bodies, or a loose tolerance, the widest angle sets less of the error.
        scaling = (tolerance / plan.tightest) ** 0.35 * min(1.0, bodies.count / 20_000) ** 0.45
        self._allowance, self._total_gm = plan.allowance * tolerance * scaling, float(bodies.gm.sum())
        self._cell_room, self._list_room = bodies.count // 6 + 8192, 2048
        self._fewest_bits = 32 if np.abs(bodies.gm).min() >= _FAINTEST * abs(self._total_gm) else 64
        self._kept: checking.Checking | None = None

    def solve(self, x: Doubles, acceleration: Doubles, potential: Doubles, boldness: float) -> Outcome:
        """Fill whichever outputs are not empty, with NaN if it is interrupted or a position is not finite."""
        tree = self._kept or self._tree()
        self._kept = tree if self._bodies.count <= _MOST_KEPT else None
        tree.given, tree.acceleration, tree.potential = x, acceleration, potential
        if sort_bodies(tree, self._bodies.softening):
            for bits, walks in _WALKS.items():
                built = bits >= self._fewest_bits and self._build(tree, bits, boldness)
                if built and (outcome := self._walk(tree, walks, boldness)):
                    if self._tolerance <= _ROUNDING_SHOWS and outcome.error:
                        self._balance(acceleration.reshape(-1, self._bodies.dim)[: self._bodies.massive])
                    return outcome
            if self._status.code != INTERRUPTED:
                raise IntegrationError(
                    f"The multipole method cannot reach a tolerance of {self._tolerance:g} on these bodies, whose "
                    "pulls cancel or span too wide a range. Use gravity=periapse.forces.Direct()."
                )
        acceleration[:] = potential[:] = math.nan
        return Outcome()

    def _balance(self, a: Doubles) -> None:
        """Take away the net force that rounding left, some 1e-8 of each acceleration."""
        gm, sizes = self._bodies.gm, np.sqrt(np.vecdot(a, a))
        if gross := totals.weighted(gm, sizes):
            for column, net in zip(a.T, totals.momentum(gm, a), strict=True):
                column -= net / gross * sizes

    def _tree(self) -> checking.Checking:
        plan, count = self._plan, self._bodies.count
        tree = checking.Checking(
            given_gm=self._bodies.gm,
            dim=self._bodies.dim,
            per_gm=math.copysign(EXTENT, self._total_gm) * 2.0 ** -math.frexp(self._total_gm)[1],
            words=np.empty(count, np.int64),
            row_bits=count.bit_length(),
            cell_count=np.zeros(1, np.int64),
            split=split,
            order=plan.order,
            leaf_size=plan.leaf_size,
            sift=far.sift(plan.order),
            lower=walk.lower(plan.order),
            sum_leaf=near.sum_leaf,
            sum_exactly=near.sum_exactly,
            samples=np.zeros(min(max(64, count // 500), 512)),
        )
        tree.allocate(**dict.fromkeys(("x", "y", "z", "gm", "size"), count + WIDTH))
        tree.staff(self._threads, self._status)
        tree.moments = np.zeros(0)
        return tree

    def _build(self, tree: checking.Checking, bits: int, boldness: float) -> bool:
        order = self._plan.order
        tree.widest_leaf = self._plan.widest_leaf * self._allowance * math.exp(min(boldness, 1.0))
        tree.rounding = 2.0**-22 / self._tolerance if bits == 32 else math.inf
        while self._status.code != INTERRUPTED:
            tree.expand, tree.far_field = building.expand(order, bits), far.far_field(order, bits)
            tree.feel, room = walk.feel(order, bits), self._cell_room
            moments = room * expansion(order).stride * bits // 64
            if len(tree.moments) != moments or len(tree.ends) != room:
                tree.allocate(cells=(room + tree.threads) * COLUMNS, moments=moments, errors=room)
                tree.firsts, tree.ends, tree.depths = np.empty((3, room), np.int64)
                tree.cell = Cell.from_buffer(tree.cells.data)
            if building.build(tree):
                tree.levels = int(tree.depths[: tree.cell_count[0]].max()) + 1
                return True
            self._cell_room *= 2 if tree.cell_count[0] > room else 1
            # How far the abandoned build got in reordering the bodies depends on the threads.
            sort_bodies(tree, self._bodies.softening)
        return False

    def _walk(self, tree: checking.Checking, walks: int, boldness: float) -> Outcome | None:
        """The first walk goes by the rough sizes of the accelerations, and any other by those that the last found."""
        sizes, tasks = tree.size[: self._bodies.count], 1 if tree.threads == 1 else 16 * tree.threads
        # Where the pulls cancel everywhere, an error is judged against their size instead.
        tree.floor = least = 1e-3 * _median(sizes) or 1e-15
        for again in range(walks):
            allowance = self._allowance * math.exp(boldness)
            checking.weigh.function(tree, allowance)
            tree.quickest = np.zeros((tasks, 3))
            if not self._run(tree, walk.walk, tasks):
                return None
            tide, raising, feeling = tree.quickest[tree.quickest[:, 0].argmax()]
            quickest = (int(raising), int(feeling)) if tide else None
            if tide == math.inf:
                return Outcome(quickest)
            if not sizes.max() < math.inf:
                return None
            tree.floor = max(0.01 * _median(sizes), least)
            error = self._measured_error(tree, allowance) / self._tolerance
            if error <= LIMIT:
                step = 0.6 * math.log(AIM / max(error, 0.1))
                boldness += min(step, 0.1) if again else step
                # Where rounding holds the error above the aim, more caution would only cost time.
                return Outcome(quickest, error * self._tolerance, min(max(-4.0, boldness), 3.0))
            boldness += math.log(max(0.02, 0.4 / error))
        return None

    def _measured_error(self, tree: checking.Checking, allowance: float) -> float:
        if not tree.acceleration.size:
            return 0.0
        checking.weigh.function(tree, allowance)
        if not tree.errors[0] > 0:
            return 0.0
        tree.fine_allowance = 0.015 * min(allowance, self._tolerance)
        return math.sqrt(tree.samples.mean()) if self._run(tree, checking.sample, len(tree.samples)) else math.nan

    def _run(self, tree: checking.Checking, task: Kernel, count: int) -> bool:
        while True:
            walkers = [self._walker(tree) for _ in range(tree.threads)]
            for walker, following in pairwise(walkers):
                walker.next = following
            tree.walker = walkers[0]
            if not tree.run(task, count):
                return False
            if not any(walker.full for walker in walkers):
                return True
            self._list_room *= 4

    def _walker(self, tree: checking.Checking) -> walk.Walker:
        walker, leaf, terms = walk.Walker(), tree.leaf_size, expansion(tree.order).fields
        walker.pending, walker.opened, walker.far, walker.kept, walker.near = np.zeros((5, self._list_room), np.int64)
        walker.path = np.zeros(3 * tree.levels, np.int64)
        walker.allocate(
            batch=near.BATCH_ROOM,
            sums=WIDTH * terms,
            far_a=3 * leaf,
            far_psi=leaf,
            a=3 * leaf,
            psi=leaf,
            tide=leaf,
            fields=tree.levels * (terms + 1),
        )
        return walker
