"""Choices lane by lane. A mask is an int whose bit k speaks for lane k, so `&`, `|` and `if` work on it."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from periapse.compute.jit import inline
from periapse.compute.lanes import INDEX, Real, components, join, shape_of, widest
from periapse.compute.spans import WORD, item_address


@intrinsic
def exceeds(_: Any, a: Real, b: Real) -> Any:
    """The lanes in which a > b, or either is NaN."""
    both = widest(a, b)

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (left,), (right,) = (components(context, builder, *given, both) for given in zip(values, (a, b), strict=True))
        return builder.zext(builder.bitcast(builder.fcmp_unordered(">", left, right), ir.IntType(both.width)), WORD)

    return types.int64(a, b), codegen


@intrinsic
def where(_: Any, mask: Any, a: Real, b: Real) -> Real:
    """`a` in the lanes of the mask, and `b` in the others."""
    both = widest(a, b)
    width = shape_of(both)[0]

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        chosen = builder.bitcast(builder.trunc(values[0], ir.IntType(width)), ir.VectorType(ir.IntType(1), width))
        left, right = (components(context, builder, *given, both) for given in zip(values[1:], (a, b), strict=True))
        return join(builder, [builder.select(chosen, *pair) for pair in zip(left, right, strict=True)])

    return both(types.int64, a, b), codegen


@inline
def first_lanes(count: int) -> int:
    """The mask of this many leading lanes, or of all."""
    return (1 << min(count, 32)) - 1


@intrinsic
def append_where(_: Any, target: Any, count: Any, mask: Any, source: Any, first: Any) -> Any:
    """Append to `target[:count]` those of the eight ints from `source[first]` on that the mask picks.

    Both are `narrow`. It returns the new count, and writes eight ints whatever the mask.
    """

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        ints, places = ir.VectorType(INDEX, 8), ir.VectorType(ir.IntType(8), 8)
        picks = bytearray(k for m in range(256) for k in sorted(range(8), key=lambda k: not m >> k & 1))
        table = context.insert_unique_const(builder.module, ".picks", cgutils.make_bytearray(picks))
        row = builder.gep(builder.bitcast(table, places.as_pointer()), [values[2]])
        order = builder.zext(builder.load(row, align=1), ints)
        start = item_address(context, builder, source, values[3], values[4], 8)
        given, picked = builder.load(builder.bitcast(start, ints.as_pointer()), align=4), ints(ir.Undefined)
        for k in map(INDEX, range(8)):  # LLVM makes this one permutation.
            picked = builder.insert_element(
                picked, builder.extract_element(given, builder.extract_element(order, k)), k
            )
        end = item_address(context, builder, target, values[0], values[1], 8)
        builder.store(picked, builder.bitcast(end, ints.as_pointer()), align=4)
        return builder.add(values[1], builder.ctpop(values[2]))

    return types.int64(target, types.int64, types.int64, source, types.int64), codegen


@intrinsic
def lowest(_: Any, mask: Any) -> Any:
    """The first lane of a mask that is not empty."""
    return types.int64(types.int64), lambda context, builder, signature, values: builder.cttz(
        values[0], ir.IntType(1)(1)
    )
