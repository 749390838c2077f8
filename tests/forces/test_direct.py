import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import by, close, cloud, numpy_accelerations, orbiter, planets

import periapse as pa


@given(st.integers(1, 12), st.sampled_from([2, 3]), st.sampled_from([0, 0.3]), st.floats(-2, 2), st.integers(0, 99))
def test_it_matches_plain_numpy_with_test_particles_and_negative_masses(count, dim, softening, G, seed):
    system = cloud(count, seed, dim, softening=softening, G=G)
    system.masses *= np.random.default_rng(seed).choice([0, 1, 1, -1], count)
    np.testing.assert_allclose(pa.accelerations(system), numpy_accelerations(system), rtol=1e-11, atol=1e-13)


def test_the_force_is_the_gradient_of_the_potential():
    system = cloud(5, softening=0.2, G=3)
    system.masses[2] = 0
    for row in range(5):
        ahead, behind = system.copy(), system.copy()
        ahead.positions[row, 1] += 1e-6
        behind.positions[row, 1] -= 1e-6
        slope = (pa.potentials(ahead)[row] - pa.potentials(behind)[row]) / 2e-6
        assert -slope == pytest.approx(pa.accelerations(system)[row, 1], rel=1e-7)


def test_coincident_bodies_need_softening():
    system = pa.System([1, 1, 1], [[0, 0], [0, 0], [3, 0]], softening=0.5)
    close(pa.accelerations(system)[:, 0], [0.10663718095482635, 0.10663718095482635, -0.2132743619096527], 1e-16)
    assert system.energy() == pytest.approx(-2.657595949221429, abs=1e-15)
    system.softening = 0
    for evaluate in (pa.accelerations, pa.potentials, pa.System.energy):
        with pytest.raises(pa.CoincidentBodies, match="body 0 and body 1"):
            evaluate(system)


def test_case_6_the_energy_is_softened_like_the_force(method):
    system = pa.System([1, 1], [[-0.5, 0], [0.5, 0]], softening=0.5)
    close(pa.accelerations(system)[0], [0.7155417527999327, 0], 1e-15)
    run = pa.simulate(system, 3, every=1e-4, **by(method, 1e-4))
    error = {"gauss": 1e-14, "rk4": 1e-13, "leapfrog": 1e-7}.get(method, 1e-3)
    close(run.energy(), -0.8944271909999159, error)
    close(run.velocities[:, 0, 0].max(), 1.051462224238267, max(error, 1e-7))


@pytest.mark.parametrize("flat", [False, True])
def test_case_8_test_particles_leave_the_massive_bodies_bit_identical(fixed, flat):
    alone = planets()
    alone.remove("dust")
    if flat:
        alone.positions[:, 2] = alone.velocities[:, 2] = 0
    dust = pa.System(0, [[4, 0, 1], [0, 5, 0]], [[0, 0.5, 0], [-0.4, 0, 0.1]])
    without, among = (pa.simulate(s, 5, method=fixed, dt=5e-4).final for s in (alone, dust + alone + dust))
    close(among.positions[2:5], without.positions, 0)
    close(among.velocities[2:5], without.velocities, 0)


def test_case_8_an_orbiter_keeps_time(method):
    final = pa.simulate(orbiter(), 50, **by(method, 1e-3 if method == "rk4" else 2e-5)).final
    error = {"gauss": 1e-13, "rk4": 1e-11, "leapfrog": 1e-7, "euler": 0.1}.get(method, 1e-4)
    close(final.positions, [[0, 0], [0.9649660284921133, -0.2623748537039288]], error)


def test_test_particles_may_share_a_place(method):
    system = pa.System([1, 0, 0], [[0, 0], [1, 0], [1, 0]], [[0, 0], [0, 1], [0, 1]])
    final = pa.simulate(system, 1, **by(method, 1e-3)).final
    close(final.positions[1:], [[np.cos(1), np.sin(1)]] * 2, 2e-3)
