"""The drag of a gas, which may circle a body."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

from periapse.compute.jit import inline
from periapse.compute.lanes import Real, axes, dot, sqrt, squared, vector
from periapse.forces.bodies import Bodies
from periapse.forces.builtin import Check, PerBody, not_negative
from periapse.forces.law import Law, heaviest
from periapse.forces.newton import inverse_cube
from periapse.model import checks
from periapse.model.checks import Array
from periapse.model.errors import Label
from periapse.model.system import System

_TINY = 1e-150
"""Added to r², it lets a body pass through the middle of a gas that is at rest."""


@inline
def _drag(d: Real, u: Real, rate: float, quadratic: float, swirl: float, softening2: float) -> Real:
    x, y, _ = axes(d)
    wind = (swirl * sqrt(inverse_cube(squared(d, softening2)))) * vector(0.0 - y, x, 0.0) - u
    return (rate + quadratic * sqrt(dot(wind, wind))) * wind


@dataclass(frozen=True)
class Drag(Law):
    """a = -(rate + quadratic |u|) u, where u is a body's velocity through the gas. `rate` is 1 / the stopping time.

    The gas is at rest, or moves with `primary`. With `rotation` it also circles the primary, by default the heaviest
    body, anticlockwise about z at that fraction of Kepler's angular speed: 0.995 is a disc with some pressure.
    """

    kind = "drag"
    law = _drag
    anchor = "primary"
    depends_on_velocity = True
    dimensions: ClassVar[dict[str, tuple[int, int, int]]] = {"rate": (0, -1, 0), "quadratic": (-1, 0, 0)}
    parameters: ClassVar[dict[str, Check]] = {
        "rate": not_negative,
        "quadratic": not_negative,
        "rotation": checks.number,
    }
    per_body: ClassVar[dict[str, float]] = {"rate": 0.0, "quadratic": 0.0}

    rate: PerBody = 0.0
    _: KW_ONLY
    quadratic: PerBody = 0.0
    primary: Label | None = None
    rotation: float = 0.0

    def _defaults(self, system: System) -> dict[str, Any]:
        return {"primary": heaviest(self, system)} if self.rotation and self.primary is None else {}

    def _constants(self, bodies: Bodies, gm: float, *own: Array) -> tuple[Any, ...]:
        return *own, self.rotation * math.sqrt(abs(gm)), bodies.softening**2 + _TINY
