"""A simulation for a program that paces it, rewinds it, and runs it without end."""

from __future__ import annotations

import copy
import dataclasses
import math
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from periapse.compute.spans import Integers
from periapse.engine import loop
from periapse.engine.recorder import Recorder
from periapse.engine.settings import Rules, standing
from periapse.engine.simulation import Simulation
from periapse.events.base import Event
from periapse.model.checks import Array
from periapse.model.records import EventRecord
from periapse.model.scenario import Scenario, Settings
from periapse.model.system import System

_BYTES_BESIDES = 120
"""For each body in a snapshot, besides the method's state."""


class Trace(NamedTuple):
    """The bodies that there were at the start, at some moments. They are NaN once they are gone."""

    ids: Integers
    times: Array
    positions: Array
    velocities: Array


class Snapshot(NamedTuple):
    state: dict[str, Any]
    bytes: int

    def restored(self) -> Steered:
        simulation = object.__new__(Steered)
        simulation.__setstate__(self.state)
        return simulation


class Steered(Simulation):
    """It keeps to one direction, that of the scenario's end. Its warnings are in the report alone."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._audit.quiet = True
        until = self._settings.get("until")
        self.direction = -1.0 if until is not None and until < self.time else 1.0
        self._aim(math.inf if until is None else until, 0)
        self.stopped = False
        """An event ended the latest move."""

    def __len__(self) -> int:
        return self._leg.bodies.count - self._leg.loop.book.removals

    @property
    def G(self) -> float:
        return self._leg.bodies.system.G

    @property
    def softening(self) -> float:
        return self._leg.bodies.softening

    @property
    def rules(self) -> Rules:
        return self._leg.rules

    @property
    def settings(self) -> Settings:
        """As they stand after any edits, without the events."""
        return standing(self.rules, self._settings, self._leg.bodies.system)

    @property
    def scenario(self) -> Scenario:
        """The present bodies, and the settings that go on from them."""
        system = self.system
        events = list(still_watching(self.rules.events, system))
        forces = [force.bound_to(system) for force in self.rules.forces if force.acts_in(system)]
        settings = standing(self.rules, self._settings, system)
        return Scenario(system, settings | Settings(forces=forces or None, events=events or None))

    def glance(self) -> System:
        """`system`, but perhaps no copy: it must only be read, and only until the next move."""
        leg, bodies = self._leg, self._leg.bodies
        as_it_lies = bodies.in_order and bodies.dim == bodies.system.dim and not leg.loop.book.removals
        if leg.rules.method.keeps_low_parts or not as_it_lies:
            return self.system
        x, v = (numbers[: leg.shown.x.size].reshape(-1, bodies.dim) for numbers in (leg.shown.x, leg.shown.v))
        return bodies.system._sharing(x, v, self.time)

    def is_before(self, time: float) -> bool:
        return (time - self.time) * self.direction > 0

    def toward(self, until: float, steps: int, recorder: Recorder | None = None) -> None:
        """Go to a time, unless it is past, but by this many steps at most."""
        self.stopped = False
        if self.is_before(until):
            self._aim(until, steps)
            self._go(recorder)
            self.stopped = self._leg.loop.outcome == loop.STOPPED

    def trace(self, until: float, steps: int, most: int) -> Trace:
        """Go as `toward` does, and keep the start, the end, and the ends of up to `most` steps, evenly spread."""
        leg = self._leg
        recorder = Recorder(leg.bodies, leg.rules.method, self.time, until, steps, "step", None, most)
        self.toward(until, steps, recorder)
        times, positions, _, velocities = recorder.arrays(*self._leg.system_and_low_parts())
        return Trace(recorder.start.ids, times, positions, velocities)

    def take_events(self, bounces: int, others: int) -> list[EventRecord]:
        """Empty the log, and return the latest few. The report still counts them all."""
        return self._log.take(bounces, others)

    def snapshot(self) -> Snapshot:
        """All that it takes to go on to the same bits, and none of the log's records."""
        log = self._log.copy()
        log.take(0, 0)
        state: dict[str, Any] = self.__getstate__() | {"_log": log, "_audit": copy.copy(self._audit), "stopped": False}
        method = sum(array.nbytes for array in state["_leg"][2]["stepper"].values())
        return Snapshot(state, method + _BYTES_BESIDES * len(self))

    def nudged(self, distance: float) -> Self:
        """A copy at the end of this step, with its first free body moved along x.

        An edit would restart the method, and that alone can change more than a slight nudge does.
        """
        twin = copy.copy(self)
        while twin._leg.stepper.h or twin._leg.stepper.midway or twin._leg.loop.spent:
            twin.toward(self.direction * math.inf, 1)
        bodies = twin._leg.bodies
        twin._leg.stepper.unveil(twin._leg.shown)
        twin._leg.loop.shown = loop.NOW
        for row in np.flatnonzero(~bodies.sorted(bodies.system.pinned).astype(bool))[:1]:
            x = twin._leg.stepper.now.x
            x[row * bodies.dim] += max(distance, math.ulp(x[row * bodies.dim]))
        return twin

    def _attach(self, error: Any, recorder: Recorder) -> None:
        """Nobody reads the run so far, and its report costs an evaluation of gravity."""


def still_watching(events: tuple[Event, ...], system: System) -> Iterator[Event]:
    """Without the bodies that are gone, and without the events that can no longer happen."""
    for event in events:
        bodies, primary = getattr(event, "bodies", None), getattr(event, "primary", None)
        if primary is not None and primary not in system:
            continue
        if bodies is None:
            yield event
        elif len(left := [id for id in bodies if id in system]) >= 1 + event.symmetric:
            yield dataclasses.replace(event, bodies=left)  # type: ignore[call-arg]
