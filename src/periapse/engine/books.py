"""What should be conserved, and by how much it was not."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from periapse.compute.spans import Integers
from periapse.forces.field import Field
from periapse.forces.step import BOOKED, ENERGY, TEST_PARTICLES, TURNING, UNRESOLVED, State
from periapse.model import totals
from periapse.model.checks import Array

_SAMPLE = 1000
_MOST_CHANGED = 1000
"""Bodies. The gravity of more is quicker as part of the whole."""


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
    unresolved_steps: float = 0.0
    """How many had more contacts than are followed, or bodies that were jammed."""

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
        return Errors(*[join(ours, theirs) for join, ours, theirs in zip(_JOINS, self, later, strict=True)])


_JOINS: list[Callable[[float, float], float]] = [
    max if name.endswith("scale") else operator.add for name in Errors._fields
]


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


class Handover(NamedTuple):
    """Books that are closed for a removal, without the cost of the gravity between the bodies that it leaves alone.

    The next books open without it too, so it cancels in the sum of the two.
    """

    errors: Errors
    changed: Integers | None
    """The ids of the bodies whose gravity counts, or None for all."""
    test_ids: Integers
    test_gains: Array
    test_scales: Array


class Books:
    """The books of a leg. They read the method's own state, low parts included."""

    def __init__(self, field: Field, start: State, drift: Array, earlier: Handover | None = None) -> None:
        self._field, self._masses = field, field.bodies.masses
        centre_velocity = self._centre(field.bodies.velocities)
        self._boost = centre_velocity - drift
        x, v, potential, potential_energy = self._centred(start, earlier.changed if earlier else None)
        self._opening = opening = self._sums(x, v, potential, potential_energy)
        if earlier:
            left = np.isin(earlier.test_ids, self._test_ids())
            opening.test_potentials[:] -= earlier.test_gains[left]
            self._earlier, self._test_scales = earlier.errors, earlier.test_scales[left]
            return
        self._earlier = Errors.scales(np.abs(self._masses), x, v, centre_velocity, potential_energy)
        self._test_scales = 0.5 * np.vecdot(*[opening.test_velocities] * 2) + np.abs(opening.test_potentials)
        rows = np.arange(0, len(x), 1 + len(x) // _SAMPLE)
        self.opening = Balance(
            rows, *((x, v, potential) if len(rows) == len(x) else (x[rows], v[rows], potential[rows]))
        )
        """Of all the bodies, or an even sample of many. Books that take over have none."""

    @property
    def frame(self) -> Array:
        """The velocity, in the state's frame, of the one that they are kept in."""
        return self._boost

    @property
    def memory(self) -> dict[str, Any]:
        """All that they keep of the start, as plain data."""
        sums, errors = self._opening._asdict(), self._earlier._asdict()
        return {"boost": self._boost, "opening": sums, "earlier": errors, "test_scales": self._test_scales}

    @memory.setter
    def memory(self, memory: dict[str, Any]) -> None:
        self._boost, self._test_scales = memory["boost"], memory["test_scales"]
        self._opening, self._earlier = _Sums(**memory["opening"]), Errors(**memory["earlier"])

    def _test_ids(self) -> Integers:
        system = self._field.bodies.system
        return system.ids.compress(system.masses == 0)

    def _centre(self, vectors: Array) -> Array:
        weights = np.abs(self._masses)
        return cast(Array, totals.momentum(weights, vectors) * (self._field.mutual / (weights.sum() or 1.0)))

    def _centred(self, state: State, only: Integers | None) -> tuple[Array, Array, Array, float]:
        bodies, size = self._field.bodies, state.x.size
        shape, rows = bodies.positions.shape, None if only is None else bodies.rows_of(only)
        potential, energy = self._field.potentials(state.x.reshape(1, *shape), state.x_low, rows)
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

    def _closed(self, state: State, only: Integers | None) -> tuple[Errors, Array]:
        """Also each test particle's gain: it adds nothing to the total energy, so it keeps books of its own."""
        opening, closing, work = self._opening, self._sums(*self._centred(state, only)), state.v[state.x.size :]
        booked = state.booked if state.booked.size else np.zeros(BOOKED)
        energy = (closing.kinetic_energy - opening.kinetic_energy) + (
            closing.potential_energy - opening.potential_energy
        )
        energy -= booked[ENERGY] + (float(totals.weighted(self._masses, work)) if len(work) else 0.0)
        momentum = angular_momentum = math.nan
        if self._field.mutual:
            momentum = _size(closing.momentum - opening.momentum)
        if self._field.conserves_turning:
            turning = booked[TURNING : TURNING + 3] if closing.momentum.size == 3 else booked[TURNING + 2]
            change = closing.angular_momentum - opening.angular_momentum - turning
            angular_momentum = _size(change @ self._field.poles[0] if self._field.poles else change)
        before, after, gains = opening.test_velocities, closing.test_velocities, opening.test_potentials
        if len(before):
            with np.errstate(invalid="ignore"):
                gains = np.vecdot(after - before, 0.5 * (after + before) + self._boost) + (
                    closing.test_potentials - gains
                )
                gains -= work[self._field.bodies.heavy :] if len(work) else 0.0
        unknown = booked[TEST_PARTICLES] or (len(before) and not self._field.gravity.keeps_power)
        own = Errors(
            energy=energy,
            momentum=momentum,
            angular_momentum=angular_momentum,
            test_particles=math.nan if unknown else 0.0,
            unresolved_steps=booked[UNRESOLVED],
        )
        return self._earlier.then(own), gains

    def errors(self, state: State, gone: Integers) -> Errors:
        """`gone` are the ids of bodies that the state still has, although they have been removed."""
        errors, gains = self._closed(state, None)
        if not len(gains):
            return errors
        if len(gone):
            gains[np.isin(self._test_ids(), gone)] = 0.0
        with np.errstate(invalid="ignore"):
            worst = float(np.max(np.abs(gains) / np.where(self._test_scales, self._test_scales, np.inf)))
        return errors._replace(test_particles=errors.test_particles + worst)

    def hand_over(self, state: State, changed: Integers) -> Handover:
        """`changed` are the ids of the bodies that go, and of those that they join."""
        only = changed if len(changed) <= _MOST_CHANGED else None
        errors, gains = self._closed(state, only)
        return Handover(errors, only, self._test_ids(), gains, self._test_scales)


def _size(vector: Array) -> float:
    return math.hypot(*vector.ravel().tolist())
