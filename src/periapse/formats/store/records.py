"""Nested plain data in an HDF5 group: its arrays as datasets, and the rest as JSON that holds their checksums."""

import json
import zlib
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Tree = dict[str, Any]
"""Of dicts with text for keys, lists, text, numbers, None and arrays. A tuple comes back as a list."""


def _checksum(array: NDArray[Any]) -> int:
    return zlib.crc32(array.reshape(-1).view(np.uint8).data)


def write_record(file: h5py.File, name: str, tree: Tree) -> None:
    """In place of any of that name."""
    if name in file:
        del file[name]
    group = file.create_group(name)

    def plain(value: Any, place: str) -> Any:
        if isinstance(value, dict):
            return {key: plain(item, f"{place}{key}/") for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [plain(item, f"{place}{k}/") for k, item in enumerate(value)]
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            return value
        if not value.ndim:
            return {"$scalar": value.item()}
        array, place = np.ascontiguousarray(value), place.rstrip("/")
        group.create_dataset(place, data=array)
        return {"$array": place, "shape": array.shape, "crc32": _checksum(array)}

    text = json.dumps(plain(tree, "")).encode()
    group.create_dataset("json", data=np.bytes_(text)).attrs["crc32"] = zlib.crc32(text)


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
        dataset = checked_dataset(group, table["$array"], tuple(table["shape"]), most_bytes)
        array = dataset[...]
        if _checksum(array) != table["crc32"]:
            raise ValueError(f"{dataset.name} does not match its checksum")
        return array

    dataset = checked_dataset(group, "json", (), most_bytes)
    text = bytes(dataset[()])
    if zlib.crc32(text) != dataset.attrs["crc32"]:
        raise ValueError(f"{dataset.name} does not match its checksum")
    return dict(json.loads(text, object_hook=whole))
