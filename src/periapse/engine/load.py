"""From a scene's name or a file to a scenario."""

import os
import sys
from pathlib import Path
from typing import Any, BinaryIO

from periapse import scenes
from periapse.formats import classroom
from periapse.model import checks
from periapse.model.errors import InputError
from periapse.model.scenario import Scenario

MOST_BYTES = 2**25


def load(source: str | os.PathLike[str], /, **options: Any) -> Scenario:
    """A scene with its options, a file in the classroom format, or "-" for one on standard input."""
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"The source is {source!r}. Give a scene's name or a file's path.")
    if isinstance(source, str) and source.lower() in scenes.BY_NAME:
        return scenes.build(source.lower(), options)
    if source == "-":
        return _read(sys.stdin.buffer, "standard input", options)
    try:
        with Path(source).open("rb") as file:
            return _read(file, os.fspath(source), options)
    except FileNotFoundError:
        raise checks.unknown("file or scene", os.fspath(source), scenes.BY_NAME) from None
    except OSError as error:
        raise InputError(f"{source} cannot be read: {error.strerror}.") from None


def _read(file: BinaryIO, name: str, options: dict[str, Any]) -> Scenario:
    if options:
        raise InputError(f'The classroom format takes no options, but "{next(iter(options))}" is given.')
    content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise InputError(f"{name} is larger than {MOST_BYTES // 2**20} MB, the limit for the classroom format.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text. Save it as plain text with the UTF-8 encoding.") from None
    return classroom.read(text, name)
