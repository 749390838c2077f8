"""Saved states to go back to. Any moment between two is worked out again, to the same bits."""

import bisect
from dataclasses import dataclass, replace
from operator import attrgetter

from periapse.engine.steered import Snapshot

MOST_MARKS, MOST_BYTES = 256, 256 * 2**20
_FIRST_SPACING = 0.05
_SECONDS_A_BYTE = 5e-8
"""Of computing, between marks. It keeps their cost below a hundredth of the time."""
_PLACE = attrgetter("place")


@dataclass(frozen=True, eq=False)
class Mark:
    place: float
    """The time, with the sign that makes it rise."""
    main: Snapshot
    twin: Snapshot | None
    edited: bool = False
    """No computing leads here from the mark before."""
    before: "Mark | None" = None
    """What an undo of that edit goes back to."""
    future: "tuple[float, tuple[Mark, ...]] | None" = None
    """For such a state in the past: how far the run had got, and its later edits."""

    @property
    def bytes(self) -> int:
        later = self.future[1] if self.future else ()
        return sum(part.bytes for part in (self.main, self.twin, self.before, *later) if part)


class Timeline:
    """When it is full it keeps every other mark. Edits cannot be thinned, so too many push its start forward."""

    def __init__(self, first: Mark) -> None:
        self._marks, self.last = [first], first.place
        self.spacing = max(_FIRST_SPACING, _SECONDS_A_BYTE * first.bytes)
        """The seconds of computing that should lie between marks."""

    @property
    def first(self) -> float:
        return self._marks[0].place

    @property
    def can_undo(self) -> bool:
        return any(mark.before for mark in self._marks)

    def at_or_before(self, place: float) -> Mark:
        """Or the start. Of several at one moment, the last."""
        return self._marks[bisect.bisect_right(self._marks, max(place, self.first), key=_PLACE) - 1]

    def next_edit(self, place: float) -> Mark | None:
        """Of several at one moment, the last."""
        later = self._marks[bisect.bisect_right(self._marks, place, key=_PLACE) :]
        return next((self.at_or_before(mark.place) for mark in later if mark.edited), None)

    def add(self, mark: Mark) -> None:
        """It ends the timeline: whatever came later is dropped, and kept only for its undo."""
        if mark.before and mark.place < self.last:
            later = [old for old in self._marks if old.place > mark.place and old.edited]
            plain = (replace(old, before=old.before and replace(old.before, future=None)) for old in later)
            mark = replace(mark, before=replace(mark.before, future=(self.last, tuple(plain))))
        self._keep([*(old for old in self._marks if old.place <= mark.place), mark])
        self.last = mark.place

    def insert(self, mark: Mark) -> None:
        """Of the later marks, it drops those that can be worked out again."""
        earlier = [old for old in self._marks if old.place <= mark.place]
        self._keep([*earlier, mark, *(old for old in self._marks[len(earlier) :] if old.edited)])

    def _keep(self, marks: list[Mark]) -> None:
        while len(marks) > 2 and (len(marks) > MOST_MARKS or sum(mark.bytes for mark in marks) > MOST_BYTES):
            plain = [mark for mark in marks[1:-1] if not (mark.edited or mark.before)]
            if 3 * len(plain) >= len(marks):
                dropped, self.spacing = set(plain[::2]), 2 * self.spacing
                marks = [mark for mark in marks if mark not in dropped]
            else:  # The next takes over its undo, which may be that of a long stroke.
                marks[:2] = [replace(marks[1], before=marks[1].before or marks[0].before)]
        self._marks = marks

    def undo(self) -> Mark | None:
        """Drop the latest edit and all after it, and return the state that it was made in."""
        for index in reversed(range(len(self._marks))):
            if before := self._marks[index].before:
                self.last, later = before.future or (before.place, ())
                self._marks = [*(self._marks[:index] or [replace(before, future=None)]), *later]
                return before
        return None
