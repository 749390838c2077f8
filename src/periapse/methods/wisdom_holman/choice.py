"""Whether the map suits a system, and its step."""

import math

import numpy as np

from periapse.model.checks import Array
from periapse.model.system import System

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


def _steps(mu: Array | float, x: Array, v: Array) -> Array:
    """For each orbit. One that is unbound or vast counts as the circle at a tenth of the way out to where it is... """
    r, turning = np.linalg.norm(x, axis=1), np.linalg.norm(np.cross(x, v), axis=1)
    beta = 2 * mu / r - np.vecdot(v, v)
    e = np.sqrt(np.maximum(1 - beta * (turning / mu) ** 2, 0))
    passage = math.tau * turning * (turning / (mu * (1 + e))) ** 2
    period = math.tau * np.where(beta > 0, mu / np.abs(beta) ** 1.5, r / np.linalg.norm(v, axis=1))
    return np.maximum(passage / _STEPS_A_TURN, period / _MOST_STEPS_AN_ORBIT)


def chosen_step(system: System) -> float:
    star = system.masses.argmax()
    gm = system.G * system.masses
    x, v = (np.pad(each - each[star], ((0, 0), (0, 3 - system.dim))) for each in (system.positions, system.velocities))
    massive = np.flatnonzero(gm)
    chain = massive[np.vecdot(x[massive], x[massive]).argsort(kind="stable")]
    inner = gm[chain].cumsum()
    jacobi = (each[chain[1:]] - ((gm[chain, None] * each[chain]).cumsum(axis=0) / inner[:, None])[:-1] for each in (x, v))
    with np.errstate(all="ignore"):
        planets, particles = _steps(inner[1:], *jacobi), np.sort(_steps(gm[star], x[gm == 0], v[gm == 0]))
    steps = np.append(planets, particles[int(_HASTY_PARTICLES * len(particles)) :][:1])
    steps = steps[(steps > 0) & np.isfinite(steps)]
    return float(steps.min()) if len(steps) else 1.0
