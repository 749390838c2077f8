"""Bodies as the rows of a table: CSV, and text parted by semicolons, tabs, bars or spaces. See docs/files.md."""

from collections.abc import Sequence
from typing import Any

from periapse.formats.table import bodies, layout
from periapse.formats.table.writing import write
from periapse.model.scenario import Scenario
from periapse.model.units import UnitsLike

__all__ = ["read", "write"]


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
    grid = layout.grid(text, name, columns)
    return Scenario(bodies.system(grid, G=G, units=units, density=density, time=time, decimal=decimal))
