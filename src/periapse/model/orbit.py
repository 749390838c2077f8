"""Orbital elements, as a user gives them and reads them back."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from periapse.model import checks, kepler, quantities
from periapse.model.checks import Array
from periapse.model.errors import InputError
from periapse.model.quantities import LENGTH, TIME, Dimension
from periapse.model.units import Units

DIMENSIONS: dict[str, Dimension] = {
    **dict.fromkeys(("a", "q", "apocentre", "hill_radius"), LENGTH),
    **dict.fromkeys(("period", "pericentre_time"), TIME),
    "mean_motion": (0, -1, 0),
}
ANGLES = ("inclination", "node", "argument", "pericentre_longitude", "true_anomaly", "mean_anomaly", "mean_longitude")
ELEMENTS = (*DIMENSIONS, "e", *ANGLES)
ROUNDING = 2.0**-49
"""Of a state that was made from elements."""

_SIZES = ("a", "q", "period")
_PLACES = ("true_anomaly", "mean_anomaly", "mean_longitude", "pericentre_time")
_CHOICES = (_SIZES, ("e",), ("inclination",), ("node",), ("argument", "pericentre_longitude"), _PLACES)
"""An orbit takes one of each. If none is given, the first is 0."""


class _Element:
    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, orbit: Orbit | None, owner: type | None = None) -> Any:
        if orbit is None:
            return self
        value = orbit._known[self.name] if self.name in orbit._known else orbit._derived(self.name)
        return value if np.ndim(value) or quantities.has_unit(value) else float(value)


class Orbit:
    """Keplerian elements: numbers, arrays or quantities, with angles in radians. What is left out is 0.

    Args:
        a: The semi-major axis, which is negative for a hyperbola.
        q: The distance at pericentre, in place of `a`. A parabola needs it.
        period: In place of `a`.
        e: The eccentricity.
        inclination: To the x-y plane. In 2D it is 0, or π for a clockwise orbit.
        node: The longitude of the ascending node, from the x axis.
        argument: Of pericentre, from the node.
        pericentre_longitude: In place of `argument`: node + argument, or node − argument on a retrograde orbit.
        true_anomaly: The angle from pericentre to the body.
        mean_anomaly: In place of `true_anomaly`.
        mean_longitude: Likewise: `pericentre_longitude` + `mean_anomaly`, or − on a retrograde orbit.
        pericentre_time: Likewise: when the body is at pericentre, on the system's clock.

    One from `system.orbit` or `run.orbit` has all of these, and `apocentre`, `mean_motion` and `hill_radius`.
    """

    a = _Element()
    q = _Element()
    apocentre = _Element()
    period = _Element()
    mean_motion = _Element()
    e = _Element()
    inclination = _Element()
    node = _Element()
    argument = _Element()
    pericentre_longitude = _Element()
    true_anomaly = _Element()
    mean_anomaly = _Element()
    mean_longitude = _Element()
    pericentre_time = _Element()
    hill_radius = _Element()

    __slots__ = ("_given", "_known", "_seen", "_units")

    def __init__(
        self,
        *,
        a: ArrayLike | None = None,
        q: ArrayLike | None = None,
        period: ArrayLike | None = None,
        e: ArrayLike | None = None,
        inclination: ArrayLike | None = None,
        node: ArrayLike | None = None,
        argument: ArrayLike | None = None,
        pericentre_longitude: ArrayLike | None = None,
        true_anomaly: ArrayLike | None = None,
        mean_anomaly: ArrayLike | None = None,
        mean_longitude: ArrayLike | None = None,
        pericentre_time: ArrayLike | None = None,
    ) -> None:
        arguments, given = locals(), {}
        for choice in _CHOICES:
            name, *others = [name for name in choice if arguments[name] is not None] or choice[:1]
            if others:
                raise InputError(
                    f"The orbit has both `{name}` and `{others[0]}`, which say the same. Give one of them."
                )
            if choice is _SIZES and arguments[name] is None:
                raise InputError("The orbit has no size. Give `a`, `q` or `period`.")
            given[name] = _checked(name, 0.0 if arguments[name] is None else arguments[name])
        _check_conic({name: getattr(value, "value", value) for name, value in given.items()})
        self._given: dict[str, Any] = given
        self._known = given
        self._units: Units | None = None
        self._seen: tuple[Array, Array, Array] | None = None

    @classmethod
    def _measured(cls, elements: dict[str, Array], seen: tuple[Array, Array, Array], units: Units | None) -> Orbit:
        """`seen` is the position, velocity and μ that the elements are of."""
        orbit = object.__new__(cls)
        orbit._known, orbit._seen, orbit._units = elements, seen, units
        orbit._given = {name: elements[name] for name in ("q", *(choice[0] for choice in _CHOICES[1:]))}
        return orbit

    @property
    def shape(self) -> tuple[int, ...]:
        """That of its arrays, or () if it is one orbit."""
        return np.broadcast_shapes(*map(np.shape, self._given.values()))

    def _derived(self, name: str) -> Any:
        """What the given elements settle without the masses."""
        given, e = self._given, self._given["e"]
        if name in ("a", "q", "apocentre") and "period" not in given:
            q = given["q"] if "q" in given else given["a"] * (1 - e)
            with np.errstate(divide="ignore"):
                return q if name == "q" else q / (1 - e) if name == "a" else q * (1 + e) / np.maximum(1 - e, 0)
        if name == "mean_motion" and "period" in given:
            return math.tau / given["period"]
        if name in ANGLES and not (name in _PLACES and "pericentre_time" in given):
            angles = _without_longitudes(given)
            if name in _PLACES:
                anomaly = {key: angles[key] for key in _PLACES if key in angles}
                x, v = Orbit(q=np.ones(self.shape), e=e, **anomaly)._state(1.0, 0.0, None)
                both = kepler.elements(x, v, np.ones(()), 0.0, ROUNDING)
                # Near a circle rounding moves the pericentre that is read back, so count from x, where it truly is.
                f, M = both["true_anomaly"], both["mean_anomaly"]
                turn = np.where(e < 0.5, both["argument"], 0)
                f, M = (np.where(e < 0.5, kepler.wrapped(angle + turn), angle) for angle in (f, M))
                angles = {"true_anomaly": f, "mean_anomaly": M} | angles
            if name in angles:
                return angles[name]
            along = angles["argument"] + (angles["mean_anomaly"] if name == "mean_longitude" else 0)
            return angles["node"] + kepler.sense(angles["inclination"]) * along
        raise InputError(
            f"This orbit's `{name}` depends on the masses. Add a body on it to a system, and read system.orbit(body)."
        )

    def _state(self, μ: Any, time: float, units: Units | None) -> tuple[Array, Array]:
        """The position and velocity in 3D, from a primary with μ = G (M + m)."""
        given = dict(self._given)
        for name in given.keys() & DIMENSIONS:
            given[name] = quantities.plain(f"The orbit's {name}", given[name], DIMENSIONS[name], units)
        given = {name: checks.array(f"The orbit's {name}", value) for name, value in given.items()}
        if self._seen:
            return self._rescaled(self._seen, μ, units)
        _check_conic(given)
        μ, *values = np.broadcast_arrays(μ, *given.values())
        given = _without_longitudes(dict(zip(given, values, strict=True)))

        if "period" in given:
            given["a"] = np.cbrt(μ * (given["period"] / math.tau) ** 2)
        e = given["e"]
        q = given["q"] if "q" in given else given["a"] * (1 - e)
        if "pericentre_time" in given:
            given["mean_anomaly"] = (time - given["pericentre_time"]) * kepler.mean_motion(e) * np.sqrt(μ / q) / q
        if "true_anomaly" in given:
            flat = kepler.at_true_anomaly(e, given["true_anomaly"])
        else:
            flat = kepler.at_mean_anomaly(e, given["mean_anomaly"])
        return kepler.in_space(flat, q, μ, given["inclination"], given["node"], given["argument"])

    def _rescaled(self, seen: tuple[Array, Array, Array], μ: Any, units: Units | None) -> tuple[Array, Array]:
        """The state that was measured, made to suit another μ. Near a line, q, e and an anomaly no longer hold it."""
        (x, v, old), size = seen, self._units.factor(LENGTH, units) if self._units and units else 1.0
        v = v * np.sqrt(μ / old / size)[..., None]
        x, v = np.broadcast_arrays(x * size, v)
        level = (self._known["inclination"] % math.pi == 0)[..., None] & np.array([False, False, True])
        return np.where(level, 0, x), np.where(level, 0, v)

    def __repr__(self) -> str:
        if self.shape:
            return f"<Orbit of arrays with shape {self.shape}>"
        names = list(self._given)
        if "hill_radius" in self._known and math.isfinite(self.a):
            names[0] = "a"
        return f"Orbit({', '.join(f'{name}={getattr(self, name):.6g}' for name in names)})"


def _without_longitudes(given: dict[str, Any]) -> dict[str, Any]:
    """With the argument and the mean anomaly in their place."""
    given, node, sense = dict(given), given["node"], kepler.sense(given["inclination"])
    if "pericentre_longitude" in given:
        given["argument"] = sense * (given.pop("pericentre_longitude") - node)
    if "mean_longitude" in given:
        given["mean_anomaly"] = sense * (given.pop("mean_longitude") - node) - given["argument"]
    return given


def _checked(name: str, value: Any) -> Any:
    """An array, or a quantity, which waits for the system's units."""
    if name not in DIMENSIONS or not quantities.has_unit(value):
        return checks.array(name, quantities.radians(name, value) if name in ANGLES else value)
    given = quantities.quantity(name, value)
    kind, si = ("length", "m") if DIMENSIONS[name] == LENGTH else ("time", "s")
    if not given.unit.is_equivalent(si):
        raise InputError(f"The orbit's {name} is in {given.unit}. Give a {kind}.")
    return checks.array(name, given.value) * given.unit


def _check_conic(given: dict[str, Array]) -> None:
    try:
        given = dict(zip(given, np.broadcast_arrays(*given.values()), strict=True))
    except ValueError:
        shapes = ", ".join(f"{name} {value.shape}" for name, value in given.items() if value.ndim)
        raise InputError(f"The orbit's arrays differ in shape: {shapes}. Give each as many values, or one.") from None
    e = given["e"]

    def refuse(name: str, faulty: Any, way: str) -> None:
        if np.any(faulty):
            index = np.argwhere(faulty)[0].tolist()
            at = "" if name == "e" else f", with e = {e[tuple(index)]:g}"
            raise InputError(f"The orbit's {name}{index or ''} is {given[name][tuple(index)]:g}{at}. {way}")

    refuse("e", e < 0, "Give 0 or more.")
    if "a" in given:
        refuse("a", e == 1, "A parabola has no finite a. Give q, the distance at pericentre.")
        refuse("a", np.sign(given["a"]) != np.sign(1 - e), "Give a > 0 for an ellipse, a < 0 for a hyperbola, or q.")
    if "period" in given:
        refuse("period", e >= 1, "Only an ellipse has a period. Give q, the distance at pericentre.")
    for name in given.keys() & {"q", "period"}:
        refuse(
            name, given[name] <= 0, "Give a number above 0. For a fall along a line, give a position and a velocity."
        )
    if "true_anomaly" in given:
        beyond = (e >= 1) & (1 - e + 2 * e * np.cos(given["true_anomaly"] / 2) ** 2 < 1e-30)
        refuse("true_anomaly", beyond, "The orbit never gets there. Give an angle within arccos(-1/e) of pericentre.")
