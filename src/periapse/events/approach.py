"""Two bodies at their closest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from periapse.compute.jit import call, inline, specialised
from periapse.compute.lanes import Real, dot, sqrt
from periapse.compute.spans import Integers, view
from periapse.compute.status import INTERRUPTED
from periapse.compute.structs import struct
from periapse.events.base import Event, Findings, Watch, note, root_finder
from periapse.forces.bodies import Bodies
from periapse.forces.step import State, Step
from periapse.model import checks
from periapse.model.errors import InputError, Label
from periapse.model.system import System

_CIRCULAR = 1e-12
"""A radial speed that changes by less than this fraction of the speed is rounding on a circular orbit."""


@struct
class _Pairs(Watch):
    distance: float
    rows: Integers
    """The rows to watch, in order, so the `heavy` ones come first."""
    heavy: int


@specialised
def _search(dim: int) -> Callable[..., None]:
    @inline
    def relative(state: State, i: int, j: int) -> tuple[Real, Real]:
        x, x_low, v = view(state.x, 1, dim), view(state.x_low, 1, dim), view(state.v, 1, dim)
        d = x[j] - x[i]
        return d + (x_low[j] - x_low[i]) if len(x_low) else d, v[j] - v[i]

    @inline
    def opening(state: State, i: int, j: int) -> float:
        d, u = relative(state, i, j)
        return float(dot(d, u))

    closest = root_finder(opening)

    def search(pairs: _Pairs, step: Step, findings: Findings) -> None:
        now, end, rows, direction = step.now, step.end, pairs.rows, step.direction
        for k in range(len(rows)):
            if step.status.code == INTERRUPTED:
                return
            for m in range(min(k, pairs.heavy)):
                i, j = rows[m], rows[k]
                if not direction * opening(now, i, j) < 0.0 <= direction * opening(end, i, j):
                    continue
                (d0, u0), (d1, u1) = relative(now, i, j), relative(end, i, j)
                if (dot(d1, u1) - dot(d0, u0)) ** 2 < _CIRCULAR**2 * dot(d0, d0) * dot(u0, u0):
                    continue
                reach = step.h * (sqrt(dot(u0, u0)) + sqrt(dot(u1, u1)))
                if sqrt(min(dot(d0, d0), dot(d1, d1))) - reach > pairs.distance:
                    continue
                s = closest(step, i, j)
                if s < step.h:
                    call(step.peek, (step, s))
                    d1, u1 = relative(step.seen, i, j)
                if dot(d1, d1) <= pairs.distance**2:
                    note(findings, pairs, step, s, i, j)

    return search


@dataclass(frozen=True)
class Approach(Event):
    """Two bodies pass within `distance` of each other. It happens at their closest point.

    `bodies` limits it to pairs among those names or ids. Pairs of test particles are never watched.
    """

    kind = "approach"

    distance: float
    bodies: Sequence[Label] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive("distance", self.distance)
        if self.bodies is not None and (not isinstance(self.bodies, list | tuple) or len(set(self.bodies)) < 2):
            raise InputError(f"bodies is {self.bodies!r}. Give a list of two or more names or ids.")

    def bound_to(self, system: System) -> Event:
        return self if self.bodies is None else replace(self, bodies=[system[label].id for label in self.bodies])

    def watch(self, bodies: Bodies) -> Watch:
        rows = np.arange(bodies.count, dtype=np.int64)
        if self.bodies is not None:
            rows = rows[np.isin(bodies.system.ids[bodies.order], list(self.bodies))]
        heavy = np.count_nonzero(bodies.masses[rows])
        return _Pairs(kernel=_search(bodies.dim), distance=self.distance, rows=rows, heavy=heavy)
