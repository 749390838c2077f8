"""A fixed disc, after Miyamoto and Nagai (1975)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from periapse.compute.jit import inline
from periapse.compute.lanes import Real, axes, sqrt, vector
from periapse.forces.background import Background
from periapse.forces.builtin import not_negative
from periapse.forces.newton import inverse_cube
from periapse.model import checks
from periapse.model.checks import Array


@inline
def _miyamoto_nagai(d: Real, _: Real, gm: float, a: float, b: float) -> Real:
    x, y, z = axes(d)
    height = sqrt(z * z + b * b)
    reach = a + height
    return (-gm * inverse_cube(x * x + y * y + reach * reach)) * vector(x, y, z * reach / height)


@dataclass(frozen=True)
class MiyamotoNagai(Background):
    """A fixed disc in the xy plane, with the potential -G M / √(R² + (a + √(z² + b²))²)."""

    kind = "miyamoto-nagai"
    law = _miyamoto_nagai
    dimensions = Background.dimensions | {"a": (1, 0, 0), "b": (1, 0, 0)}
    parameters = Background.parameters | {"a": not_negative, "b": checks.positive}

    a: float
    b: float

    def _lengths(self) -> tuple[float, ...]:
        return self.a, self.b

    def _potential(self, d: Array) -> Any:
        flat, z = d[..., :2], d[..., 2:]
        return -1 / np.sqrt(np.vecdot(flat, flat) + (self.a + np.sqrt(np.vecdot(z, z) + self.b**2)) ** 2)
