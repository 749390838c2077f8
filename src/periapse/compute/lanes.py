"""Values for kernels: SIMD `Lanes`, and a `Vector` in space whose components are floats or lanes.

Numba's auto-vectoriser gives up on most gravity loops. A `Lanes` value is an LLVM vector, so its arithmetic is vector
code on any CPU and nothing here names an instruction. Operators broadcast a float to lanes and either to a vector,
so one formula serves any width and any dimension. Lanes hold float64 or float32, and a float takes their precision.

On lanes, a * b + c may fuse. Nothing else is rearranged, so compensated sums survive, and plain floats follow IEEE
arithmetic to the letter.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Real = Any
"""In a kernel's annotations: a float, lanes, or a vector of either."""

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
REGISTER = 512 if "+avx512f" in _FEATURES.split(",") else 256
"""Bits that are best worked on at once by the CPU that Numba compiles for. Its cache tells such CPUs apart."""

INDEX = ir.IntType(32)
ELEMENTS = {32: ir.FloatType(), 64: ir.DoubleType()}
_FLOATS = {32: types.float32, 64: types.float64}


class Lanes(types.Type):
    def __init__(self, width: int, bits: int) -> None:
        self.width, self.bits = width, bits
        super().__init__(f"Lanes{width}x{bits}")


class Vector(types.Type):
    def __init__(self, component: Any, dim: int) -> None:
        self.component, self.dim = component, dim
        super().__init__(f"Vector{dim}_{component}")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(ELEMENTS[lanes.bits], lanes.width))


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        component = manager.lookup(vector.component).get_value_type()
        super().__init__(manager, vector, ir.ArrayType(component, vector.dim))


def value_type(width: int, dim: int, bits: int = 64) -> Any:
    """A float if both are 1, lanes if only `dim` is, and otherwise a vector."""
    component = Lanes(width, bits) if width > 1 else _FLOATS[bits]
    return Vector(component, dim) if dim > 1 else component


def shape_of(given: Any) -> tuple[int, int]:
    """The width and the dimension of a Numba type."""
    if isinstance(given, Vector):
        return shape_of(given.component)[0], given.dim
    return (given.width if isinstance(given, Lanes) else 1), 1


def bits_of(given: Any) -> int:
    if isinstance(given, Vector):
        return bits_of(given.component)
    return given.bits if isinstance(given, Lanes) else 32 if given in (types.float32, types.uint32) else 64


def broadcast(builder: Any, value: Any, width: int) -> Any:
    if width == 1 or isinstance(value.type, ir.VectorType):
        return value
    first = builder.insert_element(ir.VectorType(value.type, width)(ir.Undefined), value, INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INDEX, width)(None))


def components(context: Any, builder: Any, value: Any, given: Any, wanted: Any) -> list[Any]:
    """The LLVM values along each axis of `value`, broadcast to the type `wanted`."""
    width, dim = shape_of(wanted)
    if isinstance(given, Vector):
        each = value_type(width, 1, bits_of(wanted))
        parts = (builder.extract_value(value, axis) for axis in range(dim))
        return [components(context, builder, part, given.component, each)[0] for part in parts]
    if not isinstance(given, Lanes):
        value = context.cast(builder, value, given, _FLOATS[bits_of(wanted)])
    elif given.bits != bits_of(wanted):
        value = (builder.fptrunc if given.bits == 64 else builder.fpext)(
            value, ir.VectorType(ELEMENTS[bits_of(wanted)], width)
        )
    return [broadcast(builder, value, width)] * dim


def join(builder: Any, parts: list[Any]) -> Any:
    return cgutils.pack_array(builder, parts) if len(parts) > 1 else parts[0]


def _fusable(value: Any) -> list[str]:
    return ["contract"] if isinstance(value.type, ir.VectorType) else []


def add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b, flags=_fusable(a))


def multiply(builder: Any, a: Any, b: Any) -> Any:
    return builder.fmul(a, b, flags=_fusable(a))


def subtract(builder: Any, a: Any, b: Any) -> Any:
    return builder.fsub(a, b, flags=_fusable(a))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _llvm(name: str, *flags: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        lanes = isinstance(kind, ir.VectorType)
        suffix = f"v{kind.count}{kind.element.intrinsic_name}" if lanes else kind.intrinsic_name
        signature = ir.FunctionType(kind, [kind] * len(values))
        function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
        return builder.call(function, values, fastmath=flags)

    return emit


def widest(*given: Any) -> Any:
    """The type that these broadcast to."""
    widths, dims = zip(*map(shape_of, given), strict=True)
    in_lanes = (bits_of(one) for one, width in zip(given, widths, strict=True) if width > 1)
    return value_type(max(widths), max(dims), max(in_lanes, default=64))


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
        return widest(a, b) if isinstance(a, Lanes | Vector) or isinstance(b, Lanes | Vector) else None

    type_callable(function)(lambda _: typer)
    for ours in (Lanes, Vector):
        for other in (Lanes, Vector, types.Number):
            lower_builtin(function, ours, other)(_elementwise(emit))
        lower_builtin(function, types.Number, ours)(_elementwise(emit))


for _function, _emit in {
    operator.add: add,
    operator.iadd: add,
    operator.sub: subtract,
    operator.isub: subtract,
    operator.mul: multiply,
    operator.imul: multiply,
    operator.truediv: lambda builder, a, b: builder.fdiv(a, b),
}.items():
    _define_operator(_function, _emit)


@intrinsic
def sqrt(_: Any, a: Real) -> Real:
    return widest(a)(a), _elementwise(_llvm("sqrt"))


@intrinsic
def log(_: Any, a: Real) -> Real:
    return widest(a)(a), _elementwise(_llvm("log"))


@intrinsic
def if_positive(_: Any, test: Real, a: Real, b: Real) -> Real:
    """`a` where `test` is above 0, and `b` elsewhere, for floats and lanes alike."""

    def emit(builder: Any, sign: Any, one: Any, other: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", sign, sign.type(None)), one, other)

    return widest(test, a, b)(test, a, b), _elementwise(emit)


@intrinsic
def absolute(_: Any, a: Real) -> Real:
    return widest(a)(a), _elementwise(_llvm("fabs"))


@intrinsic
def fma(_: Any, a: Real, b: Real, c: Real) -> Real:
    """a * b + c with one rounding."""
    return widest(a, b, c)(a, b, c), _elementwise(_llvm("fma"))


@intrinsic
def maximum(_: Any, a: Real, b: Real) -> Real:
    """The larger, and `b` if either is NaN."""
    return widest(a, b)(a, b), _elementwise(_larger)


@intrinsic
def minimum(_: Any, a: Real, b: Real) -> Real:
    """The smaller, and `b` if either is NaN."""
    return widest(a, b)(a, b), _elementwise(_smaller)


@intrinsic
def inverse_root(_: Any, a: Real) -> Real:
    """1 / √a. In float32 it may be the CPU's estimate and one Newton step, good to 22 bits, which gives NaN for 0."""
    flags = ("afn", "arcp", "contract", "ninf", "reassoc", "nsz") if bits_of(widest(a)) == 32 else ()

    def emit(builder: Any, value: Any) -> Any:
        return builder.fdiv(value.type(1.0), _llvm("sqrt", *flags)(builder, value), flags=flags)

    return widest(a)(a), _elementwise(emit)


@intrinsic(prefer_literal=True)
def rounded(_: Any, a: Real, bits: Any) -> Real:
    """The same lanes as float32 or float64."""
    return value_type(*shape_of(a), bits.literal_value)(a, bits), _first_operand


def _first_operand(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return join(builder, components(context, builder, values[0], signature.args[0], signature.return_type))


@intrinsic
def vector(_: Any, x: Real, y: Real, z: Real) -> Real:
    each = widest(x, y, z)

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = zip(values, signature.args, strict=True)
        return join(builder, [components(context, builder, value, kind, each)[0] for value, kind in given])

    return Vector(each, 3)(x, y, z), codegen


@intrinsic
def axes(_: Any, a: Real) -> Any:
    """A vector's components, as a tuple."""
    return types.UniTuple(a.component, a.dim)(a), lambda context, builder, signature, values: values[0]


@intrinsic(prefer_literal=True)
def resized(_: Any, a: Real, dim: Any) -> Real:
    """A vector cut to this constant dimension, or padded to it with zeros."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = components(context, builder, values[0], a, a)
        return join(builder, [*parts, *[parts[0].type(None)] * dim.literal_value][: dim.literal_value])

    return Vector(a.component, dim.literal_value)(a, dim), codegen


@intrinsic(prefer_literal=True)
def splat(_: Any, value: Real, width: Any, dim: Any) -> Real:
    """`value` in every lane and along every axis. The width and the dimension are constants."""
    return value_type(width.literal_value, dim.literal_value)(value, width, dim), _first_operand


@intrinsic
def dot(_: Any, a: Real, b: Real) -> Real:
    both = widest(a, b)

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right = components(context, builder, values[0], a, both), components(context, builder, values[1], b, both)
        result = multiply(builder, left[0], right[0])
        for p, q in zip(left[1:], right[1:], strict=True):
            result = add(builder, result, multiply(builder, p, q))
        return result

    return both.component(a, b), codegen


@intrinsic
def squared(_: Any, a: Real, extra: Real) -> Real:
    """extra + a·a, summed in that order, so that a further component of 0 changes no bit."""
    both = widest(a, extra)

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (result,) = components(context, builder, values[1], extra, both.component)
        for axis in components(context, builder, values[0], a, both):
            result = add(builder, result, multiply(builder, axis, axis))
        return result

    return both.component(a, extra), codegen


def as_float64(builder: Any, value: Any) -> Any:
    return value if value.type == ELEMENTS[64] else builder.fpext(value, ELEMENTS[64])


def fold_lanes(builder: Any, value: Any, emit: Callable[..., Any]) -> Any:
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
        sums = (fold_lanes(builder, axis, add) for axis in components(context, builder, values[0], a, a))
        return join(builder, [as_float64(builder, each) for each in sums])

    return value_type(1, shape_of(a)[1])(a), codegen


@intrinsic
def largest(_: Any, a: Real) -> Real:
    """The largest number in any lane along any axis. A NaN may go unnoticed."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result, *others = components(context, builder, values[0], a, a)
        for axis in others:
            result = _larger(builder, result, axis)
        return as_float64(builder, fold_lanes(builder, result, _larger))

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
