"""Values for kernels: SIMD `Lanes`, and a `Vector` in space whose components are floats or lanes.

Numba's auto-vectoriser gives up on most gravity loops. A `Lanes` value is an LLVM vector, so its arithmetic is vector
code on any CPU and nothing here names an instruction set. Operators broadcast a float to lanes and either to a vector,
so one formula serves any width and any dimension.

On lanes, a * b + c may fuse. Nothing else is rearranged, so compensated sums survive, and plain floats follow IEEE
arithmetic to the letter.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Real = Any
"""In a kernel's annotations: a float, lanes, or a vector of either."""

INDEX = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Lanes{width}")


class Vector(types.Type):
    def __init__(self, component: Any, dim: int) -> None:
        self.component, self.dim = component, dim
        super().__init__(f"Vector{dim}_{component}")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(ir.DoubleType(), lanes.width))


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        component = manager.lookup(vector.component).get_value_type()
        super().__init__(manager, vector, ir.ArrayType(component, vector.dim))


def value_type(width: int, dim: int) -> Any:
    """A float if both are 1, lanes if only `dim` is, and otherwise a vector."""
    component = Lanes(width) if width > 1 else types.float64
    return Vector(component, dim) if dim > 1 else component


def shape_of(given: Any) -> tuple[int, int]:
    """The width and the dimension of a Numba type."""
    if isinstance(given, Vector):
        return shape_of(given.component)[0], given.dim
    return (given.width if isinstance(given, Lanes) else 1), 1


def broadcast(builder: Any, value: Any, width: int) -> Any:
    if width == 1 or isinstance(value.type, ir.VectorType):
        return value
    first = builder.insert_element(ir.VectorType(value.type, width)(ir.Undefined), value, INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INDEX, width)(None))


def components(context: Any, builder: Any, value: Any, given: Any, wanted: Any) -> list[Any]:
    """The LLVM values along each axis of `value`, broadcast to the type `wanted`."""
    width, dim = shape_of(wanted)
    if isinstance(given, Vector):
        return [broadcast(builder, builder.extract_value(value, axis), width) for axis in range(dim)]
    if not isinstance(given, Lanes):
        value = context.cast(builder, value, given, types.float64)
    return [broadcast(builder, value, width)] * dim


def join(builder: Any, parts: list[Any]) -> Any:
    return cgutils.pack_array(builder, parts) if len(parts) > 1 else parts[0]


def _fusable(value: Any) -> list[str]:
    return ["contract"] if isinstance(value.type, ir.VectorType) else []


def add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b, flags=_fusable(a))


def multiply(builder: Any, a: Any, b: Any) -> Any:
    return builder.fmul(a, b, flags=_fusable(a))


def _subtract(builder: Any, a: Any, b: Any) -> Any:
    return builder.fsub(a, b, flags=_fusable(a))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        suffix = f"v{kind.count}f64" if isinstance(kind, ir.VectorType) else "f64"
        signature = ir.FunctionType(kind, [kind] * len(values))
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}"), values)

    return emit


def _widest(*given: Any) -> Any:
    widths, dims = zip(*map(shape_of, given), strict=True)
    return value_type(max(widths), max(dims))


def _elementwise(emit: Callable[..., Any]) -> Callable[..., Any]:
    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = [
            components(context, builder, value, given, signature.return_type)
            for value, given in zip(values, signature.args, strict=True)
        ]
        return join(builder, [emit(builder, *axis) for axis in zip(*operands, strict=True)])

    return codegen


def _define_operator(function: Any, emit: Callable[..., Any]) -> None:
    # Typed and lowered directly: an @overload would compile a function for each pair of operand types.
    def typer(a: Any, b: Any) -> Any:
        return _widest(a, b) if isinstance(a, Lanes | Vector) or isinstance(b, Lanes | Vector) else None

    type_callable(function)(lambda _: typer)
    for ours in (Lanes, Vector):
        for other in (Lanes, Vector, types.Number):
            lower_builtin(function, ours, other)(_elementwise(emit))
        lower_builtin(function, types.Number, ours)(_elementwise(emit))


for _function, _emit in {
    operator.add: add,
    operator.iadd: add,
    operator.sub: _subtract,
    operator.isub: _subtract,
    operator.mul: multiply,
    operator.imul: multiply,
    operator.truediv: lambda builder, a, b: builder.fdiv(a, b),
}.items():
    _define_operator(_function, _emit)


@intrinsic
def sqrt(_: Any, a: Real) -> Real:
    return _widest(a)(a), _elementwise(_llvm("sqrt"))


@intrinsic
def fma(_: Any, a: Real, b: Real, c: Real) -> Real:
    """a * b + c with one rounding."""
    return _widest(a, b, c)(a, b, c), _elementwise(_llvm("fma"))


@intrinsic
def maximum(_: Any, a: Real, b: Real) -> Real:
    """The larger, and `b` if either is NaN."""
    return _widest(a, b)(a, b), _elementwise(_larger)


@intrinsic(prefer_literal=True)
def splat(_: Any, value: Real, width: Any, dim: Any) -> Real:
    """`value` in every lane and along every axis. The width and the dimension are constants."""
    wanted = value_type(width.literal_value, dim.literal_value)

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return join(builder, components(context, builder, values[0], value, wanted))

    return wanted(value, width, dim), codegen


@intrinsic
def dot(_: Any, a: Real, b: Real) -> Real:
    both = _widest(a, b)

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right = components(context, builder, values[0], a, both), components(context, builder, values[1], b, both)
        result = multiply(builder, left[0], right[0])
        for p, q in zip(left[1:], right[1:], strict=True):
            result = add(builder, result, multiply(builder, p, q))
        return result

    return both.component(a, b), codegen


def _fold_lanes(builder: Any, value: Any, emit: Callable[..., Any]) -> Any:
    """Combine halves until one lane is left: the same order on every CPU."""
    while isinstance(value.type, ir.VectorType) and value.type.count > 1:
        half = value.type.count // 2
        masks = (ir.VectorType(INDEX, half)(list(range(start, start + half))) for start in (0, half))
        value = emit(builder, *(builder.shuffle_vector(value, value, mask) for mask in masks))
    return builder.extract_element(value, INDEX(0)) if isinstance(value.type, ir.VectorType) else value


@intrinsic
def total(_: Any, a: Real) -> Real:
    """The sum over the lanes, for each axis."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return join(
            builder, [_fold_lanes(builder, axis, add) for axis in components(context, builder, values[0], a, a)]
        )

    return value_type(1, shape_of(a)[1])(a), codegen


@intrinsic
def largest(_: Any, a: Real) -> Real:
    """The largest number in any lane along any axis. A NaN may go unnoticed."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result, *others = components(context, builder, values[0], a, a)
        for axis in others:
            result = _larger(builder, result, axis)
        return _fold_lanes(builder, result, _larger)

    return types.float64(a), codegen


@intrinsic
def rough_root(_: Any, a: Any, degree: Any) -> Any:
    """The root of a positive float to 6%, in a few cycles: a float's bits are nearly its logarithm."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word, real = ir.IntType(64), ir.DoubleType()
        one = builder.bitcast(real(1), word)
        logarithm = builder.sub(builder.bitcast(values[0], word), one)
        return builder.bitcast(builder.add(builder.sdiv(logarithm, values[1]), one), real)

    return types.float64(types.float64, types.int64), codegen
