"""A function of the user's own changes sign."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from periapse.compute.jit import Kernel, call, inline, kernel
from periapse.compute.spans import Doubles, Integers
from periapse.compute.status import Callback
from periapse.compute.structs import struct
from periapse.events.base import Event, Watch, ids_of, is_new, look, note, root_finder
from periapse.forces.bodies import Bodies
from periapse.forces.findings import REMOVE, STOP
from periapse.forces.step import State, Step, time_at
from periapse.model import checks
from periapse.model.checks import Array
from periapse.model.errors import InputError, Label
from periapse.model.system import System

MOST_RECORDED = 1000
"""With more bodies than this, a record holds only those that are named."""
_FINEST = 2.0**-12
"""Of a step: the shortest piece."""
_SEARCHED, _AT_START, _AT_END = 0, 1, 3


@struct
class _Condition(Watch):
    """Its memory holds when the last step that it searched began, and the value and piece at each end of that."""

    ask: Kernel
    rows: Integers
    """The bodies to record."""
    places: Integers
    """Of each row, among those that the function sees."""
    full_dim: int
    sense: float
    time: float
    x: Doubles
    v: Doubles
    value: float

    def _ask(self) -> None:
        value = self.function(self.time, self.x.copy(), self.v.copy())
        if not isinstance(value, float):
            plain = value[()] if isinstance(value, np.ndarray) else value
            if isinstance(plain, bool | np.bool_) or not isinstance(plain, int | np.integer | np.floating):
                raise InputError(
                    f"The function given to When returned {value!r}. Return one number that changes sign at the "
                    "event: x[0, 1] - 2, rather than x[0, 1] > 2."
                )
        self.value = float(value)


@inline
def _value(watch: _Condition, step: Step, state: State, s: float, i: int, j: int) -> float:
    dim, drift, since = watch.dim, step.drift, step.direction * (step.elapsed + (step.elapsed_low + s))
    for row in range(len(watch.places)):
        for axis in range(dim):
            k = watch.places[row] * watch.full_dim + axis
            watch.x[k] = state.x[row * dim + axis] + drift[axis] * since
            watch.v[k] = state.v[row * dim + axis] + drift[axis]
    watch.time, watch.value = time_at(step, s), math.nan
    if not step.status.code:
        call(watch.ask, ())
    return watch.value


_zero = root_finder(_value)


@inline
def _note_any_zero(watch: _Condition, step: Step, low: float, before: float, high: float, after: float) -> None:
    if (before < 0.0 <= after or before > 0.0 >= after) and watch.sense * step.direction * before <= 0.0:
        s = _zero(watch, step, 0, 0, low, before, high, after)
        if is_new(step, s):
            state = look(watch, step, s, 0, 0)
            for k in range(len(watch.rows)):
                note(watch, step, state, s, watch.action & REMOVE, watch.rows[k], -1)
            note(watch, step, state, s, watch.action & STOP, -1, -1)


@kernel
def _search(watch: _Condition, step: Step) -> None:
    memory, h, watch.rough = watch.memory, step.h, False
    # A step starts with the value that the last ended on, so rounding can neither lose a crossing nor double it.
    kept = _AT_START if memory[_SEARCHED] == step.elapsed else _AT_END
    first, first_width = memory[kept], memory[kept + 1]
    if math.isnan(memory[_SEARCHED]):
        first, first_width = _value(watch, step, step.now, 0.0, 0, 0), h
    # A method with low parts takes steps long enough for a function to change sign and back. So go through them in
    # pieces, each so short that the function is straighter than it is near to zero.
    low, before, width, careful = 0.0, first, first_width, len(step.now.x_low) > 0
    while low < h and not step.status.code:
        width = max(width, _FINEST * h)
        high = min(low + min(width, h / 2), h) if careful else h
        after = _value(watch, step, look(watch, step, high, 0, 0), high, 0, 0)
        if careful and high - low > 1.01 * _FINEST * h:
            middle = (low + high) / 2
            between = _value(watch, step, look(watch, step, middle, 0, 0), middle, 0, 0)
            room = abs(after - before) / 4 if before * after <= 0.0 else min(abs(before), abs(after)) / 2
            if abs(between - (before + after) / 2) > room:
                width = (high - low) / 2.01
                continue
        _note_any_zero(watch, step, low, before, high, after)
        low, before, width = high, after, max(width, 1.5 * (high - low))
    if not step.status.code:
        memory[_SEARCHED], memory[_AT_START], memory[_AT_END] = step.elapsed, first, before
        memory[_AT_START + 1], memory[_AT_END + 1] = first_width, width


@dataclass(frozen=True)
class When(Event):
    """`function(t, x, v)` passes through zero. Rows keep their first order, and are NaN once a body is gone.

    `direction` is 1 for only where it rises with time, -1 for where it falls, and 0 for both. `bodies` are those that
    the record holds, by default all, and that the action "remove" takes.
    """

    kind = "when"
    grouped = True
    frequent = True

    function: Callable[[float, Array, Array], float]
    direction: int = 0
    bodies: Sequence[Label] | None = None
    _ids: Integers = field(default_factory=lambda: np.zeros(0, np.int64), repr=False, compare=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not callable(self.function):
            raise InputError(f"When is given {self.function!r}. Give a function of the time, positions and velocities.")
        if self.direction not in (-1, 0, 1):
            raise InputError(f"direction is {self.direction!r}. Give 1 for rising, -1 for falling, or 0 for both.")
        if self.bodies is not None:
            checks.labels("bodies", self.bodies, at_least=1)
        elif self.action == "remove":
            raise InputError('When does not know what to remove. Name them with bodies=["..."].')

    def bound_to(self, system: System) -> Event:
        return replace(self, bodies=ids_of(system, self.bodies), _ids=system.ids.copy())

    def edited(self, system: System) -> Event:
        return replace(self, _ids=np.union1d(self._ids, system.ids))

    def watch(self, bodies: Bodies, met: Collection[int]) -> Watch:
        system, many = bodies.system, self.bodies is None and bodies.count > MOST_RECORDED
        rows, (places, x, v) = bodies.rows_of(() if many else self.bodies), bodies.lined_up(self._ids)
        watch = _Condition(
            kernel=_search,
            memory=np.full(5, math.nan),
            rows=rows[places[rows].argsort()],
            places=places,
            full_dim=system.dim,
            sense=self.direction,
            x=x,
            v=v,
        )
        watch.function, watch.ask = self.function, Callback(watch._ask, bodies.status)
        return watch
