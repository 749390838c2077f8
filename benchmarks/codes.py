"""Each code through its public interface, at its default accuracy.

A code takes a problem and returns a job: a function that runs it from the start and gives the final positions and
velocities. Only the job is timed. heyoka compiles for each problem, and that stays outside its job.
"""

from collections.abc import Callable
from typing import Any

import heyoka
import numpy as np
import rebound
from problems import Problem

import periapse as pa
from periapse.model.checks import Array

Job = Callable[[], tuple[Array, Array]]
Code = Callable[[Problem], Job]


def periapse_with(**settings: Any) -> Code:
    def code(problem: Problem) -> Job:
        def job() -> tuple[Array, Array]:
            system = pa.System(problem.masses, problem.positions, problem.velocities)
            final = pa.simulate(system, problem.until, **settings).final
            return final.positions, final.velocities

        return job

    return code


periapse = periapse_with(times=[])


def heyoka_with(**settings: Any) -> Code:
    def code(problem: Problem) -> Job:
        start = np.hstack([problem.positions, problem.velocities]).ravel()
        equations = heyoka.model.nbody(len(problem.masses), masses=problem.masses)
        integrator = heyoka.taylor_adaptive(equations, start, **settings)

        def job() -> tuple[Array, Array]:
            integrator.time, integrator.state[:] = 0.0, start
            integrator.propagate_until(problem.until)
            state = integrator.state.reshape(-1, 6).copy()
            return state[:, :3], state[:, 3:]

        return job

    return code


taylor = heyoka_with()


def ias15_with(epsilon: float | None = None) -> Code:
    def code(problem: Problem) -> Job:
        rows = np.column_stack([problem.masses, problem.positions, problem.velocities]).tolist()

        def job() -> tuple[Array, Array]:
            simulation = rebound.Simulation()
            if epsilon:
                simulation.integrator.epsilon = epsilon
            for m, x, y, z, vx, vy, vz in rows:
                simulation.add(m=m, x=x, y=y, z=z, vx=vx, vy=vy, vz=vz)
            simulation.integrate(problem.until)
            positions, velocities = np.empty_like(problem.positions), np.empty_like(problem.positions)
            simulation.serialize_particle_data(xyz=positions, vxvyvz=velocities)
            return positions, velocities

        return job

    return code


ias15 = ias15_with()


def numpy_rk4(steps: int) -> Code:
    """What a careful student writes: vectorised over bodies, with every step kept."""

    def code(problem: Problem) -> Job:
        masses, h, diagonal = problem.masses, problem.until / steps, np.eye(len(problem.masses))

        def rate(y: Array) -> Array:
            d = y[0] - y[0][:, None]
            strength = masses * ((d * d).sum(axis=2) + diagonal) ** -1.5
            return np.array([y[1], (strength[..., None] * d).sum(axis=1)])

        def job() -> tuple[Array, Array]:
            frames = np.empty((steps + 1, 2, *problem.positions.shape))
            y = frames[0] = np.array([problem.positions, problem.velocities])
            for step in range(steps):
                k1 = rate(y)
                k2 = rate(y + h / 2 * k1)
                k3 = rate(y + h / 2 * k2)
                k4 = rate(y + h * k3)
                y = frames[step + 1] = y + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
            return y[0], y[1]

        return job

    return code
