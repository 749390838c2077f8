"""From a system to CSV, with every bit of every number. It is a plain table: what all bodies share is a column too."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv

from periapse.formats.fields import of_each_body, shared
from periapse.formats.spreadsheet import guarded
from periapse.formats.table.headings import POSITION, VELOCITY
from periapse.model.system import System


def write(system: System, path: Path) -> list[str]:
    """Nothing is left out."""
    columns: dict[str, Any] = {}
    for key, values in of_each_body(system).items():
        if key in ("position", "velocity"):
            columns |= zip(POSITION if key == "position" else VELOCITY, values.T, strict=False)
        else:
            columns[key] = pa.array(map(guarded, values), pa.string()) if key in ("name", "group") else values
    constants = shared(system)
    # With no rows to hold them, they go above the header.
    above = "" if len(system) else "".join(f"# {key} = {value}\n" for key, value in constants.items())
    columns |= {key: pa.repeat(value, len(system)) for key, value in constants.items()}
    with path.open("wb") as file:
        file.write(f"{above}{','.join(columns)}\n".encode())
        pyarrow.csv.write_csv(pa.table(columns), file, pyarrow.csv.WriteOptions(include_header=False))
    return []
