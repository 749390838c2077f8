"""Where a table lies in its text: the lines above it, its header, its delimiter and its first row."""

import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

from periapse.formats.table import headings
from periapse.formats.table.headings import Heading
from periapse.model.errors import InputError

NUMBER = r"[-+−]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eEdD][-+−]?[0-9]+)?"
"""With either decimal mark. Both `re` and Arrow read it."""
MOST_LINES_ABOVE, MOST_COLUMNS, LONGEST_LINE = 1000, 1000, 100_000
DELIMITERS = "\t;|, "
"""The space stands for any run of blanks."""

_LINE = re.compile(rf"([^\r\n]{{0,{LONGEST_LINE + 1}}})(?:\r\n?|\n)?")
_MARK = re.compile(r'\s*(?:"(?=[^"]*"[,;\s]*$))?(?:#+|%|//)')
"""A spreadsheet puts a comment in quotes, alone in its row."""
_STATEMENT = re.compile(r"(?i)(G|unusual_G|units|time|softening)\s*[=:]\s*(.+)")
_NUMBER = re.compile(NUMBER)
_RULE = re.compile(r"[-=+:|,;\s]*")
_EXAMPLE = '--columns "name,mass,x,y,z,vx,vy,vz" (in Python, columns=)'


class _Line(NamedTuple):
    text: str
    """Without any comment mark."""
    number: int
    start: int
    comment: bool


class Layout(NamedTuple):
    headings: list[Heading]
    delimiter: str
    start: int
    """Where in the text the rows begin."""
    line: int
    stated: dict[str, str]
    """What the lines above say of G, the units, the time and the softening."""


def has_own_header(text: str) -> bool:
    """Whether a header names the columns of the first row, and no count or other lone number stands above it."""
    try:
        above, row = _top(text, "", headed=True)
    except InputError:
        return False
    header, delimiter = _header(above)
    if not (header and row) or any(_NUMBER.match(line.text.strip(' \t"')) for line in above if not line.comment):
        return False
    width = len(_headings(header, delimiter))
    return len(_split(row.text, _delimiter(row.text, width))) == width


def layout(text: str, name: str, columns: str | Sequence[str] | None) -> Layout:
    above, row = _top(text, name, headed=columns is None)
    header, delimiter = _header(above)
    heads = _headings(header, delimiter) if header else []
    # Lines between a header and the first sound row are units, a rule, or rows that are damaged or commented out.
    rest = above[above.index(header) + 1 :] if header else []
    rest = [
        line for line in rest if (_most_numbers(line.text) >= 4 if line.comment else not _RULE.fullmatch(line.text))
    ]
    if header and header.comment:  # A title may follow it too.
        rest = [line for line in rest if _most_numbers(line.text) >= 2]
    if rest and (measured := _with_units(heads, _split(rest[0].text, delimiter))):
        heads, rest = measured, rest[1:]
    if columns is not None:
        heads = headings.asked(columns, heads)
    elif not header:
        raise _no_header(name, above, row)
    if row and (not header or header.comment or delimiter == " "):
        delimiter = _delimiter(row.text, len(heads))
    if len(heads) > MOST_COLUMNS:
        raise InputError(f"{name} has more than {MOST_COLUMNS:,} columns. Give a row, not a column, to each body.")
    start = rest[0] if rest else row or _Line("", 0, len(text), False)
    said = filter(None, (_STATEMENT.fullmatch(line.text.strip(' \t,;"')) for line in above))
    stated = {match[1] if match[1].endswith("G") else match[1].lower(): match[2] for match in said}
    return Layout(heads, delimiter, start.start, start.number, stated)


def _top(text: str, name: str, *, headed: bool) -> tuple[list[_Line], _Line | None]:
    """The lines above the first row of numbers, and that row.

    A title may have a few numbers in it. But where no header marks the start, so may a first row that is damaged.
    """
    above: list[_Line] = []
    for number, match in enumerate(_LINE.finditer(text), 1):
        if len(match[1]) > LONGEST_LINE:
            raise InputError(f"{name}, line {number}: it is over {LONGEST_LINE:,} characters. Give each body a line.")
        mark = _MARK.match(match[1])
        line = _Line(match[1][mark.end() if mark else 0 :], number, match.start(), bool(mark))
        if not mark and _most_numbers(line.text) >= (4 if headed else 2):
            return above, line
        if number > MOST_LINES_ABOVE:
            raise InputError(
                f"{name} has no row of numbers in its first {MOST_LINES_ABOVE:,} lines. A table needs a line for each "
                "body, with its mass, position and velocity."
            )
        above += [line] * bool(line.text.strip())
    return above, None


def _split(line: str, delimiter: str) -> list[str]:
    line = spaced(line).strip() if delimiter == " " else line
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])[: MOST_COLUMNS + 1]


def spaced(text: str) -> str:
    return text.replace("\t", " ").replace("\xa0", " ")


def numbers_in(line: str, delimiter: str) -> int:
    return sum(len(cell) < 400 and bool(_NUMBER.fullmatch(cell.strip())) for cell in _split(line, delimiter))


def _most_numbers(line: str) -> int:
    return max(numbers_in(line, delimiter) for delimiter in DELIMITERS)


def _delimiter(row: str, width: int) -> str:
    """Of those that part the row into numbers, one that gives a cell for each heading."""

    def fit(delimiter: str) -> tuple[bool, int]:
        numbers = numbers_in(row, delimiter)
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
