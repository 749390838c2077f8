"""A body leaves for good."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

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
from periapse.model.quantities import LENGTH, Dimension, has_unit
from periapse.model.system import System

_ALL, _PARTY = 0, 4
_EQUAL = 1e-12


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
    centres: Doubles
    """Of mass, of all and of a party: the position and velocity at the step's start, and at its end."""
    party: float
    """Its weight."""


@inline
def _margin(watch: _Escapes, step: Step, d: Real, u: Real, weight: float) -> float:
    """Above 0 if a part of this weight, at d and u from the centre of mass, is far from the rest, leaving and free."""
    d, u = d / (1.0 - weight), u / (1.0 - weight)
    r, speed = size_of(d), size_of(u)
    free = 1.0 - 2 * watch.gm / (speed * speed * sqrt(r * r + watch.softening2)) if watch.gm > 0.0 else 1.0
    return float(min(r / watch.distance - 1.0, max(free, -1.0), step.direction * dot(d, u) / (r * speed + 1e-300)))


@inline
def _centre_at(watch: _Escapes, step: Step, s: float, first: int) -> tuple[Real, Real]:
    centres = watch.centres
    ends = (
        fetch(centres, first, 3),
        fetch(centres, first + 1, 3),
        fetch(centres, first + 2, 3),
        fetch(centres, first + 3, 3),
    )
    return cubic(ends, step.direction * step.h, s / step.h)


@inline
def _escaping(watch: _Escapes, step: Step, state: State, s: float, i: int, j: int) -> float:
    """The margin of body i, or of its party if that has more weight."""
    x, v, weight = fetch(state.x, i, watch.dim), fetch(state.v, i, watch.dim), watch.weights[i]
    if watch.party > weight:
        (x, v), weight = _centre_at(watch, step, s, _PARTY), watch.party
    centre, drift = _centre_at(watch, step, s, _ALL)
    return _margin(watch, step, x - centre, v - drift, weight)


_crossing = root_finder(_escaping)


@inline
def _goes_with(watch: _Escapes, state: State, i: int, j: int) -> bool:
    """A member of a binary is quick, and its partner shifts the centre of the rest. So they are judged as a party."""
    dim = watch.dim
    d, u = fetch(state.x, j, dim) - fetch(state.x, i, dim), fetch(state.v, j, dim) - fetch(state.v, i, dim)
    if j == i or dot(d, d) >= watch.distance**2:
        return j == i
    return bool(dot(u, u) * sqrt(dot(d, d) + watch.softening2) < 2 * watch.G * (watch.masses[i] + watch.masses[j]))


@inline
def _find_centre(watch: _Escapes, step: Step, first: int, leader: int) -> float:
    """Of a body's party, or of all for -1. It returns their weight."""
    now, end, dim, weight = step.now, step.end, watch.dim, 0.0
    x0 = v0 = x1 = v1 = vector(0.0, 0.0, 0.0)
    for i in range(len(watch.weights)):
        if leader < 0 or _goes_with(watch, end, leader, i):
            share = watch.weights[i]
            x0, v0 = x0 + share * fetch(now.x, i, dim), v0 + share * fetch(now.v, i, dim)
            x1, v1, weight = x1 + share * fetch(end.x, i, dim), v1 + share * fetch(end.v, i, dim), weight + share
    for k, total in enumerate((x0, v0, x1, v1)):
        put(watch.centres, first + k, 3, total / weight)
    step.status.effort += 2 * len(watch.weights)
    return weight


@kernel
def _search(watch: _Escapes, step: Step) -> None:
    rows, memory = watch.rows, watch.memory
    _find_centre(watch, step, _ALL, -1)
    for k in range(len(rows)):  # This step may have been searched before.
        memory[rows[k]] = math.inf if memory[rows[k]] == step.elapsed else memory[rows[k]]
    for k in range(len(rows)):
        i, watch.party = rows[k], 0.0
        d = fetch(step.end.x, i, watch.dim) - fetch(watch.centres, _ALL + 2, 3)
        if dot(d, d) < (watch.distance * (1.0 - watch.weights[i])) ** 2 or memory[i] < math.inf:
            continue
        if step.status.code or not _escaping(watch, step, step.end, step.h, i, i) > 0.0:
            continue
        watch.party = _find_centre(watch, step, _PARTY, i)
        after = _escaping(watch, step, step.end, step.h, i, i)
        half = 0.5 - _EQUAL if _goes_with(watch, step.end, i, 0) else 0.5 + _EQUAL  # Of equal halves, the first stays.
        if after > 0.0 and watch.party < half:
            before = _escaping(watch, step, step.now, 0.0, i, i)
            s = _crossing(watch, step, i, i, 0.0, before, step.h, after) if before < 0.0 else 1e-16 * step.h
            for m in range(len(rows)):
                j = rows[m]
                if memory[j] == math.inf and _goes_with(watch, step.end, i, j):
                    note(watch, step, look(watch, step, s, j, j), s, watch.action, j, -1)
                    memory[j] = step.elapsed


@dataclass(frozen=True)
class Escape(Event):
    """A body is over `distance` from the centre of mass of the rest, moving away, and too fast to return.

    It happens once to each body, when all three first hold. A body that holds most of the mass, alone or with those
    that are bound to it, is the system and does not escape. Bodies that are bound to each other escape together.
    `bodies` limits it to those names or ids.
    """

    kind = "escape"
    happens_once = True
    dimensions: ClassVar[dict[str, Dimension]] = {"distance": LENGTH}

    distance: float
    bodies: Sequence[Label] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not has_unit(self.distance):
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
        memory[escaped[away > 0.9 * self.distance * (1 - weights[escaped])]] = -1.0
        return _Escapes(
            kernel=_search,
            memory=memory,
            rows=rows[weights[rows] < 0.5 + _EQUAL],
            distance=self.distance,
            masses=masses,
            weights=weights,
            gm=system.G * masses.sum(),
            G=system.G,
            softening2=system.softening**2,
            centres=np.zeros(24),
        )
