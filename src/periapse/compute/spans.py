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

from periapse.compute.lanes import Real, add, bits_of, broadcast, join, multiply, shape_of, value_type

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
    return builder.udiv(builder.mul(builder.extract_value(value, 1), WORD(64 // bits_of(span.item))), WORD(width * dim))


def item_address(context: Any, builder: Any, span: Span, value: Any, index: Any, reach: int = 1) -> Any:
    """Where an item is, for an access to `reach` items from there."""
    if config.BOUNDSCHECK:
        ends = index, builder.add(index, WORD(reach - 1))
        outside = (builder.icmp_unsigned(">=", end, _length(builder, span, value)) for end in ends)
        with builder.if_then(builder.or_(*outside), likely=False):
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
    return builder.load(item_address(context, builder, signature.args[0], *values), align=4)


@type_callable(operator.setitem)
def _type_setitem(_: Any) -> Any:
    return lambda span, index, item: types.none(span, types.int64, span.item) if isinstance(span, Span) else None


@lower_builtin(operator.setitem, Span, types.Integer, types.Any)
def _setitem(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[2], item_address(context, builder, signature.args[0], *values[:2]), align=4)
    return context.get_dummy_value()


@intrinsic(prefer_literal=True)
def view(_: Any, span: Any, width: Any, dim: Any) -> Any:
    """The same memory as items of `dim` components, each of `width` lanes. Both are constants."""
    wanted = Span(value_type(width.literal_value, dim.literal_value))
    return wanted(span, width, dim), lambda context, builder, signature, values: values[0]


@intrinsic(prefer_literal=True)
def view_in(_: Any, span: Any, width: Any, dim: Any, bits: Any) -> Any:
    """A `view` in float32 or float64."""
    wanted = Span(value_type(width.literal_value, dim.literal_value, bits.literal_value))
    return wanted(span, width, dim, bits), lambda context, builder, signature, values: values[0]


@intrinsic
def narrow(_: Any, span: Any) -> Any:
    """The same memory as twice as many ints, of 32 bits and with no sign."""
    return Span(types.uint32)(span), lambda context, builder, signature, values: values[0]


@intrinsic
def part(_: Any, span: Any, k: Any, parts: Any) -> Any:
    """The k-th of so many equal parts of an array."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        size = builder.udiv(builder.extract_value(values[0], 1), values[2])
        start = builder.gep(builder.extract_value(values[0], 0), [builder.mul(builder.mul(size, values[1]), WORD(8))])
        return builder.insert_value(builder.insert_value(values[0], start, 0), size, 1)

    return span(span, types.int64, types.int64), codegen


@intrinsic
def piece(_: Any, span: Any, first: Any, size: Any) -> Any:
    """This many floats of an array, from the first given."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        with builder.if_then(builder.icmp_signed("!=", values[2], WORD(0))):  # Only for the check of the bounds.
            for index in (values[1], builder.sub(builder.add(values[1], values[2]), WORD(1))):
                item_address(context, builder, span, values[0], index)
        start = builder.gep(builder.extract_value(values[0], 0), [builder.mul(values[1], WORD(8))])
        return builder.insert_value(builder.insert_value(values[0], start, 0), values[2], 1)

    return span(span, types.int64, types.int64), codegen


@intrinsic
def transform(_: Any, columns: Any, span: Any, index: Any) -> Real:
    """A square matrix, given as a span of its columns, times the lanes of `span[index]` along each axis."""
    width, dim = shape_of(span.item)

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # Each lane is broadcast straight from memory, which is faster than shuffling it out of a register.
        item = builder.bitcast(item_address(context, builder, span, *values[1:]), ir.DoubleType().as_pointer())
        sums: list[Any] = []
        for lane in range(width):
            column = builder.load(item_address(context, builder, columns, values[0], WORD(lane)), align=8)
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
