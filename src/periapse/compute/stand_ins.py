"""NumPy for a user's compiled function, with the forms that forces are usually written in and that Numba lacks.

They are `axis` for `norm`, `keepdims` for `norm` and `sum`, and `norm` and `dot` of vectors without SciPy's BLAS.
Only the compiled copy of the function sees them, so the user's own use of Numba is not changed.
"""

from types import ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload


def _left_out(kind: Any) -> bool:
    return kind is None or isinstance(kind, types.NoneType | types.Omitted)


def _sum(a: Any, axis: Any = None, keepdims: Any = False) -> Any:
    """As `np.sum`, in compiled code."""


@overload(_sum, prefer_literal=True)
def _compiled_sum(a: Any, axis: Any = None, keepdims: Any = False) -> Any:
    keeps = getattr(keepdims, "literal_value", getattr(keepdims, "value", keepdims))
    if keeps is False and _left_out(axis):
        return lambda a, axis=None, keepdims=False: np.sum(a)
    if keeps is False:
        return lambda a, axis=None, keepdims=False: np.sum(a, axis=_axis(a, axis))
    if keeps is True and not _left_out(axis):
        return lambda a, axis=None, keepdims=False: np.expand_dims(np.sum(a, axis=_axis(a, axis)), axis)
    return None


def _axis(a: Any, axis: Any) -> Any:
    """Counted from the front, as Numba needs it."""


@overload(_axis)
def _compiled_axis(a: Any, axis: Any) -> Any:
    return lambda a, axis: axis + a.ndim if axis < 0 else axis


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: Any = False) -> Any:
    """As `np.linalg.norm`, in compiled code."""


@overload(_norm, prefer_literal=True)
def _compiled_norm(x: Any, ord: Any = None, axis: Any = None, keepdims: Any = False) -> Any:
    if _left_out(ord):
        return lambda x, ord=None, axis=None, keepdims=False: np.sqrt(_sum(np.abs(x) ** 2, axis, keepdims))
    return (lambda x, ord=None, axis=None, keepdims=False: np.linalg.norm(x, ord)) if _left_out(axis) else None


def _dot(a: Any, b: Any) -> Any:
    """As `np.dot`, in compiled code."""


@overload(_dot)
def _compiled_dot(a: Any, b: Any) -> Any:
    def of_vectors(a: Any, b: Any) -> Any:
        if len(a) != len(b):
            raise ValueError
        return np.sum(a * b)

    return of_vectors if getattr(a, "ndim", 0) == getattr(b, "ndim", 0) == 1 else lambda a, b: np.dot(a, b)


def _module(original: ModuleType, **changes: Any) -> ModuleType:
    module = ModuleType(original.__name__)
    vars(module).update(vars(original) | changes)
    return module


_LINALG = _module(np.linalg, norm=_norm)
_NUMPY = _module(np, linalg=_LINALG, sum=_sum, dot=_dot)
_PAIRS = ((np, _NUMPY), (np.linalg, _LINALG), (np.linalg.norm, _norm), (np.sum, _sum), (np.dot, _dot))


def stand_in(value: Any) -> Any:
    return next((ours for theirs, ours in _PAIRS if value is theirs), value)
