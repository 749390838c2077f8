"""Where a table lies in its text: the lines above it, its header, its delimiter and its first row."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from periapse.formats.table import headings, lines, statements, unit_rows
from periapse.formats.table.headings import Heading
from periapse.formats.table.lines import DELIMITERS, LONGEST_LINE, MOST_COLUMNS, Line, most_numbers, numbers_in, split
from periapse.formats.table.statements import Statement
from periapse.model.errors import InputError

MOST_LINES_ABOVE = 1000

_LINE = re.compile(rf"([^\r\n]{{0,{LONGEST_LINE + 1}}})(?:\r\n?|\n)?")
_RULE = re.compile(r"[-=+:|,;\s]*")
_NUMERAL = re.compile(r"\s*[-+−]?[.,]?[0-9]")
_SCALED = re.compile(r"\s*(1[eE][-+]?[0-9]+ |10[\^⁰¹²³⁴-⁹⁻])")
"""As a unit such as "1e24 kg" starts."""
_WORD = re.compile(r"[^\W\d]{3}")
_EXAMPLE = '--columns "name,mass,x,y,z,vx,vy,vz" (in Python, columns=)'


class Layout(NamedTuple):
    headings: list[Heading]
    delimiter: str
    start: int
    """Where in the text the rows begin."""
    line: int
    stated: list[Statement]
    """What the lines above say of G, the units, the time and the softening."""


def has_own_header(text: str) -> bool:
    """Whether a header names the columns of the first row, and no count or other lone number stands above it."""
    try:
        above, row = _top(text, "", headed=True)
    except InputError:
        return False
    header, delimiter = _header(above)
    if not (header and row) or any(_NUMERAL.match(line.text.strip(' \t"')) for line in above if not line.comment):
        return False
    width = len(_headings(header, delimiter))
    return len(split(row.text, _delimiter(row.text, width))) == width


def layout(text: str, name: str, columns: str | Sequence[str] | None) -> Layout:
    above, row = _top(text, name, headed=columns is None)
    header, delimiter = _header(above)
    heads = _headings(header, delimiter) if header else []
    if columns is not None:
        own, heads = heads, headings.asked(columns, heads)
        if header and len(own) < len(heads) and any(one.unit for one in own):
            raise InputError(
                f"{name}, line {header.number}: the header has units for {len(own)} columns, and {len(heads)} are "
                "named. Give each column a heading."
            )
    elif not header:
        raise _no_header(name, above, row)
    firm = header is not None and not header.comment
    if row and (not firm or delimiter == " "):
        delimiter = _delimiter(row.text, len(heads))
    if len(heads) > MOST_COLUMNS:
        raise InputError(f"{name} has more than {MOST_COLUMNS:,} columns. Give a row, not a column, to each body.")
    if row and not firm and _counts_columns(split(row.text, delimiter)):
        raise InputError(
            f"{name}, line {row.number}: this could be a body, or the numbers of the columns as pandas writes them. "
            "Remove the line, or for a body write its 0 as 0.0."
        )

    # A row that is damaged has few numbers, and so is among these lines. The rows start there, to name its fault.
    stated: list[Statement] = []
    dropped = None  # A row that is commented out.
    for line in above:
        below = header is None or line.number > header.number
        in_table = firm and below and not line.comment
        if line is header or _RULE.fullmatch(line.text):
            continue
        if line.comment:
            lines.check_comment(line, heads, delimiter, name)
        if said := statements.made_by(line.text, line.number):
            stated += said
        elif below and not line.comment and _is_row(split(line.text, delimiter), heads, delimiter):
            return Layout(heads, delimiter, line.start, line.number, stated)
        elif units := unit_rows.units_in(line, heads, name, below_header=in_table):
            heads = unit_rows.applied(units, line, heads, name)
            dropped = None
        elif in_table or (header and below and not line.comment and most_numbers(line.text) >= 2):
            return Layout(heads, delimiter, line.start, line.number, stated)
        else:
            if header and below and numbers_in(line.text, delimiter) >= 4:
                dropped = dropped or line
            stated += statements.mentioned_in(line.text, line.number)
    start = dropped or row or Line("", 0, len(text), "")
    return Layout(heads, delimiter, start.start, start.number, stated)


def _is_row(cells: list[str], heads: list[Heading], delimiter: str) -> bool:
    """Whether it has numerals where a body has them, and so is no title."""
    values = [cell for one, cell in zip(heads, cells, strict=False) if one.role in headings.MEASURED]
    numerals = any(_NUMERAL.match(cell) and not (_WORD.search(cell) or _SCALED.match(cell)) for cell in values)
    full = delimiter != " " and len(cells) >= len(heads)
    return numerals and len(cells) > 1 and (full or not any(map(_WORD.search, values)))


def _counts_columns(cells: list[str]) -> bool:
    return len(cells) > 4 and cells == list(map(str, range(len(cells))))


def _top(text: str, name: str, *, headed: bool) -> tuple[list[Line], Line | None]:
    """The lines above the first row of numbers, and that row.

    A title may have a few numbers in it. But where no header marks the start, so may a first row that is damaged.
    """
    above: list[Line] = []
    for number, match in enumerate(_LINE.finditer(text), 1):
        if len(match[1]) > LONGEST_LINE:
            raise InputError(f"{name}, line {number}: it is over {LONGEST_LINE:,} characters. Give each body a line.")
        line = lines.line_of(match[1], number, match.start())
        if (
            not above
            and line.text.startswith(tuple(DELIMITERS))
            and _counts_columns(split(line.text[1:], line.text[0]))
        ):
            continue  # The header of a pandas table with an index, and no names.
        if not (line.comment or statements.made_by(line.text, number)) and most_numbers(line.text) >= (
            4 if headed else 2
        ):
            return above, line
        if number > MOST_LINES_ABOVE:
            raise InputError(
                f"{name} has no row of numbers in its first {MOST_LINES_ABOVE:,} lines. A table needs a line for each "
                "body, with its mass, position and velocity."
            )
        above += [line] * bool(line.text.strip())
    return above, None


def _delimiter(row: str, width: int) -> str:
    """Of those that part the row into numbers, one that gives a cell for each heading."""

    def fit(delimiter: str) -> tuple[bool, int]:
        numbers = numbers_in(row, delimiter)
        return numbers >= 3 and len(split(row, delimiter)) == width, numbers

    return max(DELIMITERS, key=fit)


def _headings(line: Line, delimiter: str) -> list[Heading]:
    text = re.sub(r"^\s*\w+:\s", "", line.text) if line.comment else line.text  # As in "# Format: x, y, z".
    text = text[: 10 * MOST_COLUMNS]
    return headings.headings(headings.words(text) if delimiter == " " else split(text, delimiter))


def _header(above: list[Line]) -> tuple[Line | None, str]:
    """The last line that names several usual columns, and its delimiter. One in a comment is the second choice."""
    for line in sorted(above, key=lambda line: (line.comment, -line.number)):
        known = {
            delimiter: len({one.role for one in _headings(line, delimiter)} & {"name", *headings.MEASURED})
            for delimiter in DELIMITERS
        }
        if good := [delimiter for delimiter in DELIMITERS if known[delimiter] >= 3]:
            return line, max(set(good) - {" "} or good, key=lambda each: (known[each], -DELIMITERS.index(each)))
    return None, ","


def _no_header(name: str, above: list[Line], row: Line | None) -> InputError:
    if row is None:
        return InputError(
            f"{name} holds no numbers that make a table of bodies, and is in no other format that periapse knows. A "
            'table has a header such as "name,mass,x,y,vx,vy", and then a line for each body.'
        )
    last = f' Line {above[-1].number}, "{above[-1].text.strip()[:60]}", has too few usual names.' if above else ""
    count = len(split(row.text, _delimiter(row.text, 0)))
    return InputError(
        f"{name}, line {row.number}: the rows start here, and no header says what their {count} columns are.{last} "
        f"Add a header, or name them in order, as in {_EXAMPLE}."
    )
