"""A system, arranged for kernels."""

import functools
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from periapse.compute import threads
from periapse.compute.spans import Integers
from periapse.compute.status import CALLS_PYTHON, Status
from periapse.model import checks
from periapse.model.errors import InputError, Label
from periapse.model.system import System

LARGEST = 1e60
"""Kernels take the fourth power of a distance or a time, which must stay within float64."""


def _checked_size(name: str, values: checks.Array) -> float:
    # A user can write anything into a system's arrays, so they are checked again here.
    size = max(values.item(values.argmax()), -values.item(values.argmin())) if values.size else 0.0
    if not size <= LARGEST:
        checks.finite(name, values)
        raise InputError(f"The {name} reach {size:g}, above the limit of {LARGEST:g}. Use other units.")
    return size


class Bodies:
    """The first `massive` rows pull, and the rest do not. Row i here is row `order[i]` of the system.

    With `may_flatten`, a 3D system that lies and moves in the plane z = 0 has `dim` 2, which saves a third of the work.
    """

    def __init__(self, system: System, *, may_flatten: bool = False, threads: int | None = None) -> None:
        self._threads, self.status = threads, Status()
        """Where the terms that are made for these bodies report."""
        masses, positions, velocities = system.masses, system.positions, system.velocities
        self.extent = _checked_size("positions", positions)
        """The largest coordinate."""
        if 0 < self.extent < 1 / LARGEST:
            raise InputError(
                f"The positions reach only {self.extent:g}, below the limit of {1 / LARGEST:g}. Use other units."
            )
        self.heaviest = abs(system.G) * _checked_size("masses", masses)
        """The greatest |G m|."""
        _checked_size("velocities", velocities)
        _checked_size("G and softening", np.array([system.G, system.softening]))
        flat = may_flatten and not (np.count_nonzero(positions[:, 2:]) or np.count_nonzero(velocities[:, 2:]))
        self.system = system
        self.count, self.dim = len(system), 2 if flat else system.dim
        self.heavy = int(np.count_nonzero(masses))
        """How many are not test particles. With G = 0 none of them is `massive`."""
        self.in_order = self.heavy == self.count or not np.count_nonzero(masses[self.heavy :])
        """Then the arrays here may be the system's own."""
        self.masses = self.sorted(masses)
        self.massive = self.heavy if system.G else 0
        self.gm = self.masses[: self.massive] if system.G == 1 else system.G * self.masses[: self.massive]
        self.positions, self.velocities = self.sorted(positions[:, : self.dim]), self.sorted(velocities[:, : self.dim])
        self.softening = system.softening

    @functools.cached_property
    def order(self) -> Integers:
        return np.argsort(self.system.masses == 0, kind="stable").astype(np.int64, copy=False)

    def forget_motion(self) -> None:
        """Free the memory of the starting positions and velocities, which become 0."""
        self.system._forget_motion()
        self.positions = self.velocities = np.broadcast_to(0.0, self.positions.shape)

    def threads_for(self, work: int) -> int:
        """How many threads to use on this much work."""
        if work < 2 * CALLS_PYTHON:
            return 1
        return min(self._threads or threads.available(), work // CALLS_PYTHON)

    @property
    def pairs(self) -> int:
        """How many pairs interact."""
        return self.massive * (2 * self.count - self.massive - 1) // 2

    def rows_of(self, ids: Collection[Any] | None) -> Integers:
        """In order, those of the bodies that are here, or of all for None."""
        if ids is None:
            return np.arange(self.count, dtype=np.int64)
        known, wanted = self.system.ids, np.unique(np.fromiter(ids, np.int64))
        rows = known.searchsorted(wanted).clip(max=self.count - 1)
        rows = rows[known[rows] == wanted] if self.count else rows[:0]
        return rows if self.in_order else np.flatnonzero(np.isin(self.order, rows))

    def lined_up(self, ids: Integers) -> tuple[Integers, checks.Array, checks.Array]:
        """For a user's function, which sees a row for each of these ids: where each row here is among those, and room
        for its positions and velocities, which are NaN for the bodies that have gone."""
        places = ids.searchsorted(self.sorted(self.system.ids))
        x, v = np.full((2, len(ids), self.system.dim), np.nan)
        x[places] = v[places] = 0.0
        return places, x, v

    def labels(self, first: int, second: int) -> tuple[Label, Label]:
        """The labels of two rows, in the system's order."""
        one, other = sorted(self.order[[first, second]].tolist())
        return self.system.label(one), self.system.label(other)

    def sorted(self, rows: NDArray[Any]) -> NDArray[Any]:
        return np.ascontiguousarray(rows) if self.in_order else rows.take(self.order, axis=0)

    def unsorted(self, rows: checks.Array) -> checks.Array:
        """The rows in the system's order."""
        if self.in_order:
            return rows
        result = np.empty_like(rows)
        result[self.order] = rows
        return result
