"""Which bodies are drawn, and as what. It changes only when the bodies do."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from periapse.display import crowd
from periapse.display.viewer.focus import FEW, SAMPLE, SUNS_SHARE
from periapse.model.checks import Array
from periapse.model.system import System

SOLID, SUN, STAR, HALO = range(4)
MOST_DRAWN = 1_000_000
_HUES = {
    "earth": 0,
    "neptune": 0,
    "jupiter": 1,
    "venus": 5,
    "saturn": 5,
    "uranus": 6,
    "mars": 7,
    "mercury": 8,
    "moon": 8,
}
"""Places in the page's palette, for bodies whose colours everyone knows."""
_LIGHTEST_STAR = 1e29
"""Kilograms."""
_MOST_LABELS = 24
_GOLDEN = 0.6180339887498949
_MOST_POINTS_AS_SOLIDS = 150


class Cast:
    def __init__(self, system: System, most: int = MOST_DRAWN) -> None:
        """Of more bodies than `most`, it takes an even sample by id, and any that are very heavy."""
        count, masses, points = len(system), np.abs(system.masses), system.radii == 0
        self.count, self.labels = count, _labels(system)
        self._roles, self._hues = np.full(count, SOLID, np.float32), (system.ids & 7).astype(np.float32)
        """A solid's hue is its own, and a star's is its group's. The fraction tells one star from another."""
        self.sample = np.arange(0, count, 1 + count // SAMPLE)
        """The rows to frame."""
        if np.count_nonzero(points) > _MOST_POINTS_AS_SOLIDS:
            points[crowd.giants(masses)] = False
            self._make_stars(system, points)
        self._roles[_suns(system, masses)] = SUN
        for id, name in self.labels:
            self._hues[system.index(id)] = _HUES.get(name.lower(), self._hues[system.index(id)])
        self.rows: Any = slice(None)
        if count > most:
            self.rows = np.union1d(np.flatnonzero(system.ids % -(-count // most) == 0), crowd.giants(masses))
        self.ids = system.ids[self.rows].astype(np.uint32)

    def _make_stars(self, system: System, points: NDArray[np.bool_]) -> None:
        groups = system.groups
        halo = points & ~crowd.chosen(groups, None, self.count)[0]
        self._roles[points], self._roles[halo] = STAR, HALO
        self._hues[points] = (system.ids[points] * _GOLDEN) % 1 * 0.999
        for hue, (_, rows) in enumerate(crowd.hue_layers(groups, points & ~halo)):
            self._hues[rows] += hue
        bright = np.flatnonzero(~halo)
        self.sample = bright[:: 1 + len(bright) // SAMPLE]

    def fields(self, radii: Array, masses: Array) -> dict[str, Any]:
        """`radii` and `masses` are those of all the bodies, in the stage's units."""
        looks = np.empty((len(self.ids), 4), np.float32)
        columns: tuple[NDArray[Any], ...] = radii, masses, self._hues, self._roles
        for column, values in enumerate(columns):
            looks[:, column] = values[self.rows]
        return {"ids": self.ids, "looks": looks, "labels": self.labels, "count": self.count}


def _labels(system: System) -> list[tuple[int, str]]:
    """Of the heaviest bodies that have names. In a crowd of equals that all have names, none stands out."""
    names = system.names_of()
    ids = np.array(sorted(names), np.int64)
    masses = np.abs(system.masses[system.ids.searchsorted(ids)])
    order = np.argsort(-masses, kind="stable")
    if len(ids) > FEW:
        order = order[masses[order] > masses[order[_MOST_LABELS]]]
    return [(id, names[id]) for id in ids[order[:_MOST_LABELS]].tolist()]


def _suns(system: System, masses: Array) -> list[int]:
    """What is called so, and what far outweighs all the rest, unless its units show it to be a planet."""
    least = _LIGHTEST_STAR / system.units.in_si[2] if system.units else 0.0
    rows = [system.index(name) for name in ("sun", "Sun") if name in system]
    return (
        [*rows, int(masses.argmax())] if len(masses) and masses.max() > max(SUNS_SHARE * masses.sum(), least) else rows
    )
