"""The three-body problem."""

import math

import numpy as np
from numpy.typing import ArrayLike

from periapse.model import checks
from periapse.model.constants import G_IN_AU_YEARS_SOLAR_MASSES
from periapse.model.scenario import Scenario, Settings
from periapse.model.system import System

_NAMES = ("A", "B", "C")


def _planar(masses: ArrayLike, positions: ArrayLike, velocities: ArrayLike, dim: int) -> System:
    system = System(masses, names=_NAMES, dim=dim)
    system.positions[:, :2], system.velocities[:, :2] = positions, velocities
    return system


def figure_eight(dim: int = 3) -> Scenario:
    """Three equal masses chase each other along one stable figure of eight.

    Moore 1993; Chenciner and Montgomery 2000. It runs for one period.
    """
    x, v = np.array([0.97000436, -0.24308753]), np.array([-0.93240737, -0.86473146])
    return Scenario(_planar([1, 1, 1], [x, -x, np.zeros(2)], [-v / 2, -v / 2, v], dim), Settings(until=6.32591398))


def lagrange(m1: float = 1.0, m2: float = 1.0, m3: float = 1.0, dim: int = 3) -> Scenario:
    """An equilateral triangle that turns rigidly. It is unstable unless one mass far outweighs the others.

    The corners lie 1 from the triangle's centre. It runs for one turn.
    """
    masses = np.array(
        [checks.positive("m1", m1), checks.number("m2", m2, at_least=0), checks.number("m3", m3, at_least=0)]
    )
    corners = np.array([[1, 0], [-0.5, math.sqrt(0.75)], [-0.5, -math.sqrt(0.75)]])
    x = corners - masses @ corners / masses.sum()
    spin = math.sqrt(masses.sum() / math.sqrt(3) ** 3)
    return Scenario(_planar(masses, x, spin * x[:, ::-1] * [-1, 1], dim), Settings(until=math.tau / spin))


def euler_line(dim: int = 3) -> Scenario:
    """Three equal masses on a turning line, with the middle one at rest. Any nudge breaks it up.

    It runs for one turn.
    """
    spin = math.sqrt(1.25)
    system = _planar([1, 1, 1], [[-1, 0], [0, 0], [1, 0]], np.outer([-1, 0, 1], [0, spin]), dim)
    return Scenario(system, Settings(until=math.tau / spin))


def pythagorean(dim: int = 3) -> Scenario:
    """Masses 3, 4 and 5 fall from the corners of a 3-4-5 triangle, until one is thrown out.

    Burrau 1913; Szebehely and Peters 1967.
    """
    return Scenario(_planar([3, 4, 5], [[1, 3], [-2, -1], [1, -1]], np.zeros((3, 2)), dim), Settings(until=70.0))


def sun_earth_moon() -> Scenario:
    """A year of the Sun, the Earth and the Moon, in au, years and solar masses.

    The orbits have their mean sizes, shapes and tilt, and start at pericentre. It is not the sky on any date.
    """
    earth, moon = 3.003490e-6, 3.694303e-8

    def pericentre(mass: float, a: float, e: float, tilt: float) -> checks.Array:
        speed = math.sqrt(G_IN_AU_YEARS_SOLAR_MASSES * mass / a * (1 + e) / (1 - e))
        return np.array([[a * (1 - e), 0, 0], [0, speed * math.cos(tilt), speed * math.sin(tilt)]])

    pair = pericentre(1 + earth + moon, 1.0, 0.0167, 0.0)
    # The Sun distorts the Moon's orbit. These starting values give it its true month and range of distances.
    month = pericentre(earth + moon, 0.002582, 0.0772, math.radians(5.145))
    states = np.array([0 * pair, pair - month * moon / (earth + moon), pair + month * earth / (earth + moon)])
    system = System(
        [1, earth, moon],
        states[:, 0],
        states[:, 1],
        radii=[4.650e-3, 4.259e-5, 1.161e-5],
        names=["Sun", "Earth", "Moon"],
        units="au yr Msun",
    )
    return Scenario(system.centred(), Settings(until=1.0))


def chaotic_triple(nudge: float = 0.0) -> Scenario:
    """Three unequal masses leave their plane and tumble in 3D. A nudge of 1e-9 changes how it ends.

    `nudge` moves the first body along x.
    """
    system = System(
        [1.0, 0.8, 0.6],
        [[1.0, 0.0, 0.0], [-0.6, 0.9, 0.0], [-0.7, -1.0, 0.0]],
        [[0.0, 0.3, 0.2], [-0.3, -0.2, -0.35], [0.35, -0.2, 0.15]],
        names=_NAMES,
    ).centred()
    system.positions[0, 0] += checks.number("nudge", nudge)
    return Scenario(system, Settings(until=60.0))
