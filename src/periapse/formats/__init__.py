"""One module for each format that periapse reads or writes, and the registry that picks among them.

A text format's module has `recognises(text)`, which sees the start of a file, and `read(text, name, **options)`. Its
options are its keyword-only parameters. A module is imported only when its turn comes, for some need slow libraries.
A format with no names for its columns also has `confirm(text, name)`, which sees the whole of a file that was only
recognised, and refuses one that shows signs of being something else.
"""

import logging
import re
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from periapse.model import checks
from periapse.model.errors import InputError

START = 2**16
"""How much of a file tells its format."""

notes = logging.getLogger(__name__)
"""For what a reader passes over or a writer leaves out."""


class UnstatedG(InputError):
    """A file says neither what G is nor what its units are."""


class Format(NamedTuple):
    name: str
    module_name: str
    title: str
    most_bytes: int | None
    """None for HDF5, which is read from its path."""
    combines: bool = False
    """Whether `read` takes a list of (text, name), and makes one system of them."""

    @property
    def module(self) -> ModuleType:
        return import_module(f"{__name__}.{self.module_name}")


# In the order in which they are tried.
FORMATS = {
    format.name: format
    for format in (
        Format("horizons", "horizons", "JPL Horizons", 2**28, combines=True),
        Format("toml", "toml", "TOML", 2**28),
        Format("json", "json", "JSON", 2**28),
        Format("princeton", "princeton", "Princeton universe", 2**25),
        Format("classroom", "classroom", "classroom", 2**25),
        Format("nbabel", "nbabel", "nbabel", 2**28),
        Format("csv", "table", "table", 2**31),
        Format("run", "store", "saved run", None),
        Format("gadget", "gadget", "GADGET HDF5", None),
    )
}
_ALIASES = {"table": "csv", "tsv": "csv"}
_TOML = re.compile(r"(?m)^[ \t]*((\[\[[ \t]*bodies[ \t]*\]\]|\[run\])[ \t\r]*(#|$)|bodies[ \t]*=[ \t]*\[)")
_HDF5 = b"\x89HDF\r\n\x1a\n"


def named(name: object) -> Format:
    key = _ALIASES.get(str(name).lower(), str(name).lower())
    if key not in FORMATS:
        raise checks.unknown("format", name, FORMATS)
    return FORMATS[key]


def of_text(start: str, name: str, *, has_columns: bool = False) -> Format:
    """What no other format claims is a table. So is any text but JSON whose columns the user has named."""
    from periapse.formats.remarks import above_header

    if name.lower().endswith(".toml"):
        return FORMATS["toml"]
    top = start if (above := above_header(start)) is None else above
    for format in [FORMATS["json"]] if has_columns else FORMATS.values():
        if format.name == "csv":
            break
        if _TOML.search(top) if format.name == "toml" else format.module.recognises(start):
            # The first number of a table may by chance fit the classroom's count.
            if format.name == "classroom" and FORMATS["csv"].module.has_own_header(start):
                break
            return format
    return FORMATS["csv"]


def is_hdf5(start: bytes) -> bool:
    """The signature is at the start, or after a user block of 512 bytes, 1024, 2048 and so on."""
    return any(start.startswith(_HDF5, offset) for offset in (0, *(2**power for power in range(9, 16))))


def of_hdf5(path: Path) -> Format:
    for format in FORMATS.values():
        if format.most_bytes is None and format.module.recognises(path):
            return format
    raise InputError(
        f"{path} is an HDF5 file, but neither a run that periapse saved nor a GADGET snapshot: it is foreign, cut "
        "short or damaged. Copy it again, or read its arrays with h5py and give them to System."
    )
