"""From the text below a table's header to its cells."""

import csv
import io
import itertools
import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.csv
from pyarrow import compute

from periapse.formats import notes, spreadsheet
from periapse.formats.table.grid import Cells, Grid, cells_of, first, is_empty
from periapse.formats.table.layout import LONGEST_LINE, Layout, numbers_in, spaced
from periapse.model.errors import InputError

# A quoted cell is matched so that what is in it stays. A remark after a row follows a digit, so "Probe #2" is a name.
_COMMENT = re.compile(r'("[^"]*")|(?<![^\r\n])([ \t]*(?:#|%|//|```)[^\r\n]*)|(?<=[0-9.])[ \t]+#[ \t][^\r\n]*')


def grid(text: str, name: str, layout: Layout) -> Grid:
    rows, semicolons = _Rows(text[layout.start :], name, layout), layout.delimiter == ";"
    found = Grid(name, layout.headings, rows.columns(), rows.place, layout.stated, spreadsheet.unguarded, semicolons)
    return _without_blank_rows(found)


class _Rows:
    """The text below the header. Arrow reads it if all rows are alike, and the slower `csv` module if they are not."""

    def __init__(self, text: str, name: str, layout: Layout) -> None:
        self.name, self.line, self.delimiter, self.width = name, layout.line, layout.delimiter, len(layout.headings)
        self.least = max((k for k, one in enumerate(layout.headings, 1) if one.text), default=0)
        """Columns with no heading may end the header, and not the rows."""
        text = spaced(text) if self.delimiter == " " else text
        self.text = self._uncommented(text) if any(mark in text for mark in ("#", "%", "//", "```")) else text

    def _uncommented(self, text: str) -> str:
        lines = (match[2] for match in _COMMENT.finditer(text) if match[2])
        if row := next((line for line in lines if numbers_in(line[:LONGEST_LINE], self.delimiter) >= 4), None):
            notes.warning('%s: "%.40s" is taken as a comment, and not as a body.', self.name, row.strip())
        return _COMMENT.sub(r"\1", text)

    def columns(self) -> list[Cells]:
        quoted = '"' in self.text
        if not (quoted and f'{self.delimiter} "' in self.text):
            names = list(map(str, range(self.width)))
            try:
                table = pyarrow.csv.read_csv(
                    pa.py_buffer(self.text.encode()),
                    pyarrow.csv.ReadOptions(column_names=names),
                    pyarrow.csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=quoted),
                    pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
                )
            except pa.ArrowInvalid:
                pass
            else:
                # An unclosed quote in the last column would swallow the rows below it.
                if not quoted or first(compute.match_substring_regex(table.columns[-1], "[\r\n]")) is None:
                    return list(table.columns)
        rows = (self._fitted(cells, line) for line, cells in self._each())
        batches = iter(lambda: list(itertools.islice(rows, 20_000)), [])
        chunks = [[cells_of(column) for column in zip(*batch, strict=True)] for batch in batches]
        return [pa.chunked_array([chunk[k] for chunk in chunks], pa.string()) for k in range(self.width)]

    def _each(self) -> Iterator[tuple[int, list[str]]]:
        """The rows that Arrow would count, each with its line."""
        ended = itertools.chain(io.StringIO(self.text, newline=""), ["\n"])
        reader, line = csv.reader(ended, delimiter=self.delimiter, skipinitialspace=True), self.line
        lines = self.text.count("\n") + self.text.count("\r") - self.text.count("\r\n")
        lines += not self.text.endswith(("\r", "\n"))
        try:
            for cells in reader:
                if cells and reader.line_num > lines:
                    raise csv.Error
                if cells:
                    yield line, cells
                line = self.line + reader.line_num
        except csv.Error:
            raise InputError(f"{self.name}, line {line}: a cell does not end. Close any quote in it.") from None

    def _fitted(self, cells: list[str], line: int) -> list[str]:
        if len(cells) == self.width and cells[-1]:
            return cells
        filled = max((k for k, cell in enumerate(cells, 1) if cell.strip()), default=0)
        count = filled if self.delimiter == " " or filled > self.width else len(cells)
        if filled and not (self.least <= count and filled <= self.width):
            way = {
                ",": "Write decimals with a point and thousands with no mark, and put a name with a comma in quotes.",
                " ": "Put a name with a space in quotes.",
            }.get(self.delimiter, "Name each column.")
            raise InputError(
                f"{self.name}, line {line}: the table has {self.least} columns, and this line has {count}. "
                + (way if count > self.least else "Give a value for each, or start a remark with #.")
            )
        return (cells + [""] * self.width)[: self.width]

    def place(self, row: int) -> str:
        return f"line {next(itertools.islice(self._each(), row, None), (self.line + row,))[0]}"


def _without_blank_rows(found: Grid) -> Grid:
    blank = None
    for cells in reversed(found.columns):
        blank = is_empty(cells) if blank is None else compute.and_(blank, is_empty(cells))
        if first(blank) is None:
            return found
    return found.only(compute.invert(blank))
