"""The solar system, in au, years and solar masses, with the ecliptic of J2000 as the x-y plane."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from periapse.model import checks, totals
from periapse.model.orbit import Orbit
from periapse.model.scenario import Scenario, Settings
from periapse.model.system import System
from periapse.model.units import asked_units
from periapse.scenes import de421, ephemeris, size

_EARTH_AND_MOON, _EARTH_OVER_MOON = 403503.2363095674, 81.3005690699153
_BODIES = {
    "Sun": (132712440040.9446, 695700.0),
    "Mercury": (22032.09, 2439.4),
    "Venus": (324858.592, 6051.8),
    "Earth": (_EARTH_AND_MOON / (1 + 1 / _EARTH_OVER_MOON), 6371.0),
    "Moon": (_EARTH_AND_MOON / (1 + _EARTH_OVER_MOON), 1737.4),
    "Mars": (42828.375214, 3389.5),
    "Jupiter": (126712764.8, 69911.0),
    "Saturn": (37940585.2, 58232.0),
    "Uranus": (5794548.6, 25362.0),
    "Neptune": (6836535.0, 24622.0),
    "Pluto": (977.0, 1188.3),
}
"""GM in km³/s², from the constants of DE421, and the mean radius in km."""
_INNER = ("Mercury", "Venus", "Earth", "Moon", "Mars")
_GIANTS = ("Jupiter", "Saturn", "Uranus", "Neptune")
_OBLIQUITY = math.radians(84381.448 / 3600)
_TILT = 0.1
"""The commonest inclination of an asteroid."""


def _sky(names: Sequence[str], within: dict[str, Sequence[str]], date: Any, kernel: Any) -> System:
    """These bodies at rest as a whole. Each key of `within` is one body with its values, at their centre of mass."""
    states: Any = de421.AT_J2000
    if date is not None or kernel is not None:
        when = ephemeris.julian_date(ephemeris.J2000 if date is None else date)
        states = ephemeris.states(ephemeris.installed_kernel() if kernel is None else kernel, when)
    system, G = System(units="km d Msun"), asked_units("km s Msun").G
    for name in names:
        parts = [name, *within.get(name, ())]
        masses = np.array([_BODIES[part][0] / G for part in parts])
        x, v = (totals.centre(masses, np.array([states[part][k] for part in parts])) for k in (0, 1))
        system.add(name, mass=masses.sum(), position=x, velocity=v, radius=_BODIES[name][1])
    return system.to("au yr Msun").rotated(-_OBLIQUITY, "x").centred()


def solar_system(moon: bool = False, pluto: bool = False, date: Any = None, kernel: Any = None) -> Scenario:
    """The Sun and the eight planets at J2000 or any date, from JPL's DE421, in au, years and solar masses.

    Without `moon`, the Earth is the Earth and the Moon together. It runs for one orbit of Neptune.
    """
    left_out = ["Moon"] * (not size.switch("moon", moon)) + ["Pluto"] * (not size.switch("pluto", pluto))
    system = _sky([name for name in _BODIES if name not in left_out], {} if moon else {"Earth": ["Moon"]}, date, kernel)
    return Scenario(system, Settings(until=165.0))


def outer_planets(pluto: bool = False, date: Any = None, kernel: Any = None) -> Scenario:
    """The four giant planets, about a Sun that includes the inner ones."""
    names = ["Sun", *_GIANTS, *["Pluto"] * size.switch("pluto", pluto)]
    return Scenario(_sky(names, {"Sun": _INNER}, date, kernel), Settings(until=1000.0))


def _swarm(system: System, groups: list[str], rng: np.random.Generator, e: float, **elements: Any) -> System:
    """With a test particle for each of `groups`. Eccentricities have a Rayleigh distribution of the scale `e`."""
    n, planets = len(groups), len(system)
    node, longitude = rng.uniform(0, math.tau, (2, n))
    shape = {"e": rng.rayleigh(e, n).clip(max=3 * e), "inclination": rng.rayleigh(_TILT, n).clip(max=3 * _TILT)}
    system.add_many(orbit=Orbit(node=node, pericentre_longitude=longitude, **shape, **elements), primary="Sun")
    return system.regrouped([*[None] * planets, *groups])


def trojans(n: int = 200, seed: int = 0) -> Scenario:
    """Two swarms of asteroids share Jupiter's orbit, and swing about the points 60° ahead of it and behind."""
    n, rng = size.count(n, 1), np.random.default_rng(checks.whole("seed", seed))
    system = _sky(["Sun", "Jupiter"], {"Sun": _INNER}, None, None)
    jupiter, side = system.orbit("Jupiter"), np.where(np.arange(n) < n / 2, 1, -1)
    a = jupiter.a * (1 + rng.uniform(-0.01, 0.01, n))
    longitude = jupiter.mean_longitude + side * np.radians(rng.uniform(50, 75, n))
    groups = np.where(side > 0, "L4", "L5").tolist()
    return Scenario(_swarm(system, groups, rng, 0.04, a=a, mean_longitude=longitude), Settings(until=300.0))


def asteroid_belt(n: int = 2000, seed: int = 0) -> Scenario:
    """A belt of asteroids from 2.1 to 3.3 au, stirred by Mars, Jupiter and Saturn."""
    n, rng = size.count(n, 1), np.random.default_rng(checks.whole("seed", seed))
    system = _sky(["Sun", "Mars", "Jupiter", "Saturn"], {"Sun": _INNER[:-1]}, None, None)
    elements = {"a": rng.uniform(2.1, 3.3, n), "mean_longitude": rng.uniform(0, math.tau, n)}
    return Scenario(_swarm(system, ["asteroids"] * n, rng, 0.07, **elements), Settings(until=100.0))
