"""The bodies of one frame as discs of their true size."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import EllipseCollection
from matplotlib.colors import Normalize
from matplotlib.patches import Rectangle

from periapse.contacts.rules import corners
from periapse.display import bulk
from periapse.display.crowd import chosen
from periapse.display.labels import clock, with_unit
from periapse.display.paths import turning
from periapse.display.view import View
from periapse.engine.run import Run
from periapse.model.checks import Array
from periapse.model.quantities import LENGTH, SPEED

_SMALLEST = 1 / 220
"""Of the view's width. A body is drawn at least this wide."""


class Table:
    """Axes with one view and one scale of speed, which suit all of `frames`. Any frame can then be shown on them."""

    def __init__(self, run: Run, ax: Any, view: View, frames: Sequence[int]) -> None:
        view.check_axes(ax)
        self.run, self._plane = run, view.axes(run.final.dim)
        self._shown, self._note = chosen(run.groups, "all" if view.group is None else view.group, len(run.ids))
        box = None
        if run.walls and not run.turning_with:
            box = [corner[self._plane] for corner in corners(run.walls, run.final)]
            ax.add_patch(Rectangle(tuple(box[0]), *(box[1] - box[0]), fill=False, color="0.7", linewidth=1.5))
        low, high = view.corners() or self._framed(frames, box)
        self._least = _SMALLEST * (high - low).max()
        speeds = np.concatenate([self._speeds(frame, self._rows(frame)) for frame in frames])
        scale = Normalize(0, (np.quantile(speeds, 0.98) or speeds.max() if len(speeds) else 0) or 1.0)
        place = {"offsets": np.zeros((0, 2)), "offset_transform": ax.transData}
        self._discs = EllipseCollection([], [], 0, units="xy", cmap="cool", norm=scale, array=[], **place)
        self._discs.set(edgecolor="black", linewidth=0.4 if len(run.ids) <= 500 else 0)
        ax.add_collection(self._discs)
        across, up = (with_unit(run, "xyz"[axis], LENGTH) for axis in self._plane)
        ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), xlabel=across, ylabel=up, aspect="equal")
        ax.set_facecolor("black")
        ax.grid(False)
        tall = min(1, (high - low)[1] / (high - low)[0])
        label = with_unit(run, "speed", SPEED)
        self.bar = ax.figure.colorbar(self._discs, ax=ax, fraction=0.046, aspect=22 * tall, pad=0.03, label=label)

    def _rows(self, frame: int) -> Any:
        """From back to front."""
        x = self.run.positions[frame]
        rows = np.flatnonzero(self._shown & np.isfinite(x[:, 0]))
        toward = np.cross(*np.eye(3)[self._plane])[: x.shape[1]]
        return rows[np.argsort(x[rows] @ toward, kind="stable")]

    def _speeds(self, frame: int, rows: Any) -> Array:
        return np.asarray(np.linalg.norm(self.run.velocities[frame, rows], axis=1))

    def _framed(self, frames: Sequence[int], box: list[Array] | None) -> tuple[Array, Array]:
        if box:
            margin = 0.02 * (box[1] - box[0]).max()
            return box[0] - margin, box[1] + margin
        edges = []
        for frame in frames:
            rows = np.random.default_rng(0).permutation(self._rows(frame))[: bulk.SAMPLE]
            if len(rows):
                reach = np.quantile(self.run.radii[frame, rows], 0.99 if len(rows) > 100 else 1)
                edges.append(bulk.corners(self.run.positions[frame, rows][:, self._plane]) + np.outer([-1, 1], reach))
        return bulk.view(np.concatenate(edges or [np.zeros((1, 2))]), np.zeros((0, 2)))

    def show(self, frame: int) -> str:
        """Draw a frame, and return its title."""
        rows = self._rows(frame)
        widths = np.maximum(2 * self.run.radii[frame, rows], self._least)
        offsets = self.run.positions[frame, rows][:, self._plane]
        self._discs.set(offsets=offsets, widths=widths, heights=widths, array=self._speeds(frame, rows))
        count = f"{len(rows):,} {'body' if len(rows) == 1 else 'bodies'}"
        return ", ".join(filter(None, [clock(self.run, self.run.times[frame]) + turning(self.run), count, self._note]))


def draw_discs(run: Run, ax: Any, view: View, frame: int) -> None:
    ax.set_title(Table(run, ax, view, [frame]).show(frame), parse_math=False, fontsize="medium")
