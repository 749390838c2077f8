"""What a body's orbit is about: placing new bodies on orbits, and measuring those of others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from periapse.model import kepler, quantities
from periapse.model.body import Body
from periapse.model.checks import Array
from periapse.model.errors import InputError, Label, mention
from periapse.model.orbit import ROUNDING, Orbit

if TYPE_CHECKING:
    from periapse.model.system import System

Who = Body | Label | Sequence[Body | Label] | NDArray[np.int64]
"""One body or several."""
Rows = NDArray[np.intp]


def is_several(who: Any) -> bool:
    return isinstance(who, list | tuple | range) or np.ndim(who) > 0


def by_id(who: Any) -> Any:
    """A `Body` belongs to one system, and its id also serves in that system's runs."""
    return quantities.each(who, lambda one: one.id if isinstance(one, Body) else one)


def rows_of(system: System, who: Any) -> Rows:
    return np.array([system.index(one) for one in (who if is_several(who) else [who])], np.intp)


def heaviest(system: System, besides: Any) -> int:
    """Its row, which is not among these."""
    free = np.delete(np.arange(len(system)), besides)
    if not len(free):
        raise InputError("No body is left to be the primary. Add one, or name it with `primary`.")
    return int(free[system.masses[free].argmax()])


def is_interior(system: System, primary: Who | None) -> bool:
    return isinstance(primary, str) and primary == "interior" and primary not in system


def members(system: System, primary: Who | None, orbiting: Rows) -> Rows:
    """The rows that make up the primary, with the heaviest first. For "interior", that one alone."""
    if primary is None or is_interior(system, primary):
        return np.array([heaviest(system, orbiting)])
    rows = np.unique(rows_of(system, primary))
    if not len(rows):
        raise InputError('primary is empty. Give a body, a list of bodies, or "interior".')
    for row in np.intersect1d(rows, orbiting)[:1]:
        raise InputError(f"{mention([system.label(row)])} is given as its own primary. Name other bodies.")
    return rows[np.argsort(-system.masses[rows], kind="stable")]


def _outward(system: System, centre: int) -> tuple[Rows, Array]:
    """The other massive bodies in order of their distance from this one, and those distances."""
    rows = np.setdiff1d(np.flatnonzero(system.masses), centre)
    distances = np.linalg.norm(system.positions[rows] - system.positions[centre], axis=-1)
    order = distances.argsort(kind="stable")
    return rows[order], distances[order]


def _mu(system: System, rows: Rows, primary_mass: Any, mass: Any) -> Array:
    """A pinned primary does not recoil, so there the body's own mass does not count."""
    μ = np.asarray(system.G * (primary_mass + (not system.pinned[rows].all()) * mass))
    if (μ <= 0).any():
        raise InputError(
            f"Nothing can orbit {mention(map(system.label, rows[:3]))}, because G × mass is {np.nanmin(μ):g}. "
            "Give the primary a mass, or name another."
        )
    return μ


def _running_centres(masses: Array, states: Array) -> tuple[Array, Array]:
    """The mass of the first body, the first two and so on, and their centres' offsets from the first body.

    The bodies are along the last axis of `masses`. One that is gone counts for nothing.
    """
    total = np.nancumsum(masses, axis=-1)
    moments = np.nancumsum(masses[..., None] * (states - states[..., :1, :]), axis=-2)
    return total, moments / np.where(total == 0, 1, total)[..., None]


def _states(system: System, x: Array, v: Array, rows: Rows) -> Array:
    """A pinned body is at rest, as it is in a run, whatever its velocity says."""
    return np.concatenate([x[..., rows, :], np.where(system.pinned[rows, None], 0, v[..., rows, :])], axis=-1)


def measured(system: System, body: Who, primary: Who | None, time: Any, masses: Array, x: Array, v: Array) -> Orbit:
    """From the arrays of the system, or of a run that starts with it, which have the frames as their first axis."""
    orbiting = rows_of(system, body)
    rows = members(system, primary, orbiting)
    last = np.full(len(orbiting), len(rows) - 1)
    if is_interior(system, primary):
        others, distances = _outward(system, rows[0])
        last = distances.searchsorted(np.linalg.norm(system.positions[orbiting] - system.positions[rows], axis=-1))
        rows = np.append(rows, others[: last.max(initial=0)])
    states, own, mass = _states(system, x, v, rows), _states(system, x, v, orbiting), masses[..., orbiting]
    total, offsets = _running_centres(masses[..., rows], states)
    total, relative = total[..., last], own - states[..., :1, :] - offsets[..., last, :]
    μ = _mu(system, rows, np.where(np.isnan(relative[..., 0]), np.nan, total), mass)

    d, u = (np.pad(half, [(0, 0)] * μ.ndim + [(0, 3 - system.dim)]) for half in np.split(relative, 2, axis=-1))
    with np.errstate(divide="ignore", invalid="ignore"):
        # A moon's place is rounded on the scale of its planet's orbit.
        r, (place, motion) = np.linalg.norm(d, axis=-1), np.split(np.abs(own), 2, axis=-1)
        noise = ROUNDING + 2.0**-51 * (place.max(axis=-1) / r + motion.max(axis=-1) * np.sqrt(r / μ))
        elements = kepler.elements(d, u, μ, np.asarray(time)[..., None], noise)
        bound = np.isfinite(elements["period"])
        elements["hill_radius"] = np.where(bound, elements["a"] * np.cbrt(mass / (3 * total)), np.nan)
    which: Any = slice(None) if is_several(body) else 0
    elements = {name: np.where(r > 0, value, np.nan)[..., which] for name, value in elements.items()}
    return Orbit._measured(elements, (d[..., which, :], u[..., which, :], μ[..., which]), system.units)


def count_of(orbit: Any, primary: Who | None, *vectors: Any) -> int | None:
    """How many bodies the `orbit` given to `add` or `add_many` is for, if it says."""
    if orbit is None:
        if primary is not None:
            raise InputError("`primary` is what an orbit is about. Give `orbit` too, or leave it out.")
        return None
    if not isinstance(orbit, Orbit):
        raise InputError(f"orbit is {orbit!r}. Give one such as periapse.Orbit(a=1, e=0.1).")
    if any(vector is not None for vector in vectors):
        raise InputError("An orbit settles the position and the velocity. Give either it or them.")
    if len(orbit.shape) > 1:
        raise InputError(f"The orbit's arrays have shape {orbit.shape}. Give one value for each body, in a flat list.")
    return orbit.shape[0] if orbit.shape else None


def placed(system: System, orbit: Orbit, primary: Who | None, masses: Array) -> tuple[Array, Array]:
    """The positions and velocities of new bodies with these masses. The primary does not move to make up for them."""
    rows, dim = members(system, primary, np.zeros(0, np.intp)), system.dim
    states = _states(system, system.positions, system.velocities, rows)

    def relative(primary_mass: Any) -> Array:
        x, v = orbit._state(_mu(system, rows, primary_mass, masses), system.time, system.units)
        if x[:, dim:].any() or v[:, dim:].any():
            raise InputError(
                "The orbit is inclined, but this system is 2D. Give an inclination of 0, or π for a clockwise orbit, "
                "or start from System(dim=3)."
            )
        return np.concatenate([x[:, :dim], v[:, :dim]], axis=1)

    total, offsets = _running_centres(system.masses[rows], states)
    new = offsets[-1] + relative(total[-1])
    if is_interior(system, primary):
        others, distances = _outward(system, rows[0])
        old = _states(system, system.positions, system.velocities, others) - states[0]
        distances = np.append(np.linalg.norm(new[:, :dim], axis=1), distances)
        new = _jacobi(total[-1], np.append(masses, system.masses[others]), distances, old, relative)
    return states[0, :dim] + new[:, :dim], states[0, dim:] + new[:, dim:]


def _jacobi(central: float, masses: Array, distances: Array, old: Array, relative: Any) -> Array:
    """The states of new bodies from the central one, each on an orbit about all that are nearer to it, new or old.

    `masses` and `distances` list the new bodies and then the old. `relative` gives states from the primaries' masses.
    """
    count, order = len(masses) - len(old), distances.argsort(kind="stable")
    order = order[masses[order] != 0]
    inside, totals = distances[order].searchsorted(distances[:count]), np.cumsum([central, *masses[order]])
    new, centres = relative(totals[inside]), np.zeros((len(totals), old.shape[1]))
    for k, row in enumerate(order):
        state = centres[inside[row]] + new[row] if row < count else old[row - count]
        centres[k + 1] = centres[k] + masses[row] / totals[k + 1] * (state - centres[k])
    return np.asarray(centres[inside] + new)
