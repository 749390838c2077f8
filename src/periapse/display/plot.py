"""One picture of a run."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from periapse.display import files
from periapse.display.density import draw_density
from periapse.display.discs import draw_discs
from periapse.display.elements import Panels, draw_elements
from periapse.display.paths import MOST_NAMED, checked_dim, chosen_dim, draw_paths
from periapse.display.series import draw_energy, draw_errors, draw_radii
from periapse.display.view import View
from periapse.engine.run import Run
from periapse.model import checks
from periapse.model.errors import InputError
from periapse.model.system import System

FLAT = ("density", "bodies")
_OF_A_FRAME = ("frame", "plane", "group", "extent")
_OF_ORBITS = ("bodies", "primary", "elements")
KINDS = {
    "paths": (),
    **dict.fromkeys(FLAT, _OF_A_FRAME),
    "radii": ("group",),
    "energy": (),
    "errors": (),
    "elements": _OF_ORBITS,
}
"""Each kind, and the options that only some kinds take."""
MOST_PATHS, MOST_PATHS_IN_GROUPS, MOST_DISCS = 1_000, 200, 100_000
"""More bodies than this are drawn as a density."""


def _new_figure(size: tuple[float, float], layout: Any, in_window: bool) -> Figure:
    if in_window:
        from matplotlib import pyplot

        return pyplot.figure(figsize=size, layout=layout)
    return Figure(figsize=size, layout=layout)


def new_axes(dim: int, *, in_window: bool, image: bool = False) -> Any:
    size = (7.5, 6.5) if image else (7.5, 5.5) if dim == 3 else (7.5, 5.0)
    figure = _new_figure(size, "compressed" if image else "constrained", in_window)
    return figure.add_subplot(projection="3d" if dim == 3 else None)


def _stacked(count: int, given: Any, *, in_window: bool) -> list[Any]:
    """Axes for this many elements."""
    if given is None:
        given = _new_figure((7.5, 2.5 + 1.5 * count), "constrained", in_window).subplots(count, sharex=True)
    axes = list(np.ravel(given))
    if len(axes) != count:
        raise InputError(
            f'There are {count} elements to draw, on {len(axes)} axes. Give axes for each, or elements="e".'
        )
    return axes


def require_frames(run: Run) -> None:
    if not (run.positions.size and np.isfinite(run.positions[0]).any()):
        raise InputError("There is nothing to draw: the run has no bodies, or kept no frames.")


def chosen_kind(system: System, kind: str, options: Sequence[str], *, deep: bool, touching: bool) -> str:
    """What `kind` stands for, with contacts or without. It must take all the `options` given; `deep` asks for 3D."""
    if kind == "auto" and set(options) & set(_OF_ORBITS):
        kind = "elements"
    elif kind == "auto" and touching and len(system) <= MOST_DISCS:
        kind = "bodies" if options or ((len(system) > MOST_NAMED or not system.G) and not deep) else "paths"
    elif kind == "auto":
        many = len(system) > (MOST_PATHS_IN_GROUPS if system.groups else MOST_PATHS)
        kind = "density" if options or (many and not deep) else "paths"
    for option in options:
        if option not in KINDS[kind]:
            fit = "elements" if option in _OF_ORBITS else "density"
            raise InputError(f'`{option}` does not apply to a plot of {kind}. Leave it out, or give the kind "{fit}".')
    if deep and kind in FLAT:
        raise InputError(f'A picture of the {kind} is flat. Choose its plane, or give the kind "paths" for 3D.')
    return kind


def plot(
    run: Run,
    kind: str,
    *,
    ax: Any,
    dim: int | None,
    file: str | PathLike[str] | None,
    frame: int | None,
    view: View,
    panels: Panels,
) -> Any:
    if kind not in ("auto", *KINDS):
        raise checks.unknown("kind of plot", kind, ["auto", *KINDS])
    require_frames(run)
    deep = checked_dim(dim) == 3 or getattr(ax, "name", None) == "3d"
    kind = chosen_kind(
        run.frame(0),
        kind,
        view.options + panels.options + ["frame"] * (frame is not None),
        deep=deep,
        touching=run.touching,
    )
    path = None if file is None else files.checked_path(file, files.STILLS)
    frame = run.frame_index(-1 if frame is None else frame)
    ours = ax is None
    if kind in ("paths", "energy", "errors"):  # These draw every frame at once.
        run = run.in_memory()
    if kind == "elements":
        stack = _stacked(len(panels.names(run.final)), ax, in_window=path is None)
        ax = stack[0]
    elif ours:
        ax = new_axes(chosen_dim(run, dim) if kind == "paths" else 2, in_window=path is None, image=kind in FLAT)
    try:
        if kind in FLAT:
            (draw_density if kind == "density" else draw_discs)(run, ax, view, frame)
        elif kind == "elements":
            draw_elements(run, stack, panels)
        elif kind == "radii":
            draw_radii(run, ax, view.group)
        else:
            {"paths": draw_paths, "energy": draw_energy, "errors": draw_errors}[kind](run, ax)
    except InputError:
        if ours and path is None:  # Or a notebook would show empty axes under the error.
            from matplotlib import pyplot

            pyplot.close(ax.figure)
        raise
    if path:
        with files.writing(path):
            ax.figure.savefig(path, dpi=130, bbox_inches="tight", pad_inches=0.2)
    return stack if kind == "elements" and not isinstance(panels.elements, str) else ax
