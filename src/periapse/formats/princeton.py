"""Princeton's universe files: a count, a radius to draw, and a row of `x y vx vy mass image` for each body.

Whatever follows the counted rows is ignored. The format carries its own rules: SI with G = 6.67e-11, kick-drift, and
whole steps until the end is reached or passed.
"""

import functools
import itertools
import re
from collections.abc import Iterator

import numpy as np

from periapse.formats import remarks
from periapse.formats.words import Source, Word, is_number, rows
from periapse.model.errors import InputError
from periapse.model.scenario import Scenario, Settings
from periapse.model.system import System

COLUMNS = ("x", "y", "vx", "vy", "mass", "image")
G = 6.67e-11

_USUAL = Settings(method="kick-drift", dt=25_000.0, until=157_788_000.0)
"""The step and the five years of the course's own example."""
_LAYOUT = "A universe file has a count N, a radius, and then N rows of x y vx vy mass image."
_EXTENSION = re.compile(r"(?<=.)\.[A-Za-z]{3,4}$")


def recognises(text: str) -> bool:
    """Whether a count and a radius stand above rows that end in a word. With only one, in a file name."""
    head = list(itertools.islice(rows(text, COLUMNS), 6))
    top = [word for row in itertools.takewhile(lambda row: len(row) < 3, head) for word in row]
    ends = [row[-1] for row in head if len(row) > 3 and is_number(row[0]) and not is_number(row[-1])]
    return any(len(top) == 2 or (top and _EXTENSION.search(end.text)) for end in ends)


def confirm(text: str, name: str) -> None:
    """What follows the counted rows has no say."""
    source, remaining = Source(name, _LAYOUT), rows(text, COLUMNS)
    first, second = _top(remaining, source)
    counted = itertools.islice(remaining, min(source.whole(first, "the count of bodies"), len(text)))
    remarks.check(text, name, "princeton", COLUMNS, G, last=max((row[0].line for row in counted), default=second.line))


def read(text: str, name: str) -> Scenario:
    source, remaining = Source(name, _LAYOUT), rows(text, COLUMNS)
    first, second = _top(remaining, source)
    count = source.whole(first, "the count of bodies")
    if count > (most := text.count("\n") + text.count("\r")):
        raise source.error(first.line, f"the count is {count:,}, but the file has only {most + 1:,} lines or fewer.")
    words, images = [second], list[str]()
    for row in itertools.islice(remaining, count):
        numbers = len(list(itertools.takewhile(is_number, row)))
        if not numbers:
            fault = (
                f"x of body {len(images) + 1} of {count:,} is {row[0].text[:40]!r}. Give a number, or a lower count."
            )
            raise source.error(row[0].line, fault)
        if len(row) < 6 or numbers > 5:
            raise source.error(row[0].line, f"a body has 5 numbers and an image, and this line has {_parts(row)}.")
        words += row[:5]
        images.append(" ".join(word.text for word in row[5:]))
    if len(images) < count:
        raise source.error(words[-1].line, f"the file ends after {len(images):,} of its {count:,} bodies.")
    second, *words = source.with_points(words)
    radius = source.number(second, "the radius")
    values = [source.number(word, f"{COLUMNS[k % 5]} of body {k // 5 + 1}") for k, word in enumerate(words)]
    table = np.array(values).reshape(count, 5)
    system = System(table[:, 4], table[:, :2], table[:, 2:4], names=_names(images), units="SI", G=G)
    printout = functools.partial(universe, radius=radius, images=dict(enumerate(images)))
    return Scenario(system, _USUAL.copy(), printout=printout, whole_steps=True)


def universe(system: System, *, radius: float, images: dict[int, str]) -> str:
    """As the course's program prints it, which is a universe file again. `images` are by id."""
    table = np.column_stack([system.positions, system.velocities, system.masses]).tolist()
    return f"{len(system)}\n{radius:.2e}\n" + "".join(
        "".join(f"{value:11.4e} " for value in values) + f"{images.get(id, 'body.gif'):>12}\n"
        for id, values in zip(system.ids.tolist(), table, strict=True)
    )


def _top(remaining: Iterator[list[Word]], source: Source) -> list[Word]:
    """The count and the radius."""
    top: list[Word] = []
    for row in remaining:
        if len(top) + len(row) > 2:
            raise source.error(
                row[0].line, f"the {'radius' if top else 'count'} belongs here, but there is {_parts(row)}."
            )
        if len(top := top + row) == 2:
            return top
    raise InputError(f"{source.name} ends before its count and radius. {_LAYOUT}")


def _parts(row: list[Word]) -> str:
    numbers = sum(map(is_number, row))
    return f"{numbers} number{'s' * (numbers != 1)} and {'no' if numbers == len(row) else 'some'} text"


def _names(images: list[str]) -> list[str | None]:
    """Each image without its extension. One that repeats gets a number: "sun", "sun 2"."""
    names: dict[str, None] = {}
    last: dict[str, int] = {}
    for image in images:
        name = stem = _EXTENSION.sub("", image)
        while name in names:
            last[stem] = last.get(stem, 1) + 1
            name = f"{stem} {last[stem]}"
        names[name] = None
    return list(names)
