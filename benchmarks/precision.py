"""A picture of energy error against running time, as each code's tolerance varies."""

from pathlib import Path

import codes
import numpy as np
import problems
from matplotlib.figure import Figure
from measure import side_by_side

# Each code's tolerances, with its default first.
_SWEEPS = {
    "periapse": [codes.periapse_with(times=[], tolerance=value) for value in (1e-9, 1e-6, 1e-7, 1e-8, 1e-10)],
    "heyoka": [codes.taylor, *(codes.heyoka_with(tol=value) for value in (1e-10, 1e-12, 1e-14, 1e-18))],
    "IAS15": [codes.ias15, *(codes.ias15_with(value) for value in (1e-4, 1e-5, 1e-7))],
}


def draw(path: Path, starts: int) -> None:
    figure = Figure(figsize=(10, 7), layout="constrained")
    work = problems.figure_eight(), problems.pythagorean(), problems.giants(), problems.solar_system()
    for ax, problem in zip(figure.subplots(2, 2).flat, work, strict=True):
        for name, sweep in _SWEEPS.items():
            points = [(np.median(result.seconds), result.error) for result in side_by_side(problem, sweep, starts)]
            (line,) = ax.loglog(*zip(*sorted(points), strict=True), marker=".", label=name)
            ax.plot(*points[0], marker="o", markersize=11, markerfacecolor="none", color=line.get_color())
        ax.set(title=problem.name, xlabel="seconds", ylabel="rms relative energy error")
        ax.grid(alpha=0.3)
    figure.axes[0].legend(title="ringed: the default")
    figure.savefig(path, dpi=100)
