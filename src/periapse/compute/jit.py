"""The one way to compile: `kernel` for what is reached by address, `inline` for the helpers inside it.

Each kernel compiles on first use and is cached on disk alone, so nothing is compiled once for each combination of
method and force. Kernels allocate nothing, raise nothing and run without the GIL.
"""

import ctypes
import functools
import hashlib
import inspect
import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.ccallback import CFunc
from numba.extending import intrinsic, register_jitable

from periapse.compute.spans import Doubles, Integers, Span

Function = TypeVar("Function", bound=Callable[..., Any])

# Python's error model would put a branch before every division.
_OPTIONS = {"error_model": "numpy", "_nrt": False}
_PLAIN = {int: types.int64, float: types.float64, Doubles: Span(types.float64), Integers: Span(types.int64)}
_C_TYPES: dict[type, Any] = {int: ctypes.c_int64, float: ctypes.c_double}


def numba_type(annotation: Any) -> Any:
    """How kernels see an argument or a field."""
    return types.int64 if annotation is Kernel else _PLAIN.get(annotation) or annotation.numba_type


def inline(function: Function) -> Function:
    """Let kernels call this function. It stays plain Python for everyone else."""
    register_jitable(forceinline=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    return function


@functools.cache
def _source_digest() -> bytes:
    """Of the engine and all below it, which is all that a kernel can call."""
    root = Path(__file__).parents[1]
    sources = sorted(path for path in root.rglob("*.py") if path.relative_to(root).parts[0] not in ("cli", "display"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()


class _PackageCache(FunctionCache):
    """Numba's cache, made stale by an edit anywhere in the engine: its own misses helpers in other files."""

    def __init__(self, function: Callable[..., None]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp(), _source_digest()
        self._cache_file = IndexDataCacheFile(self.cache_path, self._impl.filename_base, stamp)

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # Numba adds a pickle of the closure, which for a local helper differs at every start. The kernel's name and
        # the stamp already say all that the closure could.
        return sig, codegen.magic_tuple()


class _Announced(CFunc):
    def _compile_uncached(self) -> Any:
        logging.getLogger(__name__).info("Compiling %s", self.__qualname__)
        return super()._compile_uncached()  # type: ignore[misc]


class Kernel:
    """A compiled function of structs, ints and floats. Other kernels reach it by `call`, and may pass arrays too."""

    def __init__(self, function: Callable[..., None]) -> None:
        self._source = function
        self._kinds = [
            parameter.annotation for parameter in inspect.signature(function, eval_str=True).parameters.values()
        ]

    @functools.cached_property
    def _compiled(self) -> Any:
        if config.BOUNDSCHECK:
            self._source.__qualname__ += "_checked"
        arguments = tuple(map(numba_type, self._kinds))
        compiled: Any = _Announced(self._source, (arguments, types.none), {}, dict(_OPTIONS))
        with suppress(RuntimeError):  # No folder is writable, so every start compiles.
            compiled._cache = _PackageCache(self._source)
        compiled.compile()
        return compiled

    @functools.cached_property
    def address(self) -> int:
        return int(self._compiled.address)

    @functools.cached_property
    def function(self) -> Callable[..., None]:
        """The kernel as Python calls it."""
        arguments = (_C_TYPES[kind] if kind in _C_TYPES else ctypes.POINTER(kind) for kind in self._kinds)
        return ctypes.CFUNCTYPE(None, *arguments)(self.address)


def kernel(function: Callable[..., None]) -> Kernel:
    """Compile a module's function, on first use, for the types in its annotations."""
    return Kernel(function)


def specialised(builder: Callable[..., Callable[..., None]]) -> Callable[..., Kernel]:
    """Make a family of kernels from a function that takes constants, such as a width, and returns their code.

    The code must depend on those constants alone, because they are all that tells the members' caches apart. A
    constant may be one of the package's functions, which counts by its name.
    """

    @functools.cache
    @functools.wraps(builder)
    def member(*constants: Any) -> Kernel:
        function = builder(*constants)
        # The name keeps apart the members' cache files and their symbols.
        function.__qualname__ = "_".join(str(getattr(part, "__name__", part)) for part in (builder, *constants))
        return Kernel(function)

    return member


@intrinsic
def call(_: Any, address: Any, arguments: Any) -> Any:
    """Inside a kernel, call the kernel in a struct's field with a tuple of arguments."""

    def codegen(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        values = cgutils.unpack_tuple(builder, given[1])
        function = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(builder.inttoptr(given[0], function.as_pointer()), values)
        return context.get_dummy_value()

    return types.none(types.int64, arguments), codegen
