"""From a scene's name or a file to a scenario."""

import os
import re
import sys
from pathlib import Path
from typing import Any, BinaryIO

from periapse import scenes
from periapse.formats import classroom
from periapse.model import checks
from periapse.model.errors import InputError
from periapse.model.scenario import Scenario

MOST_BYTES = 2**25
MOST_TOML_BYTES = 2**28
_TOML = re.compile(rb"^[ \t]*(\[\[[ \t]*bodies[ \t]*\]\]|bodies[ \t]*=[ \t]*\[|\[run\])", re.MULTILINE)


def load(source: str | os.PathLike[str], /, **options: Any) -> Scenario:
    """A scene with its options, a TOML scenario, a file in the classroom format, or "-" for one on standard input."""
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"The source is {source!r}. Give a scene's name or a file's path.")
    scenario = _from(source, options)
    scenario.title = "standard input" if source == "-" else Path(source).name
    return scenario


def _from(source: str | os.PathLike[str], options: dict[str, Any]) -> Scenario:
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
    content = file.read(MOST_BYTES + 1)
    is_toml = name.lower().endswith(".toml") or _TOML.search(content)
    kind, most = ("TOML", MOST_TOML_BYTES) if is_toml else ("classroom", MOST_BYTES)
    if options:
        raise InputError(f'The {kind} format takes no options, but "{next(iter(options))}" is given.')
    content += file.read(most + 1 - len(content))
    if len(content) > most:
        raise InputError(f"{name} is larger than {most // 2**20} MB, the limit for the {kind} format.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text. Save it as plain text with the UTF-8 encoding.") from None
    if is_toml:
        from periapse.formats import toml  # pydantic is slow to import.

        return toml.read(text, name)
    return classroom.read(text, name)
