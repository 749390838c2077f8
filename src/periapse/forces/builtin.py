"""What the ready-made forces share: checked parameters that may differ for each body, and keep to their bodies."""

import math
import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from periapse.compute.spans import Integers
from periapse.forces.base import Force
from periapse.forces.bodies import Bodies
from periapse.model import checks
from periapse.model.checks import Array
from periapse.model.errors import InputError, Label
from periapse.model.quantities import has_unit, pure
from periapse.model.system import System

PerBody = float | Mapping[Label, float] | Sequence[float] | Array
"""One number for all bodies, a dict by name or id that leaves the others alone, or an array in the system's order."""
Check = Callable[[str, Any], Any]


def not_negative(name: str, value: Any) -> float:
    return checks.number(name, value, at_least=0)


def vector(name: str, value: Any) -> tuple[float, ...]:
    components = checks.array(name, value)
    if components.shape not in ((2,), (3,)):
        raise InputError(f"{name} is {reprlib.repr(value)}. Give two or three numbers.")
    return tuple(components.tolist())


def optional(check: Check) -> Check:
    return lambda name, value: None if value is None else check(name, value)


def or_infinite(check: Check) -> Check:
    return lambda name, value: (
        float(value) if isinstance(value, float | np.floating) and math.isinf(value) else check(name, value)
    )


def speed_of_light(force: Force, c: float | None, system: System) -> float:
    if c is not None:
        return c
    if (units := system.units) is None:
        raise InputError(
            f"{type(force).__name__} needs the speed of light, and the system has no units to take it from. "
            "Give the system units, or give c."
        )
    return float(units.speed_of_light)


def _for_each(check: Check, name: str, value: Any) -> Any:
    """A copy, so that a later change to the user's own dict or array does not reach the force."""
    if isinstance(value, Mapping):
        return {body: check(f"{name}[{body!r}]", item) for body, item in value.items()}
    if isinstance(value, list | tuple) or np.ndim(value):
        return tuple(check(f"{name}[{row}]", item) for row, item in enumerate(value))
    return check(name, value)


@dataclass(frozen=True)
class Builtin(Force):
    """A force that is described by its fields. Once it is bound, each body in them is an id."""

    may_be_abrupt = False
    kind: ClassVar[str]
    """Its name in a scenario file."""
    dimensions: ClassVar[dict[str, tuple[int, int, int]]]
    """The powers of length, time and mass in each field that has any."""
    parameters: ClassVar[dict[str, Check]]
    """How to check each field that holds numbers."""
    per_body: ClassVar[dict[str, float]] = {}
    """The fields that are `PerBody`, each with the value that has no effect."""
    anchor: ClassVar[str] = ""
    """The field that names the body which the force is about, if there is one. The force ends when that has gone."""

    _bound: bool = field(default=False, kw_only=True, repr=False, compare=False)

    def __post_init__(self) -> None:
        for name, check in {} if self._bound else self.parameters.items():
            value = getattr(self, name)
            if name not in self.dimensions:
                value = pure(name, value)
            if name not in self.dimensions or not has_unit(value):  # Else the engine converts it first.
                checked = _for_each(check, name, value) if name in self.per_body else check(name, value)
                object.__setattr__(self, name, checked)

    def _defaults(self, system: System) -> dict[str, Any]:
        """Fields to fill in from the system that it is first bound to. It may refuse that system."""
        return {}

    def bound_to(self, system: System) -> Self:
        if not self._bound:
            for name in filter(lambda name: has_unit(getattr(self, name)), self.parameters):
                raise InputError(
                    f"{name} of {type(self).__name__} is {reprlib.repr(getattr(self, name))}, which has a unit. "
                    "Give the system units, or give a plain number."
                )
        changes = {name: self._by_id(name, system) for name in self.per_body}
        if not self._bound:
            if self._anchor is not None:
                changes[self.anchor] = system[self._anchor].id
            changes |= self._defaults(system)
        return replace(self, _bound=True, **changes)

    def _by_id(self, name: str, system: System) -> Any:
        value, what = getattr(self, name), f"{name} of {type(self).__name__}"
        if isinstance(value, tuple):
            if len(value) != len(system):
                raise InputError(
                    f"{what} has {len(value)} values, for {len(system)} bodies. Give one for each body, "
                    "a dict by name or id, or one number for all."
                )
            return dict(zip(system.ids.tolist(), value, strict=True))
        if not isinstance(value, Mapping):
            return value
        if self._bound:
            here = set(system.ids.tolist())
            return {id: item for id, item in value.items() if id in here}
        by_id = {system[body].id: item for body, item in value.items()}
        if len(by_id) < len(value):
            raise InputError(f"{what} gives a body twice, by its name and by its id. Keep one of them.")
        return by_id

    @property
    def _anchor(self) -> Any:
        return getattr(self, self.anchor, None)

    def acts_in(self, system: System) -> bool:
        return self._anchor is None or self._anchor in system

    def _anchor_row(self, bodies: Bodies) -> int:
        """-1 if there is none, or it has gone."""
        rows = bodies.rows_of(() if self._anchor is None else [self._anchor])
        return int(rows[0]) if len(rows) else -1

    def values(self, name: str, ids: Integers) -> Array:
        """A bound force's `PerBody` field for these bodies. One number for all comes as an array of one."""
        value, nothing = getattr(self, name), self.per_body[name]
        if isinstance(value, Mapping):
            return np.array([value.get(id, nothing) for id in ids.tolist()], float)
        return np.array([value], float)
