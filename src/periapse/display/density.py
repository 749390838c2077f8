"""Many bodies as an image of their surface density."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.patches import Patch

from periapse.display import bulk, hues
from periapse.display.crowd import gather
from periapse.display.labels import clock, with_unit
from periapse.display.paths import turning
from periapse.display.surface import Grid
from periapse.display.view import View
from periapse.engine.run import Run
from periapse.model.checks import Array
from periapse.model.quantities import LENGTH

_LEAST_RANGE, _MOST_RANGE = 30, 1e5
"""Of the colour scale, from its bottom to its top."""
_MARKS = ("#fff3b0", "#7fdbff", "#8cff9e", "#ffffff")
_SHAPES = "oDs"


def _scale(images: list[Array]) -> LogNorm:
    """From the highest peak down to where next to nothing is left, so that no image loses its outskirts."""
    top = max(image.max() for image in images) or 1.0
    bottom = top / _LEAST_RANGE
    for image in images:
        rising = np.sort(image, axis=None)
        if rising[-1]:
            bottom = min(bottom, rising[rising.cumsum().searchsorted(0.006 * rising.sum())] / 2)
    return LogNorm(max(bottom, top / _MOST_RANGE), top)


class Sky:
    """Axes with one view and one colour scale, which suit all of `frames`. Any frame can then be shown on them."""

    def __init__(self, run: Run, ax: Any, view: View, frames: Sequence[int], *, most_pixels: int) -> None:
        view.check_axes(ax)
        self.run, self.ax, self.crowd = run, ax, gather(run, view.group)
        self._plane = view.axes(run.final.dim)
        plane = ["xyz"[axis] for axis in self._plane]
        rows = self.crowd.rows
        low, high = view.corners() or self._framed(rows, frames)
        self.grid = Grid(low, high, min(most_pixels, 320 if len(rows) < 20_000 else 640))
        self._images = {frame: self._layers(frame) for frame in frames}
        self._norm = _scale([layers.sum(axis=0) for layers in self._images.values()])

        tinted = len(self.crowd.layers) > 1
        greys = ListedColormap(hues.mixed(np.linspace(0, 1, 256), np.zeros((0, 256))))
        colours = greys if tinted else colormaps["magma"]
        place = {"extent": (low[0], high[0], low[1], high[1]), "origin": "lower", "interpolation": "bilinear"}
        blank = np.zeros(self.grid.shape)
        self._total = ax.imshow(blank, cmap=colours.with_extremes(bad=colours(0)), norm=self._norm, **place)
        self._tints = ax.imshow(np.dstack([blank] * 3), **place) if tinted else None
        self._total.set_visible(not tinted)
        self._marks = [self._mark(k, row) for k, row in enumerate(self.crowd.marked)]
        across, up = (with_unit(run, axis, LENGTH) for axis in plane)
        ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), xlabel=across, ylabel=up, aspect="equal")
        ax.set_facecolor("black")
        ax.grid(False)
        tall = min(1, self.grid.shape[0] / self.grid.shape[1])
        label = with_unit(
            run, f"{self.crowd.quantity} for each unit of area", (-2, 0, int(self.crowd.quantity != "bodies"))
        )
        self.bar = ax.figure.colorbar(self._total, ax=ax, fraction=0.046, aspect=22 * tall, pad=0.03, label=label)
        self._key()

    def _points(self, frame: int, rows: Any) -> Array:
        return np.asarray(self.run.positions[frame].take(rows, axis=0)[:, self._plane])

    def _framed(self, rows: Any, frames: Sequence[int]) -> tuple[Array, Array]:
        rows = rows[self._weights(0)[rows] > 0]
        sample = np.random.default_rng(0).choice(rows, min(len(rows), bulk.SAMPLE), replace=False)
        seen = (points[np.isfinite(points[:, 0])] for points in (self._points(frame, sample) for frame in frames))
        return bulk.view(
            np.concatenate([bulk.corners(points) for points in seen if len(points)] or [np.zeros((1, 2))]),
            np.concatenate([self._points(frame, self.crowd.marked) for frame in frames]),
        )

    def _weights(self, frame: int) -> Array:
        masses = self.run.masses[frame]
        return np.asarray(
            np.isfinite(masses) if self.crowd.quantity == "bodies" else np.abs(np.nan_to_num(masses)), float
        )

    def _layers(self, frame: int) -> Array:
        weights = self._weights(frame)
        return np.array([self.grid.density(self._points(frame, rows), weights[rows]) for _, rows in self.crowd.layers])

    def _mark(self, k: int, row: int) -> Any:
        name = self.run.names[row] or self.run.ids[row]
        (mark,) = self.ax.plot(
            [],
            [],
            linestyle="",
            marker=_SHAPES[k // len(_MARKS)],
            markersize=6 if k else 9,
            color=_MARKS[k % len(_MARKS)],
            markeredgecolor="black",
            label=name if isinstance(name, str) else f"body {name}",
        )
        return mark

    def _emptiest_corner(self) -> str:
        image = sum(layers.sum(axis=0) for layers in self._images.values())
        rows, columns = (max(1, size // 4) for size in self.grid.shape)
        corners = {
            f"{level} {side}": np.asarray(image)[up, along].sum()
            for level, up in (("upper", slice(-rows, None)), ("lower", slice(rows)))
            for side, along in (("left", slice(columns)), ("right", slice(-columns, None)))
        }
        return min(corners, key=corners.__getitem__)

    def _key(self) -> None:
        names = [name for name, _ in self.crowd.layers] if self._tints else []
        swatches = hues.mixed(np.full(len(names), 0.68), np.eye(len(names)))
        handles = [Patch(color=colour, label=name) for name, colour in zip(names, swatches, strict=True)]
        if handles or self._marks:
            style = {"facecolor": "black", "edgecolor": "none", "framealpha": 0.5, "labelcolor": "white"}
            legend = self.ax.legend(
                handles=[*handles, *self._marks], loc=self._emptiest_corner(), handlelength=0.8, **style
            )
            for text in legend.get_texts():
                text.set_parse_math(False)

    def show(self, frame: int) -> str:
        """Draw a frame, and return its title."""
        layers = self._images[frame] if frame in self._images else self._layers(frame)
        total = layers.sum(axis=0)
        self._total.set_data(total)
        if self._tints:
            level = np.clip(self._norm(total).filled(0), 0, 1)
            self._tints.set_data(hues.mixed(level, layers / np.where(total > 0, total, 1)))
        for mark, point in zip(self._marks, self._points(frame, self.crowd.marked), strict=True):
            mark.set_data(*point[:, None])
        rows = self.crowd.rows[np.isfinite(self.run.masses[frame, self.crowd.rows])]
        seen = total.sum() * self.grid.pixel_area / (self._weights(frame)[rows].sum() or 1.0)
        percent = int(100 * seen + 1e-3)  # Rounded down, so that 100 means all.
        whole = "them" if self.crowd.quantity == "bodies" else "their mass"
        about = ", ".join(filter(None, [clock(self.run, self.run.times[frame]) + turning(self.run), self.crowd.note]))
        return f"{about}\n{len(rows):,} {'bodies' if len(rows) > 1 else 'body'}, {percent}% of {whole} in view"


def draw_density(run: Run, ax: Any, view: View, frame: int) -> None:
    sky = Sky(run, ax, view, [frame], most_pixels=640)
    ax.set_title(sky.show(frame), parse_math=False, fontsize="medium")
