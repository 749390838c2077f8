"""Bodies with size, against pymunk and REBOUND. All of `simulate` is timed, and only the steps of the peers."""

from collections.abc import Callable, Iterator

import numpy as np
import pymunk
from gravities import ReboundSteps, rebound_with
from many_bodies import angle_for, rms_error
from measure import best_time, in_turn
from table import Row

import periapse as pa

DT = 0.1
"""Discs have radius 1, and speeds with an rms of 1 along each axis."""
Job = Callable[[], object]


def discs(count: int, cover: float) -> pa.System:
    """A gas in balance, in rows that say nothing of where the discs are."""
    random, side, spacing = np.random.default_rng(count), int(np.ceil(count**0.5)), (np.pi / cover) ** 0.5
    cells = random.permutation(np.indices((side, side)).reshape(2, -1).T)[:count]
    lattice = pa.System(1, (cells + 0.5 - side / 2) * spacing, random.normal(size=(count, 2)), radii=1, G=0)
    walls = pa.Box(-side * spacing / 2, side * spacing / 2)
    return pa.simulate(lattice, 10, times=[], method="leapfrog", dt=0.5, collisions="bounce", walls=walls).final


def _pymunk(system: pa.System, steps: int, cell: float) -> Job:
    space = pymunk.Space()
    space.use_spatial_hash(cell, 10 * len(system))
    space.iterations = 1
    for x, v in zip(system.positions.tolist(), system.velocities.tolist(), strict=True):
        body = pymunk.Body(1, float("inf"))
        body.position, body.velocity = x, v
        shape = pymunk.Circle(body, 1)
        shape.elasticity = 1
        space.add(body, shape)
    return lambda: [space.step(DT) for _ in range(steps)]


def _rebound(system: pa.System, steps: int, dt: float, search: str, theta: float | None = None) -> Job:
    """Each call starts again from the same bodies, so that none leaves the root of the tree."""
    simulation = rebound_with(system, dt, theta, room=3.6)
    simulation.collision, simulation.collision_resolve = search, "hardsphere"
    if not system.G:
        simulation.gravity = "none"
    x, v = (np.pad(vectors, ((0, 0), (0, 3 - system.dim))) for vectors in (system.positions, system.velocities))

    def job() -> None:
        simulation.set_serialized_particle_data(xyz=x, vxvyvz=v)
        simulation.steps(steps)

    return job


def gas(starts: int) -> Iterator[Row]:
    for count, steps in ((2000, 100), (20_000, 50), (200_000, 20)):
        for cover in (0.1, 0.4):
            system, name, rounds = discs(count, cover), f"{count:,} discs on {cover:.0%}", starts if count < 1e5 else 2

            def ours(swept: bool, system: pa.System = system, steps: int = steps) -> Job:
                settings = {"method": "kick-drift", "dt": DT, "collisions": pa.Bounce(swept=swept), "threads": 1}
                return lambda: pa.simulate(system, steps=steps, times=[], **settings)

            cell = min((2, 3, 4, 6, 8), key=lambda cell: best_time(_pymunk(system, 4, cell)))
            peers = _pymunk(system, steps, cell), *(_rebound(system, steps, DT, way) for way in ("tree", "linetree"))
            unswept, swept, munk, tree, line = in_turn((ours(False), ours(True), *peers), rounds) / steps
            yield Row(f"{name}, a step", "pymunk", unswept, munk, 2.5)
            yield Row(f"{name}, a step", "REBOUND, tree", unswept, tree, 10)
            yield Row(f"{name}, a swept step", "REBOUND, linetree", swept, line, 6)


def running_sandbox(count: int) -> pa.Scenario:
    scene = pa.load("sandbox", n=count)
    scene.system = pa.simulate(scene, 1, times=[]).final
    return scene


def rebound_sandbox(scene: pa.Scenario, steps: int) -> tuple[Job, str, float, float]:
    """REBOUND at its quickest for our force error: the job, its name, our error and its own."""
    system, dt = scene.system, scene.settings["dt"]
    at_rest = pa.System(system.masses, system.positions, G=system.G, softening=system.softening)
    exact = pa.accelerations(at_rest, gravity="direct")
    our_error, theta, their_error = rms_error(pa.accelerations(at_rest), exact), None, 0.0
    if our_error:
        probe = pa.Simulation(at_rest, method="kick-drift", dt=1e-12)
        probe.step(4)
        before = probe.system.velocities
        probe.step()
        our_error = rms_error((probe.system.velocities - before) / 1e-12, exact)
        theta, their_error = angle_for(_tree_error(at_rest, exact), 0.7, our_error)
    search = min(("tree", "direct"), key=lambda way: best_time(_rebound(system, 1, dt, way, theta)))
    peer = f"REBOUND, {'tree' if theta else 'direct'} gravity, {search} search"
    return _rebound(system, steps, dt, search, theta), peer, our_error, their_error


def _tree_error(system: pa.System, exact: np.ndarray) -> Callable[[float], float]:
    return lambda theta: rms_error(ReboundSteps(system, theta=theta).accelerations()[:, :2], exact)


def rebound_tree_sandbox(scene: pa.Scenario, steps: int, error: float) -> Job:
    """With tree gravity of a given error, also for so few bodies that periapse would sum them exactly."""
    system = scene.system
    at_rest = pa.System(system.masses, system.positions, G=system.G, softening=system.softening)
    theta, _ = angle_for(_tree_error(at_rest, pa.accelerations(at_rest, gravity="direct")), 0.7, error)
    return _rebound(system, steps, scene.settings["dt"], "tree", theta)


def sandbox(starts: int) -> Iterator[Row]:
    for count, steps in ((1000, 200), (20_000, 30)):
        scene = running_sandbox(count)
        theirs, peer, *errors = rebound_sandbox(scene, steps)
        jobs = (lambda scene=scene, steps=steps: pa.simulate(scene, steps=steps, times=[], threads=1), theirs)
        yield Row(f"`sandbox` of {count:,}, a step", peer, *in_turn(jobs, starts) / steps, 10, *errors)


def watching(starts: int) -> Iterator[Row]:
    """The figure-eight, tilted, for 1,000 periods."""
    system = pa.load("figure-eight").system.rotated(0.5, "x")
    system.radii = 0.01
    watched = {"collisions": pa.Bounce(), "events": [pa.events.Approach(0.05)]}
    for name, method in (("gauss", {}), ("leapfrog", {"method": "leapfrog", "dt": 1e-3})):
        jobs = [lambda both=method | extra: pa.simulate(system, 6326, times=[], **both) for extra in (watched, {})]
        in_turn(jobs, 1)
        yield Row(f"Three bodies with radii and `Approach`, {name}", "without them", *in_turn(jobs, starts), 1 / 1.3)
