"""A final state as text for standard output, a body at a time in input order."""

import csv
import io
import json
from typing import Any

from periapse.formats.fields import shared
from periapse.formats.spreadsheet import guarded
from periapse.model.quantities import LENGTH, SPEED
from periapse.model.system import System
from periapse.model.units import suffix


def table(system: System) -> str:
    """For reading: twelve digits."""
    labels = [str(system.label(row)) for row in range(len(system))]
    width = max(map(len, labels), default=0)

    def vector(values: list[float]) -> str:
        return "".join(f" {value + 0.0:18.12g}" for value in values)

    rows = zip(labels, system.positions.tolist(), system.velocities.tolist(), strict=True)
    length, speed = suffix(system.units, LENGTH), suffix(system.units, SPEED)
    return "".join(
        f"{label:<{width}}  position{vector(x)}{length}   velocity{vector(v)}{speed}\n" for label, x, v in rows
    )


def as_csv(system: System, *, ids: bool) -> str:
    """With `ids`, a last column tells which bodies these are. The system's units, if any, have a column before it."""
    units = [str(system.units)] if system.units else []
    text, axes = io.StringIO(), "xyz"[: system.dim]
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["name", "mass", *axes, *(f"v{axis}" for axis in axes), *["units"] * len(units), *["id"] * ids])
    writer.writerows([guarded(name), mass, *x, *v, *units, *id] for name, mass, x, v, *id in _rows(system, ids))
    return text.getvalue()


def as_json(system: System, report: dict[str, Any], *, ids: bool) -> str:
    bodies = [
        dict(zip(("name", "mass", "position", "velocity", "id"), row, strict=False)) for row in _rows(system, ids)
    ]
    return (
        json.dumps({"time": system.time, **shared(system), "bodies": bodies, "report": report}, allow_nan=False) + "\n"
    )


def _rows(system: System, ids: bool) -> "zip[tuple[Any, ...]]":
    arrays = [system.masses, system.positions, system.velocities, *[system.ids] * ids]
    return zip(system.names, *(array.tolist() for array in arrays), strict=True)
