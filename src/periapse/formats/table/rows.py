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
from periapse.formats.table import lines, statements
from periapse.formats.table.grid import Cells, Grid, cells_of, first, is_empty
from periapse.formats.table.layout import Layout
from periapse.model.errors import InputError

# A quoted cell is matched so that what is in it stays. A remark after a row follows a digit, so "Probe #2" is a name.
_COMMENT = re.compile(r'("[^"]*")|(?<![^\r\n])([ \t]*(?:#|%|//|```)[^\r\n]*)|(?<=[0-9.])([ \t]+#[ \t][^\r\n]*)')
_NAMES = ("name", "label", "id", "group", "relative_to")


def grid(text: str, name: str, layout: Layout) -> Grid:
    rows, semicolons = _Rows(text[layout.start :], name, layout), layout.delimiter == ";"
    found = Grid(name, layout.headings, rows.columns(), rows.place, rows.stated, spreadsheet.unguarded, semicolons)
    return _without_blank_rows(found)


class _Rows:
    """The text below the header. Arrow reads it if all rows are alike, and the slower `csv` module if they are not."""

    def __init__(self, text: str, name: str, layout: Layout) -> None:
        self.name, self.line, self.delimiter, self.width = name, layout.line, layout.delimiter, len(layout.headings)
        self.least = max((k for k, one in enumerate(layout.headings, 1) if one.text), default=0)
        """Columns with no heading may end the header, and not the rows."""
        self.stated = list(layout.stated)
        text = lines.spaced(text) if self.delimiter == " " else text
        self.text = self._uncommented(text, layout) if any(mark in text for mark in ("#", "%", "//", "```")) else text

    def _uncommented(self, text: str, layout: Layout) -> str:
        ends_in_name = layout.headings[self.least - 1].role in _NAMES

        def kept(match: re.Match[str]) -> str:
            """A remark follows a whole row. Any other # is part of a name."""
            if not match[3] or self.delimiter == " ":
                return match[1] or ""
            start = text.rfind("\n", max(match.start() - lines.LONGEST_LINE, 0), match.start()) + 1
            before = text[max(start, text.rfind("\r", start, match.start())) : match.start()]
            return match[3] if ends_in_name or before.count(self.delimiter) < self.least - 1 else ""

        number, counted, noted = self.line, 0, False
        for match in (match for match in _COMMENT.finditer(text) if match[2]):
            number, counted = number + _line_ends(text[counted : match.start()]), match.start()
            line = lines.line_of(match[2][: lines.LONGEST_LINE], number, counted)
            lines.check_comment(line, layout.headings, self.delimiter, self.name)
            self.stated += statements.made_by(line.text, number) or statements.mentioned_in(line.text, number)
            if not noted and (noted := lines.numbers_in(match[2][: lines.LONGEST_LINE], self.delimiter) >= 4):
                notes.warning('%s: "%.40s" is taken as a comment, and not as a body.', self.name, match[2].strip())
        return _COMMENT.sub(kept, text)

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
        last = _line_ends(self.text) + (not self.text.endswith(("\r", "\n")))
        try:
            for cells in reader:
                if cells and reader.line_num > last:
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
            if count == self.least + 1 and line == self.line and self.delimiter != "," and self.text.startswith('"'):
                way = 'R gives its row names no heading. Add "name" before the others, or write with row.names=FALSE.'
            raise InputError(
                f"{self.name}, line {line}: the table has {self.least} columns, and this line has {count}. "
                + (way if count > self.least else "Give a value for each, or start a remark with #.")
            )
        return (cells + [""] * self.width)[: self.width]

    def place(self, row: int) -> str:
        return f"line {next(itertools.islice(self._each(), row, None), (self.line + row,))[0]}"


def _line_ends(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def _without_blank_rows(found: Grid) -> Grid:
    blank = None
    for cells in reversed(found.columns):
        blank = is_empty(cells) if blank is None else compute.and_(blank, is_empty(cells))
        if first(blank) is None:
            return found
    return found.only(compute.invert(blank))
