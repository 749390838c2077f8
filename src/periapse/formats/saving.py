"""From a scenario to a file, in the format that its suffix names. The file appears whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from periapse.formats import FORMATS, Format, notes, store
from periapse.formats.store.claim import Claim
from periapse.model.errors import InputError
from periapse.model.scenario import Scenario
from periapse.model.system import System

_BY_SUFFIX = {".toml": "toml", ".csv": "csv", ".json": "json", ".hdf5": "gadget", ".h5": "gadget"}


def format_for(path: Path) -> Format:
    """It also checks that there is a place for the file."""
    if path.suffix.lower() not in _BY_SUFFIX:
        raise InputError(f'"{path}" does not say which format to write. End it in one of {", ".join(_BY_SUFFIX)}.')
    if not path.parent.is_dir():
        raise InputError(f'"{path}" cannot be written: there is no folder "{path.parent}".')
    return FORMATS[_BY_SUFFIX[path.suffix.lower()]]


def save(what: Scenario | System, file: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """It replaces any file but a saved run, which takes `overwrite`. What the format cannot hold goes to `notes`."""
    if not isinstance(file, str | os.PathLike):
        raise InputError(f'The path is {file!r}. Give one such as "bodies.csv".')
    scenario, path = what if isinstance(what, Scenario) else Scenario(what), Path(file)
    format = format_for(path)
    is_a_run = path.is_file() and store.recognises(path)
    if is_a_run and not overwrite:
        raise InputError(f'"{path}" is a saved run. Choose another name, or replace it with overwrite=True.')
    try:
        # The claim refuses a run that is still being written.
        with closing(Claim(path, new=False)) if is_a_run else nullcontext(), _in_place_of(path.resolve()) as draft:
            left_out = _write(scenario, format, draft)
            if format.most_bytes and draft.stat().st_size > format.most_bytes:
                left_out.append(f"It is over {format.most_bytes // 2**20} MB, too large to load again. A .hdf5 is not.")
    except OSError as error:
        raise InputError(f'"{path}" cannot be written: {error.strerror or error}.') from None
    except UnicodeEncodeError as error:
        raise InputError(f'"{path}" cannot be written: a name has {error.object[error.start]!r}. Rename it.') from None
    for sentence in left_out:
        notes.warning("%s: %s", path, sentence)


@contextmanager
def _in_place_of(path: Path) -> Iterator[Path]:
    """A new file beside it, which takes its place once it is safely on the disk."""
    draft = path.with_name(f".periapse-{secrets.token_hex(6)}{path.suffix}")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if path.is_file():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _write(scenario: Scenario, format: Format, path: Path) -> list[str]:
    """A sentence for each thing that is left out."""
    if format.name == "toml":
        path.write_bytes(format.module.write(scenario).encode())
        return list(format.module.left_out(scenario))
    left_out = list(format.module.write(scenario.system, path))
    if settings := [name for name, value in scenario.settings.items() if value is not None]:
        left_out.append(f"The run's settings are left out: {', '.join(settings)}. A .toml file holds them.")
    return left_out
