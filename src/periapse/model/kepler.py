"""The two-body problem, from elements to a state and back, for arrays of any conics.

Time along an orbit is in Stumpff's universal variables, counted from pericentre, so nothing cancels near e = 1.
"""

import math
from typing import Any

import numpy as np

from periapse.model.checks import Array

_C3_SERIES = [(-1) ** k / math.factorial(2 * k + 3) for k in reversed(range(13))]
_MOST_ROUNDS = 100
_NEARLY_A_TURN = math.tau - 1e-13

Flat = tuple[Array, Array, Array, Array]
"""x, y, vx and vy in the orbit's plane, with x toward pericentre, in units where q = μ = 1."""


def _c1(z: Array) -> Array:
    root = np.sqrt(np.abs(z))
    sine = np.where(z > 0, np.sin(root), np.sinh(np.where(z > 0, 0, root)))
    return np.where(root == 0, 1, sine / np.where(root == 0, 1, root))


def _c2(z: Array) -> Array:
    return _c1(z / 4) ** 2 / 2


def _c3(z: Array) -> Array:
    small = np.abs(z) < 4
    return np.where(small, np.polyval(_C3_SERIES, np.where(small, z, 0)), (1 - _c1(z)) / np.where(small, 1, z))


def mean_motion(e: Array) -> Array:
    """Where q = μ = 1. A parabola's is that of Barker's equation, M = D + D³/3 with D = tan(f/2)."""
    return np.where(e == 1, math.sqrt(0.5), np.abs(1 - e) ** 1.5)


def at_true_anomaly(e: Array, f: Array) -> Flat:
    one_plus_cosine = 2 * np.cos(f / 2) ** 2
    r, speed = (1 + e) / (1 - e + e * one_plus_cosine), 1 / np.sqrt(1 + e)
    return r * np.cos(f), r * np.sin(f), -speed * np.sin(f), speed * (e - 1 + one_plus_cosine)


def at_mean_anomaly(e: Array, M: Array) -> Flat:
    β = 1 - e
    M = np.where(e < 1, M - math.tau * np.round(M / math.tau), M)
    t, root = np.abs(M) / mean_motion(e), np.sqrt(np.abs(β))
    # t = s + e s³ c₃(β s²) is convex up to apocentre, so from a bound above Newton's method falls straight to the root.
    with np.errstate(all="ignore"):  # A bound that is infinite or NaN is no bound.
        s = np.fmin(t, np.cbrt(math.pi**2 * t / e))
        s = np.fmin(s, np.where(e > 1, np.arcsinh((np.abs(M) + root * s) / e), math.pi) / root)
    for _ in range(_MOST_ROUNDS):
        z = β * s * s
        step = (s + e * s**3 * _c3(z) - t) / (1 + e * s * s * _c2(z))
        s = s - step
        if (np.abs(step) <= 1e-12 * s).all():
            break
    s = np.copysign(s, M)
    sine, versine, h = s * _c1(β * s * s), s * s * _c2(β * s * s), np.sqrt(1 + e)
    r = 1 + e * versine
    return 1 - versine, h * sine, -sine / r, h * (1 - β * versine) / r


def _axes(inclination: Array, node: Array) -> tuple[Array, Array]:
    """Unit vectors to the ascending node, and to a quarter turn beyond it."""
    cosine, sine = np.cos(inclination), np.where(inclination % math.pi == 0, 0, np.sin(inclination))
    return (
        np.stack([np.cos(node), np.sin(node), np.zeros_like(node)], axis=-1),
        np.stack([-cosine * np.sin(node), cosine * np.cos(node), sine], axis=-1),
    )


def in_space(flat: Flat, q: Array, μ: Array, inclination: Array, node: Array, argument: Array) -> tuple[Array, Array]:
    """The position and velocity in 3D."""
    first, second = _axes(inclination, node)

    def vector(x: Array, y: Array) -> Array:
        along, across = x * np.cos(argument) - y * np.sin(argument), x * np.sin(argument) + y * np.cos(argument)
        return np.asarray(along[..., None] * first + across[..., None] * second + 0.0)

    speed = np.sqrt(μ / q)
    return vector(q * flat[0], q * flat[1]), vector(speed * flat[2], speed * flat[3])


def sense(inclination: Array) -> Array:
    """Longitudes are node + argument on a prograde orbit and node − argument on a retrograde one.

    So they keep their meaning in the x-y plane, where there is no node.
    """
    return np.where(np.cos(inclination) < 0, -1.0, 1.0)


def wrapped(angle: Array) -> Array:
    """From 0 to 2π. What only rounding keeps below 0 is 0."""
    turned = angle % math.tau
    return np.where(turned > _NEARLY_A_TURN, 0.0, turned)


def _length(vectors: Array) -> Array:
    return np.asarray(np.sqrt(np.vecdot(vectors, vectors)))


def _plane(x: Array, h: Array, noise: Array) -> tuple[Array, Array, Array]:
    """The inclination, the node, and the angle from the node to the body."""
    # Every plane holds a radial orbit. It gets the least inclined.
    across = np.cross(x, np.cross([0, 0, 1], x))
    normal = np.where(
        h.any(axis=-1, keepdims=True), h, np.where(across.any(axis=-1, keepdims=True), across, [0, -1, 0])
    )
    tilt = np.hypot(normal[..., 0], normal[..., 1])
    level = tilt <= noise * np.abs(normal[..., 2])
    inclination = np.arctan2(np.where(level, 0, tilt), normal[..., 2])
    node = np.where(level, 0, np.arctan2(normal[..., 0], -normal[..., 1]))
    first, second = _axes(inclination, node)
    return inclination, node, np.arctan2(np.vecdot(x, second), np.vecdot(x, first))


@np.errstate(divide="ignore", invalid="ignore")
def elements(x: Array, v: Array, μ: Array, time: Any, noise: Any) -> dict[str, Array]:
    """Of a relative position and velocity in 3D, by the names that `Orbit` has for them.

    An orbit that is within `noise`, the state's relative rounding, of a circle, a parabola or the x-y plane is one.
    """
    r, rv, normal = _length(x), np.vecdot(x, v), np.cross(x, v)
    normal = np.where((_length(normal) <= noise * r * _length(v))[..., None], 0, normal)
    h = _length(normal)
    inclination, node, latitude = _plane(x, normal, noise)

    p, α = h * h / μ, 2 / r - np.vecdot(v, v) / μ
    α = np.where(np.abs(α) * r <= 2 * noise, 0, α)
    e_cos_f, e_sin_f = p / r - 1, h * rv / (μ * r)
    e = np.hypot(e_cos_f, e_sin_f)
    e = np.where(e <= noise, 0, e)
    q, slender, bound = p / (1 + e), e > 0.5, α > 0
    e = np.where(slender, 1 - α * q, e)  # So that a and e agree on which conic it is.
    f = np.where(e == 0, latitude, np.arctan2(e_sin_f, e_cos_f))

    # Near a circle E must share the rounding of f, which cancels in the longitudes. Near a line, f says nothing of E.
    rate = np.sqrt(μ * np.abs(α))
    from_f = 2 * np.arctan2(np.sqrt(1 - e) * np.sin(f / 2), np.sqrt(1 + e) * np.cos(f / 2))
    E = np.where(slender, np.arctan2(rv * rate / μ, 1 - r * α), from_f)
    s = np.where(α == 0, rv / μ, np.where(bound, E, np.arcsinh(rv * rate / (μ * e))) / rate)
    since = q * s + μ * e * s**3 * _c3(μ * α * s * s)
    n = np.where(α == 0, np.sqrt(μ / (2 * q)) / q, rate * np.abs(α))
    node, argument = wrapped(node), wrapped(latitude - f)
    # The mean anomaly of an open orbit is not periodic, so no turn may be taken from the longitudes that give it.
    M, longitude = n * since, node + sense(inclination) * argument

    mean_longitude, endless = longitude + sense(inclination) * M, np.where(np.isnan(α), np.nan, np.inf)
    return {
        "a": 1 / α,
        "q": q,
        "apocentre": np.where(bound, (1 + e) / α, endless),
        "period": np.where(bound, math.tau / n, endless),
        "mean_motion": n,
        "e": e,
        "inclination": inclination,
        "node": node,
        "argument": argument,
        "pericentre_longitude": np.where(bound, wrapped(longitude), longitude),
        "true_anomaly": np.where(bound, wrapped(f), f),
        "mean_anomaly": np.where(bound, wrapped(M), M),
        "mean_longitude": np.where(bound, wrapped(mean_longitude), mean_longitude),
        "pericentre_time": time - since,
    }
