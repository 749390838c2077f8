"""Which bodies are drawn, and as what. It changes only when the bodies do."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from periapse.display import crowd
from periapse.display.viewer.focus import FEW, SAMPLE
from periapse.model.checks import Array
from periapse.model.system import System

SOLID, SUN, STAR, HALO = range(4)
MOST_DRAWN = 1_000_000
_MOST_LABELS = 24
_GOLDEN = 0.6180339887498949
_MOST_POINTS_AS_SOLIDS = 200


class Cast:
    def __init__(self, system: System, most: int = MOST_DRAWN) -> None:
        """Of more bodies than `most`, it takes an even sample by id, and any that are very heavy."""
        count, masses = len(system), np.abs(system.masses)
        heavy = crowd.giants(masses) if count > FEW else np.arange(count)
        self.count, self.labels = count, _labels(system)
        self._roles, self._hues = _roles(system, heavy), (system.ids & 1023).astype(float)
        """A solid's hue is its own, and a star's is its group's. The fraction tells one star from another."""
        if (self._roles >= STAR).any():
            self._hues = np.where(self._roles >= STAR, (system.ids * _GOLDEN) % 1, self._hues)
            for hue, (_, rows) in enumerate(crowd.hue_layers(system.groups, self._roles == STAR)):
                self._hues[rows] += hue
        self.rows: Any = slice(None)
        if count > most:
            self.rows = np.union1d(np.flatnonzero(system.ids % -(-count // most) == 0), heavy)
        self.ids = system.ids[self.rows].astype(np.uint32)
        bright = np.flatnonzero(self._roles != HALO)
        self.sample = bright[:: 1 + len(bright) // SAMPLE]
        """The rows to frame."""

    def fields(self, radii: Array, masses: Array) -> dict[str, Any]:
        """`radii` and `masses` are those of all the bodies, in the stage's units."""
        looks = np.empty((len(self.ids), 4), np.float32)
        for column, values in enumerate((radii, masses, self._hues, self._roles)):
            looks[:, column] = values[self.rows]
        return {"ids": self.ids, "looks": looks, "labels": self.labels, "count": self.count}


def _labels(system: System) -> list[tuple[int, str]]:
    """Of the heaviest bodies that have names. In a crowd of equals that all have names, none stands out."""
    names = system.names_of(system.ids)
    ids = np.array(sorted(names), np.int64)
    masses = np.abs(system.masses[system.ids.searchsorted(ids)])
    order = np.argsort(-masses, kind="stable")
    if len(ids) > FEW:
        order = order[masses[order] > masses[order[_MOST_LABELS]]]
    return [(id, names[id]) for id in ids[order[:_MOST_LABELS]].tolist()]


def _roles(system: System, heavy: NDArray[np.intp]) -> NDArray[np.int8]:
    count, masses = len(system), np.abs(system.masses)
    roles, points = np.full(count, SOLID, np.int8), system.radii == 0
    if np.count_nonzero(points) > _MOST_POINTS_AS_SOLIDS:
        roles[points] = STAR
        roles[points & ~crowd.chosen(system.groups, None, count)[0]] = HALO
        roles[heavy] = SOLID
    if count and masses.max() > 4 * (masses.sum() - masses.max()):
        roles[masses.argmax()] = SUN
    for name in ("sun", "Sun"):
        if name in system:
            roles[system.index(name)] = SUN
    return roles
