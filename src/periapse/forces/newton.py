"""The law: a mass m at displacement d pulls with G m d / r³ and has the potential -G m / r, where r² = d·d + ε²."""

from periapse.compute.jit import inline
from periapse.compute.lanes import Real, inverse_root, sqrt, squared


@inline
def inverse_cube(r2: Real) -> Real:
    """1 / r³, in the form in which the root and the division's operand do not wait for each other."""
    return sqrt(r2) / (r2 * r2)


@inline
def inverse_cubes(r2: Real, s2: Real) -> tuple[Real, Real]:
    """Two of them for one division, which is the slowest step. It takes the eighth power of a length."""
    r4, s4 = r2 * r2, s2 * s2
    both = 1.0 / (r4 * s4)
    return (both * s4) * sqrt(r2), (both * r4) * sqrt(s2)


@inline
def estimated_inverse_cubes(r2: Real, s2: Real) -> tuple[Real, Real]:
    """The same for float32, where the CPU's estimate of 1 / r is quicker."""
    one, other = inverse_root(r2), inverse_root(s2)
    return one * one * one, other * other * other


@inline
def inverse_distance(d: Real, softening2: Real) -> Real:
    """1 / r."""
    return inverse_root(squared(d, softening2))
