"""All the forces on one set of bodies."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from periapse.compute.spans import Doubles
from periapse.compute.status import Status
from periapse.forces.base import Encounter, Force, Gravity, Probe, Term
from periapse.forces.bodies import Bodies
from periapse.forces.direct import Direct
from periapse.model import checks
from periapse.model.errors import InputError
from periapse.model.system import System


def chosen_gravity(gravity: str | Gravity | None) -> Gravity:
    if isinstance(gravity, Gravity):
        return gravity
    if gravity is None or gravity == "auto":
        return Direct()
    raise checks.unknown("gravity", gravity, ["auto", "periapse.forces.Direct()"])


class Field:
    def __init__(
        self, system: System, gravity: Gravity, others: Sequence[Force] = (), *, may_flatten: bool = False
    ) -> None:
        if not isinstance(system, System):
            raise InputError(f"Give a System, not a {type(system).__name__}. A scenario's is scenario.system.")
        # Only gravity is sure to keep a flat system flat.
        self.bodies = bodies = Bodies(system, may_flatten=may_flatten and not others)
        self.gravity, self.forces = gravity, (gravity, *others)
        self.depends_on_velocity = any(force.depends_on_velocity for force in self.forces)
        self.has_potential = all(force.has_potential for force in self.forces)
        self.mutual = all(force.mutual for force in self.forces)
        keeps_power = 0 < bodies.massive < bodies.count or not self.has_potential
        self.rate_count = bodies.positions.size + keeps_power * bodies.count
        """How many accelerations and powers a probe holds in each lane."""
        self.velocity_count = (
            bodies.count if self.depends_on_velocity or not self.has_potential else keeps_power * bodies.massive
        )
        """The forces read the velocities of this many leading rows."""

    def terms(self, width: int) -> Term:
        """The head of the chain of terms that `accelerate` runs."""
        terms = [force.term(self.bodies, width) for force in self.forces]
        for term, following in pairwise(terms):
            term.next = following
        return terms[0]

    def probe(self, base: Doubles, velocity: Doubles, rates: Doubles, encounter: Encounter, status: Status) -> Probe:
        """A probe for one moment, which works in the arrays given."""
        return Probe(
            time=np.zeros(1),
            base=base,
            velocity=velocity,
            rates=rates,
            acceleration=rates[: base.size],
            power=rates[base.size :],
            encounter=encounter,
            status=status,
        )

    def probe_in_lanes(self, width: int, base: Doubles, status: Status) -> Probe:
        size, moving = width * base.size, width * self.velocity_count * self.bodies.dim
        probe = Probe(base=base, status=status)
        powers = width * self.rate_count - size
        block = probe.allocate(acceleration=size, power=powers, time=width, offset=size, velocity=moving)
        probe.rates = block[: size + powers]
        return probe

    def potentials(self, x: Doubles, x_low: Doubles) -> tuple[Doubles, Doubles]:
        """The potential at each body in each frame, and each frame's potential energy."""
        heavy = self.bodies.heavy
        masses = self.bodies.masses[:heavy]
        at_bodies = self.gravity.potentials(self.bodies, x, x_low)
        energy = 0.5 * (at_bodies[:, :heavy] @ masses)
        for force in self.forces[1:]:
            if force.has_potential:
                potential = force.potentials(self.bodies, x, x_low)
                at_bodies += potential
                energy += potential[:, :heavy] @ masses * (0.5 if force.mutual else 1.0)
        return at_bodies, energy
