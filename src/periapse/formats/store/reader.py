"""Reading a run's file, which another process may be writing."""

import functools
import os
import threading
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import h5py
import numpy as np

from periapse.formats.store import FAULTS, FORMAT, MAGIC, VERSION, damaged
from periapse.formats.store.journal import Overlay, Stamp, pending_patches, read_stamp
from periapse.formats.store.records import Tree, checked_dataset, read_record
from periapse.model.errors import InputError

Result = TypeVar("Result")


class View:
    """A file as one commit left it."""

    def __init__(self, descriptor: int, path: Path, stamp: Stamp) -> None:
        self.stamp, self._bytes = stamp, Overlay(descriptor, pending_patches(path, stamp))
        self._series: dict[str, h5py.Dataset] = {}
        try:
            self._file = h5py.File(self._bytes, "r", rdcc_nbytes=0)
        except OSError as error:
            raise damaged(path, "it is cut short" if "truncated" in str(error) else error) from None
        self.close = weakref.finalize(self, self._file.close)  # Also at exit, while HDF5 can still call Python.

    def label(self, name: str) -> Any:
        value = self._file.attrs[name]
        return value.decode() if isinstance(value, bytes) else value

    @functools.cached_property
    def thinnings(self) -> int:
        return int(self.label("thinnings"))

    def record(self, name: str) -> Tree:
        return read_record(self._file, name, self._bytes.size)

    def check_series(self, name: str, shape: tuple[int, ...], dtype: Any = float) -> None:
        self._series[name] = dataset = checked_dataset(self._file, name, shape, self._bytes.size)
        if dataset.dtype != np.dtype(dtype):
            raise ValueError(f"/{name} holds numbers of the wrong type")

    def rows(self, name: str, rows: slice) -> Any:
        if name not in self._series:
            self._series[name] = self._file[name]
        return self._series[name][rows]


class Reader:
    """It takes no lock, so it never holds up a run. A read that a commit has overtaken is done again."""

    def __init__(self, path: Path, draft: Path | None = None) -> None:
        """It keeps to the file that it opened, even if that is renamed or replaced."""
        self.path, self._lock = path, threading.RLock()
        self._view: View | None = None
        try:
            self._descriptor = os.open(draft or path, os.O_RDONLY | os.O_NONBLOCK)
            weakref.finalize(self, os.close, self._descriptor)
            start = os.pread(self._descriptor, len(MAGIC), 0)
        except FileNotFoundError:
            raise InputError(f"There is no file {path}. Give one that save= or --save wrote.") from None
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}. Give a saved run.") from None
        if start != MAGIC:
            raise InputError(f"{path} is not a run that periapse saved. Give a file that save= or --save wrote.")
        self._place = path.resolve()
        self.version = self.read(self._checked_version)

    def _checked_version(self, view: View) -> int:
        if view.label("format") != FORMAT:
            raise ValueError("its format has no name that periapse knows")
        if (version := int(view.label("version"))) > VERSION:
            raise InputError(
                f"{self.path} is a run in format {version}, and this periapse reads up to {VERSION}. Upgrade periapse."
            )
        return version

    def read(self, look: Callable[[View], Result]) -> Result:
        """What `look` finds in a single commit, the latest."""
        with self._lock:
            while True:
                stamp = read_stamp(self._descriptor)
                try:
                    result = look(self._at(stamp))
                except FAULTS as fault:
                    if read_stamp(self._descriptor) == stamp:
                        raise fault if isinstance(fault, InputError) else damaged(self.path, fault) from None
                else:
                    if read_stamp(self._descriptor).commit == stamp.commit:
                        return result

    def rows(self, name: str, first: int, end: int, thinnings: int | None = None) -> Any:
        """Of a series. Given the run's `thinnings` so far, it makes sure that the rows have kept their places."""

        def look(view: View) -> Any:
            if thinnings not in (None, view.thinnings):
                raise InputError(f"{self.path} has been resumed, and has thinned its frames since. Open it again.")
            return view.rows(name, slice(first, end))

        return self.read(look)

    def _at(self, stamp: Stamp) -> View:
        if self._view is None or self._view.stamp != stamp:
            if self._view:
                self._view.close()
            self._view = None
            self._view = View(self._descriptor, self._place, stamp)
        return self._view
