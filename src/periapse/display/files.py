"""Where a picture goes. These checks are quick, so the command makes them before it runs anything."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from periapse.formats import store
from periapse.model.errors import InputError

STILLS = (".png", ".pdf", ".svg", ".jpg", ".jpeg", ".webp", ".eps")
FILMS = (".gif", ".mp4")
PAGES = (".html", ".htm")


def checked_path(file: str | os.PathLike[str], suffixes: Sequence[str]) -> Path:
    path, kind = Path(file), "page" if suffixes == PAGES else "picture"
    if path.suffix.lower() not in suffixes:
        raise InputError(f'"{path}" does not say what kind of {kind} to write. End it in one of {", ".join(suffixes)}.')
    if not path.parent.is_dir():
        raise InputError(f'"{path}" cannot be written: there is no folder "{path.parent}".')
    if path.is_file() and store.recognises(path):
        raise InputError(f'"{path}" holds a saved run. Give the {kind} another name.')
    if path.suffix.lower() == ".mp4":
        from matplotlib import rcParams

        if not shutil.which(rcParams["animation.ffmpeg_path"]):
            raise InputError("An MP4 needs ffmpeg, which is not installed. Install it, or write a .gif.")
    return path


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f'"{path}" cannot be written: {error.strerror}.') from None
