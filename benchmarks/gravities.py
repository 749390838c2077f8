"""Each code's gravity through its public interface, on one thread unless it says otherwise.

A code takes a system at rest and returns a job: a function that gives the accelerations. Only the job is timed.
"""

from collections.abc import Callable

import numpy as np
import pytreegrav
import rebound
from tambora.dynamics.forces.self_gravity.falcON._falcon import gravity as falcon_gravity

import periapse as pa
from periapse.model.checks import Array

Job = Callable[[], Array]
DT = 1e-12
"""So short that a step from rest moves nothing, and leaves the acceleration in the velocity."""


def one_call(system: pa.System, gravity: pa.forces.Gravity, threads: int = 1) -> Job:
    return lambda: pa.accelerations(system, gravity=gravity, threads=threads)


class Steps:
    """Whole leapfrog steps of a simulation that is under way."""

    def __init__(self, system: pa.System, gravity: pa.forces.Gravity, steps: int = 1, threads: int = 1) -> None:
        self.simulation = pa.Simulation(system, method="leapfrog", dt=DT, gravity=gravity, threads=threads)
        self.simulation.step(4 if isinstance(gravity, pa.forces.Multipole) else 1)
        self.steps = steps

    def __call__(self) -> None:
        self.simulation.step(self.steps)

    def accelerations(self) -> Array:
        before = self.simulation.system.velocities
        self.simulation.step(1)
        return (self.simulation.system.velocities - before) / DT


def rebound_with(system: pa.System, dt: float, theta: float | None, room: float = 2.01) -> rebound.Simulation:
    """Leapfrog, with tree gravity if there is an opening angle. The root of any tree is `room` times the extent."""
    simulation = rebound.Simulation()
    simulation.integrator, simulation.dt, simulation.G, simulation.softening = (
        "leapfrog",
        dt,
        system.G,
        system.softening,
    )
    simulation.root_size = room * np.abs(system.positions).max()
    if theta:
        simulation.gravity, simulation.opening_angle2 = "tree", theta**2
    for m, r, x in zip(system.masses.tolist(), system.radii.tolist(), system.positions.tolist(), strict=True):
        simulation.add(m=m, r=r, **dict(zip("xyz", x, strict=False)))
    return simulation


class ReboundSteps:
    def __init__(self, system: pa.System, steps: int = 1, theta: float | None = None) -> None:
        self.simulation, self.steps = rebound_with(system, DT, theta), steps

    def __call__(self) -> None:
        self.simulation.steps(self.steps)

    def accelerations(self) -> Array:
        before, after = np.zeros((2, self.simulation.N, 3))
        self.simulation.serialize_particle_data(vxvyvz=before)
        self.simulation.steps(1)
        self.simulation.serialize_particle_data(vxvyvz=after)
        return (after - before) / DT


def falcon(system: pa.System, theta: float) -> Job:
    return lambda: falcon_gravity(system.positions, system.masses, 0.0, theta=theta, kernel=0)[0]


def pytreegrav_with(system: pa.System, **settings: object) -> Job:
    return lambda: pytreegrav.Accel(system.positions, system.masses, **settings)
