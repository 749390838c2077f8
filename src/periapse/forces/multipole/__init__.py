"""Gravity in time that grows only as fast as the count of bodies: the fast multipole method.

`solver` drives the stages: `sorting`, `building`, the `walk` with its `far` and `near` parts, and `checking`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from periapse.compute.jit import Kernel, call, specialised
from periapse.compute.spans import Doubles, view
from periapse.compute.status import CALLS_PYTHON, Callback, Status, run_kernel
from periapse.compute.structs import struct
from periapse.forces.base import Gravity, Probe, Term
from periapse.forces.bodies import Bodies
from periapse.forces.encounters import look_at, meet
from periapse.forces.multipole.solver import PLANS, Solver
from periapse.model import checks
from periapse.model.errors import InputError

TOLERANCES = (PLANS[-1].tightest, 1e-2)


@struct
class _TreeTerm(Term):
    solve: Kernel
    gm: Doubles
    softening2: float
    x: Doubles
    """The probe's, as are `a` and the two numbers after it, while `solve` runs."""
    a: Doubles
    boldness: float
    error: float
    first: int
    """With `second`, the quickest pair of neighbours, or -1."""
    second: int

    def _solve(self) -> None:
        outcome = self.solver.solve(self.lent("x"), self.lent("a"), np.zeros(0), self.boldness)
        self.boldness, self.error = outcome.boldness, outcome.error
        self.first, self.second = outcome.quickest or (-1, -1)


@specialised
def _accelerations(dim: int) -> Callable[..., None]:
    def accelerations(term: _TreeTerm, probe: Probe) -> None:
        kept = probe.encounter
        term.x, term.a, term.boldness, term.first = probe.base, probe.acceleration, kept.boldness, -1
        call(term.solve, ())
        kept.boldness, kept.force_error, kept.latest_tide = term.boldness, term.error, 0.0
        for i in range(len(probe.power)):
            probe.power[i] = 0.0
        if term.first >= 0:
            x, v = view(probe.base, 1, dim), view(probe.velocity, 1, dim)
            kept.latest_tide, _ = look_at(term.gm, term.softening2, probe, x, v, term.first, term.second, kept)
            if kept.tide == math.inf:
                meet(probe.status, kept.first, kept.second, kept.time)

    return accelerations


@dataclass(frozen=True)
class Multipole(Gravity):
    """The fast multipole method, for many bodies whose masses are not negative.

    `tolerance` bounds the rms over the bodies of |δa| / max(|a|, a hundredth of the median |a|), from 1e-2 to 1e-6.
    Each evaluation measures that on a sample, and is done again more finely if it must be.
    """

    tolerance: float = 1e-3
    keeps_power = False

    def __post_init__(self) -> None:
        if not TOLERANCES[0] <= checks.number("tolerance", self.tolerance) <= TOLERANCES[1]:
            raise InputError(
                f"The multipole tolerance is {self.tolerance:g}. Give {TOLERANCES[0]:g} to {TOLERANCES[1]:g}, "
                "or use Direct() for exact gravity."
            )

    def __str__(self) -> str:
        return f"multipole to {self.tolerance:g}"

    def work(self, bodies: Bodies) -> int:
        return max(int(1000 * bodies.count * (1e-3 / self.tolerance) ** 0.35), CALLS_PYTHON)

    def _solver(self, bodies: Bodies, status: Status) -> Solver:
        return Solver(bodies, self.tolerance, bodies.threads_for(self.work(bodies) // 4), status)

    def term(self, bodies: Bodies, width: int) -> Term:
        term = _TreeTerm(kernel=_accelerations(bodies.dim), gm=bodies.gm, softening2=bodies.softening**2)
        term.solver, term.solve = self._solver(bodies, bodies.status), Callback(term._solve, bodies.status)
        return term

    def potentials(self, bodies: Bodies, x: Doubles, x_low: Doubles) -> Doubles:
        status, potentials = Status(), np.full(x.shape[:2], math.nan)
        solver = self._solver(bodies, status)

        def each_frame() -> None:
            for frame, potential in zip(x, potentials, strict=True):
                solver.solve(frame, np.zeros(0), potential, 0.0)

        run_kernel(each_frame, status, len(x) * self.work(bodies))
        return potentials
