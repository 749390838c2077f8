"""Arrays as kernels see them: a pointer and a length, with no reference counts and no negative indices.

`view` reads the same memory as lanes or vectors, so that `x[i]` is body i's position at one time or at all eight stages
of a step. Indices are checked when NUMBA_BOUNDSCHECK=1.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from periapse.compute.lanes import Real, add, broadcast, join, multiply, shape_of, value_type

Doubles = NDArray[np.float64]
Integers = NDArray[np.int64]

WORD = ir.IntType(64)
ADDRESS = ir.IntType(8).as_pointer()


class Span(types.Type):
    def __init__(self, item: Any) -> None:
        self.item = item
        super().__init__(f"Span_{item}")


@register_model(Span)
class _SpanModel(models.PrimitiveModel):
    """The data's address, and its size in 8-byte words."""

    def __init__(self, manager: Any, span: Span) -> None:
        super().__init__(manager, span, ir.LiteralStructType([ADDRESS, WORD]))


def _length(builder: Any, span: Span, value: Any) -> Any:
    width, dim = shape_of(span.item)
    return builder.udiv(builder.extract_value(value, 1), WORD(width * dim))


def _item_address(context: Any, builder: Any, span: Span, value: Any, index: Any) -> Any:
    if config.BOUNDSCHECK:
        with builder.if_then(builder.icmp_unsigned(">=", index, _length(builder, span, value)), likely=False):
            context.call_conv.return_user_exc(builder, IndexError, ("span index is out of bounds",))
    items = builder.bitcast(builder.extract_value(value, 0), context.get_value_type(span.item).as_pointer())
    return builder.gep(items, [index], inbounds=True)


@type_callable(len)
def _type_len(_: Any) -> Any:
    return lambda span: types.int64 if isinstance(span, Span) else None


@lower_builtin(len, Span)
def _len(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _length(builder, signature.args[0], values[0])


@type_callable(operator.getitem)
def _type_getitem(_: Any) -> Any:
    return lambda span, index: span.item(span, types.int64) if isinstance(span, Span) else None


@lower_builtin(operator.getitem, Span, types.Integer)
def _getitem(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_item_address(context, builder, signature.args[0], *values), align=8)


@type_callable(operator.setitem)
def _type_setitem(_: Any) -> Any:
    return lambda span, index, item: types.none(span, types.int64, span.item) if isinstance(span, Span) else None


@lower_builtin(operator.setitem, Span, types.Integer, types.Any)
def _setitem(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[2], _item_address(context, builder, signature.args[0], *values[:2]), align=8)
    return context.get_dummy_value()


@intrinsic(prefer_literal=True)
def view(_: Any, span: Any, width: Any, dim: Any) -> Any:
    """The same memory as items of `dim` components, each of `width` lanes. Both are constants."""
    wanted = Span(value_type(width.literal_value, dim.literal_value))
    return wanted(span, width, dim), lambda context, builder, signature, values: values[0]


@intrinsic
def transform(_: Any, columns: Any, span: Any, index: Any) -> Real:
    """A square matrix, given as a span of its columns, times the lanes of `span[index]` along each axis."""
    width, dim = shape_of(span.item)

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # Each lane is broadcast straight from memory, which is faster than shuffling it out of a register.
        item = builder.bitcast(_item_address(context, builder, span, *values[1:]), ir.DoubleType().as_pointer())
        sums: list[Any] = []
        for lane in range(width):
            column = builder.load(_item_address(context, builder, columns, values[0], WORD(lane)), align=8)
            factors = (builder.load(builder.gep(item, [WORD(axis * width + lane)])) for axis in range(dim))
            terms = [multiply(builder, column, broadcast(builder, factor, width)) for factor in factors]
            sums = [add(builder, *pair) for pair in zip(sums, terms, strict=True)] if sums else terms
        return join(builder, sums)

    return span.item(columns, span, types.int64), codegen


@intrinsic
def copy(_: Any, target: Any, source: Any) -> Any:
    """Fill `target` from the start of `source`, as far as both reach."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sizes = [builder.extract_value(value, 1) for value in values]
        size = builder.select(builder.icmp_unsigned("<", *sizes), *sizes)
        cgutils.raw_memmove(builder, *(builder.extract_value(value, 0) for value in values), size, 8)
        return context.get_dummy_value()

    return types.none(target, source), codegen
