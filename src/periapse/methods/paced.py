"""Leapfrog with a step of its own choosing, for softened bodies.

The step holds still while it is near the right length, because only a fixed step keeps the energy error bounded.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from periapse.compute.jit import inline, specialised
from periapse.compute.lanes import dot, maximum, splat, sqrt
from periapse.compute.spans import Doubles, copy, view
from periapse.compute.status import INTERRUPTED, STALLED
from periapse.compute.structs import struct
from periapse.forces.bodies import LARGEST
from periapse.forces.field import Field
from periapse.forces.step import State
from periapse.methods.base import Stepper
from periapse.methods.fixed import FixedStepper, evaluate, take_step
from periapse.methods.leapfrog import Leapfrog
from periapse.model import totals
from periapse.model.errors import InputError

_FALL = 0.18
"""The step, in units of √(softening / the greatest acceleration)."""
_TURN = 0.2
"""The most radians that the quickest pair, or the system as a whole, swings through in a step."""
_TOUCHING_TURN = 0.01
"""The same for a usual pair that touches, if they bounce. Each bounce changes the energy by about its square."""
_STRIDE = 3.0
"""The most that the bodies move among each other in a step, as an rms in softenings. It catches a fast fly-by.
Bodies that collide move at most their radius."""
_SWING = 4e-4
"""The most that the energy may swing, which is by about h² Σ m a² / 12, as a fraction of its starting scale."""
_DRIFT = 1e-6
"""The most that this swing may change in a step. In a collapse the step must follow, and the change is then lost."""
_MOST_ATTEMPTS = 60


@struct
class _PacedStepper(FixedStepper):
    length: float
    """The softening, or the size of a usual body if it collides and that is greater."""
    stride: float
    longest: float
    masses: Doubles
    growth: float
    """The most that the step may grow by at once."""
    next_dt: float
    energy_scale: float

    def follow(self, earlier: Self) -> None:
        super().follow(earlier)
        self.dt, self.next_dt, self.energy_scale = earlier.dt, earlier.next_dt, earlier.energy_scale

    def restart_fields(self) -> tuple[str, ...]:
        return (*super().restart_fields(), "dt", "next_dt", "primed", "energy_scale")


@specialised
def _solve(dim: int) -> Callable[..., None]:
    @inline
    def right_step(stepper: _PacedStepper, later: State) -> float:
        """From the forces in `later`, and from how they have changed since `now`."""
        x, a = view(later.x, 1, dim), view(later.rates, 1, dim)
        masses, v, speeds2, drift = stepper.masses, view(later.v, 1, dim), 0.0, splat(0.0, 1, dim)
        x_before, a_before = view(stepper.now.x, 1, dim), view(stepper.now.rates, 1, dim)
        greatest2, squares, growth, changes2, moves2, moves = 0.0, 0.0, 0.0, 0.0, 0.0, splat(0.0, 1, dim)
        for i in range(len(x)):
            change, move, mass = a[i] - a_before[i], (x[i] - x_before[i]) - (x[0] - x_before[0]), abs(masses[i])
            greatest2 = maximum(dot(a[i], a[i]), greatest2)
            squares, growth = squares + mass * dot(a[i], a[i]), growth + mass * dot(a[i], change)
            changes2, moves2, moves = changes2 + dot(change, change), moves2 + dot(move, move), moves + move
            speeds2, drift = speeds2 + dot(v[i] - v[0], v[i] - v[0]), drift + (v[i] - v[0])
        # A clump smaller than the softening swings quickly, however slight its accelerations are.
        spread2 = moves2 - dot(moves, moves) / len(x)
        stiffness = sqrt(changes2 / spread2) if spread2 > 0.0 else 0.0
        right = min(
            _FALL * sqrt(stepper.length / sqrt(greatest2)),
            _TURN / sqrt(max(stiffness, stepper.ahead.encounter.latest_tide)),
            stepper.longest,
        )
        speed2 = (speeds2 - dot(drift, drift) / len(x)) / len(x)
        if speed2 > 0.0 and (greatest2 or stepper.contacts):
            right = min(stepper.stride / sqrt(speed2), right)
        if stepper.energy_scale and squares:
            swing = squares / (12 * stepper.energy_scale)
            right = min(sqrt(_SWING / swing), right)
            if growth:
                right = min((_DRIFT * stepper.dt * squares / (abs(growth) * swing)) ** (1 / 3), right)
        return float(right)

    @inline
    def energy_scale(masses: Doubles, state: State) -> float:
        """K + |W| about the centre of mass, where the virial W = Σ m x·a stands in for the potential energy."""
        x, v, a = view(state.x, 1, dim), view(state.v, 1, dim), view(state.rates, 1, dim)
        mass, centre, drift, kinetic, virial = 0.0, splat(0.0, 1, dim), splat(0.0, 1, dim), 0.0, 0.0
        for i in range(len(x)):
            mass, centre, drift = mass + abs(masses[i]), centre + abs(masses[i]) * x[i], drift + abs(masses[i]) * v[i]
        for i in range(len(x) if mass else 0):
            kinetic += abs(masses[i]) * dot(v[i] - drift / mass, v[i] - drift / mass) / 2
            virial += abs(masses[i]) * dot(x[i] - centre / mass, a[i])
        return kinetic + abs(virial)

    def solve(stepper: _PacedStepper) -> None:
        status = stepper.status
        if not stepper.primed:
            copy(stepper.end.numbers, stepper.now.numbers)
            evaluate(stepper, stepper.ahead, 0.0, 0.0)
            if status.code:
                return
            copy(stepper.now.numbers, stepper.end.numbers)
            if not stepper.next_dt:
                stepper.energy_scale = energy_scale(stepper.masses, stepper.now)
                right = right_step(stepper, stepper.now)
                stepper.next_dt = right if right < LARGEST else 1.0
            stepper.primed = True
        for _ in range(_MOST_ATTEMPTS):
            dt = stepper.dt = stepper.next_dt
            take_step(stepper, stepper.end, stepper.ahead, dt)
            if status.code == INTERRUPTED:
                return
            right = right_step(stepper, stepper.end)
            if not (status.code or math.isnan(right) or 0.6 * right < dt < 1.15 * right):
                stepper.next_dt = min(max(0.9 * right, dt / 16), stepper.growth * dt)
            if status.code or not dt > 2 * right:
                stepper.h = dt
                return
        status.code, status.first = STALLED, stepper.ahead.encounter.first

    return solve


@dataclass(frozen=True, kw_only=True)
class PacedLeapfrog(Leapfrog):
    """What `Leapfrog` becomes when it is given no `dt`, and bodies that are softened or collide."""

    adaptive = True
    guarded = True
    remedy = "Give a dt below the report's, or set more softening."

    radius: float = 0.0
    """That of a usual body, if they collide."""
    bounces: bool = False

    @property
    def dt_reason(self) -> str:  # type: ignore[override]
        return f"chosen from the accelerations and the {'radii and speeds' if self.radius else 'softening'}"

    def stepper(self, field: Field) -> Stepper:
        if not (field.bodies.softening or self.radius):
            raise InputError("leapfrog chooses its step from the softening, which is 0. Set softening, or give dt.")
        bodies = field.bodies
        # A step that followed an eccentric orbit in and out would wear it down, unseen in the total energy.
        growth = 1.0 if bodies.massive and totals.dominated(bodies.masses) else 2.0
        length, stride = max(bodies.softening, self.radius), max(_STRIDE * bodies.softening, self.radius)
        radii, longest = bodies.system.radii, LARGEST
        if self.bounces and bodies.massive and radii.any():
            across2 = 4 * radii[radii > 0] ** 2 + bodies.softening**2
            tide = 2 * abs(bodies.system.G) * float(np.median(bodies.system.masses[radii > 0] / across2**1.5))
            longest = min(_TOUCHING_TURN / math.sqrt(tide), longest) if tide else longest
        own = {"longest": longest, "length": length, "stride": stride, "masses": bodies.masses, "growth": growth}
        return self._stepper(field, _PacedStepper, solve=_solve(bodies.dim), **own)
