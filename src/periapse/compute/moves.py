"""Between lanes and memory that is not laid out in lanes."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from periapse.compute.jit import inline
from periapse.compute.lanes import (
    ELEMENTS,
    INDEX,
    Lanes,
    Real,
    as_float64,
    axes,
    bits_of,
    components,
    dot,
    join,
    shape_of,
    sqrt,
    value_type,
    vector,
)
from periapse.compute.spans import WORD, Doubles, item_address

_SEGMENT = 128
"""Bits. Shuffles are cheapest when they stay within pieces of this size."""


def _run_address(context: Any, builder: Any, span: Any, value: Any, index: Any, count: int) -> Any:
    run = ir.VectorType(ELEMENTS[bits_of(span.item)], count)
    return builder.bitcast(item_address(context, builder, span, value, index, count), run.as_pointer())


@intrinsic(prefer_literal=True)
def load(_: Any, span: Any, index: Any, width: Any) -> Real:
    """`width` floats in a row, from any index."""
    lanes = Lanes(width.literal_value, bits_of(span.item))

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_run_address(context, builder, span, values[0], values[1], lanes.width), align=4)

    return lanes(span, types.int64, width), codegen


@intrinsic
def store(_: Any, span: Any, index: Any, lanes: Real) -> Any:
    """The reverse of `load`, which rounds to the span's precision."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (value,) = components(context, builder, values[2], lanes, Lanes(lanes.width, bits_of(span.item)))
        builder.store(value, _run_address(context, builder, span, values[0], values[1], lanes.width), align=4)
        return context.get_dummy_value()

    return types.none(span, types.int64, lanes), codegen


@intrinsic(prefer_literal=True)
def across(_: Any, span: Any, first: Any, end: Any, width: Any) -> Real:
    """The floats or vectors from `first` on, one in each lane. The last before `end` fills any lanes left over."""
    wanted = value_type(width.literal_value, shape_of(span.item)[1])

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        last = builder.sub(values[2], WORD(1))
        result = [ir.VectorType(ELEMENTS[64], width.literal_value)(ir.Undefined)] * shape_of(wanted)[1]
        for k in range(width.literal_value):
            index = builder.add(values[1], WORD(k))
            index = builder.select(builder.icmp_signed("<", index, last), index, last)
            item = builder.load(item_address(context, builder, span, values[0], index), align=8)
            parts = components(context, builder, item, span.item, span.item)
            result = [builder.insert_element(*pair, INDEX(k)) for pair in zip(result, parts, strict=True)]
        return join(builder, result)

    return wanted(span, types.int64, types.int64, width), codegen


@intrinsic
def lane(_: Any, a: Real, k: Any) -> Real:
    """The float or vector in one lane."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = components(context, builder, values[0], a, a)
        return join(builder, [as_float64(builder, builder.extract_element(part, values[1])) for part in parts])

    return value_type(1, shape_of(a)[1])(a, types.int64), codegen


@intrinsic
def rotated(_: Any, a: Real) -> Real:
    """Each lane takes the next one's value, and the last takes the first's."""
    width = shape_of(a)[0]

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = ir.VectorType(INDEX, width)([*range(1, width), 0])
        parts = components(context, builder, values[0], a, a)
        return join(builder, [builder.shuffle_vector(part, part, places) for part in parts])

    return a(a), codegen


def _running_sum(direction: int) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        width, sums = shape_of(signature.args[0])[0], []
        for axis in components(context, builder, values[0], signature.args[0], signature.args[0]):
            for shift in (direction << k for k in range(width.bit_length() - 1)):
                places = [k - shift if 0 <= k - shift < width else width for k in range(width)]
                shifted = builder.shuffle_vector(axis, axis.type(None), ir.VectorType(INDEX, width)(places))
                axis = builder.fadd(axis, shifted)
            sums.append(axis)
        return join(builder, sums)

    return codegen


@intrinsic
def sums_to(_: Any, a: Real) -> Real:
    """In each lane, the sum of it and those before it."""
    return a(a), _running_sum(1)


@intrinsic
def sums_from(_: Any, a: Real) -> Real:
    """In each lane, the sum of it and those after it."""
    return a(a), _running_sum(-1)


def _joined(builder: Any, pieces: list[Any]) -> Any:
    while len(pieces) > 1:
        both = ir.VectorType(INDEX, 2 * pieces[0].type.count)
        pairs = zip(pieces[::2], pieces[1::2], strict=True)
        pieces = [builder.shuffle_vector(*pair, both(list(range(both.count)))) for pair in pairs]
    return pieces[0]


def _transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """Each row is one segment long. Rows are joined side by side, and then interleaved within their segments."""
    size, width = rows[0].type.count, len(rows)
    block = [_joined(builder, rows[k::size]) for k in range(size)]
    low = [k - k % size + k % size // 2 + k % 2 * width for k in range(width)]
    masks = [ir.VectorType(INDEX, width)([k + shift for k in low]) for shift in (0, size // 2)]
    for _ in range(size.bit_length() - 1):
        block = [builder.shuffle_vector(*block[k :: size // 2], mask) for k in range(size // 2) for mask in masks]
    return block


@intrinsic(prefer_literal=True)
def gather(_: Any, table: Any, stride: Any, columns: Any, rows: Any, first: Any, width: Any) -> Any:
    """The first `columns` of a table's `rows[first:first + width]`, as a tuple with the lanes of each column.

    `rows` is `narrow`. It reads up to a multiple of four columns.
    """
    bits, count = bits_of(table.item), columns.literal_value
    result = types.UniTuple(Lanes(width.literal_value, bits), count)

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = (builder.add(values[4], WORD(k)) for k in range(width.literal_value))
        chosen = (builder.load(item_address(context, builder, rows, values[3], place)) for place in places)
        starts, size, found = [builder.mul(builder.zext(row, WORD), values[1]) for row in chosen], _SEGMENT // bits, []
        for column in range(0, count, size):
            indices = (builder.add(start, WORD(column)) for start in starts)
            addresses = (_run_address(context, builder, table, values[0], index, size) for index in indices)
            found += _transposed(builder, [builder.load(address, align=4) for address in addresses])
        return context.make_tuple(builder, result, found[:count])

    return result(table, types.int64, columns, rows, types.int64, width), codegen


@inline
def fetch(array: Doubles, i: int, dim: int) -> Real:
    """Row i as a vector in 3D, for code that is compiled once for both dimensions."""
    return vector(array[i * dim], array[i * dim + 1], array[i * dim + 2] if dim == 3 else 0.0)


@inline
def put(array: Doubles, i: int, dim: int, value: Real) -> None:
    array[i * dim], array[i * dim + 1], z = axes(value)
    if dim == 3:
        array[i * dim + 2] = z


@inline
def size_of(value: Real) -> float:
    return float(sqrt(dot(value, value)))
