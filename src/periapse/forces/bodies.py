"""A system, arranged for kernels."""

import numpy as np

from periapse.model import checks
from periapse.model.errors import InputError, Label
from periapse.model.system import System

LARGEST = 1e60
"""Kernels take the fourth power of a distance or a time, which must stay within float64."""


def _checked_size(name: str, values: checks.Array) -> float:
    # A user can write anything into a system's arrays, so they are checked again here.
    sizes = np.abs(values)
    size = float(sizes.flat[sizes.argmax()]) if sizes.size else 0.0
    if not size <= LARGEST:
        checks.finite(name, values)
        raise InputError(f"The {name} reach {size:g}, above the limit of {LARGEST:g}. Use other units.")
    return size


class Bodies:
    """The first `massive` rows pull, and the rest do not. Row i here is row `order[i]` of the system.

    With `may_flatten`, a 3D system that lies and moves in the plane z = 0 has `dim` 2, which saves a third of the work.
    """

    def __init__(self, system: System, *, may_flatten: bool = False) -> None:
        masses, positions, velocities = system.masses, system.positions, system.velocities
        self.extent = _checked_size("positions", positions)
        """The largest coordinate."""
        if 0 < self.extent < 1 / LARGEST:
            raise InputError(
                f"The positions reach only {self.extent:g}, below the limit of {1 / LARGEST:g}. Use other units."
            )
        for name, values in (
            ("masses", masses),
            ("velocities", velocities),
            ("G and softening", np.array([system.G, system.softening])),
        ):
            _checked_size(name, values)
        flat = may_flatten and not (np.count_nonzero(positions[:, 2:]) or np.count_nonzero(velocities[:, 2:]))
        self.system = system
        self.count, self.dim = len(system), 2 if flat else system.dim
        self.order = (masses == 0).argsort(kind="stable").astype(np.int64, copy=False)
        self.masses = masses[self.order]
        self.heavy = int(np.count_nonzero(masses))
        """How many are not test particles. With G = 0 none of them is `massive`."""
        self.massive = self.heavy if system.G else 0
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
