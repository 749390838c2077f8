"""Signs that a run is not what its author meant, or that its method has failed."""

import math
from typing import NamedTuple

import numpy as np

from periapse.engine.books import Balance, Errors
from periapse.engine.report import relative
from periapse.engine.settings import Rules
from periapse.forces.base import WIDEST_TURN, Encounter
from periapse.forces.bodies import Bodies
from periapse.methods import Gauss, Method, WisdomHolman
from periapse.methods.wisdom_holman.choice import is_planetary, obstacle
from periapse.model.constants import G_IN_AU_YEARS_SOLAR_MASSES
from periapse.model.errors import mention


class _Units(NamedTuple):
    G: float
    name: str
    lightest: float
    """The heaviest body of a system in these units weighs between this and `heaviest`."""
    heaviest: float


_N_BODY, _SI = _Units(1.0, "N-body units", 1e-6, 1e4), _Units(6.6743e-11, "SI units", 1e15, 1e50)
_USUAL = (
    _N_BODY,
    _SI,
    _Units(G_IN_AU_YEARS_SOLAR_MASSES, "au, years and solar masses", 1e-2, 1e3),
    _Units(2.959122082855911e-4, "au, days and solar masses", 1e-2, 1e3),
    _Units(6.6743e-20, "km, seconds and kilograms", 1e15, 1e50),
    _Units(4.300917270e-6, "kpc, km/s and solar masses", 1e4, 1e15),
)
_MOST_WEAR = 0.1
_FEW_STEPS = 1000
_LONG_RUN = 10_000_000
"""Steps times pairs and bodies: most of a second."""


class Hint(NamedTuple):
    text: str
    too_strong: bool
    """Then the run may be endless, or end in a false meeting."""


def about_G(bodies: Bodies, opening: Balance) -> Hint | None:
    """A hint, if the speeds and the gravity are plainly out of balance and a usual value of G would balance them."""
    G = bodies.system.G
    if G <= 0 or bodies.massive == 0 or bodies.count < 2 or not (units := _suitable_units(bodies, opening)):
        return None
    fault = "weak to hold them" if G < units.G else "strong for them to orbit"
    return Hint(
        f"G = {G:g} looks wrong for these bodies: it is too {fault}. In {units.name}, G = {units.G:.6g}.", G > units.G
    )


def _suitable_units(bodies: Bodies, opening: Balance) -> _Units | None:
    G, heaviest = bodies.system.G, bodies.masses.argmax()
    mass = bodies.masses[heaviest]
    # On a circular orbit v² / |potential| is 1. The heaviest body may hardly move, so it is left out.
    ratios = np.vecdot(opening.v, opening.v) / (np.abs(opening.potential) + 1e-150)
    ratios[opening.rows == heaviest] = 0
    moving = ratios.argsort()[len(ratios) - np.count_nonzero(ratios) :]
    if not len(moving):
        return _SI if G == 1 and mass > 1e20 else _N_BODY if G < 1e-9 and mass < 1e3 else None
    row = moving[len(moving) // 2]
    ratio = float(ratios[row])
    if 1 / 30 < ratio < 30:
        return None
    # A fly-by or a slender orbit is out of balance too. So it takes a vast gap, or the signs of a circular orbit.
    x, v = opening.x[row], opening.v[row]
    circling = (x @ v) ** 2 < 0.1 * (x @ x) * (v @ v)
    leeway = 30 if not 1e-6 < ratio < 1e6 else 1.15 if circling else 1
    fitting = (u for u in _USUAL if u.lightest <= mass <= u.heaviest and 1 / leeway < G * ratio / u.G < leeway)
    return min(fitting, key=lambda units: abs(math.log(G * ratio / units.G)), default=None)


def about_encounter(rules: Rules, bodies: Bodies, encounter: Encounter, elapsed: float) -> str | None:
    """A fixed step can jump over a meeting, or wreck a light body's orbit, and leave the total energy looking fine."""
    method, tide = rules.method, encounter.tide
    if tide and rules.collisions is not None:  # A pass was foreseen as if the bodies could not touch.
        rows = bodies.order[[encounter.first, encounter.second]]
        if touching := math.hypot(bodies.system.radii[rows].sum(), bodies.softening):
            tide = min(abs(bodies.system.G) * bodies.system.masses[rows].sum() / touching**3, tide)
    frequency = math.sqrt(tide)
    too_close = frequency * min(method.dt or 0, elapsed) > WIDEST_TURN
    if not (too_close or encounter.wear > _MOST_WEAR):
        return None
    pair, scheme = mention(bodies.labels(encounter.first, encounter.second)), f"{method.name} with dt = {method.dt:g}"
    if not too_close:
        return (
            f'{pair} orbit too quickly for {scheme} to keep their orbit this long. Use a smaller dt, or method="gauss".'
        )
    return (
        f"{pair} came too close at t = {encounter.time:g} for {scheme}, so their paths from then on are wrong. "
        f'Use method="gauss", {"more " if bodies.softening else ""}softening, or a dt below {0.1 / frequency:.1g}.'
    )


def about_contacts(rules: Rules, bodies: Bodies, errors: Errors) -> str | None:
    if errors.unresolved_steps:
        return (
            f"{errors.unresolved_steps:,.0f} of the steps left contacts unresolved, so bodies overlap or have passed "
            "through each other. Either dt is too long, or they are jammed, or a very light one is crushed."
        )
    if rules.collisions is not None and bodies.count > 1 and not bodies.system.radii.any():
        return "The bodies have no radii, so they hardly ever collide. Give them radii, or leave `collisions` out."
    return None


def about_speed(rules: Rules, bodies: Bodies, steps: int, handed: tuple[int, int] | None) -> str | None:
    """Whether gauss or wisdom-holman would be the quicker, after a long run by the other."""
    if handed and rules.method.name == WisdomHolman.name and 2 * handed[0] > steps > _FEW_STEPS:
        return (
            "gauss took most of the steps, because bodies kept close or dt is long for their orbits. "
            'method="gauss" would be about as quick, and more accurate.'
        )
    if not isinstance(rules.method, Gauss) or steps * (bodies.pairs + bodies.count) < _LONG_RUN:
        return None
    system = bodies.system
    if obstacle(system, walled=rules.walls is not None, massless_absorbers=False) or not is_planetary(system):
        return None
    return 'these bodies orbit one heavy one. If errors near 1e-10 will do, method="wisdom-holman" is quicker.'


def about_energy(method: Method, errors: Errors) -> list[str]:
    changes = {
        "The energy": relative(errors.energy, errors.inner_energy_scale),
        "A test particle's energy": errors.test_particles,
    }
    return [
        f"{what} is off by {change:.1e} of its scale, so {method.name} has not followed this system well. "
        + method.remedy
        for what, change in changes.items()
        if method.acceptable_error < change < math.inf
    ]
