"""Surface density on a grid of square pixels, smoothed more where the bodies are fewer."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from periapse.model.checks import Array

Pixels = NDArray[np.float32]

_FINEST = 0.8
"""The narrowest Gaussian, in pixels. Each next one is twice as wide, up to `_WIDEST` of the view."""
_WIDEST = 1 / 40


@dataclass(frozen=True)
class Grid:
    """Images are `(rows, columns)`, with the first row at the bottom."""

    low: Array
    high: Array
    across: int
    """Pixels along the longer side."""

    @cached_property
    def shape(self) -> tuple[int, int]:
        size = self.high - self.low
        columns, rows = np.maximum(1, np.round(self.across * size / size.max())).astype(int).tolist()
        return rows, columns

    @property
    def pixel_area(self) -> float:
        return float(np.prod(self.high - self.low) / np.prod(self.shape))

    def binned(self, points: Array, weights: Array) -> tuple[Array, Array]:
        """The weight and the number of bodies in each pixel."""
        rows, columns = self.shape
        u, w = ((points[:, k] - self.low[k]) * (self.shape[1 - k] / (self.high[k] - self.low[k])) for k in (0, 1))
        seen = (u >= 0) & (u < columns) & (w >= 0) & (w < rows) & (weights > 0)
        pixel = w[seen].astype(np.intp) * columns + u[seen].astype(np.intp)
        weight, count = (np.bincount(pixel, each, rows * columns).astype(float) for each in (weights[seen], None))
        return weight.reshape(self.shape), count.reshape(self.shape)

    @cached_property
    def _kernels(self) -> list[tuple[float, Pixels, Pixels]]:
        widths = _FINEST * 2.0 ** np.arange(1 + round(np.log2(_WIDEST * self.across / _FINEST)))
        return [(width, _blur(self.shape[0], width), _blur(self.shape[1], width).T) for width in widths]

    def density(self, points: Array, weights: Array) -> Array:
        """Weight for each unit of area. It adds up to the weight in view, whatever the smoothing.

        Each pixel's bodies are spread by the narrowest Gaussians that take in enough neighbours.
        """
        weight, count = self.binned(points, weights)
        unit = weight.max()  # Float32 is twice as quick, and cannot hold masses in every system of units.
        if not unit:
            return weight
        # More bodies buy both finer detail and less noise.
        enough = 20 + 0.8 * count.sum() ** 0.4
        left, bodies = (weight / unit).astype(np.float32), count.astype(np.float32)
        image = np.zeros(self.shape)
        for width, up, along in self._kernels[:-1]:
            neighbours = 4 * np.pi * width**2 * (up @ bodies @ along)
            settled = left * np.clip(neighbours * (1.5 / float(enough)) - 0.5, 0, 1).astype(np.float32)
            if settled.any():
                image += up @ settled @ along
                left -= settled
        _, up, along = self._kernels[-1]
        return np.asarray((image + up @ left @ along) * (unit / self.pixel_area))


def _blur(size: int, width: float) -> Pixels:
    """A Gaussian along one axis, as a matrix. What would cross an edge is mirrored back, so the edges are not dim."""
    to, source = np.arange(size)[:, None], np.arange(size)
    offsets = np.arange(2 * size) / width
    bell = np.where(offsets < 6, np.exp(-0.5 * np.minimum(offsets, 6) ** 2), 0)
    kernel = bell[abs(to - source)] + bell[to + source + 1] + bell[2 * size - 1 - to - source]
    return np.asarray(kernel / kernel.sum(axis=0), np.float32)
