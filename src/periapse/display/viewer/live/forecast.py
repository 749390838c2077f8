"""Where a body will go: the engine runs a copy ahead, on a thread of its own."""

import math
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from periapse.compute.status import cancelled_by
from periapse.contacts.rules import Merge
from periapse.display.crowd import giants
from periapse.display.viewer import messages
from periapse.display.viewer.live import edits
from periapse.display.viewer.live.actor import trace_fields
from periapse.display.viewer.packets import Send, pack
from periapse.display.viewer.stage import Stage
from periapse.engine.steered import Snapshot, Steered, Trace
from periapse.forces.builtin import Builtin
from periapse.model.errors import PeriapseError
from periapse.model.scenario import Scenario, Settings

MOST_EXACT = 100
"""Bodies. With more, a sample stands in for them."""
STAND_INS = 300
SECONDS_AHEAD = 6.0
"""On the stage's clock."""
_BUDGET = 0.05
"""Seconds of computing, after which the path ends short."""
_ROUGH_STEPS = 500
_MOST_MOMENTS = 512


class Question(NamedTuple):
    state: Snapshot | Scenario
    stage: Stage
    subject: int | messages.NewBody
    reference: tuple[int, ...]

    @classmethod
    def about(
        cls, simulation: Steered, stage: Stage, subject: int | messages.NewBody, reference: tuple[int, ...]
    ) -> "Question":
        return cls(
            simulation.snapshot() if len(simulation) <= MOST_EXACT else simulation.scenario, stage, subject, reference
        )


class Forecaster:
    """It answers one question at a time."""

    def __init__(self, closing: threading.Event) -> None:
        self._closing, self._pool = closing, ThreadPoolExecutor(1, "periapse forecast")
        self.busy, self.seconds = False, 0.0

    def ask(self, question: Question, send: Send, done: threading.Event) -> None:
        self.busy = True
        self._pool.submit(self._answer, question, send, done)

    def close(self) -> None:
        self._pool.shutdown(wait=False)

    def _answer(self, question: Question, send: Send, done: threading.Event) -> None:
        began = time.perf_counter()
        try:
            with cancelled_by(self._closing):
                send(answer(question))
        finally:
            self.busy, self.seconds = False, min(time.perf_counter() - began, 2 * _BUDGET)
            done.set()


def answer(question: Question) -> bytes:
    state, stage, subject, reference = question
    traces, id = [], subject if isinstance(subject, int) else None
    try:
        if isinstance(state, Snapshot):
            simulation = state.restored()
            if not isinstance(subject, int):
                with simulation.edit() as system:
                    id = edits.add(subject, system, stage)
        else:
            id = subject if isinstance(subject, int) else edits.add(subject, state.system, stage)
            simulation = Steered(_stand_ins(state, [id, *reference], stage))
        for trace in _ahead(simulation, simulation.time + SECONDS_AHEAD * stage.pace):
            kept = np.flatnonzero(np.isin(trace.ids, [id, *reference]))  # type: ignore[arg-type]
            some = Trace(trace.ids[kept], trace.times, trace.positions[:, kept], trace.velocities[:, kept])
            traces.append(trace_fields(some, stage))
    except PeriapseError:
        pass  # The path ends where the run would.
    return pack("path", id=id, aimed=not isinstance(subject, int), exact=isinstance(state, Snapshot), traces=traces)


def _ahead(simulation: Steered, until: float) -> Iterator[Trace]:
    yield simulation.trace(until, 1, _MOST_MOMENTS)  # The first step may wait for the compiler.
    began, steps = time.perf_counter(), 8
    while simulation.is_before(until) and not simulation.stopped and time.perf_counter() < began + _BUDGET:
        yield simulation.trace(until, steps, _MOST_MOMENTS)
        steps *= 2


def _stand_ins(scenario: Scenario, ids: list[int], stage: Stage) -> Scenario:
    """The bodies with these ids, the very heavy ones, and a sample of the others that carries all their mass."""
    system, settings = scenario.system, scenario.settings
    weights = np.abs(system.masses)
    # A user's function that reads velocities may well read the bodies that are left out here.
    forces = [
        force for force in settings.get("forces") or () if isinstance(force, Builtin) or not force.depends_on_velocity
    ]
    anchors = [id for force in forces if (id := getattr(force, getattr(force, "anchor", ""), None)) is not None]
    kept = np.union1d(np.flatnonzero(np.isin(system.ids, ids + anchors)), giants(weights))
    weights[kept] = 0
    crowd, count = weights.sum(), int(np.count_nonzero(weights))
    # A light crowd hardly bends a path, and a few heavy stand-ins would.
    many = min(count, STAND_INS) if system.G and crowd > 0.1 * np.abs(system.masses[kept]).sum() else 0
    drawn = weights.cumsum().searchsorted((np.arange(many) + 0.5) * crowd / max(many, 1))
    sample, shares = np.unique(drawn, return_counts=True)
    if many < count:
        system.masses[sample] = np.sign(system.masses[sample]) * shares * crowd / max(many, 1)
        system.radii[sample] = 0
    else:
        sample = np.flatnonzero(weights)
    few = system.only(np.union1d(kept, sample))
    if many:
        few.softening = max(system.softening * math.cbrt(count / many), 0.03 * stage.length)
    rules = Settings(
        until=system.time + stage.pace,
        method="rk4" if any(force.depends_on_velocity for force in forces) else "leapfrog",
        dt=SECONDS_AHEAD * abs(stage.pace) / (_ROUGH_STEPS if many else 4 * _ROUGH_STEPS),
        collisions=Merge() if settings.get("collisions") and stage.direction > 0 and not many else None,
        walls=settings.get("walls"),
        forces=forces,
        threads=1,
    )
    return Scenario(few, rules)
