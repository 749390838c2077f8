"""From a scene's name, a file or several files to a scenario."""

import functools
import inspect
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from periapse import formats, scenes
from periapse.formats import Format
from periapse.formats.decoding import decoded
from periapse.model import checks
from periapse.model.errors import InputError
from periapse.model.scenario import Scenario

Name = str | os.PathLike[str]


def load(source: Name | Sequence[Name], /, *, format: str | None = None, **options: Any) -> Scenario:
    """A scene, a file, "-" for standard input, or a list of Horizons exports that make one system.

    A file's content tells its format, unless `format` names it: "csv", "json", "toml", "classroom", "princeton",
    "horizons", "nbabel", "gadget" or "run". The `options` go to the scene or the reader. A table that states neither G
    nor its units needs `G=` or `units=`, and one with no header needs `columns=`.
    """
    return identified(source, format, has_columns="columns" in options).read(options)


class Source(NamedTuple):
    """What is known of a source before it is read."""

    title: str
    format: Format | None
    """None for a scene."""
    options: list[str]
    reader: Callable[..., Scenario]

    def read(self, options: dict[str, Any]) -> Scenario:
        for option in options:
            if self.format and not self.options:
                raise InputError(f'The {self.format.title} format takes no options, but "{option}" is given.')
            if self.format and option not in self.options:
                raise checks.unknown(f"option of the {self.format.title} format called", option, self.options)
        scenario = self.reader(**options)
        scenario.title = self.title
        return scenario


def identified(source: Name | Sequence[Name], format: str | None = None, *, has_columns: bool = False) -> Source:
    sources: list[Any] = list(source) if isinstance(source, list | tuple) else [source]
    if not sources or not all(isinstance(one, str | os.PathLike) for one in sources):
        raise InputError(f"The source is {source!r}. Give a scene's name, a file's path or a list of paths.")
    title = ", ".join("standard input" if one == "-" else Path(one).name for one in sources)
    if isinstance(sources[0], str) and (scene := sources[0].lower()) in scenes.BY_NAME and format is None:
        if len(sources) > 1:
            raise InputError(f"{scene} is a scene, which stands alone. Give one source.")
        return Source(title, None, list(scenes.defaults(scene)), lambda **options: scenes.build(scene, options))

    files = [_file(one, None if format is None else formats.named(format), has_columns) for one in sources]
    kind = files[0].format
    for file in files if len(files) > 1 else ():
        if not file.format.combines:
            raise InputError(
                f"{file.name} is in the {file.format.title} format, and only Horizons exports combine into one system. "
                "Give one file, or in Python load each and add their systems."
            )
    if kind.name == "run":
        from periapse.engine.stored import saved_scenario

        reader = functools.partial(saved_scenario, Path(files[0].name))
    elif kind.most_bytes is None:
        reader = functools.partial(kind.module.read, files[0].content)
    elif kind.combines:
        reader = functools.partial(kind.module.read, [(file.content, file.name) for file in files])
    else:
        reader = functools.partial(kind.module.read, files[0].content, files[0].name)
    parameters = inspect.signature(reader).parameters.values()
    return Source(title, kind, [one.name for one in parameters if one.kind is one.KEYWORD_ONLY], reader)


class _File(NamedTuple):
    name: str
    format: Format
    content: str | Path
    """The text, or the path for a reader that goes to the disk itself."""


def _file(source: Name, format: Format | None, has_columns: bool) -> _File:
    name = "standard input" if source == "-" else os.fspath(source)
    with _opened(source) as file:
        start = file.read(formats.START)
        if formats.is_hdf5(start):
            if source == "-":
                raise InputError("Standard input holds an HDF5 file, which cannot be piped. Give the file's path.")
            if format and format.most_bytes:
                raise InputError(f"{name} is an HDF5 file, and the {format.title} format is text. Name no format.")
            return _File(name, format or formats.of_hdf5(Path(name)), Path(name))
        if (format and not format.most_bytes) or (not format and name.lower().endswith((".h5", ".hdf5"))):
            raise InputError(f"{name} is not an HDF5 file: it is foreign, cut short or damaged. Copy it again.")
        is_named = format is not None
        format = format or formats.of_text(decoded(start, name, whole=False), name, has_columns=has_columns)
        most, on_disk = format.most_bytes or 0, source != "-" and Path(source).is_file()
        if on_disk:
            _check_size(Path(source).stat().st_size, name, format)
            if format.name == "csv":
                return _File(name, format, Path(source))
        content = bytearray(start)
        while len(content) <= most and (more := file.read(2**24)):
            content += more
        _check_size(len(content), name, format)
        text = decoded(bytes(content), name)
        if not is_named and hasattr(format.module, "confirm"):
            format.module.confirm(text, name)
        return _File(name, format, text)


@contextmanager
def _opened(source: Name) -> Iterator[BinaryIO]:
    try:
        with nullcontext(sys.stdin.buffer) if source == "-" else Path(source).open("rb") as file:
            yield file
    except FileNotFoundError:
        raise checks.unknown("file or scene", os.fspath(source), scenes.BY_NAME) from None
    except OSError as error:
        raise InputError(f"{source} cannot be read: {error.strerror}.") from None


def _check_size(size: int, name: str, format: Format) -> None:
    if format.most_bytes and size > format.most_bytes:
        raise InputError(
            f"{name} is larger than {format.most_bytes // 2**20} MB, the limit for the {format.title} format."
        )
