"""The automatic choice of method."""

import numpy as np

from periapse.forces.base import Gravity
from periapse.forces.choice import chosen_gravity
from periapse.model.errors import InputError
from periapse.model.system import System

FEW = 100
"""Massive bodies. With more, if they are softened, `gauss` takes over a hundred times as long as `leapfrog`."""
MOST_FOR_GAUSS = 5_000
"""Massive bodies. A step of `gauss` then takes about half a second, and a cluster needs many thousands."""
_SLIGHT = 1e-4
"""A softening below this fraction of the system's size leaves close passes too quick for one step to suit them all."""


def _well_softened(system: System) -> bool:
    x = system.positions[system.masses != 0]
    return bool(system.softening > _SLIGHT * np.median(np.linalg.norm(x - np.median(x, axis=0), axis=1)))


def automatic_method(system: System, gravity: Gravity | None, *, wants_gauss: bool) -> tuple[str, str]:
    """The method's name, and why. `wants_gauss` says that the settings hold something which leapfrog cannot honour."""
    massive = np.count_nonzero(system.masses)
    exact = gravity is None or chosen_gravity(gravity, system)[0].exact
    gauss_can = massive <= MOST_FOR_GAUSS and exact
    if gauss_can and (massive <= FEW or wants_gauss):
        return "gauss", "chosen because it adapts its step and is accurate to rounding"
    if system.softening and not wants_gauss and (not gauss_can or _well_softened(system)):
        return "leapfrog", f"chosen for {massive:,} softened bodies"
    if gauss_can:
        return "gauss", f"chosen because {massive:,} bodies with little or no softening pass too close for a fixed step"
    if wants_gauss:
        fault, way = "has a tolerance or a force that depends on velocity, which leapfrog cannot honour", "rk4"
    else:
        fault, way = "has no softening, so a fixed step would give nonsense", "leapfrog"
    limit = f"{massive:,} massive bodies are too many for gauss, whose limit here is {MOST_FOR_GAUSS:,}"
    raise InputError(
        f"No method suits this run by itself. It {fault}, and {limit if exact else 'gauss needs exact gravity'}. "
        + ("Give" if wants_gauss else "Set softening to about the distance between neighbours. Or give")
        + f' method="{way}" with a dt, or method="gauss" with direct gravity and wait.'
    )
