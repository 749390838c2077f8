"""Which part of a plane holds the bulk of many bodies."""

import numpy as np

from periapse.model.checks import Array
from periapse.model.structure import distances

SAMPLE = 1500
"""How many bodies are enough to frame a view."""
_NEIGHBOURS = 12
_SPARSE = 150
"""A body is left out if its surroundings are this many times less crowded than those of the most crowded third."""
_MARGIN = 0.07


def corners(points: Array) -> Array:
    """The low and high corners of the crowded part of a sample, without its escapers or a sparse halo."""
    nth = min(_NEIGHBOURS, len(points) // 2)
    reach = np.partition(distances(points, points[:, None]), nth, axis=1)[:, nth]
    # Bodies that share a place say nothing of how far apart the others are.
    if nth == _NEIGHBOURS and reach.any():
        points = points[reach <= np.sqrt(_SPARSE) * np.quantile(reach[reach > 0], 1 / 3)]
    return np.array([points.min(axis=0), points.max(axis=0)])


def view(bulk: Array, marked: Array) -> tuple[Array, Array]:
    """The corners of a square or wide view of the points in `bulk`, and of those in `marked` that are near them."""
    low, high = bulk.min(axis=0), bulk.max(axis=0)
    room = (high - low).max() or np.inf
    shown = np.concatenate([bulk, marked[((low - room <= marked) & (marked <= high + room)).all(axis=1)]])
    low, high = shown.min(axis=0), shown.max(axis=0)
    widest = (high - low).max() or np.abs(high).max() or 1.0
    height = high[1] - low[1]
    half = np.array([widest, widest if height > 0.75 * widest else max(height, 0.4 * widest)]) / 2 + _MARGIN * widest
    return (low + high) / 2 - half, (low + high) / 2 + half
