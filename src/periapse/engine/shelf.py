"""A log's pages as rows in a file, and back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from periapse.engine.log import Page
from periapse.forces.findings import FIRST_V, FIRST_X, ROW, SECOND_V, SECOND_X
from periapse.formats.store import damaged
from periapse.formats.store.reader import Reader
from periapse.formats.store.records import Tree, checksum
from periapse.model.system import System

_NUMBERS = {"time": "at"} | {name: name for name in ("kind", "first", "second", "first_mass", "second_mass")}
_VECTORS = {
    "first_position": FIRST_X,
    "second_position": SECOND_X,
    "first_velocity": FIRST_V,
    "second_velocity": SECOND_V,
}
EVENT = np.dtype([*((name, ROW[own]) for name, own in _NUMBERS.items()), *((name, float, 3) for name in _VECTORS)])
_ROWS_A_READ = 2**14


def event_rows(pages: Sequence[Page]) -> NDArray[Any]:
    found = np.concatenate([page.rows for page in pages]) if pages else np.zeros(0, ROW)
    rows = np.zeros(len(found), EVENT)
    for name, own in _NUMBERS.items():
        rows[name] = found[own]
    for name, place in _VECTORS.items():
        there = found[name.partition("_")[0]] >= 0
        rows[name][there] = found["vectors"][there, place]
    return rows


def earlier_names(pages: Sequence[Page]) -> list[Tree]:
    """For pages from before the saved run, when bodies may have had other names: the names up to each row."""
    spans: list[tuple[int, dict[int, str | None]]] = [(0, {})]
    for page in pages:
        ids = np.union1d(page.rows["first"], page.rows["second"]).tolist()
        end, names = spans[-1][0] + len(page.rows), {id: page.names.get(id) for id in ids}
        if all(spans[-1][1].get(id, name) == name for id, name in names.items()):
            names = spans.pop()[1] | names
        spans.append((end, names))
    return [{"end": end, "names": [pair for pair in names.items() if pair[1]]} for end, names in spans if end]


@dataclass(frozen=True)
class Shelf:
    """It fetches the first so many `events` of a file."""

    reader: Reader
    events: int
    crc32: int
    start: System
    earlier: list[Tree]

    def __call__(self) -> list[Page]:
        found, crc32 = np.zeros(self.events, ROW), 0
        for first in range(0, self.events, _ROWS_A_READ):
            part = found[first : first + _ROWS_A_READ]
            rows = self.reader.rows("events", first, first + len(part))
            crc32 = checksum(rows, crc32)
            for name, own in _NUMBERS.items():
                part[own] = rows[name]
            for name, vector in _VECTORS.items():
                part["vectors"][:, vector] = rows[name]
        if crc32 != self.crc32:
            raise damaged(self.reader.path, "/events does not match its checksum")
        names = [*(dict(span["names"]) for span in self.earlier), self.start.names_of()]
        parts = np.split(found, [span["end"] for span in self.earlier])
        return [Page(rows, own, self.start.dim) for rows, own in zip(parts, names, strict=True) if len(rows)]
