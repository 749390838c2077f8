"""What the fixed potentials share."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from periapse.compute.spans import Doubles
from periapse.forces.bodies import Bodies
from periapse.forces.builtin import Check, PerBody, optional, vector
from periapse.forces.law import Law
from periapse.model import checks
from periapse.model.checks import Array
from periapse.model.errors import InputError
from periapse.model.system import System


@dataclass(frozen=True)
class Background(Law):
    """The gravity of a mass that stays at `centre`, the origin by default, and feels nothing back."""

    has_potential = True
    may_be_abrupt = True
    dimensions: ClassVar[dict[str, tuple[int, int, int]]] = {"mass": (0, 0, 1), "centre": (1, 0, 0)}
    parameters: ClassVar[dict[str, Check]] = {"mass": checks.number, "centre": optional(vector)}
    per_body: ClassVar[dict[str, float]] = {"mass": 0.0}

    mass: PerBody
    centre: Sequence[float] | None = field(default=None, kw_only=True)

    @abstractmethod
    def _lengths(self) -> tuple[float, ...]:
        """The constants of its law that follow G M."""

    @abstractmethod
    def _potential(self, d: Array) -> Any:
        """For G M = 1, at displacements from the centre in 2D or 3D."""

    def _defaults(self, system: System) -> dict[str, Any]:
        if self.centre is not None and len(self.centre) != system.dim:
            raise InputError(
                f"centre of {type(self).__name__} is {self.centre}, but this system is {system.dim}D. "
                f"Give {system.dim} numbers."
            )
        return {}

    def _centre(self, dim: int) -> Array:
        return np.zeros(dim) if self.centre is None else np.array(self.centre, float)

    def _constants(self, bodies: Bodies, gm: float, *own: Array) -> tuple[Any, ...]:
        return bodies.system.G * own[0], *self._lengths()

    def potentials(self, bodies: Bodies, x: Doubles, x_low: Doubles) -> Doubles:
        (rows, table), result = self._table(bodies), np.zeros(x.shape[:2])
        d = x[:, rows] - self._centre(bodies.dim)
        if x_low.size:
            d += x_low.reshape(x.shape)[:, rows]
        with np.errstate(divide="ignore", invalid="ignore"):
            result[:, rows] = table[:, 0] * self._potential(d)
        return result


@dataclass(frozen=True)
class Sphere(Background):
    """A background with one length."""

    dimensions = Background.dimensions | {"scale": (1, 0, 0)}
    parameters = Background.parameters | {"scale": checks.positive}

    scale: float

    def _lengths(self) -> tuple[float, ...]:
        return (self.scale,)
