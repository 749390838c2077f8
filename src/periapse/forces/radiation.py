"""Radiation pressure and Poynting-Robertson drag, in the form of Burns, Lamy and Soter (1979)."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, cast

from periapse.compute.jit import inline
from periapse.compute.lanes import Real, dot, inverse_root, squared
from periapse.forces.bodies import Bodies
from periapse.forces.builtin import Check, PerBody, not_negative, optional, speed_of_light
from periapse.forces.law import Law, heaviest
from periapse.model import checks
from periapse.model.checks import Array
from periapse.model.errors import Label
from periapse.model.system import System


@inline
def _radiation(d: Real, u: Real, beta_gm: float, per_c: float, softening2: float) -> Real:
    inverse = inverse_root(squared(d, softening2))
    outward = inverse * d
    return (beta_gm * inverse * inverse) * ((1.0 - per_c * dot(outward, u)) * outward - per_c * u)


@dataclass(frozen=True)
class Radiation(Law):
    """The light of `source`, by default the heaviest body. `beta` is its push on a body over the source's pull.

    `c`, the speed of light, comes from the system's units unless it is given.
    """

    kind = "radiation"
    law = _radiation
    anchor = "source"
    depends_on_velocity = True
    dimensions: ClassVar[dict[str, tuple[int, int, int]]] = {"c": (1, -1, 0)}
    parameters: ClassVar[dict[str, Check]] = {"beta": not_negative, "c": optional(checks.positive)}
    per_body: ClassVar[dict[str, float]] = {"beta": 0.0}

    beta: PerBody
    _: KW_ONLY
    source: Label | None = None
    c: float | None = None

    def _defaults(self, system: System) -> dict[str, Any]:
        source = {"source": heaviest(self, system)} if self.source is None else {}
        return {"c": speed_of_light(self, self.c, system), **source}

    def _constants(self, bodies: Bodies, gm: float, *own: Array) -> tuple[Any, ...]:
        return own[0] * gm, 1 / cast(float, self.c), bodies.softening**2
