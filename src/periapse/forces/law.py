"""Forces that act on each body alone. Such a force gives a law, and one builder makes its kernels."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from periapse.compute.jit import specialised
from periapse.compute.lanes import axes, dot, resized, splat
from periapse.compute.spans import Doubles, Integers, view
from periapse.compute.structs import struct
from periapse.forces.base import Probe, Term, separation_at, survivor
from periapse.forces.bodies import Bodies
from periapse.forces.builtin import Builtin
from periapse.model.checks import Array
from periapse.model.errors import InputError
from periapse.model.system import System


@struct
class _Each(Term):
    rows: Integers
    """The bodies that feel it."""
    constants: Doubles
    stride: int
    """0 if they share one row of constants, and 1 if each has its own."""
    primary: int
    """The row that positions and velocities are measured from, or -1 for `centre`, which is at rest."""
    centre: Doubles


@specialised
def _each(law: Any, has_potential: bool, width: int, dim: int) -> Callable[..., None]:
    separation, count = separation_at(width), law.__code__.co_argcount - 2

    def each(term: _Each, probe: Probe) -> None:
        base, offset = view(probe.base, 1, dim), view(probe.offset, width, dim)
        v, a = view(probe.velocity, width, dim), view(probe.acceleration, width, dim)
        constants, power, primary = view(term.constants, 1, count), view(probe.power, width, 1), term.primary
        for k in range(len(term.rows)):
            i, u = term.rows[k], splat(0.0, width, dim)
            if primary >= 0:
                d = separation(base, offset, primary, i)
            else:
                d = splat(base[i] - view(term.centre, 1, dim)[0], width, dim)
                if width > 1:
                    d += offset[i]
            if not has_potential:
                u = v[i] - v[primary] if primary >= 0 else v[i]
            push = resized(law(resized(d, 3), resized(u, 3), *axes(constants[k * term.stride])), dim)
            a[i] += push
            if not has_potential:
                power[i] += dot(v[i], push)

    return each


def heaviest(force: Builtin, system: System) -> int:
    """The id of the body that a force is about when the user names none."""
    if not np.count_nonzero(system.masses):
        raise InputError(
            f"{type(force).__name__} needs a {force.anchor}, and no body has mass. Give one a mass, or name it."
        )
    return int(system.ids[np.abs(system.masses).argmax()])


@dataclass(frozen=True)
class Law(Builtin):
    law: ClassVar[Any]
    """An `inline` function `law(d, u, *constants)`: the acceleration at d with the velocity u, all in 3D.

    Both are measured from the anchor, or else from the centre. It takes two constants or more, and u is 0 if the force
    has a potential.
    """

    @abstractmethod
    def _constants(self, bodies: Bodies, gm: float, *own: Array) -> tuple[Any, ...]:
        """From the anchor's G m and the `per_body` fields. Each is a float, or an array like those."""

    def _centre(self, dim: int) -> Array:
        return np.zeros(dim)

    def _table(self, bodies: Bodies) -> tuple[Integers, Array]:
        """The rows that feel the force, and their constants: a row for each, or one for all."""
        ids, primary = bodies.sorted(bodies.system.ids), self._anchor_row(bodies)
        own, felt = [self.values(name, ids) for name in self.per_body], np.zeros(bodies.count, bool)
        if self.acts_in(bodies.system):
            for values, nothing in zip(own, self.per_body.values(), strict=True):
                felt |= values != nothing
        gm = 0.0
        if primary >= 0:
            felt[primary], gm = False, bodies.system.G * bodies.masses[primary]
        table = np.column_stack(np.broadcast_arrays(*self._constants(bodies, gm, *own)))
        return np.flatnonzero(felt), table if len(table) == 1 else table[felt]

    def term(self, bodies: Bodies, width: int) -> Term:
        rows, table = self._table(bodies)
        return _Each(
            kernel=_each(type(self).law, self.has_potential, width, bodies.dim),
            rows=rows,
            constants=table,
            stride=len(table) > 1,
            primary=self._anchor_row(bodies),
            centre=self._centre(bodies.dim),
        )

    def after_joins(self, keepers: dict[int, int]) -> Self:
        if self._anchor not in keepers:
            return self
        change: dict[str, Any] = {self.anchor: survivor(self._anchor, keepers)}
        return replace(self, **change)
