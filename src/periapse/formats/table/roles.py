"""Which column holds what. A column that is not understood is passed over only if it cannot matter."""

import re

from pyarrow import compute

from periapse.formats import notes
from periapse.formats.table.grid import Cells, Grid, first, is_empty, is_number
from periapse.formats.table.headings import POSITION, SKIPPED, VELOCITY
from periapse.model.errors import InputError

Roles = dict[str, int]
"""The column of each."""

_SCALE = re.compile(r"(?i)unit|scale|factor|multipl|exponent|relative|parent|primary|origin|cent(er|re)")
_RENAME = 'Rename it, or name the columns in order with --columns (in Python, columns=), where "-" skips one.'


def assigned(grid: Grid, *, has_density: bool) -> Roles:
    roles: Roles = {}
    unknown = []
    for column, heading in enumerate(grid.headings):
        if heading.role in roles and heading.role not in ("label", "id", "index", "date"):
            raise InputError(
                f'{grid.name}: the columns "{grid.headings[roles[heading.role]].text}" and "{heading.text}" both give '
                f"{heading.role}. Remove one, or skip it with --columns (in Python, columns=)."
            )
        if heading.role is None and first(compute.invert(is_empty(grid.columns[column]))) is not None:
            unknown.append(column)
        elif heading.role not in (None, SKIPPED):
            roles.setdefault(heading.role, column)
    for fallback in ("label", "id", "index"):
        if "name" not in roles and fallback in roles and _has_words(grid.columns[roles[fallback]]):
            roles["name"] = roles[fallback]
    if "time" in roles and len(grid.columns[0]) and first(is_number(grid.columns[roles["time"]])) is None:
        roles["date"] = roles.pop("time")
    _check_complete(grid, roles, unknown, has_density or "density" in roles)
    _check_harmless(grid, roles, unknown)
    return roles


def _has_words(cells: Cells) -> bool:
    if compute.all(compute.ascii_is_decimal(cells)).as_py():  # Much faster, and the usual case.
        return False
    return first(compute.invert(compute.or_(is_number(cells), is_empty(cells)))) is not None


def _check_complete(grid: Grid, roles: Roles, unknown: list[int], has_density: bool) -> None:
    dim = 3 if {"z", "vz"} & set(roles) else 2
    strange = "".join(f' "{grid.headings[column].text}" is not understood.' for column in unknown[:6])
    strange += f" {_RENAME}" * bool(unknown)
    if missing := [role for role in (*POSITION[:dim], *VELOCITY[:dim]) if role not in roles]:
        way = " Add it, with 0 for bodies at rest." if missing[0] in VELOCITY else " Add it."
        raise InputError(f"{grid.name} has no column for {', '.join(missing)}.{strange or way}")
    if "mass" not in roles and not (has_density and "radius" in roles):
        way = "or give --density (in Python, density=) to work the masses out from"
        way += " the radii" if "radius" in roles else " a column of radii"
        raise InputError(f'{grid.name} has no mass column. Add one named "mass", {way}.{strange}')


def _check_harmless(grid: Grid, roles: Roles, unknown: list[int]) -> None:
    for column in unknown:
        text, cells = grid.headings[column].text, grid.columns[column]
        if not text:
            row = first(compute.invert(is_empty(cells))) or 0
            raise grid.fault(row, f"column {column + 1} has a value but no heading. Name it, or remove it.")
        if _SCALE.search(text):
            raise InputError(
                f'{grid.name}: the column "{text}" may change what the numbers mean. Remove it. A unit belongs in its '
                'heading, as in "x (km)", and the body that a row is measured from in a column "relative_to".'
            )
        if "z" not in roles and first(is_number(cells)) is not None:
            raise InputError(f'{grid.name}: the column "{text}" is not understood, and may be a third axis. {_RENAME}')
    if unknown:
        passed = ", ".join(f'"{grid.headings[column].text}"' for column in unknown)
        notes.warning("%s: these columns are not used: %s.", grid.name, passed)
