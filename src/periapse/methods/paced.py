"""Leapfrog with a step of its own choosing, for softened bodies.

The step holds still while it is near the right length, because only a fixed step keeps the energy error bounded.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

from periapse.compute.jit import inline, specialised
from periapse.compute.lanes import dot, maximum, splat, sqrt
from periapse.compute.spans import copy, view
from periapse.compute.status import INTERRUPTED, STALLED
from periapse.compute.structs import struct
from periapse.forces.bodies import LARGEST
from periapse.forces.field import Field
from periapse.forces.step import State
from periapse.methods.base import Stepper
from periapse.methods.fixed import FixedStepper, evaluate, take_step
from periapse.methods.leapfrog import Leapfrog
from periapse.model.errors import InputError

_FALL = 0.12
"""The step, in units of √(softening / the greatest acceleration)."""
_TURN = 0.15
"""The most radians that the quickest pair, or the system as a whole, swings through in a step."""
_MOST_ATTEMPTS = 60


@struct
class _PacedStepper(FixedStepper):
    softening: float
    next_dt: float

    def restart_fields(self) -> tuple[str, ...]:
        return (*super().restart_fields(), "dt", "next_dt", "primed")


@specialised
def _solve(dim: int) -> Callable[..., None]:
    @inline
    def right_step(stepper: _PacedStepper, later: State) -> float:
        """From the forces in `later`, and from how they have changed since `now`."""
        x, a = view(later.x, 1, dim), view(later.rates, 1, dim)
        x_before, a_before = view(stepper.now.x, 1, dim), view(stepper.now.rates, 1, dim)
        greatest2, changes2, moves2, moves = 0.0, 0.0, 0.0, splat(0.0, 1, dim)
        for i in range(len(x)):
            change, move = a[i] - a_before[i], (x[i] - x_before[i]) - (x[0] - x_before[0])
            greatest2 = maximum(dot(a[i], a[i]), greatest2)
            changes2, moves2, moves = changes2 + dot(change, change), moves2 + dot(move, move), moves + move
        # A clump smaller than the softening swings quickly, however slight its accelerations are.
        spread2 = moves2 - dot(moves, moves) / len(x)
        stiffness = sqrt(changes2 / spread2) if spread2 > 0.0 else 0.0
        frequency = sqrt(max(stiffness, stepper.ahead.encounter.latest_tide))
        return float(min(_FALL * sqrt(stepper.softening / sqrt(greatest2)), _TURN / frequency, LARGEST))

    def solve(stepper: _PacedStepper) -> None:
        status = stepper.status
        if not stepper.primed:
            copy(stepper.end.numbers, stepper.now.numbers)
            evaluate(stepper, stepper.ahead, 0.0, 0.0)
            if status.code:
                return
            copy(stepper.now.numbers, stepper.end.numbers)
            right = right_step(stepper, stepper.now)
            stepper.primed, stepper.next_dt = True, right if right < LARGEST else 1.0
        for _ in range(_MOST_ATTEMPTS):
            dt = stepper.dt = stepper.next_dt
            take_step(stepper, stepper.end, stepper.ahead, dt)
            if status.code == INTERRUPTED:
                return
            right = right_step(stepper, stepper.end)
            if not (status.code or math.isnan(right) or 0.6 * right < dt < 1.15 * right):
                stepper.next_dt = min(max(0.9 * right, dt / 16), 2 * dt)
            if status.code or not dt > 2 * right:
                stepper.h = dt
                return
        status.code, status.first = STALLED, stepper.ahead.encounter.first

    return solve


@dataclass(frozen=True, kw_only=True)
class PacedLeapfrog(Leapfrog):
    """What `Leapfrog` becomes when it is given softened bodies and no `dt`."""

    adaptive = True
    guarded = True
    remedy = "Give a dt below the report's, or set more softening."

    def stepper(self, field: Field) -> Stepper:
        if not field.bodies.softening:
            raise InputError("leapfrog chooses its step from the softening, which is 0. Set softening, or give dt.")
        return self._stepper(field, _PacedStepper, solve=_solve(field.bodies.dim), softening=field.bodies.softening)
