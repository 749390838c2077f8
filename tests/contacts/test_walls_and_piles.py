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


@pytest.mark.parametrize("method", ["gauss", "leapfrog"])
@pytest.mark.parametrize("radius", [0.001, 0.1])
def test_a_ball_bounces_on_the_earth(method, radius):
    system = pa.System([5.972e24, 1], [[0, 0], [0, 6.371e6 + 10 + radius]], radii=[6.371e6, radius], G=6.6743e-11)
    g = 6.6743e-11 * 5.972e24 / 6.371e6**2
    run = pa.simulate(system, times=[1, 9], collisions=pa.Bounce(0.5), **by(method, 1e-3))
    close(run.positions[:, 1, 1] - 6.371e6 - radius, [10 - g / 2, 0], 1e-3)
    close([event.time for event in run.events[:2]], np.array([1, 2]) * math.sqrt(20 / g), 1e-3)


def test_a_point_slides_on_a_sphere_in_few_steps():
    system = pa.System([1, 0], [[0, 0], [1, 0]], [[0, 0], [0, 0.5]], radii=[1, 0])
    run = pa.simulate(system, 10, collisions=pa.Bounce(0))
    close(run.final.positions[1], [math.cos(5), math.sin(5)], 1e-5)
    assert run.report.steps < 20_000


def test_a_cradle_in_orbit_is_as_elastic_as_any(method):
    x = np.c_[np.ones(4), 2e-4 * np.array([-1.01, 0, 1, 2])]
    system = pa.System(1e-20, x, [[0, 1.001]] + [[0, 1]] * 3, radii=1e-4)
    system.add(mass=1)
    v = pa.simulate(system, 0.01, collisions="bounce", **by(method, 1e-3)).final.velocities[:4, 1]
    close((v - v[0]) / 1e-3, [0, 0, 0, 1], 0.02)


@pytest.mark.parametrize("method", ["gauss", "leapfrog"])
@pytest.mark.parametrize("restitution", [0.5, 1])
def test_a_crushed_test_particle_stalls_nothing_and_is_reported(method, restitution):
    system = pa.System([1, 0, 1], [[-3, 0], [0, 0], [3, 0]], [[1, 0], [0, 0], [-1, 0]], radii=0.5, G=0)
    with pytest.warns(pa.AccuracyWarning, match="crushed"):
        final = pa.simulate(system, 4, collisions=pa.Bounce(restitution), **by(method, 0.01)).final
    close(final.velocities[::2, 0], [-restitution, restitution], 1e-12)


def test_a_jammed_box_is_reported(method):
    system = pa.System(1, [[-1, 0], [0, 0], [1, 0]], radii=1, G=0)
    with pytest.warns(pa.AccuracyWarning, match="jammed"):
        pa.simulate(system, 3, collisions="bounce", walls=pa.Box(-2, 2), method=method, dt=0.5)


@inaccurate
@pytest.mark.parametrize("method", ["gauss", "leapfrog", "kick-drift", "drift-kick"])
def test_a_deep_overlap_at_the_start_does_not_explode(method):
    final = pa.simulate(pa.System(1, [[0, 0], [0.01, 0]], radii=1), 1, collisions="bounce", **by(method, 0.01)).final
    close(gaps(final), 0, 1e-3)


@pytest.mark.long
def test_an_elastic_swarm_keeps_its_energy_with_no_settings():
    system, _ = gas(200, 0.3, spread=0)
    system.G, system.masses, system.velocities = 1, 1, np.zeros((200, 2))
    assert pa.simulate(system, 100, times=[], collisions="bounce").report.energy_error < 3e-3
