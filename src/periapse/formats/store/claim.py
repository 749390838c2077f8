"""The sole right to write a run's file. It is a lock that the system drops when the process ends, however it ends."""

import os
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path

from periapse.model.errors import InputError


def _taken(path: Path) -> InputError:
    return InputError(
        f"{path} exists already. Save under another name, resume it, or replace it with overwrite=True or --force."
    )


class Claim:
    """A new run starts as a draft beside its file, so that what it replaces lasts until there is something to keep."""

    def __init__(self, path: Path, *, new: bool, overwrite: bool = False) -> None:
        self.path, self._target, self._overwrite = path, path.resolve(), overwrite
        self._draft = self._target.with_name(f"{self._target.name}.periapse-draft")
        self.place = self._draft if new else self._target
        """Where the file is now."""
        self.replaces = False
        with ExitStack() as self._held:
            try:
                if new and self._target.exists() and not self._target.is_file():
                    raise InputError(f"{path} is not a plain file. Give a file's name, such as run.h5.")
                self.descriptor = self._locked(self.place, os.O_RDWR | os.O_CREAT * new)
                if new:
                    self._held.callback(self._drop_draft)
                    if os.fstat(self.descriptor).st_size:  # A killed run has left it.
                        os.ftruncate(self.descriptor, 0)
                    self.replaces = self._target.exists()
                if self.replaces:
                    self._locked(self._target, os.O_RDWR if overwrite else os.O_RDONLY)
                    if not overwrite:
                        raise _taken(path)
            except OSError as error:
                way = "Save in a folder that exists, and that you may write in." if new else "Resume a copy of it."
                raise InputError(f"{path} cannot be written: {error.strerror}. {way}") from None
            self._held = self._held.pop_all()

    def _locked(self, place: Path, flags: int) -> int:
        import fcntl  # Windows has none, and everything but saving works there without it.

        descriptor = os.open(place, flags, 0o666)
        self._held.callback(os.close, descriptor)
        try:
            # HDF5's own readers take a shared lock, so holding on to no more than that lets them in.
            for kind in (fcntl.LOCK_EX, fcntl.LOCK_SH):
                fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            raise self._in_use() from None
        except OSError:
            return descriptor  # Some network file systems have no locks.
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(descriptor), place.stat()):
                return descriptor
        raise self._in_use()

    def _in_use(self) -> InputError:
        return InputError(
            f"{self.path} is in use: another run is writing it, or a program has it open with HDF5. "
            "Wait for that to end, or use another file."
        )

    @property
    def is_draft(self) -> bool:
        return self.place != self._target

    def publish(self) -> None:
        if self._target.exists() and not self._overwrite:
            raise _taken(self.path)
        if self._target.exists():
            shutil.copymode(self._target, self.place)
        self.place = self.place.replace(self._target)

    def _drop_draft(self) -> None:
        if self.is_draft:
            self.place.unlink(missing_ok=True)

    def withdraw(self) -> None:
        """Undo `publish`, for a file that replaced none."""
        if not self.is_draft:
            self.place = self.place.replace(self._draft)

    def close(self) -> None:
        self._held.close()
