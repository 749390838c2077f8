import math

import numpy as np
import pytest
from support import by, cloud, inaccurate, orbiter, planets

import periapse as pa


@inaccurate
def test_the_energy_error_is_its_definition(fixed):
    system = cloud(4, softening=0.3, G=2)
    system.velocities += 0.5
    run = pa.simulate(system, 5, method=fixed, dt=0.1)
    expected = abs(run.final.energy() - system.energy()) / (system.kinetic_energy() - system.potential_energy())
    assert run.report.energy_error == pytest.approx(expected, rel=1e-6)
    for name, series in run.changes().items():
        assert getattr(run.report, f"{name.replace(' ', '_')}_error") == pytest.approx(series[-1], rel=1e-6, abs=1e-15)


def test_momenta_are_conserved_by_the_methods_that_should(method):
    report = pa.simulate(planets(), 3, **by(method, 1e-3)).report
    assert report.momentum_error < 1e-15
    assert (report.angular_momentum_error < 1e-13) == (method != "euler")


@inaccurate
def test_a_test_particle_about_one_star_is_judged_by_its_orbital_energy(fixed):
    run = pa.simulate(orbiter(1, 0.8), 5, method=fixed, dt=0.05)
    x, v = run.final.positions[1], run.final.velocities[1]
    assert run.report.energy_error == 0
    assert run.report.test_particle_error == pytest.approx(abs(v @ v / 2 - 1 / math.hypot(*x) + 0.68) / 1.32, rel=1e-6)


def test_a_test_particle_among_moving_bodies_is_judged_net_of_their_work(method):
    system = pa.load("figure-eight").system
    system.add(position=(2.2, 0, 0.3), velocity=(0, 1.1, 0.1))
    run = pa.simulate(system, 2, **by(method, 1e-3))
    energies = [
        frame.velocities[3] @ frame.velocities[3] / 2 + pa.potentials(frame)[3] for frame in (system, run.final)
    ]
    assert abs(energies[1] - energies[0]) > 0.02
    assert run.report.test_particle_error < {"gauss": 1e-15, "rk4": 1e-12, "leapfrog": 1e-6}.get(method, 2e-3)


def test_a_lost_test_particle_is_reported_though_the_total_energy_is_fine():
    with pytest.warns(pa.AccuracyWarning, match="test particle's energy"):
        run = pa.simulate(orbiter(), 3, method="euler", dt=0.01)
    assert run.report.energy_error == 0


def test_a_figure_that_has_no_meaning_is_none_with_its_reason():
    together = pa.System([1, 1], np.zeros((2, 2)), [[5, 0], [-5, 0]])
    report = pa.simulate(together, steps=3, method="drift-kick", dt=1).report
    assert report.energy_error is report.test_particle_error is None
    assert "energy error            none: two bodies start or end in one place" in str(report)


def test_it_says_what_it_chose_and_why():
    lines = str(pa.simulate(pa.load("figure-eight")).report).splitlines()
    assert lines[0].split(None, 1) == [
        "method",
        "gauss (chosen because it adapts its step and is accurate to rounding)",
    ]
    assert [line[:24].strip() for line in lines[1:]] == [
        "gravity",
        "steps",
        "energy error",
        "momentum error",
        "angular momentum error",
    ]


def earth(G, speed=29780):
    return pa.System([1.989e30, 5.97e24], [[0, 0], [1.496e11, 0]], [[0, 0], [0, speed]], G=G)


def with_G(scene, G):
    system = pa.load(scene).system
    system.G = G
    return system


@pytest.mark.parametrize(
    ("scene", "G", "hint"),
    [
        ("figure-eight", 6.674e-11, "G = 1."),
        ("euler-line", 6.674e-11, "G = 1."),
        ("pythagorean", 6.674e-11, "G = 1."),
        ("sun-earth-moon", 6.674e-11, "G = 39.4769."),
        ("sun-earth-moon", 1, "G = 39.4769."),
    ],
)
def test_too_weak_a_G_gets_a_hint(scene, G, hint):
    (warning,) = pa.simulate(with_G(scene, G), 1).report.warnings
    assert "too weak" in warning
    assert warning.endswith(hint)


@pytest.mark.parametrize("speed", [29780, 0])
def test_too_strong_a_G_gets_a_hint_before_the_run(speed):
    with pytest.warns(pa.AccuracyWarning, match="too strong.*G = 6.6743e-11") as caught:
        report = pa.simulate(earth(1, speed), 1).report
    assert ([str(warning.message) for warning in caught], caught[0].filename) == (report.warnings, __file__)


@inaccurate
def test_the_hint_comes_with_the_meeting_that_it_explains():
    with pytest.raises(pa.CoincidentBodies, match="looks wrong"):
        pa.simulate(earth(1, speed=0), 3e7)


@pytest.mark.parametrize(
    "system",
    [
        earth(6.674e-11),
        earth(6.674e-11, speed=0),
        orbiter(1, 10),
        *(orbiter(2, math.sqrt(gap / 2)) for gap in (1e-2, 1e-4, 1e-6, 1e-8, 1e-10)),
        with_G("lagrange", 0),
        pa.System([5.97e24, 1e3], [[0, 0], [-1e9, 7e6]], [[0, 0], [2e4, 0]], G=6.674e-11),
        *(pa.System([1, 0], [[0, 0], [-far, 5]], [[0, 0], [1, 0]]) for far in (40, 1000)),
    ],
)
def test_a_G_that_suits_gets_none(system):
    assert pa.simulate(system, 0.1).report.warnings == []


@pytest.mark.parametrize(("method", "dt", "until"), [("euler", 1e-4, 1), ("rk4", 4e-3, 40)])
def test_a_moon_that_the_step_wears_out_is_reported_though_the_total_energy_is_fine(method, dt, until):
    with pytest.warns(pa.AccuracyWarning, match='"Earth" and "Moon"'):
        run = pa.simulate(pa.load("sun-earth-moon"), until, method=method, dt=dt)
    assert run.report.energy_error < 1e-2


@inaccurate
@pytest.mark.parametrize(("method", "dt"), [("euler", 1e-3), ("rk4", 0.1)])
def test_the_wear_of_a_circular_orbit_is_its_true_drift(method, dt):
    simulation = pa.Simulation(orbiter(), method=method, dt=dt)
    simulation.advance(2 * math.tau)
    # The particle's scale, v²/2 + |potential|, is three times its energy.
    assert simulation._leg.shown.encounter.wear == pytest.approx(3 * simulation.report.test_particle_error, rel=0.1)
