"""A picture of energy error against running time, as each code's tolerance varies."""

from pathlib import Path

import codes
import problems
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from measure import side_by_side

# For each code, from loose to tight, and which of them is its default.
_SWEEPS = {
    "periapse": ([codes.periapse_with(times=[], tolerance=value) for value in (1e-6, 1e-7, 1e-8, None, 1e-10)], 3),
    "heyoka": ([*(codes.heyoka_with(tol=value) for value in (1e-10, 1e-12, 1e-14)), codes.taylor], 3),
    "IAS15": ([codes.ias15_with(value) for value in (1e-5, 1e-7, None)], 2),
}


def draw(path: Path, starts: int) -> None:
    figure = Figure(figsize=(10, 7), layout="constrained")
    work = problems.figure_eight(), problems.pythagorean(), problems.giants(), problems.solar_system()
    for ax, problem in zip(figure.subplots(2, 2).flat, work, strict=True):
        for name, (sweep, default) in _SWEEPS.items():
            points = [(result.seconds.min(), result.error) for result in side_by_side(problem, sweep, starts)]
            (line,) = ax.loglog(*zip(*points, strict=True), marker=".", label=name)
            ax.plot(*points[default], marker="o", markersize=11, markerfacecolor="none", color=line.get_color())
        ax.set(title=problem.name, xlabel="seconds", ylabel="rms relative energy error")
        ax.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}", minor_formatter="")
        ax.grid(alpha=0.3)
    handles = figure.axes[0].get_legend_handles_labels()[0]
    figure.legend(handles=handles, title="A ring marks the default tolerance", loc="outside lower center", ncols=3)
    figure.savefig(path, dpi=100)
