"""One sitting of a saved run: it drives the simulation, and commits it now and then and however it ends."""

from __future__ import annotations

import dataclasses
import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from periapse.compute.status import uninterrupted
from periapse.engine import loop
from periapse.engine.progress import reporter
from periapse.engine.recorder import Plan
from periapse.engine.report import Report
from periapse.engine.restart import restart_record, version
from periapse.engine.run import Run
from periapse.engine.shelf import Shelf, event_rows
from periapse.engine.signals import stopped_by_sigterm
from periapse.engine.spool import Spool
from periapse.engine.stored import FAILED, FINISHED, INTERRUPTED, RUNNING, Saved
from periapse.formats.store import SaveError
from periapse.formats.store.reader import Reader
from periapse.formats.store.records import Tree
from periapse.formats.store.rules import rule_record
from periapse.formats.store.systems import system_record
from periapse.model.errors import PeriapseError
from periapse.model.scenario import Progress

if TYPE_CHECKING:
    from periapse.engine.simulation import Simulation

INTERVAL = 2.0
"""Seconds between commits."""
_REST = 10
"""The run goes on at least this many times as long as it took to write its state."""
_MOST_EVENTS = 20_000
"""To hold in memory."""
_DEPTH = 5
"""Calls between a warning and the user's code."""


def rules_record(rules: Any) -> Tree:
    return {name: rule_record(rule) for name, rule in rules._asdict().items()}


class Keeper:
    def __init__(self, simulation: Simulation, spool: Spool, settings: Tree, events: int, notes: list[str]) -> None:
        """The file has its `settings`, and so many `events`. `notes` are warnings for every report from now on."""
        self._simulation, self._spool, self._writer = simulation, spool, spool.writer
        self._settings, self._events, self._notes = settings, events, notes
        self._opening, self._new = self._place(), spool.writer.claim.is_draft
        self._saved: Saved | None = None
        self._due, self._due_bytes = time.monotonic() + INTERVAL, 0
        self._reader = None if self._new else Reader(spool.writer.claim.path)

    def _place(self) -> tuple[float, int]:
        return self._simulation.time, self._simulation.steps

    @property
    def mark(self) -> tuple[bytes, float, int] | None:
        """Where the file stands, if it is there."""
        if self._saved is None or self._writer.claim.is_draft:
            return None
        return self._writer.commit_id, self._saved.final.time, self._saved.report.steps

    def run(self, plan: Plan, progress: Progress | None) -> Run:
        """The simulation is aimed at the plan's end."""
        simulation, failure = self._simulation, None
        simulation._leg.loop.outcome = loop.PAUSED
        with stopped_by_sigterm() as check, reporter(progress) as show:
            try:
                simulation._audit.warn_of_G(depth=_DEPTH - 1)
                if self._new:
                    self._open()
                simulation._follow(self._spool, plan, show, lambda: self._attend(check))
            except SaveError as error:
                error.simulation = simulation
                error.run = self._saved.run(simulation._leg.field.forces) if self._saved else None
                raise
            except BaseException as error:
                failure = error
            with uninterrupted():
                run = self._close(failure)
            if failure:
                raise failure
            simulation._audit.report(simulation._leg, simulation._log, depth=_DEPTH - 1)
        return run

    def _open(self) -> None:
        """Commit the first frame, so that the file is of use from the moment that it appears."""
        simulation, place = self._simulation, self._simulation._leg.loop
        until, place.until = place.until, place.time
        try:
            simulation._go(self._spool)
        finally:
            simulation._leg.loop.until = until
        self._commit(RUNNING)
        if not self._writer.claim.replaces:
            self._writer.publish()

    def _attend(self, check: Callable[[], None]) -> None:
        check()
        if self._writer.claim.is_draft and self._place() != self._opening:
            self._writer.publish()
        if (
            time.monotonic() >= self._due
            or self._spool.bytes_written > self._due_bytes
            or self._simulation._log.held > _MOST_EVENTS
        ):
            self._commit(RUNNING)

    def _close(self, error: Any) -> Run:
        simulation, claim = self._simulation, self._writer.claim
        stopped = isinstance(error, KeyboardInterrupt | SystemExit)
        if error is None or (stopped and simulation._leg.loop.outcome == loop.STOPPED):
            saved = self._commit(FINISHED)
        else:
            saved = self._commit(INTERRUPTED) if stopped else self._commit(FAILED, error)
        run = saved.run(simulation._leg.field.forces)
        # A run that never began should neither replace a file nor stand in the way of the next attempt.
        if error is not None and self._new and self._place() == self._opening and (claim.replaces or not stopped):
            claim.withdraw()
        elif claim.is_draft:
            self._writer.publish()
        if isinstance(error, PeriapseError | KeyboardInterrupt):
            vars(error).update(run=run, simulation=simulation)
        return run

    def _report(self, *, hurried: bool) -> Report:
        simulation = self._simulation
        report = simulation._audit.report(simulation._leg, simulation._log, depth=None, hurried=hurried)
        return dataclasses.replace(report, warnings=[*self._notes, *report.warnings])

    def _commit(self, status: str, error: BaseException | None = None) -> Saved:
        spool, writer, leg, log = self._spool, self._writer, self._simulation._leg, self._simulation._log
        report = self._report(hurried=status in (RUNNING, INTERRUPTED))
        with uninterrupted():
            spool.spill()
            began = time.monotonic()
            final, low_parts = leg.system_and_low_parts()
            frames = spool.count if status == RUNNING else spool.close(final, low_parts)
            rows = event_rows(log.pages(shelved=self._saved is None and self._new))
            writer.put("events", self._events, rows)
            steps_left = leg.loop.last_step - leg.loop.steps if math.isinf(leg.loop.until) else None
            state = {
                "status": status,
                "error": error and (str(error) or type(error).__name__),
                "periapse": version(),
                "frames": frames,
                "events": self._events + len(rows),
                "steps_left": steps_left,
                "notes": self._notes,
                "rules": rules_record(leg.rules),
                "gravity": rule_record(leg.field.gravity),
                "log": log.save(),
                "recorder": spool.save(),
            }
            writer.label(status=status, thinnings=state["recorder"]["thinnings"])
            writer.record("state", state)
            writer.record("report", dataclasses.asdict(report))
            writer.record("final", system_record(final))
            writer.record("restart", restart_record(leg, self._simulation._audit, spool.start))
            effort = time.monotonic() - began
            writer.commit()

            self._reader = self._reader or Reader(writer.claim.path, writer.claim.place)
            self._events += len(rows)
            self._saved = Saved(self._reader, spool.start, final, report, self._settings, state)
            log.shelve(Shelf(self._reader, self._events, spool.start, self._settings["earlier_names"]))
            self._due = time.monotonic() + max(INTERVAL, _REST * effort)
            # A quick run can fill a disk before its first commit is due.
            self._due_bytes = 3 * spool.bytes_written + 2**15 + 2**13 * len(final)
        return self._saved
