"""Sums that keep what rounding leaves out. A number held in two floats is `high + low`."""

from periapse.compute.jit import inline
from periapse.compute.lanes import Real


@inline
def two_sum(a: Real, b: Real) -> tuple[Real, Real]:
    """The rounded sum and its exact error (Knuth)."""
    high = a + b
    b_seen = high - a
    return high, (a - (high - b_seen)) + (b - b_seen)
