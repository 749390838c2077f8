"""Bodies at one time."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from periapse.model import checks, columns, primaries, quantities, rotation, structure, totals
from periapse.model.body import Body
from periapse.model.checks import Array
from periapse.model.errors import InputError, Label
from periapse.model.orbit import Orbit
from periapse.model.primaries import Who
from periapse.model.quantities import LENGTH, MASS, OF_G, SPEED, TIME, Dimension
from periapse.model.roster import Roster, with_room
from periapse.model.units import Units, UnitsLike, asked_units, starting_G, suffix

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
        value = system._plain(self.name, value, columns.DIMENSIONS[self.name])
        self.__get__(system)[...] = columns.rows(self.name, value, len(system), system.dim)


class System:
    """Bodies at one time, in 2D or 3D.

    `positions` and `velocities` are `(n, 2)` or `(n, 3)`; `masses` and `radii` are `(n,)`, or one number for all. What
    is left out is 0. A body of mass 0 is a test particle, which pulls on nothing. `softening` is Plummer's length.
    A `density` gives the masses from the radii, or the reverse. A `pinned` body stays where it is in a run.

    G is 1, unless `units` such as "au yr Msun" or "SI" set it. With units, any number may be an astropy quantity.
    """

    masses = _Column()
    positions = _Column()
    velocities = _Column()
    radii = _Column()
    pinned = _Column()

    __slots__ = ("_G", "_columns", "_roster", "_softening", "_time", "_units")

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
        G: float | None = None,
        units: UnitsLike | None = None,
        softening: float = 0.0,
        time: float = 0.0,
        dim: int | None = None,
    ) -> None:
        self._units = None if units is None else asked_units(units)
        given = columns.plain(self._units, masses, positions, velocities, radii, pinned)
        shape = columns.shape_of(given, names)
        if dim is None:
            dim = shape[1] if len(shape) > 1 else 3
        if dim not in (2, 3):
            raise InputError(f"dim is {dim!r}. Give 2 or 3.")
        self.G, self.softening, self.time = starting_G(G, self._units), softening, time
        self._roster = Roster()
        self._columns = columns.columns(given, density, shape[0], int(dim), self._units)
        self._roster.extend(shape[0], names)

    def _plain(self, name: str, value: Any, dimension: Dimension) -> Any:
        return quantities.plain(name, value, dimension, self._units)

    def _number(self, name: str, value: Any, dimension: Dimension, *, at_least: float = -math.inf) -> float:
        return checks.number(name, self._plain(name, value, dimension), at_least=at_least)

    @property
    def units(self) -> Units | None:
        """Assigning says what the numbers of a system with no units are in, and sets G. `to` converts them."""
        return self._units

    @units.setter
    def units(self, units: UnitsLike | None) -> None:
        new = None if units is None else asked_units(units)
        if new and self._units and new != self._units:
            raise InputError(
                f'This system is in {self._units}. To convert it, call system.to("{new}"). To keep its numbers and '
                "give them a new meaning, first set system.units = None."
            )
        if new and not self._units:
            self._G = new.G
        self._units = new

    def to(self, units: UnitsLike) -> System:
        """A copy in other units, with its radii, softening, time and G converted too."""
        old, new, twin = self._units, asked_units(units), self.copy()
        if old is None:
            raise InputError(f'This system has no units to convert from. Say what they are: system.units = "{new}".')
        twin._units = new
        for name, dimension in (columns.DIMENSIONS | {"softening": LENGTH, "time": TIME}).items():
            if any(dimension):
                setattr(twin, name, getattr(self, name) * old.factor(dimension, new))
        twin.G = self.G if new == old else self.G / old.G * new.G
        return twin

    @property
    def G(self) -> float:
        return self._G

    @G.setter
    def G(self, G: float) -> None:
        self._G = self._number("G", G, OF_G)

    @property
    def softening(self) -> float:
        return self._softening

    @softening.setter
    def softening(self, softening: float) -> None:
        self._softening = self._number("softening", softening, LENGTH, at_least=0)

    @property
    def time(self) -> float:
        return self._time

    @time.setter
    def time(self, time: float) -> None:
        self._time = self._number("time", time, TIME)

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
        orbit: Orbit | None = None,
        primary: Who | None = None,
        radius: float | None = None,
        density: float | None = None,
        pinned: bool = False,
    ) -> Body:
        """Add one body: unless said otherwise a point with no mass, at rest at the origin.

        An `orbit` takes the place of the position and velocity. Its `primary` is as for the method `orbit`.
        """
        if (count := primaries.count_of(orbit, primary, position, velocity)) not in (None, 1):
            raise InputError(f"The orbit has elements for {count} bodies. Give it to add_many.")
        mass = None if mass is None else self._number("mass", mass, MASS)
        radius = None if radius is None else self._number("radius", radius, LENGTH, at_least=0)
        if density is not None:
            density = self._number("density", density, (-self.dim, 0, 1), at_least=0)
            mass, radius = (
                float(one[0])
                for one in columns.columns({"masses": mass, "radii": radius}, density, 1, self.dim, None).values()
            )
        if orbit is not None:
            (position,), (velocity,) = primaries.placed(self, orbit, primary, np.array([mass or 0.0]))
        self._append(
            1,
            [name],
            masses=mass or 0.0,
            positions=0.0 if position is None else self._vector("position", position, LENGTH),
            velocities=0.0 if velocity is None else self._vector("velocity", velocity, SPEED),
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
        orbit: Orbit | None = None,
        primary: Who | None = None,
    ) -> NDArray[np.int64]:
        """Add bodies from arrays, as the constructor takes them or as an `orbit` of arrays, and return their ids."""
        given = columns.plain(self._units, masses, positions, velocities, radii, pinned)
        before, count = len(self), primaries.count_of(orbit, primary, positions, velocities)
        if count is None:
            count = max(columns.shape_of(given, names)[0], int(orbit is not None))
        made = columns.columns(given, density, count, self.dim, self._units)
        if orbit is not None:
            made["positions"], made["velocities"] = primaries.placed(self, orbit, primary, made["masses"])
        self._append(count, names, **made)
        return self.ids[before:].copy()

    def _vector(self, name: str, value: ArrayLike, dimension: Dimension) -> Array:
        vector = checks.array(name, self._plain(name, value, dimension))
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

        A group whose name is taken gets a number: "plummer", "plummer 2". If both have units, the sum is in
        those of the first.
        """
        if not isinstance(other, System):
            return NotImplemented
        if self._units and other._units:
            other = other.to(self._units)
        elif (units := self._units or other._units) and not math.isclose(self.G, other.G, rel_tol=1e-15):
            raise InputError(
                f"One of these systems is in {units}, and the other has no units. Set its units, then add."
            )
        for name in ("dim", "G", "softening", "time"):
            ours, theirs = getattr(self, name), getattr(other, name)
            if not math.isclose(ours, theirs, rel_tol=1e-15):
                way = "Make them agree" if name == "dim" else f"Give both the same {name}, as in b.{name} = a.{name}"
                raise InputError(f"These systems differ in {name}: {ours} and {theirs}. {way}, then add.")
        roster = self._roster.copy()
        roster.join(other._roster)
        both = {name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in self._columns}
        joined = self._with_bodies(roster, both)
        joined._units = self._units or other._units
        return joined

    def _with_bodies(self, roster: Roster, arrays: dict[str, Array]) -> System:
        twin = object.__new__(type(self))
        twin._G, twin._softening, twin._time, twin._units = self._G, self._softening, self._time, self._units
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
        shifted.positions += self._vector("offset", offset, LENGTH)
        return shifted

    def boosted(self, velocity: ArrayLike) -> System:
        """A copy with a vector added to every velocity."""
        boosted = self.copy()
        boosted.velocities += self._vector("velocity", velocity, SPEED)
        return boosted

    def rotated(self, angle: float, axis: ArrayLike | None = None) -> System:
        """A copy turned about the origin, right-handed, in radians. `axis` is a vector, "x", "y" or by default "z"."""
        turn, rotated = rotation.matrix(angle, axis, self.dim), self.copy()
        np.matmul(self.positions, turn.T, out=rotated.positions)
        np.matmul(self.velocities, turn.T, out=rotated.velocities)
        return rotated

    def orbit(self, body: Who, primary: Who | None = None) -> Orbit:
        """The osculating elements of a body, or arrays of them for a list of bodies.

        The `primary` is the heaviest other body unless named. A list stands for its centre of mass. "interior" gives
        Jacobi elements, about the heaviest other body together with all that are nearer to it than this one is.
        """
        return primaries.measured(self, body, primary, self.time, self.masses, self.positions, self.velocities)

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

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a .toml, .csv or .json file, or a GADGET snapshot (.hdf5 or .h5), which `load` reads back.

        Any file of that name is replaced in one step. A saved run is replaced only with `overwrite`.
        """
        from periapse.formats.saving import save

        save(self, path, overwrite=overwrite)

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
        units, time = self._units, f"{self.time:g}{suffix(self._units, TIME)}"
        scale = f", in {units}" * bool(units) + f", G = {self.G:g}" * (not units or self.G != units.G)
        return f"<System of {bodies} in {self.dim}D at t = {time}{scale}{softening}>"
