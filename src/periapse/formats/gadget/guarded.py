"""Reads only what an HDF5 file itself holds. One can also point at other files, or claim more data than it has."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import psutil
from numpy.typing import NDArray

from periapse.formats.place import at
from periapse.model.errors import InputError

_REPACK = "Save a copy that holds its own data, as h5repack --merge does."


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """Any fault in the block gets the file's name. h5py reports damage through many kinds of exception."""
    try:
        with at(str(path)), h5py.File(path, "r") as file:
            yield file
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, RuntimeError, OverflowError) as error:
        raise InputError(f"{path} is cut short, damaged or no GADGET snapshot ({error}). Copy it again.") from None


def member(group: Any, name: str, kind: type = h5py.Group) -> Any:
    """None if there is none."""
    link = group.get(name, getlink=True)
    if link is None:
        return None
    if not isinstance(link, h5py.HardLink):
        raise InputError(f"{name} is a link, which could lead to any other file. {_REPACK}")
    if not isinstance(found := group[name], kind):
        raise InputError(f"{found.name} is no {kind.__name__.lower()}, as it is in a GADGET snapshot.")
    return found


def attributes(file: Any, name: str) -> dict[str, Any]:
    """Text of variable length is not fetched: none is needed, and if it is damaged HDF5 can crash."""
    group = member(file, name)
    if group is None:
        return {}
    return {key: group.attrs[key] if group.attrs.get_id(key).dtype.kind in "fiubS" else "text" for key in group.attrs}


def array(group: Any, name: str, shape: tuple[int, ...] | None = None) -> NDArray[Any]:
    data = member(group, name, h5py.Dataset)
    if data is None:
        raise InputError(f"{group.name} has no {name}. Write the snapshot with them.")
    if data.is_virtual or data.external:
        raise InputError(f"{data.name} keeps its data in other files. {_REPACK}")
    if data.dtype.kind not in "fiub" or data.shape is None:
        raise InputError(f"{data.name} holds {data.dtype}. Give numbers.")
    if shape is not None and data.shape != shape:
        raise InputError(f"{data.name} has shape {data.shape}, but the header calls for {shape}. Copy the file again.")
    if data.chunks:
        whole = data.id.get_num_chunks() == math.prod(-(-n // k) for n, k in zip(data.shape, data.chunks, strict=True))
    else:
        whole = data.nbytes <= min(data.id.get_storage_size(), data.file.id.get_filesize())
    if not whole:
        raise InputError(f"{data.name} claims {len(data):,} rows, but they were not all written. Write it again.")
    if 8 * data.size > psutil.virtual_memory().total / 2:
        raise InputError(f"{data.name} has {len(data):,} rows, too many for this machine's memory. Use a larger one.")
    return np.asarray(data[()])
