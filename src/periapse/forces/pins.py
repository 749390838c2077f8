"""What holds a pinned body in place."""

from collections.abc import Callable

import numpy as np

from periapse.compute.jit import specialised
from periapse.compute.lanes import splat
from periapse.compute.spans import Integers, view
from periapse.compute.structs import struct
from periapse.forces.base import Probe, Term
from periapse.forces.bodies import Bodies


@struct
class _Pins(Term):
    rows: Integers


@specialised
def _hold(width: int, dim: int) -> Callable[..., None]:
    def hold(pins: _Pins, probe: Probe) -> None:
        for k in range(len(pins.rows)):
            view(probe.acceleration, width, dim)[pins.rows[k]] = splat(0.0, width, dim)

    return hold


def pin_term(bodies: Bodies, width: int) -> Term:
    """It must come last."""
    return _Pins(kernel=_hold(width, bodies.dim), rows=np.flatnonzero(bodies.sorted(bodies.system.pinned)))
