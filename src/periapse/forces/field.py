"""All the forces on one set of bodies."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from periapse.compute.spans import Doubles, Integers
from periapse.forces.base import Encounter, Force, Gravity, Probe, Term
from periapse.forces.bodies import Bodies
from periapse.forces.direct.targets import summed_potentials
from periapse.forces.pins import pin_term
from periapse.model import totals
from periapse.model.system import System


class Field:
    def __init__(
        self,
        system: System,
        gravity: Gravity,
        others: Sequence[Force] = (),
        *,
        may_flatten: bool = False,
        threads: int | None = None,
        touching: bool = False,
        walled: bool = False,
    ) -> None:
        """`touching` says that there may be contacts, and `walled` that some are with walls."""
        # Only gravity is sure to keep a flat system flat.
        self.bodies = bodies = Bodies(system, may_flatten=may_flatten and not (others or walled), threads=threads)
        self.gravity, self.forces = gravity, (gravity, *others)
        self.depends_on_velocity = any(force.depends_on_velocity for force in self.forces)
        self.has_potential = all(force.has_potential for force in self.forces)
        self.touching, self._pinned = touching, np.count_nonzero(system.pinned) > 0
        self.mutual = all(force.mutual for force in self.forces) and not (walled or self._pinned)
        self.poles = [force.pole for force in others if force.pole is not None and bodies.dim == 3]
        """Mutual forces conserve angular momentum only about these."""
        keeps_power = (0 < bodies.massive < bodies.count and gravity.keeps_power) or not self.has_potential
        self.rate_count = bodies.positions.size + keeps_power * bodies.count
        """How many accelerations and powers a probe holds in each lane."""
        self.velocity_count = (
            bodies.count if self.depends_on_velocity or not self.has_potential else keeps_power * bodies.massive
        )
        """The forces read the velocities of this many leading rows."""

    @property
    def conserves_turning(self) -> bool:
        """Whether the angular momentum is conserved, at least about one axis."""
        return self.mutual and all(np.abs(np.cross(pole, self.poles[0])).max() < 1e-15 for pole in self.poles[1:])

    def work(self) -> int:
        """Of one evaluation of all the forces."""
        return sum(force.work(self.bodies) for force in self.forces)

    def terms(self, width: int, *, gravity: bool = True) -> Term:
        """The head of the chain of terms that `accelerate` runs."""
        terms = reduce(Term.then, (force.term(self.bodies, width) for force in self.forces[not gravity :]))
        return terms.then(pin_term(self.bodies, width)) if self._pinned else terms

    def probe(self, base: Doubles, velocity: Doubles, rates: Doubles, encounter: Encounter) -> Probe:
        """A probe for one moment, which works in the arrays given."""
        return Probe(
            time=np.zeros(1),
            base=base,
            velocity=velocity,
            rates=rates,
            acceleration=rates[: base.size],
            power=rates[base.size :],
            encounter=encounter,
            status=self.bodies.status,
        )

    def probe_in_lanes(self, width: int, base: Doubles) -> Probe:
        size, moving = width * base.size, width * self.velocity_count * self.bodies.dim
        probe = Probe(base=base, status=self.bodies.status)
        powers = width * self.rate_count - size
        block = probe.allocate(acceleration=size, power=powers, time=width, offset=size, velocity=moving)
        probe.rates = block[: size + powers]
        return probe

    def _gravity_of(self, rows: Integers, x: Doubles, x_low: Doubles) -> tuple[Doubles, Doubles]:
        bodies, potential = self.bodies, np.empty(x.shape[:2])
        rows = rows[rows < bodies.massive]
        order = np.concatenate([rows, np.delete(np.arange(bodies.count), rows)])
        low = x_low.reshape(x.shape).take(order, axis=1) if x_low.size else x_low
        potential[:, order] = summed_potentials(bodies, x.take(order, axis=1), low, bodies.gm[rows])
        whole = totals.weighted(bodies.masses[: bodies.heavy], potential[:, : bodies.heavy])
        return potential, whole - 0.5 * potential[:, rows] @ bodies.masses[rows]

    def potentials(self, x: Doubles, x_low: Doubles, only: Integers | None = None) -> tuple[Doubles, Doubles]:
        """The potential at each body in each frame, and each frame's potential energy.

        With `only`, they leave out the gravity of all other rows, except that the energy has their pull on those.
        """
        heavy = self.bodies.heavy
        masses = self.bodies.masses[:heavy]
        if only is None:
            at_bodies = self.gravity.potentials(self.bodies, x, x_low)
            energy = 0.5 * totals.weighted(masses, at_bodies[:, :heavy])
        else:
            at_bodies, energy = self._gravity_of(only, x, x_low)
        for force in self.forces[1:]:
            if force.has_potential:
                potential = force.potentials(self.bodies, x, x_low)
                at_bodies += potential
                energy += totals.weighted(masses, potential[:, :heavy]) * (0.5 if force.mutual else 1.0)
        return at_bodies, energy
