"""A stretch of a run with no edit and no change of direction: the loop, and what Python reads off it."""

from typing import Any

import numpy as np

from periapse.compute.status import BRIEF, COINCIDENT, NOT_FINITE, run_kernel
from periapse.engine.books import Books
from periapse.engine.loop import Frames, Loop, drive, write_frame
from periapse.engine.recorder import make_room, shaped
from periapse.engine.settings import Rules
from periapse.events.base import Findings
from periapse.forces.field import Field
from periapse.forces.step import empty_state
from periapse.model.errors import CoincidentBodies, IntegrationError, PeriapseError, mention
from periapse.model.records import EventRecord
from periapse.model.system import System

_PLACE = ("steps", "time", "into", "searched")
_FINDINGS = ("at", "event", "first", "second")


class Leg:
    def __init__(self, system: System, rules: Rules) -> None:
        """It keeps `system`, so give it a copy."""
        method = rules.method
        self.rules, self.field = rules, Field(system, rules.gravity, rules.forces, may_flatten=True)
        self.bodies = bodies = self.field.bodies
        self.stepper = stepper = method.stepper(self.field)
        stepper.start, stepper.direction = system.time, 1.0
        self.loop = loop = Loop(
            stepper=stepper,
            write=write_frame,
            findings=Findings(),
            order=bodies.order,
            dim=system.dim,
            most_slack=0.0 if method.adaptive else 1e-3 * float(method.dt or 0),
            shown=empty_state(self.field, carries_rates=bool(stepper.now.rates.size)),
            time=system.time,
        )
        loop.shown.numbers[:] = stepper.now.numbers
        following = None
        for place, event in enumerate(rules.events):
            loop.watches = watch = event.watch(bodies)
            watch.event = place
            if following is not None:
                watch.next = following
            following = watch
        self.books = Books(self.field, stepper.now, stepper.drift)
        self._visible = Frames()
        make_room(self._visible, bodies, method, 1)
        self._work = bodies.pairs + bodies.count + 10

    @property
    def steps(self) -> int:
        """A step counts once the run is inside it."""
        return self.loop.steps + (self.loop.into > 0)

    def drive(self, frames: Frames | None) -> int:
        """Go toward the loop's goal for some tens of milliseconds at most, and return its outcome."""
        loop, kernel = self.loop, drive.function
        if frames is None:
            frames = self._visible
            frames.count = 0
        budget = 2 * (BRIEF // self._work or 4)
        run_kernel(lambda: kernel(loop, frames, budget), self.stepper.status, self._work)
        return loop.outcome

    def visible(self) -> Frames:
        """The state reached, as one frame, which the next call overwrites."""
        self._visible.count = 0
        write_frame.function(self.loop, self.loop.shown, self.loop.into, self.loop.time, self._visible)
        return self._visible

    def system(self) -> System:
        _, positions, _, velocities = shaped(self.visible(), self.bodies)
        system = self.bodies.system.copy()
        system.positions[:], system.velocities[:], system.time = positions[0], velocities[0], self.loop.time
        return system

    def make_room_for_findings(self) -> None:
        findings = self.loop.findings
        room, findings.count = 2 * findings.count, 0
        for name in _FINDINGS:
            setattr(findings, name, np.zeros(room, float if name == "at" else np.int64))

    def take_event(self) -> tuple[EventRecord, str]:
        """The record of the event that the loop has reached, and what to do about it."""
        findings, k = self.loop.findings, self.loop.finding
        _, positions, _, velocities = shaped(self.visible(), self.bodies)
        event = self.rules.events[findings.event[k]]
        rows = np.unique(self.bodies.order[[findings.first[k], findings.second[k]]])
        labels = tuple(self.bodies.system.label(row) for row in rows)
        record = EventRecord(event.kind, self.loop.time, labels, positions[0, rows], velocities[0, rows])
        findings.at[k] = np.inf
        return record, event.action

    def failure(self, step: int) -> PeriapseError:
        status, bodies, method = self.stepper.status, self.bodies, self.rules.method
        if status.code == COINCIDENT:
            return CoincidentBodies(bodies.labels(status.first, status.second), status.time, step)
        who = mention(bodies.labels(status.first, status.first)[:1])
        if status.code == NOT_FINITE:
            remedy = "Check the forces and the units." if method.adaptive else 'Use a smaller dt, or method="gauss".'
            return IntegrationError(
                f"The motion of {who} overflowed or stopped being finite after t = {status.time:.12g}, "
                f"in step {step}. {remedy}"
            )
        return IntegrationError(
            f"The step shrank to nothing at t = {status.time:.12g}: the force on {who} is singular "
            "or not smooth there. Set softening, or use a fixed-step method."
        )

    def save(self) -> dict[str, Any]:
        """With the starting system and the rules, all that it takes to go on to the same bits."""
        loop = self.loop
        found = {name: getattr(loop.findings, name)[: loop.findings.count] for name in _FINDINGS if loop.findings.count}
        place = {name: getattr(loop, name) for name in _PLACE}
        return {
            "stepper": self.stepper.save(),
            "direction": self.stepper.direction,
            "shown": loop.shown.numbers.copy(),
            "place": place,
            "found": found,
        }

    def restore(self, saved: dict[str, Any]) -> None:
        self.stepper.restore(saved["stepper"])
        self.stepper.direction, self.loop.shown.numbers[:] = saved["direction"], saved["shown"]
        for name, value in saved["place"].items():
            setattr(self.loop, name, value)
        for name, column in saved["found"].items():
            setattr(self.loop.findings, name, column.copy())
            self.loop.findings.count = len(column)
