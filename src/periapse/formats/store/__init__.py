"""Saved runs: HDF5 that changes only by commits, each of which happens whole or not at all.

docs/saving.md gives the layout. This module loads no library, so that looking at a file costs nothing.
"""

from pathlib import Path

from periapse.model.errors import InputError, PeriapseError

FORMAT, VERSION = "periapse run", 1
MAGIC = b"\x89periapse run\r\n\x1a"
"""The start of the file, in the user block that HDF5 leaves to the application."""
FAULTS = (OSError, RuntimeError, LookupError, ValueError, TypeError, AttributeError, OverflowError)
"""What HDF5, and code that takes a record apart, may raise if a file is not as it should be."""


class SaveError(PeriapseError):
    """The run's file could not be written. What it held at its latest commit is safe."""


def recognises(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(MAGIC)) == MAGIC
    except OSError:
        return False


def damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path} is damaged: {cause}. Use another copy of it, or run it again.")
