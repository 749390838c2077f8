"""A table's cells, and their values."""

import itertools
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
from pyarrow import compute

from periapse.formats import words
from periapse.formats.table.headings import Heading
from periapse.formats.table.statements import Statement
from periapse.model.checks import Array
from periapse.model.errors import InputError

Cells = Any
"""An Arrow array of text, with "" for an empty cell. A column of numbers may hold floats already."""

_ONE_MARK = "Write all decimals with one mark, and thousands with none."
_FLAGS = {"": False, "0": False, "false": False, "no": False, "1": True, "true": True, "yes": True}


def cells_of(texts: Iterable[str]) -> Cells:
    return pa.array(texts, pa.string())


def first(flags: Any) -> int | None:
    """The first row whose flag is set."""
    return int(np.argmax(flags)) if compute.any(flags).as_py() else None


def is_empty(cells: Cells) -> Any:
    return compute.equal(compute.utf8_trim_whitespace(cells), "")


def is_number(cells: Cells) -> Any:
    """With either decimal mark."""
    plain = compute.replace_substring(compute.replace_substring(cells, ",", "."), "−", "-")
    return _matches(compute.utf8_trim_whitespace(plain), words.NUMBER)


def _matches(cells: Cells, pattern: re.Pattern[str]) -> Any:
    return compute.match_substring_regex(cells, f"^(?:{pattern.pattern})$")


@dataclass
class Grid:
    name: str
    headings: list[Heading]
    columns: list[Cells]
    place: Callable[[int], str]
    """Where a row is in the file, such as "line 7"."""
    stated: list[Statement] = field(default_factory=list)
    """What the file says beside its rows: G, units, time or softening."""
    text: Callable[[str], str] = str
    """From a cell to the name in it."""
    semicolons: bool = False
    """They come from places where a point may mark thousands."""

    def fault(self, row: int, what: str) -> InputError:
        return InputError(f"{self.name}, {self.place(row)}: {what}")

    def cell_fault(self, column: int, row: int, way: str) -> InputError:
        cell = str(self.columns[column][row].as_py()).strip()
        shown = f'"{cell[:40]}"' if cell else "empty"
        return self.fault(row, f'"{self.headings[column].text}" is {shown}. {way}')

    def said(self, *roles: str) -> list[Statement]:
        return [one for one in self.stated if one.role in roles]

    def stated_fault(self, said: Statement, way: str) -> InputError:
        return InputError(f'{self.name}, {said.place}: {said.role} is "{said.text[:60]}". {way}')

    def only(self, kept: Any) -> Self:
        """The rows whose flag is set."""
        rows = np.flatnonzero(kept)
        columns = [cells.take(rows) for cells in self.columns]
        return replace(self, columns=columns, place=lambda row: self.place(int(rows[row])))

    def texts(self, column: int) -> list[str | None]:
        cells = self.columns[column]
        plain = compute.equal(compute.utf8_ltrim(compute.utf8_trim_whitespace(cells), "'"), cells)
        texts = cells.to_pylist() if compute.all(plain).as_py() else map(self.text, cells.to_pylist())
        return [text or None for text in texts]

    def flags(self, column: int) -> list[bool]:
        cells = [cell.strip().lower() for cell in self.columns[column].to_pylist()]
        for row, cell in enumerate(cells):
            if cell not in _FLAGS:
                raise self.cell_fault(column, row, "Give true or false.")
        return [_FLAGS[cell] for cell in cells]

    def numbers(self, columns: list[int], decimal: str | None, optional: Iterable[int] = ()) -> dict[int, Array]:
        """Correctly rounded. They are read together, for a file has one decimal mark. Optional cells are 0."""
        values = {column: _floats(self.columns[column]) for column in columns}
        tidied: dict[int, Any] = {
            column: self._tidied(column, column in optional) for column in columns if values[column] is None
        }
        if decimal or self.semicolons or any(first(_has(cells, ",")) is not None for cells in tidied.values()):
            texts = {column: self.columns[column].cast(pa.string()) for column in columns} | tidied
            self._check_marks(texts, decimal)
        values |= {column: _floats(compute.replace_substring(cells, ",", ".")) for column, cells in tidied.items()}
        for column, floats in values.items():
            if not np.isfinite(floats).all():
                raise self.cell_fault(column, int(np.argmin(np.isfinite(floats))), "Give a finite number.")
        return values

    def _tidied(self, column: int, optional: bool) -> Cells:
        cells = compute.utf8_trim_whitespace(self.columns[column])
        if optional:
            cells = compute.if_else(is_empty(cells), "0", cells)
        if (row := first(compute.invert(is_number(cells)))) is not None:
            way = "Give a finite number alone, with no unit and no mark for thousands."
            raise self.cell_fault(column, row, way if cells[row].as_py() else "Give a number, or 0 for none.")
        return compute.replace_substring(compute.replace_substring(compute.ascii_lower(cells), "d", "e"), "−", "-")

    def _check_marks(self, columns: dict[int, Cells], decimal: str | None) -> None:
        """A number such as 1,250 is read only if the file has one mark, and shows that it is for decimals."""
        seen: dict[str, tuple[int, int]] = {}
        doubtful: dict[str, tuple[int, int]] = {}
        certain = set()
        for (column, cells), mark in itertools.product(columns.items(), ".,"):
            if (row := first(marked := _has(cells, mark))) is not None:
                seen.setdefault(mark, (column, row))
                doubts = compute.and_(
                    marked, _matches(compute.replace_substring(cells, ".", ","), words.MAYBE_THOUSANDS)
                )
                if (row := first(doubts)) is not None:
                    doubtful.setdefault(mark, (column, row))
                if first(compute.and_not(marked, doubts)) is not None:
                    certain.add(mark)
        for mark, place in (seen if decimal else doubtful).items():
            if len(seen) == 2 and not decimal:
                raise self.cell_fault(
                    *place, f'The "{mark}" could mark thousands, for the file has both marks. {_ONE_MARK}'
                )
            if decimal and mark != decimal:
                raise self.cell_fault(*place, f'The option decimal is "{decimal}". {_ONE_MARK}')
            if not decimal and mark not in certain:
                raise self.cell_fault(
                    *place,
                    f'The "{mark}" could mark decimals or thousands. For decimals give --set decimal={mark} (in '
                    f'Python, decimal="{mark}"). Write thousands with no mark.',
                )


def _has(cells: Cells, mark: str) -> Any:
    return compute.match_substring(cells, mark)


def _floats(cells: Cells) -> Any:
    """None if any needs tidying."""
    try:
        return np.asarray(cells.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


def number(text: str) -> float | None:
    """One finite number with a decimal point, or None."""
    try:
        value = float(text.replace("−", "-").lower().replace("d", "e"))
    except ValueError:
        return None
    return value if math.isfinite(value) else None
