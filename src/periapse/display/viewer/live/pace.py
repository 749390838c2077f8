"""How far to go, and in how many steps at once, to keep to the speed that was asked for."""

import time

SLICE = 0.01
"""Seconds of computing between looks at what the page wants."""
LONGEST_STEP = 4.0
"""Seconds on the clock that one step counts for. Where nothing pulls, a step has no end."""
_MOST_OWED = 0.1
"""Seconds. An engine that falls further behind does not make it up."""
_LONGEST_GAP = 0.5
_RATE_SECONDS = 0.5


class Pace:
    def __init__(self) -> None:
        self.factor: float | None = 1.0
        """None for as fast as it goes."""
        self.steps = 1
        self.reached: tuple[float, float] | None = None
        """The factor and the steps a second, as measured."""
        self.restart(0.0, 0)

    def restart(self, clock: float, steps: int) -> None:
        self._goal, self._then = clock, time.perf_counter()
        self._window = self._then, clock, steps

    def goal(self, clock: float) -> float:
        """Where the clock should be by now."""
        now = time.perf_counter()
        gap, self._then = min(now - self._then, _LONGEST_GAP), now
        if self.factor is None:
            return clock + self.steps * LONGEST_STEP
        self._goal = min(self._goal + gap * self.factor, clock + max(gap, _MOST_OWED) * self.factor)
        return self._goal

    def learn(self, steps: int, seconds: float, *, arrived: bool) -> None:
        if not arrived or seconds > SLICE:
            self.steps = int(min(max(1, max(steps, 1) * SLICE / seconds), 4 * self.steps))

    def note(self, clock: float, steps: int) -> None:
        now, (then, old_clock, old_steps) = time.perf_counter(), self._window
        if now > then + _RATE_SECONDS:
            self.reached = (clock - old_clock) / (now - then), (steps - old_steps) / (now - then)
            self._window = now, clock, steps
