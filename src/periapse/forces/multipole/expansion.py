"""Cartesian Taylor expansions of softened gravity (Dehnen 2002), to any order, over multi-indices k = (i, j, l).

With ψ = Σ G m / r, so that the acceleration is ∇ψ, a cell with centre c and radius s has

    the moments  Q_k = Σ G m ((c - x) / s)^k / k!   for |k| < order, of which the dipole is 0, and
    the field    F_k = s^(|k| - 1) ∂^k ψ(c)         for 0 < |k| <= order, and F_0 = ψ(c).

The powers of s keep each term near the size of a mass or of an acceleration, within the range of float32. Two cells
use the same terms on each other, so their forces are equal and opposite. A field starts with ψ and the acceleration.
"""

import functools
from collections.abc import Callable, Sequence
from itertools import accumulate, product
from math import prod
from operator import mul
from typing import Any, NamedTuple

from periapse.compute.unrolled import unrolled

Index = tuple[int, ...]
Series = dict[Index, Any]
Terms = Any
_ZERO = (0, 0, 0)


def _moved(k: Index, axis: int, by: int) -> Index:
    return tuple(n + by * (i == axis) for i, n in enumerate(k))


def _powers(x: Any, first: Any, count: int) -> list[Any]:
    return list(accumulate([x] * count, mul, initial=first))


def _shifted(series: Series, d: Sequence[Any], order: int, way: int) -> Callable[[Index], Any]:
    """The terms about a centre moved by d, an axis at a time. Moments draw on lower terms, a field on higher ones."""
    taylor = [list(accumulate((x * (1 / j) for j in range(1, order + 1)), mul, initial=1)) for x in d]

    @functools.cache
    def term(k: Index, axis: int = 0) -> Any:
        if axis == 3:
            return series.get(k, 0)
        reach = k[axis] if way < 0 else order - sum(k)
        return sum(term(_moved(k, axis, way * j), axis + 1) * taylor[axis][j] for j in range(reach + 1))

    return term


def _derivatives(u: Sequence[Any]) -> Callable[[Index], Any]:
    """r^(|k| + 1) ∂^k (1 / r) at u = d / r, by the recursion of McMurchie and Davidson. It holds with softening."""

    @functools.cache
    def derivative(k: Index, n: int = 0) -> Any:
        if k == _ZERO:
            return prod(range(-1, -2 * n, -2))
        axis = min((i for i in range(3) if k[i]), key=k.__getitem__)
        lower = (k[axis] - 1) * derivative(_moved(k, axis, -2), n + 1) if k[axis] > 1 else 0
        return u[axis] * derivative(_moved(k, axis, -1), n + 1) + lower

    return derivative


class Expansion(NamedTuple):
    """The counts of terms, and the formulas below as kernels call them."""

    moments: int
    stride: int
    """Of a table of moments."""
    fields: int
    add_body: Any
    add_child: Any
    add_source: Any
    shift_field: Any
    evaluate: Any
    """It gives ψ and the acceleration."""


@functools.cache
def expansion(order: int) -> Expansion:
    fields = sorted((k for k in product(range(order, -1, -1), repeat=3) if sum(k) <= order), key=sum)
    moments = [k for k in fields if sum(k) != 1 and sum(k) < order]

    def add_body(sums: Terms, gm: Any, d: Terms) -> None:
        """To a cell's moments. The body is d radii short of the centre."""
        term = _shifted({_ZERO: gm}, d, order, -1)
        for place, k in enumerate(moments):
            sums[place] += term(k)

    def add_child(sums: Terms, child: Terms, ratio: Any, d: Terms) -> None:
        """To a cell's moments. The child's radius is `ratio`, and its centre d short, in the cell's radii."""
        scale = _powers(ratio, 1, order)
        term = _shifted({k: child[place] * scale[sum(k)] for place, k in enumerate(moments)}, d, order, -1)
        for place, k in enumerate(moments):
            sums[place] += term(k)

    def add_source(sums: Terms, source: Terms, u: Terms, inverse: Any, its_radius: Any, radius: Any) -> None:
        """To a cell's field. Its centre is u / `inverse` from that of the source, whose moments are given."""
        derivative, inward = _derivatives(u), _powers(its_radius * inverse, 1, order)
        outward = [inverse, *_powers(radius * inverse, inverse * inverse, order)]
        scaled = {m: source[place] * inward[sum(m)] for place, m in enumerate(moments)}
        for place, k in reversed(list(enumerate(fields))):
            pairs = ((tuple(map(sum, zip(k, m, strict=True))), q) for m, q in scaled.items())
            sums[place] += outward[sum(k)] * sum(q * derivative(n) for n, q in pairs if sum(n) <= order)

    def shift(wanted: list[Index], result: Terms, field: Terms, radius: Any, d: Terms, ratio: Any = 1) -> None:
        """A field about the point d, for a radius of `ratio`. Both are in units of the field's own radius."""
        term = _shifted({k: field[place] for place, k in enumerate(fields) if place}, d, order, 1)
        scale = _powers(ratio, 1, order)
        for place, k in enumerate(wanted):
            result[place] = term(k) * scale[sum(k) - 1] if place else field[0] + radius * term(k)

    return Expansion(
        moments=len(moments),
        stride=-(-len(moments) // 4) * 4,
        fields=len(fields),
        add_body=unrolled(add_body),
        add_child=unrolled(add_child),
        add_source=unrolled(add_source),
        shift_field=unrolled(functools.partial(shift, fields)),
        evaluate=unrolled(functools.partial(shift, fields[:4])),
    )
