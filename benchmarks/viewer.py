"""What the viewer costs the engine. The engine and the server share the first core, and the page has the last."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from audience import CORES, audience, pin
from collisions import rebound_sandbox, rebound_tree_sandbox, running_sandbox
from measure import best_time
from table import Row

import periapse as pa

SECONDS = 3.0
SCENES = (("figure-eight", {}), ("sandbox", {"n": 1000}), ("sandbox", {"n": 20_000}), ("plummer", {"n": 100_000}))


@contextmanager
def served(scenario: pa.Scenario, page: str) -> Iterator[tuple[pa.Viewer, object]]:
    pa.Simulation(scenario, threads=1).step(2)
    with scenario.view(browser=False, block=False, threads=1) as viewer, audience(viewer.url, page) as process:
        pin(CORES[:1])
        try:
            yield viewer, process
        finally:
            pin(CORES)


def stretch(viewer: pa.Viewer, seconds: float) -> tuple[float, float, float]:
    """The simulation's time now and some seconds later, and the seconds that passed."""
    start, began = viewer.scenario.system.time, time.perf_counter()
    time.sleep(seconds)
    return start, viewer.scenario.system.time, time.perf_counter() - began


def attached(starts: int) -> Iterator[Row]:
    """Headless takes the same steps, in one call."""
    for name, options in SCENES:
        scenario = pa.load(name, **options)
        for page in ("stand-in", "Chromium"):
            times = []
            for _ in range(max(2, starts // 2)):
                with served(scenario, page) as (viewer, _):
                    time.sleep(0.5)
                    start, end, seconds = stretch(viewer, SECONDS)
                headless = pa.Simulation(scenario, threads=1)
                headless.advance(start)
                began, steps = time.perf_counter(), headless.steps
                headless.advance(end)
                times.append(np.array([seconds, time.perf_counter() - began]) / (headless.steps - steps))
            work = f"`{name}` of {len(scenario.system):,}, a step, with {page} attached"
            yield Row(work, "headless", *np.transpose(times), 0.85)


def frames(starts: int) -> Iterator[Row]:
    """All of the process's time, from the page's request to the last byte."""
    for name in ("plummer", "sandbox"):
        scenario, times = pa.load(name, n=100_000), []
        with served(scenario, "paused") as (_, page):
            for _ in range(starts):
                began = time.process_time()
                page.stdin.write("\n")
                page.stdout.readline()
                spent = (time.process_time() - began) / 200
                times.append((spent, best_time(lambda: pa.accelerations(scenario.system, threads=1))))  # noqa: B023
        yield Row(f"A frame of `{name}`, 100,000 bodies", "one force pass", *np.transpose(times), 10)


def largest(rate: Callable[[int], float], count: int, rounds: int) -> np.ndarray:
    """The count at which `rate` is 60, several times. Each trial corrects the last, after two to get near."""
    found = []
    for _ in range(2 + rounds):
        count = int(count * (rate(count) / 60) ** 0.85)
        found.append(count)
    return np.array(found[2:], float)


def sixty(starts: int) -> Iterator[Row]:
    """The sandbox from t = 1, on one thread. REBOUND has no page, and no sun that absorbs."""

    def ours(count: int) -> float:
        scenario = running_sandbox(count)
        with served(scenario, "stand-in") as (viewer, _):
            start, end, seconds = stretch(viewer, SECONDS)
        return (end - start) / scenario.settings["dt"] / seconds

    rounds = max(2, starts // 2)
    counts = largest(ours, 25_000, rounds)
    error = rebound_sandbox(running_sandbox(int(np.median(counts))), 1)[2]

    def theirs(count: int) -> float:
        scenario = running_sandbox(count)
        jobs = rebound_sandbox(scenario, 20)[0], rebound_tree_sandbox(scenario, 20, error)
        return 20 / min(map(best_time, jobs))

    work = "The largest `sandbox` at 60 steps a second, with a stand-in attached"
    yield Row(work, "REBOUND", counts, largest(theirs, 3000, rounds), 5, unit="bodies")
