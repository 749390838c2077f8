"""One pair at a time, at one moment or with several moments in lanes. It is the quickest way for a few bodies."""

from collections.abc import Callable

from periapse.compute.jit import inline, specialised
from periapse.compute.lanes import Real, dot, maximum, splat, sqrt
from periapse.compute.spans import Doubles, view
from periapse.compute.status import INTERRUPTED
from periapse.compute.structs import struct
from periapse.forces.base import Probe, Term, separation_at
from periapse.forces.bodies import Bodies
from periapse.forces.encounters import look_at, meet
from periapse.forces.newton import inverse_cube


@struct
class _Pairs(Term):
    gm: Doubles
    """G m of the massive bodies, which are the first rows."""
    softening2: float
    count: int
    """It leaves any further rows to another term."""


@inline
def _watch(pairs: _Pairs, probe: Probe, x: Real, v: Real) -> None:
    gm, softening2, encounter = pairs.gm, pairs.softening2, probe.encounter
    greatest_tide = greatest_sweep = 0.0
    for i in range(pairs.count):
        for j in range(min(i, len(gm))):
            tide, sweep = look_at(gm, softening2, probe, x, v, j, i, encounter)
            greatest_tide, greatest_sweep = maximum(tide, greatest_tide), maximum(sweep, greatest_sweep)
    window = probe.latest - probe.earliest
    encounter.latest_tide, encounter.calm = greatest_tide, min(0.1 / sqrt(greatest_tide + greatest_sweep), 64 * window)


@specialised
def _accelerations(width: int, dim: int) -> Callable[..., None]:
    separation = separation_at(width)

    def accelerations(pairs: _Pairs, probe: Probe) -> None:
        gm, softening2, status = pairs.gm, pairs.softening2, probe.status
        base, offset = view(probe.base, 1, dim), view(probe.offset, width, dim)
        v, a, power = (
            view(probe.velocity, width, dim),
            view(probe.acceleration, width, dim),
            view(probe.power, width, 1),
        )
        # Some rows, each summed alone, are quicker than all pairs only while they are few.
        some_rows = width > 1 and 0 < 2 * probe.row_count < 2 * pairs.count - len(gm)
        for i in range(0 if some_rows else len(gm)):
            a_i = splat(0.0, width, dim)
            for j in range(i):
                d = separation(base, offset, i, j)
                r2 = dot(d, d) + softening2
                strength = inverse_cube(r2)
                a_i += (strength * gm[j]) * d
                a[j] -= (strength * gm[i]) * d
                if width == 1 and r2 == 0.0:
                    meet(status, j, i, probe.time[0])
            a[i] = a_i
            if len(power):
                power[i] = splat(0.0, width, 1)
            if status.code == INTERRUPTED:
                return
        for k in range(probe.row_count if some_rows else pairs.count - len(gm)):
            i = probe.rows[k] if some_rows else len(gm) + k
            a_i, power_i = splat(0.0, width, dim), splat(0.0, width, 1)
            for j in range(len(gm)):
                if j == i:
                    continue
                d = separation(base, offset, i, j)
                r2 = dot(d, d) + softening2
                strength = inverse_cube(r2)
                a_i += (strength * gm[j]) * d
                if i >= len(gm):
                    power_i += (strength * gm[j]) * dot(d, v[j])
                if width == 1 and r2 == 0.0:
                    meet(status, j, i, probe.time[0])
            a[i] = a_i
            if len(power):
                power[i] = power_i
            if status.code == INTERRUPTED:
                return
        if width == 1 and probe.encounter.calm <= 0.0:
            _watch(pairs, probe, base, v)

    return accelerations


def pair_term(bodies: Bodies, width: int, count: int) -> Term:
    """Gravity on the first `count` rows."""
    return _Pairs(kernel=_accelerations(width, bodies.dim), gm=bodies.gm, softening2=bodies.softening**2, count=count)
