"""Bodies at one time."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from periapse.model import checks, columns, rotation, structure, totals
from periapse.model.body import Body
from periapse.model.checks import Array
from periapse.model.errors import InputError, Label
from periapse.model.roster import Roster, with_room

if TYPE_CHECKING:
    from periapse.display.viewer import Viewer
    from periapse.model.scenario import Settings


class _Column:
    """One of a system's arrays, with a row for each body. Reading gives a view, and assigning checks the values."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, system: System, owner: type | None = None) -> Array:
        return self if system is None else system._columns[self.name][: system._roster.count]

    def __set__(self, system: System, value: ArrayLike) -> None:
        self.__get__(system)[...] = columns.rows(self.name, value, len(system), system.dim)


class System:
    """Bodies at one time, in 2D or 3D.

    `positions` and `velocities` are `(n, 2)` or `(n, 3)`; `masses` and `radii` are `(n,)`, or one number for all. What
    is left out is 0. A body of mass 0 is a test particle, which pulls on nothing. `softening` is Plummer's length.
    A `density` gives the masses from the radii, or the reverse. A `pinned` body stays where it is in a run.
    """

    masses = _Column()
    positions = _Column()
    velocities = _Column()
    radii = _Column()
    pinned = _Column()

    __slots__ = ("_G", "_columns", "_roster", "_softening", "_time")

    def __init__(
        self,
        masses: ArrayLike | None = None,
        positions: ArrayLike | None = None,
        velocities: ArrayLike | None = None,
        *,
        radii: ArrayLike | None = None,
        density: ArrayLike | None = None,
        pinned: ArrayLike | None = None,
        names: Sequence[str | None] | None = None,
        G: float = 1.0,
        softening: float = 0.0,
        time: float = 0.0,
        dim: int | None = None,
    ) -> None:
        given = {"masses": masses, "positions": positions, "velocities": velocities, "radii": radii, "pinned": pinned}
        shape = columns.shape_of(given, names)
        if dim is None:
            dim = shape[1] if len(shape) > 1 else 3
        if dim not in (2, 3):
            raise InputError(f"dim is {dim!r}. Give 2 or 3.")
        self.G, self.softening, self.time = G, softening, time
        self._roster = Roster()
        self._columns = columns.columns(given, density, shape[0], int(dim))
        self._roster.extend(shape[0], names)

    @property
    def G(self) -> float:
        return self._G

    @G.setter
    def G(self, G: float) -> None:
        self._G = checks.number("G", G)

    @property
    def softening(self) -> float:
        return self._softening

    @softening.setter
    def softening(self, softening: float) -> None:
        self._softening = checks.number("softening", softening, at_least=0)

    @property
    def time(self) -> float:
        return self._time

    @time.setter
    def time(self, time: float) -> None:
        self._time = checks.number("time", time)

    @property
    def dim(self) -> int:
        return int(self._columns["positions"].shape[1])

    @property
    def ids(self) -> NDArray[np.int64]:
        """A number for each body, which it keeps when others are added or removed."""
        return self._roster.ids

    @property
    def names(self) -> list[str | None]:
        return self._roster.names

    @property
    def groups(self) -> dict[str, NDArray[np.int64]]:
        """The rows of each named group. "A/disc" lies inside "A"."""
        return {name: np.arange(rows.start, rows.stop) for name, rows in self._roster.groups.items()}

    def __len__(self) -> int:
        return self._roster.count

    def __iter__(self) -> Iterator[Body]:
        return (Body(self, id) for id in self.ids.tolist())

    def __contains__(self, body: Body | Label) -> bool:
        if isinstance(body, Body):
            return body.system is self and body.id in self
        return self._roster.find(body) is not None

    def __getitem__(self, body: Body | Label) -> Body:
        return Body(self, int(self.ids[self.index(body)]))

    def index(self, body: Body | Label) -> int:
        """The row of a body, name or id in the arrays."""
        if isinstance(body, Body) and body.system is not self:
            raise InputError(f"{body!r} belongs to another system. To find it in this one, give its name or id.")
        return self._roster.row(body.id if isinstance(body, Body) else body)

    def label(self, row: int) -> Label:
        """The name of the body in this row, or else its id."""
        return self._roster.label(row)

    def add(
        self,
        name: str | None = None,
        *,
        mass: float | None = None,
        position: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
        radius: float | None = None,
        density: float | None = None,
        pinned: bool = False,
    ) -> Body:
        """Add one body: unless said otherwise a point with no mass, at rest at the origin."""
        mass = None if mass is None else checks.number("mass", mass)
        radius = None if radius is None else checks.number("radius", radius, at_least=0)
        if density is not None:
            density = checks.number("density", density, at_least=0)
            mass, radius = (
                float(one[0])
                for one in columns.columns({"masses": mass, "radii": radius}, density, 1, self.dim).values()
            )
        self._append(
            1,
            [name],
            masses=mass or 0.0,
            positions=0.0 if position is None else self._vector("position", position),
            velocities=0.0 if velocity is None else self._vector("velocity", velocity),
            radii=radius or 0.0,
            pinned=checks.flag("pinned", pinned),
        )
        return Body(self, int(self.ids[-1]))

    def add_many(
        self,
        masses: ArrayLike | None = None,
        positions: ArrayLike | None = None,
        velocities: ArrayLike | None = None,
        *,
        radii: ArrayLike | None = None,
        density: ArrayLike | None = None,
        pinned: ArrayLike | None = None,
        names: Sequence[str | None] | None = None,
    ) -> NDArray[np.int64]:
        """Add bodies from arrays, as the constructor takes them, and return their ids."""
        given = {"masses": masses, "positions": positions, "velocities": velocities, "radii": radii, "pinned": pinned}
        before, count = len(self), columns.shape_of(given, names)[0]
        self._append(count, names, **columns.columns(given, density, count, self.dim))
        return self.ids[before:].copy()

    def _vector(self, name: str, value: ArrayLike) -> Array:
        vector = checks.array(name, value)
        if vector.shape != (self.dim,):
            other = f", or start from System(dim={vector.size})" if vector.shape in ((2,), (3,)) else ""
            raise InputError(
                f"{name} is {vector.tolist()}, but this system is {self.dim}D. Give {self.dim} numbers{other}."
            )
        return vector

    def _append(self, count: int, names: Sequence[str | None] | None, **checked: ArrayLike) -> None:
        before = len(self)
        self._roster.extend(count, names)
        for name, rows in checked.items():
            self._columns[name] = with_room(self._columns[name], before + count)
            self._columns[name][before : before + count] = rows

    def remove(self, body: Body | Label) -> None:
        """Remove a body, given as itself, its name or its id."""
        row = self.index(body)
        self._columns = {name: np.delete(rows[: len(self)], row, axis=0) for name, rows in self._columns.items()}
        self._roster.remove(row)

    def rename(self, body: Body | Label, name: str | None) -> None:
        self._roster.rename(self.index(body), name)

    def __add__(self, other: System) -> System:
        """Both sets of bodies. Those of `other` keep their names and groups, and get new ids.

        A group whose name is taken gets a number: "plummer", "plummer 2".
        """
        if not isinstance(other, System):
            return NotImplemented
        for name in ("dim", "G", "softening", "time"):
            ours, theirs = getattr(self, name), getattr(other, name)
            if not math.isclose(ours, theirs, rel_tol=1e-15):
                way = "Make them agree" if name == "dim" else f"Give both the same {name}, as in b.{name} = a.{name}"
                raise InputError(f"These systems differ in {name}: {ours} and {theirs}. {way}, then add.")
        roster = self._roster.copy()
        roster.join(other._roster)
        both = {name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in self._columns}
        return self._with_bodies(roster, both)

    def _with_bodies(self, roster: Roster, arrays: dict[str, Array]) -> System:
        twin = object.__new__(type(self))
        twin._G, twin._softening, twin._time = self._G, self._softening, self._time
        twin._roster, twin._columns = roster, arrays
        return twin

    def copy(self) -> System:
        arrays = {name: columns.copied(rows[: len(self)]) for name, rows in self._columns.items()}
        return self._with_bodies(self._roster.copy(), arrays)

    __copy__ = copy

    def only(self, rows: NDArray[np.intp]) -> System:
        """A copy of the bodies in these rows, which must rise. They keep their ids, names and groups."""
        return self._with_bodies(
            self._roster.only(rows), {name: values.take(rows, axis=0) for name, values in self._columns.items()}
        )

    def names_of(self, ids: ArrayLike | None = None) -> dict[int, str]:
        return self._roster.names_of(ids)

    def _sharing(self, positions: Array, velocities: Array, time: float) -> System:
        """The same bodies elsewhere, with nothing copied. It must only be read."""
        shared = self._with_bodies(self._roster, self._columns | {"positions": positions, "velocities": velocities})
        shared._time = time
        return shared

    def _forget_motion(self) -> None:
        for name in ("positions", "velocities"):
            self._columns[name] = np.zeros(self._columns[name].shape)

    def grouped(self, name: str) -> System:
        """A copy whose bodies form one group. Groups within it become "name/inner"; one of every body is replaced."""
        grouped = self.copy()
        grouped._roster.wrap(name)
        return grouped

    def regrouped(self, paths: Sequence[str | None]) -> System:
        """A copy with new groups: for each body its innermost, such as "A/disc", or None."""
        regrouped = self.copy()
        regrouped._roster.regroup(paths)
        return regrouped

    def group(self, name: str) -> System:
        """A copy of one group's bodies, with their ids and names. Its groups are those within it, or else itself."""
        roster, rows = self._roster.part(name)
        return self._with_bodies(roster, {column: values[rows].copy() for column, values in self._columns.items()})

    def centred(self) -> System:
        """A copy whose centre of mass is at rest at the origin."""
        centred = self.copy()
        centred.positions -= totals.centre(self.masses, self.positions)
        centred.velocities -= totals.centre(self.masses, self.velocities)
        return centred

    def shifted(self, offset: ArrayLike) -> System:
        """A copy with a vector added to every position."""
        shifted = self.copy()
        shifted.positions += self._vector("offset", offset)
        return shifted

    def boosted(self, velocity: ArrayLike) -> System:
        """A copy with a vector added to every velocity."""
        boosted = self.copy()
        boosted.velocities += self._vector("velocity", velocity)
        return boosted

    def rotated(self, angle: float, axis: ArrayLike | None = None) -> System:
        """A copy turned about the origin, right-handed, in radians. `axis` is a vector, "x", "y" or by default "z"."""
        turn, rotated = rotation.matrix(angle, axis, self.dim), self.copy()
        np.matmul(self.positions, turn.T, out=rotated.positions)
        np.matmul(self.velocities, turn.T, out=rotated.velocities)
        return rotated

    def kinetic_energy(self) -> float:
        return float(totals.kinetic_energy(self.masses, self.velocities))

    def potential_energy(self) -> float:
        """Exact up to 20,000 massive bodies, and from the multipole method above."""
        from periapse.forces.evaluate import potential_energy

        return potential_energy(self)

    def energy(self) -> float:
        return self.kinetic_energy() + self.potential_energy()

    def momentum(self) -> Array:
        return totals.momentum(self.masses, self.velocities)

    def angular_momentum(self) -> Any:
        """About the origin: a vector in 3D, a number in 2D."""
        return totals.angular_momentum(self.masses, self.positions, self.velocities)

    def density_centre(self) -> Array:
        """The middle of the densest clump, which escapers and other clumps do not move."""
        return structure.density_centre(self.masses, self.positions)

    def lagrangian_radii(self, fractions: ArrayLike = structure.FRACTIONS) -> Array:
        """The radii about the density centre that hold these fractions of the mass."""
        return structure.lagrangian_radii(self.masses, self.positions, fractions)

    def virial_ratio(self) -> float:
        """2K/|W|, which is 1 in equilibrium. K is about the centre of mass, and W is Σ m x·a."""
        from periapse.forces.binding import virial_ratio

        return virial_ratio(self)

    def bound_mass(self) -> float:
        """The mass that is bound to the cluster at the density centre."""
        from periapse.forces.binding import bound_mass

        return bound_mass(self)

    def state_vector(self) -> Array:
        """All the positions, body by body, and then all the velocities: 18 numbers for three bodies in 3D."""
        return np.concatenate([self.positions, self.velocities], axis=None)

    def with_state(self, state: ArrayLike, time: float | None = None) -> System:
        """A copy with the positions and velocities of a state vector."""
        moved = self.copy()
        halves = checks.shaped("state", state, (2 * self.positions.size,)).reshape(2, len(self), self.dim)
        moved._columns["positions"], moved._columns["velocities"] = halves
        if time is not None:
            moved.time = time
        return moved

    def derivative(self, time: float | None = None, state: ArrayLike | None = None) -> Array:
        """The rate of change of a state vector, or of the system's own: `solve_ivp(system.derivative, span, state)`."""
        from periapse.forces.evaluate import accelerations

        moved = self if state is None else self.with_state(state, time)
        return np.where(self.pinned[:, None], 0.0, [moved.velocities, accelerations(moved)]).ravel()

    def view(
        self, *, port: int | None = None, browser: bool = True, block: bool | None = None, **settings: Unpack[Settings]
    ) -> Viewer:
        """Watch and play with a copy in a browser, under the settings of `simulate`.

        Args:
            port: By default any that is free.
            browser: Open the page, and not only print its address.
            block: Return only when the tab is closed, or at Ctrl-C. It is the default outside a notebook.
        """
        from periapse.display.viewer import view_live

        return view_live(self, settings, port=port, browser=browser, block=block)

    def __repr__(self) -> str:
        softening = f", softening {self.softening:g}" if self.softening else ""
        bodies = "1 body" if len(self) == 1 else f"{len(self)} bodies"
        return f"<System of {bodies} in {self.dim}D at t = {self.time:g}, G = {self.G:g}{softening}>"
