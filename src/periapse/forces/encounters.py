"""The watch that gravity keeps for pairs too quick for a fixed step."""

import math

from periapse.compute.jit import inline
from periapse.compute.lanes import Real, dot, maximum, sqrt
from periapse.compute.spans import Doubles
from periapse.compute.status import COINCIDENT, Status
from periapse.compute.structs import nth
from periapse.forces.base import WIDEST_TURN, Encounter, Probe
from periapse.forces.newton import inverse_cube


@inline
def meet(status: Status, first: int, second: int, time: float) -> None:
    if not status.code:
        status.code, status.first, status.second, status.time = COINCIDENT, first, second, time


@inline
def look_at(
    gm: Doubles, softening2: float, probe: Probe, x: Real, v: Real, j: int, i: int, encounter: Encounter
) -> tuple[float, float]:
    """Keep the pair if it is the quickest, be it now or where it passes, on straight lines, between two steps.

    Row j is massive. The results are the pair's present tide, and its speed over its distance, squared.
    """
    d, u, both, when = x[j] - x[i], v[j] - v[i], (abs(gm[i]) if i < len(gm) else 0.0) + abs(gm[j]), 0.0
    r2 = dot(d, d) + softening2
    tide, sweep = both * inverse_cube(r2), dot(u, u) / r2
    peak = tide if r2 else math.inf
    if 2 * sweep * (probe.latest - probe.earliest) ** 2 > 1.0 and r2:
        when = -dot(d, u) / dot(u, u)
        if probe.earliest < when < probe.latest:
            peak = both * inverse_cube(max(r2 + when * dot(d, u), 1e-16 * r2))
        else:
            when = 0.0
    if peak > encounter.tide:
        encounter.tide, encounter.first, encounter.second, encounter.time = peak, j, i, probe.time[0] + when
    return tide, sweep


@inline
def reach_of_passes(heaviest: float, softening2: float, probe: Probe, v: Real, count: int) -> float:
    """Of the first `count` rows, no pair further apart can pass between steps. 0 if no pass could change a warning."""
    window = probe.latest - probe.earliest
    harmless = softening2 > 0.0 and 2 * heaviest * inverse_cube(softening2) * window**2 <= WIDEST_TURN**2
    if harmless or window == 0.0 or probe.encounter.tide * window**2 > WIDEST_TURN**2:
        return 0.0
    fastest2 = 0.0
    for i in range(count):
        fastest2 = maximum(dot(v[i] - v[0], v[i] - v[0]), fastest2)
    return float(2 * sqrt(fastest2) * window)


@inline
def start_watch(found: Doubles, task: int, probe: Probe) -> Encounter:
    """A task's own record, in `found`, of any pair quicker than those met so far."""
    encounter: Encounter = nth(found, task, probe.encounter)
    encounter.tide, encounter.latest_tide = probe.encounter.tide, 0.0
    return encounter


@inline
def end_watches(found: Doubles, tasks: int, probe: Probe, latest_tide: float) -> None:
    """Take the tasks' records into the probe's. `latest_tide` is that of the pairs which they did not see."""
    kept = probe.encounter
    for task in range(tasks):
        new = nth(found, task, kept)
        if new.tide > kept.tide:
            kept.tide, kept.first, kept.second, kept.time = new.tide, new.first, new.second, new.time
            if new.tide == math.inf:
                meet(probe.status, new.first, new.second, new.time)
        latest_tide = maximum(new.latest_tide, latest_tide)
    kept.latest_tide = latest_tide
