"""The result of a run."""

from __future__ import annotations

import copy
import functools
import numbers
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from periapse.engine.books import Errors
from periapse.engine.report import Report
from periapse.engine.rotating import corotate
from periapse.forces.base import Force, Gravity
from periapse.forces.field import Field
from periapse.model import structure, totals
from periapse.model.checks import Array
from periapse.model.errors import InputError, Label, mention
from periapse.model.records import EventRecord
from periapse.model.system import System

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Run:
    """The frames of a run, with its `final` system, its `events` and its `report`.

    `positions` and `velocities` are `(frames, bodies, dim)`; `masses` and `radii` are `(frames, bodies)`.
    """

    def __init__(
        self,
        times: Array,
        positions: Array,
        positions_low: Array,
        velocities: Array,
        start: System,
        final: System,
        report: Report,
        events: list[EventRecord],
        forces: Sequence[Force],
        threads: int | None = None,
    ) -> None:
        """It keeps `start` for the bodies' masses and names, so nothing else may change that."""
        self._threads = threads
        self.times, self.positions, self.velocities = times, positions, velocities
        self.final, self.report, self.events = final, report, events
        self.turning_with: tuple[Label, Label] | None = None
        """The pair that the axes turn with, in a run from `rotating`."""
        self._bodies, self._forces = start, forces
        self._inertial = positions, positions_low, velocities

    @property
    def names(self) -> list[str | None]:
        return self._bodies.names

    @property
    def ids(self) -> NDArray[np.int64]:
        return self._bodies.ids

    @property
    def groups(self) -> dict[str, NDArray[np.int64]]:
        """Each group's places along the second axis of the arrays."""
        return self._bodies.groups

    @property
    def masses(self) -> Array:
        return np.broadcast_to(self._bodies.masses, self.positions.shape[:2])

    @property
    def radii(self) -> Array:
        return np.broadcast_to(self._bodies.radii, self.positions.shape[:2])

    def __len__(self) -> int:
        return len(self.times)

    def index(self, body: Label) -> int:
        """A body's place along the second axis of the arrays."""
        return self._bodies.index(body)

    def frame_index(self, i: int) -> int:
        """A frame's place along the first axis of the arrays. -1 is the last."""
        if not (isinstance(i, numbers.Integral) and -len(self) <= i < len(self)):
            raise InputError(f"There is no frame {i}: the run has {len(self)}, counted from 0.")
        return int(i) % len(self)

    def frame(self, i: int) -> System:
        i = self.frame_index(i)
        return self._bodies.with_state(np.concatenate([self.positions[i], self.velocities[i]], None), self.times[i])

    def kinetic_energy(self) -> Array:
        return cast(Array, totals.kinetic_energy(self._bodies.masses, self._inertial[2]))

    def potential_energy(self) -> Array:
        """With softening, and the potential of each force that has one."""
        return self._potentials[1].copy()

    @functools.cached_property
    def _potentials(self) -> tuple[Array, Array]:
        """At each body, with the test particles last, and the energy of each frame."""
        gravity, *others = self._forces
        field = Field(self._bodies, cast(Gravity, gravity), others, threads=self._threads)
        x, x_low = (
            part if field.bodies.in_order or not part.size else part.take(field.bodies.order, axis=1)
            for part in self._inertial[:2]
        )
        return field.potentials(x, x_low)

    def orbital_energies(self) -> tuple[Array, Array] | None:
        """If the run is test particles about one body: their kinetic and potential energies for each unit of mass.

        Each is `(frames, particles)`. In such a run the totals say nothing, and each particle's sum is conserved.
        """
        masses, v = self._bodies.masses, self._inertial[2]
        if np.count_nonzero(masses) != 1 or len(masses) == 1:
            return None
        u = v[:, masses == 0] - v[:, masses != 0]
        return 0.5 * np.vecdot(u, u), self._potentials[0][:, 1:].copy()

    def energy(self) -> Array:
        return self.kinetic_energy() + self._potentials[1]

    def momentum(self) -> Array:
        return totals.momentum(self._bodies.masses, self._inertial[2])

    def angular_momentum(self) -> Array:
        """About the origin: `(frames, 3)`, or `(frames,)` in 2D."""
        return cast(Array, totals.angular_momentum(self._bodies.masses, self._inertial[0], self._inertial[2]))

    def density_centre(self, *, group: str | None = None) -> Array:
        """`(frames, dim)`. Like the three measures below it is `System`'s, of each frame or of a group in it alone."""
        return self._measured(System.density_centre, group, self.positions.shape[2:], inertial=False)

    def lagrangian_radii(self, fractions: ArrayLike = structure.FRACTIONS, *, group: str | None = None) -> Array:
        """`(frames, fractions)`."""
        wanted = structure.checked_fractions(fractions)
        return self._measured(lambda system: system.lagrangian_radii(wanted), group, wanted.shape)

    def virial_ratio(self, *, group: str | None = None) -> Array:
        return self._measured(System.virial_ratio, group)

    def bound_mass(self, *, group: str | None = None) -> Array:
        return self._measured(System.bound_mass, group)

    def _measured(
        self, measure: Callable[[System], Any], group: str | None, shape: tuple[int, ...] = (), *, inertial: bool = True
    ) -> Array:
        system = self._bodies.copy() if group is None else self._bodies.group(group)
        rows = slice(None) if group is None else self.groups[group]
        x, v = self._inertial[::2] if inertial else (self.positions, self.velocities)
        values = np.empty((len(self), *shape))
        for k, time in enumerate(self.times):
            system.positions[:], system.velocities[:], system.time = x[k, rows], v[k, rows], time
            values[k] = measure(system)
        return values

    def changes(self) -> dict[str, Array]:
        """The changes in energy, momentum and angular momentum since the first frame, scaled as in the report."""
        if not len(self):
            raise InputError("The run kept no frames. Give `every` or `times`, or read run.report.")
        masses, (x, _, v) = self._bodies.masses, self._inertial
        weights = np.abs(masses)
        drift = totals.centre(weights, v[0])
        x, v = x - totals.centre(weights, x)[:, None], v - drift
        scales = Errors.scales(weights, x[0], v[0], drift, self._potentials[1][0])
        series = {
            "energy": (self.energy(), scales.energy_scale),
            "momentum": (totals.momentum(masses, v), scales.momentum_scale),
            "angular momentum": (totals.angular_momentum(masses, x, v), scales.angular_momentum_scale),
        }
        with np.errstate(invalid="ignore", divide="ignore"):
            changes = {
                name: np.linalg.norm((values - values[0]).reshape(len(self), -1), axis=1) / scale
                for name, (values, scale) in series.items()
            }
            if orbital := self.orbital_energies():
                K, U = orbital
                changes["test particle"] = (np.abs(K + U - K[0] - U[0]) / (K[0] + np.abs(U[0]))).max(axis=1)
        return changes

    def rotating(self, a: Label, b: Label) -> Run:
        """The run seen from axes that turn with two bodies, about their centre of mass, with x pointing from a to b.

        The energies and momenta stay those of the fixed axes, in which they are conserved.
        """
        rows, final = (self.index(a), self.index(b)), self.final.copy()
        x, v = (
            np.concatenate([self.positions, [final.positions]]),
            np.concatenate([self.velocities, [final.velocities]]),
        )
        with np.errstate(invalid="ignore", divide="ignore"):
            x, v = corotate(self._bodies.masses, x, v, *rows)
        if not np.isfinite(x).all():
            raise InputError(f"{mention((a, b))} give no direction to turn with. Name two bodies that stay apart.")
        turned = copy.copy(self)
        final.positions, final.velocities = x[-1], v[-1]
        turned.positions, turned.velocities, turned.final, turned.turning_with = x[:-1], v[:-1], final, (a, b)
        return turned

    def plot(
        self,
        kind: Literal["auto", "paths", "density", "radii", "energy", "errors"] = "auto",
        *,
        ax: Axes | None = None,
        dim: int | None = None,
        file: str | PathLike[str] | None = None,
        frame: int | None = None,
        plane: str | None = None,
        group: str | Sequence[str] | None = None,
        extent: Sequence[float] | None = None,
    ) -> Any:
        """Draw the run, and return the Matplotlib axes. By default few bodies are paths, and many are a density.

        Paths are drawn flat if the run keeps close to the x-y plane, unless `dim` or `ax` says otherwise. A density
        is of the last `frame`, on the `plane` "xy", of every `group` but halos, and over an `extent` (left, right,
        bottom, top) that holds most bodies, unless those say otherwise. With `file`, the picture is saved there and
        no window is involved.
        """
        from periapse.display.density import View
        from periapse.display.plot import plot

        return plot(self, kind, ax=ax, dim=dim, file=file, frame=frame, view=View(plane, group, extent))

    def animate(
        self,
        file: str | PathLike[str],
        kind: Literal["auto", "paths", "density"] = "auto",
        *,
        seconds: float = 6.0,
        fps: int = 25,
        dim: int | None = None,
        plane: str | None = None,
        group: str | Sequence[str] | None = None,
        extent: Sequence[float] | None = None,
    ) -> Path:
        """Write a film of the run: a GIF, or an MP4 if ffmpeg is installed. The options are those of `plot`."""
        from periapse.display.animation import animate
        from periapse.display.density import View

        return animate(self, file, kind, seconds=seconds, fps=fps, dim=dim, view=View(plane, group, extent))

    def __repr__(self) -> str:
        frames = f"{len(self)} frames by {self.report.method}"
        return f"<Run of {len(self._bodies)} bodies to t = {self.final.time:g}: {frames}>"
