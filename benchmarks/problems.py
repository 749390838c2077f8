"""The systems that the benchmarks run, as plain arrays with G = 1."""

import math
from typing import NamedTuple

import numpy as np

import periapse as pa
from periapse.model.checks import Array

PERIOD_OF_EIGHT = 6.32591398


class Problem(NamedTuple):
    name: str
    masses: Array
    positions: Array
    velocities: Array
    until: float

    def nudged(self, seed: int) -> "Problem":
        """The same problem with other rounding errors.

        All lengths stretch alike: IAS15 stalls if the pulls on the figure-eight's third body do not quite cancel.
        """
        return self._replace(positions=self.positions * (1 + 1e-13 * np.random.default_rng(seed).normal()))


def _of(name: str, system: pa.System, until: float) -> Problem:
    system = system.centred()
    return Problem(name, system.masses, system.positions, system.velocities, until)


def figure_eight(periods: int = 1000) -> Problem:
    name = "Figure-eight, 1 period" if periods == 1 else f"Figure-eight, {periods:,} periods"
    return _of(name, pa.load("figure-eight").system, periods * PERIOD_OF_EIGHT)


def tilted_eight() -> Problem:
    """Out of the plane z = 0, where periapse cannot leave out an axis."""
    flat, turn = figure_eight(), np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    return flat._replace(
        name="Figure-eight, tilted", positions=flat.positions @ turn, velocities=flat.velocities @ turn
    )


def pythagorean() -> Problem:
    return _of("Pythagorean, t = 70", pa.load("pythagorean").system, 70.0)


def planets(name: str, rows: list[int], years: float) -> Problem:
    """From the solar system that REBOUND ships, in which a year is 2π."""
    import rebound

    source = rebound.Simulation()
    source.add("solar system")
    bodies = [source.particles[row] for row in rows]
    system = pa.System([b.m for b in bodies], [b.xyz for b in bodies], [b.vxyz for b in bodies])
    return _of(name, system, math.tau * years)


def giants() -> Problem:
    return planets("Sun and four giants, 1e5 years", [0, 5, 6, 7, 8], 1e5)


def solar_system() -> Problem:
    return planets("Sun and eight planets, 1,000 years", list(range(9)), 1e3)


def random_system(count: int, until: float) -> Problem:
    """A Gaussian cloud of unit mass, in virial balance."""
    random = np.random.default_rng(count)
    masses = random.uniform(0.5, 1.5, count)
    system = pa.System(masses / masses.sum(), 0.6 * random.normal(size=(count, 3)), random.normal(size=(count, 3)))
    system = system.centred()
    system.velocities *= math.sqrt(-0.5 * system.potential_energy() / system.kinetic_energy())
    return _of(f"{count} random bodies, t = {until:,g}", system, until)


def one_orbit() -> Problem:
    system = pa.System([1, 1e-3], [[0, 0, 0], [0.5, 0, 0]], [[0, 0, 0], [0, math.sqrt(3.003), 0]])
    return _of("Two bodies at e = 0.5, 1 period", system, math.tau / math.sqrt(1.001))
