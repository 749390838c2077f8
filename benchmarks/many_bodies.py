"""Many bodies: the direct sum and the multipole method, against REBOUND, pytreegrav and falcON."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import peak_memory
import pytreegrav
from gravities import DT, ReboundSteps, Steps, falcon, one_call, pytreegrav_with
from measure import best_time, in_turn
from table import Row

import periapse as pa
from periapse.forces import Direct, Multipole
from periapse.model.checks import Array

_SAMPLE = 4000
_TOLERANCES = (1e-2, 7e-3, 5e-3, 3.5e-3, 2.5e-3, 2e-3, 1.4e-3, 1e-3)


def plummer(count: int) -> pa.System:
    """Drawn here, so that no code sees inputs made by another. Like the disc it is unsoftened and at rest."""
    random = np.random.default_rng(count)
    r, u = (random.random(count) ** (-2 / 3) - 1) ** -0.5, random.normal(size=(count, 3))
    return pa.System(1 / count, u * (r / np.linalg.norm(u, axis=1))[:, None])


def disc(count: int) -> pa.System:
    """Exponential, with a sech² profile a tenth as high as it is wide."""
    random = np.random.default_rng(count)
    R, angle = random.gamma(2, size=count), random.uniform(0, 2 * np.pi, count)
    return pa.System(1 / count, np.c_[R * np.cos(angle), R * np.sin(angle), random.logistic(0, 0.05, count)])


def rms_error(a: Array, exact: Array) -> float:
    size = np.linalg.norm(exact, axis=1)
    return float(np.sqrt(np.mean((np.linalg.norm(a - exact, axis=1) / np.maximum(size, 0.01 * np.median(size))) ** 2)))


def _judge(system: pa.System) -> Callable[[Array], float]:
    """The rms relative error over a sample, against pytreegrav's direct sum."""
    rows = np.random.default_rng(0).choice(len(system), _SAMPLE, replace=False)
    exact = pytreegrav.AccelTarget(system.positions[rows], system.positions, system.masses, method="bruteforce")
    return lambda a: rms_error(a[rows], exact)


def direct(starts: int) -> Iterator[Row]:
    for count in (16, 64, 256, 1024, 4096, 32768):
        system, steps, target = plummer(count), 1 + 10**7 // count**2, 5 if count >= 1024 else 2
        brute = pytreegrav_with(system, method="bruteforce")
        jobs = Steps(system, Direct(), steps), ReboundSteps(system, steps), one_call(system, Direct()), brute
        np.testing.assert_allclose(jobs[2](), brute(), rtol=1e-7)
        stepped, rebound, called, pytree = in_turn(jobs, starts if count < 10_000 else 3)
        yield Row(f"Direct, {count:,} bodies, a step", "REBOUND", stepped / steps, rebound / steps, target)
        yield Row(f"Direct, {count:,} bodies, a step", "pytreegrav", stepped / steps, pytree, target)
        yield Row(f"Direct, {count:,} bodies, one call", "pytreegrav", called, pytree, target)
    system = plummer(4096)
    jobs = one_call(system, Direct("float32")), one_call(system, Direct())
    yield Row("Direct in float32, 4,096 bodies", "float64", *in_turn(jobs, starts), None)
    whole = (
        lambda: pa.simulate(system, steps=20, method="leapfrog", dt=DT, gravity=Direct(), threads=1),
        ReboundSteps(system, 20),
    )
    yield Row("Direct, 4,096 bodies, `simulate` for 20 steps", "REBOUND", *in_turn(whole, starts), None)


def angle_for(error_at: Callable[[float], float], theta: float, wanted: float) -> tuple[float, float]:
    """The opening angle whose error is within 5% of the one wanted, or the nearest found, and that error."""
    slope, error = 2.5, error_at(theta)
    for _ in range(5):
        if abs(error / wanted - 1) < 0.05:
            break
        closer = theta * (wanted / error) ** (1 / slope)
        closer_error = error_at(closer)
        slope = np.clip(np.log(closer_error / error) / np.log(closer / theta), 1, 5)
        theta, error = closer, closer_error
    return theta, error


def _peers(system: pa.System, judge: Callable[[Array], float]) -> Iterator[tuple[str, Callable, float, float]]:
    """Each peer's name, job, error and target."""
    yield "falcON, default", falcon(system, 0.6), judge(falcon(system, 0.6)()), 2.5
    theta, error = angle_for(lambda theta: judge(falcon(system, theta)()), 0.3, 2e-3)
    yield "falcON", falcon(system, theta), error, 6

    def tuned(quadrupole: bool) -> tuple[Callable, float]:
        def job(theta: float) -> Callable:
            return pytreegrav_with(system, method="tree", theta=theta, quadrupole=quadrupole)

        theta, error = angle_for(lambda theta: judge(job(theta)()), 0.7, 2e-3)
        return job(theta), error

    yield "pytreegrav", *min(map(tuned, (False, True)), key=lambda found: best_time(found[0])), 12
    rebound = ReboundSteps(system, theta=0.5)

    def rebound_error(theta: float) -> float:
        rebound.simulation.opening_angle2 = theta**2
        return judge(rebound.accelerations())

    yield "REBOUND", rebound, angle_for(rebound_error, 0.5, 2e-3)[1], 12


def _as_good_as(error: float, trial: Callable[[Multipole], tuple[Callable, float]]) -> tuple[Callable, float]:
    """The job with the loosest tolerance whose error is no greater, and that error."""
    trials = (trial(Multipole(tolerance)) for tolerance in _TOLERANCES)
    return next(found for found in trials if found[1] <= error)


def _against_trees(name: str, system: pa.System, starts: int) -> Iterator[Row]:
    judge = _judge(system)

    def stepping(gravity: Multipole) -> tuple[Callable, float]:
        steps = Steps(system, gravity)
        return steps, judge(steps.accelerations())

    def calling(gravity: Multipole) -> tuple[Callable, float]:
        return one_call(system, gravity), judge(one_call(system, gravity)())

    for peer, job, error, target in _peers(system, judge):
        (step, step_error), (call, call_error) = _as_good_as(error, stepping), _as_good_as(error, calling)
        stepped, called, theirs = in_turn((step, call, job), starts)
        yield Row(f"{name}, a step", peer, stepped, theirs, target, step_error, error)
        yield Row(f"{name}, one call", peer, called, theirs, target / 2, call_error, error)


def multipole(starts: int) -> Iterator[Row]:
    for count, label in ((100_000, "1e5"), (1_000_000, "1e6")):
        for name, make in (("Plummer", plummer), ("Disc", disc)):
            yield from _against_trees(f"{name} of {label}", make(count), starts if count < 10**6 else 2)


def threads(starts: int) -> Iterator[Row]:
    for gravity, counts in ((Direct(), (1024, 8192)), (Multipole(), (100_000, 1_000_000))):
        for count in counts:
            system, steps = plummer(count), 50 if count < 2000 else 1
            name = f"{type(gravity).__name__}, {count:,} bodies, two threads"
            jobs = [Steps(system, gravity, steps, threads) for threads in (2, 1)]
            yield Row(f"{name}, a step", "one thread", *np.divide(in_turn(jobs, starts), steps), 1.7)
            jobs = [one_call(system, gravity, threads) for threads in (2, 1)]
            yield Row(f"{name}, one call", "one thread", *in_turn(jobs, starts), 1.7)


def growth(starts: int) -> Iterator[Row]:
    large, small = plummer(10**7), plummer(10**5)
    for name, job in (("a step", Steps), ("one call", one_call)):
        ours, base = in_turn((job(large, Multipole()), job(small, Multipole())), 3)
        yield Row(f"Plummer of 1e7, {name}", "100 × that of 1e5", ours, 100 * base, 1 / 1.5)
    for name in peak_memory.JOBS:
        command = [sys.executable, Path(peak_memory.__file__), name, str(10**7)]
        added = np.full(2, float(subprocess.check_output(command)))
        yield Row(f"Memory at 1e7, {name}", "the limit", added, np.full(2, 400.0), 1, unit="bytes a body")
