"""Bodies as the rows of a table: CSV, and text parted by semicolons, tabs, bars or spaces. See docs/files.md."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from periapse.formats.decoding import decoded
from periapse.formats.table.layout import has_own_header, layout
from periapse.model.scenario import Scenario
from periapse.model.system import System
from periapse.model.units import UnitsLike

if TYPE_CHECKING:
    from periapse.formats.table.grid import Grid

__all__ = ["has_own_header", "read", "write"]


def read(
    source: str | Path,
    name: str,
    *,
    G: Any = None,
    units: UnitsLike | None = None,
    columns: str | Sequence[str] | None = None,
    density: Any = None,
    time: float | str | None = None,
    decimal: str | None = None,
) -> Scenario:
    """From its text, or from a file, which is faster."""
    from periapse.formats.table import bodies, direct, rows, totals  # Arrow is slow to import.

    @functools.cache
    def from_text() -> "Grid":
        text = source if isinstance(source, str) else decoded(source.read_bytes(), name)
        return rows.grid(text, name, layout(text, name, columns))

    grid = (
        None
        if isinstance(source, str) or decimal
        else direct.grid(source, name, columns, lambda row: from_text().place(row))
    )
    grid = grid or from_text()
    totals.check(grid)
    return Scenario(bodies.system(grid, G=G, units=units, density=density, time=time, decimal=decimal))


def write(system: System, path: Path) -> list[str]:
    from periapse.formats.table import writing

    return writing.write(system, path)
