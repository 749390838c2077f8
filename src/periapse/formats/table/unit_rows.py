"""A line that gives each column its unit, apart from the header that names it."""

import re

from periapse.formats.table import headings, lines, spelling
from periapse.formats.table.headings import MEASURED, Heading
from periapse.formats.table.lines import DELIMITERS, MOST_COLUMNS, Line
from periapse.model.errors import InputError

_WORD = re.compile(r"[(\[][^)\]]*[)\]]|\S+")


def units_in(line: Line, heads: list[Heading], name: str, *, below_header: bool) -> list[str] | None:
    """One for each column, or None if the line has none. Right below the header, any words must be units."""
    text, misfit = line.text[: 10 * MOST_COLUMNS], False
    for delimiter in DELIMITERS:
        cells = _WORD.findall(text) if delimiter == " " else lines.split(text, delimiter)
        units = [cell.strip().strip("()[]").strip("-–— ") for cell in cells]
        if any(map(lines.is_number, units)):
            continue
        fits = len(units) >= len(heads) and not any(units[len(heads) :])
        known, filled = sum(map(spelling.is_unit, units)), sum(map(bool, units))
        moving = [unit for one, unit in zip(heads, units, strict=False) if one.role in ("x", "vx")]
        if fits and (2 * known > filled or (below_header and all(moving))):
            return units[: len(heads)]
        # A header of the file's own, whose names the option `columns` replaces.
        own = headings.headings(headings.words(text) if delimiter == " " else cells)
        measured = sum(bool(one.unit) for one in own)
        full = len(own) == len(heads) and 2 * sum(bool(one.text) for one in own) > len(own)
        if full and measured > (delimiter == " ") and not below_header:
            return [one.unit for one in own]
        misfit |= (known >= 3 and 2 * known > filled) or (
            sum(spelling.is_unit(one.unit) for one in own) >= 4 and not any(one.unit for one in heads)
        )
    if misfit:
        raise InputError(
            f"{name}, line {line.number}: it has units, but not one for each of the {len(heads)} columns. Write - for "
            'a column with none, or state them all as in "# units = km s kg".'
        )
    return None


def applied(units: list[str], line: Line, heads: list[Heading], name: str) -> list[Heading]:
    found = []
    for one, unit in zip(heads, units, strict=True):
        if unit and one.role in MEASURED and not one.unit:
            one = one._replace(text=f"{one.text} ({unit})", unit=unit)
        elif unit and one.role in MEASURED and spelling.respelt(unit) != spelling.respelt(one.unit):
            raise InputError(f'{name}, line {line.number}: it gives "{one.text}" the unit "{unit}". Give it one unit.')
        found.append(one)
    return found
