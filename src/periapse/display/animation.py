"""A film of a run, in which time passes evenly."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.animation import FFMpegWriter, PillowWriter
from matplotlib.backends.backend_agg import FigureCanvasAgg

from periapse.display import files
from periapse.display.paths import Stage, chosen_dim
from periapse.display.plot import new_axes, require_frames
from periapse.engine.run import Run
from periapse.model import checks
from periapse.model.checks import Array
from periapse.model.errors import InputError

MOST_PICTURES = 3_600
"""A GIF is held in memory until it is written, at about 1 MB a picture."""
_TRAIL = 0.12
"""Of the whole run."""
_DPI = 80
_FADES = (1.0, 0.55, 0.25)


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
    ax.set_title(title.get_text(), y=title.get_position()[1], parse_math=False)
    ax.get_legend().remove()
    ax.set_axis_off()
    ax.patch.set_visible(False)


def animate(run: Run, file: str | PathLike[str], *, seconds: float, fps: int, dim: int | None) -> Path:
    require_frames(run)
    path = files.checked_path(file, files.FILMS)
    fps = checks.whole("fps", fps, at_least=1)
    count = max(2, round(checks.positive("seconds", seconds) * fps))
    if count > MOST_PICTURES:
        raise InputError(f"That is {count:,} pictures, and the limit is {MOST_PICTURES:,}. Give fewer seconds or fps.")

    stage = Stage(run, new_axes(chosen_dim(run, dim), in_window=False))
    figure, nowhere, traceable = stage.ax.figure, stage.paths[:0], stage.curves.traceable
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
    title = stage.ax.set_title(stage.title("t"), parse_math=False)
    _freeze_backdrop(stage.ax)

    def move(line: Any, points: Array) -> None:
        (line.set_data_3d if stage.dim == 3 else line.set_data)(*stage.columns(points))

    start, span = run.times[0], run.times[-1] - run.times[0]
    writer = (PillowWriter if path.suffix.lower() == ".gif" else FFMpegWriter)(fps=fps)
    with files.writing(path), writer.saving(figure, path, dpi=_DPI):
        for time in start + span * np.linspace(0, 1, count):
            marks = stage.curves.places_of(time - span * np.linspace(0, _TRAIL, len(_FADES) + 1))
            ends, cuts = stage.projected(stage.curves.at(marks)), stage.places.searchsorted(marks)
            for rows, head, trails in artists:
                move(head, ends[:1, rows])
                traced = rows[traceable[rows]]
                for k, trail in enumerate(trails):
                    parts = ends[k + 1 : k + 2], stage.paths[cuts[k + 1] : cuts[k]], ends[k : k + 1]
                    move(trail, np.concatenate([part[:, traced] for part in parts]))
            title.set_text(stage.title(f"t = {time:.4g}"))
            writer.grab_frame()
    return path
