"""What should be conserved, and by how much it was not."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from periapse.forces.field import Field
from periapse.forces.step import State
from periapse.model import totals
from periapse.model.checks import Array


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
    """A state's sums, about its centre of mass if the forces allow."""

    x: Array
    v: Array
    potential: Array
    potential_energy: float
    kinetic_energy: float


class Books:
    """The books of a stretch with no edits. They read the method's own state, low parts included."""

    def __init__(self, field: Field, start: State, drift: Array) -> None:
        self._field, self._masses = field, field.bodies.masses
        weights = np.abs(self._masses)
        self._shares = weights / (weights.sum() or 1.0) if field.mutual else np.zeros_like(weights)
        centre_velocity = self._shares @ field.bodies.velocities
        self._boost = centre_velocity - drift
        self.opening = opening = self._balance(start)
        self._scales = Errors.scales(weights, opening.x, opening.v, centre_velocity, opening.potential_energy)

    def _balance(self, state: State) -> Balance:
        shape = self._field.bodies.positions.shape
        x, x_low, size = state.x.reshape(shape), state.x_low.reshape(shape), state.x.size
        v = (state.v[:size].reshape(shape) - self._boost) + state.v_low[:size].reshape(shape)
        potential, energy = self._field.potentials(x[None], x_low[None])
        centred = (x - self._shares @ x) + x_low
        return Balance(centred, v, potential[0], float(energy[0]), float(totals.kinetic_energy(self._masses, v)))

    def errors(self, state: State) -> Errors:
        masses, opening, closing = self._masses, self.opening, self._balance(state)
        work = state.v[state.x.size :]
        energy = (closing.kinetic_energy - opening.kinetic_energy) + (
            closing.potential_energy - opening.potential_energy
        )
        if len(work):
            energy -= float(masses @ work)
        momentum = angular_momentum = math.nan
        if self._field.mutual:
            momentum = _size(totals.momentum(masses, closing.v - opening.v))
            turning = totals.angular_momentum(
                masses, np.array([opening.x, closing.x]), np.array([opening.v, closing.v])
            )
            angular_momentum = _size(turning[1] - turning[0])
        return self._scales._replace(
            energy=energy,
            momentum=momentum,
            angular_momentum=angular_momentum,
            test_particles=self._worst_test_particle(closing, work),
        )

    def _worst_test_particle(self, closing: Balance, work: Array) -> float:
        """A test particle adds nothing to the total energy, so each keeps books of its own."""
        light = slice(self._field.bodies.heavy, None)
        before, after = self.opening.v[light], closing.v[light]
        if not len(before):
            return 0.0
        with np.errstate(invalid="ignore"):
            gain = ((after - before) * (0.5 * (after + before) + self._boost)).sum(axis=1)
            gain += closing.potential[light] - self.opening.potential[light] - (work[light] if len(work) else 0.0)
            scale = 0.5 * (before * before).sum(axis=1) + np.abs(self.opening.potential[light])
            return float(np.max(np.abs(gain) / np.where(scale, scale, np.inf)))


def _size(vector: Array) -> float:
    return math.hypot(*vector.ravel().tolist())
