"""A user's function `f(t, x, v)` that returns an array, compiled so that kernels can call it.

Unlike a kernel it may allocate and raise. Numba fixes the variables that a function reads when it compiles it, so the
code is kept for reuse under the values of those variables, and never under the function alone.
"""

import builtins
import dis
import functools
import logging
import re
import textwrap
import warnings
from collections.abc import Callable, Hashable, Iterator
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic, is_jitted

from periapse.compute.integers import CheckedIntegers
from periapse.compute.jit import Kernel
from periapse.compute.spans import Doubles
from periapse.compute.stand_ins import ALIASES, stand_in, with_aliases
from periapse.compute.structs import Struct, struct

_MOST_KEPT = 64
_LIBRARIES = ("numpy", "numba", "math", "cmath", "random", "scipy")
"""Numba has its own versions of their functions, or none."""
_PLAINER = {
    r"\x1b\[[0-9;]*m|periapse_": "",
    r"Function\(<[^\n]*>\) found for signature:\s*>>> _?": "",
    r"type Module\(<module '([\w.]+)'[^\n]*": r"\1",
    r"- Resolution failure for [\w-]+ arguments": "No implementation of a method with these arguments",
}
"""Replacements in Numba's messages."""


@struct
class Question(Struct):
    """The arguments, and room for the answer. The arrays are `(count, dim)`."""

    time: float
    x: Doubles
    v: Doubles
    answer: Doubles
    count: int
    dim: int
    answered: int
    """Compiled code leaves it alone if the function raises, or returns the wrong shape."""


class _HasUnit(Exception):
    """Numba would take a quantity for a plain array, and drop its unit."""


def _all_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _all_code(constant)


def _names(function: FunctionType) -> tuple[str, ...]:
    """The globals and attributes that it mentions."""
    return tuple(sorted({name for code in _all_code(function.__code__) for name in code.co_names}))


def may_read(function: Callable[..., Any], place: int) -> bool:
    """False only if the function plainly ignores its argument in this place."""
    plain = getattr(function, "py_func", function)
    if not isinstance(plain, FunctionType) or plain.__code__.co_argcount <= place:
        return True
    name = plain.__code__.co_varnames[place]
    # An instruction that loads two variables at once has both names as its value.
    used = (step.argval for step in dis.get_instructions(plain))
    mentioned = any(name in (value if isinstance(value, tuple) else [value]) for value in used)
    return mentioned or bool({"locals", "vars", "eval", "exec"} & set(_names(plain)))


def _is_users(value: Any) -> bool:
    return isinstance(value, FunctionType) and (value.__module__ or "").partition(".")[0] not in _LIBRARIES


def _contents(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # The variable has no value yet. Numba refuses this one, so Python will say so if it matters.
        return cell


def _fingerprint(value: Any, names: tuple[str, ...], seen: dict[Any, int]) -> Any:
    """It changes whenever the compiled code could. `names` are the attributes that may be read from a module."""
    if isinstance(value, np.ndarray) and hasattr(value, "unit"):
        raise _HasUnit
    if isinstance(value, np.ndarray | np.generic):
        return type(value), value.dtype, value.shape, value.tobytes()
    if isinstance(value, int | float | complex | str | None):
        return repr(value)
    if isinstance(value, tuple):
        return type(value), *(_fingerprint(item, names, seen) for item in value)
    if _is_users(value):
        mark, names, cells = value.__code__, _names(value), tuple(map(_contents, value.__closure__ or ()))
        read: Any = tuple(map(value.__globals__.get, names)), cells, value.__defaults__
    elif isinstance(value, ModuleType) and value.__name__.partition(".")[0] not in _LIBRARIES:
        mark, read = value, tuple(map(vars(value).get, names))
    else:
        return value if callable(value) and isinstance(value, Hashable) else id(value)
    if (value, names) in seen:
        return "again", seen[value, names]
    seen[value, names] = len(seen)
    return mark, _fingerprint(read, names, seen)


def _jitted(value: Any, made: dict[Any, Any]) -> Any:
    """A value as compiled code should see it. A user's function brings along the plain functions that it calls."""
    if type(value) is np.ndarray:
        return value.copy()  # Numba would only point to a large one, which could then change under its fingerprint.
    if not _is_users(value):
        return stand_in(value)
    if value.__code__.co_kwonlyargcount:
        raise TypeError(f"{value.__name__} has keyword-only arguments")
    if value not in made:
        scope, cells = vars(builtins) | value.__globals__, tuple(CellType() for _ in value.__closure__ or ())
        twin = FunctionType(with_aliases(value.__code__), scope, value.__name__, value.__defaults__, cells)
        made[value] = numba.njit(
            twin, error_model="numpy", boundscheck=True, forceinline=True, pipeline_class=CheckedIntegers
        )
        scope.update({ALIASES.get(name, name): _jitted(scope[name], made) for name in _names(value) if name in scope})
        for cell, original in zip(cells, value.__closure__ or (), strict=True):
            cell.cell_contents = _jitted(_contents(original), made)
    return made[value]


@intrinsic
def _pointer(_: Any, span: Any) -> Any:
    pointer = numba.types.CPointer(numba.types.float64)
    return pointer(span), lambda context, builder, signature, values: builder.bitcast(
        builder.extract_value(values[0], 0), context.get_value_type(pointer)
    )


def _compile(function: Any) -> Any:
    def ask(question: Question) -> None:
        shape = question.count, question.dim
        x, v = numba.carray(_pointer(question.x), shape), numba.carray(_pointer(question.v), shape)
        try:
            answer = np.asarray(function(question.time, x, v))
        except Exception:
            return
        if answer.shape == shape:
            out = question.answer
            for i in range(shape[0]):
                for axis in range(shape[1]):
                    out[i * shape[1] + axis] = float(answer[i, axis])
            question.answered = True

    logging.getLogger("periapse.compute.jit").info("Compiling %s", function.__name__)
    with warnings.catch_warnings(action="ignore", category=numba.NumbaWarning):
        return numba.cfunc(numba.types.none(Question.numba_type))(ask)


def _complaint(error: Exception) -> str:
    """The one line that matters in Numba's pages, and where in the user's code it is about."""
    text = str(error)
    for pattern, plainer in _PLAINER.items():
        text = re.sub(pattern, plainer, text, flags=re.DOTALL)
    lines = (line.strip() for line in text.splitlines())
    line = next((line for line in lines if line and not line.startswith("Failed in")), type(error).__name__)
    places = ((Path(file), number) for file, number in re.findall(r'File "(.+)", line (\d+)', text))
    theirs = (f" ({file.name}, line {number})" for file, number in places if not {"numba", "compute"} & set(file.parts))
    return textwrap.shorten(line.rstrip(".:"), 160, placeholder=" ...") + next(theirs, "")


class _Keyed:
    """A function that equals any other with the same fingerprint."""

    def __init__(self, function: Any) -> None:
        self.function, self._key = function, _fingerprint(function, (), {})

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Keyed) and self._key == other._key


@functools.lru_cache(_MOST_KEPT)
def _code_for(keyed: _Keyed) -> Any:
    try:
        return _compile(_jitted(keyed.function, {}))
    except Exception as error:  # Numba has many ways to refuse, and Python can run the function in any case.
        return _complaint(error)


class Foreign(Kernel):
    """The kernel `ask(question)`, compiled on first use. It has no address if there is an `obstacle`."""

    def __init__(self, source: Callable[..., Any]) -> None:
        self.source = source
        self.needed_python = False
        """The compiled code has failed on a question that Python could answer."""

    @functools.cached_property
    def _compiled(self) -> Any:
        if not (_is_users(self.source) or is_jitted(self.source)):
            return f"it is a {type(self.source).__name__}, and not a plain function"
        try:
            return _code_for(_Keyed(self.source))
        except _HasUnit:
            return "it reads a quantity, which has a unit"
        except RecursionError:
            return "it calls too deep a chain of Python functions"

    @property
    def obstacle(self) -> str | None:
        """Why Numba cannot compile it."""
        return self._compiled if isinstance(self._compiled, str) else None

    def __reduce__(self) -> tuple[Any, ...]:
        return Foreign, (self.source,)
