"""Whether the map suits a system, and its step."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from periapse.methods.wisdom_holman.limits import step_error
from periapse.model.checks import Array
from periapse.model.system import System

TOLERANCE = 1e-8
_MOST_LENIENCE = 1000
_SHORTER = 0.8 ** np.arange(5)
"""Fractions of the step to try, so that neighbours can pass each other without a handover."""
_STEPS_A_TURN = 20
"""Steps in which the quickest body would go round, at the rate of its pericentre. Wisdom (2015) asks for 16."""
_MOST_STEPS_AN_ORBIT = 400
"""It is quicker to hand a sharper pericentre to gauss."""
_HASTY_PARTICLES = 0.005
"""This share of the test particles may be too quick for the step, since each is handed over alone."""


def obstacle(system: System, *, walled: bool, massless_absorbers: bool) -> str | None:
    """What the map cannot take."""
    obstacles = {
        "a system with nothing in orbit": len(system) < 2 or not system.masses.any() or system.G <= 0,
        "negative masses": (system.masses < 0).any(),
        "softening": system.softening,
        "pinned bodies": system.pinned.any(),
        "walls": walled,
        "an absorber with no mass": massless_absorbers,
    }
    return next((name for name, there in obstacles.items() if there), None)


class _Orbits(NamedTuple):
    gm: Array
    pericentre: Array
    e: Array
    period: Array
    """For one that is unbound, that of going round at its present distance and speed."""
    turn: Array
    """The time to go round at the rate of the pericentre."""
    unbound: NDArray[np.bool_]

    @classmethod
    def of(cls, gm: Array, mu: Array, x: Array, v: Array) -> "_Orbits":
        r, turning = np.linalg.norm(x, axis=1), np.linalg.norm(np.cross(x, v), axis=1)
        beta = 2 * mu / r - np.vecdot(v, v)
        e = np.sqrt(np.maximum(1 - beta * (turning / mu) ** 2, 0))
        pericentre = turning**2 / (mu * (1 + e))
        period = math.tau * np.where(beta > 0, mu / np.abs(beta) ** 1.5, r / np.linalg.norm(v, axis=1))
        return cls(gm, pericentre, e, period, math.tau * pericentre * turning / (mu * (1 + e)), beta <= 0)

    def steps(self) -> Array:
        turn = np.where(self.unbound, self.period, self.turn)  # One pericentre is not worth a short step for ever.
        steps = np.maximum(turn / _STEPS_A_TURN, self.period / _MOST_STEPS_AN_ORBIT)
        return np.sort(steps[(steps > 0) & np.isfinite(steps)])


def _orbits(system: System) -> tuple[_Orbits, _Orbits]:
    """The planets' and the test particles', as the map has them."""
    star, gm = system.masses.argmax(), system.G * system.masses
    x, v = (np.pad(each - each[star], ((0, 0), (0, 3 - system.dim))) for each in (system.positions, system.velocities))
    massive, light = np.flatnonzero(gm), gm == 0
    chain = massive[np.vecdot(x[massive], x[massive]).argsort(kind="stable")]
    inner = gm[chain].cumsum()
    jacobi = (y[chain[1:]] - ((gm[chain, None] * y[chain]).cumsum(axis=0) / inner[:, None])[:-1] for y in (x, v))
    return _Orbits.of(gm[chain[1:]], inner[1:], *jacobi), _Orbits.of(gm[light], gm[star], x[light], v[light])


def _error_at_conjunction(planets: _Orbits, h: float) -> float:
    """The worst, of neighbours on bound orbits that pass where those are nearest. It is infinite if they cross."""
    bound = np.flatnonzero(planets.e < 1)
    gm, near, e, period, *_ = (column[bound[planets.period[bound].argsort()]] for column in planets)
    speed, gap = math.tau * near / (1 - e) / period, near[1:] - (near * (1 + e) / (1 - e))[:-1]
    tide = (gm[1:] + gm[:-1]) * h * h / np.maximum(gap, 0) ** 3
    return float(step_error(tide, (np.diff(speed) * h / gap) ** 2 + tide).max(initial=0))


@np.errstate(all="ignore")
def is_planetary(system: System) -> bool:
    """Whether one body has nearly all the mass, and the map would seldom hand the others over."""
    if not system.masses.max() > 0.98 * system.masses.sum():
        return False
    planets = _orbits(system)[0]
    calm = _error_at_conjunction(planets, planets.steps().min(initial=math.inf) * _SHORTER[-1]) < TOLERANCE
    return bool(calm and (planets.e < 0.9).all())


@np.errstate(all="ignore")
def step_and_tolerance(system: System, dt: float | None, tolerance: float | None) -> tuple[float, float]:
    """Those that are not given are chosen."""
    planets, particles = _orbits(system)
    if dt is None:
        hasty = int(_HASTY_PARTICLES * len(particles.gm))
        longest = min(planets.steps()[:1].tolist(), default=math.inf)
        quiet = (h for h in longest * _SHORTER if _error_at_conjunction(planets, h) < (tolerance or TOLERANCE))
        dt = min([next(quiet, longest * _SHORTER[-1]), *particles.steps()[hasty : hasty + 1]])
        dt = float(dt) if dt < math.inf else 1.0
    # A coarse step has a greater error, which stays bounded. Handing over on every orbit would make it wander.
    coarseness = _STEPS_A_TURN * dt / np.nanmin(planets.period, initial=math.inf)
    return dt, tolerance or TOLERANCE * float(np.clip(coarseness**10, 1, _MOST_LENIENCE))
