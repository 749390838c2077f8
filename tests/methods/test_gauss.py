import math
from decimal import Decimal

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from support import binary, close, cloud, head_on, numpy_accelerations, orbiter, planets

import periapse as pa
from periapse.methods.tableau import TABLEAU


def test_the_tableau_and_its_low_parts_integrate_degree_15_exactly():
    nodes, weights = (
        [Decimal(high) + Decimal(low) for high, low in zip(*pair, strict=True)]
        for pair in ((TABLEAU.nodes, TABLEAU.nodes_low), (TABLEAU.kick, TABLEAU.kick_low))
    )
    for degree in range(16):
        assert abs(sum(b * c**degree for b, c in zip(weights, nodes, strict=True)) * (degree + 1) - 1) < 1e-25


@given(st.floats(0, 0.99), st.floats(-40, 40))
def test_it_solves_keplers_equation(e, time):
    with mpmath.workdps(30):
        system = orbiter(1 - e, math.sqrt((1 + e) / (1 - e)))
        q, speed = map(mpmath.mpf, (system.positions[1, 0], system.velocities[1, 1]))
        a = 1 / (2 / q - speed**2)
        e, mean = 1 - q / a, time / a**1.5
        anomaly = mpmath.findroot(lambda x: x - e * mpmath.sin(x) - mean, (mean - 1, mean + 1), solver="anderson")
        exact = [a * (mpmath.cos(anomaly) - e), a * mpmath.sqrt(1 - e * e) * mpmath.sin(anomaly)]
    close(pa.simulate(system, time).final.positions[1], np.array(exact, float), 2e-13 / float(1 - e) ** 1.5)


@pytest.mark.parametrize("count", [4, 20])
def test_a_cloud_with_test_particles_matches_scipy(count):
    system = cloud(count, seed=3, softening=0.05)
    system.masses[::3] = 0

    def rate(_, y):
        x, v = y.reshape(2, count, 3)
        return np.concatenate([v, numpy_accelerations(system, x)], axis=None)

    exact = solve_ivp(rate, (0, 2), system.state_vector(), method="DOP853", rtol=1e-13, atol=1e-14).y[:, -1]
    close(pa.simulate(system, 2).final.state_vector(), exact, 1e-11)


@pytest.mark.parametrize(("e", "extra", "until"), [(0, 0, 1e6), (0.5, 0, 2e5), (0, 6, 2e5)])
@pytest.mark.long
def test_the_energy_wanders_like_rounding_and_does_not_drift(e, extra, until):
    errors = []
    for k in range(8):
        system = binary(e)
        system.positions *= 1 + k / 100
        # With more bodies, those that settle first drop out of the iteration.
        system.add_many(
            1e-9, [[30.0 * 1.3**i, 0] for i in range(extra)], [[0, (30 * 1.3**i) ** -0.5] for i in range(extra)]
        )
        energy = pa.simulate(system, until, every=1e9).energy()
        errors.append(energy[-1] / energy[0] - 1)
    assert np.abs(errors).max() < 4e-13
    assert abs(np.mean(errors)) < 1.5 * np.std(errors)


def test_case_5_a_thousand_orbits():
    run = pa.simulate(binary(), 1000 * math.tau, dt=math.tau / 200)
    close(run.energy(), -0.125, 1e-15)
    close(run.final.positions, binary().positions, 1e-11)


@pytest.mark.parametrize("far", [0, 1e6, 1e12])
def test_a_needle_of_an_orbit_far_from_the_origin(far):
    system = binary(0.9999)
    system.positions = np.array([[-1, 0], [1, 0]]) + far
    run = pa.simulate(system, 10 * math.tau * (-0.125 / system.energy()) ** 1.5)
    assert run.report.energy_error < 1e-10
    close(run.final.positions, system.positions, 1e-11)
    close(run.energy() / system.energy(), 1, 1e-10)


def test_a_body_with_no_net_force_does_not_stall_it():
    angles = np.arange(7) * math.tau / 7 + 0.1
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    system = pa.System([1] + [1e-3] * 7, [[0, 0], *ring], [[0, 0], *ring[:, ::-1] * [-1, 1]])
    run = pa.simulate(system, 20)
    assert run.report.steps < 100
    close(run.final.positions[0], 0, 1e-15)


def test_the_kick_of_a_fast_fly_by_of_a_tiny_mass_is_not_lost():
    # A distant sun sets a long step and a large acceleration, against which the fly-by is nothing until it is there.
    def final_velocity(mass):
        system = pa.System([mass, 0, 1], [[0, 0], [-1, 1e-5], [0, 1e4]], [[0, 0], [1, 0], [0, 0]])
        return pa.simulate(system, 2).final.velocities[1, 1]

    assert final_velocity(1e-10) - final_velocity(0) == pytest.approx(-2 * 1e-10 / 1e-5, rel=1e-5)


def test_case_4_a_head_on_fall_stops_at_the_meeting():
    with pytest.raises(pa.CoincidentBodies, match=r'"left" and "right" are in the same place at t = 2\.2214') as caught:
        pa.simulate(head_on(), 3)
    error = caught.value
    assert error.bodies == ("left", "right")
    assert error.time == pytest.approx(2.221441469079183, abs=1e-14)
    assert error.run.times[-1] == error.time
    assert np.isfinite(error.run.positions).all()


@given(
    st.floats(0, math.tau), st.sampled_from([0, 1e-20, 1e-3, 1]), st.sampled_from([0, 1e5]), st.sampled_from([1, -1])
)
def test_any_radial_fall_stops_at_its_free_fall_time(angle, mass, far, sign):
    along = np.array([math.cos(angle), math.sin(angle)])
    with pytest.raises(pa.CoincidentBodies) as caught:
        pa.simulate(pa.System([1, mass], np.array([0 * along, along]) + far), sign * 5)
    assert caught.value.time == pytest.approx(sign * math.pi / math.sqrt(8 * (1 + mass)), rel=1e-9)


def test_a_pass_that_costs_many_digits_warns():
    with pytest.warns(pa.AccuracyWarning, match="very close pass"):
        pa.simulate(binary(1 - 1e-11), 20 * math.tau)


@pytest.mark.parametrize("tolerance", [1e-14, 1e-12, 1e-6])
def test_every_allowed_tolerance_works(tolerance):
    run = pa.simulate(binary(0.5), 100 * math.tau, tolerance=tolerance)
    close(run.final.positions, binary(0.5).positions, 1e-7 if tolerance > 1e-9 else 1e-10)
    assert run.report.steps < 50_000
    assert pa.simulate(pa.load("pythagorean"), tolerance=tolerance).report.energy_error < max(1e-11, tolerance / 100)


@pytest.mark.parametrize("tolerance", [1e-2, 1e-16, 0, -1])
def test_a_tolerance_that_cannot_work_is_refused(tolerance):
    with pytest.raises(pa.InputError, match="Give 1e-14 to 1e-06"):
        pa.simulate(binary(), 1, tolerance=tolerance)


def test_a_large_drift_costs_no_digits():
    still = pa.System([1, 1], [[-1, 0], [1, 0]], [[0, -0.375], [0, 0.375]])
    moving = still.copy()
    moving.velocities += [2.0**20, 0]
    a, b = (pa.simulate(system, 1000) for system in (still, moving))
    close(b.final.positions[:, 1], a.final.positions[:, 1], 1e-12)
    assert b.report.steps == a.report.steps


def test_the_phase_holds_for_a_hundred_thousand_orbits():
    until = 1e5 * math.tau
    close(pa.simulate(orbiter(), until).final.positions[1], [math.cos(until), math.sin(until)], 1e-7)


def test_a_tiny_binary_in_a_triple_keeps_its_energy():
    speed = math.sqrt(0.5e7)
    system = pa.System([1, 1, 1], [[1, 0], [1 + 1e-7, 0], [-2, 0]], [[0, 0.3 - speed], [0, 0.3 + speed], [0, -0.6]])
    run = pa.simulate(system, 1e-7)
    assert run.report.steps > 5000
    assert run.report.energy_error < 1e-14
    assert run.changes()["energy"].max() < 1e-14


def test_a_slow_moonlet_of_a_fast_asteroid():
    speed = math.sqrt(1e-20 / 1e-8)
    system = pa.System([1, 1e-20, 0], [[0, 0], [1, 0], [1, 1e-8]], [[0, 0], [0, 1], [speed, 1]])
    run = pa.simulate(system, 1)
    distance = np.linalg.norm(run.positions[:, 2] - run.positions[:, 1], axis=1)
    close(distance, 1e-8, 1e-11)
    assert run.report.steps < 1000


def test_states_inside_a_step_are_as_good_as_its_ends():
    run = pa.simulate(orbiter(), 6, every=0.001)
    assert run.report.steps < 20
    close(run.positions[:, 1], np.column_stack([np.cos(run.times), np.sin(run.times)]), 5e-15)


def test_si_units_waste_no_steps():
    G, sun, au = 6.6743e-11, 1.989e30, 1.496e11
    system = pa.System([sun, 0], [[0, 0], [au, 0]], [[0, 0], [0, math.sqrt(G * sun / au)]], G=G)
    steps = pa.simulate(system, math.tau * math.sqrt(au**3 / (G * sun))).report.steps
    assert steps == pa.simulate(orbiter(), math.tau).report.steps < 16


def test_dt_is_its_largest_step():
    run = pa.simulate(planets(), 1, dt=0.03, every="step")
    assert np.diff(run.times).max() == pytest.approx(0.03)


def test_there_and_back_again():
    close(pa.simulate(pa.simulate(planets(), 100).final, 0).final.state_vector(), planets().state_vector(), 1e-12)


@pytest.mark.parametrize("mass", [0, 1e-3])
def test_far_test_particles_do_not_disturb_a_body_that_starts_in_balance(mass):
    few = pa.System([1, 4, mass], [[-1, 0], [2, 0], [0, 0]])
    many = few + pa.System(0, [[50 + k, 70] for k in range(6)])
    close(pa.simulate(many, 1).final.positions[:3], pa.simulate(few, 1).final.positions, 1e-15)


def test_with_nothing_to_limit_the_step_it_stays_finite():
    assert pa.simulate(pa.System([1]), steps=2000).final.time < 1e64
