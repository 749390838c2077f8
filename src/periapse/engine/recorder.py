"""Which frames a run keeps, and the memory for them."""

import math
import sys
from typing import Any, NamedTuple

import numpy as np

from periapse.engine.loop import Frames
from periapse.forces.bodies import Bodies
from periapse.forces.findings import NO_ROWS
from periapse.methods.base import Method
from periapse.model import checks
from periapse.model.checks import Array
from periapse.model.errors import InputError
from periapse.model.scenario import Settings
from periapse.model.system import System

DEFAULT_BYTES = 64 * 2**20
DEFAULT_FRAMES = 2**15
_EVEN_FRAMES = 200
"""A short adaptive run has too few steps to draw, so it gets this many evenly spaced frames besides."""
_DEAR_FRAMES = 4096
_FIRST_ROOM = 512
SERIES = ("times", "positions", "positions_low", "velocities")


def bytes_a_frame(system: System, method: Method) -> int:
    return 8 + 8 * system.positions.size * (2 + method.keeps_low_parts)


def make_room(frames: Frames, system: System, method: Method, room: float) -> None:
    """Give `frames` arrays for this many, keeping those that it holds."""
    needed = room * bytes_a_frame(system, method)
    if needed > 2 * DEFAULT_BYTES:
        import psutil

        available = psutil.virtual_memory().available
        if needed > available:
            raise InputError(
                f"{room:.3g} frames need {needed / 1e9:.3g} GB, and {available / 1e9:.3g} GB of memory is free. "
                "Give a larger `every`, or leave it out to keep enough frames to draw."
            )
    kept = [getattr(frames, name) for name in SERIES] if frames.count else []
    size = int(room) * system.positions.size
    frames.allocate(times=int(room), positions=size, positions_low=method.keeps_low_parts * size, velocities=size)
    for name, old in zip(SERIES, kept, strict=False):
        getattr(frames, name)[: old.size] = old


def shaped(frames: Frames, system: System) -> tuple[Array, Array, Array, Array]:
    """The times, positions, low parts and velocities, with a row for each place."""
    shape = (len(frames.times), *system.positions.shape)
    low = frames.positions_low.reshape(shape if frames.positions_low.size else (shape[0], 0))
    return frames.times, frames.positions.reshape(shape), low, frames.velocities.reshape(shape)


def checked_times(times: Any) -> Array:
    listed = checks.array("times", times)
    if listed.ndim != 1:
        raise InputError(f"times has shape {listed.shape}. Give a list of times.")
    return listed


class Plan(NamedTuple):
    """Where a run begins and ends, and its frames. Either `until` or `steps` is infinite."""

    start: float
    until: float
    steps: float
    every: Any
    times: Array | None


def planned(settings: Settings, start: float, direction: float) -> Plan:
    times = checked_times(settings["times"]) if "times" in settings else None
    until, steps = math.copysign(math.inf, direction), math.inf
    if "until" in settings:
        until = checks.number("until", settings["until"])
    elif "steps" in settings:
        steps = checks.whole("steps", settings["steps"])
    elif times is not None and len(times):
        until = float(times[-1])
    else:
        raise InputError("The run has no end. Give `until`, a time, or `steps`, a count.")
    if steps == 0:
        until, steps = start, math.inf
    return Plan(start, until, steps, settings.get("every"), times)


class Recorder:
    """The frames of one run from `start` to `until`, or for `steps` steps if `until` is infinite."""

    passed = 0
    """How many frames came before those that it holds."""

    def __init__(
        self,
        bodies: Bodies,
        method: Method,
        start: float,
        until: float,
        steps: float,
        every: Any,
        times: Array | None,
        most: int | None = None,
        first: System | None = None,
    ) -> None:
        """Frames of every step are thinned to the `most` given. If the run has begun, `first` are its bodies then."""
        self.start, self._method, self._most = bodies.system if first is None else first, method, most
        a_frame = bytes_a_frame(self.start, method)
        self.keeps_the_end = times is None
        self.frames = frames = Frames(origin=start, wanted=1, width=len(self.start))
        self.removals = [NO_ROWS]
        """Those of each leg that has ended."""
        self.follow(bodies)
        span = abs(until - start)
        if not method.adaptive:
            steps, span = min(steps, span / float(method.dt or 0)), min(span, steps * float(method.dt or 0))

        if times is not None:
            self._list(times, start, until)
            expected = len(times) - 2.0
        elif isinstance(every, str):
            if every != "step":
                raise InputError(f'every is "{every}". Give the time between frames as a number, or "step".')
            frames.stride, expected = 1, min(steps, most - 3) if most else steps
        elif every is not None:
            interval = checks.positive("every", every)
            expected = span / interval
            if span < math.inf == expected:
                expected = sys.float_info.max
            frames.interval, frames.wanted = math.copysign(interval, until - start), 2**62
            if math.isfinite(until):  # A multiple that only rounding keeps from the end is the end.
                frames.wanted = max(1, math.ceil(min(expected * (1 - 2**-50), 2**62)))
        elif 4 * a_frame > DEFAULT_BYTES:
            expected = -1  # Only the start and the end.
        else:
            self._most = min(DEFAULT_FRAMES, DEFAULT_BYTES // a_frame)
            frames.stride, expected = 1, min(steps, self._most - 3) if steps < math.inf else steps
            if method.frame_cost > 1 and steps < math.inf:  # Frames that thinning would drop are too dear to take.
                while frames.stride < 4 * method.frame_cost and steps > frames.stride * min(expected, _DEAR_FRAMES):
                    frames.stride *= 2
            if method.adaptive and 0 < span < math.inf:
                frames.wanted = max(1, min(_EVEN_FRAMES, 100 * _EVEN_FRAMES // (bodies.pairs + bodies.count + 1)))
                frames.interval = (until - start) / frames.wanted
                if method.guarded:  # Thinning by count would leave a collapse, with its long early steps, no frames.
                    frames.spacing = span / max(1, self._most - frames.wanted - 2)
        # The loop wants a spare place, and the end takes one.
        self._make_room(expected + 3 if expected < math.inf else min(_FIRST_ROOM, 4 + 2**22 // a_frame))

    def _make_room(self, room: float) -> None:
        make_room(self.frames, self.start, self._method, room)

    def follow(self, bodies: Bodies) -> None:
        """Take the frames from these, which are some or all of the first."""
        if bodies.count < len(self.start):
            self.frames.columns = self.start.ids.searchsorted(bodies.sorted(bodies.system.ids))
        elif not bodies.in_order:
            self.frames.columns = bodies.order

    def _list(self, times: Array, start: float, until: float) -> None:
        direction = math.copysign(1, until - start)
        if len(times) > 1 and (direction * np.diff(times) < 0).any():
            raise InputError("times is out of order. Give them in the order that the run passes them.")
        for time in (*times[:1], *times[-1:]):
            if not min(start, until) <= time <= max(start, until):
                raise InputError(f"times has {time:g}, outside the run, which goes from {start:g} to {until:g}.")
        self.frames.listed, self.frames.wanted = times, len(times)

    def grow(self) -> None:
        """Make room for more frames or, at the default budget, keep half as many from start to end."""
        frames = self.frames
        if self._most is None or frames.count < self._most:
            self._make_room(min(2 * frames.count, self._most or math.inf))
            return
        kept = (frames.count + 1) // 2
        for array in shaped(frames, self.start):
            array[:kept] = array[: frames.count : 2]
        frames.count, frames.stride = kept, 2 * frames.stride

    def arrays(self, end: System, low_parts: Array) -> tuple[Array, Array, Array, Array]:
        """The times, positions, their low parts and velocities, closed by `end`."""
        frames, count, arrays = self.frames, self.frames.count, shaped(self.frames, self.start)
        if self.keeps_the_end:
            last, time = frames.times[max(count - 1, 0)], end.time
            close = abs(last - time) <= 2**-50 * max(abs(time), abs(frames.origin))
            repeated = last == time or (close and self.passed + count > 1)
            if count == len(frames.times) or (count and repeated):
                count -= 1
            arrays[0][count] = time
            columns: Any = slice(None)
            if len(end) < len(self.start):
                arrays[1][count] = arrays[3][count] = math.nan
                columns = self.start.ids.searchsorted(end.ids)
            arrays[1][count, columns], arrays[3][count, columns] = end.positions, end.velocities
            if low_parts.size:
                arrays[2][count, columns] = low_parts
            count += 1
        return arrays[0][:count], arrays[1][:count], arrays[2][:count], arrays[3][:count]
