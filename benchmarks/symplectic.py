"""wisdom-holman against WHFast, TRACE and MERCURIUS. Everything is in units in which G is 1."""

import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import rebound
from measure import in_turn
from table import Row

import periapse as pa
from periapse.model import totals
from periapse.model.checks import Array

ORBITS = 10_000
"""Of the innermost planet."""
LOOKS = 20
STEPS_AN_ORBIT = [round(10 * 1.1**k) for k in range(36)]
WHFAST = {"safe_mode": 0, "corrector": 17, "keep_unsynchronized": 1}
PEERS = {
    "WHFast": ("whfast", WHFAST),
    "WHFast, lazy kernel": ("whfast", WHFAST | {"kernel": "lazy"}),
    "WHFast512": ("whfast512", {"corrector": 17}),
}

States = tuple[Array, Array]
Code = Callable[[pa.System, float, int, int], States]
"""`code(system, dt, steps, looks)` takes so many steps before each look, and gives the positions and velocities."""


def _plain(system: pa.System) -> pa.System:
    return pa.System(system.G * system.masses, system.positions, system.velocities).centred()


def _random_angles(random: np.random.Generator, count: int) -> dict[str, Array]:
    return dict(zip(("node", "argument", "mean_anomaly"), random.uniform(0, math.tau, (3, count)), strict=True))


def _star_with(mass: float, a: Array, e: float, inclination: Any, seed: int) -> pa.System:
    system, angles = pa.System([1], [[0, 0, 0]]), _random_angles(np.random.default_rng(seed), len(a))
    system.add_many(np.full(len(a), mass), orbit=pa.Orbit(a=a, e=e, inclination=inclination, **angles), primary=0)
    return system.centred()


def _periapse(system: pa.System, dt: float, steps: int, looks: int, threads: int = 1) -> States:
    times = dt * steps * np.arange(1, looks + 1)
    run = pa.simulate(system, times=times, method="wisdom-holman", dt=dt, threads=threads)
    return run.positions, run.velocities


def _prepared(system: pa.System, integrator: str, settings: dict[str, Any], dt: float) -> rebound.Simulation:
    simulation = rebound.Simulation()
    for mass, (x, y, z), (vx, vy, vz) in zip(system.masses, system.positions, system.velocities, strict=True):
        simulation.add(m=mass, x=x, y=y, z=z, vx=vx, vy=vy, vz=vz)
    simulation.integrator, simulation.dt = integrator, dt
    if not system.masses.all():
        simulation.N_active = np.count_nonzero(system.masses)
    for name, value in settings.items():
        setattr(simulation.integrator, name, value)
    return simulation


def _rebound(integrator: str, settings: dict[str, Any], system: pa.System, dt: float, steps: int, looks: int) -> States:
    own = {"concatenate_steps": steps} if integrator == "whfast512" else {}
    simulation, (x, v) = _prepared(system, integrator, settings | own, dt), np.zeros((2, looks, len(system), 3))
    for look in range(looks):
        simulation.integrate(dt * (steps * (look + 1) - 0.5), exact_finish_time=0)
        simulation.serialize_particle_data(xyz=x[look], vxvyvz=v[look])
    if round(simulation.t / dt) != steps * looks:
        raise AssertionError(f"{integrator} did not take the steps that it was asked to.")
    return x, v


def _energy_error(system: pa.System, states: States) -> float:
    """The rms over the looks."""
    (i, j), m = np.triu_indices(np.count_nonzero(system.masses), 1), system.masses
    x, v = (
        np.concatenate([[start], later])
        for start, later in zip((system.positions, system.velocities), states, strict=True)
    )
    energy = totals.kinetic_energy(m, v) - (m[i] * m[j] / np.linalg.norm(x[:, i] - x[:, j], axis=2)).sum(axis=1)
    return float(np.sqrt(np.mean((energy[1:] / energy[0] - 1) ** 2)))


def _cheapest(code: Code, system: pa.System, error: float) -> tuple[Callable[[], States], float]:
    """The job with the longest step that reaches this error, and its own error."""
    period = float(system.orbit(1, primary=0).period)
    for count in STEPS_AN_ORBIT:
        job = partial(code, system, period / count, count * ORBITS // LOOKS, LOOKS)
        if (found := _energy_error(system, job())) <= error:
            break
    return job, found


def planets(starts: int) -> Iterator[Row]:
    giants = _plain(pa.load("outer-planets").system)
    for name, system, errors, target in (
        ("Sun and eight planets", _plain(pa.load("solar-system").system), (1e-11, 2e-13), 3),
        ("Sun and four giants", giants, (1e-8, 1e-10), 3),
        ("A compact seven", _star_with(3.3e-5, 1.33 ** np.arange(7), 0.006, 0.002, seed=0), (1e-8, 1e-11), 3),
        ("Sun and two planets", giants.only(np.arange(3)).centred(), (1e-8, 1e-10), 1.5),
    ):
        for error in errors:
            peers = {peer: how for peer, how in PEERS.items() if peer != "WHFast512" or _has_whfast512(system)}
            codes = [_periapse, *(partial(_rebound, *how) for how in peers.values())]
            jobs, found = zip(*(_cheapest(code, system, error) for code in codes), strict=True)
            ours, *theirs = in_turn(jobs, starts)
            for peer, times, theirs_error in zip(peers, theirs, found[1:], strict=True):
                goal = target if peer == "WHFast" else None
                yield Row(f"{name}, to {error:.0e}", peer, ours, times, goal, found[0], theirs_error, found[0] <= error)


def _has_whfast512(system: pa.System) -> bool:
    try:
        _rebound(*PEERS["WHFast512"], system, 1e-4, 2, 1)
    except (RuntimeError, rebound.GenericError):  # It needs AVX-512.
        return False
    return True


def particles(starts: int) -> Iterator[Row]:
    """An error is the median distance, in au, from where gauss has a particle."""
    for name, inner, outer, e, dt, target in (
        ("asteroids", 2.1, 3.3, 0.05, 0.1, 6),
        ("Kuiper belt objects", 38, 50, 0.05, 0.4, 6),
        ("centaurs", 6, 35, 0.1, 0.4, None),
    ):
        system, random, steps = _plain(pa.load("outer-planets").system), np.random.default_rng(0), 2000
        shapes = {"e": random.rayleigh(e, 10_000).clip(max=3 * e), "inclination": random.rayleigh(0.05, 10_000)}
        orbit = pa.Orbit(a=random.uniform(inner, outer, 10_000), **shapes, **_random_angles(random, 10_000))
        system.add_many(orbit=orbit, primary=0)
        exact = pa.simulate(system.only(np.arange(505)), dt * steps, times=[]).final.positions

        def error(job: Callable[[], States], exact: Array = exact) -> float:
            return float(np.median(np.linalg.norm(job()[0][0, :505] - exact, axis=1)))

        peer = partial(_rebound, *PEERS["WHFast"], system, dt, steps, 1)
        allowed = error(peer)
        for count in range(
            steps, 3 * steps, steps // 10
        ):  # Its own step is the peer's, or as much shorter as it must be.
            ours = partial(_periapse, system, dt * steps / count, count, 1)
            if (found := error(ours)) <= allowed:
                break
        one, theirs, two = in_turn([ours, peer, partial(ours, threads=2)], starts)
        work = f"Four giants and 10,000 {name}"
        yield Row(work, "WHFast", one, theirs, target, found, allowed, found <= allowed)
        yield Row(f"{work}, two threads", "one thread", two, one, 1.7 if target else None)
        if name == "asteroids":
            longer = [partial(_periapse, system, dt, 10 * steps, 1, threads) for threads in (2, 1)]
            yield Row("The same, ten times as long", "one thread", *in_turn(longer, starts), 1.7)


def scattering(starts: int) -> Iterator[Row]:
    """Three Jupiters, three mutual Hill radii apart, for 2,000 orbits. An error is the median over the systems."""
    half = 1.5 * (2e-3 / 3) ** (1 / 3)
    a = ((1 + half) / (1 - half)) ** np.arange(3)
    systems = [_star_with(1e-3, a, 0.05, np.radians([1, 2, 3]), seed) for seed in range(50)]

    def ours(system: pa.System, **settings: Any) -> States:
        run = pa.simulate(system, times=[2000 * math.tau], method="wisdom-holman", **settings)
        return run.positions, run.velocities

    def timed(code: Callable[[pa.System], States]) -> tuple[float, float]:
        began = time.perf_counter()
        ends = [code(system) for system in systems]
        return time.perf_counter() - began, float(np.median(list(map(_energy_error, systems, ends))))

    ours(systems[0])
    for peer, settings in (("TRACE", {}), ("MERCURIUS", {"safe_mode": 0})):
        for count in (20, 100):
            theirs = partial(_rebound, peer.lower(), settings, dt=math.tau / count, steps=2000 * count, looks=1)
            (mine, my_errors), (others, errors) = np.transpose(
                [[timed(ours), timed(theirs)] for _ in range(2)], (1, 2, 0)
            )
            work = f"50 systems that scatter; the peer takes {count} steps an orbit"
            yield Row(work, peer, mine, others, 3, my_errors[0], errors[0], my_errors[0] <= errors[0])
