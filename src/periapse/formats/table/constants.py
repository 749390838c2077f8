"""What all of a table's bodies share: G, the time and the softening."""

import re
from dataclasses import replace

from periapse.formats import notes
from periapse.formats.table import scales, spelling
from periapse.formats.table.grid import Grid, cells_of
from periapse.formats.table.headings import Heading
from periapse.formats.table.statements import Statement
from periapse.model.checks import Array
from periapse.model.units import Units, asked_units

ROLES = ("G", "unusual_G", "time", "softening")

_QUANTITY = re.compile(r"\s*([-+−]?[.,]?[0-9][0-9.,]*(?:[eEdD][-+−]?[0-9]+)?)\s*(.*)", re.DOTALL)
_DATE = re.compile(r"[0-9]:[0-9]|[0-9]+[-/.][0-9]+[-/.][0-9]|^\s*[A-Za-z]|[A-Za-z]{3},? [0-9]{4}")


def of_column(grid: Grid, column: int, values: Array) -> float:
    if (differs := values != values[0]).any():
        role = grid.headings[column].role
        way = (
            f"The first row has {values[0]:g}, and all bodies share one {role}. Make them agree, or remove the column."
        )
        raise grid.cell_fault(column, int(differs.argmax()), way)
    return float(values[0])


def stated(grid: Grid, role: str, value: float | None, units: Units | None, decimal: str | None) -> float | None:
    """From beside the rows. It must agree with any value that a column gives."""
    source = "its column"
    for said in grid.said(role):
        if role == "time" and _DATE.search(said.text):
            notes.warning('%s: time is "%.40s", which is not a number and is not used.', grid.name, said.text)
            continue
        found = _value(grid, said, units, decimal)
        if value is not None and found != value:
            raise grid.stated_fault(said, f"But {source} gives {value:g}. State it once.")
        value, source = found, said.place
    return value


def _value(grid: Grid, said: Statement, units: Units | None, decimal: str | None) -> float:
    """The number is read as a cell would be, and converted if it has a unit."""
    way = "Give a number, alone or with its unit, and put any remark after a #."
    if not (match := _QUANTITY.fullmatch(said.text)):
        raise grid.stated_fault(said, way)
    cell = replace(
        grid, headings=[Heading(said.role, said.role)], columns=[cells_of([match[1]])], place=lambda _: said.place
    )
    value = float(cell.numbers([0], decimal)[0][0])
    if not match[2]:
        return value
    wanted = (units or asked_units("SI")).unit(scales.dimension(said.role))
    if (unit := spelling.parsed(match[2], wanted)) is None:
        raise grid.stated_fault(said, way)
    if units is None and not said.role.endswith("G"):
        raise grid.stated_fault(said, "The bodies have no units to convert it to. State them, or give --units.")
    return value * float(unit.to(wanted) if units else unit.scale)
