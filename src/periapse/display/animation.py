"""A film of a run, in which time passes evenly."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.animation import FFMpegWriter, PillowWriter
from matplotlib.backends.backend_agg import FigureCanvasAgg

from periapse.display import files
from periapse.display.density import Sky
from periapse.display.discs import Table
from periapse.display.labels import clock
from periapse.display.paths import Stage, checked_dim, chosen_dim
from periapse.display.plot import FLAT, chosen_kind, new_axes, require_frames
from periapse.display.view import View
from periapse.engine.run import Run
from periapse.model import checks
from periapse.model.checks import Array
from periapse.model.errors import InputError

FILMED = ("auto", "paths", *FLAT)
MOST_PICTURES = 3_600
"""A GIF is held in memory until it is written, at about 1 MB a picture."""
_TRAIL = 0.12
"""Of the whole run."""
_DPI = 80
_FADES = (1.0, 0.55, 0.25)
_SURVEYED = 16
"""How many frames set the view and the colour scale of a flat film."""


def _freeze_backdrop(ax: Any) -> None:
    """Lay out and draw the axes once, and keep them as an image: redrawing their ticks would take most of the time."""
    figure, title = ax.figure, ax.title
    figure.set_dpi(_DPI)
    canvas: Any = FigureCanvasAgg(figure)
    title.set_alpha(0)
    canvas.draw()
    figure.set_layout_engine(None)
    figure.figimage(np.array(canvas.buffer_rgba()), zorder=-1)
    title.set_alpha(1)
    ax.set_title(title.get_text(), y=title.get_position()[1], parse_math=False, fontsize=title.get_fontsize())
    ax.set_axis_off()
    ax.patch.set_visible(False)


def _film_paths(run: Run, ax: Any) -> Callable[[float], None]:
    stage = Stage(run, ax)
    nowhere, traceable, span = stage.paths[:0], stage.curves.traceable, run.times[-1] - run.times[0]
    artists = [
        (
            np.asarray(rows),
            stage.line(nowhere, color=colour, linestyle="", marker="o", markersize=8 * size, zorder=3),
            [
                stage.line(nowhere, color=colour, linewidth=1.6 * size, alpha=fade, solid_capstyle="butt")
                for fade in _FADES
            ],
        )
        for rows, colour, size in stage.groups()
    ]
    stage.legend()
    title = ax.set_title(stage.title("t"), parse_math=False)
    _freeze_backdrop(ax)
    ax.get_legend().remove()

    def move(line: Any, points: Array) -> None:
        (line.set_data_3d if stage.dim == 3 else line.set_data)(*stage.columns(points))

    def show(time: float) -> None:
        marks = stage.curves.places_of(time - span * np.linspace(0, _TRAIL, len(_FADES) + 1))
        ends, cuts = stage.projected(stage.curves.at(marks)), stage.places.searchsorted(marks)
        for rows, head, trails in artists:
            move(head, ends[:1, rows])
            traced = rows[traceable[rows]]
            for k, trail in enumerate(trails):
                parts = ends[k + 1 : k + 2], stage.paths[cuts[k + 1] : cuts[k]], ends[k : k + 1]
                move(trail, np.concatenate([part[:, traced] for part in parts]))
        title.set_text(stage.title(clock(run, time)))

    return show


def _film_frames(run: Run, ax: Any, kind: str, view: View, times: Array) -> Callable[[float], None]:
    """Each picture is the nearest frame. Between frames the inner bodies go round unseen, so nothing is guessed."""

    def nearest(time: float) -> int:
        return int(np.abs(run.times - time).argmin())

    frames = sorted({nearest(time) for time in times})
    surveyed = np.unique(np.linspace(0, len(frames) - 1, _SURVEYED).round().astype(int))
    survey, shown = [frames[k] for k in surveyed], frames[0]
    sky = Sky(run, ax, view, survey, most_pixels=400) if kind == "density" else Table(run, ax, view, survey)
    title = ax.set_title(sky.show(shown), parse_math=False, fontsize="medium")
    _fit_figure(ax)
    moving = [*ax.collections, *ax.lines]
    for artist in moving:
        artist.set_visible(False)
    _freeze_backdrop(ax)
    for artist in moving:
        artist.set_visible(True)
    sky.bar.ax.set_visible(False)

    def show(time: float) -> None:
        nonlocal shown
        if nearest(time) != shown:
            shown = nearest(time)
            title.set_text(sky.show(shown))

    return show


def _fit_figure(ax: Any) -> None:
    """Trim the blank bands above and below a wide image. A video needs an even number of pixels."""
    width, height = ax.figure.get_size_inches()
    fitting = 1.2 + (width - 1.7) * ax.get_data_ratio()
    ax.figure.set_size_inches(width, min(height, round(2 * fitting + 0.5) / 2))


def animate(
    run: Run, file: str | PathLike[str], kind: str, *, seconds: float, fps: int, dim: int | None, view: View
) -> Path:
    if kind not in FILMED:
        raise checks.unknown("kind of film", kind, FILMED)
    require_frames(run)
    kind = chosen_kind(run.frame(0), kind, view.options, deep=checked_dim(dim) == 3, touching=run.touching)
    path = files.checked_path(file, files.FILMS)
    fps = checks.whole("fps", fps, at_least=1)
    count = max(2, round(checks.positive("seconds", seconds) * fps))
    if count > MOST_PICTURES:
        raise InputError(f"That is {count:,} pictures, and the limit is {MOST_PICTURES:,}. Give fewer seconds or fps.")

    if kind == "paths":
        run = run.in_memory()
    times = np.linspace(run.times[0], run.times[-1], count)
    ax = new_axes(chosen_dim(run, dim) if kind == "paths" else 2, in_window=False, image=kind in FLAT)
    show = _film_paths(run, ax) if kind == "paths" else _film_frames(run, ax, kind, view, times)
    writer = (PillowWriter if path.suffix.lower() == ".gif" else FFMpegWriter)(fps=fps)
    with files.writing(path), writer.saving(ax.figure, path, dpi=_DPI):
        for time in times:
            show(time)
            writer.grab_frame()
    return path
