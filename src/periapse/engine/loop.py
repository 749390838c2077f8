"""The compiled loop that every run goes through, whatever its method, forces and events.

The method steps as it pleases. Frames, events and the goal are looks inside the step that it has solved, so none of
them can change the trajectory.
"""

import math

from periapse.compute.exact import two_sum
from periapse.compute.jit import Kernel, call, inline, kernel
from periapse.compute.spans import Doubles, Integers, copy, piece
from periapse.compute.status import BRIEF, INTERRUPTED, NOT_FINITE, OK, RAISED
from periapse.compute.structs import Struct, struct
from periapse.engine.logbook import Logbook
from periapse.events.base import Watch
from periapse.forces.bodies import LARGEST
from periapse.forces.findings import REMOVE, finding
from periapse.forces.step import State, time_at
from periapse.methods.base import Stepper, pass_step

PAUSED, ARRIVED, FAILED, STOPPED, FRAMES_FULL, SPENT, CHECKPOINT = range(7)
NOW, SEEN, END, HELD = range(4)
_OVERFLOW = 1e10 * LARGEST


@struct
class Frames(Struct):
    """Room for frames, in the system's own order, dimension and frame of reference, and the rule for taking them."""

    times: Doubles
    positions: Doubles
    positions_low: Doubles
    """Empty for a method that keeps no low parts."""
    velocities: Doubles
    width: int
    """Bodies in a frame."""
    columns: Integers
    """Where each of the stepper's rows goes. Empty if they are all there, and in order."""
    count: int
    stride: int
    """Take the end of every `stride`-th step: a power of two, or 0 for none."""
    spacing: float
    """If not 0, leave out a step that ends sooner than this after the last frame."""
    listed: Doubles
    """Take these times too or, if there are none, origin + k * interval, for k from `taken` up to `wanted`."""
    origin: float
    interval: float
    taken: int
    wanted: int


@struct
class Loop(Struct):
    stepper: Stepper
    write: Kernel
    watches: Watch
    book: Logbook
    dim: int
    """The system's, which may be more than the stepper's."""
    most_slack: float

    until: float
    """The goal, unless `last_step` comes first."""
    last_step: int
    checkpoint: int
    """It returns when it has taken this many steps in all."""
    outcome: int

    steps: int
    searched: int
    spent: int
    """Bodies have gone, so another leg must take over."""
    shown: int
    """Where the latest state that the run has reached is: in the stepper's NOW, SEEN or END, or HELD.

    It lies at `time`, which is `into` the step that starts at `stepper.now`.
    """
    held: State
    time: float
    into: float


@inline
def _distance_to(loop: Loop, time: float) -> float:
    """How far into the step a time lies. One that only rounding keeps from either end of the step is on that end."""
    stepper = loop.stepper
    if math.isinf(time):
        return math.inf
    span, span_low = two_sum(time, -stepper.start)
    s = (stepper.direction * span - stepper.elapsed) + (stepper.direction * span_low - stepper.elapsed_low)
    slack = 2.0**-51 * abs(span) + min(2.0**-53 * abs(time), loop.most_slack)
    if s <= slack:
        return 0.0
    return math.inf if stepper.h and s >= stepper.h - slack else float(s)


@inline
def _check(stepper: Stepper, state: State) -> None:
    x, v, sound = state.x, state.v, True
    for k in range(len(x)):
        sound &= (abs(x[k]) <= _OVERFLOW) & (abs(v[k]) <= _OVERFLOW)
    if not (sound or stepper.status.code):
        stepper.status.code = NOT_FINITE
        for k in range(len(x)):
            if not (abs(x[k]) <= _OVERFLOW and abs(v[k]) <= _OVERFLOW):
                stepper.status.first = k // len(stepper.drift)


@inline
def _place(loop: Loop, frames: Frames, row: int) -> int:
    return int((frames.count * frames.width + (frames.columns[row] if len(frames.columns) else row)) * loop.dim)


@kernel
def write_frame(loop: Loop, state: State, s: float, time: float, frames: Frames) -> None:
    """Add the state that lies `s` into the step to the frames."""
    stepper, frame = loop.stepper, frames.count
    drift, elapsed = stepper.drift, stepper.direction * (stepper.elapsed + (stepper.elapsed_low + s))
    x, x_low, v, v_low = state.x, state.x_low, state.v, state.v_low
    positions, positions_low, velocities = frames.positions, frames.positions_low, frames.velocities
    count = len(x) // len(drift)
    size = frames.width * loop.dim
    for k in range(frame * size, (frame + (count < frames.width)) * size):
        positions[k] = velocities[k] = math.nan
    as_it_lies = len(x) == size and not (len(frames.columns) or len(positions_low))
    if as_it_lies:
        copy(piece(positions, frame * size, size), x)
        copy(piece(velocities, frame * size, size), v)
    for i in range(0 if as_it_lies else count):
        first = _place(loop, frames, i)
        for axis in range(len(drift), loop.dim):
            positions[first + axis] = velocities[first + axis] = 0.0
        for axis in range(len(drift)):
            k = i * len(drift) + axis
            if len(positions_low):
                high, low = two_sum(x[k], drift[axis] * elapsed)
                positions[first + axis], positions_low[first + axis] = two_sum(high, low + x_low[k])
                high, low = two_sum(v[k], drift[axis])
                velocities[first + axis] = high + (low + v_low[k])
            else:
                positions[first + axis], velocities[first + axis] = x[k], v[k]
    for k in range(loop.book.passed if loop.book.removals else 0):
        row = finding(stepper.findings, k)
        for axis in range(loop.dim if row.action == REMOVE else 0):
            gone = _place(loop, frames, row.first) + axis
            for vectors in (positions, velocities):
                if row.kind < 0:
                    keeper = _place(loop, frames, row.second) + axis
                    vectors[keeper] += row.share * (vectors[gone] - vectors[keeper])
                vectors[gone] = math.nan
    frames.times[frame], frames.count = time, frame + 1


@kernel
def drive(loop: Loop, frames: Frames, budget: int) -> None:
    """Take up to `budget` steps or looks toward the goal, and say in `outcome` why it returned."""
    stepper, book, findings, status = loop.stepper, loop.book, loop.stepper.findings, loop.stepper.status
    status.code, status.effort, loop.outcome = OK, 0, PAUSED
    failure, stepped = OK, False
    for _ in range(budget):
        if loop.spent or frames.count == len(frames.times):
            loop.outcome = SPENT if loop.spent else FRAMES_FULL
            break
        frame_time = math.inf
        if frames.taken < frames.wanted:
            k = frames.taken
            frame_time = frames.listed[k] if len(frames.listed) else frames.origin + k * frames.interval
        to_frame = _distance_to(loop, frame_time)
        to_goal = 0.0 if loop.steps >= loop.last_step else _distance_to(loop, loop.until)
        s = min(to_frame, to_goal)

        if s > 0.0 and stepper.h == 0.0:
            if stepper.leap and not stepper.watched:
                to_stride = frames.stride - 1 - (loop.steps & (frames.stride - 1)) if frames.stride else loop.last_step
                call(stepper.leap, (stepper, s, min(loop.last_step - loop.steps, to_stride)))
                if stepper.leapt:
                    loop.steps, loop.shown, stepped = loop.steps + stepper.leapt, NOW, True
                if status.code or status.effort > BRIEF:
                    loop.outcome = FAILED if status.code else PAUSED
                    break
                if stepper.leapt:
                    continue
            status.time = time_at(stepper, 0.0)
            call(stepper.solve, (stepper,))
            _check(stepper, stepper.end)
            failure, loop.searched, findings.contacts = status.code, False, findings.count
            if failure in (INTERRUPTED, RAISED) or stepper.h == 0.0:
                loop.outcome = FAILED
                break
            status.code = OK  # The goal may lie short of whatever went wrong.
            continue

        if loop.watches and stepper.h and not (loop.searched or failure):
            findings.count, watch = findings.contacts, loop.watches
            while watch:
                call(watch.kernel, (watch, stepper))
                watch = watch.next
            if status.code:
                loop.outcome = FAILED
                break
            if findings.count > findings.contacts:
                call(book.arrange, (book, stepper))
            loop.searched = True

        s = min(s, book.halt)
        if s < math.inf:
            aside = 0.0 < s < stepper.h or (stepper.leap and (s > 0.0 or s == to_frame))
            if aside:
                if loop.shown == SEEN:  # In case this look fails.
                    copy(loop.held.numbers, stepper.seen.numbers)
                    loop.shown = HELD
                call(stepper.peek, (stepper, s))
                _check(stepper, stepper.seen)
                if status.code:
                    loop.outcome = FAILED
                    break
            state = stepper.seen if aside else stepper.now if s == 0.0 else stepper.end
            loop.shown, loop.into, stepped = NOW if s == 0.0 else SEEN if aside else END, s, False
            halted, book.stopped = s == book.halt, False
            if s > 0.0 and book.passed < findings.count:
                call(book.keep, (book, stepper, s))
            loop.spent = halted and book.sharp != 0 and book.removals != 0
            if s == to_frame:
                loop.time, frames.taken = frame_time, frames.taken + 1
                if not (frames.stride and frames.count and s == 0.0):  # That one is a step's end already.
                    call(loop.write, (loop, state, s, frame_time, frames))
            else:
                loop.time = time_at(stepper, s) if halted or loop.steps >= loop.last_step else loop.until
            if book.stopped or not (halted or s == to_frame):
                loop.outcome = STOPPED if book.stopped else ARRIVED
                break
            continue

        if failure:
            status.code, loop.outcome = failure, FAILED
            break
        if book.passed < findings.count:
            call(book.keep, (book, stepper, math.inf))
        if stepper.move_on:
            call(stepper.move_on, (stepper,))
        else:
            pass_step(stepper)
        loop.spent, stepped = book.removals != 0, True
        if not loop.spent:
            findings.count = book.passed = 0
        loop.steps, loop.shown = loop.steps + (not stepper.midway), NOW
        if frames.stride and loop.steps & (frames.stride - 1) == 0 and not stepper.midway:
            time = time_at(stepper, 0.0)
            if not (frames.spacing and abs(time - frames.times[frames.count - 1]) < frames.spacing):
                if stepper.leap:
                    call(stepper.peek, (stepper, 0.0))
                    _check(stepper, stepper.seen)
                if status.code not in (OK, INTERRUPTED):
                    loop.outcome = FAILED
                    break
                call(loop.write, (loop, stepper.seen if stepper.leap else stepper.now, 0.0, time, frames))
        due = loop.steps == loop.checkpoint and not stepper.midway
        if due or status.effort > BRIEF:
            loop.outcome = CHECKPOINT if due else PAUSED
            break

    if failure and failure != INTERRUPTED:
        stepper.h = 0.0
    if stepped:
        loop.into, loop.time = 0.0, time_at(stepper, 0.0)
