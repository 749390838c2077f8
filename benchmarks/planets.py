"""The solar system with forces besides gravity, against REBOUND and REBOUNDx under IAS15."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import rebound
from measure import in_turn
from table import Row

import periapse as pa
from periapse.model.checks import Array

YEARS = 50
SPRING = 1e-6


def _rebound(
    system: pa.System, until: float, equip: Callable[[rebound.Simulation], Any], epsilon: float = 1e-9
) -> Array:
    simulation = rebound.Simulation()
    simulation.G, simulation.integrator.epsilon = system.G, epsilon
    for mass, (x, y, z), (vx, vy, vz) in zip(system.masses, system.positions, system.velocities, strict=True):
        simulation.add(m=mass, x=x, y=y, z=z, vx=vx, vy=vy, vz=vz)
    _kept_alive = equip(simulation)
    simulation.integrate(until)
    return np.array([particle.xyz for particle in simulation.particles])


def _relativity(name: str, c: float) -> Callable[[rebound.Simulation], Any]:
    import reboundx

    def equip(simulation: rebound.Simulation) -> Any:
        extras = reboundx.Extras(simulation)
        force = extras.load_force(name)
        extras.add_force(force)
        force.params["c"] = c
        return extras

    return equip


def _spring(t: float, x: Array, v: Array) -> Array:
    return -SPRING * x


def _callback(simulation: rebound.Simulation) -> None:
    """Through a NumPy view of its particles."""
    row = ctypes.sizeof(rebound.Particle) // 8
    first = ctypes.cast(ctypes.addressof(simulation.particles[0]), ctypes.POINTER(ctypes.c_double))
    table, x, a = (
        np.ctypeslib.as_array(first, (simulation.N, row)),
        rebound.Particle.x.offset // 8,
        rebound.Particle.ax.offset // 8,
    )
    positions, accelerations = table[:, x : x + 3], table[:, a : a + 3]

    def add(_: Any) -> None:
        accelerations[:] += _spring(0.0, positions, positions)

    simulation.additional_forces = add


def _loop(simulation: rebound.Simulation) -> None:
    particles = list(simulation.particles)

    def add(_: Any) -> None:
        for particle in particles:
            particle.ax -= SPRING * particle.x
            particle.ay -= SPRING * particle.y
            particle.az -= SPRING * particle.z

    simulation.additional_forces = add


def forces(starts: int) -> Iterator[Row]:
    """An error is the largest distance, in au, from the same code's result at a tighter tolerance."""
    system = pa.load("solar-system").system
    c = system.units.speed_of_light
    for work, force, peer, equip, target in (
        ("relativity", pa.forces.Relativity(), "REBOUNDx, `gr_full`", _relativity("gr_full", c), 5),
        ("relativity", pa.forces.Relativity(), "REBOUNDx, `gr`: the Sun's alone", _relativity("gr", c), 5),
        ("a Python force", pa.forces.Custom(_spring), "REBOUND, a callback on a NumPy view", _callback, 50),
        ("a Python force", pa.forces.Custom(_spring), "REBOUND, a callback that loops", _loop, 50),
    ):

        def ours(force: Any = force, **tolerance: float) -> Array:
            return pa.simulate(system, YEARS, times=[], forces=[force], threads=1, **tolerance).final.positions

        def theirs(equip: Any = equip, **epsilon: float) -> Array:
            return _rebound(system, YEARS, equip, **epsilon)

        errors = [np.abs(a - b).max() for a, b in ((ours(), ours(tolerance=1e-12)), (theirs(), theirs(epsilon=1e-10)))]
        if "alone" not in peer and np.abs(ours() - theirs()).max() > 1e-8:
            raise AssertionError(f"periapse and {peer} did not solve one problem.")
        yield Row(
            f"The solar system with {work}, {YEARS} years", peer, *in_turn((ours, theirs), starts), target, *errors
        )
