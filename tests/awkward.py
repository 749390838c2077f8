"""Sets of bodies that trouble tree codes, each a function of a count and a random generator."""

import numpy as np
from clusters import directions, plummer_radius

import periapse as pa


def _ball(count, rng):
    return plummer_radius(rng.random((count, 1))) * directions(rng, count)


def _disc(count, rng, height):
    return np.c_[rng.gamma(2, size=(count, 1)) * directions(rng, count, 2), height * rng.normal(size=count)]


def _changed(x, rows, to):
    x[rows] = to(x[rows])
    return x


def _lattice(count, dim):
    return np.indices((round(count ** (1 / dim)),) * dim).reshape(dim, -1).T


def _sun_among_dust(count, rng):
    system = pa.System(1e-10, _disc(count, rng, 0.05))
    system.add(mass=1)
    return system


def _with_binaries(count, rng):
    x = _ball(count, rng)
    x[:100] = x[100:200] + 10 ** rng.uniform(-11, -4, (100, 1)) * directions(rng, 100)
    return pa.System(1, x)


INPUTS = {
    "plummer": lambda n, rng: pa.System(1, _ball(n, rng)),
    "softened": lambda n, rng: pa.System(1, _ball(n, rng), softening=0.1),
    "within its softening": lambda n, rng: pa.System(1, rng.normal(size=(n, 3)), softening=100),
    "cusp": lambda n, rng: pa.System(1, (1 / rng.random((n, 1)) - 1) * directions(rng, n)),
    "thin disc": lambda n, rng: pa.System(1, _disc(n, rng, 0.003)),
    "planar": lambda n, rng: pa.System(1, _disc(n, rng, 0)[:, :2]),
    "line": lambda n, rng: pa.System(1, rng.random((n, 1)) * [1, 2, 3]),
    "softened line": lambda n, rng: pa.System(1, rng.random((n, 1)) * [1, 0], softening=0.003),
    "two clusters": lambda n, rng: pa.System(1, _changed(_ball(n, rng), slice(n // 2), lambda x: x + 1e6)),
    "sun among dust": _sun_among_dust,
    "lattice": lambda n, rng: pa.System(1, _lattice(n, 3)),
    "planar lattice": lambda n, rng: pa.System(1, _lattice(n, 2)),
    "SI": lambda n, rng: pa.System(2e30, 3e19 * _ball(n, rng), G=6.6743e-11),
    "tiny": lambda n, rng: pa.System(1e-40, 1e-40 * _ball(n, rng), G=1e-30),
    "far origin": lambda n, rng: pa.System(1, _ball(n, rng) + 1e9),
    "clump": lambda n, rng: pa.System(1, _changed(_ball(n, rng), slice(n // 3), lambda x: 1e-4 * x + 0.8)),
    "escaper": lambda n, rng: pa.System(1, _changed(_ball(n, rng), 0, lambda x: 1e9)),
    "beyond float32": lambda n, rng: pa.System(1, _changed(_ball(n, rng), 0, lambda x: 1e30)),
    "one point": lambda n, rng: pa.System(1, _changed(_ball(n, rng), slice(n // 2), lambda x: 0.3), softening=0.01),
    "six decades": lambda n, rng: pa.System(1, 10 ** rng.uniform(-6, 0, (n, 1)) * directions(rng, n)),
    "hard binaries": _with_binaries,
    "all masses": lambda n, rng: pa.System(10 ** rng.uniform(-6, 0, n) * (rng.random(n) < 0.6), _ball(n, rng)),
    "repulsive": lambda n, rng: pa.System(1, _ball(n, rng), G=-2),
}


def awkward(name, count, seed=0):
    return INPUTS[name](count, np.random.default_rng(seed))
