"""The bodies across one step of time: what a method produces, and what events and frames look at."""

from typing import Any

from periapse.compute.exact import two_sum
from periapse.compute.jit import Kernel, inline
from periapse.compute.spans import Doubles
from periapse.compute.status import Status
from periapse.compute.structs import Struct, struct
from periapse.forces.base import Encounter
from periapse.forces.field import Field
from periapse.forces.findings import Findings

ENERGY, TURNING, TEST_PARTICLES, BRISKEST, RATTLING, UNRESOLVED, BOOKED = 0, 1, 4, 5, 6, 7, 8
"""The energy and angular momentum that contacts added, 1 if one moved a test particle, the greatest closing speed of a
bounce, how many steps in a row have begun with a pair all but touching, and how many left contacts unresolved."""


@struct
class State(Struct):
    """The bodies at one time. The other fields, in order, make up `numbers`, so one `copy` moves it all."""

    numbers: Doubles
    x: Doubles
    v: Doubles
    """The velocities, then each body's work if the probes keep `power`: its integral, as velocity is acceleration's."""
    x_low: Doubles
    """What rounding left out of `x`. Empty for a method that does not keep it."""
    v_low: Doubles
    encounter_words: Doubles
    booked: Doubles
    """What contacts have done since the leg began, if there can be any. The constants above say where."""
    rates: Doubles
    """The forces here, for a method that carries them from step to step."""

    @property
    def encounter(self) -> Encounter:
        """The quickest up to this time."""
        return Encounter.from_buffer(self.encounter_words.data)


def empty_state(field: Field, *, low_parts: bool, carries_rates: bool) -> State:
    size, rates = field.bodies.positions.size, field.rate_count
    state = State()
    state.numbers = state.allocate(
        x=size,
        v=rates,
        x_low=low_parts * size,
        v_low=low_parts * rates,
        encounter_words=len(Encounter.layout),
        booked=field.touching * BOOKED,
        rates=carries_rates * rates,
    )
    return state


@struct
class Step(Struct):
    """From `now`, at `elapsed` after the time `start`, to `end`, a further `h` on. `h` is 0 until the step is solved.

    `peek(step, s)`, for 0 < s < h, puts the state at s into `seen`, as accurately as the step itself. It changes
    nothing that bears on the run's future. Lengths of time are positive, and `direction` is 1 or -1.
    """

    peek: Kernel
    glimpse: Kernel
    """If set, `glimpse(step, s, i, j)` is a quicker `peek` that may leave out every test particle but those rows."""
    status: Status
    findings: Findings
    now: State
    end: State
    seen: State
    drift: Doubles
    """The velocity of the frame that the states are in, whose origin is the user's at `start`.
    It is zero unless the method keeps low parts."""
    start: float
    direction: float
    elapsed: float
    elapsed_low: float
    h: float
    grain: float
    """If not 0, a leg ends on a multiple of this. An event's last digits may depend on what else is watched."""
    continues: int
    """The leg has taken over from one that lost bodies, so its start is nothing special."""


@inline
def time_at(step: Step, s: Any) -> Any:
    """The time at `s` into the step."""
    high, low = two_sum(step.start, step.direction * step.elapsed)
    return high + (low + step.direction * (step.elapsed_low + s))


@inline
def cubic(ends: Any, h: float, done: float) -> tuple[Any, Any]:
    """The position and velocity a fraction of the way along a signed step, from (x, v) at its start and at its end."""
    x0, v0, x1, v1 = ends
    mean = (x1 - x0) / h
    first, last, left = v0 - mean, v1 - mean, 1.0 - done
    x = x0 + (done * h) * (mean + left * (left * first - done * last))
    return x, mean + (left * (1.0 - 3.0 * done)) * first + (done * (3.0 * done - 2.0)) * last
