"""One simulation, and what the page has yet to be told of it."""

import math
from collections import deque
from typing import Any

from periapse.display.viewer.cast import Cast
from periapse.display.viewer.focus import FEW
from periapse.display.viewer.stage import Stage
from periapse.engine.steered import Steered, Trace
from periapse.model.system import System

MOST_WITH_VELOCITIES = 4096
"""Bodies. The page draws trails for up to this many, and bends them by their velocities."""
_MOST_TRACES, _MOST_MOMENTS = 60, 256


def trace_fields(trace: Trace, stage: Stage) -> dict[str, Any]:
    return {
        "ids": trace.ids.astype("uint32"),
        "clocks": stage.clock(trace.times),
        "positions": stage.places(trace.positions),
        "velocities": stage.speeds(trace.velocities),
    }


class Actor:
    def __init__(self, simulation: Steered, stage: Stage) -> None:
        self.simulation, self._stage = simulation, stage
        self.cast: Cast | None = None
        """As the page has it."""
        self._traces: deque[Trace] = deque(maxlen=_MOST_TRACES)
        self._stride = 0.0

    def go(self, until: float, steps: int, trail: float) -> None:
        """Toward a time, and trace the way. At high speed, it traces only as much time as a trail shows."""
        simulation, start = self.simulation, self.simulation.time
        if not (trail and 0 < len(simulation) <= FEW):
            simulation.toward(until, steps)
            return
        if self._stride > 2 * trail:
            simulation.toward(until - simulation.direction * trail, steps)
            if simulation.stopped:
                return
            if abs(until - simulation.time) > 1.01 * trail:
                until = simulation.time + simulation.direction * trail
        self._traces.append(simulation.trace(until, steps, _MOST_MOMENTS))
        self._stride = math.fabs(simulation.time - start)

    def fields(self, system: System, velocities: bool) -> dict[str, Any]:
        """`system` is the simulation's."""
        stage, cast = self._stage, None
        if self.cast is None or self.cast.count != len(system):
            self.cast = Cast(system)
            cast = stage.cast(self.cast, system)
        rows, traces = self.cast.rows, [trace_fields(trace, stage) for trace in self._traces]
        self._traces.clear()
        moving = velocities or len(system) <= MOST_WITH_VELOCITIES
        return {
            "cast": cast,
            "positions": stage.places(system.positions[rows], None),
            "velocities": stage.speeds(system.velocities[rows], None) if moving else None,
            "traces": traces,
        }
