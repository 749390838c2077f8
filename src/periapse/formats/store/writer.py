"""Writing a run's file."""

import errno
import math
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

import h5py
import numpy as np
from numpy.typing import DTypeLike, NDArray

from periapse.compute.status import uninterrupted
from periapse.formats.store import FAULTS, FORMAT, VERSION, SaveError, damaged
from periapse.formats.store.claim import Claim
from periapse.formats.store.journal import USER_BLOCK, Transaction
from periapse.formats.store.records import Tree, Written, write_record
from periapse.model.errors import InputError

_CHUNK_BYTES = 2**15
_MOST_IN_A_CHUNK = 2**22
"""Bodies. HDF5 allows a chunk 4 GB."""
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_YOUNG = 5.0
"""Seconds. A new file has no more than this to lose, so it need not wait for the disk."""


class Writer:
    """Nothing that it writes can be seen, or can do harm, before `commit`."""

    def __init__(self, claim: Claim) -> None:
        self.claim, new = claim, claim.is_draft
        self._new = new
        self._careful_from = time.monotonic() + _YOUNG * new
        self._series: dict[str, h5py.Dataset] = {}
        self._helper = ThreadPoolExecutor(1)
        self._under_way: Future[None] | None = None
        self._replaced: list[h5py.Group] = []
        self._known: list[Written] = []
        self._file: h5py.File | None = None
        with self._writing():
            self._bytes = Transaction(claim.descriptor, claim.place)
            # The format of 1.8 has checksums on its headers, and no flag that a killed writer would leave set.
            options = {"libver": ("v108", "v108"), "rdcc_nbytes": 0, "userblock_size": USER_BLOCK if new else None}
            self._file = h5py.File(self._bytes, "w" if new else "r+", **options)
        if new:
            self.label(format=FORMAT, version=VERSION)

    @contextmanager
    def _writing(self) -> Iterator[Any]:
        with uninterrupted():
            try:
                if self._under_way:
                    self._under_way.result()
                yield self._file
                self._bytes.check()
            except FAULTS as error:
                if isinstance(error, InputError):
                    raise
                if not (isinstance(error, OSError) and error.errno):  # It is HDF5's own, about what it has read.
                    raise damaged(self.claim.path, error) from None
                way = "run it again" if self.claim.is_draft else "resume it from its latest save"
                way = f"Make room, and {way}" if error.errno in _NO_ROOM else way.capitalize()
                cause = error.strerror
                raise SaveError(f"{self.claim.path} could not be written: {cause}. {way}.") from None

    @property
    def commit_id(self) -> bytes:
        return self._bytes.stamp.commit

    def label(self, **attributes: float | str) -> None:
        with self._writing() as file:
            for name, value in attributes.items():  # Text of any length would live in a heap with no checksum.
                file.attrs[name] = _fixed(value) if isinstance(value, str) else value

    def add_series(self, name: str, row: tuple[int, ...], dtype: DTypeLike) -> None:
        """An array that grows by rows of this shape."""
        chunk = [
            max(1, _CHUNK_BYTES // max(1, math.prod(row) * np.dtype(dtype).itemsize)),
            *(max(1, size) for size in row),
        ]
        if row:
            chunk[1] = math.ceil(chunk[1] / math.ceil(chunk[1] / _MOST_IN_A_CHUNK))
        most = (None, *(size or None for size in row))
        with self._writing() as file:
            file.create_dataset(name, (0, *row), dtype, maxshape=most, chunks=tuple(chunk), fill_time="never")

    def put(self, first: int, series: Mapping[str, NDArray[Any]], *, aside: bool = False) -> None:
        """In each series, the rows take the place of all from the `first` on.

        With `aside`, a thread writes them while the run goes on, and they must not change before the next call.
        """

        def write() -> None:
            for name, rows in series.items():
                dataset = self._dataset(file, name)
                dataset.resize(first + len(rows), axis=0)
                if rows.size:
                    dataset[first:] = rows

        with self._writing() as file:
            if aside:
                self._under_way = self._helper.submit(write)
            else:
                write()

    def get(self, name: str, rows: slice) -> Any:
        with self._writing() as file:
            return self._dataset(file, name)[rows]

    def _dataset(self, file: h5py.File, name: str) -> h5py.Dataset:
        if name not in self._series:
            self._series[name] = file[name]
        return self._series[name]

    def record(self, name: str, tree: Tree) -> None:
        """In place of any of that name. Its arrays must not change before the next commit."""
        with self._writing() as file:
            # What takes the old one's room must pass through the journal, so a new run puts that off. A later sitting
            # cannot, because HDF5 forgets free room when it closes a file.
            if name in file and self._new:
                self._replaced.append(file.pop(name))
            elif name in file:
                del file[name]
            write_record(file.create_group(name), tree, self._known)

    def commit(self) -> None:
        with self._writing() as file:
            self._replaced.clear()
            self._known = [written for written in self._known if written.path.startswith("/start/")]
            file.flush()
            self._bytes.commit(sync=time.monotonic() >= self._careful_from)

    def publish(self) -> None:
        """Give a draft its name."""
        with self._writing():
            self.claim.publish()
            self._bytes.moved(self.claim.place)

    def close(self) -> None:
        """What has not been committed is dropped."""
        with uninterrupted():
            self._helper.shutdown()
            with suppress(OSError):
                self._bytes.abandon()
            if self._file is not None:
                self._file.close()


def _fixed(text: str) -> Any:
    return np.array(text.encode(), h5py.string_dtype("utf-8", max(1, len(text.encode()))))
