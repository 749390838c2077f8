"""The Wisdom-Holman map, for bodies that orbit one heavy one."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from periapse.forces.field import Field
from periapse.methods.base import Method, Stepper, check_tolerance
from periapse.methods.gauss import Gauss, GaussStepper
from periapse.methods.wisdom_holman import choice, phases, stepper, tiles
from periapse.model.system import System

TOLERANCES = (1e-16, 1e-3)


def _chain(field: Field, tolerance: float) -> phases.Chain:
    bodies, planets = field.bodies, field.bodies.massive - 1
    width, star = 2 if planets <= 2 else 4 if planets <= 4 else 8, int(bodies.gm.argmax())
    room, radii = -(-planets // width) * width, bodies.sorted(bodies.system.radii) * field.touching
    chain = phases.Chain(
        star=star,
        rows=np.delete(np.arange(bodies.massive, dtype=np.int64), star),
        width=width,
        size=phases.HEAD + 3 * phases.SLOTS * room,
        dim=bodies.dim,
        count=bodies.count,
        extent=bodies.extent,
        all_gm=bodies.gm,
        all_radii=radii,
        particle_radius=radii[bodies.massive :].max(initial=0.0),
        tolerance=tolerance,
    )
    chain.numbers = chain.allocate(gm=room, radii=room, mu=room, share=room, per_inner=room)
    return chain


def _gauss_for(field: Field, rows: int) -> GaussStepper:
    """Of the leading rows alone."""
    bodies = field.bodies
    system = System(bodies.masses[:rows], bodies.positions[:rows], bodies.velocities[:rows], G=bodies.system.G)
    return Gauss().stepper(Field(system, field.gravity))


@dataclass(frozen=True, kw_only=True)
class WisdomHolman(Method):
    """The symplectic map of Wisdom and Holman (1991), in Jacobi coordinates, with correctors and a fourth-order kick.

    With no `dt`, it takes twenty steps in a turn at the rate of the quickest pericentre. A step whose relative error
    may be above `tolerance`, as in a close encounter, is handed to gauss. A test particle is handed over alone.
    """

    name = "wisdom-holman"
    adaptive = False
    keeps_low_parts = True
    sharp = True
    acceptable_error = 1e-4
    remedy = 'Use a smaller dt or tolerance, or method="gauss".'
    needs_exact_gravity = True
    frame_cost = 16
    evaluations = Gauss.evaluations

    tolerance: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.tolerance is not None:
            check_tolerance(self.tolerance, TOLERANCES)

    def fitted_to(self, system: System) -> "WisdomHolman":
        """With the settings that were left out."""
        dt, tolerance = choice.step_and_tolerance(system, self.dt, self.tolerance)
        return replace(self, tolerance=tolerance) if self.dt else SelfPaced(dt=dt, tolerance=tolerance)

    def stepper(self, field: Field) -> Stepper:
        bodies, hybrid = field.bodies, Gauss().stepper(field, stepper.HybridStepper)
        hybrid.solve_by_gauss, hybrid.peek_by_gauss = hybrid.solve, hybrid.peek
        hybrid.solve, hybrid.peek, hybrid.glimpse = stepper.solve, stepper.peek, stepper.glimpse
        hybrid.move_on, hybrid.leap, hybrid.dt = stepper.move_on, stepper.leap, float(self.dt or 0)
        hybrid.batch, hybrid.effort = 1, 150 + 2 * field.work()
        if not bodies.massive:
            return hybrid
        escorted = len(field.forces) == 1 and bodies.massive < bodies.count
        escort = partial(_gauss_for, field, bodies.massive + 1) if escorted else None
        hybrid.tiles = tiles.new_tiles(field, _chain(field, self.tolerance or choice.TOLERANCE), escort)
        hybrid.arrange, hybrid.enter, hybrid.advance = phases.arrange, tiles.enter, tiles.advance
        hybrid.reveal, hybrid.reveal_row, hybrid.sketch = tiles.reveal, tiles.glimpse, tiles.sketch
        if escorted and not field.touching:
            hybrid.alone = _gauss_for(field, bodies.massive)
        return hybrid


class SelfPaced(WisdomHolman):
    """What `WisdomHolman` becomes once its step has been chosen for it."""

    dt_reason = "chosen from the orbits"
