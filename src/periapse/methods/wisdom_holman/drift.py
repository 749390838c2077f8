"""Motion along any conic, in universal variables (Danby 1992), with an orbit in each lane.

With the anomaly s, where ds = dt / r, the time is t = r₀ s + η G₂ + ζ G₃. The functions G depend on s and on β = μ / a.
"""

import math
from collections.abc import Callable

from periapse.compute.jit import inline, specialised
from periapse.compute.lanes import Real, absolute, axes, dot, if_positive, maximum, splat, sqrt, vector
from periapse.compute.masks import exceeds, lowest, where
from periapse.compute.moves import lane
from periapse.compute.spans import Doubles, view
from periapse.methods.wisdom_holman.phases import BOOK, SLOTS, A, Party, V, X

_SETTLED = 2e-7
"""The square of a correction to the anomaly, in radians, whose fifth power is below rounding."""
_ROUNDS = 3
_C2, _C3 = (tuple((-1) ** k / math.factorial(2 * k + n) for k in range(9)) for n in (2, 3))
_MOST_DOUBLINGS = 1100


@inline
def _series(c: tuple[float, ...], z: Real) -> Real:
    z2 = z * z
    z4 = z2 * z2
    return c[0] + z * (((c[1] + z * c[2]) + z2 * (c[3] + z * c[4])) + z4 * ((c[5] + z * c[6]) + z2 * (c[7] + z * c[8])))


@inline
def _stiefel(beta: Real, s: Real) -> tuple[Real, Real, Real]:
    """G₁, G₂ and G₃, where |β s²| ≤ 1."""
    s2 = s * s
    g3 = (s * s2) * _series(_C3, beta * s2)
    return s - beta * g3, s2 * _series(_C2, beta * s2), g3


@inline
def _any_stiefel(beta: float, s: float) -> tuple[float, float, float]:
    halvings = 0
    while abs(beta * s * s) > 1.0 and halvings < _MOST_DOUBLINGS:
        s, halvings = s / 2, halvings + 1
    g1, g2, g3 = _stiefel(beta, s)
    for _ in range(halvings):
        g1, g2, g3 = 2 * g1 * (1.0 - beta * g2), 2 * g1 * g1, 2 * (g3 + g1 * g2)
    return g1, g2, g3


@inline
def _bisected(mu: float, r: float, eta: float, beta: float, time: float) -> tuple[float, float]:
    """G₁ and G₂ after any time on any conic. The time grows with the anomaly, so bisection cannot fail."""
    if beta > 0.0:
        period = math.tau * mu / (beta * sqrt(beta))
        time = math.copysign(abs(time) % period, time)
    short, long, s, g1, g2 = 0.0, math.inf, min(abs(time) / r, 1.0 / sqrt(abs(beta))), 0.0, 0.0
    while short < s < long:
        g1, g2, g3 = _any_stiefel(beta, math.copysign(s, time))
        if abs(r * math.copysign(s, time) + eta * g2 + (mu - beta * r) * g3) < abs(time):
            short = s
        else:
            long = s
        s = min(2 * s, (short + long) / 2)
    return g1, g2


@inline
def _anomaly(time: Real, per_r: Real, second: Real, third: Real, beta: Real) -> Real:
    """The change in s over a short time, to fourth order, from the first three derivatives of t."""
    y, a, b = time * per_r, (0.5 * second) * per_r, (third * (1 / 6)) * per_r
    y2, a2 = y * y, a * a
    return (y - a * y2) + (y * y2) * ((2.0 * a2 - b) + (a * y) * ((5.0 * b + beta * (1 / 12)) - 5.0 * a2))


@inline
def along_conics(mu: Real, x: Real, v: Real, time: Real) -> tuple[Real, Real]:
    """What happens in one lane never depends on the others."""
    r2 = dot(x, x)
    r0 = sqrt(r2)
    per_r0, eta = r0 * (1.0 / r2), dot(x, v)
    beta = (2.0 * mu) * per_r0 - dot(v, v)
    zeta = dot(v, v) * r0 - mu
    s = _anomaly(time, per_r0, eta, zeta, beta)
    for _ in range(_ROUNDS):
        g1, g2, g3 = _stiefel(beta, s)
        g0, per_r = 1.0 - beta * g2, 1.0 / ((r0 + zeta * g2) + eta * g1)
        late = ((time - r0 * s) - eta * g2) - zeta * g3
        more = _anomaly(late, per_r, eta * g0 + zeta * g1, zeta * g0 - (beta * eta) * g1, beta)
        rough = late * per_r
        unsettled = exceeds((rough * rough) * (absolute(beta) + absolute(mu * per_r)), _SETTLED)
        if not unsettled:
            break
        s = where(unsettled, s + more, s)
    more2 = more * more
    d1, d2 = more - (more * more2) * (beta * (1 / 6)), more2 * (0.5 - more2 * (beta * (1 / 24)))
    g1, g2 = g1 + (g0 * d1 - (beta * g1) * d2), g2 + (g1 * d1 + g0 * d2)
    unsettled |= exceeds(absolute(beta) * (s * s), 1.0)
    while unsettled:
        k = lowest(unsettled)
        one, two = _bisected(lane(mu, k), lane(r0, k), lane(eta, k), lane(beta, k), lane(time, k))
        g1, g2, unsettled = where(1 << k, one, g1), where(1 << k, two, g2), unsettled & (unsettled - 1)
    # Each is a change, so that its rounding is small beside the state's own.
    fall, per_r = (0.0 - mu) * per_r0, 1.0 / ((r0 + zeta * g2) + eta * g1)
    return x + ((fall * g2) * x + (r0 * g1 + eta * g2) * v), v + per_r * ((fall * g1) * x - (mu * g2) * v)


@specialised
def drift(width: int, particles: bool) -> Callable[..., None]:
    def drift(party: Party, source: Doubles, target: Doubles, kick: float, time: float) -> None:
        """Kick some blocks with the accelerations that they hold, and move them along their conics."""
        chain, old, new = party.chain, view(source, width, 3), view(target, width, 3)
        for first in range(0, len(old), SLOTS):
            work, power, standing = axes(old[first + BOOK])
            v, span = old[first + V] + kick * old[first + A], splat(time, width, 1)
            if particles:
                mu, span = splat(chain.all_gm[chain.star], width, 1), if_positive(standing, 0.0, span)
            else:
                mu = view(chain.mu, width, 1)[first // SLOTS]
            new[first + X], new[first + V] = along_conics(mu, old[first + X], v, span)
            new[first + A] = splat(0.0, width, 3)
            new[first + BOOK] = vector(work + kick * power, 0.0, maximum(standing, 0.0))

    return drift
