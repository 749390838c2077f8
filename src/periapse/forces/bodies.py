"""A system, arranged for kernels."""

import numpy as np

from periapse.model import checks
from periapse.model.errors import InputError, Label
from periapse.model.system import System

LARGEST = 1e60
"""Kernels take the fourth power of a distance, which must stay within float64."""


def _check_range(system: System) -> None:
    # A user can write anything into a system's arrays, so they are checked again here.
    for name in ("masses", "positions", "velocities"):
        values = getattr(system, name)
        size = np.abs(values).max(initial=0.0)
        if not size <= LARGEST or (name == "positions" and 0 < size < 1 / LARGEST):
            checks.finite(name, values)
            raise InputError(
                f"The {name} reach {size:g}, outside the range of {1 / LARGEST:g} to {LARGEST:g}. Use other units."
            )
    for name in ("G", "softening"):
        if abs(getattr(system, name)) > LARGEST:
            raise InputError(f"{name} is {getattr(system, name):g}, above the limit of {LARGEST:g}. Use other units.")


class Bodies:
    """The first `massive` rows pull, and the rest do not. Row i here is row `order[i]` of the system.

    With `may_flatten`, a 3D system that lies and moves in the plane z = 0 has `dim` 2, which saves a third of the work.
    """

    def __init__(self, system: System, *, may_flatten: bool = False) -> None:
        _check_range(system)
        masses, positions, velocities = system.masses, system.positions, system.velocities
        flat = may_flatten and not (positions[:, 2:].any() or velocities[:, 2:].any())
        self.system = system
        self.count, self.dim = len(system), 2 if flat else system.dim
        self.order = (masses == 0).argsort(kind="stable").astype(np.int64, copy=False)
        self.masses = masses[self.order]
        self.massive = int(np.count_nonzero(masses)) if system.G else 0
        self.gm = system.G * self.masses[: self.massive]
        self.positions = positions[:, : self.dim].take(self.order, axis=0)
        self.velocities = velocities[:, : self.dim].take(self.order, axis=0)
        self.softening = system.softening

    @property
    def pairs(self) -> int:
        """How many pairs interact."""
        return self.massive * (2 * self.count - self.massive - 1) // 2

    def labels(self, first: int, second: int) -> tuple[Label, Label]:
        """The labels of two rows, in the system's order."""
        one, other = sorted(self.order[[first, second]].tolist())
        return self.system.label(one), self.system.label(other)

    def unsorted(self, rows: checks.Array) -> checks.Array:
        """The rows in the system's order."""
        result = np.empty_like(rows)
        result[self.order] = rows
        return result
