"""Who the bodies are: their ids, names and groups, in row order."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from periapse.model import checks, groups
from periapse.model.errors import InputError, Label
from periapse.model.groups import Groups


def with_room(array: NDArray[Any], rows: int) -> NDArray[Any]:
    """The array, or a copy at least twice as long if it has fewer rows, so that adding one by one takes linear time."""
    if rows <= len(array):
        return array
    larger = np.zeros((max(rows, 2 * len(array)), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


class Roster:
    """Ids rise along the rows and are never used twice. Names are optional and unique. Groups are ranges of ids."""

    def __init__(self) -> None:
        self.count = self._next_id = 0
        self._ids: NDArray[np.int64] = np.zeros(0, np.int64)
        self._name_of: dict[int, str] = {}
        self._id_of: dict[str, int] = {}
        self._groups: Groups = {}

    def copy(self) -> Roster:
        twin = Roster()
        twin.count, twin._next_id, twin._ids = self.count, self._next_id, self._ids[: self.count].copy()
        twin._name_of, twin._id_of = self._name_of.copy(), self._id_of.copy()
        twin._groups = self._groups.copy()
        return twin

    @property
    def ids(self) -> NDArray[np.int64]:
        ids = self._ids[: self.count]
        ids.flags.writeable = False
        return ids

    @property
    def names(self) -> list[str | None]:
        return [self._name_of.get(id) for id in self.ids.tolist()]

    @property
    def groups(self) -> Groups:
        """The rows of each group that still has a body."""
        rows = {name: range(*self.ids.searchsorted([ids.start, ids.stop])) for name, ids in self._groups.items()}
        return {name: span for name, span in rows.items() if span}

    def _set_groups(self, rows: Groups) -> None:
        ids = self.ids
        self._groups = {name: range(ids[span[0]], ids[span[-1]] + 1) for name, span in rows.items() if span}

    def wrap(self, name: str) -> None:
        self._set_groups(groups.wrapped(self.groups, name, range(self.count)))

    def regroup(self, paths: Sequence[str | None]) -> None:
        if isinstance(paths, str) or len(paths) != self.count:
            raise InputError(f"paths needs one group's name, or None, for each of the {self.count} bodies.")
        self._set_groups(groups.from_paths(paths))

    def only(self, rows: slice | NDArray[np.intp]) -> Roster:
        """The roster of some rows, which must rise."""
        part = Roster()
        part._ids, part._next_id, part._groups = self.ids[rows].copy(), self._next_id, self._groups.copy()
        part.count = len(part._ids)
        for id, name in self.names_of(part._ids).items():
            part._name(id, name)
        return part

    def names_of(self, ids: ArrayLike | None) -> dict[int, str]:
        """Of those that have one, or with None, of all."""
        if ids is None or not self._name_of:
            return self._name_of.copy()
        ids = np.ravel(ids)
        if len(ids) > len(self._name_of):
            named = np.fromiter(self._name_of, np.int64)
            ids = ids[np.isin(ids, named)]
        return {id: self._name_of[id] for id in set(ids.tolist()) if id in self._name_of}

    def part(self, name: str) -> tuple[Roster, slice]:
        """The roster of one group, and its rows here."""
        spans = self.groups
        if not spans:
            raise InputError(f'There is no group "{name}": this system has none. Make one with grouped(name).')
        if not isinstance(name, str) or name not in spans:
            raise checks.unknown("group named", name, spans)
        rows = slice(spans[name].start, spans[name].stop)
        part = self.only(rows)
        part._set_groups(groups.moved(groups.inside(spans, name) or {name.split("/")[-1]: spans[name]}, -rows.start))
        return part, rows

    def label(self, row: int) -> Label:
        id = int(self._ids[row])
        return self._name_of.get(id, id)

    def find(self, label: Label) -> int | None:
        id = self._id_of.get(label) if isinstance(label, str) else label
        if not isinstance(id, numbers.Integral) or isinstance(id, bool) or not 0 <= int(id) < self._next_id:
            return None
        row = int(self._ids[: self.count].searchsorted(int(id)))
        return row if row < self.count and self._ids[row] == id else None

    def row(self, label: Label) -> int:
        row = self.find(label)
        if row is not None:
            return row
        if isinstance(label, str):
            raise checks.unknown("body named", label, self._id_of)
        if isinstance(label, numbers.Integral) and 0 <= label < self._next_id:
            raise InputError(f"Body {label} was removed from this system.")
        raise InputError(f"There is no body {label!r}. Give a body, its name, or one of system.ids.")

    def extend(self, count: int, names: Sequence[str | None] | None) -> None:
        if names is not None:
            if isinstance(names, str) or not hasattr(names, "__len__") or len(names) != count:
                raise InputError(f"names needs one name, or None, for each of the {count} bodies.")
            self._name_new(range(self._next_id, self._next_id + count), names)
        self._ids = with_room(self._ids, self.count + count)
        self._ids[self.count : self.count + count] = np.arange(self._next_id, self._next_id + count)
        self.count += count
        self._next_id += count

    def join(self, other: Roster) -> None:
        """Add another roster's bodies under new ids, with their names and groups."""
        ids = self._next_id + other.ids.searchsorted(list(other._name_of))
        self._name_new(ids.tolist(), list(other._name_of.values()))
        both = groups.joined(self.groups, groups.moved(other.groups, self.count))
        self.extend(other.count, None)
        self._set_groups(both)

    def rename(self, row: int, name: str | None) -> None:
        id = int(self._ids[row])
        if name != self._name_of.get(id):
            self._check_free([name])
            self._name(id, name)

    def remove(self, row: int) -> None:
        self.rename(row, None)
        self._ids = np.delete(self._ids[: self.count], row)
        self.count -= 1

    def _name_new(self, ids: Sequence[int], names: Sequence[str | None]) -> None:
        """A million names are checked and stored with no loop in Python, unless some are missing or at fault."""
        if set(map(type, names)) == {str}:
            id_of: dict[Any, int] = dict(zip(names, ids, strict=True))
            if len(id_of) == len(names) and "" not in id_of and self._id_of.keys().isdisjoint(id_of.keys()):
                self._id_of |= id_of
                self._name_of.update(zip(ids, id_of, strict=True))
                return
        self._check_free(names)
        for id, name in zip(ids, names, strict=True):
            self._name(id, name)

    def _check_free(self, names: Sequence[str | None]) -> None:
        seen = set()
        for name in names:
            if name is None:
                continue
            if not isinstance(name, str) or not name:
                raise InputError(f"A body's name is {name!r}. Give text, or None for no name.")
            if name in seen or name in self._id_of:
                raise InputError(f'Two bodies are named "{name}". Give each its own name.')
            seen.add(name)

    def _name(self, id: int, name: str | None) -> None:
        if id in self._name_of:
            del self._id_of[self._name_of.pop(id)]
        if name is not None:
            self._name_of[id], self._id_of[str(name)] = str(name), id
