"""Signs that a run is not what its author meant, or that its method has failed."""

import math

import numpy as np

from periapse.engine.books import Balance, Errors
from periapse.engine.report import relative
from periapse.forces.base import Encounter
from periapse.forces.bodies import Bodies
from periapse.methods.base import Method
from periapse.model.errors import mention

_USUAL_G = {
    1.0: "N-body units",
    6.6743e-11: "SI units",
    39.47692640889763: "au, years and solar masses",
    2.959122082855911e-4: "au, days and solar masses",
    6.6743e-20: "km, seconds and kilograms",
    6.6743e-8: "cgs units",
    4.300917270e-6: "kpc, km/s and solar masses",
}
_WIDEST_TURN = 0.5
"""Radians that a pair may orbit in one fixed step: about twelve steps an orbit."""


def about_G(bodies: Bodies, opening: Balance) -> str | None:
    """A hint, if the speeds and the gravity are far out of balance and a usual value of G would balance them."""
    G = bodies.system.G
    if G <= 0 or bodies.massive == 0 or bodies.count < 2:
        return None
    # For a bound body v² / |potential| is of order 1, except for the heaviest, which may hardly move.
    depths = np.abs(opening.potential) + 1e-150
    depths[bodies.masses.argmax()] = math.nan
    ratios = np.vecdot(opening.v, opening.v) / depths
    slowest, fastest = np.fmin.reduce(ratios), np.fmax.reduce(ratios)
    if 1e3 < slowest < math.inf or 0 < fastest < 1e-4:
        balancing = G * (slowest if slowest > 1 else fastest)
        usual = min(_USUAL_G, key=lambda usual: abs(math.log(usual / balancing)))
        if not 1 / 30 < usual / balancing < 30:
            return None
        fault = "weak: gravity hardly bends their paths" if slowest > 1 else "strong: they fall straight together"
    elif fastest == 0 and G == 1 and bodies.masses.max() > 1e20:
        usual, fault = 6.6743e-11, "strong if the masses are in kilograms"
    elif fastest == 0 and G < 1e-9 and bodies.masses.max() < 1e3:
        usual, fault = 1.0, "weak unless they really weigh a few kilograms"
    else:
        return None
    return f"G = {G:g} looks wrong for these bodies. It is far too {fault}. In {_USUAL_G[usual]}, G = {usual:.6g}."


def about_encounter(method: Method, bodies: Bodies, encounter: Encounter, elapsed: float) -> str | None:
    """A fixed step can jump over a meeting and leave the energy looking fine."""
    frequency = math.sqrt(encounter.tide)
    if method.adaptive or frequency * min(method.dt or 0, elapsed) <= _WIDEST_TURN:
        return None
    return (
        f"{mention(bodies.labels(encounter.first, encounter.second))} came too close at t = {encounter.time:g} for "
        f"{method.name} with dt = {method.dt:g}, so their paths from then on are wrong. "
        f'Use method="gauss", softening, or a dt below {0.1 / frequency:.1g}.'
    )


def about_energy(method: Method, errors: Errors) -> list[str]:
    remedy = (
        "A very close pass costs digits; softening avoids it."
        if method.adaptive
        else 'Use a smaller dt, or method="gauss".'
    )
    changes = {
        "The energy": relative(errors.energy, errors.inner_energy_scale),
        "A test particle's energy": errors.test_particles,
    }
    return [
        f"{what} is off by {change:.1e} of its scale, so {method.name} has not followed this system well. {remedy}"
        for what, change in changes.items()
        if method.acceptable_error < change < math.inf
    ]
