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
from struct import Struct as Packer
from typing import Any, ClassVar, TypeVar

import numpy as np
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
)

from periapse.compute.jit import Kernel, inline, numba_type
from periapse.compute.spans import ADDRESS, WORD, Doubles, Integers, item_address

_CACHE_LINE = 64
_put_word, _put_span = Packer("q").pack_into, Packer("qq").pack_into


class Struct(ctypes.Structure):
    numba_type: ClassVar[Any]
    layout: ClassVar[dict[str, tuple[int, Any]]] = {}
    """Each field's offset and Numba type."""

    def allocate(self, **sizes: int) -> Doubles:
        """Give these `Doubles` fields zeros of these sizes, in order, in one block that is returned.

        The block starts on a cache line, so that no load of eight lanes straddles two.
        """
        size = sum(sizes.values())
        padded = np.zeros(size + _CACHE_LINE // 8)
        address = _address_of(padded)
        place = first = -address % _CACHE_LINE // 8
        held, offsets = self.__dict__, self.layout
        for name, length in sizes.items():
            _put_span(self, offsets[name][0], address + 8 * place, length)
            held[name] = padded[place : (place := place + length)]
        return padded[first:place]

    def lent(self, name: str) -> Doubles:
        """The array that a kernel has put in a `Doubles` field. Nothing here keeps its memory alive."""
        address, size = Packer("qq").unpack_from(self, self.layout[name][0])
        return np.frombuffer((ctypes.c_double * size).from_address(address))


def _address_of(array: Any) -> int:
    # Three times quicker than `array.ctypes.data`, and it refuses an array that is not contiguous.
    return ctypes.addressof(ctypes.c_char.from_buffer(array)) if array.size else 0


class _Reference:
    """A field that keeps its Python object alive, and puts its address where kernels look.

    It has no `__get__`, so reading finds the object straight in the instance.
    """

    def __init__(self, name: str, offset: int, kind: Any) -> None:
        self.name, self.offset, self.is_kernel = name, offset, kind is Kernel

    def __set__(self, owner: Struct, value: Any) -> None:
        _put_word(owner, self.offset, value.address if self.is_kernel else ctypes.addressof(value))
        owner.__dict__[self.name] = value


class _ArrayReference(_Reference):
    def __init__(self, name: str, offset: int, kind: Any) -> None:
        super().__init__(name, offset, kind)
        self.dtype = np.dtype(np.int64 if kind == Integers else np.float64)

    def __set__(self, owner: Struct, value: Any) -> None:
        if value.dtype != self.dtype:
            raise TypeError(f"{type(owner).__name__}.{self.name} takes {self.dtype}, not {value.dtype}")
        _put_span(owner, self.offset, _address_of(value), value.size)
        owner.__dict__[self.name] = value


AnyStruct = TypeVar("AnyStruct", bound=Struct)


def struct(cls: type[AnyStruct]) -> type[AnyStruct]:
    """Lay out a `Struct` from its annotations."""
    cls.numba_type = _StructType(cls)
    kinds = inspect.get_annotations(cls, locals={cls.__name__: cls}, eval_str=True)
    words = {float: ctypes.c_double, Doubles: ctypes.c_int64 * 2, Integers: ctypes.c_int64 * 2}
    cls._fields_ = [(name, words.get(kind, ctypes.c_int64)) for name, kind in kinds.items()]  # type: ignore[misc]
    cls.layout = dict(cls.layout)
    for name, kind in kinds.items():
        offset = getattr(cls, name).offset
        cls.layout[name] = offset, numba_type(kind)
        if kind not in (int, float):
            setattr(cls, name, (_ArrayReference if kind in (Doubles, Integers) else _Reference)(name, offset, kind))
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


@intrinsic
def struct_at(_: Any, words: Any, first: Any, like: Any) -> Any:
    """The struct, of the same kind as `like`, that starts at a word of an array. Its fields are ints and floats."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(item_address(context, builder, words, values[0], values[1], len(like.layout)), ADDRESS)

    return like(words, types.int64, like), codegen


@intrinsic
def _size(_: Any, like: Any) -> Any:
    return types.int64(like), lambda context, builder, signature, values: WORD(len(like.layout))


@inline
def nth(words: Doubles, k: int, like: Any) -> Any:
    """The k-th in an array of such structs."""
    return struct_at(words, k * _size(like), like)
