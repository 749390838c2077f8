"""Times and errors, taken the same way for every code."""

import time
from collections.abc import Callable, Sequence
from decimal import Decimal, localcontext
from itertools import combinations
from typing import NamedTuple

import numpy as np
from codes import Code
from problems import Problem

from periapse.model.checks import Array

_LEAST_SECONDS = 0.1


class Result(NamedTuple):
    seconds: Array
    """One for each start."""
    error: float
    """The rms relative energy error."""


def energy(masses: Array, positions: Array, velocities: Array) -> Decimal:
    """To 40 digits, from the floats that a user gets, so that no code is judged by its own report."""
    with localcontext(prec=40):
        m, x, v = (np.vectorize(Decimal)(array) for array in (masses, positions, velocities))
        pairs = combinations(range(len(m)), 2)
        potential = sum(m[i] * m[j] / ((x[i] - x[j]) ** 2).sum().sqrt() for i, j in pairs)
        return Decimal(m @ (v * v).sum(axis=1) / 2 - potential)


def best_time(job: Callable[[], object]) -> float:
    """The quickest of as many runs as fill a tenth of a second."""
    times: list[float] = []
    while sum(times) < _LEAST_SECONDS:
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return min(times)


def in_turn(jobs: Sequence[Callable[[], object]], rounds: int) -> Array:
    """Each job's times, `(jobs, rounds)`. The jobs take turns, so a noisy moment hits them alike."""
    return np.array([[best_time(job) for job in jobs] for _ in range(rounds)]).T


def side_by_side(problem: Problem, codes: Sequence[Code], starts: int) -> list[Result]:
    """The codes take turns on each of several nudged starts, so a noisy moment hits them alike."""
    for code in codes:
        code(problem._replace(until=problem.until * 1e-3))()
    seconds, errors = np.zeros((2, len(codes), starts))
    for seed in range(starts):
        start = problem.nudged(seed)
        before = energy(start.masses, start.positions, start.velocities)
        for k, code in enumerate(codes):
            job, finals = code(start), []
            seconds[k, seed] = best_time(lambda: finals.append(job()))  # noqa: B023
            errors[k, seed] = energy(start.masses, *finals[0]) / before - 1
    return [Result(taken, float(np.sqrt(np.mean(error**2)))) for taken, error in zip(seconds, errors, strict=True)]
