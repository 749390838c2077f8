"""From a scenario's rules and a user's keywords to what the engine runs."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar, cast

from periapse import methods
from periapse.contacts.rules import (
    MOST_LOGGED,
    Bounce,
    Box,
    Collisions,
    Merge,
    asked_collisions,
    asked_walls,
    check_bodies,
)
from periapse.engine.choice import automatic_method, usual_radius
from periapse.engine.recorder import checked_times
from periapse.events.base import Event
from periapse.forces.base import Force, Gravity
from periapse.forces.choice import asked_gravity, chosen_gravity
from periapse.forces.evaluate import greatest_tide
from periapse.forces.field import Field
from periapse.methods.base import Method
from periapse.methods.paced import PacedLeapfrog
from periapse.methods.wisdom_holman.choice import obstacle
from periapse.model import checks
from periapse.model.errors import InputError
from periapse.model.scenario import Scenario, Settings, plain_settings
from periapse.model.system import System

_NAMES = tuple(Settings.__annotations__)
_ALTERNATIVES = (("until", "steps"), ("every", "times"))
Item = TypeVar("Item")


class Rules(NamedTuple):
    """The settings that decide a trajectory and its log, and the threads that work on it."""

    method: Method
    reason: str
    gravity: Gravity | None
    """As asked, or None for the automatic choice, which is made anew after an edit."""
    forces: tuple[Force, ...]
    collisions: Collisions | None
    walls: Box | None
    events: tuple[Event, ...]
    threads: int | None

    @property
    def most_logged(self) -> int:
        return int(getattr(self.collisions, "most_logged", MOST_LOGGED))


def merged(rules: Settings, keywords: Settings) -> Settings:
    """Keywords override the rules, and an end or a choice of frames replaces one of either kind."""
    result, given = ({name: value for name, value in part.items() if value is not None} for part in (rules, keywords))
    for name in (*rules, *keywords):
        if name in ("G", "softening"):
            raise InputError(
                f"{name} belongs to the system, not to a run. Set system.{name}, or scenario.system.{name}."
            )
        if name not in _NAMES:
            raise checks.unknown("setting", name, _NAMES)
    for one, other in _ALTERNATIVES:
        if any(one in part and other in part for part in (given, result)):
            raise InputError(f"Both `{one}` and `{other}` are given. Give one of them.")
        if one in given or other in given:
            result.pop(one, None)
            result.pop(other, None)
    if "save" in given:  # Leave to replace one file is not leave to replace another.
        result.pop("overwrite", None)
    if "times" in given and len(checked_times(given["times"])) and not ("until" in given or "steps" in given):
        result.pop("until", None)  # The run ends at the last of them.
        result.pop("steps", None)
    return cast(Settings, result | given)


def resolve(source: System | Scenario, keywords: Settings) -> tuple[System, Settings, Rules]:
    if isinstance(source, System):
        source = Scenario(source)
    if not isinstance(source, Scenario):
        raise InputError(
            f"Give a System or a Scenario, not a {type(source).__name__}. periapse.load reads a file or a scene's name."
        )
    source = dataclasses.replace(source, settings=plain_settings(source.settings, source.system.units))
    keywords = plain_settings(keywords, source.system.units)
    settings = merged(source.settings, keywords)
    threads = checks.whole("threads", settings["threads"], at_least=1) if "threads" in settings else None
    gravity = asked_gravity(settings.get("gravity"))
    forces = _listed("forces", settings.get("forces"), Force)  # type: ignore[type-abstract]
    if any(isinstance(force, Gravity) for force in forces):
        raise InputError("forces holds the bodies' own gravity, which would count twice. Give that as gravity=.")

    forces = tuple(force.bound_to(source.system) for force in forces)

    collisions, walls = asked_collisions(settings.get("collisions"), source.system), asked_walls(settings.get("walls"))
    check_bodies(source.system, collisions, walls)

    given = keywords.get("method")
    method, reason = _method(source.system, settings, keywords, gravity, forces, collisions, walls is not None)
    if given is None and source.settings.get("method") not in (None, "auto"):
        reason = "the scenario's rule"
    if not method.takes_velocity_forces and any(force.depends_on_velocity for force in forces):
        raise InputError(f'{method.name} cannot honour a force that depends on velocity. Use method="gauss" or "rk4".')

    steps, dt = settings.get("steps"), source.settings.get("dt")
    if method.adaptive and given is not None and steps is not None and dt and keywords.get("steps") is None:
        # The scenario's count of its own fixed steps is a length of time.
        del settings["steps"]
        settings["until"] = source.system.time + steps * dt
    if (until := settings.get("until")) is not None:
        settings["until"] = source.end(until, method)
    events = _listed("events", settings.get("events"), Event)  # type: ignore[type-abstract]
    events = tuple(event.bound_to(source.system) for event in events)
    return source.system, settings, Rules(method, reason, gravity, forces, collisions, walls, events, threads)


def standing(rules: Rules, settings: Settings, system: System) -> Settings:
    """The settings without their events, with the forces as they are bound, and with the absorbers that are left."""
    collisions = rules.collisions
    if isinstance(collisions, Bounce):
        collisions = dataclasses.replace(collisions, absorbers=[id for id in collisions.absorbers if id in system])
    return settings | Settings(collisions=collisions, events=None, forces=list(rules.forces) or None)


def revised(rules: Rules, settings: Settings, system: System, changes: Settings) -> tuple[Settings, Rules]:
    """The settings and the rules after an edit. An automatic method is chosen anew."""
    events = tuple(event.edited(system) for event in rules.events)
    if changes.get("events") is not None:
        raise InputError("An edit cannot change the events, which have one log. Start a Simulation of this system.")
    if changes:
        settings = standing(rules, settings, system)
        if changes.get("method") is not None:
            settings |= Settings(dt=None, tolerance=None)
        _, settings, new = resolve(Scenario(system, settings), changes)
        same = changes.get("method") is None and new.method.name == rules.method.name
        return settings, new._replace(events=events, reason=rules.reason if same else new.reason)
    check_bodies(system, rules.collisions, rules.walls)
    given, rules = settings.get("method") or "auto", rules._replace(events=events)
    name = given.lower() if isinstance(given, str) else given.name
    if name not in ("auto", methods.WisdomHolman.name):
        return settings, rules
    walled = rules.walls is not None
    method, reason = _method(system, settings, Settings(), rules.gravity, rules.forces, rules.collisions, walled)
    return settings, rules._replace(method=method, reason=reason)


def suggested_dt(system: System, gravity: Gravity | None = None) -> float | None:
    """A step that suits the quickest pair as it is now. None if nothing pulls."""
    tide = greatest_tide(Field(system, chosen_gravity(gravity, system)[0]))
    return float(f"{0.01 / math.sqrt(tide):.1g}") if tide else None


def _listed(name: str, items: Sequence[Item] | None, kind: type[Item]) -> tuple[Item, ...]:
    if items is None:
        return ()
    if not isinstance(items, list | tuple) or not all(isinstance(item, kind) for item in items):
        raise InputError(f"{name} is {items!r}. Give a list of objects from periapse.{name}.")
    return tuple(items)


def _method(
    system: System,
    settings: Settings,
    keywords: Settings,
    gravity: Gravity | None,
    forces: Sequence[Force],
    collisions: Collisions | None,
    walled: bool,
) -> tuple[Method, str]:
    radius = 0.0 if collisions is None else usual_radius(system)
    given, reason = settings.get("method", "auto"), "as asked"
    name = given.lower() if isinstance(given, str) else None
    if name == "auto":
        drag = any(force.depends_on_velocity for force in forces)
        name, reason = automatic_method(system, gravity, tolerance="tolerance" in settings, drag=drag, radius=radius)
    if not isinstance(given, Method) and name not in methods.BY_NAME:
        raise checks.unknown("method", given, ["auto", *methods.BY_NAME])
    method = given if isinstance(given, Method) else methods.BY_NAME[str(name)]()

    if keywords.get("tolerance") is not None and not hasattr(method, "tolerance"):
        raise InputError(f"{method.name} has a fixed step and takes no tolerance. Set its accuracy with dt.")
    changes: dict[str, Any] = {}
    for name in ("dt", "tolerance"):
        # A method given as an object outranks a scenario, as any keyword does.
        outranks = method is keywords.get("method") and getattr(method, name, None) is not None
        value = (keywords if outranks else settings).get(name)
        if value is not None and hasattr(method, name):
            changes[name] = value
    if changes:
        method = dataclasses.replace(method, **changes)
    if method.dt is None and type(method) is methods.Leapfrog and (system.softening or radius):
        return PacedLeapfrog(radius=radius, bounces=radius > 0 and not isinstance(collisions, Merge)), reason
    if isinstance(method, methods.WisdomHolman):
        absorbers = (system[id] for id in getattr(collisions, "absorbers", ()) if id in system)
        if why := obstacle(system, walled=walled, massless_absorbers=not all(body.mass for body in absorbers)):
            return methods.Gauss(dt=method.dt), f"in place of {method.name}, which cannot take {why}"
        return method.fitted_to(system), reason
    if method.dt is None and not method.adaptive:
        example = f", such as dt = {dt:.1g} for these bodies" if (dt := suggested_dt(system, gravity)) else ""
        raise InputError(f"{method.name} needs a step. Give dt{example}.")
    return method, reason
