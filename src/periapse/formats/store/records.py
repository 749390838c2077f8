"""Nested plain data in an HDF5 group: its arrays as datasets, and the rest as JSON that holds their checksums."""

import json
import math
import zlib
from typing import Any, NamedTuple

import h5py
import numpy as np
from numpy.typing import NDArray

Tree = dict[str, Any]
"""Of dicts with text for keys, lists, text, numbers, None and arrays. A tuple comes back as a list."""


_LARGE = 2**16
"""Bytes. An array with more is worth a look at whether it need be written."""
_GLANCE = 1009
"""One byte in so many is enough to tell most arrays apart."""
_SPARSEST = 64
"""Zeros take no room, so an array may be this many times the size of its file."""


def _bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)


def checksum(array: NDArray[Any], earlier: int = 0) -> int:
    """`earlier` is that of any rows before these."""
    return zlib.crc32(_bytes(array).data, earlier)


def _same(one: NDArray[Any], other: NDArray[Any]) -> bool:
    if (one.shape, one.dtype) != (other.shape, other.dtype):
        return False
    word = f"u{math.gcd(8, one.itemsize)}"
    ours, theirs = _bytes(one), _bytes(other)
    return np.array_equal(ours[::_GLANCE], theirs[::_GLANCE]) and np.array_equal(ours.view(word), theirs.view(word))


class Written(NamedTuple):
    array: NDArray[Any]
    path: str
    crc32: int


def write_record(group: h5py.Group, tree: Tree, known: list[Written]) -> None:
    """A large array that is the same as a `known` one becomes a link to that. The others are added to the list."""
    text = json.dumps(_plain(tree, "", group, known)).encode()
    group.create_dataset("json", data=np.bytes_(text)).attrs["crc32"] = zlib.crc32(text)


def _plain(value: Any, place: str, group: h5py.Group, known: list[Written]) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item, f"{place}{key}/", group, known) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, f"{place}{k}/", group, known) for k, item in enumerate(value)]
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray):
        return value
    if not value.ndim:
        return {"$scalar": value.item()}
    place = place.rstrip("/")
    return {"$array": place, "shape": value.shape, "crc32": _write(np.ascontiguousarray(value), place, group, known)}


def _write(array: NDArray[Any], place: str, group: h5py.Group, known: list[Written]) -> int:
    large = array.nbytes > _LARGE
    for other in known if large else ():
        if _same(array, other.array):
            group[place] = group[other.path]
            return other.crc32
    zeros = large and not (_bytes(array)[::_GLANCE].any() or _bytes(array).max())
    dataset, crc32 = (
        group.create_dataset(place, array.shape, array.dtype, None if zeros else array),
        checksum(array),
    )
    if large:
        known.append(Written(array, dataset.name, crc32))
    return crc32


def checked_dataset(group: h5py.Group, name: str, shape: tuple[int, ...], most_bytes: int) -> h5py.Dataset:
    dataset = group[name]
    if dataset.shape != shape:
        raise ValueError(f"{dataset.name} has the shape {dataset.shape}, where {shape} belongs")
    if dataset.nbytes > most_bytes or dataset.dtype.hasobject:
        raise ValueError(f"{dataset.name} claims more than the file holds")
    return dataset


def read_record(file: h5py.File, name: str, most_bytes: int) -> Tree:
    group = file[name]

    def whole(table: Tree) -> Any:
        if "$scalar" in table:
            return np.array(table["$scalar"])
        if "$array" not in table:
            return table
        dataset = checked_dataset(group, table["$array"], tuple(table["shape"]), _SPARSEST * most_bytes)
        array = dataset[...]
        if checksum(array) != table["crc32"]:
            raise ValueError(f"{dataset.name} does not match its checksum")
        return array

    dataset = checked_dataset(group, "json", (), most_bytes)
    text = bytes(dataset[()])
    if zlib.crc32(text) != dataset.attrs["crc32"]:
        raise ValueError(f"{dataset.name} does not match its checksum")
    return dict(json.loads(text, object_hook=whole))
