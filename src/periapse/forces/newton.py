"""The law: a mass m at displacement d pulls with G m d / r³ and has the potential -G m / r, where r² = d·d + ε²."""

from periapse.compute.jit import inline
from periapse.compute.lanes import Real, inverse_root, sqrt, squared


@inline
def inverse_cube(r2: Real) -> Real:
    """1 / r³, in the form in which the root and the division's operand do not wait for each other."""
    return sqrt(r2) / (r2 * r2)


@inline
def estimated_inverse_cube(r2: Real) -> Real:
    """The same for float32, where the CPU's estimate of 1 / r is quicker."""
    inverse = inverse_root(r2)
    return inverse * inverse * inverse


@inline
def inverse_distance(d: Real, softening2: Real) -> Real:
    """1 / r."""
    return inverse_root(squared(d, softening2))
