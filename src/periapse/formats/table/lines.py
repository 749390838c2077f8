"""One line of a table: its cells, and whether it is a comment."""

import csv
import re
from typing import NamedTuple

from periapse.formats import words
from periapse.formats.table.headings import MEASURED, Heading
from periapse.model.errors import InputError

MOST_COLUMNS, LONGEST_LINE = 1000, 100_000
DELIMITERS = "\t;|, "
"""The space stands for any run of blanks."""

_MARK = re.compile(r'\s*(?:"(?=[^"]*"[,;\s]*$))?(?:#+|%|//)')
"""A spreadsheet puts a comment in quotes, alone in its row."""
_FAILED = re.compile(r"#(?:#{2,}|[^\sa-z]+[!?]|[A-Z]/[A-Z]|NV)")
"""What a spreadsheet shows in place of a value."""
_TAG = re.compile(r"#(?:[0-9]+[A-Za-z]?|[0-9a-f]{3}|[0-9A-F]{3}|[0-9A-Fa-f]{6}|[0-9A-Fa-f]{8})(?: .*)?")
"""A name such as #1, or a colour."""


class Line(NamedTuple):
    text: str
    """Without any comment mark."""
    number: int
    start: int
    mark: str

    @property
    def comment(self) -> bool:
        return bool(self.mark)


def line_of(text: str, number: int, start: int) -> Line:
    mark = match[0] if (match := _MARK.match(text)) else ""
    return Line(text[len(mark) :], number, start, mark)


def split(line: str, delimiter: str) -> list[str]:
    line = spaced(line).strip() if delimiter == " " else line
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])[: MOST_COLUMNS + 1]


def spaced(text: str) -> str:
    return text.replace("\t", " ").replace("\xa0", " ")


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    return len(cell) < 400 and bool(words.NUMBER.fullmatch(cell.strip().replace(",", ".").replace("−", "-")))


def numbers_in(line: str, delimiter: str) -> int:
    return sum(map(is_number, split(line, delimiter)))


def most_numbers(line: str) -> int:
    return max(numbers_in(line, delimiter) for delimiter in DELIMITERS)


def check_comment(line: Line, heads: list[Heading], delimiter: str, name: str) -> None:
    """A row whose first cell starts with # must not pass for a comment."""
    cells = [cell.strip() for cell in split(line.mark + line.text, delimiter)]
    values = sum(is_number(cell) or cell.startswith("#") for cell in cells)
    if len(cells) < sum(bool(one.text) for one in heads) or values < (4 if delimiter == " " else 2):
        return
    if _FAILED.fullmatch(cells[0]):
        way = "is what a spreadsheet shows in place of a value. Correct the cell, or remove the row"
    elif _TAG.fullmatch(cells[0]) and heads[0].role not in MEASURED:
        way = "could be a cell, or start a comment. Put a cell in quotes, or a space after a comment's #"
    else:
        return
    raise InputError(f'{name}, line {line.number}: "{cells[0][:40]}" {way}.')
