"""Which bodies there are in each frame of a run, and what mergers have made of them."""

import functools
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from periapse.model.checks import Array
from periapse.model.system import System

_GAINS = {"masses": "mass", "radii": "radius", "pinned": "pinned"}


def apply_joins(system: System, removals: NDArray[Any]) -> None:
    """Give the bodies that others joined what they gained. `removals` are findings with ids, in order of time."""
    joins = removals[removals["kind"] < 0][::-1]
    keepers, latest = np.unique(joins["second"], return_index=True)
    for column, field in _GAINS.items():
        getattr(system, column)[system.ids.searchsorted(keepers)] = joins[field][latest]


class Stretch(NamedTuple):
    """Frames with the same bodies."""

    frames: slice
    columns: slice | NDArray[np.intp]
    system: System
    """Only its masses, radii and names are those of these frames."""

    def of(self, array: Array) -> Array:
        return array[self.frames][:, self.columns] if array.size else array[self.frames]


class Census:
    def __init__(self, start: System, removals: NDArray[Any], positions: Array) -> None:
        self.start, self._removals, self._frames = start, removals, len(positions)
        self._lasted = np.zeros(0, int)
        """For each removal, the first frame that shows it."""
        if len(removals):
            self._lasted = np.isfinite(positions[:, start.ids.searchsorted(removals["first"]), 0]).sum(axis=0)

    def of(self, positions: Array) -> "Census":
        """For some of the same run's frames."""
        return Census(self.start, self._removals, positions)

    @property
    def changes(self) -> bool:
        return bool((self._lasted < self._frames).any())

    def stretch(self, first: int, end: int) -> Stretch:
        done = self._removals[self._lasted <= first]
        if not len(done):
            return Stretch(slice(first, end), slice(None), self.start)
        system, columns = self.start.copy(), np.flatnonzero(~np.isin(self.start.ids, done["first"]))
        apply_joins(system, done)
        return Stretch(slice(first, end), columns, system.only(columns))

    def stretches(self) -> Iterator[Stretch]:
        edges = sorted({0, *self._lasted.tolist(), self._frames}) if self._frames else [0, 0]
        return (self.stretch(first, end) for first, end in pairwise(edges))

    @functools.cached_property
    def masses(self) -> Array:
        return self._by_frame("masses")

    @functools.cached_property
    def radii(self) -> Array:
        return self._by_frame("radii")

    def _by_frame(self, name: str) -> Array:
        shape = self._frames, len(self.start)
        if not self.changes:
            return np.broadcast_to(getattr(self.start, name), shape)
        values = np.full(shape, np.nan)
        for frames, columns, system in self.stretches():
            values[frames, columns] = getattr(system, name)
        values.flags.writeable = False
        return values
