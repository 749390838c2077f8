"""Which bodies there are in each frame of a run, and what mergers have made of them."""

import functools
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from periapse.engine.lazy import lazy_array
from periapse.model.checks import Array
from periapse.model.system import System

_GAINS = {"masses": "mass", "radii": "radius", "pinned": "pinned"}
_MOST_IN_A_STRETCH = 2**19
"""Bodies, over all its frames, if they have to be read from a file."""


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


def frames_lasted(start: System, removals: NDArray[Any], positions: Array) -> NDArray[np.intp]:
    """For each removal, the first of these frames that shows it."""
    columns = start.ids.searchsorted(removals["first"])
    return np.asarray(np.isfinite(positions[:, columns, 0]).sum(axis=0)) if len(removals) else np.zeros(0, np.intp)


class Census:
    def __init__(
        self, start: System, removals: NDArray[Any], lasted: NDArray[np.intp], frames: int, *, lazy: bool = False
    ) -> None:
        """If it is `lazy`, the frames may not fit in memory, and so nothing here spans them all."""
        self.start, self._removals, self._lasted, self._frames, self.lazy = start, removals, lasted, frames, lazy

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"lazy": False}  # The frames are pickled whole.

    def of(self, frames: NDArray[np.intp], *, lazy: bool) -> "Census":
        """For some of the same run's frames, in rising order."""
        return Census(self.start, self._removals, frames.searchsorted(self._lasted), len(frames), lazy=lazy)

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
        most = 1 + _MOST_IN_A_STRETCH // (1 + len(self.start)) if self.lazy else 1 + self._frames
        edges = (
            sorted({*range(0, self._frames, most), *self._lasted.tolist(), self._frames}) if self._frames else [0, 0]
        )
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
        if self.lazy:
            return lazy_array(shape, lambda first, end: self.of(np.arange(first, end), lazy=False)._by_frame(name))
        values = np.full(shape, np.nan)
        for frames, columns, system in self.stretches():
            values[frames, columns] = getattr(system, name)
        values.flags.writeable = False
        return values
