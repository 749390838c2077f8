import math

import numpy as np
import pytest
from gases import gaps, gas
from support import by, close, inaccurate

import periapse as pa


@pytest.mark.parametrize("dim", [2, 3])
@pytest.mark.parametrize("radius", [0, 0.25])
def test_a_box_folds_a_straight_path(method, dim, radius):
    v = np.array([7.3, -2.9, 0.4])[:dim]
    system = pa.System([1], [[0.5] * dim], [v], radii=radius, G=0)
    run = pa.simulate(system, 5, every=0.37, method=method, dt=1, walls=pa.Box(-radius, 1 + radius))
    close(run.positions[:, 0], 1 - abs((0.5 + np.outer(run.times, v)) % 2 - 1), 1e-12)
    assert (run.events, run.report.momentum_error) == ([], None)


def test_a_lossy_wall_slows_a_ball(method):
    system, walls = pa.System([1], [[0, 0]], [[0, -1]], G=0), pa.Box((-5, -1), (5, 5), restitution=0.5)
    close(pa.simulate(system, 3, walls=walls, **by(method, 0.3)).final.state_vector(), [0, 0, 0, 0.5], 1e-14)


def test_a_ball_comes_to_rest_against_a_wall(method):
    """It is repelled from a pinned body."""
    system = pa.System([0, 1], [[0, 0], [0, 1]], radii=[0.1, 0], pinned=[False, True], G=-1)
    run = pa.simulate(system, 30, times=np.linspace(20, 30, 9), walls=pa.Box(-1, 2, 0.5), **by(method, 1e-3))
    close(run.positions[:, 0], [[0, -0.9]] * 9, 2e-5)


def test_a_pinned_sun_stays_and_its_planet_circles_it(method):
    system = pa.System(dim=2)
    system.add("sun", mass=1, velocity=(5, 0), pinned=True)
    system.add("planet", mass=1, position=(1, 0), velocity=(0, 1))
    run = pa.simulate(system, 2, **by(method, 1e-5))
    assert not run.positions[:, 0].any()
    close(run.final["planet"].position, [math.cos(2), math.sin(2)], 1e-14 if method == "gauss" else 1e-4)
    assert run.report.missing["momentum_error"] == "an outside force acts"
    assert run.final["sun"].pinned


def test_what_merges_with_a_pinned_body_is_pinned(method):
    system = pa.System([1, 5], [[0, 0], [3, 0]], [[0, 0], [-1, 0]], radii=0.5, pinned=[True, False], G=0)
    final = pa.simulate(system, 4, method=method, dt=0.7, collisions="merge").final
    assert (final.ids.tolist(), final.masses.tolist(), final.pinned.tolist()) == ([1], [6], [True])
    close(final.state_vector(), 0, 1e-15)


def packed(rings):
    places = [
        (i + j / 2, j * math.sqrt(3) / 2)
        for i in range(-rings, rings + 1)
        for j in range(-rings, rings + 1)
        if abs(i + j) <= rings
    ]
    return pa.System(1 / len(places), places, radii=0.5)


@inaccurate
@pytest.mark.parametrize("restitution", [0, 0.5, 1])
def test_a_packed_pile_stays_as_it_is(method, restitution):
    system = packed(3)
    run = pa.simulate(system, 30, every=0.77, collisions=pa.Bounce(restitution), **by(method, 0.02))
    close(run.positions, np.broadcast_to(system.positions, run.positions.shape), 2e-3)
    assert run.report.steps < 3000
    assert not run.events


@pytest.mark.long
@pytest.mark.parametrize(("method", "n"), [("gauss", 20), ("leapfrog", 300), ("kick-drift", 100)])
def test_a_cloud_of_stones_settles_into_a_pile(method, n):
    run = pa.simulate(pa.load("rubble-pile", n=n, spin=0), 10, every=0.5, method=method)
    assert gaps(run.final).min() > -5e-3
    assert run.kinetic_energy()[-1] < 1e-3 * abs(run.energy()[-1])
    assert np.diff(run.energy()).max() < 1e-3
    assert (run.final.radii**3).sum() / run.final.lagrangian_radii(0.9) ** 3 > 0.4


@pytest.mark.parametrize("G", [0, 1e-3])
def test_many_bodies_that_collide_get_a_step_from_their_radii_and_speeds(G):
    system, box = gas(300)
    system.G = G
    report = pa.simulate(system, 20, collisions="bounce", walls=box).report
    assert (report.method, report.reason) == ("leapfrog", "chosen for 300 bodies that collide")
    assert 0.3 < report.dt < 1
    assert report.energy_error < 2e-3


def test_many_bodies_with_tiny_radii_get_gauss():
    system, _ = gas(300)
    system.G, system.radii = 1, 1e-6
    assert pa.Simulation(system, collisions="merge").report.method == "gauss"
