"""An array with a row for each frame, which fetches only the rows that are asked for."""

import math
import numbers
from collections.abc import Callable, Iterator
from typing import Any, cast

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from periapse.model.checks import Array

_BLOCK = 2**17
"""The most numbers to fetch at once, unless a row has more."""

Fetch = Callable[[int, int], Array]
"""The rows from the first up to the end."""


class Lazy(NDArrayOperatorsMixin):
    """It is indexed as a NumPy array is, and for any other use it becomes one. It cannot be changed."""

    dtype = np.dtype(float)

    def __init__(self, shape: tuple[int, ...], fetch: Fetch, rows: NDArray[np.intp] | None = None) -> None:
        """With `rows`, it stands for only those of what is fetched."""
        self.shape, self._fetch, self._rows = shape, fetch, rows
        self.ndim, self.size, self.nbytes = len(shape), math.prod(shape), 8 * math.prod(shape)

    def __len__(self) -> int:
        return self.shape[0]

    def of(self, rows: NDArray[np.intp]) -> "Lazy":
        """Some rows, in rising order, none of which is fetched yet."""
        return Lazy((len(rows), *self.shape[1:]), self._fetch, rows if self._rows is None else self._rows[rows])

    def _blocks(self, rows: NDArray[np.intp]) -> Iterator[Array]:
        """Of rows that rise or fall."""
        rows = rows if self._rows is None else self._rows[rows]
        blocks = rows // max(1, _BLOCK // max(1, math.prod(self.shape[1:])))
        for some in np.split(rows, np.flatnonzero(np.diff(blocks)) + 1) if len(rows) else ():
            first, last = sorted((int(some[0]), int(some[-1])))
            block = self._fetch(first, last + 1)
            yield block if len(some) == len(block) and first == some[0] else block[some - first]

    def _gathered(self, rows: NDArray[np.intp], rest: tuple[Any, ...] = ()) -> Array:
        key, done = (slice(None), *rest), 0
        result = np.empty((len(rows), *np.empty((0, *self.shape[1:]))[key].shape[1:]))
        for block in self._blocks(rows):
            result[done : done + len(block)], done = block[key], done + len(block)
        return result

    def __getitem__(self, key: Any) -> Any:
        first, *rest = key if isinstance(key, tuple) and key else (key,)
        if first is Ellipsis and sum(max(1, np.ndim(part)) for part in rest) < self.ndim:
            first, rest = slice(None), [..., *rest]
        apart = any(part is None or part is Ellipsis for part in rest[1:-1])  # Then NumPy may reorder the axes.
        if isinstance(first, slice) and not apart:
            return self._gathered(np.arange(*first.indices(len(self))), tuple(rest))
        if isinstance(first, numbers.Integral | list | range | np.ndarray) and not isinstance(first, bool):
            rows = np.asarray(first)
            rows = np.flatnonzero(rows) if rows.dtype == bool and rows.shape == self.shape[:1] else rows
            if rows.dtype.kind in "iu" and rows.size:
                if rows.min() < -len(self) or rows.max() >= len(self):
                    raise IndexError(f"index {first} is out of bounds for {len(self)} frames")
                wanted, places = np.unique(rows.astype(np.intp) % len(self), return_inverse=True)
                if not rows.ndim:
                    return next(self._blocks(wanted))[(0, *rest)]
                return self._gathered(wanted)[(places.reshape(rows.shape), *rest)]
        return np.asarray(self)[key]

    def __iter__(self) -> Iterator[Any]:
        return (row for block in self._blocks(np.arange(len(self))) for row in block)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(out, Lazy) for out in options.get("out", ())):
            raise ValueError("The frames of a saved run cannot be changed. Take a copy, with numpy.array.")
        return getattr(ufunc, method)(*(np.asarray(one) if isinstance(one, Lazy) else one for one in inputs), **options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        whole = np.asarray(self)
        whole.flags.writeable = False  # A change would reach only this copy.
        return getattr(whole, name)

    def __contains__(self, value: Any) -> bool:
        return value in np.asarray(self)

    def __reduce__(self) -> Any:
        return np.asarray, (np.asarray(self),)

    def __repr__(self) -> str:
        return f"<array of shape {self.shape}, read as it is indexed>"


def lazy_array(shape: tuple[int, ...], fetch: Fetch) -> Array:
    return cast(Array, Lazy(shape, fetch))
