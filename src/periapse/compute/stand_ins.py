"""NumPy for a user's compiled function, with the forms that forces are usually written in and that Numba lacks.

They are `axis` and `keepdims` for `sum`, `mean` and `norm`, and `norm` and `dot` of vectors without SciPy's BLAS.
Only the compiled copy of the function sees them, so the user's own use of Numba is not changed.
"""

import functools
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload, overload_method

# Strictly, Numba would want each lambda to repeat the annotations.
_compiled = functools.partial(overload, strict=False, prefer_literal=True)


def _left_out(kind: Any) -> bool:
    return kind is None or isinstance(kind, types.NoneType | types.Omitted)


def _sum(a: Any, axis: Any = None, keepdims: Any = False) -> Any:
    """As `np.sum`, in compiled code."""


@_compiled(_sum)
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


@_compiled(_axis)
def _compiled_axis(a: Any, axis: Any) -> Any:
    return lambda a, axis: axis + a.ndim if axis < 0 else axis


def _mean(a: Any, axis: Any = None, keepdims: Any = False) -> Any:
    """As `np.mean`, in compiled code."""


@_compiled(_mean)
def _compiled_mean(a: Any, axis: Any = None, keepdims: Any = False) -> Any:
    if _left_out(axis):
        return lambda a, axis=None, keepdims=False: _sum(a, axis, keepdims) / a.size
    return lambda a, axis=None, keepdims=False: _sum(a, axis, keepdims) / a.shape[axis]


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: Any = False) -> Any:
    """As `np.linalg.norm`, in compiled code."""


@_compiled(_norm)
def _compiled_norm(x: Any, ord: Any = None, axis: Any = None, keepdims: Any = False) -> Any:
    if _left_out(ord):
        return lambda x, ord=None, axis=None, keepdims=False: np.sqrt(_sum(np.abs(x) ** 2, axis, keepdims))
    return (lambda x, ord=None, axis=None, keepdims=False: np.linalg.norm(x, ord)) if _left_out(axis) else None


def _dot(a: Any, b: Any) -> Any:
    """As `np.dot`, in compiled code."""


@_compiled(_dot)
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


# Numba's own methods of arrays cannot be replaced, so the compiled copy calls ours under other names.
ALIASES = {"sum": "periapse_sum", "mean": "periapse_mean"}
for _name, _method in (("sum", _compiled_sum), ("mean", _compiled_mean)):
    overload_method(types.Array, ALIASES[_name], strict=False, prefer_literal=True)(_method)

_LINALG = _module(np.linalg, norm=_norm)
_NUMPY = _module(np, linalg=_LINALG, dot=_dot, periapse_sum=_sum, periapse_mean=_mean)
_FUNCTIONS = (np.linalg.norm, _norm), (np.sum, _sum), (np.mean, _mean), (np.dot, _dot)


def stand_in(value: Any) -> Any:
    return next((ours for theirs, ours in ((np, _NUMPY), (np.linalg, _LINALG), *_FUNCTIONS) if value is theirs), value)


def with_aliases(code: CodeType) -> CodeType:
    """Globals and attributes share their names, so a global by one of these needs its alias too."""
    constants = (with_aliases(item) if isinstance(item, CodeType) else item for item in code.co_consts)
    return code.replace(co_names=tuple(ALIASES.get(name, name) for name in code.co_names), co_consts=tuple(constants))
