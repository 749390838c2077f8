"""All that a simulation has logged. It is kept as arrays, and becomes records only when someone reads it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from periapse.events.base import Event
from periapse.forces.bodies import Bodies
from periapse.forces.findings import ABSORPTION, COLLISION, FIRST_V, FIRST_X, MERGER
from periapse.model.records import EventRecord

_CONTACTS = {COLLISION: "collision", MERGER: "merger", ABSORPTION: "absorption"}


class _Page(NamedTuple):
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
        self._pages: list[_Page] = []
        self._records: list[EventRecord] = []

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
        self._pages.append(_Page(rows, bodies.system.names_of([rows["first"], rows["second"]]), bodies.system.dim))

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
        self._pages, self._records, self._bounces_taken = [], [], self.counts[_CONTACTS[COLLISION]]
        return latest

    def records(self) -> list[EventRecord]:
        self._records += [record for page in self._pages for record in self._read(page)]
        self._pages = []
        return self._records

    def _read(self, page: _Page) -> Iterator[EventRecord]:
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
