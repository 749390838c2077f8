"""Where a table lies in its text: the lines above it, its header, its delimiter and its rows."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.csv
from pyarrow import compute

from periapse.formats import notes, spreadsheet
from periapse.formats.table import headings
from periapse.formats.table.grid import NUMBER, Cells, Grid, cells_of, first, is_empty
from periapse.formats.table.headings import Heading
from periapse.model.errors import InputError

MOST_LINES_ABOVE, MOST_COLUMNS, LONGEST_LINE = 1000, 1000, 100_000
DELIMITERS = "\t;|, "
"""The space stands for any run of blanks."""

_LINE = re.compile(rf"([^\r\n]{{0,{LONGEST_LINE + 1}}})(?:\r\n?|\n)?")
_MARK = re.compile(r'\s*"?(?:#+|%|//)')
_STATEMENT = re.compile(r"(?i)(G|units|time|softening)\s*[=:]\s*(.+)")
_NUMBER = re.compile(NUMBER)
_RULE = re.compile(r"[-=+:|,;\s]*")
# A quoted cell is matched so that what is in it stays. A remark after a row follows a digit, so "Probe #2" is a name.
_COMMENT = re.compile(r'("[^"]*")|(?<![^\r\n])([ \t]*(?:#|%|//)[^\r\n]*)|(?<=[0-9.])[ \t]+#[ \t][^\r\n]*')
_EXAMPLE = '--columns "name,mass,x,y,z,vx,vy,vz" (in Python, columns=)'


class _Line(NamedTuple):
    text: str
    """Without any comment mark."""
    number: int
    start: int
    end: int
    comment: bool


def grid(text: str, name: str, columns: str | Sequence[str] | None) -> Grid:
    above, row = _top(text, name, headed=columns is None)
    header, delimiter = _header(above)
    heads = _headings(header, delimiter) if header else []
    rest = [line for line in above if header and line.number > header.number and not line.comment]
    rest = [line for line in rest if not _RULE.fullmatch(line.text)] if header and not header.comment else []
    if rest and (measured := _with_units(heads, _split(rest[0].text, delimiter))):
        heads, rest = measured, rest[1:]
    if columns is not None:
        heads = headings.asked(columns)
    elif not header:
        raise _no_header(name, above, row)
    if row and (not header or header.comment or delimiter == " "):
        delimiter = _delimiter(row.text, len(heads))
    if len(heads) > MOST_COLUMNS:
        raise InputError(f"{name} has more than {MOST_COLUMNS:,} columns. Give a row, not a column, to each body.")
    start = rest[0] if rest else row or _Line("", 0, len(text), len(text), False)
    rows = _Rows(text[start.start :], name, start.number, delimiter, heads)
    stated = [_STATEMENT.fullmatch(line.text.strip(' \t,;"')) for line in above]
    found = Grid(
        name,
        heads,
        rows.columns(),
        rows.place,
        {"G" if match[1] == "G" else match[1].lower(): match[2] for match in stated if match and match[1] != "g"},
        spreadsheet.unguarded,
        delimiter == ";",
    )
    return _without_blank_rows(found)


def _top(text: str, name: str, *, headed: bool) -> tuple[list[_Line], _Line | None]:
    """The lines above the first row of numbers, and that row.

    A title may have a few numbers in it. But where no header marks the start, so may a first row that is damaged.
    """
    above: list[_Line] = []
    for number, match in enumerate(_LINE.finditer(text), 1):
        if len(match[1]) > LONGEST_LINE:
            raise InputError(f"{name}, line {number}: it is over {LONGEST_LINE:,} characters long. Give a body a line.")
        mark = _MARK.match(match[1])
        line = _Line(match[1][mark.end() if mark else 0 :], number, match.start(), match.end(), bool(mark))
        if not mark and max(_numbers(line.text, each) for each in DELIMITERS) >= (4 if headed else 2):
            return above, line
        if number > MOST_LINES_ABOVE:
            raise InputError(
                f"{name} has no row of numbers in its first {MOST_LINES_ABOVE:,} lines. A table needs a line for each "
                "body, with its mass, position and velocity."
            )
        above += [line] * bool(line.text.strip())
    return above, None


def _split(line: str, delimiter: str) -> list[str]:
    line = _spaced(line).strip() if delimiter == " " else line
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])[: MOST_COLUMNS + 1]


def _spaced(text: str) -> str:
    return text.replace("\t", " ").replace("\xa0", " ")


def _numbers(line: str, delimiter: str) -> int:
    return sum(len(cell) < 400 and bool(_NUMBER.fullmatch(cell.strip())) for cell in _split(line, delimiter))


def _delimiter(row: str, width: int) -> str:
    """Of those that part the row into numbers, one that gives a cell for each heading."""

    def fit(delimiter: str) -> tuple[bool, int]:
        numbers = _numbers(row, delimiter)
        return numbers >= 3 and len(_split(row, delimiter)) == width, numbers

    return max(DELIMITERS, key=fit)


def _headings(line: _Line, delimiter: str) -> list[Heading]:
    text = re.sub(r"^\s*\w+:\s", "", line.text) if line.comment else line.text  # As in "# Format: x, y, z".
    text = text[: 10 * MOST_COLUMNS]
    return headings.headings(headings.words(text) if delimiter == " " else _split(text, delimiter))


def _header(above: list[_Line]) -> tuple[_Line | None, str]:
    """The last line that names several usual columns, and its delimiter. One in a comment is the second choice."""
    for line in sorted(above, key=lambda line: (line.comment, -line.number)):
        known = {
            delimiter: len({one.role for one in _headings(line, delimiter)} & {"name", *headings.MEASURED})
            for delimiter in DELIMITERS
        }
        if good := [delimiter for delimiter in DELIMITERS if known[delimiter] >= 3]:
            return line, max(set(good) - {" "} or good, key=lambda each: (known[each], -DELIMITERS.index(each)))
    return None, ","


def _with_units(heads: list[Heading], cells: list[str]) -> list[Heading] | None:
    """The headings with a row of units below them, if that is what it is."""
    units = [cell.strip().strip("()[]") for cell in cells]
    if len(units) != len(heads) or any(one.unit for one in heads) or any(map(_NUMBER.fullmatch, units)):
        return None
    if not all(unit for one, unit in zip(heads, units, strict=True) if one.role in ("x", "vx")):
        return None
    return [
        one._replace(text=f"{one.text} ({unit})", unit=unit) if unit and one.role in headings.MEASURED else one
        for one, unit in zip(heads, units, strict=True)
    ]


def _no_header(name: str, above: list[_Line], row: _Line | None) -> InputError:
    if row is None:
        return InputError(
            f"{name} holds no numbers that make a table of bodies, and is in no other format that periapse knows. A "
            'table has a header such as "name,mass,x,y,vx,vy", and then a line for each body.'
        )
    last = f' Line {above[-1].number}, "{above[-1].text.strip()[:60]}", has too few usual names.' if above else ""
    count = len(_split(row.text, _delimiter(row.text, 0)))
    return InputError(
        f"{name}, line {row.number}: the rows start here, and no header says what their {count} columns are.{last} "
        f"Add a header, or name them in order, as in {_EXAMPLE}."
    )


class _Rows:
    """The text below the header. Arrow reads it if all rows are alike, and the slower `csv` module if they are not."""

    def __init__(self, text: str, name: str, line: int, delimiter: str, heads: list[Heading]) -> None:
        self.name, self.line, self.delimiter, self.width = name, line, delimiter, len(heads)
        self.least = max((k for k, one in enumerate(heads, 1) if one.text), default=0)
        text = _spaced(text) if delimiter == " " else text
        self.text = _COMMENT.sub(self._uncommented, text) if "#" in text or "%" in text or "/" in text else text
        self.noted = False

    def _uncommented(self, match: re.Match[str]) -> str:
        if match[2] and not vars(self).get("noted") and _numbers(match[2][:LONGEST_LINE], self.delimiter) >= 4:
            self.noted = True
            notes.warning('%s: "%.40s" is a comment, and not a body.', self.name, match[2].strip())
        return match[1] or ""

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
