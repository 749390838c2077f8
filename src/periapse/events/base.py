"""What an event is, to the engine: a search of each solved step for the instants at which it happens.

A search only looks, so watching for an event changes no trajectory. The engine puts the findings in order of time and
acts on each when the run reaches it.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from periapse.compute.jit import Kernel, call, inline
from periapse.compute.spans import Doubles, Integers
from periapse.compute.structs import Struct, struct
from periapse.forces.bodies import Bodies
from periapse.forces.step import State, Step
from periapse.model import checks
from periapse.model.system import System

ACTIONS = ("log", "stop")
_MOST_TRIES = 100
_AT_THE_START = 1e-9
"""Of the first step. A run that starts on an event, as after stopping there for an edit, does not meet it again."""


@struct
class Findings(Struct):
    """What the searches found in the solved step. `count` may pass the arrays' length, to ask for more room."""

    count: int
    at: Doubles
    """How far into the step, above 0 and at most its length. Infinite once it has been acted on."""
    event: Integers
    first: Integers
    second: Integers


@struct
class Watch(Struct):
    """An event ready to run: `kernel(watch, step, findings)`. An event subclasses this to add its parameters."""

    kernel: Kernel
    next: Watch
    event: int
    """Its place in the run's list of events."""


@inline
def note(findings: Findings, watch: Watch, step: Step, s: float, first: int, second: int) -> None:
    if step.elapsed == 0.0 and s < _AT_THE_START * step.h:
        return
    k = findings.count
    if k < len(findings.at):
        findings.at[k], findings.event[k], findings.first[k], findings.second[k] = s, watch.event, first, second
    findings.count = k + 1


def root_finder(condition: Callable[[State, int, int], float]) -> Callable[[Step, int, int], float]:
    """An inline function that finds where in the step `condition(state, i, j)` changes sign, to rounding.

    The condition must be nonzero at the step's start, and zero or of the other sign at its end. This is the Illinois
    variant of regula falsi, on side steps.
    """

    def root(step: Step, i: int, j: int) -> float:
        old, at_old = 0.0, condition(step.now, i, j)
        new, at_new = step.h, condition(step.end, i, j)
        for _ in range(_MOST_TRIES):
            s = new - at_new * (new - old) / (at_new - at_old)
            if not min(old, new) < s < max(old, new) or abs(new - old) < 1e-15 * step.h:
                return max(old, 1e-16 * step.h) if abs(s - old) < abs(s - new) else new
            call(step.peek, (step, s))
            value = condition(step.seen, i, j)
            if (value < 0.0) != (at_new < 0.0):
                old, at_old = new, at_new
            else:
                at_old /= 2
            new, at_new = s, value
        return new

    root.__qualname__ = f"root_of_{condition.__qualname__}"
    return inline(root)


@dataclass(frozen=True)
class Event(ABC):
    kind: ClassVar[str]

    action: Literal["log", "stop"] = field(default="log", kw_only=True)

    def __post_init__(self) -> None:
        if self.action not in ACTIONS:
            raise checks.unknown("action", self.action, ACTIONS)

    def bound_to(self, system: System) -> Event:
        """The same event with any bodies that it names given by id, so that it outlasts their renaming or removal."""
        return self

    @abstractmethod
    def watch(self, bodies: Bodies) -> Watch:
        """A kernel, with its parameters, that calls `note` for each instant in (0, h] at which this happens."""
