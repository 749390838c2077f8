"""From a user's rules to what the kernels run, and the questions that they ask of a user's functions."""

import math
import weakref
from typing import Any

import numpy as np

from periapse.compute.status import Callback
from periapse.compute.structs import struct
from periapse.compute.tables import sort_rows
from periapse.contacts import books, curved, laws, overlaps, resting, straight
from periapse.contacts.base import ABSORB, ABSORBER, ASK, BOUNCE, DELETE, MERGE, PASS, PINNED, SKIN, Contacts
from periapse.contacts.pairs import Pairs
from periapse.contacts.rules import Bounce, Box, Collisions, Merge, checked_restitution, corners
from periapse.contacts.sieve import new_sieve
from periapse.forces.bodies import Bodies
from periapse.forces.step import Step
from periapse.model.errors import InputError
from periapse.model.system import System


@struct
class Referee(Contacts):
    def _adopt(self, rule: Bounce | Merge) -> None:
        self._restitution: Any = getattr(rule, "restitution", 0.0)
        self.elasticity = self.restitution = math.nan if callable(self._restitution) else self._restitution
        self.absorption = ABSORB if getattr(rule, "accrete", True) else DELETE

    def _pair(self) -> System:
        """The two bodies as they touch, in the user's frame."""
        rows, step = np.array([self.first, self.second]), self.step()
        rows = rows[self.bodies.order[rows].argsort()]
        pair: System = self.bodies.system.only(self.bodies.order[rows])
        x, v = (self.lent(name)[: self.masses.size * self.dim].reshape(-1, self.dim)[rows] for name in "xv")
        since = step.direction * (step.elapsed + self.at)
        x += v * laws.before_the_end(self, self.at) + step.drift * since
        pair.positions[:, : self.dim], pair.velocities[:, : self.dim] = x, v + step.drift
        pair.masses, pair.radii, pair.time = self.masses[rows], self.radii[rows], step.start + since
        return pair

    def _choose(self) -> None:
        a, b = pair = self._pair()
        rule = self.function(a, b)
        if rule is None:
            return
        if not isinstance(rule, Bounce | Merge):
            raise InputError(f"The collisions function gave {rule!r}. Return periapse.Bounce(), Merge() or None.")
        self._adopt(rule)
        self.fate = MERGE if isinstance(rule, Merge) else BOUNCE
        if absorbers := {pair[label].id for label in getattr(rule, "absorbers", ()) if label in pair}:
            self.fate = self.absorption
            if len(absorbers) == 1:
                is_first = self.bodies.system.ids[self.bodies.order[self.first]] in absorbers
                self.keeper = self.first if is_first else self.second

    def _restitute(self) -> None:
        name = f"The restitution at a closing speed of {self.closing:g}"
        self.restitution = checked_restitution(self._restitution(self.closing), name)


def referee(bodies: Bodies, step: Step, collisions: Collisions | None, walls: Box | None, *, sharp: bool) -> Contacts:
    """`sharp` is for a method whose step ends at each contact."""
    system, status, count, dim = bodies.system, bodies.status, bodies.count, bodies.dim
    swept, way = sharp or getattr(collisions, "swept", True), curved if sharp else straight
    absorbers = np.isin(system.ids, getattr(collisions, "absorbers", ()))
    nature = bodies.sorted(PINNED * system.pinned + ABSORBER * absorbers).astype(np.int64)
    needed = {"at_end": True, "along": swept, "around": swept and not sharp}
    searches = () if collisions is None else tuple(name for name, used in needed.items() if used)
    solid = ((bodies.masses != 0) | (nature != 0)).astype(np.int64)
    sieve = new_sieve(np.arange(count), solid, dim, status, searches=searches)
    c = Referee(
        resolve=way.resolve,
        replay=way.replay,
        gather=overlaps.gather,
        sort=sort_rows,
        settle=overlaps.settle,
        decide=laws.decide,
        bounce=laws.bounce,
        close=books.close,
        dim=dim,
        volume_dim=system.dim,
        G=system.G,
        softening2=system.softening**2,
        masses=bodies.masses.copy(),
        radii=bodies.sorted(system.radii).copy(),
        nature=nature,
        swept=swept,
        status=status,
        findings=step.findings,
        exact=sharp,
        sieve=sieve,
        pairs=sieve.pairs,
        touching=Pairs.empty(count, status),
        queue=Pairs.empty(count, status),
    )
    c.neighbours, c.anchors, c.hits, c.patience, c.changed = np.zeros((5, count), np.int64)
    c.allocate(frame=dim, start=count * dim * swept, a=count * dim * sharp, unchanged=books.KEPT * count)
    sieve.reach[:] = (1 + SKIN) * c.radii
    c.bodies, c.step, c.restitute = bodies, weakref.ref(step), Callback(c._restitute, status)
    if swept:
        c.sort_out, c.hold = resting.sort_out, resting.hold
    if isinstance(collisions, Bounce | Merge):
        c.rule = MERGE if isinstance(collisions, Merge) else BOUNCE
        c._adopt(collisions)
    elif collisions is not None:
        c.rule, c.function, c.choose = ASK, collisions, Callback(c._choose, status)
    if c.rule not in (PASS, BOUNCE) or absorbers.any():
        c.join = laws.join
    if walls is not None:
        c.low, c.high = corners(walls, system)
        c.wall_restitution, c.wall_size = walls.restitution, 1e-3 * (c.high - c.low).min()
    return c
