"""One picture of a run."""

from os import PathLike
from typing import Any

from matplotlib.figure import Figure

from periapse.display import files
from periapse.display.paths import chosen_dim, draw_paths
from periapse.display.series import draw_energy, draw_errors
from periapse.engine.run import Run
from periapse.model import checks
from periapse.model.errors import InputError

KINDS = {"paths": draw_paths, "energy": draw_energy, "errors": draw_errors}


def new_axes(dim: int, *, in_window: bool) -> Any:
    size = (7.5, 5.5) if dim == 3 else (7.5, 5.0)
    if in_window:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=size, layout="constrained")
    else:
        figure = Figure(figsize=size, layout="constrained")
    return figure.add_subplot(projection="3d" if dim == 3 else None)


def require_frames(run: Run) -> None:
    if not run.positions.size:
        raise InputError("There is nothing to draw: the run has no bodies, or kept no frames.")


def plot(run: Run, kind: str, *, ax: Any, dim: int | None, file: str | PathLike[str] | None) -> Any:
    if kind not in KINDS:
        raise checks.unknown("kind of plot", kind, KINDS)
    require_frames(run)
    path = None if file is None else files.checked_path(file, files.STILLS)
    if ax is None:
        ax = new_axes(chosen_dim(run, dim) if kind == "paths" else 2, in_window=path is None)
    KINDS[kind](run, ax)
    if path:
        with files.writing(path):
            ax.figure.savefig(path, dpi=130, bbox_inches="tight", pad_inches=0.2)
    return ax
