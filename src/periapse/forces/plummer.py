"""A fixed Plummer sphere, and its limit, a point."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from periapse.compute.jit import inline
from periapse.compute.lanes import Real, squared
from periapse.forces.background import Background, Sphere
from periapse.forces.newton import inverse_cube
from periapse.model.checks import Array


@inline
def _plummer(d: Real, _: Real, gm: float, scale: float) -> Real:
    return (-gm * inverse_cube(squared(d, scale * scale))) * d


@dataclass(frozen=True)
class PointMass(Background):
    """A fixed point, with the potential -G M / r. The system's softening does not apply to it."""

    kind = "point-mass"
    law = _plummer

    def _lengths(self) -> tuple[float, ...]:
        return (0.0,)

    def _potential(self, d: Array) -> Any:
        return -1 / np.sqrt(np.vecdot(d, d))


@dataclass(frozen=True)
class Plummer(Sphere):
    """A fixed sphere, with the potential -G M / √(r² + scale²)."""

    kind = "plummer"
    law = _plummer

    def _potential(self, d: Array) -> Any:
        return -1 / np.sqrt(np.vecdot(d, d) + self.scale**2)
