"""A table may list the same bodies at several times, and a system is the bodies at one."""

from typing import Any

from pyarrow import compute

from periapse.formats import notes
from periapse.formats.table.grid import Grid, first, number
from periapse.formats.table.roles import Roles
from periapse.model.errors import InputError


def at_one_time(grid: Grid, roles: Roles, time: Any) -> Grid:
    """The rows at this time or date, or else at that of the first."""
    column = roles.get("time", roles.get("date"))
    if column is None or not len(grid.columns[column]):
        if time is not None:
            raise InputError(f'{grid.name} has no column of times or dates, so the option "time" has none to pick.')
        return grid
    cells = compute.utf8_trim_whitespace(grid.columns[column])
    listed = compute.unique(cells)
    spellings: dict[float | str, list[str]] = {}
    for text in listed.to_pylist():
        spellings.setdefault(_moment(text), []).append(text)
    start, *later = spellings
    if time is not None and _moment(str(time)) not in spellings:
        span = f"{start} to {later[-1]}" if later else start
        raise InputError(f"{grid.name} has no rows at {time}. Give one of its times, which are {span}.")
    if not later:
        return grid
    chosen = start if time is None else _moment(str(time))
    kept = compute.is_in(cells, listed.filter([_moment(text) == chosen for text in listed.to_pylist()]))
    if time is None:
        _check_no_body_is_lost(grid, roles, column, kept)
        notes.warning(
            "%s lists bodies at %d times. This is the first, %s; for another, give --set time=T (in Python, time=).",
            *(grid.name, len(spellings), start),
        )
    return grid.only(kept)


def _moment(text: str) -> float | str:
    value = number(text.replace(",", "."))
    return text if value is None else value


def _check_no_body_is_lost(grid: Grid, roles: Roles, column: int, kept: Any) -> None:
    who = roles.get("id", roles.get("name", roles.get("label")))
    row = None
    if who is None:  # Then the same bodies are told by their count and their masses.
        counts = compute.value_counts(grid.columns[column]).field("counts").to_pylist()
        row = first(compute.invert(kept)) if counts[0] == 1 or set(counts) != {counts[0]} else None
        who = roles.get("mass", roles.get("radius"))
    if row is None and who is not None:
        row = first(compute.invert(compute.is_in(grid.columns[who], compute.unique(grid.columns[who].filter(kept)))))
    if row is not None:
        raise grid.cell_fault(
            column,
            row,
            "The first row has another time, with other bodies. Give all the bodies at one time, or pick a time with "
            "--set time=T (in Python, time=).",
        )
