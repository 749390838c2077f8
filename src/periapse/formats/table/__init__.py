"""Bodies as the rows of a table: CSV, and text parted by semicolons, tabs, bars or spaces. See docs/files.md."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from periapse.formats.table.layout import has_own_header, layout
from periapse.model.scenario import Scenario
from periapse.model.system import System
from periapse.model.units import UnitsLike

__all__ = ["has_own_header", "read", "write"]


def read(
    text: str,
    name: str,
    *,
    G: Any = None,
    units: UnitsLike | None = None,
    columns: str | Sequence[str] | None = None,
    density: Any = None,
    time: float | str | None = None,
    decimal: str | None = None,
) -> Scenario:
    from periapse.formats.table import bodies, rows  # Arrow is slow to import.

    grid = rows.grid(text, name, layout(text, name, columns))
    return Scenario(bodies.system(grid, G=G, units=units, density=density, time=time, decimal=decimal))


def write(system: System, path: Path) -> list[str]:
    from periapse.formats.table import writing

    return writing.write(system, path)
