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
from periapse.engine.census import Census, Stretch
from periapse.engine.lazy import Lazy
from periapse.engine.log import Log
from periapse.engine.recorder import DEFAULT_BYTES
from periapse.engine.report import Report
from periapse.engine.rotating import corotate
from periapse.engine.settings import Rules
from periapse.forces.base import Force, Gravity
from periapse.forces.field import Field
from periapse.model import checks, primaries, structure, totals
from periapse.model.checks import Array
from periapse.model.errors import InputError, Label, mention
from periapse.model.orbit import Orbit
from periapse.model.primaries import Who
from periapse.model.quantities import LENGTH, TIME
from periapse.model.records import EventRecord
from periapse.model.system import System
from periapse.model.units import Units, suffix

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes

    from periapse.display.viewer import Viewer


class Run:
    """The frames of a run, with its `final` system, its `events` and its `report`.

    `positions` and `velocities` are `(frames, bodies, dim)`; `masses` and `radii` are `(frames, bodies)`. All are NaN
    once a body is gone. A saved run reads them from its file as they are indexed.
    """

    def __init__(
        self,
        times: Array,
        positions: Array,
        positions_low: Array,
        velocities: Array,
        census: Census,
        final: System,
        report: Report,
        log: Log,
        forces: Sequence[Force],
        rules: Rules,
    ) -> None:
        self._threads, self.walls = rules.threads, rules.walls
        self.touching = rules.collisions is not None or rules.walls is not None
        """Whether the run had collisions or walls."""
        self._times, self.positions, self.velocities = times, positions, velocities
        self.final, self.report, self._log = final, report, log
        self.file: Path | None = None
        """Where it is saved."""
        self.turning_with: tuple[Label, Label] | None = None
        """The pair that the axes turn with, in a run from `rotating`."""
        self._census, self._bodies, self._forces = census, census.start, forces
        self._inertial = positions, positions_low, velocities

    @functools.cached_property
    def times(self) -> Array:
        return np.asarray(self._times)

    @property
    def loses_bodies(self) -> bool:
        """Whether any is missing from a frame, so that the masses and radii change."""
        return self._census.changes

    @property
    def events(self) -> list[EventRecord]:
        return self._log.records()

    @property
    def units(self) -> Units | None:
        return self._bodies.units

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
        return self._census.masses

    @property
    def radii(self) -> Array:
        return self._census.radii

    def __len__(self) -> int:
        return len(self._times)

    def index(self, body: Label) -> int:
        """A body's place along the second axis of the arrays."""
        return self._bodies.index(body)

    def frame_index(self, i: int) -> int:
        """A frame's place along the first axis of the arrays. -1 is the last."""
        if not (isinstance(i, numbers.Integral) and -len(self) <= i < len(self)):
            raise InputError(f"There is no frame {i}: the run has {len(self)}, counted from 0.")
        return int(i) % len(self)

    def frame(self, i: int) -> System:
        """The bodies that are there in a frame."""
        i = self.frame_index(i)
        _, columns, system = self._census.stretch(i, i + 1)
        return system.with_state(
            np.concatenate([self.positions[i, columns], self.velocities[i, columns]], None), self._times[i]
        )

    def thinned(self, most: int) -> Run:
        """The run with at most this many frames, spread evenly from its first to its last."""
        if len(self) <= checks.whole("most", most, at_least=2):
            return self
        return self._only(np.linspace(0, len(self) - 1, most).round().astype(int), lazy=self._census.lazy)

    def in_memory(self, most_bytes: int = DEFAULT_BYTES) -> Run:
        """A saved run with as many of its frames as fit in this much, read once and for all. Any other is itself."""
        if not self._census.lazy:
            return self
        thin = self.thinned(max(2, most_bytes // (8 + 24 * self._bodies.positions.size)))
        return thin._only(np.arange(len(thin)), lazy=False)

    def _only(self, frames: NDArray[np.intp], *, lazy: bool) -> Run:
        def some(array: Array) -> Array:
            return cast(Array, array.of(frames)) if lazy and isinstance(array, Lazy) else array[frames]

        thin = copy.copy(self)
        for name in ("times", "_potential_energy"):
            thin.__dict__.pop(name, None)
        x, x_low, v = map(some, self._inertial)
        thin._times, thin._inertial, thin._census = some(self._times), (x, x_low, v), self._census.of(frames, lazy=lazy)
        thin.positions, thin.velocities = (some(self.positions), some(self.velocities)) if self.turning_with else (x, v)
        return thin

    def _series(self, total: Callable[[Array, Array, Array], Array]) -> Array:
        """Of the masses, positions and velocities of the bodies that are there."""
        x, _, v = self._inertial
        return np.concatenate([total(part.system.masses, part.of(x), part.of(v)) for part in self._census.stretches()])

    def kinetic_energy(self) -> Array:
        return self._series(lambda masses, x, v: totals.kinetic_energy(masses, v))

    def potential_energy(self) -> Array:
        """With softening, and the potential of each force that has one."""
        return self._potential_energy.copy()

    @functools.cached_property
    def _potential_energy(self) -> Array:
        return np.concatenate([self._potentials(part)[1] for part in self._census.stretches()])

    def _potentials(self, part: Stretch) -> tuple[Array, Array]:
        """At each body, with the test particles last, and the energy of each frame."""
        gravity, *others = self._forces
        field = Field(part.system, cast(Gravity, gravity), others, threads=self._threads)
        x, x_low = (
            np.ascontiguousarray(each)
            if field.bodies.in_order or not each.size
            else each.take(field.bodies.order, axis=1)
            for each in map(part.of, self._inertial[:2])
        )
        return field.potentials(x, x_low)

    def orbital_energies(self) -> tuple[Array, Array] | None:
        """If the run is test particles about one body: their kinetic and potential energies for each unit of mass.

        Each is `(frames, particles)`. In such a run the totals say nothing, and each particle's sum is conserved.
        """
        masses, v = self._bodies.masses, self._inertial[2]
        if np.count_nonzero(masses) != 1 or len(masses) == 1 or np.isnan(v[:, masses != 0]).any():
            return None
        u, potentials = v[:, masses == 0] - v[:, masses != 0], np.full(v.shape[:2], np.nan)
        for part in self._census.stretches():
            columns = np.arange(len(masses))[part.columns][part.system.masses == 0]
            potentials[part.frames, columns] = self._potentials(part)[0][:, 1:]
        return 0.5 * np.vecdot(u, u), potentials[:, masses == 0]

    def energy(self) -> Array:
        return self.kinetic_energy() + self._potential_energy

    def momentum(self) -> Array:
        return self._series(lambda masses, x, v: totals.momentum(masses, v))

    def angular_momentum(self) -> Array:
        """About the origin: `(frames, 3)`, or `(frames,)` in 2D."""
        return self._series(totals.angular_momentum)

    def orbit(self, body: Who, primary: Who | None = None) -> Orbit:
        """As `System.orbit`, with arrays of shape `(frames,)`, or `(frames, bodies)` for a list of bodies.

        Who makes up the primary is settled at the start. The elements are NaN once the body or its primary is gone.
        """
        x, _, v = self._inertial
        body, primary = primaries.by_id(body), primaries.by_id(primary)
        return primaries.measured(self._bodies, body, primary, self.times, self.masses, x, v)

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
        if group is not None:
            self._bodies.group(group)  # An unknown name is an error, and a group that has gone is NaN.
        x, v = self._inertial[::2] if inertial else (self.positions, self.velocities)
        values = np.full((len(self), *shape), np.nan)
        for frames, _, bodies in self._census.stretches():
            if group is None or group in bodies.groups:
                system = bodies.copy() if group is None else bodies.group(group)
                rows = self.ids.searchsorted(system.ids)
                for k in range(len(self))[frames]:
                    system.positions[:], system.velocities[:], system.time = x[k, rows], v[k, rows], self.times[k]
                    try:
                        values[k] = measure(system)
                    except InputError:
                        if not frames.start:  # Later on, too few bodies are left to measure.
                            raise
        return values

    def changes(self) -> dict[str, Array]:
        """The changes in energy, momentum and angular momentum since the first frame, scaled as in the report.

        Unlike the report's errors, they include what collisions and removals really changed.
        """
        if not len(self):
            raise InputError("The run kept no frames. Give `every` or `times`, or read run.report.")
        first = self._census.stretch(0, 1)
        weights, x, v = np.abs(first.system.masses), first.of(self._inertial[0])[0], first.of(self._inertial[2])[0]
        drift = totals.centre(weights, v)
        scales = Errors.scales(weights, x - totals.centre(weights, x), v - drift, drift, self._potential_energy[0])

        def turning(masses: Array, x: Array, v: Array) -> Array:
            about_centre = x - totals.centre(np.abs(masses), x)[:, None]
            return cast(Array, totals.angular_momentum(masses, about_centre, v - drift))

        series = {
            "energy": (self.energy(), scales.energy_scale),
            "momentum": (self._series(lambda masses, x, v: totals.momentum(masses, v - drift)), scales.momentum_scale),
            "angular momentum": (self._series(turning), scales.angular_momentum_scale),
        }
        with np.errstate(invalid="ignore", divide="ignore"):
            changes = {
                name: np.linalg.norm((values - values[0]).reshape(len(self), -1), axis=1) / scale
                for name, (values, scale) in series.items()
            }
            if orbital := self.orbital_energies():
                K, U = orbital
                changes["test particle"] = np.fmax.reduce(np.abs(K + U - K[0] - U[0]) / (K[0] + np.abs(U[0])), axis=1)
        return changes

    def rotating(self, a: Label, b: Label) -> Run:
        """The run seen from axes that turn with two bodies, about their centre of mass, with x pointing from a to b.

        The energies and momenta stay those of the fixed axes, in which they are conserved.
        """
        rows, final = (self.index(a), self.index(b)), self.final.copy()
        left, (x, v) = self.ids.searchsorted(final.ids), np.full((2, len(self) + 1, *self.positions.shape[1:]), np.nan)
        x[:-1], v[:-1], x[-1, left], v[-1, left] = self.positions, self.velocities, final.positions, final.velocities
        masses = np.full(x.shape[:2], np.nan)
        masses[:-1], masses[-1, left] = self.masses, final.masses
        with np.errstate(invalid="ignore", divide="ignore"):
            x, v = corotate(masses, x, v, *rows)
        if not np.isfinite(x[:, rows]).all():
            raise InputError(
                f"{mention((a, b))} give no direction to turn with. Name two bodies that stay, and stay apart."
            )
        turned = copy.copy(self)
        final.positions, final.velocities = x[-1, left], v[-1, left]
        turned.positions, turned.velocities, turned.final, turned.turning_with = x[:-1], v[:-1], final, (a, b)
        return turned

    def to_dataframe(self) -> pandas.DataFrame:
        """A row for each body in each frame, while it is there: time, id, name, mass, radius, position, velocity."""
        from periapse.engine.dataframe import to_dataframe

        return to_dataframe(self)

    def plot(
        self,
        kind: Literal["auto", "paths", "density", "bodies", "radii", "energy", "errors", "elements"] = "auto",
        *,
        ax: Axes | None = None,
        dim: int | None = None,
        file: str | PathLike[str] | None = None,
        frame: int | None = None,
        plane: str | None = None,
        group: str | Sequence[str] | None = None,
        extent: Sequence[float] | None = None,
        bodies: Who | None = None,
        primary: Who | None = None,
        elements: str | Sequence[str] | None = None,
    ) -> Any:
        """Draw the run, and return the Matplotlib axes. By default few bodies are paths, and many are a density.

        Many that collide are "bodies": discs of their true size, with the options of a density.

        Paths are drawn flat if the run keeps close to the x-y plane, unless `dim` or `ax` says otherwise. A density
        is of the last `frame`, on the `plane` "xy", of every `group` but halos, and over an `extent` (left, right,
        bottom, top) that holds most bodies, unless those say otherwise. With `file`, the picture is saved there and
        no window is involved.

        "elements" draws the orbits of `bodies` about a `primary` against time: a, e and the inclination, or the
        `elements` named. It returns a list of axes, one for each, unless a single name is given.
        """
        from periapse.display.elements import Panels
        from periapse.display.plot import plot
        from periapse.display.view import View

        view, panels = (
            View(plane, group, self.final._plain("extent", extent, LENGTH)),
            Panels(bodies, primary, elements),
        )
        return plot(self, kind, ax=ax, dim=dim, file=file, frame=frame, view=view, panels=panels)

    def animate(
        self,
        file: str | PathLike[str],
        kind: Literal["auto", "paths", "density", "bodies"] = "auto",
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
        from periapse.display.view import View

        view = View(plane, group, self.final._plain("extent", extent, LENGTH))
        return animate(self, file, kind, seconds=seconds, fps=fps, dim=dim, view=view)

    def view(
        self,
        *,
        export: str | PathLike[str] | None = None,
        port: int | None = None,
        browser: bool = True,
        block: bool | None = None,
    ) -> Viewer:
        """Replay the run in a browser, or inline in a notebook, or `export` it as one page that plays from disk.

        The other options are those of `System.view`.
        """
        from periapse.display.viewer import view_run

        return view_run(self, export=export, port=port, browser=browser, block=block)

    def __repr__(self) -> str:
        frames = f"{len(self)} frames by {self.report.method}"
        return f"<Run of {len(self._bodies)} bodies to t = {self.final.time:g}{suffix(self.units, TIME)}: {frames}>"
