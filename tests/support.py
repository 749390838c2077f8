"""Systems, closed forms and small forces that many tests share."""

import _thread
import csv
import math
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import periapse as pa
from periapse.compute.jit import specialised
from periapse.compute.lanes import dot, sqrt
from periapse.compute.spans import view
from periapse.compute.structs import struct
from periapse.forces.base import Probe, Term

ORDER = {"gauss": 16, "rk4": 4, "leapfrog": 2, "kick-drift": 1, "drift-kick": 1, "euler": 1}
SHARED = Path(__file__).parents[2] / "shared" / "data"

inaccurate = pytest.mark.filterwarnings("ignore::periapse.AccuracyWarning")


def published(name):
    """The rows of a table of other people's values, which is not part of this repository."""
    if not (SHARED / name).exists():
        pytest.skip(f"{name} is not here")
    with (SHARED / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def by(method, dt):
    """Settings that give a fixed-step method its step, and leave gauss to choose."""
    return {"method": method} if method == "gauss" else {"method": method, "dt": dt}


def by_map(source, until=None, **settings):
    return pa.simulate(source, until, method="wisdom-holman", **settings)


def energy_errors(run):
    return np.abs(run.energy() / run.energy()[0] - 1)


def close(actual, expected, tolerance):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


def same_bits(a, b):
    assert a.time == b.time
    np.testing.assert_array_equal(a.state_vector(), b.state_vector())


def interrupted(call):
    """The exception, and how long it took to arrive."""
    sent = []
    timer = threading.Timer(0.15, lambda: (sent.append(time.monotonic()), _thread.interrupt_main()))
    timer.start()
    with pytest.raises(KeyboardInterrupt) as caught:
        call()
    return caught.value, time.monotonic() - sent[0]


def orbiter(x=1.0, vy=1.0):
    return pa.System([1, 0], [[0, 0], [x, 0]], [[0, 0], [0, vy]], names=["star", "orbiter"])


def binary(e=0.0):
    """Masses 0.5 at apocentre, with a = 1, a period of 2π and energy -0.125."""
    r, v = (1 + e) / 2, math.sqrt((1 - e) / (1 + e)) / 2
    return pa.System([0.5, 0.5], [[-r, 0], [r, 0]], [[0, -v], [0, v]])


def head_on():
    return pa.System([1, 1], [[-1, 0], [1, 0]], names=["left", "right"])


def planets():
    """Regular, and in no plane."""
    return pa.System(
        [1, 1e-3, 0, 3e-4],
        [[0, 0, 0], [1, 0, 0.05], [0, -3.1, 0.2], [0, 1.9, -0.1]],
        [[0, 0, 0], [0, 1.03, 0.04], [0.55, 0, 0.03], [-0.7, 0.02, 0.05]],
        names=["sun", "inner", "dust", "outer"],
    )


def ring_of_planets(count, mass=1e-6, spacing=1.4, particles=0, seed=0):
    """About a star of mass 1, from a = 1 outward. The test particles lie between the first two and beyond."""
    system, random = pa.System([1], [[0, 0, 0]]), np.random.default_rng(seed)
    for k in range(count + particles):
        a = spacing**k if k < count else spacing ** (0.5 + (k - count) % 4) * random.uniform(0.99, 1.01)
        node, argument, anomaly = random.uniform(0, math.tau, 3)
        orbit = pa.Orbit(a=a, e=0.03, inclination=0.03, node=node, argument=argument, mean_anomaly=anomaly)
        system.add(mass=mass * (k < count), orbit=orbit, primary=0)
    return system


def cloud(count, seed=0, dim=3, **options):
    random = np.random.default_rng(seed)
    x, v = random.normal(size=(2, count, dim))
    return pa.System(random.uniform(0.5, 1.5, count) / count, x, 0.3 * v, **options)


def numpy_accelerations(system, x=None):
    x = system.positions if x is None else x
    d = x[None] - x[:, None]
    r2 = (d * d).sum(axis=2) + system.softening**2 + np.eye(len(x))
    return system.G * (system.masses[:, None] * d / r2[..., None] ** 1.5).sum(axis=1)


@struct
class _Strength(Term):
    strength: float


@specialised
def _drag(width, dim):
    def drag(term: _Strength, probe: Probe):
        v, a, power = (
            view(probe.velocity, width, dim),
            view(probe.acceleration, width, dim),
            view(probe.power, width, 1),
        )
        for i in range(len(a)):
            a[i] -= term.strength * v[i]
            power[i] -= term.strength * dot(v[i], v[i])

    return drag


@dataclass
class Drag(pa.forces.Force):
    """a = -rate v."""

    rate: float
    depends_on_velocity = True

    def term(self, bodies, width):
        return _Strength(kernel=_drag(width, bodies.dim), strength=self.rate)


@specialised
def _thrust(width, dim):
    def thrust(term: _Strength, probe: Probe):
        v, a, power = (
            view(probe.velocity, width, dim),
            view(probe.acceleration, width, dim),
            view(probe.power, width, 1),
        )
        push = 0.0 * a[0] + 1.0 / sqrt(term.strength - view(probe.time, width, 1)[0])
        for i in range(len(a)):
            a[i] += push
            power[i] += dot(v[i], push)

    return thrust


@dataclass
class Thrust(pa.forces.Force):
    """a = 1 / √(end - t) along every axis: singular at `end`, and NaN after it."""

    end: float

    def term(self, bodies, width):
        return _Strength(kernel=_thrust(width, bodies.dim), strength=self.end)


@specialised
def _spring(width, dim):
    def spring(term: _Strength, probe: Probe):
        base, offset, a = view(probe.base, 1, dim), view(probe.offset, width, dim), view(probe.acceleration, width, dim)
        for i in range(len(a)):
            a[i] -= term.strength * base[i]
            if width > 1:
                a[i] -= term.strength * offset[i]

    return spring


@dataclass
class Spring(pa.forces.Force):
    """a = -stiffness x."""

    stiffness: float
    has_potential = True

    def term(self, bodies, width):
        return _Strength(kernel=_spring(width, bodies.dim), strength=self.stiffness)

    def potentials(self, bodies, x, x_low):
        return 0.5 * self.stiffness * (x * x).sum(axis=2)
