"""General relativity to first post-Newtonian order: the equations of Einstein, Infeld and Hoffmann (1938).

They are in harmonic coordinates, as JPL's ephemerides are. A first pass over the pairs finds each massive body's
Newtonian acceleration g and the depth U of its potential, so the second needs no sum over third bodies.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import numpy as np

from periapse.compute.jit import inline, specialised
from periapse.compute.lanes import Real, dot, splat
from periapse.compute.spans import Doubles, view
from periapse.compute.status import INTERRUPTED
from periapse.compute.structs import struct
from periapse.forces.base import Probe, Term, separation_at
from periapse.forces.bodies import Bodies
from periapse.forces.builtin import Builtin, Check, optional, speed_of_light
from periapse.forces.newton import inverse_distance
from periapse.model import checks, totals
from periapse.model.errors import InputError, mention
from periapse.model.system import System


@struct
class _Relativity(Term):
    gm: Doubles
    shares: Doubles
    """Of each massive body's velocity in that of the frame."""
    per_c2: float
    softening2: float
    u: Doubles
    """Scratch, as are the rest, for each massive body: its velocity in the frame."""
    g: Doubles
    depth: Doubles
    excess: Doubles
    """2 u² - U."""
    correction: Doubles


@inline
def _from_source(side: float, d: Real, inverse: Real, u: Real, w: Real, g: Real, excess: Real) -> Real:
    """c² times the acceleration of a body with the velocity u, from G m = 1 at side × d with w, g and `excess`."""
    dw, inverse2 = dot(d, w), inverse * inverse
    along = side * (excess - 4.0 * dot(u, w) - 1.5 * inverse2 * dw * dw) + 0.5 * dot(d, g)
    across = side * (3.0 * dw - 4.0 * dot(d, u))
    return inverse * ((inverse2 * along) * d + (inverse2 * across) * (u - w) + 3.5 * g)


@inline
def _from_itself(u: Real, g: Real, depth: Real) -> Real:
    """The terms that scale the body's whole Newtonian acceleration."""
    return (dot(u, u) - 4.0 * depth) * g


@specialised
def _relativity(width: int, dim: int) -> Callable[..., None]:
    separation = separation_at(width)

    def relativity(term: _Relativity, probe: Probe) -> None:
        gm, softening2, status = term.gm, term.softening2, probe.status
        base, offset = view(probe.base, 1, dim), view(probe.offset, width, dim)
        v, a = view(probe.velocity, width, dim), view(probe.acceleration, width, dim)
        u, g, correction = view(term.u, width, dim), view(term.g, width, dim), view(term.correction, width, dim)
        depth, excess, power = view(term.depth, width, 1), view(term.excess, width, 1), view(probe.power, width, 1)
        frame = splat(0.0, width, dim)
        for i in range(len(gm)):
            frame += term.shares[i] * v[i]
            g_i, depth_i = splat(0.0, width, dim), splat(0.0, width, 1)
            for j in range(i):
                d = separation(base, offset, i, j)
                inverse = inverse_distance(d, softening2)
                pull = (inverse * inverse * inverse) * d
                g_i, depth_i = g_i + gm[j] * pull, depth_i + gm[j] * inverse
                g[j], depth[j] = g[j] - gm[i] * pull, depth[j] + gm[i] * inverse
            g[i], depth[i] = g_i, depth_i
            if status.code == INTERRUPTED:
                return
        for i in range(len(gm)):
            u_i, g_i = v[i] - frame, g[i]
            excess_i, sum_i = 2.0 * dot(u_i, u_i) - depth[i], _from_itself(u_i, g_i, depth[i])
            for j in range(i):
                d, u_j = separation(base, offset, i, j), u[j]
                inverse = inverse_distance(d, softening2)
                sum_i += gm[j] * _from_source(1.0, d, inverse, u_i, u_j, g[j], excess[j])
                correction[j] += gm[i] * _from_source(-1.0, d, inverse, u_j, u_i, g_i, excess_i)
            u[i], excess[i], correction[i] = u_i, excess_i, sum_i
            if status.code == INTERRUPTED:
                return
        for i in range(len(a)):
            if i < len(gm):
                sum_i = correction[i]
            else:
                u_i, sum_i = v[i] - frame, splat(0.0, width, dim)
                g_i, depth_i = splat(0.0, width, dim), splat(0.0, width, 1)
                for j in range(len(gm)):
                    d = separation(base, offset, i, j)
                    inverse = inverse_distance(d, softening2)
                    g_i, depth_i = g_i + (gm[j] * inverse * inverse * inverse) * d, depth_i + gm[j] * inverse
                    sum_i += gm[j] * _from_source(1.0, d, inverse, u_i, u[j], g[j], excess[j])
                sum_i += _from_itself(u_i, g_i, depth_i)
            a[i] += term.per_c2 * sum_i
            power[i] += term.per_c2 * dot(v[i], sum_i)
            if status.code == INTERRUPTED:
                return

    return relativity


@dataclass(frozen=True)
class Relativity(Builtin):
    """The first correction to Newton's gravity, between every pair and on test particles. It emits no waves.

    `c`, the speed of light, comes from the system's units unless it is given. Velocities are taken about the centre of
    mass, so a uniform drift changes nothing.
    """

    kind = "relativity"
    depends_on_velocity = True
    imbalance = "with relativity, the Newtonian sum is not conserved"
    dimensions: ClassVar[dict[str, tuple[int, int, int]]] = {"c": (1, -1, 0)}
    parameters: ClassVar[dict[str, Check]] = {"c": optional(checks.positive)}

    c: float | None = None

    def _defaults(self, system: System) -> dict[str, Any]:
        c, v = speed_of_light(self, self.c, system), system.velocities
        speeds = np.linalg.norm(v - totals.centre(np.abs(system.masses), v), axis=1)
        if len(speeds) and speeds.max() >= c:
            raise InputError(
                f"{mention([system.label(int(speeds.argmax()))])} moves at {speeds.max():g}, and Relativity needs "
                f"speeds far below c = {c:g}. Check that c is in the system's units."
            )
        if np.count_nonzero(system.masses):
            source = int(system.masses.argmax())
            r = np.hypot(np.linalg.norm(system.positions - system.positions[source], axis=1), system.softening)
            r[source], horizon = np.inf, 2 * system.G * system.masses[source] / c**2
            if 0 < r.min() <= horizon:
                raise InputError(
                    f"{mention([system.label(int(r.argmin()))])} is within 2GM/c² = {horizon:g} of "
                    f"{mention([system.label(source)])}, and Relativity needs distances far beyond that. "
                    f"Check that c = {c:g} is in the system's units."
                )
        return {"c": c}

    def work(self, bodies: Bodies) -> int:
        return 8 * (bodies.pairs + bodies.count)

    def term(self, bodies: Bodies, width: int) -> Term:
        weights = np.abs(bodies.gm)
        held = bodies.sorted(bodies.system.pinned)[: bodies.massive].any()  # Then the pins define rest.
        term = _Relativity(
            kernel=_relativity(width, bodies.dim),
            gm=bodies.gm,
            shares=0 * weights if held else weights / weights.sum(),
            per_c2=cast(float, self.c) ** -2,
            softening2=bodies.softening**2,
        )
        numbers, vectors = width * bodies.massive, width * bodies.massive * bodies.dim
        term.allocate(u=vectors, g=vectors, correction=vectors, depth=numbers, excess=numbers)
        return term
