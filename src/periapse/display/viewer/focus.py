"""Where the action is."""

import numpy as np

from periapse.display.framing import escapers
from periapse.model import totals
from periapse.model.checks import Array
from periapse.model.structure import distances
from periapse.model.system import System

FEW = 64
"""Bodies. Each of so few matters, and every step goes into their trails."""
SAMPLE = 600
SUNS_SHARE = 0.8
"""Of the mass."""
_MOST_PLANETS_FRAMED = 7
"""Bodies. Of more about a sun, the outermost would shrink the rest to a dot."""
_BULK = 0.9
_MOST_IN_MEDIANS = 3.5
"""The view of a crowd reaches no further than this many times its median distance from the centre."""


def focus(sample: System, direction: float, home: float) -> tuple[Array, float]:
    """The centre and radius of a ball. It leaves out a crowd's outskirts, and escapers that are well past `home`."""
    x = sample.positions
    if not len(x):
        return np.zeros(sample.dim), 0.0
    weights, staying = np.abs(sample.masses), np.ones(len(x), bool)
    if len(x) > _MOST_PLANETS_FRAMED and weights.max() > SUNS_SHARE * weights.sum():
        centre = x[weights.argmax()]
        return centre, _reach(x, centre, sample.radii[weights.argmax()])
    if len(x) > FEW:
        near = distances(x, np.median(x, axis=0))
        centre = x[near <= np.partition(near, int(_BULK * len(x)))[int(_BULK * len(x))]].mean(axis=0)
        return centre, _reach(x, centre, 0.0)
    centre = totals.centre(weights, x)
    if (far := distances(x, centre) > 2 * home).any():
        staying = ~(far & escapers(weights, x, sample.velocities, sample.G, direction))
        staying[weights.argmax()] = True
        centre = totals.centre(weights[staying], x[staying])
    return centre, float((distances(x, centre) + sample.radii)[staying].max())


def _reach(x: Array, centre: Array, least: float) -> float:
    ordered = np.sort(distances(x, centre))
    return float(max(least, min(1.05 * ordered[int(_BULK * len(x))], _MOST_IN_MEDIANS * ordered[len(x) // 2])))
