"""A stretch of a run with no edit and no change of direction: the loop, and what Python reads off it."""

from typing import Any

import numpy as np

from periapse.compute.status import BRIEF, COINCIDENT, NOT_FINITE, run_kernel
from periapse.engine.books import Books, Errors
from periapse.engine.loop import HELD, NOW, Frames, Loop, drive, write_frame
from periapse.engine.settings import Rules
from periapse.events.base import Findings
from periapse.forces.choice import chosen_gravity
from periapse.forces.field import Field
from periapse.forces.step import State, empty_state
from periapse.model.checks import Array
from periapse.model.errors import CoincidentBodies, InputError, IntegrationError, PeriapseError, mention
from periapse.model.records import EventRecord
from periapse.model.system import System

_LARGE = 100_000
_PLACE = ("steps", "time", "into", "searched")
_FINDINGS = ("at", "event", "first", "second")


class Leg:
    def __init__(self, system: System, rules: Rules) -> None:
        """It keeps `system`, so give it a copy."""
        method = rules.method
        gravity, self.gravity_reason = chosen_gravity(rules.gravity, system, exact=method.needs_exact_gravity)
        if method.needs_exact_gravity and not gravity.exact:
            raise InputError(
                f"{method.name} needs exact forces, and gravity is {gravity}. "
                'Leave gravity out, or use method="leapfrog".'
            )
        self.rules, self.field = rules, Field(system, gravity, rules.forces, may_flatten=True, threads=rules.threads)
        self.bodies = bodies = self.field.bodies
        self.stepper = stepper = method.stepper(self.field)
        stepper.start, stepper.direction = system.time, 1.0
        self.loop = loop = Loop(
            stepper=stepper,
            write=write_frame,
            findings=Findings(),
            dim=system.dim,
            most_slack=0.0 if method.adaptive else 1e-3 * float(method.dt or 0),
            held=empty_state(self.field, low_parts=method.keeps_low_parts, carries_rates=False),
            time=system.time,
        )
        if not bodies.in_order:
            loop.order = bodies.order
        following = None
        for place, event in enumerate(rules.events):
            loop.watches = watch = event.watch(bodies)
            watch.event = place
            if following is not None:
                watch.next = following
            following = watch
        self.books = Books(self.field, stepper.now, stepper.drift)
        # A fixed-step method needs nothing more of the start, and the memory matters in a large run.
        self._remembers_start = bodies.count < _LARGE or method.keeps_low_parts
        if not self._remembers_start:
            bodies.forget_motion()
        self._errors = (-1, 0.0), Errors()
        self._no_frames = Frames(times=np.zeros(1))
        self._work = (gravity.work(bodies) + 20) * method.evaluations + 5 * bodies.pairs * len(rules.events)

    @property
    def steps(self) -> int:
        """A step counts once the run is inside it."""
        return self.loop.steps + (self.loop.into > 0)

    @property
    def shown(self) -> State:
        """The latest state that the run has reached."""
        return (self.stepper.now, self.stepper.seen, self.stepper.end, self.loop.held)[self.loop.shown]

    def drive(self, frames: Frames | None) -> int:
        """Go toward the loop's goal for some tens of milliseconds or one step, and return its outcome."""
        loop, kernel = self.loop, drive.function
        budget = 2 * (BRIEF // self._work or 1 + 8 * BRIEF // self._work)
        run_kernel(lambda: kernel(loop, frames or self._no_frames, budget), self.stepper.status, self._work)
        return loop.outcome

    def errors(self) -> Errors:
        """Up to the state reached. They cost an evaluation of gravity, so the latest are kept."""
        place = self.loop.steps, self.loop.into
        if self._errors[0] != place:
            self._errors = place, self.books.errors(self.shown)
        return self._errors[1]

    def system(self) -> System:
        return self.system_and_low_parts()[0]

    def system_and_low_parts(self) -> tuple[System, Array]:
        """The state reached, and what rounding left out of its positions if the method keeps that."""
        system, loop = self.bodies.system.copy(), self.loop
        low = np.zeros(system.positions.shape if self.rules.method.keeps_low_parts else 0)
        frame = Frames(times=np.zeros(1), positions=system.positions, positions_low=low, velocities=system.velocities)
        write_frame.function(loop, self.shown, loop.into, loop.time, frame)
        system.time = loop.time
        return system, low

    def make_room_for_findings(self) -> None:
        findings = self.loop.findings
        room, findings.count = 2 * findings.count, 0
        for name in _FINDINGS:
            setattr(findings, name, np.zeros(room, float if name == "at" else np.int64))

    def take_event(self) -> tuple[EventRecord, str]:
        """The record of the event that the loop has reached, and what to do about it."""
        findings, k = self.loop.findings, self.loop.finding
        system, event = self.system(), self.rules.events[findings.event[k]]
        rows = np.unique(self.bodies.order[[findings.first[k], findings.second[k]]])
        labels = tuple(self.bodies.system.label(row) for row in rows)
        record = EventRecord(event.kind, self.loop.time, labels, system.positions[rows], system.velocities[rows])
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

    def template(self) -> System:
        """A system from which a leg can be built for `restore`."""
        if self._remembers_start:
            return self.bodies.system
        system = self.system()
        system.time = self.stepper.start
        return system

    def save(self) -> dict[str, Any]:
        """With the template and the rules, all that it takes to go on to the same bits."""
        loop = self.loop
        found = {name: getattr(loop.findings, name)[: loop.findings.count] for name in _FINDINGS if loop.findings.count}
        place = {name: getattr(loop, name) for name in _PLACE}
        return {
            "stepper": self.stepper.save(),
            "direction": self.stepper.direction,
            "shown": self.shown.numbers[: loop.held.numbers.size].copy() if loop.into else None,
            "books": self.books.memory,
            "place": place,
            "found": found,
        }

    def restore(self, saved: dict[str, Any]) -> None:
        self.stepper.restore(saved["stepper"])
        self.books.memory = saved["books"]
        self.stepper.direction, self.loop.shown = saved["direction"], NOW
        if saved["shown"] is not None:
            self.loop.held.numbers[:], self.loop.shown = saved["shown"], HELD
        for name, value in saved["place"].items():
            setattr(self.loop, name, value)
        for name, column in saved["found"].items():
            setattr(self.loop.findings, name, column.copy())
            self.loop.findings.count = len(column)
