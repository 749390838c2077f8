"""Where the map cannot be trusted: an estimate of one step's relative error, against the tolerance.

A kick of the relative size ε, which changes in a time τ, leaves about ε (h/τ)⁸ after the corrector, and ε² (h/τ)².
Reversing time does not change it, which is what makes the handover reversible (Hernandez and Dehnen 2023).
"""

from periapse.compute.jit import inline
from periapse.compute.lanes import Real, absolute, dot, maximum, sqrt
from periapse.compute.masks import exceeds
from periapse.forces.newton import inverse_cube
from periapse.methods.wisdom_holman.corrector import SPAN

_SMOOTH, _STRONG = 0.1, 1.0
_NEAREST = 0.3
"""No distance may shrink to this fraction within the corrector's span. It also covers how a path bends to a contact."""
_ASTRAY, _SLIGHT = 4.0, 1e-6
_MOST_HASTE = ((1 - _NEAREST) / SPAN) ** 2


@inline
def step_error(kick: Real, haste: Real) -> Real:
    """`haste` is (h/τ)²."""
    return (kick * haste) * (_SMOOTH * haste * (haste * haste) + _STRONG * kick)


@inline
def too_close(d: Real, u: Real, gm: Real, touch: Real, h: float, tolerance: float) -> int:
    """The lanes in which a pair passes too quickly, or might come within `touch`."""
    r2, u2, du = dot(d, d), dot(u, u), dot(d, u)
    r, per_r3 = sqrt(r2), (h * h) * inverse_cube(r2)
    tide, nearest = gm * per_r3, _NEAREST * r + touch
    quick = exceeds((SPAN * abs(h)) * absolute(du), (r - nearest) * r)
    aside = exceeds((r2 - nearest * nearest) * u2, du * du)
    return int(exceeds(step_error(tide, (u2 * r) * per_r3 + tide), tolerance) | (quick & ~aside))


@inline
def too_deep(x: Real, v: Real, a: Real, mu: Real, touch: Real, h: float, tolerance: float) -> int:
    """The lanes in which an orbit, with the perturbation a, turns too quickly or might come within `touch`.

    The τ here is close to the distance, in complex time, of the conic's nearest singularity. A circle has none.
    """
    r2, xv = dot(x, x), dot(x, v)
    r, per_r3 = sqrt(r2), (h * h) * inverse_cube(r2)
    tide, sweep, radial = mu * per_r3, (dot(v, v) * r) * per_r3, (xv * xv) * (per_r3 * per_r3) * (r2 * (1.0 / (h * h)))
    kick, haste = sqrt(dot(a, a)) * (r2 * per_r3), absolute(sweep - tide) + 2.0 * radial
    error = step_error(kick, haste) + (_STRONG * kick) * (kick * tide)
    plunge = maximum(tide - sweep, 0.0) + 2.25 * radial  # The same for a singularity in real time: a fall at the star.
    falls = exceeds((SPAN * abs(h)) * absolute(xv), ((1.0 - _NEAREST) * r - touch) * r)
    return int(exceeds(error, tolerance) | exceeds(plunge, _MOST_HASTE) | exceeds(sweep, 1.0) | falls)


@inline
def out_of_order(x: Real, r: Real, inner: Real) -> int:
    """The lanes whose origin has been carried off by a planet that is before them in the chain, and now far outside.

    A planet is at x from its origin and at r from the star, and `inner` is the planets' share of the origin's mass.
    """
    usual = _ASTRAY * inner + _SLIGHT
    return int(exceeds(dot(r - x, r - x), (usual * usual) * dot(r, r)))
