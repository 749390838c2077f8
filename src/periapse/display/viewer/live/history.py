"""The measurements and the events so far, in a fixed amount of memory."""

from collections import deque
from typing import Any

import numpy as np

_MOST_POINTS = 400
_MOST_BOUNCES, _MOST_OTHERS = 30, 120
SERIES = ("clocks", "energy", "count", "gap")


class History:
    def __init__(self) -> None:
        self._points: list[tuple[float, ...]] = []
        self._spacing = 0.0
        # Apart, or the bounces would push all else out.
        self._bounces: deque[dict[str, Any]] = deque(maxlen=_MOST_BOUNCES)
        self._others: deque[dict[str, Any]] = deque(maxlen=_MOST_OTHERS)

    def measure(self, *point: float) -> None:
        """A value for each of SERIES. A moment that is gone over again adds nothing."""
        points = self._points
        if points and point[0] < points[-1][0]:
            return
        if points and (
            point[0] == points[-1][0] or (len(points) > 1 and points[-1][0] < points[-2][0] + self._spacing)
        ):
            points.pop()
        points.append(point)
        if len(points) > _MOST_POINTS:
            self._spacing = 2 * (point[0] - points[0][0]) / _MOST_POINTS
            self._points = points[:1]
            for later in points[1:]:
                if later[0] >= self._points[-1][0] + self._spacing or later is point:
                    self._points.append(later)

    def log(self, entry: dict[str, Any]) -> None:
        (self._bounces if entry["kind"] == "collision" else self._others).append(entry)

    def forget_twin(self) -> None:
        self._points = [(*point[:-1], np.nan) for point in self._points]

    def cut(self, clock: float) -> None:
        """Forget what came later."""
        self._points = [point for point in self._points if point[0] <= clock]
        self._spacing = min(self._spacing, 2 * clock / _MOST_POINTS)
        for entries in (self._bounces, self._others):
            while entries and entries[-1]["clock"] > clock:
                entries.pop()

    def fields(self) -> dict[str, Any]:
        columns = np.array(self._points, float).reshape(-1, len(SERIES)).T
        log = sorted([*self._bounces, *self._others], key=lambda entry: entry["clock"])
        return {"series": dict(zip(SERIES, columns, strict=True)), "log": log}
