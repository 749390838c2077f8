"""Numbers in text that has no header to name them: what the classroom's, Princeton's and nbabel's formats share."""

import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from periapse.model.errors import InputError

NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eEdD][+-]?[0-9]+)?")
MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
_SPACED = re.compile(r"[0-9.]\s+[-+.0-9]|;")
_BY_COMMA = re.compile(r'"([^"]*)"|([^\s;",]+)')
_BY_SPACE = re.compile(r'"([^"]*)"|([^\s;"]+)')


class Word(NamedTuple):
    text: str
    line: int


class Source(NamedTuple):
    """A file, for its messages."""

    name: str
    layout: str = ""
    """A sentence that describes the format."""

    def error(self, line: int, fault: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {fault} {self.layout}".rstrip())

    def number(self, word: Word, meaning: str) -> float:
        if NUMBER.fullmatch(word.text) and math.isfinite(value := float(word.text.lower().replace("d", "e"))):
            return value
        raise self.error(word.line, f"{meaning} is {word.text[:40]!r}. Give a finite number.")

    def whole(self, word: Word, meaning: str) -> int:
        value = self.number(word, meaning)
        if value < 0 or not value.is_integer():
            raise self.error(word.line, f"{meaning} is {word.text[:40]}. Give a whole number, 0 or more.")
        return int(value)

    def with_points(self, words: list[Word]) -> list[Word]:
        """The same numbers with a point for each decimal comma, if that is all that the commas can be."""
        marked = [word for word in words if "," in word.text]
        if not marked:
            return words
        if any("." in word.text for word in words) or all(MAYBE_THOUSANDS.fullmatch(word.text) for word in marked):
            raise InputError(
                f'{self.name}, line {marked[0].line}: the comma in "{marked[0].text[:40]}" could mark decimals or '
                "thousands, or part two numbers. Write decimals with a point, and thousands with no mark."
            )
        return [Word(word.text.replace(",", "."), word.line) for word in words]


def whole_lines(text: str) -> Iterator[tuple[int, str]]:
    return enumerate(io.StringIO(text.replace("\N{MINUS SIGN}", "-"), newline=None), 1)


def lines(text: str) -> Iterator[tuple[int, str]]:
    """Numbered, and without their comments."""
    for line, content in whole_lines(text):
        yield line, content.partition("#")[0]


def is_number(word: Word) -> bool:
    return bool(NUMBER.fullmatch(word.text.replace(",", ".")))


def is_header(parts: Iterable[str], columns: Sequence[str]) -> bool:
    """Whether they name these columns, in this order."""
    return ["mass" if part.lower() == "m" else part.lower() for part in parts] == list(columns)


def is_title(parts: Sequence[str]) -> bool:
    """Whether a line above the numbers is prose. A table's header is not, for it may give the columns another order."""
    lower = [part.lower() for part in parts]
    names_columns = "vx" in lower or {"x", "y"} <= set(lower)
    return lower[0][0].isalpha() and lower[0] not in ("nan", "inf") and not names_columns


def rows(text: str, columns: Sequence[str]) -> Iterator[list[Word]]:
    """The words of each line that has any, less the titles above them and a header that names these columns."""
    begun = False
    for line, content in lines(text):
        pattern = _BY_COMMA if content.count(",") > 1 and not _SPACED.search(content) else _BY_SPACE
        parts = [part for quoted, bare in pattern.findall(content) if (part := (quoted or bare).strip(", "))]
        if parts and not is_header(parts, columns) and (begun or not is_title(parts)):
            begun = True
            yield [Word(part, line) for part in parts]
