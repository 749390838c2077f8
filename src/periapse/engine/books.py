"""What should be conserved, and by how much it was not."""

from __future__ import annotations

import math
from typing import NamedTuple, cast

import numpy as np

from periapse.compute.spans import Integers
from periapse.forces.field import Field
from periapse.forces.step import CAPPED, ENERGY, TEST_PARTICLES, TURNING, State
from periapse.model import totals
from periapse.model.checks import Array

_SAMPLE = 1000


class Errors(NamedTuple):
    """Changes that nothing accounts for, and the scales to judge them by. NaN where a figure has no meaning."""

    energy: float = 0.0
    energy_scale: float = 0.0
    """K + |U|."""
    inner_energy_scale: float = 0.0
    """The same without the motion of the centre of mass, which could hide any error."""
    momentum: float = 0.0
    momentum_scale: float = 0.0
    angular_momentum: float = 0.0
    angular_momentum_scale: float = 0.0
    test_particles: float = 0.0
    """The worst particle's, already relative to its own scale."""
    capped_steps: float = 0.0
    """How many had more contacts than are followed."""

    @classmethod
    def scales(cls, weights: Array, x: Array, v: Array, drift: Array, potential_energy: float) -> Errors:
        """No errors yet, for bodies at x and v about a centre that moves at `drift`.

        The momenta's scales are the most that the bodies could have with that energy: their own may well be 0.
        """
        mass, inner = float(weights.sum()), abs(float(potential_energy)) + float(totals.kinetic_energy(weights, v))
        return cls(
            energy_scale=inner + 0.5 * mass * float(drift @ drift),
            inner_energy_scale=inner,
            momentum_scale=math.sqrt(2 * mass * inner),
            angular_momentum_scale=2 * math.sqrt(float(totals.kinetic_energy(weights, x)) * inner),
        )

    def then(self, later: Errors) -> Errors:
        """Over two stretches of a run together."""
        return Errors(
            *(
                max(ours, theirs) if name.endswith("scale") else ours + theirs
                for name, ours, theirs in zip(self._fields, self, later, strict=True)
            )
        )


class Balance(NamedTuple):
    """Some of a state's bodies, about its centre of mass if the forces allow."""

    rows: Integers
    x: Array
    v: Array
    potential: Array


class _Sums(NamedTuple):
    kinetic_energy: float
    potential_energy: float
    momentum: Array
    angular_momentum: Array
    test_velocities: Array
    test_potentials: Array


class Books:
    """The books of a stretch with no edits. They read the method's own state, low parts included."""

    def __init__(self, field: Field, start: State, drift: Array) -> None:
        self._field, self._masses = field, field.bodies.masses
        centre_velocity = self._centre(field.bodies.velocities)
        self._boost = centre_velocity - drift
        x, v, potential, potential_energy = self._centred(start)
        self._opening = self._sums(x, v, potential, potential_energy)
        self._scales = Errors.scales(np.abs(self._masses), x, v, centre_velocity, potential_energy)
        rows = np.arange(0, len(x), 1 + len(x) // _SAMPLE)
        self.opening = Balance(
            rows, *((x, v, potential) if len(rows) == len(x) else (x[rows], v[rows], potential[rows]))
        )
        """Of all the bodies, or an even sample of many."""

    @property
    def frame(self) -> Array:
        """The velocity, in the state's frame, of the one that they are kept in."""
        return self._boost

    @property
    def memory(self) -> tuple[Array, _Sums, Errors]:
        """All that they keep of the start."""
        return self._boost, self._opening, self._scales

    @memory.setter
    def memory(self, memory: tuple[Array, _Sums, Errors]) -> None:
        self._boost, self._opening, self._scales = memory

    def _centre(self, vectors: Array) -> Array:
        weights = np.abs(self._masses)
        return cast(Array, totals.momentum(weights, vectors) * (self._field.mutual / (weights.sum() or 1.0)))

    def _centred(self, state: State) -> tuple[Array, Array, Array, float]:
        shape, size = self._field.bodies.positions.shape, state.x.size
        potential, energy = self._field.potentials(state.x.reshape(1, *shape), state.x_low)
        x, v = state.x.reshape(shape), state.v[:size].reshape(shape) - self._boost
        x = x - self._centre(x)
        if state.x_low.size:
            x += state.x_low.reshape(shape)
            v += state.v_low[:size].reshape(shape)
        return x, v, potential[0], float(energy[0])

    def _sums(self, x: Array, v: Array, potential: Array, potential_energy: float) -> _Sums:
        masses, heavy = self._masses, self._field.bodies.heavy
        kinetic_energy, turning = float(totals.kinetic_energy(masses, v)), totals.angular_momentum(masses, x, v)
        light = v[heavy:].copy(), potential[heavy:].copy()
        return _Sums(kinetic_energy, potential_energy, totals.momentum(masses, v), turning, *light)

    def errors(self, state: State, gone: Integers | None) -> Errors:
        """`gone` are rows that the state still has, although they have been removed."""
        opening, closing, work = self._opening, self._sums(*self._centred(state)), state.v[state.x.size :]
        energy = (closing.kinetic_energy - opening.kinetic_energy) + (
            closing.potential_energy - opening.potential_energy
        )
        if len(work):
            energy -= float(totals.weighted(self._masses, work))
        booked = state.booked if state.booked.size else np.zeros(CAPPED + 1)
        turning = booked[TURNING : TURNING + 3] if closing.momentum.size == 3 else booked[TURNING + 2]
        momentum = angular_momentum = worst = math.nan
        if not booked[TEST_PARTICLES]:
            worst = self._worst_test_particle(closing, work[self._field.bodies.heavy :], gone)
        if self._field.mutual:
            momentum = _size(closing.momentum - opening.momentum)
            angular_momentum = _size(closing.angular_momentum - opening.angular_momentum - turning)
        return self._scales._replace(
            energy=energy - booked[ENERGY],
            momentum=momentum,
            angular_momentum=angular_momentum,
            test_particles=worst,
            capped_steps=booked[CAPPED],
        )

    def _worst_test_particle(self, closing: _Sums, work: Array, gone: Integers | None) -> float:
        """A test particle adds nothing to the total energy, so each keeps books of its own."""
        before, after, potential = self._opening.test_velocities, closing.test_velocities, self._opening.test_potentials
        if not len(before):
            return 0.0
        if not self._field.gravity.keeps_power:
            return math.nan
        with np.errstate(invalid="ignore"):
            gain = ((after - before) * (0.5 * (after + before) + self._boost)).sum(axis=1)
            gain += closing.test_potentials - potential - (work if len(work) else 0.0)
            if gone is not None:
                gain[gone[gone >= self._field.bodies.heavy] - self._field.bodies.heavy] = 0.0
            scale = 0.5 * (before * before).sum(axis=1) + np.abs(potential)
            return float(np.max(np.abs(gain) / np.where(scale, scale, np.inf)))


def _size(vector: Array) -> float:
    return math.hypot(*vector.ravel().tolist())
