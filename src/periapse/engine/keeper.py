"""One sitting of a saved run: it drives the simulation, and commits it now and then and however it ends."""

from __future__ import annotations

import dataclasses
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, cast

from periapse.compute.status import uninterrupted
from periapse.engine import loop
from periapse.engine.progress import reporter
from periapse.engine.recorder import Plan
from periapse.engine.report import Report
from periapse.engine.restart import restart_record, version
from periapse.engine.run import Run
from periapse.engine.settings import Rules
from periapse.engine.shelf import event_rows
from periapse.engine.signals import stopped_by_sigterm
from periapse.engine.spool import Spool
from periapse.engine.stored import FAILED, FINISHED, INTERRUPTED, RUNNING, Saved
from periapse.formats.store import SaveError
from periapse.formats.store.reader import Reader
from periapse.formats.store.records import Tree, checksum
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


def rules_record(rules: Rules) -> Tree:
    return {name: rule_record(rule) for name, rule in rules._asdict().items()}


class Keeper:
    def __init__(
        self, simulation: Simulation, spool: Spool, settings: Tree, saved: Saved | None = None, end: float | None = None
    ) -> None:
        """`settings` is the file's record of that name, and `saved` its latest commit, unless it is new.

        `end` is the run's own, if this sitting may stop short of it.
        """
        self._end = end
        self._simulation, self._spool, self._writer = simulation, spool, spool.writer
        self._settings, self._saved, self._new, self._opening = settings, saved, saved is None, self._place()
        self.notes: list[str] = list(saved.state["notes"]) if saved else []
        """Warnings for every report from now on."""
        self._due, self._due_bytes = time.monotonic() + INTERVAL, 0

    def _place(self) -> tuple[float, int]:
        return self._simulation.time, self._simulation.steps

    @property
    def mark(self) -> tuple[bytes, float, int] | None:
        """Where the file stands, if it is there."""
        if self._saved is None or self._writer.claim.is_draft:
            return None
        return self._writer.commit_id, self._saved.final.time, self._saved.report.steps

    def run(self, plan: Plan, progress: Progress | None, depth: int) -> Run:
        """The simulation is aimed at the plan's end. `depth` is for warnings, as in `Audit`."""
        simulation, failure = self._simulation, None
        simulation._leg.loop.outcome = loop.PAUSED
        with stopped_by_sigterm() as check, reporter(progress) as show, self._carrying_the_run():
            try:
                simulation._audit.warn_of_G(depth)
                if self._new:
                    self._open()
                simulation._follow(self._spool, plan, show, lambda: self._attend(check))
            except SaveError:
                raise
            except BaseException as error:
                failure = error
            with uninterrupted():
                self._close(failure)
            if failure:
                raise failure
        simulation._audit.report(simulation._leg, simulation._log, depth)
        return cast(Run, self._so_far())

    def _so_far(self) -> Run | None:
        if self._saved is None:
            return None
        run = self._saved.run(self._simulation._leg.field.forces)
        if self._writer.claim.is_draft:
            run.file = None
        return run

    @contextmanager
    def _carrying_the_run(self) -> Iterator[None]:
        try:
            yield
        except (PeriapseError, KeyboardInterrupt) as error:
            vars(error).update(run=self._so_far(), simulation=self._simulation)
            raise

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

    def _close(self, error: BaseException | None) -> None:
        claim, stopped = self._writer.claim, isinstance(error, KeyboardInterrupt | SystemExit)
        leg, by_event = self._simulation._leg, self._simulation._leg.loop.outcome == loop.STOPPED
        if error is None or (stopped and by_event):
            short = self._end is not None and (self._end - leg.loop.time) * leg.stepper.direction > 0
            self._commit(INTERRUPTED if short and not by_event else FINISHED)
        else:
            self._commit(INTERRUPTED if stopped else FAILED, None if stopped else error)
        # A run that never began should neither replace a file nor stand in the way of the next attempt.
        if error is not None and self._new and self._place() == self._opening and (claim.replaces or not stopped):
            claim.withdraw()
        elif claim.is_draft:
            self._writer.publish()

    def _report(self, *, hurried: bool) -> Report:
        simulation = self._simulation
        report = simulation._audit.report(simulation._leg, simulation._log, depth=None, hurried=hurried)
        return dataclasses.replace(report, warnings=[*self.notes, *report.warnings])

    def _commit(self, status: str, error: BaseException | None = None) -> None:
        spool, writer, leg, log = self._spool, self._writer, self._simulation._leg, self._simulation._log
        report = self._report(hurried=status in (RUNNING, INTERRUPTED))
        with uninterrupted():
            spool.spill()
            began = time.monotonic()
            final, low_parts = leg.system_and_low_parts()
            frames = spool.count if status == RUNNING else spool.close(final, low_parts)
            rows = event_rows(log.pages(shelved=self._saved is None))
            events, crc32 = (self._saved.shelf.events, self._saved.shelf.crc32) if self._saved else (0, 0)
            writer.put(events, {"events": rows})
            steps_left = leg.loop.last_step - leg.loop.steps if math.isinf(leg.loop.until) else None
            state = {
                "status": status,
                "error": error and (str(error) or type(error).__name__),
                "periapse": version(),
                "frames": frames,
                "events": events + len(rows),
                "events_crc32": checksum(rows, crc32),
                "steps_left": steps_left,
                "notes": self.notes,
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

            reader = self._saved.reader if self._saved else Reader(writer.claim.path, writer.claim.place)
            self._saved = Saved(reader, spool.start, final, report, self._settings, state)
            log.shelve(self._saved.shelf)
            self._due = time.monotonic() + max(INTERVAL, _REST * effort)
            # A quick run can fill a disk before its first commit is due.
            self._due_bytes = 3 * spool.bytes_written + 2**15 + 2**14 * len(final)
