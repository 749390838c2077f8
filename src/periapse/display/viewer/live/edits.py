"""What the page's changes do to a simulation."""

import dataclasses
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from periapse import methods
from periapse.contacts.rules import Bounce, Box, Collisions, Merge, corners, reversible
from periapse.display.viewer import messages
from periapse.display.viewer.stage import Stage
from periapse.engine.choice import MOST_FOR_GAUSS, usual_radius
from periapse.engine.settings import suggested_dt
from periapse.engine.steered import Steered
from periapse.forces.evaluate import accelerations
from periapse.model import totals
from periapse.model.checks import Array
from periapse.model.errors import InputError
from periapse.model.scenario import Settings
from periapse.model.system import System

_PRESETS = {"Pebble": (0.007, 1e-5), "Planet": (0.025, 0.01), "Star": (0.08, 1.0)}
"""The radius and the mass, as shares of the system's."""
_STEPS_A_SECOND = 200
"""For a fixed step, if nothing pulls."""


def apply(change: messages.Change, simulation: Steered, stage: Stage, first_collisions: Collisions | None) -> None:
    if isinstance(change, messages.Set):
        _set(change, simulation, stage, first_collisions)
        return
    with simulation.edit() as system:
        match change:
            case messages.Throw():
                add(change.body, system, stage)
                if not _fit(system.positions[-1:], system.radii[-1:], system, simulation.rules.walls).all():
                    raise InputError("There is no room for it there. Start the throw well inside the walls.")
            case messages.Spray():
                _spray(change, system, stage, simulation.rules.walls)
            case messages.Edit():
                _edit(change, system)
            case messages.Delete():
                system.remove(change.id)


def presets(stage: Stage) -> list[dict[str, Any]]:
    def density(radius: float, mass: float) -> float:
        return mass / System(dim=stage.dim).add(radius=radius, density=1).mass

    sizes = {name: (float(f"{size * stage.length:.2g}"), mass * stage.mass) for name, (size, mass) in _PRESETS.items()}
    return [
        {"name": name, "radius": size[0], "density": float(f"{density(*size):.3g}")} for name, size in sizes.items()
    ]


def add(body: messages.NewBody, system: System, stage: Stage) -> int:
    x, v = stage.position(body.position), stage.velocity(body.velocity)
    return system.add(position=x, velocity=v, radius=body.radius, density=body.density).id


def _edit(edit: messages.Edit, system: System) -> None:
    body = system[edit.id]
    if edit.name is not None:
        body.name = edit.name.strip() or None
    for name in ("mass", "radius", "pinned"):
        if (value := getattr(edit, name)) is not None:
            setattr(body, name, value)
    for vector, given in ((body.position, edit.position), (body.velocity, edit.velocity)):
        vector[:] = [old if new is None else new for old, new in zip(vector, given, strict=False)]


def _spray(spray: messages.Spray, system: System, stage: Stage, walls: Box | None) -> None:
    """Each has room of its own, so that none starts inside another."""
    body, middle = spray.body, stage.position(spray.body.position)
    rng = np.random.default_rng([len(system), *system.ids[-1:]])
    reach = max(spray.spread * stage.length, 2.5 * body.radius * math.sqrt(spray.count))
    angle, distance = rng.uniform(0, math.tau, spray.count), reach * np.sqrt(rng.uniform(size=spray.count))
    offsets = np.column_stack([np.cos(angle), np.sin(angle), rng.normal(0, 0.15, spray.count)]) * distance[:, None]
    x, radii = middle + offsets[:, : system.dim], body.radius * rng.uniform(0.7, 1.3, spray.count)
    near = np.linalg.norm(system.positions - middle, axis=1) < 2 * (reach + body.radius) + system.radii
    taken, sizes, free = np.concatenate([system.positions[near], x]), np.append(system.radii[near], radii), []
    for k, before in enumerate(range(len(taken) - len(x), len(taken))):
        if (np.linalg.norm(taken[:before] - x[k], axis=1) > sizes[:before] + radii[k]).all():
            free.append(k)
    kept = np.intersect1d(free, np.flatnonzero(_fit(x, radii, system, walls))).astype(int)
    x, radii = x[kept], radii[kept]
    pulled = spray.orbiting and system.G and system.masses.any() and len(x)
    v = _circling(system, x) if pulled else np.broadcast_to(stage.velocity(body.velocity), x.shape)
    system.add_many(None, x, v, radii=radii, density=body.density)


def _fit(x: Array, radii: Array, system: System, walls: Box | None) -> NDArray[np.bool_]:
    low, high = (-np.inf, np.inf) if walls is None else corners(walls, system)
    return np.asarray(((low < x - radii[:, None]) & (x + radii[:, None] < high)).all(axis=1))


def _circling(system: System, x: Array) -> Array:
    """Velocities that balance the pull toward the centre of mass, in the sense in which the system turns."""
    weights, padding = np.abs(system.masses), ((0, 0), (0, 3 - system.dim))
    centre, drift = totals.centre(weights, system.positions), totals.centre(weights, system.velocities)
    probes = system.copy()
    probes.add_many(positions=x)
    pull, d = accelerations(probes)[len(system) :], x - centre
    turning = np.ravel(totals.angular_momentum(weights, system.positions - centre, system.velocities - drift))[-1]
    along = np.cross([0, 0, -1 if turning < 0 else 1], np.pad(d, padding))[:, : system.dim]
    along /= np.linalg.norm(along, axis=1, keepdims=True).clip(min=np.finfo(float).tiny)
    return np.asarray(drift + along * np.sqrt(np.maximum(-np.vecdot(pull, d), 0))[:, None])


def panel(simulation: Steered) -> dict[str, Any]:
    """The settings, under the names that `Set` has for them. A function of the user's shows as null."""
    collisions, method = simulation.rules.collisions, simulation.settings.get("method") or "auto"
    restitution = getattr(collisions, "restitution", None)
    return {
        "G": simulation.G,
        "softening": simulation.softening,
        "collisions": {type(None): "none", Bounce: "bounce", Merge: "merge"}.get(type(collisions)),
        "restitution": None if restitution is None or callable(restitution) else float(restitution),
        "method": method.lower() if isinstance(method, str) else method.name,
        "dt": simulation.rules.method.dt and float(simulation.rules.method.dt),
    }


def _set(change: messages.Set, simulation: Steered, stage: Stage, first_collisions: Collisions | None) -> None:
    settings, system = Settings(), simulation.system
    constants = {name: value for name in ("G", "softening") if (value := getattr(change, name)) is not None}
    for name, value in constants.items():
        setattr(system, name, value)
    collisions = simulation.rules.collisions
    if change.collisions in ("none", "merge"):
        settings["collisions"], collisions = change.collisions, Merge() if change.collisions == "merge" else None
    elif change.collisions or change.restitution is not None:
        # A scene's sun absorbs again when its particles bounce again.
        rule = next(rule for rule in (collisions, first_collisions, Bounce()) if isinstance(rule, Bounce))
        settings["collisions"] = collisions = dataclasses.replace(
            rule,
            restitution=rule.restitution if change.restitution is None else change.restitution,
            absorbers=[id for id in rule.absorbers if id in system],
        )
    if simulation.direction < 0 and not reversible(collisions, None):
        raise InputError("This run goes backward, and only bounces that lose nothing can be run that way.")
    if change.method is not None:
        name = change.method
        if name in ("gauss", "wisdom-holman") and np.count_nonzero(system.masses) > MOST_FOR_GAUSS:
            raise InputError(f"{name} is too slow to watch for over {MOST_FOR_GAUSS:,} massive bodies. Use leapfrog.")
        paces_itself = name == "wisdom-holman" or (
            name == "leapfrog" and (system.softening or (collisions and usual_radius(system)))
        )
        settings["method"], settings["dt"] = name, change.dt
        if change.dt is None and name in methods.BY_NAME and not (methods.BY_NAME[name].adaptive or paces_itself):
            longest = float(f"{abs(stage.pace) / _STEPS_A_SECOND:.1g}")
            settings["dt"] = min(suggested_dt(system) or longest, longest)
    with simulation.edit(**settings) as edited:
        for name, value in constants.items():
            setattr(edited, name, value)
