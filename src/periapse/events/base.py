"""What an event is, to the engine: a search of each solved step for the instants at which it happens.

A search only looks, so watching for an event changes no trajectory. The engine puts the findings in order of time and
acts on each when the run reaches it.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal

from periapse.compute.jit import Kernel, call, inline
from periapse.compute.moves import fetch, put
from periapse.compute.spans import Doubles
from periapse.compute.structs import Struct, struct
from periapse.forces.base import survivor
from periapse.forces.bodies import Bodies
from periapse.forces.findings import FIRST_V, FIRST_X, SECOND_V, SECOND_X, add_finding, set_vector
from periapse.forces.step import State, Step, cubic
from periapse.model import checks
from periapse.model.errors import Label
from periapse.model.quantities import Dimension
from periapse.model.system import System

ACTIONS = ("log", "stop", "remove")
"""In the order of the actions in `forces.findings`."""
_MOST_TRIES = 100
_AT_THE_START = 1e-9
"""Of the first step. A run that starts on an event, as after stopping there for an edit, does not meet it again."""


@struct
class Watch(Struct):
    """An event ready to run: `kernel(watch, step)`. An event subclasses this to add its parameters."""

    kernel: Kernel
    next: Watch
    event: int
    """Its place in the run's list of events."""
    action: int
    dim: int
    rough: int
    """Look inside a step by a glimpse or a cubic, since a side step for each of many bodies would cost too much."""
    memory: Doubles
    """Whatever it keeps from step to step. A search must give the same findings if it is repeated."""


@inline
def look(watch: Watch, step: Step, s: float, i: int, j: int) -> State:
    """The state at 0 < s ≤ h. If the watch is rough, only rows i and j of it are right, and neither may be negative."""
    if s >= step.h:
        return step.end
    if not watch.rough:
        call(step.peek, (step, s))
        return step.seen
    if step.glimpse:
        call(step.glimpse, (step, s, i, j))
        return step.seen
    now, end, dim = step.now, step.end, watch.dim
    for k in (i, j):
        ends = fetch(now.x, k, dim), fetch(now.v, k, dim), fetch(end.x, k, dim), fetch(end.v, k, dim)
        x, v = cubic(ends, step.direction * step.h, s / step.h)
        put(step.seen.x, k, dim, x)
        put(step.seen.v, k, dim, v)
    return step.seen


@inline
def is_new(step: Step, s: float) -> bool:
    return step.continues != 0 or step.elapsed + s >= max(_AT_THE_START * step.h, 2.0**-51 * abs(step.start))


@inline
def note(watch: Watch, step: Step, state: State, s: float, action: int, first: int, second: int) -> None:
    """The event happens to these rows, which may be -1 for none. REMOVE takes the first."""
    k = add_finding(step.findings, s, watch.event, action, first, second)
    for row, place, motion in ((first, FIRST_X, FIRST_V), (second, SECOND_X, SECOND_V)):
        if row >= 0:
            set_vector(step.findings, k, place, fetch(state.x, row, watch.dim))
            set_vector(step.findings, k, motion, fetch(state.v, row, watch.dim))


def root_finder(condition: Callable[[Any, Step, State, float, int, int], float]) -> Callable[..., float]:
    """An inline function that finds, to rounding, where `condition(watch, step, state, s, i, j)` changes sign.

    It is given two places in the step and the values there: the first is not zero, and the second is zero or of the
    other sign. This is the Illinois variant of regula falsi.
    """

    def root(watch: Watch, step: Step, i: int, j: int, old: float, at_old: float, new: float, at_new: float) -> float:
        for _ in range(_MOST_TRIES):
            s = new - at_new * (new - old) / (at_new - at_old)
            if not min(old, new) < s < max(old, new) or abs(new - old) < 1e-15 * step.h or step.status.code:
                return max(old, 1e-16 * step.h) if abs(s - old) < abs(s - new) else new
            value = condition(watch, step, look(watch, step, s, i, j), s, i, j)
            if (value < 0.0) != (at_new < 0.0):
                old, at_old = new, at_new
            else:
                at_old /= 2
            new, at_new = s, value
        return new

    root.__qualname__ = f"root_of_{condition.__qualname__}"
    return inline(root)


def ids_of(system: System, labels: Sequence[Label] | None) -> list[Label] | None:
    return None if labels is None else [system[label].id for label in labels]


@dataclass(frozen=True)
class Event(ABC):
    kind: ClassVar[str]
    happens_once: ClassVar[bool] = False
    """To each body."""
    frequent: ClassVar[bool] = False
    """It may happen on every orbit."""
    symmetric: ClassVar[bool] = False
    """Its two bodies have no parts to play, so a record lists them in the system's order."""
    grouped: ClassVar[bool] = False
    """It notes a row for each body and then one for none, which make one record."""
    dimensions: ClassVar[dict[str, Dimension]] = {}
    """Of the fields that may be quantities. The engine makes them plain numbers, and they are checked then."""

    action: Literal["log", "stop", "remove"] = field(default="log", kw_only=True)

    def __post_init__(self) -> None:
        if self.action not in ACTIONS:
            raise checks.unknown("action", self.action, ACTIONS)

    def bound_to(self, system: System) -> Event:
        """The same event with any bodies that it names given by id, so that it outlasts their renaming or removal."""
        return self

    def after_joins(self, keepers: dict[int, int]) -> Event:
        """The bound event, when bodies with these ids have joined those. A primary lives on in what it joined."""
        event: Any = self
        primary = getattr(event, "primary", -1)
        return replace(event, primary=survivor(primary, keepers)) if primary in keepers else self

    def edited(self, system: System) -> Event:
        """The bound event, for a system that bodies may have been added to."""
        return self

    @abstractmethod
    def watch(self, bodies: Bodies, met: Collection[int]) -> Watch:
        """A kernel, with its parameters, that calls `note` for each instant in (0, h] at which this happens.

        If it `happens_once`, `met` holds the ids that it has happened to.
        """
