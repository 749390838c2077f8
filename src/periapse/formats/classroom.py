"""The classroom format: a count N, then N groups of `mass x y vx vy`, then a number of steps.

The layout is free. The format carries its own rules: G = 1, dt = 1 and drift-kick.
"""

import re
from collections import Counter
from itertools import dropwhile, groupby, pairwise

import numpy as np

from periapse.formats import START, notes, remarks
from periapse.formats.words import NUMBER, Source, Word, is_header, is_number, is_title, lines, rows
from periapse.model.errors import InputError
from periapse.model.scenario import Scenario, Settings
from periapse.model.system import System

COLUMNS = ("mass", "x", "y", "vx", "vy")

_LAYOUT = "The format is a count N, then N groups of mass x y vx vy, then a number of steps."
_WORD = re.compile(r'[^\s;"]+')
_WHOLE = re.compile(r"\+?[0-9]{1,18}|[0-9]{1,3}[eEdD]\+?(0?[0-9]|1[0-5])")
"""As a count or a number of steps is written, and a measurement seldom is."""


def recognises(text: str) -> bool:
    """Whether the numbers fit their count, or are laid out as no table is."""
    words, title = _words(text)
    parts = [Word(part, word.line) for word in words for part in word.text.split(",") if part]
    if not parts or not is_number(parts[0]) or parts[0].text.startswith("-"):
        return False
    second = next((word.line for word in parts if word.line > parts[0].line), None)
    if remarks.named_columns(" ".join(word.text for word in parts if word.line == second)):
        return False  # A count above a table's header.
    needed = 5 * float(parts[0].text.lower().replace("d", "e")) + 2
    widths = [len(list(row)) for _, row in groupby(parts, lambda word: word.line)]
    if title and widths[0] > 1 and set(widths) == {len(re.split(r"[\s,;]+", title.text))}:
        return False  # The title is a table's header.
    goes_on = len(text) > START / 2 and not title and parts[0].text.isdecimal() and len(parts) < needed
    count_stands_out = widths[0] == 1 or widths[:2] == [6, 5] or (goes_on and len(set(widths[:-1])) > 1)
    return needed in (len(words), len(parts)) or (len(widths) == 1 and not title) or count_stands_out


def confirm(text: str, name: str) -> None:
    """Any layout is allowed, so one like a table's counts against a file only with an unlikely count or end."""
    remarks.check(text, name, "classroom", COLUMNS, 1.0)
    if not _is_tabular(text):
        return
    source = Source(name, _LAYOUT)
    words = _without_commas(_words(text)[0], source)
    if len(words) != 5 * source.whole(words[0], "the count of bodies") + 2:
        return  # `read` says what is missing.
    way = f"For a table, give {remarks.AS_A_TABLE}. A Princeton file needs an image at the end of each row."
    for word, meaning in ((words[0], "count of bodies"), (words[-1], "number of steps")):
        if not _WHOLE.fullmatch(word.text):
            raise InputError(
                f"{name}, line {word.line}: the rows are laid out as a table, and {word.text[:40]} is unlike the "
                f"classroom format's {meaning}. {way} For the classroom format, give --input-format classroom."
            )
    notes.warning("%s is read in the classroom format, though its rows are laid out as a table. %s", name, way)


def _is_tabular(text: str) -> bool:
    """Whether, below any lone numbers, it is all rows of one width, which leave the number of steps no place."""
    widths = [len(row) for row in rows(text, COLUMNS)]
    body = list(dropwhile(lambda width: width < 3, widths))
    return len(set(body)) == 1 and body[0] >= 5 and (len(body) > 1 or sum(widths) - sum(body) == 2)


def read(text: str, name: str) -> Scenario:
    source = Source(name, _LAYOUT)
    for first in _words(text[:START])[0][:1] if len(text) > START else ():  # Before the slow work on a large file.
        if NUMBER.fullmatch(first.text) and (count := source.whole(first, "the count of bodies")) > len(text):
            raise source.error(first.line, f"the count is {count:,}, but the file has only {len(text):,} characters.")
    words, title = _words(text)
    try:
        return _scenario(_without_commas(words, source), source)
    except InputError as error:
        if title is None:
            raise
        raise InputError(f"{error} Line {title.line}, {title.text[:40]!r}, was taken as a title.") from None


def _scenario(words: list[Word], source: Source) -> Scenario:
    if not words:
        raise InputError(f"{source.name} holds no numbers. {_LAYOUT}")
    count = source.whole(words[0], "the count of bodies")
    values = [source.number(word, _meaning(place, count)) for place, word in enumerate(words[: 5 * count + 2])]
    if len(words) != 5 * count + 2:
        raise _wrong_length(words, count, source.name)
    table = np.array(values[1:-1]).reshape(count, 5)
    system = System(table[:, 0], table[:, 1:3], table[:, 3:], names=[f"body {i + 1}" for i in range(count)], G=1.0)
    steps = source.whole(words[-1], "the number of steps")
    return Scenario(system, Settings(method="drift-kick", dt=1.0, steps=steps), printout=final_positions)


def final_positions(system: System) -> str:
    return "".join(f"{x!r} {y!r}\n" for x, y in system.positions.tolist())


def _words(text: str) -> tuple[list[Word], Word | None]:
    """The words, and the last title line above them. Comments go, as does a header with the columns in their order."""
    words: list[Word] = []
    title = None
    for line, content in lines(text):
        texts = _WORD.findall(content)
        parts = [part for text in texts for part in text.split(",") if part]
        if not parts or is_header(parts, COLUMNS):
            continue
        if not words and is_title(parts):
            title = Word(content.strip(), line)
            continue
        words += (Word(text, line) for text in texts)
    return words, title


def _without_commas(words: list[Word], source: Source) -> list[Word]:
    """Commas either all separate numbers or are all decimal points, and the count of bodies tells which."""
    marked = [word for word in words if "," in word.text]
    if not marked:
        return words
    split = [Word(part, word.line) for word in words for part in word.text.split(",") if part]
    expected = 5 * source.whole(split[0], "the count of bodies") + 2
    spaced = {a.line for a, b in pairwise(words) if a.line == b.line and a.text[-1] != "," != b.text[0]}
    mixed = any(word.line in spaced and "," in word.text.strip(",") for word in marked)
    if not mixed and (len(words) != expected or len(split) == expected):
        return split
    return source.with_points(words)


def _meaning(place: int, count: int) -> str:
    body, column = divmod(place - 1, 5)
    return f"{COLUMNS[column]} of body {body + 1}" if body < count else "the number of steps"


def _wrong_length(words: list[Word], count: int, name: str) -> InputError:
    needed = 5 * count + 2
    lengths = Counter(word.line for word in words[1:-1])
    odd = [line for line, length in lengths.items() if length != 5]
    if len(lengths) == count and len(odd) == 1 and words[-1].line not in lengths:  # A body on each line.
        fault = f"line {odd[0]}: a body has 5 numbers, and this line has {lengths[odd[0]]}"
        fault += ", so one or more is missing" * (len(words) < needed)
    elif len(words) < needed:
        fault = (
            f"line {words[-1].line}: the numbers end before {_meaning(len(words), count)}, so one or more is missing"
        )
    else:
        fault = f"line {words[needed].line}: {words[needed].text[:40]!r} comes after the number of steps"
    return InputError(
        f"{name}, {fault}. A count of {count:,} calls for {needed:,} numbers, and there are {len(words):,}. {_LAYOUT}"
    )
