"""The bytes under HDF5, which by itself rewrites its index in place and so does not survive a kill.

New bytes go straight to the end of the file, where nothing refers to them yet. Changes to committed bytes wait in
memory. A commit writes those to a journal, marks the file's stamp as pending, makes the changes, and clears the mark.
So the file is always sound either alone or, while it is pending, with its journal laid over it.
"""

import errno
import io
import os
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from periapse.formats.store import MAGIC, damaged

USER_BLOCK = 512
_STAMP = struct.Struct("<16s8sQ")
_HEAD = struct.Struct("<8sI")
"""Of a journal: its commit, and the checksum of the rest."""
_PATCH = struct.Struct("<QQ")
"""Where some bytes go, and how many follow."""
_SUPERBLOCK = struct.Struct("<8xB19xQ")
"""Its version and, from version 2 on, the address at which the file ends."""

Patches = list[tuple[int, Any]]


class Stamp(NamedTuple):
    commit: bytes
    """Random, and new for each."""
    pending: bool


def read_stamp(descriptor: int) -> Stamp:
    _, commit, pending = _STAMP.unpack(os.pread(descriptor, _STAMP.size, 0).ljust(_STAMP.size, b"\0"))
    return Stamp(commit, bool(pending))


def journal_of(path: Path) -> Path:
    real = path.resolve()
    return real.with_name(f"{real.name}.journal")


def pending_patches(path: Path, stamp: Stamp) -> Patches:
    if not stamp.pending:
        return []
    journal = journal_of(path)
    try:
        data = memoryview(journal.read_bytes())
    except OSError:
        data = memoryview(b"")
    if data[: _HEAD.size] != _HEAD.pack(stamp.commit, zlib.crc32(data[_HEAD.size :])):
        raise damaged(path, f"it was stopped or copied in mid-save, and is not with the {journal.name} of that moment")
    patches, place = [], _HEAD.size
    while place < len(data):
        offset, size = _PATCH.unpack_from(data, place)
        place += _PATCH.size + size
        patches.append((offset, data[place - size : place]))
    return patches


def _write(descriptor: int, data: Any, offset: int) -> None:
    left = memoryview(data)
    while left:
        done = os.pwrite(descriptor, left, offset)
        left, offset = left[done:], offset + done


class Overlay(io.RawIOBase):
    """A file as it would be with the patches made, for h5py to read."""

    def __init__(self, descriptor: int, patches: Patches) -> None:
        self._descriptor, self._patches = descriptor, patches
        self._place, self.size = 0, os.fstat(descriptor).st_size

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._place = offset + (0, self._place, self.size)[whence]
        return self._place

    def tell(self) -> int:
        return self._place

    def readinto(self, buffer: Any) -> int:
        target, start = memoryview(buffer).cast("B"), self._place
        done = 0
        while done < len(target) and (more := os.preadv(self._descriptor, [target[done:]], start + done)):
            done += more
        target[done:], self._place = bytes(len(target) - done), start + len(target)
        for offset, data in self._patches:
            first, end = max(offset, start), min(offset + len(data), self._place)
            if first < end:
                target[first - start : end - start] = memoryview(data)[first - offset : end - offset]
        return len(target)


class Transaction(Overlay):
    """A file for h5py to write, which others see change only at a commit.

    HDF5 cannot recover from a failed write, so it is never told of one. `check` raises it.
    """

    def __init__(self, descriptor: int, path: Path) -> None:
        """It completes a commit that was cut short, and drops whatever was written after the last."""
        self.stamp = read_stamp(descriptor)
        super().__init__(descriptor, pending_patches(path, self.stamp))
        self._path, self._journal, self._abandoned = path.resolve(), journal_of(path), False
        self._fault: OSError | None = None
        if self.stamp.pending:
            self._apply(self.stamp.commit, sync=True)
        if self.size >= USER_BLOCK + _SUPERBLOCK.size:
            version, end = _SUPERBLOCK.unpack(os.pread(descriptor, _SUPERBLOCK.size, USER_BLOCK))
            self.size = min(self.size, end) if version >= 2 else self.size
        self._committed = self.size

    def write(self, buffer: Any) -> int:
        data, start = memoryview(buffer).cast("B"), self._place
        held = min(len(data), max(0, self._committed - start))
        if held < len(data):
            try:
                if self._fault or self._abandoned:
                    held = len(data)
                else:
                    _write(self._descriptor, data[held:], start + held)
            except OSError as error:
                self._fault, held = error.with_traceback(None), len(data)
        if held:
            self._patches.append((start, bytes(data[:held])))
        self._place += len(data)
        self.size = max(self.size, self._place)
        return len(data)

    def truncate(self, size: int | None = None) -> int:
        self.size = max(self._committed, size or 0)
        return self.size

    def check(self) -> None:
        if self._fault:
            raise self._fault

    def commit(self, *, sync: bool) -> None:
        """With `sync`, each stage is on the disk before the next begins, in case the machine itself stops."""
        self.check()
        if not self._has_its_name():  # The journal goes by that name, and may now be another run's.
            raise OSError(errno.ESTALE, "it has been moved or deleted")
        os.ftruncate(self._descriptor, self.size)
        commit = os.urandom(8)
        if self._patches:
            checksum = 0
            for piece in self._pieces():
                checksum = zlib.crc32(piece, checksum)
            self._sync(sync)
            with self._journal.open("wb") as journal:
                journal.writelines([_HEAD.pack(commit, checksum), *self._pieces()])
                journal.flush()
                if sync:
                    os.fsync(journal.fileno())
            self._mark(Stamp(commit, pending=True))
            self._sync(sync)
        self._apply(commit, sync=sync)
        self._committed = self.size

    def _has_its_name(self) -> bool:
        return self._path.exists() and os.path.samestat(self._path.stat(), os.fstat(self._descriptor))

    def _pieces(self) -> Iterator[bytes]:
        for offset, data in self._patches:
            yield _PATCH.pack(offset, len(data))
            yield data

    def _apply(self, commit: bytes, *, sync: bool) -> None:
        for offset, data in self._patches:
            _write(self._descriptor, data, offset)
        self._sync(sync)
        self._mark(Stamp(commit, pending=False))
        self._sync(sync)
        self._patches = []

    def _mark(self, stamp: Stamp) -> None:
        _write(self._descriptor, _STAMP.pack(MAGIC, *stamp), 0)
        self.stamp = stamp

    def _sync(self, wanted: bool) -> None:
        if wanted:
            os.fsync(self._descriptor)

    def moved(self, path: Path) -> None:
        """The file has been renamed, between commits."""
        self._journal.unlink(missing_ok=True)
        self._path, self._journal = path.resolve(), journal_of(path)

    def abandon(self) -> None:
        """Let nothing more reach the file, and remove the journal unless the file needs it."""
        self._abandoned = True
        if not self.stamp.pending and (self._has_its_name() or not self._path.exists()):
            self._journal.unlink(missing_ok=True)
