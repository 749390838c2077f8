"""The J2 term of a flattened body's gravity."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import numpy as np

from periapse.compute.jit import inline, specialised
from periapse.compute.lanes import Real, dot, inverse_root, splat, squared
from periapse.compute.spans import Doubles, view
from periapse.compute.structs import struct
from periapse.forces.base import Probe, Term, separation_at
from periapse.forces.bodies import Bodies
from periapse.forces.builtin import Builtin, Check
from periapse.model import checks
from periapse.model.checks import Array
from periapse.model.errors import InputError, Label
from periapse.model.system import System


@struct
class _Bulge(Term):
    row: int
    """Negative if it pulls on nothing."""
    gm: Doubles
    moment: float
    """J2 R²."""
    pole: Doubles
    softening2: float


@inline
def _bulge(d: Real, pole: Real, moment: float, softening2: float) -> Real:
    """The acceleration at d, for G M = 1."""
    inverse = inverse_root(squared(d, softening2))
    sine, inverse2 = dot(d, pole) * inverse, inverse * inverse
    return (1.5 * moment * inverse2 * inverse2) * (((5.0 * sine * sine - 1.0) * inverse) * d - (2.0 * sine) * pole)


@specialised
def _oblateness(width: int, dim: int) -> Callable[..., None]:
    separation = separation_at(width)

    def oblateness(term: _Bulge, probe: Probe) -> None:
        gm, row, pole = term.gm, term.row, view(term.pole, 1, dim)[0]
        if row < 0:
            return
        base, offset = view(probe.base, 1, dim), view(probe.offset, width, dim)
        v, a = view(probe.velocity, width, dim), view(probe.acceleration, width, dim)
        power, reaction = view(probe.power, width, 1), splat(0.0, width, dim)
        for i in range(len(a)):
            if i == row:
                continue
            pull = _bulge(separation(base, offset, row, i), pole, term.moment, term.softening2)
            a[i] += gm[row] * pull
            if i < len(gm):
                reaction -= gm[i] * pull
            elif len(power):
                power[i] += gm[row] * dot(pull, v[row])
        a[row] += reaction

    return oblateness


def _direction(name: str, value: Any) -> tuple[float, ...]:
    axis = checks.array(name, value)
    if axis.shape != (3,) or not axis.any():
        raise InputError(f"{name} is {value}. Give three numbers that are not all 0, such as (0, 0, 1).")
    return tuple(axis.tolist())


@dataclass(frozen=True)
class Oblateness(Builtin):
    """`body` adds G M j2 radius² (3 sin² latitude - 1) / 2r³ to its potential, and feels the others' pull in return.

    `radius` is the one that `j2` is quoted for. `axis` points to the pole, and never turns.
    """

    kind = "oblateness"
    anchor = "body"
    has_potential = True
    mutual = True
    dimensions: ClassVar[dict[str, tuple[int, int, int]]] = {"radius": (1, 0, 0)}
    parameters: ClassVar[dict[str, Check]] = {"j2": checks.number, "radius": checks.positive, "axis": _direction}

    body: Label
    j2: float
    radius: float
    axis: Sequence[float] = (0.0, 0.0, 1.0)

    def _defaults(self, system: System) -> dict[str, Any]:
        if system.dim == 2 and any(self.axis[:2]):
            raise InputError(
                f"axis of Oblateness is {self.axis}, which would pull bodies out of this 2D system's plane. "
                "Leave it out, or use a 3D system."
            )
        return {"body": system[self.body].id}

    @property
    def pole(self) -> Array:
        return cast(Array, np.array(self.axis, float) / math.hypot(*self.axis))

    def _row(self, bodies: Bodies) -> int:
        row = self._anchor_row(bodies)
        return row if row < bodies.massive else -1

    def term(self, bodies: Bodies, width: int) -> Term:
        return _Bulge(
            kernel=_oblateness(width, bodies.dim),
            row=self._row(bodies),
            gm=bodies.gm,
            moment=self.j2 * self.radius**2,
            pole=self.pole[: bodies.dim],
            softening2=bodies.softening**2,
        )

    def potentials(self, bodies: Bodies, x: Doubles, x_low: Doubles) -> Doubles:
        if (row := self._row(bodies)) < 0:
            return np.zeros(x.shape[:2])
        d = x - x[:, row, None]
        if x_low.size:
            low = x_low.reshape(x.shape)
            d += low - low[:, row, None]
        r2, height = np.vecdot(d, d) + bodies.softening**2, np.vecdot(d, self.pole[: bodies.dim])
        r2[:, row] = np.inf
        with np.errstate(divide="ignore", invalid="ignore"):
            each = 0.5 * self.j2 * self.radius**2 * (3 * height**2 / r2 - 1) / r2**1.5
            result: Doubles = bodies.gm[row] * each
            result[:, row] = each[:, : bodies.massive] @ bodies.gm
        return result
