"""A force from a function of the user's own."""

import inspect
import math
import reprlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from periapse.compute.foreign import Foreign, Question, may_read
from periapse.compute.jit import Kernel, call, specialised
from periapse.compute.lanes import dot
from periapse.compute.spans import Doubles, Integers, view
from periapse.compute.status import BRIEF, Callback
from periapse.compute.structs import struct
from periapse.forces.base import Force, Probe, Term
from periapse.forces.bodies import Bodies
from periapse.model.checks import Array
from periapse.model.errors import InputError
from periapse.model.quantities import plain
from periapse.model.system import System

_ACCELERATION = (1, -2, 0)
_WORK_IN_PYTHON = BRIEF // 40
"""So much that a step with dozens of calls gets a thread, and Ctrl-C need not wait for them all."""


@struct
class _Custom(Term):
    question: Question
    places: Integers
    """Of each row, among those that the function sees."""
    pushes: Doubles
    """The answers for all the lanes."""
    reads_velocity: int
    compiled: Kernel
    in_python: Kernel
    """For when there is no compiled code, or that has failed: then Python raises the error as the user knows it."""

    def _ask(self) -> None:
        question = self.question
        given = self.foreign.source(question.time, question.x.copy(), question.v.copy())
        given = plain("The answer of the function given to Custom", given, _ACCELERATION, self.units)
        answer = None
        with suppress(ValueError):
            answer = np.asarray(given)
        if answer is None or answer.dtype.kind not in "fiu" or answer.shape != question.x.shape:
            numbers = answer is not None and answer.dtype.kind in "fiu" and answer.ndim
            what = f"an array of shape {np.shape(given)}" if numbers else reprlib.repr(given)
            raise InputError(
                f"The function given to Custom returned {what}. Return real accelerations of shape "
                f"{question.x.shape}, like x, with a row for each body."
            )
        question.answer[:], question.answered = answer, True
        self.foreign.needed_python = True


@specialised
def _custom(width: int, dim: int) -> Callable[..., None]:
    def custom(term: _Custom, probe: Probe) -> None:
        question, places, status = term.question, term.places, probe.status
        base, offset, velocity = probe.base, probe.offset, probe.velocity
        x, v, answer, pushes = question.x, question.v, question.answer, term.pushes
        for lane in range(width):
            question.time, question.answered = probe.time[lane], False
            for in_python in range(0 if term.compiled else 1, 2):
                if question.answered or status.code:
                    break
                # Compiled code may have written to its arguments, also in the rows of bodies that are gone.
                for k in range(len(x) if len(x) > len(places) * dim else 0):
                    x[k] = v[k] = math.nan
                for row in range(len(places)):
                    first = places[row] * dim
                    for axis in range(dim):
                        k = row * dim + axis
                        x[first + axis] = base[k] + (offset[k * width + lane] if width > 1 else 0.0)
                for row in range(len(places) if term.reads_velocity else 0):
                    first = places[row] * dim
                    for axis in range(dim):
                        v[first + axis] = velocity[(row * dim + axis) * width + lane]
                if in_python:
                    call(term.in_python, ())
                else:
                    call(term.compiled, (question,))
            for k in range(0 if question.answered else len(answer)):
                answer[k] = math.nan
            for row in range(len(places)):
                first = places[row] * dim
                for axis in range(dim):
                    pushes[(row * dim + axis) * width + lane] = answer[first + axis]
        a, power = view(probe.acceleration, width, dim), view(probe.power, width, 1)
        for row in range(len(places)):
            push = view(pushes, width, dim)[row]
            a[row] += push
            power[row] += dot(view(velocity, width, dim)[row], push)

    return custom


@dataclass(frozen=True)
class Custom(Force):
    """`function(t, x, v)` returns accelerations, `(n, dim)`. Rows keep their first order, and are NaN once a body is
    gone. It is also called for trial states, out of order in time, so it must depend on its arguments alone.

    Numba compiles it, with the values that the variables it reads have when the run starts. If it cannot, the function
    runs in Python, and the report says why. A function that never mentions its `v` also suits leapfrog.
    """

    function: Callable[[float, Array, Array], ArrayLike]
    _ids: Integers = field(default_factory=lambda: np.zeros(0, np.int64), repr=False, compare=False)
    _code: Foreign | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        try:
            with suppress(ValueError):  # Some callables do not tell their signature.
                inspect.signature(self.function).bind(0, 0, 0)
        except TypeError:
            raise InputError(
                f"Custom is given {self.function!r}. Give a function of the time, positions and velocities: f(t, x, v)."
            ) from None

    @property
    def depends_on_velocity(self) -> bool:  # type: ignore[override]
        return may_read(self.function, 2)

    @property
    def caveat(self) -> str | None:
        name = getattr(self.function, "__name__", type(self.function).__name__)
        if not (obstacle := self._foreign.obstacle):
            if not self._foreign.needed_python:
                return None
            return (
                f'The force "{name}" was slow, because its compiled code failed and it ran in Python. The usual cause '
                "is an integer that outgrows 64 bits or has a negative power. Write such numbers as floats."
            )
        return (
            f'The force "{name}" was slow, because it ran in Python. Numba cannot compile it: {obstacle}. '
            "For speed, write it as a plain function of NumPy arrays, loops and numbers."
        )

    @property
    def _foreign(self) -> Foreign:
        return self._code if self._code and self._code.source is self.function else Foreign(self.function)

    def bound_to(self, system: System) -> Self:
        return self.edited(system)

    def edited(self, system: System) -> Self:
        return replace(self, _ids=np.union1d(self._ids, system.ids), _code=self._foreign)

    def work(self, bodies: Bodies) -> int:
        count = len(self._ids)  # It may well visit every pair.
        return _WORK_IN_PYTHON if self._foreign.obstacle else 500 + 5 * count * min(count, 10_000)

    def term(self, bodies: Bodies, width: int) -> Term:
        places, x, v = bodies.lined_up(self._ids)
        question = Question(x=x, v=v, answer=np.zeros_like(x), count=len(x), dim=bodies.dim)
        term = _Custom(kernel=_custom(width, bodies.dim), question=question, places=places)
        term.allocate(pushes=width * bodies.count * bodies.dim)
        term.foreign, term.in_python = self._foreign, Callback(term._ask, bodies.status)
        term.reads_velocity = self.depends_on_velocity
        term.units = bodies.system.units
        if not self._foreign.obstacle:
            term.compiled = self._foreign
        return term
