"""Each force against what is known of it in closed form."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from support import close, orbiter

import periapse as pa
from periapse import forces

ARCSECOND = math.pi / 648_000


def at_pericentre(a, e=0.0, inclination=0.0, gm=1.0):
    speed = math.sqrt(gm * (1 + e) / (a * (1 - e)))
    return np.array([a * (1 - e), 0, 0]), speed * np.array([0, math.cos(inclination), math.sin(inclination)])


def pair(a, e=0.0, inclination=0.0, masses=(1, 0), G=1.0):
    x, v = at_pericentre(a, e, inclination, G * sum(masses))
    return pa.System(masses, [0 * x, x], [0 * v, v], names=["star", "planet"], G=G)


def elements(run, gm=1.0):
    """Of body 1 about body 0, in each frame."""
    x, v = (each[:, 1] - each[:, 0] for each in (run.positions, run.velocities))
    r, h = np.linalg.norm(x, axis=1), np.cross(x, v)
    e = np.cross(v, h) / gm - x / r[:, None]
    return SimpleNamespace(
        a=1 / (2 / r - np.vecdot(v, v) / gm),
        e=np.linalg.norm(e, axis=1),
        inclination=np.arctan2(np.hypot(h[:, 0], h[:, 1]), h[:, 2]),
        node=np.unwrap(np.arctan2(h[:, 0], -h[:, 1])),
        pericentre=np.unwrap(np.arctan2(e[:, 1], e[:, 0])),
    )


def slope(run, values):
    return np.polyfit(run.times, values, 1)[0]


@pytest.mark.parametrize("mass", [1.66e-7, 0])
def test_mercurys_perihelion_gains_42_98_arcseconds_a_century(mass):
    G, c = 39.47692640889763, 63241.07708426628  # In au, Julian years and solar masses.
    run = pa.simulate(pair(0.38709893, 0.20563069, 0, (1, mass), G), 100, every=0.037, forces=[forces.Relativity(c)])
    assert 100 * slope(run, elements(run, G * (1 + mass)).pericentre) / ARCSECOND == pytest.approx(42.98, abs=0.005)
    assert run.report.energy_error < 1e-13
    assert "relativity" in run.report.missing["angular_momentum_error"]


def test_a_binarys_periastron_advances_by_its_total_mass():
    run = pa.simulate(pair(1, 0.6, masses=(0.6, 0.4)), 2000, every=0.37, forces=[forces.Relativity(1000)])
    assert slope(run, elements(run).pericentre) == pytest.approx(3 / (1000**2 * (1 - 0.6**2)), rel=3e-4)


def test_relativity_conserves_the_energy_of_the_einstein_infeld_hoffmann_lagrangian():
    """Of three equal partners, for which every term counts. What is left is of order 1 / c⁴."""
    c, m = 3000, np.array([1.0, 0.8, 1.3])
    x, v = [[-0.5, 0, 0], [0.5, 0, 0.1], [0, 3, 0.5]], [[0.2, -0.6, 0], [0.3, 0.7, 0.1], [-0.6, 0, 0.2]]
    run = pa.simulate(pa.System(m, x, v).centred(), 5, every=0.25, forces=[forces.Relativity(c)])

    def correction(x, v):
        d = x[:, None] - x
        r = np.linalg.norm(d, axis=2) + np.diag([np.inf] * 3)
        n, v2 = d / r[..., None], np.vecdot(v, v)
        pairs = 6 * v2[:, None] - 7 * v @ v.T - np.vecdot(n, v[:, None]) * np.vecdot(n, v)
        return (3 / 8 * m @ v2**2 + m @ (pairs / r) @ m / 4 + m @ ((1 / r) @ m) ** 2 / 2) / c**2

    whole = run.energy() + [correction(*state) for state in zip(run.positions, run.velocities, strict=True)]
    assert np.ptp(whole) < 1e-5 * np.ptp(run.energy())


def test_under_relativity_a_test_particle_is_the_limit_of_a_light_body():
    def final(mass):
        system = pair(1, 0.3, masses=(0.6, 0.4))
        system.add(mass=mass, position=[0, 3, 1], velocity=[-0.5, 0.5, 0])
        return pa.simulate(system, 5, forces=[forces.Relativity(20)]).final.positions

    close(final(0), final(1e-20), 1e-13)


def test_the_speed_of_light_comes_from_the_units(monkeypatch):
    system = orbiter()
    monkeypatch.setattr(pa.System, "units", SimpleNamespace(speed_of_light=123.0), raising=False)
    assert forces.Relativity().bound_to(system).c == forces.Radiation(0.1).bound_to(system).c == 123
    assert forces.Relativity(50).bound_to(system).c == 50


@pytest.mark.parametrize("mass", [0, 0.2])
def test_j2_turns_the_node_and_the_pericentre(mass):
    bulge, rate = [forces.Oblateness("star", 1e-3, 0.2)], 1.5 * 1e-3 * (0.2 / (1 - 0.3**2)) ** 2
    run = pa.simulate(pair(1, 0.3, 0.7, (1 - mass, mass)), 1500, every=0.7, forces=bulge)
    assert slope(run, elements(run).node) == pytest.approx(-rate * math.cos(0.7), rel=1e-3)
    assert max(run.report.momentum_error, run.report.angular_momentum_error) < 1e-13
    run = pa.simulate(pair(1, 0.3, 0, (1 - mass, mass)), 1500, every=0.7, forces=bulge)
    assert slope(run, elements(run).pericentre) == pytest.approx(rate, rel=1e-3)


def test_a_tilted_pole_tilts_the_whole_motion():
    system, angle = pair(1, 0.3, 0.7, (1, 0.1)), 0.9
    upright = pa.simulate(system, 20, forces=[forces.Oblateness(0, 0.1, 0.3)]).final
    bulge = forces.Oblateness(0, 0.1, 0.3, axis=(0, -5 * math.sin(angle), 5 * math.cos(angle)))
    tilted = pa.simulate(system.rotated(angle, [1, 0, 0]), 20, forces=[bulge]).final
    close(tilted.positions, upright.rotated(angle, [1, 0, 0]).positions, 1e-12)


def test_two_poles_leave_no_figure_for_the_angular_momentum():
    bulges = [forces.Oblateness(0, 0.1, 0.3), forces.Oblateness(1, 0.1, 0.1, axis=(1, 0, 1))]
    simulation = pa.Simulation(pair(1, 0.3, 0.7, (1, 0.1)), forces=bulges)
    simulation.advance(5)
    with simulation.edit(forces=[]):
        pass
    assert max(simulation.report.energy_error, simulation.report.momentum_error) < 1e-14
    assert "different axes" in simulation.report.missing["angular_momentum_error"]


def test_kozai_cycles_reach_their_eccentricity_unless_a_bulge_quenches_them():
    system, tilt = pair(1, 0.01, math.radians(60)), math.radians(60)
    system.add(mass=1, position=[15, 0, 0], velocity=[0, math.sqrt(2 / 15), 0])
    free, quenched = (
        elements(pa.simulate(system, 20_000, every=20, forces=some)) for some in ([], [forces.Oblateness(0, 0.03, 0.3)])
    )
    assert free.e.max() == pytest.approx(math.sqrt(1 - 5 / 3 * math.cos(tilt) ** 2), rel=0.03)
    close(np.sqrt(1 - free.e**2) * np.cos(free.inclination), math.cos(tilt), 0.03)
    assert quenched.e.max() < 0.03


@pytest.mark.parametrize("time", [2000, -2000])
def test_migration_changes_the_orbit_at_its_rate(time):
    run = pa.simulate(pair(1, 0.3, masses=(0.999, 0.001)), 500, every=0.7, forces=[forces.Migration(a_time=time)])
    assert slope(run, np.log(elements(run).a)) == pytest.approx(-1 / time, rel=1e-3)
    close(elements(run).e, 0.3, 2e-3)


def test_migration_damps_eccentricity_and_inclination_at_their_rates():
    run = pa.simulate(pair(1, 0.01, 0.01), 500, every=0.7, forces=[forces.Migration(e_time=400, inclination_time=900)])
    assert slope(run, np.log(elements(run).e)) == pytest.approx(-1 / 400, rel=2e-3)
    assert slope(run, np.log(elements(run).inclination)) == pytest.approx(-1 / 900, rel=2e-3)


def test_poynting_robertson_drag_shrinks_the_square_of_the_radius_steadily():
    beta, c = 0.3, 1e4
    x, v = at_pericentre(1, gm=1 - beta)
    run = pa.simulate(pa.System([1, 0], [0 * x, x], [0 * v, v]), 2000, every=7, forces=[forces.Radiation(beta, c=c)])
    close(elements(run, 1 - beta).a ** 2, 1 - 4 * beta / c * run.times, 1e-6)


def test_drag_in_still_gas_has_its_closed_forms():
    system = pa.System([0, 0, 0], [[0, 0]] * 3, [[2, 0]] * 3)
    final = pa.simulate(system, 3, forces=[forces.Drag([0.7, 0, 0], quadratic={1: 0.5})]).final
    close(final.velocities[:, 0], [2 * math.exp(-2.1), 2 / (1 + 0.5 * 2 * 3), 2], 1e-14)


@pytest.mark.parametrize("stokes", [0.3, 2])
def test_a_pebble_drifts_through_a_disc_at_weidenschillings_speed(stokes):
    run = pa.simulate(pair(1), 40, forces=[forces.Drag(1 / stokes, rotation=1 - 1e-5)])
    x, v = run.final.positions[1], run.final.velocities[1]
    assert x @ v == pytest.approx(-2e-5 * stokes / (1 + stokes**2), rel=2e-3)


@pytest.mark.parametrize("r", [0.01, 0.9, 1.1, 50])
@pytest.mark.parametrize(
    ("force", "speed_squared"),
    [
        (forces.PointMass(3), lambda r: 3 / r),
        (forces.Plummer(3, 2), lambda r: 3 * r**2 / (r**2 + 4) ** 1.5),
        (forces.NFW(3, 2), lambda r: 3 * (math.log1p(r / 2) - r / (2 + r)) / r),
        (forces.MiyamotoNagai(3, 1.5, 0.2), lambda r: 3 * r**2 / (r**2 + 1.7**2) ** 1.5),
    ],
    ids=lambda value: getattr(value, "kind", ""),
)
def test_a_background_has_its_circular_speed(force, speed_squared, r):
    speed = math.sqrt(0.5 * speed_squared(r))
    system = pa.System([0], [[r, 0]], [[0, speed]], G=0.5)
    close(pa.simulate(system, math.pi * r / speed, forces=[force]).final.positions / r, [[-1, 0]], 1e-11)


def test_the_middle_of_a_halo_is_smooth_and_its_centre_is_at_rest():
    r = 1e-9  # The pull there is G M / 2 scale², less 4/3 of that for each r / scale.
    speed = math.sqrt(r / 2 * (1 - 4 / 3 * r))
    system = pa.System([0, 0], [[r, 0], [0, 0]], [[0, speed], [0, 0]])
    final = pa.simulate(system, math.pi * r / speed, forces=[forces.NFW(1, 1)]).final
    close(final.positions / r, [[-1, 0], [0, 0]], 1e-13)
