"""A body leaves for good."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from periapse.compute.jit import inline, kernel
from periapse.compute.lanes import Real, dot, sqrt, vector
from periapse.compute.moves import fetch, put, size_of
from periapse.compute.spans import Doubles, Integers
from periapse.compute.structs import struct
from periapse.events.base import Event, Watch, ids_of, look, note, root_finder
from periapse.forces.bodies import Bodies
from periapse.forces.step import State, Step, cubic
from periapse.model import checks, totals
from periapse.model.errors import Label
from periapse.model.system import System


@struct
class _Escapes(Watch):
    """Its memory holds, for each body, when the step began in which it escaped."""

    rows: Integers
    distance: float
    masses: Doubles
    weights: Doubles
    """Each body's share in the centre of mass."""
    gm: float
    """Of the whole system."""
    G: float
    softening2: float
    centre: Doubles
    """Its position and velocity at the step's start, and at its end."""


@inline
def _margin(watch: _Escapes, step: Step, d: Real, u: Real, weight: float) -> float:
    """Above 0 if a part of this weight, at d and u from the centre of mass, is far from the rest, leaving and free."""
    d, u = d / (1.0 - weight), u / (1.0 - weight)
    r, speed = size_of(d), size_of(u)
    free = 1.0 - 2 * watch.gm / (speed * speed * sqrt(r * r + watch.softening2)) if watch.gm > 0.0 else 1.0
    return float(min(r / watch.distance - 1.0, max(free, -1.0), step.direction * dot(d, u) / (r * speed + 1e-300)))


@inline
def _from_centre(watch: _Escapes, step: Step, s: float, x: Real, v: Real) -> tuple[Real, Real]:
    ends = fetch(watch.centre, 0, 3), fetch(watch.centre, 1, 3), fetch(watch.centre, 2, 3), fetch(watch.centre, 3, 3)
    centre, drift = cubic(ends, step.direction * step.h, s / step.h)
    return x - centre, v - drift


@inline
def _alone(watch: _Escapes, step: Step, state: State, s: float, i: int, j: int) -> float:
    d, u = _from_centre(watch, step, s, fetch(state.x, i, watch.dim), fetch(state.v, i, watch.dim))
    return _margin(watch, step, d, u, watch.weights[i])


_crossing = root_finder(_alone)


@inline
def _leaves_with_its_companions(watch: _Escapes, step: Step, i: int) -> bool:
    """A member of a binary is quick, and its partner shifts the centre of the rest. So judge them as one."""
    end, dim, first = step.end, watch.dim, i
    x, v, weight = vector(0.0, 0.0, 0.0), vector(0.0, 0.0, 0.0), 0.0
    for j in range(len(watch.masses)):
        d, u = fetch(end.x, j, dim) - fetch(end.x, i, dim), fetch(end.v, j, dim) - fetch(end.v, i, dim)
        if dot(d, d) < watch.distance**2:
            pull = 2 * watch.G * (watch.masses[i] + watch.masses[j])
            if j == i or dot(u, u) * sqrt(dot(d, d) + watch.softening2) < pull:
                x, v, weight = x + watch.weights[j] * d, v + watch.weights[j] * u, weight + watch.weights[j]
                first = min(j, first)
    step.status.effort += 2 * len(watch.masses)
    if weight > 0.5 + 1e-12 or (weight > 0.5 - 1e-12 and first == 0):  # Of two equal halves, the first stays.
        return False
    if weight == watch.weights[i]:
        return True
    d, u = _from_centre(watch, step, step.h, fetch(end.x, i, dim) + x / weight, fetch(end.v, i, dim) + v / weight)
    return _margin(watch, step, d, u, weight) > -1e-3


@inline
def _find_centre(watch: _Escapes, state: State, place: int) -> None:
    x, v = vector(0.0, 0.0, 0.0), vector(0.0, 0.0, 0.0)
    for i in range(len(watch.weights)):
        x += watch.weights[i] * fetch(state.x, i, watch.dim)
        v += watch.weights[i] * fetch(state.v, i, watch.dim)
    put(watch.centre, place, 3, x)
    put(watch.centre, place + 1, 3, v)


@kernel
def _search(watch: _Escapes, step: Step) -> None:
    _find_centre(watch, step.now, 0)
    _find_centre(watch, step.end, 2)
    for k in range(len(watch.rows)):
        i = watch.rows[k]
        d = fetch(step.end.x, i, watch.dim) - fetch(watch.centre, 2, 3)
        if dot(d, d) < (watch.distance * (1.0 - watch.weights[i])) ** 2 or watch.memory[i] < step.elapsed:
            continue
        after = _alone(watch, step, step.end, step.h, i, i)
        if after > 0.0 and not step.status.code and _leaves_with_its_companions(watch, step, i):
            before = _alone(watch, step, step.now, 0.0, i, i)
            s = _crossing(watch, step, i, i, 0.0, before, step.h, after) if before < 0.0 else 1e-16 * step.h
            note(watch, step, look(watch, step, s, i, i), s, watch.action, i, -1)
            watch.memory[i] = step.elapsed


@dataclass(frozen=True)
class Escape(Event):
    """A body is over `distance` from the centre of mass of the rest, moving away, and too fast to return.

    It happens once to each body, when all three first hold. A body that holds most of the mass, alone or with those
    that are bound to it, is the system and does not escape. `bodies` limits it to those names or ids.
    """

    kind = "escape"
    happens_once = True

    distance: float
    bodies: Sequence[Label] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive("distance", self.distance)
        if self.bodies is not None:
            checks.labels("bodies", self.bodies, at_least=1)

    def bound_to(self, system: System) -> Event:
        return replace(self, bodies=ids_of(system, self.bodies))

    def watch(self, bodies: Bodies, met: Collection[int]) -> Watch:
        masses, system = bodies.masses, bodies.system
        weights = np.abs(masses) if bodies.heavy else np.ones(bodies.count)
        weights = weights / weights.sum()
        rows, memory, escaped = bodies.rows_of(self.bodies), np.full(bodies.count, math.inf), bodies.rows_of(met)
        # One that an edit has brought back may escape again.
        away = np.linalg.norm(bodies.positions[escaped] - totals.momentum(weights, bodies.positions), axis=1)
        memory[escaped[away > 0.999 * self.distance * (1 - weights[escaped])]] = -1.0
        return _Escapes(
            kernel=_search,
            memory=memory,
            rows=rows[weights[rows] < 0.5 + 1e-12],
            distance=self.distance,
            masses=masses,
            weights=weights,
            gm=system.G * masses.sum(),
            G=system.G,
            softening2=system.softening**2,
            centre=np.zeros(12),
        )
