"""What the pairs tell an adaptive method before a step."""

from collections.abc import Callable

import numpy as np

from periapse.compute.jit import specialised
from periapse.compute.lanes import dot, maximum
from periapse.compute.spans import Doubles, view
from periapse.compute.status import INTERRUPTED
from periapse.compute.structs import struct
from periapse.forces.base import Survey
from periapse.forces.bodies import Bodies
from periapse.forces.encounters import meet

# A pass at this fraction of a pair's starting distance keeps only four digits of its energy, so it counts as a meeting.
MEETING = 1e-12


@struct
class _PairSurvey(Survey):
    gm: Doubles
    softening2: float
    start: Doubles
    near2: float
    """No pair that is further apart than this can count as meeting."""


@specialised
def _survey(dim: int) -> Callable[..., None]:
    def survey(pairs: _PairSurvey, direction: float) -> None:
        gm, softening2, near2, pull_squared = pairs.gm, pairs.softening2, pairs.near2, pairs.pull_squared
        x, x_low, v = view(pairs.x, 1, dim), view(pairs.x_low, 1, dim), view(pairs.v, 1, dim)
        closing_rate = tide_squared = 0.0
        for i in range(len(x)):
            gm_i = gm[i] if i < len(gm) else 0.0
            x_i, low_i, v_i, pull_squared_i = x[i], x_low[i], v[i], 0.0
            for j in range(min(i, len(gm))):
                d = (x[j] - x_i) + (x_low[j] - low_i)
                d2 = dot(d, d)
                r2 = d2 + softening2
                if r2 <= near2:
                    start = view(pairs.start, 1, dim)
                    if r2 <= MEETING**2 * dot(start[j] - start[i], start[j] - start[i]):
                        meet(pairs.status, j, i, pairs.status.time)
                inverse = 1.0 / r2
                on_i, on_j, unsoftened = gm[j] * inverse, gm_i * inverse, d2 * inverse
                pull_squared_i += on_i * on_i * unsoftened
                pull_squared[j] += on_j * on_j * unsoftened
                closing_rate = maximum(dot(d, v_i - v[j]) * inverse * direction, closing_rate)
                tide_squared = maximum((on_i + on_j) * (on_i + on_j) * inverse, tide_squared)
            pull_squared[i] = pull_squared_i
            if pairs.status.code == INTERRUPTED:
                return
        pairs.closing_rate, pairs.tide_squared = closing_rate, tide_squared

    return survey


def pair_survey(bodies: Bodies) -> Survey:
    return _PairSurvey(
        kernel=_survey(bodies.dim),
        gm=bodies.gm,
        softening2=bodies.softening**2,
        start=bodies.positions,
        near2=(MEETING * 4 * bodies.extent) ** 2,
        pull_squared=np.zeros(bodies.count),
    )
