"""Few bodies, against heyoka, REBOUND's IAS15 and NumPy."""

from collections.abc import Iterator

import codes
import numpy as np
import problems
from measure import Result, side_by_side
from table import Row

ROUNDING = 2e-14
"""An energy error below this passes, whatever the peer's."""


def _row(work: str, peer: str, ours: Result, theirs: Result, target: float | None, *, judged: bool = False) -> Row:
    accurate = not judged or ours.error <= max(2 * theirs.error, ROUNDING)
    return Row(work, peer, ours.seconds, theirs.seconds, target, ours.error, theirs.error, accurate)


def classics(starts: int) -> Iterator[Row]:
    against_heyoka = []
    for problem in (problems.figure_eight(), problems.pythagorean(), problems.giants(), problems.solar_system()):
        ours, heyoka, ias15 = side_by_side(problem, (codes.periapse, codes.taylor, codes.ias15), starts)
        against_heyoka.append(_row(problem.name, "heyoka", ours, heyoka, 3, judged=True))
        yield against_heyoka[-1]
        yield _row(problem.name, "IAS15", ours, ias15, 10)
    our_mean, their_mean = np.exp(np.mean(np.log([(row.ours, row.theirs) for row in against_heyoka]), axis=0))
    yield Row("Geometric mean of the four", "heyoka", our_mean, their_mean, 4)
    tilted = problems.tilted_eight()
    yield _row(tilted.name, "heyoka", *side_by_side(tilted, (codes.periapse, codes.taylor), starts), None)


def random_systems(starts: int) -> Iterator[Row]:
    for count, until, target in ((2, 10_000, 10), (4, 300, 10), (16, 20, 7), (64, 2, 7)):
        problem = problems.random_system(count, until)
        yield _row(problem.name, "IAS15", *side_by_side(problem, (codes.periapse, codes.ias15), starts), target)


def short_runs(starts: int) -> Iterator[Row]:
    eight = problems.figure_eight()._replace(until=10.0)
    both = codes.periapse_with(method="rk4", dt=0.001, every="step"), codes.numpy_rk4(10_000)
    yield _row("Figure-eight, rk4, 10,000 steps kept", "NumPy", *side_by_side(eight, both, starts), 200, judged=True)
    for problem, target in ((problems.figure_eight(1), 1), (problems.one_orbit(), None)):
        final_only, framed, ias15 = side_by_side(problem, (codes.periapse, codes.periapse_with(), codes.ias15), starts)
        yield _row(problem.name, "IAS15", final_only, ias15, target)
        yield _row(f"{problem.name}, default frames", "IAS15", framed, ias15, None)
