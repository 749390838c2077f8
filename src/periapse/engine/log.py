"""All that a simulation has logged. It is kept as arrays, and becomes records only when someone reads it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from periapse.events.base import Event
from periapse.forces.bodies import Bodies
from periapse.forces.findings import ABSORPTION, COLLISION, FIRST_V, FIRST_X, MERGER
from periapse.model.records import EventRecord

_CONTACTS = {COLLISION: "collision", MERGER: "merger", ABSORPTION: "absorption"}


class Page(NamedTuple):
    rows: NDArray[Any]
    """Findings, with ids for their bodies."""
    names: dict[int, str]
    dim: int


def with_ids(findings: NDArray[Any], bodies: Bodies) -> NDArray[Any]:
    """A copy that names its bodies by id, and gives the events their masses."""
    rows, ids, is_event = findings.copy(), bodies.sorted(bodies.system.ids), findings["kind"] >= 0
    for side in ("first", "second"):
        rows[side] = np.where(findings[side] >= 0, ids[findings[side]], -1)
        rows[f"{side}_mass"][is_event] = bodies.masses[findings[side][is_event]]
    return rows


class Log:
    def __init__(self, events: Sequence[Event]) -> None:
        # Not the events themselves, which may hold a function that cannot be pickled with a run.
        self._kinds = _CONTACTS | {place: event.kind for place, event in enumerate(events)}
        self._symmetric = {COLLISION} | {place for place, event in enumerate(events) if event.symmetric}
        self._grouped = {place for place, event in enumerate(events) if event.grouped}
        self.met: dict[int, set[int]] = {place: set() for place, event in enumerate(events) if event.happens_once}
        """The ids that each such event has happened to."""
        self.counts: Counter[str] = Counter()
        self._bounces_taken = 0
        self._pages: list[Page] = []
        self._shelf: Callable[[], list[Page]] = list
        """Fetches the pages before those, which are in a file."""
        self._records: list[EventRecord] = []
        self.held = 0
        """How many rows its own pages have."""
        self._pages_read: int | None = None
        """How many of its own pages the records cover. None if they do not cover the shelf yet."""

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_pages": self.pages(), "_shelf": list, "_records": [], "_pages_read": None}

    def save(self) -> dict[str, Any]:
        """All but its pages, as plain data."""
        kinds = [
            {"code": code, "name": name, "symmetric": code in self._symmetric, "grouped": code in self._grouped}
            | {"met": np.array(sorted(self.met[code]), np.int64) if code in self.met else None}
            for code, name in self._kinds.items()
        ]
        return {"kinds": kinds, "counts": dict(self.counts)}

    @classmethod
    def restored(cls, saved: dict[str, Any], shelf: Callable[[], list[Page]]) -> "Log":
        log, kinds = cls(()), {kind["code"]: kind for kind in saved["kinds"]}
        log._kinds, log.counts = {code: kind["name"] for code, kind in kinds.items()}, Counter(saved["counts"])
        log._symmetric = {code for code, kind in kinds.items() if kind["symmetric"]}
        log._grouped = {code for code, kind in kinds.items() if kind["grouped"]}
        log.met = {code: set(kind["met"].tolist()) for code, kind in kinds.items() if kind["met"] is not None}
        log._shelf = shelf
        return log

    def pages(self, *, shelved: bool = True) -> list[Page]:
        return self._shelf() + self._pages if shelved else self._pages

    def shelve(self, shelf: Callable[[], list[Page]]) -> None:
        """Let go of the pages, all of which this fetches."""
        self._shelf, self._pages, self._records, self._pages_read, self.held = shelf, [], [], None, 0

    def copy(self) -> "Log":
        twin = object.__new__(Log)
        own = {name: getattr(self, name).copy() for name in ("counts", "_pages", "_records")}
        twin.__dict__ = self.__dict__ | own | {"met": {place: ids.copy() for place, ids in self.met.items()}}
        return twin

    def add(self, findings: NDArray[Any], bounces: int, bodies: Bodies) -> None:
        """`bounces` counts those that were left out too."""
        if bounces:
            self.counts[_CONTACTS[COLLISION]] += bounces
        if not len(findings):
            return
        rows = with_ids(findings, bodies)
        for kind in set(rows["kind"].tolist()) - {COLLISION}:
            firsts = rows["first"][rows["kind"] == kind]
            self.counts[self._kinds[kind]] += (
                int(np.count_nonzero(firsts < 0)) if kind in self._grouped else len(firsts)
            )
            self.met.get(kind, set()).update(firsts.tolist())
        self.held += len(rows)
        self._pages.append(Page(rows, bodies.system.names_of([rows["first"], rows["second"]]), bodies.system.dim))

    @property
    def bounces(self) -> int:
        """How many there have been since the log was last emptied."""
        return self.counts[_CONTACTS[COLLISION]] - self._bounces_taken

    def take(self, bounces: int, others: int) -> list[EventRecord]:
        """Empty the log, and return at most this many of its latest rows as records."""
        latest: list[EventRecord] = []
        for page in reversed(self._pages):
            bounced = page.rows["kind"] == COLLISION
            some, more = np.flatnonzero(bounced)[::-1][:bounces], np.flatnonzero(~bounced)[::-1][:others]
            if len(some) or len(more):
                latest[:0] = self._read(page._replace(rows=page.rows[np.sort(np.concatenate([some, more]))]))
            bounces, others = bounces - len(some), others - len(more)
        self.shelve(list)
        self._bounces_taken = self.counts[_CONTACTS[COLLISION]]
        return latest

    def records(self) -> list[EventRecord]:
        unread = self.pages() if self._pages_read is None else self._pages[self._pages_read :]
        self._records += [record for page in unread for record in self._read(page)]
        self._pages_read = len(self._pages)
        return self._records

    def _read(self, page: Page) -> Iterator[EventRecord]:
        rows = page.rows
        ids, masses = (np.column_stack([rows["first" + end], rows["second" + end]]).ravel() for end in ("", "_mass"))
        x, v = (rows["vectors"][:, first : first + 2, : page.dim].reshape(-1, page.dim) for first in (FIRST_X, FIRST_V))
        who, places = ids.tolist(), []
        for k, (kind, time) in enumerate(zip(rows["kind"].tolist(), rows["at"].tolist(), strict=True)):
            places += [place for place in (2 * k, 2 * k + 1) if who[place] >= 0]
            if kind in self._grouped and who[2 * k] >= 0:
                continue
            if who[2 * k] > who[2 * k + 1] if kind in self._symmetric else kind < 0:  # A survivor comes first.
                places.reverse()
            labels = tuple(page.names.get(who[place], who[place]) for place in places)
            yield EventRecord(self._kinds[kind], time, labels, x[places], v[places], masses[places])
            places = []
