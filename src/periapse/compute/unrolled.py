"""Formulas over many terms, written as plain Python and compiled to straight-line code.

`unrolled` runs a formula once, at compile time, on values that record their arithmetic. So its loops, dictionaries and
recursion cost nothing, and neither do its terms that are plain 0 or 1.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import intrinsic

from periapse.compute.lanes import Vector, components, widest
from periapse.compute.spans import WORD, Span, item_address


class _Traced:
    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value

    def _emit(self, instruction: Any, other: _Traced | float) -> _Traced:
        operand = other.value if isinstance(other, _Traced) else self.value.type(float(other))
        return _Traced(self.builder, instruction(self.value, operand, flags=["contract", "nsz"]))

    def __add__(self, other: _Traced | float) -> _Traced:
        return self if other == 0 else self._emit(self.builder.fadd, other)

    def __mul__(self, other: _Traced | float) -> _Traced | float:
        return 0 if other == 0 else self if other == 1 else self._emit(self.builder.fmul, other)

    __radd__, __rmul__ = __add__, __mul__


class _Memory:
    """A span, as a formula sees it. Updating its items one by one keeps few values alive."""

    def __init__(self, context: Any, builder: Any, span: Span, value: Any, each: Any) -> None:
        self.context, self.builder, self.span, self.value, self.each = context, builder, span, value, each

    def _address(self, k: int) -> Any:
        return item_address(self.context, self.builder, self.span, self.value, WORD(k))

    def __getitem__(self, k: int) -> _Traced:
        item = self.builder.load(self._address(k), align=4)
        return _Traced(self.builder, *components(self.context, self.builder, item, self.span.item, self.each))

    def __setitem__(self, k: int, term: _Traced) -> None:
        (item,) = components(self.context, self.builder, term.value, self.each, self.span.item)
        self.builder.store(item, self._address(k), align=4)


def unrolled(formula: Callable[..., None]) -> Any:
    """Let kernels call a formula with one tuple of its arguments. It leaves its results in the first, a span.

    The others are spans, floats, lanes, vectors or tuples. It computes in lanes like the first's, or in float64.
    """

    @intrinsic
    def operation(_: Any, arguments: Any) -> Any:
        each = widest(arguments[0].item)

        def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            def traced(value: Any, kind: Any) -> Any:
                if isinstance(kind, Span):
                    return _Memory(context, builder, kind, value, each)
                if isinstance(kind, types.BaseTuple | Vector):
                    kinds = [kind.component] * kind.dim if isinstance(kind, Vector) else kind
                    return [traced(builder.extract_value(value, k), inner) for k, inner in enumerate(kinds)]
                return _Traced(builder, *components(context, builder, value, kind, each))

            formula(*traced(values[0], arguments))
            return context.get_dummy_value()

        return types.none(arguments), codegen

    return operation
