"""The options that all many-body scenes share. Models are built with G = mass = radius = 1, and then scaled."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from periapse.model import checks
from periapse.model.errors import InputError
from periapse.model.scenario import Scenario, Settings
from periapse.model.system import System

MOST_BODIES = 50_000_000
_BYTES_A_BODY = 170
"""At the peak of building a scene."""


def between(name: str, value: float, low: float, high: float) -> float:
    checked = checks.number(name, value)
    if not low <= checked <= high:
        raise InputError(f"{name} is {checked:g}. Give a number from {low:g} to {high:g}.")
    return checked


def switch(name: str, value: bool) -> bool:
    """The command gives 1 or 0."""
    return checks.flag(name, bool(value) if type(value) is int and value in (0, 1) else value)


def count(n: int, fewest: int) -> int:
    if checks.number("n", n) > MOST_BODIES:
        raise InputError(f"n is {n:.9g}, and a scene has at most {MOST_BODIES:,} bodies. Give a smaller n.")
    n = checks.whole("n", n, at_least=fewest)
    if n > 1_000_000:
        import psutil

        needed, available = n * _BYTES_A_BODY, psutil.virtual_memory().available
        if needed > available:
            raise InputError(
                f"{n:,} bodies need {needed / 1e9:.3g} GB, and {available / 1e9:.3g} GB of memory is free. "
                "Give a smaller n."
            )
    return n


@dataclass(frozen=True)
class Size:
    n: int
    rng: np.random.Generator
    mass: float
    radius: float
    softening: float
    G: float

    def scenario(self, system: System, until: float) -> Scenario:
        """Scale a model, in place, and its end."""
        speed = rescale(system, self.mass, self.radius)
        system.velocities[:] *= math.sqrt(self.G)
        system.softening, system.G = self.softening, self.G
        return Scenario(system, Settings(until=until * self.radius / (speed * math.sqrt(self.G))))


def checked(
    n: int,
    seed: int,
    mass: float,
    radius: float,
    softening: float | None,
    G: float,
    default: Callable[[int], float],
    fewest: int = 2,
) -> Size:
    """`default` gives the softening for a count, in radii."""
    n, rng = count(n, fewest), np.random.default_rng(checks.whole("seed", seed))
    mass = between("mass", checks.positive("mass", mass), 1e-100, 1e100)
    radius = between("radius", checks.positive("radius", radius), 1e-100, 1e100)
    length = radius * default(n) if softening is None else checks.number("softening", softening, at_least=0)
    return Size(n, rng, mass, radius, length, checks.positive("G", G))


def rescale(system: System, mass: float, length: float) -> float:
    """Multiply the masses and lengths in place, and the speeds to match. Returns the factor on the speeds."""
    speed = math.sqrt(mass / length)
    for values, factor in ((system.masses, mass), (system.positions, length), (system.velocities, speed)):
        values *= factor
    return speed
