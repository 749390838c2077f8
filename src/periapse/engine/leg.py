"""A stretch of a run with one set of bodies and one direction: the loop, and what Python reads off it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from periapse.compute.status import BRIEF, CALLS_PYTHON, COINCIDENT, NOT_FINITE, OK, run_kernel, uninterrupted
from periapse.compute.tables import sort_rows
from periapse.engine import logbook
from periapse.engine.books import Books, Errors, Handover
from periapse.engine.census import apply_joins
from periapse.engine.log import Log, with_ids
from periapse.engine.loop import HELD, NOW, Frames, Loop, drive, write_frame
from periapse.engine.settings import Rules
from periapse.events.base import ACTIONS, Watch
from periapse.forces.choice import chosen_gravity
from periapse.forces.field import Field
from periapse.forces.findings import NO_ROWS, REMOVE, Findings
from periapse.forces.step import State, empty_state
from periapse.model.checks import Array
from periapse.model.errors import CoincidentBodies, InputError, IntegrationError, PeriapseError, mention
from periapse.model.system import System

_LARGE = 100_000
_MOST_FOR_SIDE_STEPS = 64
"""Bodies. With more, a fixed-step method's events are found on cubics."""
_PLACE = ("steps", "time", "into", "searched", "spent")
_BOOKMARKS = ("passed", "removals", "halt")


class Leg:
    def __init__(self, system: System, rules: Rules, log: Log, earlier: Handover | None = None) -> None:
        """It keeps `system`, so give it a copy."""
        method, rules = rules.method, rules._replace(forces=tuple(force.edited(system) for force in rules.forces))
        gravity, self.gravity_reason = chosen_gravity(rules.gravity, system, exact=method.needs_exact_gravity)
        if method.needs_exact_gravity and not gravity.exact:
            raise InputError(
                f"{method.name} needs exact forces, and gravity is {gravity}. "
                'Leave gravity out, or use method="leapfrog".'
            )
        if np.count_nonzero(system.pinned):
            system.velocities[np.flatnonzero(system.pinned)] = 0
        self.rules, self._log, walled = rules, log, rules.walls is not None
        touching = len(system) > 0 and (rules.collisions is not None or walled)
        self.field = Field(
            system, gravity, rules.forces, may_flatten=True, threads=rules.threads, touching=touching, walled=walled
        )
        self.bodies = bodies = self.field.bodies
        self.stepper = stepper = method.stepper(self.field)
        stepper.start, stepper.direction, stepper.findings = system.time, 1.0, Findings()
        self.loop = Loop(
            stepper=stepper,
            write=write_frame,
            book=logbook.Logbook(halt=math.inf),
            dim=system.dim,
            most_slack=0.0 if method.adaptive else 1e-3 * float(method.dt or 0),
            held=empty_state(self.field, low_parts=method.keeps_low_parts, carries_rates=False),
            time=system.time,
        )
        self.books = Books(self.field, stepper.now, stepper.drift, earlier)
        self._work = (self.field.work() + 20) * method.evaluations
        self._watches: list[Watch] = []
        self._logs = touching or (len(system) > 0 and len(rules.events) > 0)
        if self._logs:
            self._add_contacts_and_events()
        # A fixed-step method needs nothing more of the start, and the memory matters in a large run.
        self._remembers_start = bodies.count < _LARGE or method.keeps_low_parts
        if not self._remembers_start:
            bodies.forget_motion()
        self._errors = (-1, 0.0), Errors()
        self._no_frames = Frames(times=np.zeros(1))

    def _add_contacts_and_events(self) -> None:
        rules, bodies, stepper, book = self.rules, self.bodies, self.stepper, self.loop.book
        stepper.findings, book.log = Findings.empty(bodies.status), Findings.empty(bodies.status)
        book.keep, book.sharp = logbook.keep, rules.method.sharp
        if self.field.touching:
            from periapse.contacts.referee import referee  # Runs without contacts need not load it.

            stepper.contacts = referee(bodies, stepper, rules.collisions, rules.walls, sharp=rules.method.sharp)
            stepper.contacts.frame[:] = self.books.frame
        stepper.watched, stepper.watched_closely = len(rules.events), any(event.frequent for event in rules.events)
        for place, event in enumerate(rules.events):
            watch = event.watch(bodies, self._log.met.get(place, ()))
            watch.event, watch.action, watch.dim = place, ACTIONS.index(event.action), bodies.dim
            watch.rough = (stepper.veiled or not rules.method.sharp) and bodies.count > _MOST_FOR_SIDE_STEPS
            if self._watches:
                self._watches[-1].next = watch
            else:
                self.loop.watches, book.arrange, book.sort = watch, logbook.arrange, sort_rows
                book.gone = np.zeros(bodies.count, np.int64)
            self._watches.append(watch)
        self._work += 100 * bodies.count * (self.field.touching + len(rules.events))

    def successor(self) -> "Leg":
        """For the bodies that are left when this one is spent. It keeps the goal, the count of steps and the books."""
        removals, loop = self.removals(), self.loop
        joins = removals[removals["kind"] < 0]
        changed, keepers = np.union1d(removals["first"], joins["second"]), dict(joins[["first", "second"]].tolist())
        rules = self.rules._replace(
            forces=tuple(force.after_joins(keepers) for force in self.rules.forces),
            events=tuple(event.after_joins(keepers) for event in self.rules.events),
        )
        leg = Leg(self.system(), rules, self._log, self.books.hand_over(self.shown, changed))
        leg.stepper.follow(self.stepper)
        leg.loop.steps, leg.loop.until, leg.loop.last_step = self.steps, loop.until, loop.last_step
        return leg

    @property
    def steps(self) -> int:
        """A step counts once the run is inside it."""
        return self.loop.steps + (self.loop.into > 0 or self.stepper.midway)

    @property
    def shown(self) -> State:
        """The latest state that the run has reached. It still has the bodies that this step has removed."""
        stepper, loop = self.stepper, self.loop
        if loop.shown == NOW and stepper.veiled:
            self._unveil()
        return (stepper.now, stepper.seen, stepper.end, loop.held)[loop.shown]

    def _unveil(self) -> None:
        stepper, status = self.stepper, self.stepper.status
        code, status.code = status.code, OK
        with uninterrupted():
            stepper.peek.function(stepper, 0.0)
            status.__dict__.pop("raised", None)
            self.loop.held.numbers[:], self.loop.shown, status.code = stepper.seen.numbers, HELD, code

    def drive(self, frames: Frames | None) -> int:
        """Go toward the loop's goal for some tens of milliseconds or one step, and return its outcome."""
        loop, kernel, frames = self.loop, drive.function, frames or self._no_frames
        budget = 2 * (BRIEF // self._work or 1 + 8 * BRIEF // self._work)
        if not self._logs:
            run_kernel(lambda: kernel(loop, frames, budget), self.stepper.status, self._work)
            return loop.outcome
        book = loop.book

        def drive_and_log() -> None:
            book.room_for_bounces = self.rules.most_logged - self._log.bounces
            kernel(loop, frames, budget)
            self._log.add(book.log.rows(), book.bounces, self.bodies)
            book.log.count = book.bounces = 0

        run_kernel(drive_and_log, self.stepper.status, max(self._work, CALLS_PYTHON))
        return loop.outcome

    def _removals(self) -> NDArray[Any]:
        passed = self.stepper.findings.rows()[: self.loop.book.passed]
        return passed.compress(passed["action"] == REMOVE)

    def removals(self) -> NDArray[Any]:
        """The findings that have removed a body so far, with ids."""
        return with_ids(self._removals(), self.bodies) if self.loop.book.removals else NO_ROWS

    def errors(self) -> Errors:
        """Up to the state reached, from the last edit. They cost an evaluation of gravity, so the latest are kept."""
        place = self.loop.steps, self.loop.into
        if self._errors[0] != place:
            self._errors = place, self.books.errors(self.shown, self.removals()["first"])
        return self._errors[1]

    def system(self) -> System:
        return self.system_and_low_parts()[0]

    def system_and_low_parts(self) -> tuple[System, Array]:
        """The state reached, and what rounding left out of its positions if the method keeps that."""
        system, loop = self.bodies.system.copy(), self.loop
        low = np.zeros(system.positions.shape if self.rules.method.keeps_low_parts else 0)
        frame = Frames(times=np.zeros(1), positions=system.positions, positions_low=low, velocities=system.velocities)
        frame.width = len(system)
        if not self.bodies.in_order:
            frame.columns = self.bodies.order
        write_frame.function(loop, self.shown, loop.into, loop.time, frame)
        system.time = loop.time
        if not loop.book.removals:
            return system, low
        apply_joins(system, self.removals())
        left = np.delete(np.arange(len(system)), self.bodies.order[self._removals()["first"]])
        return system.only(left), low[left] if low.size else low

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
        bodies, now, system = self.bodies, self.stepper.now, self.bodies.system.copy()
        for vectors, numbers in ((system.positions, now.x), (system.velocities, now.v[: now.x.size])):
            vectors[:, : bodies.dim] = bodies.unsorted(numbers.reshape(-1, bodies.dim))
        return system

    def save(self) -> dict[str, Any]:
        """With the template, the rules and the log, all that it takes to go on to the same bits."""
        loop, findings = self.loop, self.stepper.findings
        return {
            "stepper": self.stepper.save(),
            "shown": self.shown.numbers[: loop.held.numbers.size].copy() if loop.into else None,
            "books": self.books.memory,
            "place": {name: getattr(loop, name) for name in _PLACE},
            "bookmarks": {name: getattr(loop.book, name) for name in _BOOKMARKS},
            "found": (findings.rows().copy(), findings.contacts),
            "watches": [watch.__dict__.get("memory", np.zeros(0)).copy() for watch in self._watches],
        }

    def restore(self, saved: dict[str, Any]) -> None:
        loop, findings = self.loop, self.stepper.findings
        self.stepper.restore(saved["stepper"])
        self.books.memory, loop.shown = saved["books"], NOW
        if self.field.touching:
            self.stepper.contacts.frame[:] = self.books.frame
        if saved["shown"] is not None:
            loop.held.numbers[:], loop.shown = saved["shown"], HELD
        for owner, values in ((loop, saved["place"]), (loop.book, saved["bookmarks"])):
            for name, value in values.items():
                setattr(owner, name, value)
        rows, findings.contacts = saved["found"]
        if len(rows):
            findings.words, findings.count = rows.copy().view(float), len(rows)
        for watch, memory in zip(self._watches, saved["watches"], strict=True):
            watch.memory = memory.copy()
