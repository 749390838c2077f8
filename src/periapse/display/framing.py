"""Which part of space to show."""

import numpy as np
from numpy.typing import NDArray

from periapse.engine.run import Run
from periapse.model import totals
from periapse.model.checks import Array

_MARGIN = 0.06


def escapers(masses: Array, x: Array, v: Array, G: float, direction: float) -> NDArray[np.bool_]:
    """The bodies that are leaving the rest at more than the escape speed, as time runs in this direction."""
    masses = np.abs(masses)
    d, u = x - totals.centre(masses, x), v - totals.centre(masses, v)
    with np.errstate(invalid="ignore", divide="ignore"):
        # From the centre of all the mass to the centre of the rest.
        lever = np.nan_to_num(masses.sum() / (masses.sum() - masses), nan=1.0)
        r = np.linalg.norm(d, axis=1)
        speed = direction * lever * (d * u).sum(axis=1) / r
        leaving = (speed > 0) & (speed * speed * lever * r > 2 * G * masses.sum())
    # The heaviest body's companion is not leaving it, however fast the two recoil together.
    heaviest = masses.argmax()
    d, u = x - x[heaviest], v - v[heaviest]
    free = (u * u).sum(axis=1) * np.linalg.norm(d, axis=1) > 2 * G * (masses + masses[heaviest])
    return np.asarray(leaving & free)


def _action(run: Run, last: NDArray[np.bool_], leaving: NDArray[np.bool_]) -> Array:
    """Each escaper's path until it is clearly on its way out, and the others' paths without their recoil."""
    x = run.positions[:, last]
    home = totals.centre(np.abs(run.masses[-1, last])[~leaving], x[:, ~leaving])[:, None]
    distance = np.linalg.norm(x[:, leaving] - home, axis=2)
    farthest = np.maximum.accumulate(distance)
    # The farthest that each has come back from, or else where it began.
    usual = np.where(distance < farthest / 2, farthest, distance[0]).max(axis=0)
    at_home = farthest <= 1.5 * usual
    frames = np.minimum(np.arange(len(x)), at_home.sum(axis=0).max() - 1)
    staying = x[:, ~leaving] - home + home[frames]
    return np.concatenate([x[:, leaving][at_home], staying.reshape(-1, x.shape[2])])


def limits(run: Run, paths: Array) -> tuple[Array, Array]:
    """The low and high corners of the view of `paths`, which are `(points, bodies, dim)`."""
    low, high = np.nanmin(paths, axis=(0, 1)), np.nanmax(paths, axis=(0, 1))
    last = np.isfinite(run.masses[-1])
    ending = run.masses[-1, last], run.positions[-1, last], run.velocities[-1, last]
    if last.any() and (leaving := escapers(*ending, run.final.G, np.sign(run.times[-1] - run.times[0]))).any():
        action = _action(run, last, leaving)
        near, far = action.min(axis=0), action.max(axis=0)
        # With no pair left to look at, the departure is the picture.
        room = (far - near).max() * (0.15 if (~leaving).sum() > 1 else 20)
        if 0 < 1.5 * ((far - near).max() + 2 * room) < (high - low).max():
            low, high = np.maximum(low, near - room), np.minimum(high, far + room)
    widest = (high - low).max() or np.abs(high).max() or 1.0
    half = np.maximum(high - low, 0.4 * widest) / 2 + _MARGIN * widest
    return (low + high) / 2 - half, (low + high) / 2 + half
