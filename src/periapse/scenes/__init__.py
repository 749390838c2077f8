"""Ready-made systems. A scene is a function whose keywords are its options and whose first line describes it."""

import inspect
from collections.abc import Callable
from typing import Any

from periapse.model import checks
from periapse.model.errors import InputError
from periapse.model.scenario import Scenario
from periapse.scenes import clusters, galaxies, particles, planets, three_body

BY_NAME: dict[str, Callable[..., Scenario]] = {
    "figure-eight": three_body.figure_eight,
    "lagrange": three_body.lagrange,
    "euler-line": three_body.euler_line,
    "pythagorean": three_body.pythagorean,
    "sun-earth-moon": three_body.sun_earth_moon,
    "chaotic-triple": three_body.chaotic_triple,
    "solar-system": planets.solar_system,
    "outer-planets": planets.outer_planets,
    "trojans": planets.trojans,
    "asteroid-belt": planets.asteroid_belt,
    "plummer": clusters.plummer,
    "hernquist": clusters.hernquist,
    "cold-collapse": clusters.cold_collapse,
    "disc-galaxy": galaxies.disc_galaxy,
    "galaxy-collision": galaxies.galaxy_collision,
    "sandbox": particles.sandbox,
    "sandbox-3d": particles.sandbox_3d,
    "accretion": particles.accretion,
    "rubble-pile": particles.rubble_pile,
    "newtons-cradle": particles.newtons_cradle,
}


def summary(name: str) -> str:
    return (inspect.getdoc(BY_NAME[name]) or "").partition("\n")[0]


def defaults(name: str) -> dict[str, Any]:
    return {option: parameter.default for option, parameter in inspect.signature(BY_NAME[name]).parameters.items()}


def build(name: str, options: dict[str, Any]) -> Scenario:
    for option in options:
        if not defaults(name):
            raise InputError(f'{name} takes no options, but "{option}" is given.')
        if option not in defaults(name):
            raise checks.unknown(f"option of {name} called", option, defaults(name))
    return BY_NAME[name](**options)
