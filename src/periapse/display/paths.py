"""The bodies' paths, in 2D or 3D."""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.lines import Line2D

from periapse.display.curves import Curves
from periapse.display.framing import limits
from periapse.display.labels import body_name, with_unit
from periapse.engine.run import Run
from periapse.model.checks import Array
from periapse.model.errors import InputError
from periapse.model.quantities import LENGTH, TIME
from periapse.model.units import suffix

MOST_NAMED = 12
_FLAT = 0.01
"""A run this thin, for its width, shows better from above."""


def checked_dim(dim: int | None) -> int | None:
    if dim not in (None, 2, 3):
        raise InputError(f"dim is {dim!r}. Give 2 or 3.")
    return dim


def chosen_dim(run: Run, dim: int | None) -> int:
    extent = np.nanmax(run.positions, axis=(0, 1)) - np.nanmin(run.positions, axis=(0, 1))
    return checked_dim(dim) or (3 if extent[2:].sum() > _FLAT * extent.max() else 2)


def turning(run: Run) -> str:
    """What a title says of turning axes."""
    pair = run.turning_with
    return f", turning with {pair[0]} and {pair[1]}" if pair else ""


def colours(count: int) -> list[str]:
    cycle = [*rcParams["axes.prop_cycle"].by_key().get("color", []), "#00008b", "#8b4513"]
    return [cycle[k % len(cycle)] for k in range(count)]


class Stage:
    """Axes that are set up for a run, and the points to draw on them."""

    def __init__(self, run: Run, ax: Any) -> None:
        self.run, self.ax, self.dim = run, ax, 3 if ax.name == "3d" else 2
        self.curves = Curves(run)
        self.places = self.curves.dense()
        paths = self.curves.at(self.places)
        self.paths = self.projected(paths)
        low, high = (self.projected(corner) for corner in limits(run, paths))
        if self.dim > run.final.dim:
            high[2] = 0.2 * (high - low).max()
            low[2] = -high[2]
        self.low, self.high = low, high
        for axis, ends in zip("xyz", zip(low, high, strict=True), strict=False):
            ax.set(**{f"{axis}lim": ends, f"{axis}label": with_unit(run, axis, LENGTH)})
        if self.dim == 3:
            ax.set_box_aspect(high - low, zoom=0.92)
            ax.locator_params(nbins=5)
        else:
            ax.set_aspect("equal")

        # The heaviest get a colour and a name each; any others are drawn alike.
        count = run.positions.shape[1]
        self.named = np.sort(
            np.argsort(-np.fmax.reduce(np.abs(run.masses)), kind="stable")[: count if count <= MOST_NAMED else 5]
        )
        self.others = np.setdiff1d(np.arange(count), self.named)
        self.colours = colours(len(self.named))

    def projected(self, points: Array) -> Array:
        missing = max(0, self.dim - points.shape[-1])
        return np.pad(points, [(0, 0)] * (points.ndim - 1) + [(0, missing)])[..., : self.dim]

    def shows(self, points: Array) -> Any:
        return ((self.low <= points) & (points <= self.high)).all(axis=-1)

    def columns(self, points: Array) -> Array:
        """One polyline for each body of `(points, bodies, dim)`, as the rows x, y and z that Matplotlib takes."""
        if self.dim == 3:  # 3D axes do not clip.
            points = np.where(self.shows(points)[..., None], points, np.nan)
        gaps = np.full((1, *points.shape[1:]), np.nan)
        return np.concatenate([points, gaps]).T.reshape(self.dim, -1)

    def line(self, points: Array, **style: Any) -> Any:
        return self.ax.plot(*self.columns(points), **style)[0]

    def groups(self) -> list[tuple[Any, str, float]]:
        """The rows, colour and size of each set of bodies that is drawn alike."""
        named = [([row], colour, 1.0) for row, colour in zip(self.named, self.colours, strict=True)]
        return [(self.others, "0.55", 0.4)] * bool(len(self.others)) + named

    def title(self, times: str) -> str:
        return times + turning(self.run)

    def legend(self, *extra: Line2D) -> None:
        handles = []
        for row, colour in zip(self.named, self.colours, strict=True):
            label = body_name(self.run, row)
            gone = "" if self.shows(self.paths[-1, row]) else " (leaves)"
            gone = " (gone)" if np.isnan(self.paths[-1, row, 0]) else gone
            handles.append(Line2D([], [], color=colour, label=label + gone))
        if len(self.others):
            handles.append(Line2D([], [], color="0.55", label=f"{len(self.others):,} others"))
        place = (1.12 if self.dim == 3 else 1.02, 1)
        legend = self.ax.legend(handles=[*handles, *extra], loc="upper left", bbox_to_anchor=place, frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)


def draw_paths(run: Run, ax: Any) -> None:
    stage = Stage(run, ax)
    traceable, frames = stage.curves.traceable, stage.projected(run.positions)
    late = run.times[-1] - (run.times[-1] - run.times[0]) / max(2, len(stage.named))
    last_stretch = stage.places.searchsorted(stage.curves.places_of(np.array(late)))
    for rows, colour, size in stage.groups():
        rows = np.asarray(rows)
        paths = stage.paths[:, rows[traceable[rows]]]
        stage.line(paths, color=colour, linewidth=1.2 * size)
        if rows[0] in stage.named:  # The last stretch goes on top, so that bodies which share a path all show.
            stage.line(paths[last_stretch:], color=colour, linewidth=1.2, zorder=2.5)
        dots = frames[:, rows[~traceable[rows]]]
        stage.line(dots, color=colour, linestyle="", marker=".", markersize=size * (4 if len(run) < 500 else 1))
        marker = {"color": colour, "linestyle": "", "marker": "o", "zorder": 3}
        stage.line(frames[:1, rows], markersize=9 * size, markerfacecolor="white", **marker)
        stage.line(frames[-1:, rows], markersize=5 * size, **marker)
        lasted = np.isfinite(frames[:, rows, 0]).sum(axis=0)
        ends = frames[lasted - 1, rows][lasted < len(run)]
        stage.line(ends[None], markersize=7 * size, **marker | {"marker": "x"})
    key: dict[str, Any] = {"color": "0.3", "linestyle": "", "marker": "o"}
    stage.legend(
        Line2D([], [], label="start", markersize=9, markerfacecolor="white", **key),
        Line2D([], [], label="end", markersize=5, **key),
    )
    ax.set_title(stage.title(f"t = {run.times[0]:g} to {run.times[-1]:g}{suffix(run.units, TIME)}"), parse_math=False)
