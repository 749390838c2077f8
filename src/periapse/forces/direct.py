"""Newtonian gravity with Plummer softening, summed over every pair."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from periapse.compute.jit import inline, specialised
from periapse.compute.lanes import Real, dot, maximum, splat, sqrt
from periapse.compute.spans import Doubles, view
from periapse.compute.status import COINCIDENT, INTERRUPTED, Status, run_kernel
from periapse.compute.structs import struct
from periapse.forces.base import Gravity, Probe, Survey, Term
from periapse.forces.bodies import Bodies

# A pass at this fraction of a pair's starting distance keeps only four digits of its energy, so it counts as a meeting.
MEETING = 1e-12


@inline
def inverse_cube(r2: Real) -> Real:
    """The law: a mass m at displacement d pulls with G m d / r³, where r² = d·d + ε²."""
    return sqrt(r2) / (r2 * r2)


@inline
def _meet(status: Status, first: int, second: int, time: float) -> None:
    if not status.code:
        status.code, status.first, status.second, status.time = COINCIDENT, first, second, time


@struct
class _Pairs(Term):
    gm: Doubles
    """G m of the massive bodies, which are the first rows."""
    softening2: float


@inline
def _separation_at_one_time(base: Real, offset: Real, i: int, j: int) -> Real:
    return base[j] - base[i]


@inline
def _separation_in_lanes(base: Real, offset: Real, i: int, j: int) -> Real:
    return (base[j] - base[i]) + (offset[j] - offset[i])


@inline
def _watch(pairs: _Pairs, probe: Probe, x: Real, v: Real) -> None:
    """Keep the quickest encounter, be it now or where a pair passes, on straight lines, between two steps."""
    gm, softening2, encounter = pairs.gm, pairs.softening2, probe.encounter
    window, greatest_tide, greatest_sweep = probe.latest - probe.earliest, 0.0, 0.0
    for i in range(len(x)):
        gm_i = abs(gm[i]) if i < len(gm) else 0.0
        for j in range(min(i, len(gm))):
            d, u, both, when = x[j] - x[i], v[j] - v[i], gm_i + abs(gm[j]), 0.0
            r2 = dot(d, d) + softening2
            tide, sweep = both * inverse_cube(r2), dot(u, u) / r2
            greatest_tide, greatest_sweep = maximum(tide, greatest_tide), maximum(sweep, greatest_sweep)
            if 2 * sweep * window**2 > 1.0 and probe.earliest < -dot(d, u) / dot(u, u) < probe.latest:
                when = -dot(d, u) / dot(u, u)
                tide = both * inverse_cube(max(r2 + when * dot(d, u), 1e-16 * r2))
            if tide > encounter.tide:
                encounter.tide, encounter.first, encounter.second, encounter.time = tide, j, i, probe.time[0] + when
        if probe.status.code == INTERRUPTED:
            return
    encounter.latest_tide, encounter.calm = greatest_tide, min(0.1 / sqrt(greatest_tide + greatest_sweep), 64 * window)


@specialised
def _accelerations(width: int, dim: int) -> Callable[..., None]:
    separation = _separation_at_one_time if width == 1 else _separation_in_lanes

    def accelerations(pairs: _Pairs, probe: Probe) -> None:
        gm, softening2, status = pairs.gm, pairs.softening2, probe.status
        base, offset = view(probe.base, 1, dim), view(probe.offset, width, dim)
        v, a, power = (
            view(probe.velocity, width, dim),
            view(probe.acceleration, width, dim),
            view(probe.power, width, 1),
        )
        # Some rows, each summed alone, are quicker than all pairs only while they are few.
        some_rows = width > 1 and 0 < 2 * probe.row_count < 2 * len(base) - len(gm)
        for i in range(0 if some_rows else len(gm)):
            a_i = splat(0.0, width, dim)
            for j in range(i):
                d = separation(base, offset, i, j)
                r2 = dot(d, d) + softening2
                strength = inverse_cube(r2)
                a_i += (strength * gm[j]) * d
                a[j] -= (strength * gm[i]) * d
                if width == 1 and r2 == 0.0:
                    _meet(status, j, i, probe.time[0])
            a[i] = a_i
            if len(power):
                power[i] = splat(0.0, width, 1)
            if status.code == INTERRUPTED:
                return
        for k in range(probe.row_count if some_rows else len(base) - len(gm)):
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
                    _meet(status, j, i, probe.time[0])
            a[i] = a_i
            if len(power):
                power[i] = power_i
            if status.code == INTERRUPTED:
                return
        if width == 1 and probe.encounter.calm <= 0.0:
            _watch(pairs, probe, base, v)

    return accelerations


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
                        _meet(pairs.status, j, i, pairs.status.time)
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


@struct
class _PairPotentials(_Pairs):
    x: Doubles
    x_low: Doubles
    potential: Doubles
    status: Status


@specialised
def _potentials(dim: int) -> Callable[..., None]:
    def potentials(pairs: _PairPotentials, count: int) -> None:
        gm, potential = pairs.gm, pairs.potential
        x, x_low = view(pairs.x, 1, dim), view(pairs.x_low, 1, dim)
        for row in range(len(x)):
            i = row % count
            first, gm_i = row - i, gm[i] if i < len(gm) else 0.0
            for j in range(min(i, len(gm))):
                d = x[first + j] - x[row]
                if len(x_low):
                    d += x_low[first + j] - x_low[row]
                inverse = 1.0 / sqrt(dot(d, d) + pairs.softening2)
                potential[row] -= gm[j] * inverse
                if gm_i:
                    potential[first + j] -= gm_i * inverse
            if pairs.status.code == INTERRUPTED:
                return

    return potentials


@dataclass(frozen=True)
class Direct(Gravity):
    """Exact gravity: each pair of massive bodies once, and each test particle against the massive ones."""

    def term(self, bodies: Bodies, width: int) -> Term:
        return _Pairs(kernel=_accelerations(width, bodies.dim), gm=bodies.gm, softening2=bodies.softening**2)

    def survey(self, bodies: Bodies) -> Survey:
        return _PairSurvey(
            kernel=_survey(bodies.dim),
            gm=bodies.gm,
            softening2=bodies.softening**2,
            start=bodies.positions,
            near2=(MEETING * 4 * bodies.extent) ** 2,
            pull_squared=np.zeros(bodies.count),
        )

    def potentials(self, bodies: Bodies, x: Doubles, x_low: Doubles) -> Doubles:
        pairs = _PairPotentials(
            gm=bodies.gm,
            softening2=bodies.softening**2,
            x=x,
            x_low=x_low,
            potential=np.zeros(x.shape[:2]),
            status=Status(),
        )
        kernel = _potentials(x.shape[2]).function
        run_kernel(lambda: kernel(pairs, bodies.count), pairs.status, len(x) * bodies.pairs)
        return pairs.potential
