"""A system together with the rules for running it."""

from __future__ import annotations

import dataclasses
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from periapse.model import checks, quantities
from periapse.model.errors import InputError
from periapse.model.quantities import PURE, TIME, Convert, Dimension
from periapse.model.system import System
from periapse.model.units import Units, UnitsLike

if TYPE_CHECKING:
    from periapse.contacts.rules import Box, Collisions
    from periapse.display.viewer import Viewer
    from periapse.events.base import Event
    from periapse.forces.base import Force, Gravity
    from periapse.methods.base import Method

Progress = bool | Callable[[float], None]


class Settings(TypedDict, total=False):
    """The keywords of `simulate`, which describes them. None means that a setting is not given."""

    until: float | None
    steps: int | None
    every: float | Literal["step"] | None
    times: ArrayLike | None
    method: str | Method | None
    dt: float | None
    tolerance: float | None
    gravity: str | Gravity | None
    forces: Sequence[Force] | None
    collisions: Collisions | str | None
    walls: Box | str | None
    events: Sequence[Event] | None
    threads: int | None
    save: str | os.PathLike[str] | None
    overwrite: bool | None
    progress: Progress | None


_TIMES = ("until", "every", "times", "dt")
_RULES = ("method", "gravity", "forces", "collisions", "walls", "events")
"""Objects, or lists of them, that may declare their `dimensions`."""


def _converted(settings: Settings, convert: Convert) -> Settings:
    result: dict[str, Any] = dict(settings)
    for name, value in result.items():
        if name in _TIMES:
            result[name] = convert(name, value, TIME)
        elif name == "tolerance":
            result[name] = convert(name, value, PURE)
        elif name in _RULES:
            result[name] = quantities.each(value, lambda rule: quantities.converted(rule, convert))
    return cast(Settings, result)


def plain_settings(settings: Settings, units: Units | None) -> Settings:
    """With every quantity in them as a number in these units."""
    return _converted(settings, lambda name, value, dimension: quantities.plain(name, value, dimension, units))


def _is_code(rule: Any) -> bool:
    """Whether it is, or holds, a function."""
    fields = vars(rule).values() if dataclasses.is_dataclass(rule) else ()
    return callable(rule) or any(map(callable, fields))


@dataclass
class Scenario:
    system: System
    settings: Settings = field(default_factory=Settings)
    printout: Callable[[System], str] | None = field(default=None, repr=False)
    """How the command prints the final state, for a format that has its own way."""
    title: str = field(default="", compare=False)
    """The name of the scene or the file."""
    whole_steps: bool = False
    """Whether a run by the scenario's own method goes on past `until` to the end of that step."""

    def end(self, until: float, method: Method) -> float:
        """When a run by this method ends, if it is asked to end at `until`."""
        own = self.settings.get("method")
        if not self.whole_steps or method.adaptive or not method.dt or method.name != getattr(own, "name", own):
            return until
        span = checks.number("until", until) - self.system.time
        steps = abs(span) / method.dt
        return self.system.time + math.copysign(math.ceil(steps) * method.dt, span) if steps < 2**53 else until

    def to(self, units: UnitsLike) -> Scenario:
        """A copy in other units: the system, and the times, lengths and masses in the settings."""
        old, system, settings = cast(Units, self.system.units), self.system.to(units), self.settings
        forces = settings.get("forces") or ()
        for rule in (*forces, *(settings.get("events") or ()), settings.get("collisions")):
            if _is_code(rule) or (any(rule is force for force in forces) and not hasattr(rule, "dimensions")):
                raise InputError(
                    f"{rule!r} is code that works in {old}, and cannot be converted. Convert scenario.system, and give "
                    "the settings in its new units."
                )

        def rescaled(name: str, value: Any, dimension: Dimension) -> Any:
            factor = old.factor(dimension, cast(Units, system.units))
            return quantities.each(
                value, lambda one: one if one is None or isinstance(one, str) else np.multiply(one, factor).tolist()
            )

        return dataclasses.replace(self, system=system, settings=_converted(plain_settings(settings, old), rescaled))

    def view(
        self, *, port: int | None = None, browser: bool = True, block: bool | None = None, **settings: Unpack[Settings]
    ) -> Viewer:
        """As `System.view`, with the scenario's settings unless keywords override them."""
        from periapse.display.viewer import view_live

        return view_live(self, settings, port=port, browser=browser, block=block)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            hint = f" Its system has: write scenario.system.{name}." if hasattr(System, name) else ""
            raise AttributeError(f'A Scenario has no "{name}".{hint}')
