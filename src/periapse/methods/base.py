"""What a method is, to the engine: it solves a step, gives any state inside it, and saves and restores itself."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, ClassVar, Self

import numpy as np

from periapse.compute.exact import two_sum
from periapse.compute.jit import Kernel, inline
from periapse.compute.spans import copy
from periapse.compute.structs import struct
from periapse.contacts.base import Contacts
from periapse.forces.field import Field
from periapse.forces.step import State, Step
from periapse.model import checks
from periapse.model.errors import InputError
from periapse.model.quantities import TIME, Dimension, has_unit


@struct
class Stepper(Step):
    """A method at work. A method subclasses this to add its own memory.

    `solve(stepper)` finds the step that starts at `now`, and sets `h` and `end`. It never sees where the run will stop.
    If it fails it sets `status`, can be repeated, and leaves `h` at 0 unless `peek` still works. The engine alone moves
    on, by `pass_step`.

    A method that keeps its state in variables of its own is veiled, and sets `move_on` and `leap`. Then only `peek`,
    which also takes 0 and h, gives a true state. `now` and `end` are good enough for the searches, if there are any.
    """

    solve: Kernel
    contacts: Contacts
    """If it is set, `solve` has it `resolve` each step, and `peek` has it `replay`."""

    move_on: Kernel
    """In place of `pass_step`."""
    midway: int
    """The step that was passed was only a piece of one of the method's own, which the run counts."""
    leap: Kernel
    """`leap(stepper, span, most)` may take and pass up to so many steps within so long, and say how many in `leapt`."""
    leapt: int
    watched: int
    watched_closely: int
    """An event is so frequent that it would often fall where a sketch of a step's end misleads."""

    @property
    def veiled(self) -> bool:
        return "leap" in self.__dict__

    def unveil(self, true: State) -> None:
        """Between steps, make `now` the state that it goes on from."""

    def handed_over(self, *, inside: bool) -> tuple[int, int] | None:
        """How many steps another method took for it: of all the bodies, and of single test particles."""
        return None

    def follow(self, earlier: Self) -> None:
        """Take over from the stepper of a leg that has lost bodies."""
        self.direction, self.continues = earlier.direction, True

    @property
    def latest_dt(self) -> float:
        """The length of a step that seldom or never changes, or 0."""
        return 0.0

    def restart_fields(self) -> tuple[str, ...]:
        """All that changes as the run goes on and bears on its future, as dotted names."""
        return "start", "direction", "continues", "elapsed", "elapsed_low", "h", "now.numbers", "end.numbers"

    def save(self) -> dict[str, Any]:
        """Plain arrays that `restore` puts into a fresh stepper of the same method and field."""
        return {name: np.array(attrgetter(name)(self)) for name in self.restart_fields()}

    def restore(self, saved: dict[str, Any]) -> None:
        for name in self.restart_fields():
            if saved[name].ndim:
                attrgetter(name)(self)[...] = saved[name]
            else:
                owner, _, field = name.rpartition(".")
                setattr(attrgetter(owner)(self) if owner else self, field, saved[name].item())


@inline
def pass_step(stepper: Stepper) -> None:
    copy(stepper.now.numbers, stepper.end.numbers)
    elapsed, low = two_sum(stepper.elapsed, stepper.h)
    stepper.elapsed, stepper.elapsed_low = two_sum(elapsed, low + stepper.elapsed_low)
    stepper.h = 0.0


def check_tolerance(tolerance: float, allowed: tuple[float, float], advice: str = "") -> None:
    if not allowed[0] <= checks.number("tolerance", tolerance) <= allowed[1]:
        raise InputError(f"tolerance is {tolerance:g}. Give {allowed[0]:g} to {allowed[1]:g}{advice}.")


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    """A method and its settings."""

    name: ClassVar[str]
    adaptive: ClassVar[bool]
    """It chooses its own steps, and `dt` is the largest. Otherwise `dt` is the step."""
    keeps_low_parts: ClassVar[bool] = False
    sharp: ClassVar[bool] = False
    """Its step ends at a contact or a removal. Otherwise bodies meet on straight lines inside a step."""
    takes_velocity_forces: ClassVar[bool] = True
    acceptable_error: ClassVar[float]
    """An energy error above this means that it has failed its problem."""
    guarded: ClassVar[bool] = False
    """The user chose no step, and only the energy shows whether it was good. So a failure stops the run."""
    dt_reason: ClassVar[str | None] = None
    """How the step was chosen, if the user gave none."""
    remedy: ClassVar[str]
    """For such a failure."""
    needs_exact_gravity: ClassVar[bool] = False
    frame_cost: ClassVar[int] = 1
    """About how many steps it costs to show the state between two of them."""
    evaluations: ClassVar[int]
    """A step takes no longer than about this many evaluations of gravity in SIMD."""
    dimensions: ClassVar[dict[str, Dimension]] = {"dt": TIME}
    """Of the fields that may be quantities. The engine makes them plain numbers, and they are checked then."""

    dt: float | None = None

    def __post_init__(self) -> None:
        if self.dt is not None and not has_unit(self.dt) and checks.number("dt", self.dt) <= 0:
            raise InputError(f"dt is {self.dt:g}. Give a step above 0; to run backward, give an `until` in the past.")

    @abstractmethod
    def stepper(self, field: Field) -> Stepper:
        """A stepper whose `now` holds the field's bodies. The engine sets `start` and `direction`."""
