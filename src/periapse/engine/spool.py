"""A recorder whose frames go to a file."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from periapse.engine.census import frames_lasted
from periapse.engine.leg import Leg
from periapse.engine.recorder import SERIES, Plan, Recorder, bytes_a_frame, shaped
from periapse.formats.store.records import Tree
from periapse.formats.store.writer import Writer
from periapse.model.checks import Array
from periapse.model.system import System

_FIRST_BYTES, _MOST_BYTES = 2**14, 2**22
_GAINED = [("first", "i8"), ("second", "i8"), ("kind", "i8"), ("mass", "f8"), ("radius", "f8"), ("pinned", "i8")]
_REMOVAL = np.dtype([*_GAINED, ("frame", "i8")])


class Spool(Recorder):
    """It empties itself when it is full, but for one frame, whose time the loop looks back at.

    The default frames it holds too, since they have a budget. When it thins those, it writes them all again.
    """

    writer: Writer
    bytes_written = 0

    def __init__(self, present: Callable[[], Leg], plan: Plan, first: System | None = None) -> None:
        self._present, leg = present, present()
        super().__init__(leg.bodies, leg.rules.method, *plan, first=first)
        self._written = self._thinnings = 0
        """How many of those that it holds are in the file, and how often that has been thinned."""
        self._gone = np.zeros(0, _REMOVAL)
        self._closed = False
        self._spare: dict[str, Array] = {}
        self._displaced: Tree | None = None
        """The frame whose place the closing one took, if they differ."""

    def _make_room(self, room: float) -> None:
        if self._most is None:
            size = min(_MOST_BYTES, max(_FIRST_BYTES, self.bytes_written))
            room = 2 + size // bytes_a_frame(self.start, self._method)
        if not self.frames.count or room > len(self.frames.times):
            super()._make_room(room)

    def _series(self) -> dict[str, Array]:
        series = dict(zip(SERIES, shaped(self.frames, self.start), strict=True))
        return {name: rows for name, rows in series.items() if name != "positions_low" or self._method.keeps_low_parts}

    def begin(self, writer: Writer) -> None:
        self.writer = writer
        for name, rows in self._series().items():
            writer.add_series(name, self.start.positions.shape * (rows.ndim > 1), float)

    def take_up(self, writer: Writer, saved: Tree, *, same_end: bool, time: float) -> None:
        """Go on from the frames in a file, without the one that closed them."""
        self.writer, frames, count = writer, self.frames, saved["count"]
        self._gone, self._thinnings = saved["removals"], saved["thinnings"]
        frames.stride, frames.taken = saved["stride"], saved["taken"]
        if same_end:
            frames.interval, frames.wanted, frames.spacing = saved["interval"], saved["wanted"], saved["spacing"]
        elif self._most and frames.interval and count:
            frames.taken = math.floor((time - frames.origin) / frames.interval) + 1
        elif self._most and count:
            frames.taken = frames.wanted
        held = count if self._most else min(count, 1)
        self._make_room(max(len(frames.times), min(held + 1, self._most or 2)))
        self.passed, frames.count, self._written = count - held, held, held
        for name, rows in self._series().items():
            displaced = saved["displaced"][name] if saved["displaced"] else rows[:0]
            writer.put(count - len(displaced), {name: displaced})
            rows[:held] = writer.get(name, slice(self.passed, count)).reshape(rows[:held].shape)

    def _note_removals(self) -> None:
        rows = np.concatenate([*self.removals, self._present().removals()])
        self.removals = []
        if len(rows := rows[~np.isin(rows["first"], self._gone["first"])]):
            new, unwritten = np.zeros(len(rows), _REMOVAL), slice(self._written, self.frames.count)
            for name, _ in _GAINED:
                new[name] = rows[name]
            lasted = frames_lasted(self.start, rows, self._series()["positions"][unwritten])
            new["frame"] = self.passed + self._written + lasted
            self._gone = np.concatenate([self._gone, new])

    def _put(self, first: int, end: int, *, aside: bool = False) -> None:
        series = {name: rows[first:end] for name, rows in self._series().items()}
        if len(self._gone) and "positions_low" in series:  # An earlier frame may have left something there.
            series["positions_low"][np.isnan(series["positions"])] = 0.0
        self.writer.put(self.passed + first, series, aside=aside)
        self.bytes_written += sum(rows.nbytes for rows in series.values())

    def spill(self, *, aside: bool = False) -> None:
        """With `aside`, the run goes on in other arrays while these are written."""
        frames, times = self.frames, self.frames.times
        if self.removals or self._present().loop.book.removals:
            self._note_removals()
        if frames.count > self._written:
            self._put(self._written, frames.count, aside=aside)
        for name in SERIES if aside else ():
            full, spare = getattr(frames, name), self._spare.get(name)
            setattr(frames, name, np.zeros(full.size) if spare is None or spare.size != full.size else spare)
            self._spare[name] = full
        if self._most is None and frames.count > 1:
            frames.times[0], self.passed, frames.count = times[frames.count - 1], self.count - 1, 1
        self._written = frames.count

    @property
    def count(self) -> int:
        """Of the frames so far, without a closing one."""
        return self.passed + self.frames.count

    def grow(self) -> None:
        if self._most is None:
            self.spill(aside=self.frames.positions.nbytes >= _MOST_BYTES // 8)
            self._make_room(0)
            return
        self._note_removals()
        before = self.frames.count
        super().grow()
        if self.frames.count < before:
            self._gone["frame"] = (self._gone["frame"] + 1) // 2
            self._written, self._thinnings = 0, self._thinnings + 1

    def close(self, end: System, low_parts: Array) -> int:
        """Write the rest, with the frame that closes them. It returns how many the file then has."""
        self.spill()
        last = len(self.arrays(end, low_parts)[0]) - 1
        self._closed = self.keeps_the_end
        if self._closed and last < self.frames.count:
            series, place = self._series(), self.passed + last
            old = {name: self.writer.get(name, slice(place, place + 1)) for name in series}
            if all(np.array_equal(old[name][0], series[name][last], equal_nan=True) for name in series):
                return self.count
            self._displaced = old
        if self._closed:
            self._put(last, last + 1)
        return self.passed + last + 1

    def save(self) -> Tree:
        rule: dict[str, Any] = {
            name: getattr(self.frames, name) for name in ("stride", "taken", "wanted", "interval", "spacing")
        }
        return rule | {
            "count": self.count,
            "closed": self._closed,
            "displaced": self._displaced,
            "may_thin": self._most is not None,
            "thinnings": self._thinnings,
            "removals": self._gone.copy(),
        }
