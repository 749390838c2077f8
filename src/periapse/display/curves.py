"""Where the bodies are between frames, for drawing only."""

import numpy as np
from numpy.typing import NDArray

from periapse.engine.run import Run
from periapse.model.checks import Array

_MOST_POINTS = 400_000
_MOST_PIECES = 8


class Curves:
    """Cubics through each frame's positions and velocities, and straight lines where the frames are too far apart."""

    def __init__(self, run: Run) -> None:
        self._times, self._x, self._v = run.times, run.positions, run.velocities
        v, gaps = self._v, np.diff(run.times)[:, None, None]
        speeds = np.linalg.norm(v, axis=2)
        miss = np.linalg.norm(np.diff(self._x, axis=0) - gaps * (v[1:] + v[:-1]) / 2, axis=2)
        # On a circle this holds up to a fifth of a turn.
        self._both = np.isfinite(miss)
        self._resolved = miss <= 0.075 * np.abs(gaps[..., 0]) * (speeds[1:] + speeds[:-1])

    @property
    def traceable(self) -> NDArray[np.bool_]:
        """For each body, whether a line through its frames would show its path, rather than chords across it."""
        return np.asarray(self._resolved.sum(axis=0) >= 0.8 * self._both.sum(axis=0))

    def dense(self) -> Array:
        """Enough places along the frames, counted in frames, for smooth lines."""
        pieces = max(1, min(_MOST_PIECES, _MOST_POINTS // max(1, self._x[..., 0].size)))
        return np.arange((len(self._times) - 1) * pieces + 1, dtype=float) / pieces

    def places_of(self, times: Array) -> Array:
        direction = 1 if self._times[-1] >= self._times[0] else -1
        return np.asarray(np.interp(direction * times, direction * self._times, np.arange(len(self._times))))

    def at(self, places: Array) -> Array:
        """Positions, `(places, bodies, dim)`, which are NaN after a body's last frame."""
        if len(self._times) == 1:
            return self._x[np.zeros(len(places), int)]
        k = np.minimum(places.astype(int), len(self._times) - 2)
        u, gap = (places - k)[:, None, None], (self._times[k + 1] - self._times[k])[:, None, None]
        chord = self._x[k + 1] - self._x[k]
        bulge = u * (1 - u) * ((1 - u) * (gap * self._v[k] - chord) - u * (gap * self._v[k + 1] - chord))
        return np.asarray(self._x[k] + np.where(u == 0, 0.0, u * chord + bulge * self._resolved[k][..., None]))
