"""The direct sum at counts that go through SIMD tiles and threads."""

import numpy as np
import pytest
from clusters import belt, plummer
from hypothesis import given
from hypothesis import strategies as st
from support import close, cloud, inaccurate, numpy_accelerations

import periapse as pa
from periapse.forces import Direct


def first_kick(system, gravity="direct", threads=None):
    """The accelerations as a run has them, which for small counts is another way than that of one call."""
    still = system.copy()
    still.velocities[:] = 0
    run = pa.simulate(still, steps=1, method="kick-drift", dt=2.0**-100, gravity=gravity, threads=threads)
    return run.final.velocities * 2.0**100


@given(
    st.integers(8, 40) | st.integers(250, 800),
    st.sampled_from([2, 3]),
    st.sampled_from([0, 0.3]),
    st.sampled_from([[1], [0, 1, 1, -1], [0] * 30 + [1]]),
    st.sampled_from([("float64", 1e-13), ("float32", 2e-6)]),
    st.integers(0, 99),
)
def test_it_matches_plain_numpy(count, dim, softening, signs, precision, seed):
    system = cloud(count, seed, dim, softening=softening, G=1.7)
    system.masses *= np.random.default_rng(seed).choice(signs, count)
    d = system.positions[None] - system.positions[:, None]
    inverse = (1 - np.eye(count)) / np.sqrt((d * d).sum(axis=2) + softening**2 + np.eye(count))
    pulls = 1.7 * inverse**2 @ np.abs(system.masses)
    for a in (first_kick(system, Direct(precision[0])), pa.accelerations(system, gravity=Direct(precision[0]))):
        assert (np.linalg.norm(a - numpy_accelerations(system), axis=1) <= precision[1] * pulls).all()
    close(pa.potentials(system), -1.7 * inverse @ system.masses, 1e-13)


@pytest.mark.parametrize(("precision", "error"), [("float64", 1e-12), ("float32", 1e-5)])
@pytest.mark.parametrize(("length", "mass", "G"), [(3e19, 2e41, 6.7e-11), (1e55, 1e55, 1), (1e-50, 1e-50, 1e-50)])
def test_the_units_and_a_far_second_cluster_cost_no_digits(precision, error, length, mass, G):
    system = cloud(300, G=G)
    system.positions[150:] += 1e4
    system.positions *= length
    system.masses *= mass
    exact = numpy_accelerations(pa.System(system.masses / mass, system.positions / length))
    miss = pa.accelerations(system, gravity=Direct(precision)) / (G * mass / length**2) - exact
    assert np.linalg.norm(miss) < max(error, 1e-9) * np.linalg.norm(exact)


@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_threads_change_no_bit(precision):
    system = cloud(3001)
    system.masses[::3] = 0
    for evaluate in (pa.accelerations, pa.potentials):
        alone = evaluate(system, gravity=Direct(precision), threads=1)
        for threads in (2, 5):
            close(evaluate(system, gravity=Direct(precision), threads=threads), alone, 0)


@inaccurate
@pytest.mark.parametrize(("massive", "dust"), [(3, 50), (9, 1), (10, 3), (600, 700)])
def test_case_8_test_particles_leave_the_massive_bodies_bit_identical(fixed, massive, dust):
    alone, particles = cloud(massive, softening=0.1), cloud(dust, 1, softening=0.1)
    alone.positions[:, 2] = alone.velocities[:, 2] = particles.masses[:] = 0
    particles.positions *= 1000
    without, among = (pa.simulate(s, steps=10, method=fixed, dt=0.01).final for s in (alone, particles + alone))
    close(among.positions[dust:], without.positions, 0)


def test_a_million_test_particles_cost_only_their_pull_from_the_massive_bodies():
    system = belt(1_000_000)
    system.remove("Jupiter")
    run = pa.simulate(system, 0.2, method="leapfrog", dt=0.01)
    close(np.linalg.norm(run.final.positions, axis=1), np.linalg.norm(system.positions, axis=1), 1e-6)
    assert (run.report.gravity, run.report.test_particle_error < 1e-7) == ("direct", True)


@pytest.mark.parametrize("precision", ["float64", "float32"])
@pytest.mark.parametrize(("rows", "mass"), [((0, 1), 1), ((17, 998), 1), ((997, 998), -1), ((3, 500), 0)])
def test_a_coincident_pair_is_named(precision, rows, mass):
    system = cloud(999)
    system.positions[rows[1]], system.masses[rows[1]] = system.positions[rows[0]], mass
    with pytest.raises(pa.CoincidentBodies) as caught:
        pa.accelerations(system, gravity=Direct(precision))
    assert caught.value.bodies == rows


@pytest.mark.parametrize("mass", [1e-6, 0])
def test_a_fly_by_between_two_steps_is_noticed_in_a_crowd(mass):
    system = plummer(300, mass=1e-9)
    system.add("rock", mass=1e-6, position=(0, 0, 9))
    system.add("bullet", mass=mass, position=(-1.25, 1e-5, 9), velocity=(5, 0, 0))
    with pytest.warns(pa.AccuracyWarning, match='"rock" and "bullet" came too close at t = 0.25 '):
        pa.simulate(system, 0.5, method="leapfrog", dt=0.1)


@pytest.mark.parametrize("gravity", ["direct", "multipole"])
def test_the_quickest_pair_in_a_crowd_is_named(gravity):
    system = plummer(1200, mass=1e-6)
    system.add("one", mass=1e-6, position=(0.5, 0, 0))
    system.add("other", mass=1e-7, position=(0.5, 1e-4, 0), velocity=(0.1, 0, 0))
    with pytest.warns(pa.AccuracyWarning) as caught:
        pa.simulate(system, steps=1, method="leapfrog", dt=0.01, gravity=gravity)
    assert '"one" and "other" came too close' in str(caught[0].message)


def test_an_unknown_precision_is_refused():
    with pytest.raises(pa.InputError, match="float64, float32"):
        Direct("float16")


@pytest.mark.parametrize("row", [0, 500, -1])
def test_one_far_body_costs_float32_no_digits(row):
    system = cloud(1000)
    system.positions[row] = 1e12
    a, exact = pa.accelerations(system, gravity=Direct("float32")), numpy_accelerations(system)
    assert np.median(np.linalg.norm(a - exact, axis=1) / np.linalg.norm(exact, axis=1)) < 1e-6
    system.positions[row] = 1e30
    with pytest.raises(pa.IntegrationError, match="too wide a range"):
        pa.accelerations(system, gravity=Direct("float32"))
