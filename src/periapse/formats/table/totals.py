"""A spreadsheet's row of totals is no body."""

import pyarrow as pa
from pyarrow import compute

from periapse.formats.table.grid import Grid, first

_WORDS = "(grand |sub-?)?total[set]?( mass)?|totaal|sums?|summe|somme|somma|suma|gesamt|average|mean|Σ"
_TOTAL = rf"(?i)^\s*({_WORDS})\s*:?\s*$"
_LAST = 1000
"""How many rows are looked at. Totals stand at the foot of a long table."""


def check(grid: Grid) -> None:
    """A column of G has one value throughout, which shows that no row is a sum."""
    if any(one.role in ("G", "unusual_G") for one in grid.headings):
        return
    for column, (one, cells) in enumerate(zip(grid.headings, grid.columns, strict=True)):
        if cells.type == pa.string() and (column == 0 or one.role in ("name", "label", "id", "index")):
            start = max(len(cells) - _LAST, 0)
            if (row := first(compute.match_substring_regex(cells[start:], _TOTAL))) is not None:
                way = "This looks like a summary of the other rows. Remove it, or if it is a body, rename it."
                raise grid.cell_fault(column, start + row, way)
