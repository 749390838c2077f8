"""What a disc does to an orbit, given as three time scales, in the form of Papaloizou and Larwood (2000)."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

from periapse.compute.jit import inline
from periapse.compute.lanes import Real, axes, dot, vector
from periapse.forces.bodies import Bodies
from periapse.forces.builtin import Check, PerBody, or_infinite
from periapse.forces.law import Law, heaviest
from periapse.model import checks
from periapse.model.checks import Array
from periapse.model.errors import InputError, Label
from periapse.model.system import System

_TIMES = ("a_time", "e_time", "inclination_time")


@inline
def _migration(d: Real, u: Real, a_rate: float, e_rate: float, inclination_rate: float) -> Real:
    radial, vertical = (dot(d, u) / dot(d, d)) * d, vector(0.0, 0.0, axes(u)[2])
    return (-0.5 * a_rate) * u - (2.0 * e_rate) * radial - (2.0 * inclination_rate) * vertical


def _time(name: str, value: Any) -> float:
    if not (time := checks.number(name, value)):
        raise InputError(f"{name} is 0, which would change an orbit at once. For no change, give math.inf.")
    return time


@dataclass(frozen=True, kw_only=True)
class Migration(Law):
    """The semi-major axis, the eccentricity and the inclination each shrink as exp(-t / its time), or grow if that is
    negative. The last two hold while they are small. Damping them costs a little energy, and so shrinks the orbit too.

    Orbits are about `primary`, by default the heaviest body, and the disc lies in the xy plane.
    """

    kind = "migration"
    law = _migration
    anchor = "primary"
    depends_on_velocity = True
    dimensions: ClassVar[dict[str, tuple[int, int, int]]] = dict.fromkeys(_TIMES, (0, 1, 0))
    parameters: ClassVar[dict[str, Check]] = dict.fromkeys(_TIMES, or_infinite(_time))
    per_body: ClassVar[dict[str, float]] = dict.fromkeys(_TIMES, math.inf)

    a_time: PerBody = math.inf
    e_time: PerBody = math.inf
    inclination_time: PerBody = math.inf
    primary: Label | None = None

    def _defaults(self, system: System) -> dict[str, Any]:
        return {"primary": heaviest(self, system)} if self.primary is None else {}

    def _constants(self, bodies: Bodies, gm: float, *own: Array) -> tuple[Any, ...]:
        return tuple(1 / time for time in own)
