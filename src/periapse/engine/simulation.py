"""Running a system, all at once or a piece at a time."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from periapse.compute.status import uninterrupted
from periapse.contacts.rules import Box, Collisions, reversible
from periapse.engine import loop
from periapse.engine.audit import Audit
from periapse.engine.census import Census, frames_lasted
from periapse.engine.leg import Leg
from periapse.engine.log import Log
from periapse.engine.progress import reporter
from periapse.engine.recorder import Plan, Recorder, planned
from periapse.engine.report import Report
from periapse.engine.run import Run
from periapse.engine.settings import Rules, merged, resolve, revised
from periapse.events.base import Event
from periapse.forces.base import Force, Gravity
from periapse.forces.bodies import LARGEST
from periapse.methods.base import Method
from periapse.model import checks
from periapse.model.errors import InputError, PeriapseError
from periapse.model.quantities import TIME
from periapse.model.records import EventRecord
from periapse.model.scenario import Progress, Scenario, Settings, plain_settings
from periapse.model.system import System

_NEVER = 2**63 - 1
_CHECK_EVERY = 50
"""Steps between looks at the energy, for a method that is guarded."""


def simulate(
    source: System | Scenario,
    until: float | None = None,
    *,
    steps: int | None = None,
    every: float | Literal["step"] | None = None,
    times: ArrayLike | None = None,
    method: str | Method | None = None,
    dt: float | None = None,
    tolerance: float | None = None,
    gravity: str | Gravity | None = None,
    forces: Sequence[Force] | None = None,
    collisions: Collisions | str | None = None,
    walls: Box | str | None = None,
    events: Sequence[Event] | None = None,
    threads: int | None = None,
    save: str | PathLike[str] | None = None,
    overwrite: bool | None = None,
    progress: Progress | None = None,
    **unknown: Any,
) -> Run:
    """Run a system or a scenario, which stays as it is. Keywords override a scenario's settings.

    Args:
        until: The time to end at, which may lie in the past.
        steps: The number of steps to take, in place of `until`.
        every: The time between frames, or "step" to keep each step. By default it keeps enough to draw.
        times: The times of the frames, in place of `every`. With no other end, the run ends at the last.
        method: "auto", "gauss", "wisdom-holman", "leapfrog", "rk4", "kick-drift", "drift-kick", "euler", or a
            `methods` object.
        dt: The step of a fixed-step method, and the largest step of `gauss`. `wisdom-holman` and softened
            `leapfrog` need none.
        tolerance: For `gauss`, whose default is accurate to rounding, and for when `wisdom-holman` hands over to it.
        gravity: "auto", "direct", "multipole", or a `forces.Direct` or `forces.Multipole` with settings.
        forces: Forces besides gravity.
        collisions: A `Bounce`, a `Merge`, a function of two bodies that returns one of them or None, or "none".
        walls: A `Box`, or "none".
        events: What to log, to stop at, or to remove a body for.
        threads: The most threads to use: by default, one for each core. They change no result.
        save: An HDF5 file to write the run to as it goes, for `open_run` and `resume`.
        overwrite: True to let `save` replace a file that exists.
        progress: True for a bar on long runs, or a function to call with the fraction done.
        unknown: Any other keyword is an error that lists these.

    If the system has units, times and lengths may be astropy quantities.

    An error in mid-run, or Ctrl-C, carries `.run`, the run so far, and `.simulation`, which can go on.
    """
    return Simulation(
        source,
        until=until,
        steps=steps,
        every=every,
        times=times,
        method=method,
        dt=dt,
        tolerance=tolerance,
        gravity=gravity,
        forces=forces,
        collisions=collisions,
        walls=walls,
        events=events,
        threads=threads,
        save=save,
        overwrite=overwrite,
        progress=progress,
        **unknown,
    )._run(Settings())


class Bookmark(NamedTuple):
    """The file of a simulation's `save`, once it has written that."""

    given: Path
    place: Path
    mark: tuple[bytes, float, int] | None
    """The commit, time and steps at which both stood. None after an edit."""


class Simulation:
    """The engine, a piece at a time. It takes the settings of `simulate`, and can be copied and pickled.

    How the pieces are cut changes nothing. An edit or a change of direction restarts from the visible state.
    With `save`, each move adds to the one file.
    """

    _saved: Bookmark | None = None

    def __init__(self, source: System | Scenario, **settings: Unpack[Settings]) -> None:
        system, self._settings, rules = resolve(source, settings)
        self._log = Log(rules.events)
        self._leg = Leg(system.copy(), rules, self._log)
        self._audit = Audit(self._leg)
        self._editing = False

    @property
    def hint(self) -> str | None:
        """A sentence, if G does not suit the system's numbers. The report has it too."""
        return self._audit.hint.text if self._audit.hint else None

    @property
    def time(self) -> float:
        return self._leg.loop.time

    @property
    def steps(self) -> int:
        return self._audit.steps(self._leg)

    @property
    def events(self) -> list[EventRecord]:
        return self._log.records()

    @property
    def system(self) -> System:
        """A copy of the bodies as they are now."""
        return self._leg.system()

    @property
    def report(self) -> Report:
        """How the run has gone since it began."""
        return self._audit.report(self._leg, self._log, depth=1)

    def advance(self, until: float) -> None:
        """Go to a time, in the future or the past, or to an event that stops the run."""
        until = self._leg.bodies.system._number("until", until, TIME)
        if self._settings.get("save") is not None:
            self._run(Settings(until=until), move=True)
            return
        self._aim(until, math.inf)
        self._audit.warn_of_G(depth=1)
        self._go()
        self._audit.warn_of_encounter(self._leg, depth=1)

    def step(self, n: int = 1) -> None:
        """Take n steps in the present direction. From inside a step, the rest of it is the first."""
        n = checks.whole("n", n)
        if self._settings.get("save") is not None:
            self._run(Settings(steps=n), move=True)
            return
        self._aim(math.copysign(math.inf, self._leg.stepper.direction), n)
        if n:
            self._go()
        self._audit.warn_of_encounter(self._leg, depth=1)

    def run(
        self,
        until: float | None = None,
        *,
        steps: int | None = None,
        every: float | Literal["step"] | None = None,
        times: ArrayLike | None = None,
        save: str | PathLike[str] | None = None,
        overwrite: bool | None = None,
    ) -> Run:
        """Go on and keep frames, as `simulate` does. What is not given here comes from the simulation's settings.

        A `save` that is given here starts a new file.
        """
        return self._run(Settings(until=until, steps=steps, every=every, times=times, save=save, overwrite=overwrite))

    @contextmanager
    def edit(self, **settings: Unpack[Settings]) -> Iterator[System]:
        """Change the bodies in a `with` block, and any settings but the events. If that fails, nothing changes.

        A new `method` does not inherit the old one's `dt` or `tolerance`.
        """
        system = self.system
        self._editing = True
        try:
            yield system
        finally:
            self._editing = False
        settings, rules = revised(self._leg.rules, self._settings, system, settings)
        self._restart(system.copy(), rules, self._leg.stepper.direction)
        self._settings = settings

    def _restart(self, system: System, rules: Rules, direction: float) -> None:
        leg = Leg(system, rules, self._log)
        leg.stepper.direction = direction
        closed = copy.copy(self._audit)
        closed.close(self._leg)
        self._audit, self._leg, self._saved = closed, leg, self._saved and self._saved._replace(mark=None)

    def _aim(self, until: float, steps: float) -> None:
        leg = self._leg
        if self._editing:
            raise InputError("A simulation cannot move while it is being edited. Close the `with` block first.")
        dt = leg.rules.method.dt
        if dt and math.inf > abs(until - leg.loop.time) > dt * _NEVER:
            raise InputError(
                f"dt = {dt:g} would take more than {_NEVER:.0e} steps to reach t = {until:g}. Give a larger dt."
            )
        if LARGEST < abs(until) < math.inf:
            raise InputError(f"until is {until:g}, beyond the limit of {LARGEST:g}. Use other units.")
        if until < leg.loop.time and not reversible(leg.rules.collisions, leg.rules.walls):
            raise InputError(
                f"The run cannot go back to t = {until:g}, because its contacts lose energy or bodies, and nothing can "
                "undo that. Only Bounce() with a restitution of 1 and no absorbers runs backward."
            )
        if (until - leg.loop.time) * leg.stepper.direction < 0:
            if leg.steps or leg.stepper.h or leg.stepper.status.code:
                self._restart(self.system, leg.rules, -leg.stepper.direction)
            else:
                leg.stepper.direction *= -1
        place = self._leg.loop
        place.until, place.last_step = until, int(min(place.steps + steps, _NEVER))

    def _go(self, recorder: Recorder | None = None, tell: Callable[[], None] | None = None) -> None:
        leg = self._leg
        if recorder is None and leg.loop.until == leg.loop.time:
            return
        while True:
            if leg.rules.method.guarded:
                leg.loop.checkpoint = (leg.loop.steps // _CHECK_EVERY + 1) * _CHECK_EVERY
            outcome = leg.drive(recorder.frames if recorder else None)
            if outcome in (loop.ARRIVED, loop.STOPPED):
                return
            error = None
            if outcome == loop.FAILED:
                error = leg.failure(self.steps - leg.steps + leg.loop.steps + 1)
            elif outcome == loop.CHECKPOINT:
                error = self._audit.failure(leg)
            if error:
                if self.hint:
                    error.add_note(self.hint)
                if recorder is None:
                    self._attach(error, Recorder(leg.bodies, leg.rules.method, self.time, self.time, 0, None, None))
                raise error
            with uninterrupted():
                if outcome == loop.SPENT:
                    leg = self._succeed(recorder)
                elif outcome == loop.FRAMES_FULL and recorder:
                    recorder.grow()
            if tell:
                tell()

    def _succeed(self, recorder: Recorder | None) -> Leg:
        spent, leg = self._leg, self._leg.successor()
        self._audit.remember(spent)
        if recorder:
            recorder.removals.append(spent.removals())
            recorder.follow(leg.bodies)
        self._leg = leg
        return leg

    def _run(self, keywords: Settings, *, move: bool = False) -> Run:
        keywords = plain_settings(keywords, self._leg.bodies.system.units)
        settings = merged(self._settings, keywords) if keywords else self._settings
        plan = planned(settings, self.time, self._leg.stepper.direction)
        if settings.get("save") is not None:
            from periapse.engine.saving import saved_run  # Other runs need not load HDF5.

            return saved_run(self, plan, settings, own=keywords.get("save") is None, move=move)
        recorder = Recorder(self._leg.bodies, self._leg.rules.method, *plan)
        with reporter(settings.get("progress")) as show:
            self._aim(plan.until, plan.steps)
            self._audit.warn_of_G(depth=2)
            try:
                self._follow(recorder, plan, show)
            except (PeriapseError, KeyboardInterrupt) as error:
                self._attach(error, recorder)
                raise
        return self._finish(recorder, self._audit.report(self._leg, self._log, depth=2))

    def _follow(
        self,
        recorder: Recorder,
        plan: Plan,
        show: Callable[[float], None] | None,
        attend: Callable[[], None] | None = None,
    ) -> None:
        """Go to the end that it is aimed at. `attend` is called between the loop's turns."""

        def tell() -> None:
            if attend:
                attend()
            place, span = self._leg.loop, plan.until - plan.start
            by_steps = 1 - (place.last_step - place.steps) / plan.steps
            if show and span:
                show(by_steps if plan.steps < math.inf else (place.time - plan.start) / span)

        self._go(recorder, tell)
        if failure := self._audit.failure(self._leg):
            raise failure
        if show:
            show(1.0)

    def _attach(self, error: Any, recorder: Recorder) -> None:
        report = self._audit.report(self._leg, self._log, depth=None, hurried=isinstance(error, KeyboardInterrupt))
        error.run, error.simulation = self._finish(recorder, report), self

    def _finish(self, recorder: Recorder, report: Report) -> Run:
        leg = self._leg
        final, low_parts = leg.system_and_low_parts()
        frames, removals = recorder.arrays(final, low_parts), [*recorder.removals, leg.removals()]
        some = [rows for rows in removals if len(rows)]
        gone = np.concatenate(some) if some else removals[0]
        census = Census(recorder.start, gone, frames_lasted(recorder.start, gone, frames[1]), len(frames[0]))
        return Run(*frames, census, final, report, self._log.copy(), leg.field.forces, leg.rules)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_leg": (self._leg.template(), self._leg.rules, self._leg.save())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        system, rules, saved = state["_leg"]
        log = state["_log"].copy()
        self.__dict__ = state | {"_leg": Leg(system, rules, log), "_audit": copy.copy(state["_audit"]), "_log": log}
        self._leg.restore(saved)

    def __repr__(self) -> str:
        leg = self._leg
        count = leg.bodies.count - leg.loop.book.removals
        return f"<Simulation of {count} bodies by {leg.rules.method.name}, at t = {self.time:g}>"
