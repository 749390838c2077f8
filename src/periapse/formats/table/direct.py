"""A tidy table goes from the disk to numbers with no text in between, which is several times faster."""

import codecs
from collections.abc import Callable, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
from pyarrow import compute

from periapse.formats import START, spreadsheet
from periapse.formats.table.grid import Grid, first
from periapse.formats.table.headings import POSITION, VELOCITY
from periapse.formats.table.layout import layout

_NUMERIC = ("mass", "radius", *POSITION, *VELOCITY, "G", "softening")
_UNTIDY = '[#%"\r\n\t\xa0]|//'
"""In a cell of text, these may belong to a comment, a loose quote or another delimiter."""


def grid(path: Path, name: str, columns: str | Sequence[str] | None, place: Callable[[int], str]) -> Grid | None:
    """None for any file that needs more care, and so for any that has a fault in its layout."""
    try:
        with pa.OSFile(str(path)) as file:
            start = file.read(START)
            mark = len(codecs.BOM_UTF8) * start.startswith(codecs.BOM_UTF8)
            text = start[mark : start.rfind(b"\n") + 1].decode()
            found = layout(text, name, columns)
            if found.delimiter == ";" or found.start == len(text):
                return None
            file.seek(mark + len(text[: found.start].encode()))
            types = {
                str(k): pa.float64() if one.role in _NUMERIC else pa.string() for k, one in enumerate(found.headings)
            }
            table = pyarrow.csv.read_csv(
                file,
                pyarrow.csv.ReadOptions(column_names=list(types)),
                pyarrow.csv.ParseOptions(delimiter=found.delimiter),
                pyarrow.csv.ConvertOptions(column_types=types, null_values=[]),
            )
    except (ValueError, OSError):
        return None
    texts = [cells for cells in table.columns if cells.type == pa.string()]
    if len(texts) == len(types) or any(
        first(compute.match_substring_regex(cells, _UNTIDY)) is not None for cells in texts
    ):
        return None
    return Grid(name, found.headings, table.columns, place, found.stated, spreadsheet.unguarded)
