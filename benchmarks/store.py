"""Saved runs: writing against plain h5py and REBOUND's Simulationarchive, and reading as a run grows."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import h5py
import numpy as np
import rebound
from measure import in_turn
from table import Row

import periapse as pa
from periapse.model.checks import Array

BODIES, LARGE_FRAMES = 100_000, 200
SMALL_FRAMES, DT = 100_000, 0.001


def _written(jobs: Sequence[Callable[[Path], object]], rounds: int) -> Array:
    """Each job's times, `(jobs, rounds)`, for a new file. Deleting that is not timed, and nor is a first round."""
    seconds = np.zeros((len(jobs), rounds + 1))
    for k in range(rounds + 1):
        for job, times in zip(jobs, seconds, strict=True):
            with tempfile.TemporaryDirectory() as folder:
                began = time.perf_counter()
                job(Path(folder, "run.h5"))
                times[k] = time.perf_counter() - began
    return seconds[:, 1:]


def large_frames(rounds: int) -> Iterator[Row]:
    """Both sides run the same steps, which have no gravity, so that most of the time goes to the frames."""
    x, v = np.random.default_rng(0).normal(size=(2, BODIES, 3))
    system, rules = pa.System(np.ones(BODIES), x, v, G=0), {"method": "leapfrog", "dt": DT, "steps": LARGE_FRAMES - 1}

    def raw(path: Path) -> None:
        with h5py.File(path, "w") as file:
            for name, frame in (("positions", x), ("velocities", v)):
                series = file.create_dataset(name, (LARGE_FRAMES, *frame.shape), float)
                for k in range(LARGE_FRAMES):
                    series[k] = frame

    ours, steps, theirs = _written(
        [
            lambda path: pa.simulate(system, every="step", save=path, **rules),
            lambda _: pa.simulate(system, times=[], **rules),
            raw,
        ],
        rounds,
    )
    work = f"Save {LARGE_FRAMES} frames of {BODIES:,} bodies, less the steps"
    yield Row(work, "h5py, the same arrays", ours - steps, theirs, 1 / 1.5)


def small_frames(rounds: int) -> Iterator[Row]:
    """Each side's time is for the whole run, with a frame at every step."""
    system = pa.load("figure-eight").system
    x, v = (np.pad(each, ((0, 0), (0, 3 - system.dim))) for each in (system.positions, system.velocities))

    def ours(path: Path) -> None:
        run = pa.simulate(system, steps=SMALL_FRAMES - 1, every="step", method="leapfrog", dt=DT, save=path)
        assert len(run) == SMALL_FRAMES

    def theirs(path: Path) -> None:
        simulation = rebound.Simulation()
        simulation.integrator, simulation.dt = "leapfrog", DT
        for mass, place, speed in zip(system.masses, x, v, strict=True):
            simulation.add(m=mass, **dict(zip(("x", "y", "z", "vx", "vy", "vz"), (*place, *speed), strict=True)))
        simulation.save_to_file(str(path), step=1)
        simulation.integrate((SMALL_FRAMES - 1) * DT, exact_finish_time=0)

    yield Row(f"Save {SMALL_FRAMES:,} frames of 3 bodies", "REBOUND", *_written([ours, theirs], rounds), 5)


def opening(rounds: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        paths = {frames: Path(folder, f"{frames}.h5") for frames in (10_000_000, 100)}
        for frames, path in paths.items():
            pa.simulate(pa.load("figure-eight"), steps=frames - 1, every="step", method="leapfrog", dt=DT, save=path)
        jobs = [lambda path=path, k=frames // 2: pa.open_run(path).frame(k) for frames, path in paths.items()]
        yield Row("Open 10,000,000 frames and read one", "the same of 100 frames", *in_turn(jobs, rounds), 0.8)


def store(rounds: int) -> Iterator[Row]:
    for rows in (large_frames, small_frames, opening):
        yield from rows(rounds)
