"""A simulation with its twin and its past. How it is paced changes no result."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from periapse.compute.status import cancelled_by
from periapse.display.viewer.focus import FEW
from periapse.display.viewer.live.actor import Actor
from periapse.display.viewer.live.history import History
from periapse.display.viewer.live.timeline import Mark, Timeline
from periapse.display.viewer.readings import energy_error, summary
from periapse.display.viewer.stage import Stage
from periapse.engine.steered import Steered
from periapse.model.errors import InputError
from periapse.model.scenario import Scenario

NUDGE = 1e-9
"""Of the system's size."""
_LOGGED_BOUNCES, _LOGGED_OTHERS = 6, 12
"""The most that are taken from the engine's log at once."""
_READ_EVERY = 0.05
"""Seconds of computing between readings of that log."""


class World:
    def __init__(self, scenario: Scenario) -> None:
        self.source = scenario
        simulation = Steered(scenario)
        self.first_collisions = simulation.rules.collisions
        self.stage = Stage(scenario.system, simulation.rules.walls, _span(simulation))
        self.main = Actor(simulation, self.stage)
        self.twin: Actor | None = None
        self._twin_since = math.inf
        self.twin_failure: Exception | None = None
        """Why the twin was switched off, until someone has said so."""
        self.timeline, self.history = Timeline(self._mark()), History()
        self.report: dict[str, Any] | None = None
        self.jumps = 0
        """How often it has leapt in time."""
        self._unmarked = self._unread = 0.0
        self._logged_to = -math.inf

    @property
    def simulation(self) -> Steered:
        return self.main.simulation

    @property
    def place(self) -> float:
        return self.simulation.direction * self.simulation.time

    @property
    def clock(self) -> float:
        return float(self.stage.clock(self.simulation.time))

    def place_of(self, clock: float) -> float:
        return self.stage.direction * self.stage.time(clock)

    def clock_of(self, place: float) -> float:
        return float(self.stage.clock(self.stage.direction * place))

    def go(self, place: float, steps: int, trail: float) -> None:
        """Toward a place, by this many steps at most. `trail` is in seconds on the clock."""
        began, direction, trail = time.perf_counter(), self.stage.direction, trail * abs(self.stage.pace)
        edit = self.timeline.next_edit(self.place) if self.place < self.timeline.last else None
        try:
            if not self.twin_lags:
                self.main.go(direction * min(place, edit.place if edit else math.inf), steps, trail)
        finally:
            self.timeline.last = max(self.timeline.last, self.place)
            if edit and self.place >= edit.place:
                with cancelled_by(None):  # Or the run would go on without the edit.
                    self._restore(edit)
        if self.twin:
            try:
                self.twin.go(self.simulation.time, 2 * steps, trail)
            except Exception as error:
                self._lose_twin(error)
        spent = time.perf_counter() - began
        self._unread += spent
        if self._unread > _READ_EVERY:
            self.read_log()
        if self.place >= self.timeline.last and not self.twin_lags:
            self._unmarked += spent
            if self._unmarked > self.timeline.spacing:
                self._add(self._mark())

    @property
    def has_twin(self) -> bool:
        """Although not before the moment at which it was made."""
        return self._twin_since < math.inf

    @property
    def twin_lags(self) -> bool:
        return self.twin is not None and self.twin.simulation.is_before(self.simulation.time)

    def rewind(self, place: float, trail: float) -> None:
        """To where `go` reaches a place soonest, and brings the trails of few bodies with it."""
        lead = trail * abs(self.stage.pace) if len(self.simulation) <= FEW else 0.0
        mark = self.timeline.at_or_before(place - lead)
        if not mark.place <= self.place <= place:
            self._restore(mark)
            self.jumps += 1

    def restarted(self) -> "World":
        """From the first bodies, with any edits that were made before they moved."""
        new = World(self.source)
        start = self.timeline.at_or_before(new.place)
        if start.place == new.place:
            new._restore(start)
            new.timeline = Timeline(new._mark())
        new.jumps = self.jumps + 1
        return new

    def edit(self, change: Callable[[Steered], None], *, continues: bool) -> None:
        """If the change fails, nothing changes."""
        self.read_log()
        before = None if continues else self._mark()
        change(self.simulation)
        self.main.cast = None
        if self.has_twin:
            self._twin_since = min(self._twin_since, self.place)
            self._nudge()
        self._add(self._mark(edited=True, before=before))
        self._forget_the_future()

    def undo(self) -> None:
        mark = self.timeline.undo()
        if mark is None:
            raise InputError("There is nothing to undo.")
        self.jumps += mark.place != self.place
        self._restore(mark)
        self._forget_the_future()
        if self.has_twin and self._twin_since >= self.place:
            self.switch_twin(on=True)

    def switch_twin(self, *, on: bool) -> None:
        self.twin, self._twin_since = None, self.place if on else math.inf
        self.history.forget_twin()
        if on:
            self._nudge()
            self.timeline.insert(self._mark(edited=True))

    def _nudge(self) -> None:
        try:
            self.twin = Actor(self.simulation.nudged(NUDGE * self.stage.length), self.stage)
        except Exception as error:
            self._lose_twin(error)

    def _lose_twin(self, error: Exception) -> None:
        self.twin, self._twin_since, self.twin_failure = None, math.inf, error

    def measure(self) -> None:
        """It costs an evaluation of gravity."""
        report = self.simulation.report
        self.report, error = summary(report), energy_error(report)
        self.history.measure(self.clock, math.nan if error is None else error, len(self.simulation), self._gap())

    def read_log(self) -> None:
        for record in self.simulation.take_events(_LOGGED_BOUNCES, _LOGGED_OTHERS):
            if self.stage.direction * record.time > self._logged_to:
                self.history.log(self.stage.entry(record))
        if self.twin:
            self.twin.simulation.take_events(0, 0)
        self._logged_to, self._unread = max(self._logged_to, self.place), 0.0

    def _gap(self) -> float:
        """The farthest that a body is from its twin, in the system's own units."""
        if self.twin is None or self.twin.simulation.time != self.simulation.time:
            return math.nan
        ours, theirs = self.simulation.glance(), self.twin.simulation.glance()
        _, here, there = np.intersect1d(ours.ids, theirs.ids, assume_unique=True, return_indices=True)
        return float(np.linalg.norm(ours.positions[here] - theirs.positions[there], axis=1).max(initial=0.0))

    def _mark(self, *, edited: bool = False, before: Mark | None = None) -> Mark:
        twin = self.twin.simulation.snapshot() if self.twin else None
        return Mark(self.place, self.simulation.snapshot(), twin, edited, before)

    def _add(self, mark: Mark) -> None:
        self.timeline.add(mark)
        self._unmarked = 0.0

    def _restore(self, mark: Mark) -> None:
        self.read_log()
        self.main = Actor(mark.main.restored(), self.stage)
        self.twin = None
        if mark.place >= self._twin_since and mark.twin:
            self.twin = Actor(mark.twin.restored(), self.stage)
        elif mark.place >= self._twin_since:
            self._nudge()

    def _forget_the_future(self) -> None:
        self.history.cut(self.clock)
        self._logged_to = self.place


def _span(simulation: Steered) -> float | None:
    """From the start to the scenario's end."""
    until, steps, dt = simulation.settings.get("until"), simulation.settings.get("steps"), simulation.rules.method.dt
    if until is not None:
        return until - simulation.time
    return steps * dt if steps and dt else None
