"""A fixed dark halo, after Navarro, Frenk and White (1996)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from periapse.compute.jit import inline
from periapse.compute.lanes import Real, if_positive, log, sqrt, squared
from periapse.forces.background import Sphere
from periapse.model.checks import Array

_TINY = 1e-300
"""Added to r², it makes the pull 0 at the very centre."""


@inline
def _pull(x: Real) -> Real:
    """(ln(1 + x) - x / (1 + x)) / x². Its terms cancel for small x, so there it is a series in x / (2 + x)."""
    s = x / (2.0 + x)
    tail = 0.0 * s
    for odd in range(25, 1, -2):
        tail = tail * (s * s) + 1.0 / odd
    inner = 2.0 * (1.0 / (1.0 + s) + s * tail) / ((2.0 + x) * (2.0 + x))
    return if_positive(x - 0.5, (log(1.0 + x) - x / (1.0 + x)) / (x * x), inner)


@inline
def _nfw(d: Real, _: Real, gm: float, scale: float) -> Real:
    r = sqrt(squared(d, _TINY))
    return (-gm / (scale * scale) * _pull(r / scale)) * (d / r)


@dataclass(frozen=True)
class NFW(Sphere):
    """A fixed halo, with the potential -G M ln(1 + r / scale) / r.

    `mass` is 4π ρ₀ scale³, which is the virial mass over ln(1 + c) - c / (1 + c) for a concentration c.
    """

    kind = "nfw"
    law = _nfw

    def _potential(self, d: Array) -> Any:
        r = np.sqrt(np.vecdot(d, d) + _TINY)
        return -np.log1p(r / self.scale) / r
