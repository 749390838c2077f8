"""Named memory that Python and kernels share.

    @struct
    class Spring(Struct):
        stiffness: float
        rest: Doubles

A field is an int, a float, a contiguous array (`Doubles`, `Integers`), a `Kernel` or another struct. Both sides read
and write it by name; a kernel sees an array as a span, and a struct that was never set as false. A subclass adds fields
after its parent's, so a kernel that knows only the parent can hand it on to one that knows the rest.
"""

import ctypes
import inspect
from typing import Any, ClassVar, TypeVar

import numpy as np
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
)
from numpy.typing import NDArray

from periapse.compute.jit import Kernel
from periapse.compute.spans import ADDRESS, WORD, Doubles, Integers, Span

_CACHE_LINE = 64


class Struct(ctypes.Structure):
    numba_type: ClassVar[Any]
    layout: ClassVar[dict[str, tuple[int, Any]]] = {}
    """Each field's offset and Numba type."""


def _array_address(array: NDArray[Any]) -> int:
    # Three times quicker than `array.ctypes.data`, and it refuses an array that is not contiguous.
    return ctypes.addressof(ctypes.c_char.from_buffer(array.data)) if array.size else 0


def aligned_zeros(size: int) -> Doubles:
    """Zeros that start on a cache line, so that no load of eight lanes straddles two."""
    padded = np.zeros(size + _CACHE_LINE // 8)
    start = -_array_address(padded) % _CACHE_LINE // 8
    return padded[start : start + size]


def _reference(name: str, kind: Any) -> property:
    """A field that keeps its Python object alive, and its address where kernels look."""
    address, size = f"{name}_address", f"{name}_size"
    dtype = np.dtype(np.int64 if kind == Integers else np.float64)

    def hold_array(self: Struct, array: NDArray[Any]) -> None:
        if array.dtype != dtype:
            raise TypeError(f"{type(self).__name__}.{name} takes {dtype}, not {array.dtype}")
        setattr(self, address, _array_address(array))
        setattr(self, size, array.size)
        self.__dict__[name] = array

    def hold(self: Struct, value: Any) -> None:
        setattr(self, address, value.address if kind is Kernel else ctypes.addressof(value))
        self.__dict__[name] = value

    return property(lambda self: self.__dict__.get(name), hold_array if kind in (Doubles, Integers) else hold)


AnyStruct = TypeVar("AnyStruct", bound=Struct)


def struct(cls: type[AnyStruct]) -> type[AnyStruct]:
    """Lay out a `Struct` from its annotations."""
    cls.numba_type = _StructType(cls)
    fields: list[tuple[str, Any]] = []
    places = {}
    for name, kind in inspect.get_annotations(cls, locals={cls.__name__: cls}, eval_str=True).items():
        if kind in (int, float):
            fields.append((name, ctypes.c_int64 if kind is int else ctypes.c_double))
            places[name] = name, types.int64 if kind is int else types.float64
            continue
        setattr(cls, name, _reference(name, kind))
        fields.append((f"{name}_address", ctypes.c_int64))
        if kind in (Doubles, Integers):
            fields.append((f"{name}_size", ctypes.c_int64))
            places[name] = f"{name}_address", Span(types.int64 if kind == Integers else types.float64)
        else:
            places[name] = f"{name}_address", types.int64 if kind is Kernel else kind.numba_type
    cls._fields_ = fields
    cls.layout = cls.layout | {name: (getattr(cls, first).offset, held) for name, (first, held) in places.items()}
    return cls


class _StructType(types.Type):
    """A pointer to a struct. It holds only the class's name, because the cache pickles it."""

    classes: ClassVar[dict[str, type[Struct]]] = {}

    def __init__(self, cls: type[Struct]) -> None:
        super().__init__(f"{cls.__module__}.{cls.__qualname__}")
        self.classes[self.name] = cls

    @property
    def layout(self) -> dict[str, tuple[int, Any]]:
        return self.classes[self.name].layout


@register_model(_StructType)
class _StructModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _StructType) -> None:
        super().__init__(manager, kind, ADDRESS)


@infer_getattr
class _Fields(AttributeTemplate):
    key = _StructType

    def generic_resolve(self, kind: _StructType, name: str) -> Any:
        return kind.layout[name][1] if name in kind.layout else None


def _field_address(context: Any, builder: Any, kind: _StructType, value: Any, name: str) -> Any:
    offset, held = kind.layout[name]
    return builder.bitcast(builder.gep(value, [WORD(offset)]), context.get_value_type(held).as_pointer())


@lower_getattr_generic(_StructType)
def _read(context: Any, builder: Any, kind: _StructType, value: Any, name: str) -> Any:
    return builder.load(_field_address(context, builder, kind, value, name))


@lower_setattr_generic(_StructType)
def _write(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    kind, given = signature.args
    value = context.cast(builder, values[1], given, kind.layout[name][1])
    builder.store(value, _field_address(context, builder, kind, values[0], name))


@type_callable(bool)
def _type_is_set(_: Any) -> Any:
    return lambda kind: types.boolean if isinstance(kind, _StructType) else None


@lower_builtin(bool, _StructType)
def _is_set(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.icmp_unsigned("!=", values[0], ADDRESS(None))
