"""The automatic choice of method."""

import numpy as np

from periapse.forces.base import Gravity
from periapse.forces.choice import chosen_gravity
from periapse.model import totals
from periapse.model.errors import InputError
from periapse.model.system import System

FEW = 100
"""Massive bodies. More, if softened, are a cluster, whose single orbits are not worth the cost of `gauss`."""
MOST_FOR_GAUSS = 5_000
"""Massive bodies. A step of `gauss` then takes about half a second, and a cluster needs many thousands."""
_SLIGHT = 1e-4
"""A softening or radius below this fraction of the system's size leaves close passes too quick for one step."""


def usual_radius(system: System) -> float:
    radii = system.radii[system.radii > 0]
    return float(np.median(radii)) if len(radii) else 0.0


def _counts(length: float, system: System) -> bool:
    x = system.positions[system.masses != 0]
    return bool(length > _SLIGHT * np.median(np.linalg.norm(x - np.median(x, axis=0), axis=1)))


def automatic_method(
    system: System, gravity: Gravity | None, *, tolerance: bool, drag: bool, radius: float
) -> tuple[str, str]:
    """The method's name, and why. Leapfrog cannot honour a `tolerance`, or `drag`: a force that reads velocities.

    `radius` is that of a usual body if they collide, and otherwise 0.
    """
    massive = np.count_nonzero(system.masses) if system.G or radius else 0
    exact = gravity is None or chosen_gravity(gravity, system)[0].exact
    gauss_can = massive <= MOST_FOR_GAUSS and exact
    if gauss_can and (massive <= FEW or tolerance or drag):
        return "gauss", "chosen because it adapts its step and is accurate to rounding"
    if radius and not (tolerance or drag) and (not (gauss_can and system.G) or _counts(radius, system)):
        return "leapfrog", f"chosen for {massive:,} bodies that collide"
    if gauss_can and totals.dominated(system.masses):
        return "gauss", "chosen because a few bodies hold most of the mass, and it follows each orbit about them"
    if system.softening and not (tolerance or drag) and (not gauss_can or _counts(system.softening, system)):
        return "leapfrog", f"chosen for {massive:,} softened bodies"
    if gauss_can:
        return "gauss", f"chosen because {massive:,} bodies with little or no softening pass too close for a fixed step"
    limit = f"{massive:,} massive bodies are too many for gauss, whose limit here is {MOST_FOR_GAUSS:,}"
    obstacle = limit if exact else "gauss needs exact gravity"
    if tolerance:
        raise InputError(
            f"`tolerance` is a setting of gauss, and {obstacle}. Leave it out. For the accuracy of gravity, give "
            "gravity=periapse.forces.Multipole(1e-4), or --gravity multipole=1e-4."
        )
    if drag:
        fault, way = "has a force that depends on velocity, which leapfrog cannot honour", "rk4"
    else:
        fault, way = "has no softening, so a fixed step would give nonsense", "leapfrog"
    raise InputError(
        f"No method suits this run by itself. It {fault}, and {obstacle}. "
        + ("Give" if drag else "Set softening to about the distance between neighbours. Or give")
        + f' method="{way}" with a dt, or method="gauss" with direct gravity and wait.'
    )
