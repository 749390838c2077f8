import functools
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from awkward import INPUTS, awkward
from clusters import plummer
from hypothesis import given
from hypothesis import strategies as st
from support import close, cloud, inaccurate

import periapse as pa
from periapse.forces import Direct, Multipole
from periapse.forces.multipole import solver


@functools.cache
def solved(name, count=8000):
    system = awkward(name, count)
    return system, pa.accelerations(system, gravity=Direct()), pa.potentials(system, gravity=Direct())


def errors(a, exact):
    size = np.linalg.norm(exact, axis=1)
    return np.linalg.norm(a - exact, axis=1) / np.maximum(size, 0.01 * np.median(size))


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def assert_within(tolerance, system, exact):
    a = pa.accelerations(system, gravity=Multipole(tolerance))
    assert rms(errors(a, exact)) <= tolerance
    assert np.quantile(errors(a, exact), 0.99) <= 5 * tolerance
    assert np.linalg.norm(system.masses @ a) <= tolerance / 100 * (system.masses @ np.linalg.norm(a, axis=1))


@pytest.mark.parametrize(
    "tolerance", [1e-2, 1e-3, *(pytest.param(tight, marks=pytest.mark.long) for tight in (1e-4, 1e-5, 1e-6))]
)
@pytest.mark.parametrize("name", INPUTS)
def test_the_tolerance_holds_on_awkward_inputs(name, tolerance):
    system, exact, potential = solved(name)
    assert_within(tolerance, system, exact)
    assert rms(pa.potentials(system, gravity=Multipole(tolerance)) / potential - 1) <= tolerance


@given(st.sampled_from(sorted(INPUTS)), st.integers(600, 3000), st.floats(-3.6, -2), st.integers(1, 1000))
def test_the_tolerance_holds_for_any_count_and_seed(name, count, exponent, seed):
    system = awkward(name, count, seed)
    assert_within(10**exponent, system, pa.accelerations(system, gravity=Direct()))


@pytest.mark.parametrize("tolerance", [1e-2, 1e-3, pytest.param(1e-6, marks=pytest.mark.long)])
def test_it_is_not_needlessly_accurate(tolerance):
    system, exact, _ = solved("plummer")
    assert rms(errors(pa.accelerations(system, gravity=Multipole(tolerance)), exact)) > tolerance / 5


@pytest.mark.parametrize("tolerance", [1e-2, pytest.param(1e-6, marks=pytest.mark.long)])
def test_an_even_line_is_judged_against_the_sum_of_the_pulls(tolerance):
    count = 30_000
    a = pa.accelerations(pa.System(1, np.arange(count)[:, None] * [0, 1, 0]), gravity=Multipole(tolerance))
    behind = np.r_[0, np.cumsum(np.arange(1.0, count) ** -2)]
    assert rms((a[:, 1] - (behind[::-1] - behind)) / (behind[::-1] + behind)) <= tolerance
    close(a[:, ::2], 0, 0)


@pytest.mark.long
def test_half_a_million_bodies_feel_the_plummer_field():
    system = plummer(500_000)
    system.softening = 0.03
    r2 = np.vecdot(system.positions, system.positions) + 1
    assert np.median(errors(pa.accelerations(system), -system.positions / r2[:, None] ** 1.5)) < 0.01
    assert system.potential_energy() == pytest.approx(-3 * np.pi / 32, rel=3e-3)


@pytest.mark.parametrize("pieces", [1, 2000])
def test_case_7_coincident_bodies(pieces):
    """With many pieces to each body it is too large to be handed to the direct sum."""
    system = pa.System(1 / pieces, np.repeat([[0, 0], [0, 0], [3, 0]], pieces, axis=0), softening=0.5)
    expected = np.repeat([0.10663718095482635, 0.10663718095482635, -0.2132743619096527], pieces)
    close(pa.accelerations(system, gravity=Multipole())[:, 0], expected, 1e-6)
    within_bodies = 3 * (1 - 1 / pieces) / 2 / 0.5
    energy = 0.5 * system.masses @ pa.potentials(system, gravity=Multipole())
    assert energy + within_bodies == pytest.approx(-2.657595949221429, abs=1e-5)
    system.softening = 0
    for evaluate in (pa.accelerations, pa.potentials):
        with pytest.raises(pa.CoincidentBodies) as caught:
            evaluate(system, gravity=Multipole())
        close(*system.positions[list(caught.value.bodies)], 0)


@pytest.mark.parametrize("mass", [1, 0])
def test_one_coincident_pair_among_many_is_named(mass):
    system = plummer(3000)
    system.positions[2900], system.masses[2900] = system.positions[17], mass
    with pytest.raises(pa.CoincidentBodies, match="body 17 and body 2900"):
        pa.simulate(system, 1, method="leapfrog", dt=0.1, gravity=Multipole())


def test_every_body_at_one_softened_point():
    system = pa.System(1, np.ones((50_000, 3)), softening=2)
    close(pa.accelerations(system), 0, 0)
    close(pa.potentials(system), -49_999 / 2, 0.05)


def test_test_particles_may_share_a_place():
    system = plummer(1000)
    system.add_many(0, np.full((3000, 3), 0.1))
    assert_within(1e-3, system, pa.accelerations(system, gravity=Direct()))


def test_negative_masses_are_summed_directly_and_the_report_says_so():
    system = cloud(600, softening=0.1)
    system.masses[5] *= -1
    close(pa.accelerations(system, gravity=Multipole()), pa.accelerations(system, gravity=Direct()), 0)
    report = pa.simulate(system, steps=1, gravity=Multipole()).report
    assert (report.gravity, "negative masses" in report.gravity_reason) == ("direct", True)


@pytest.mark.parametrize("tolerance", [0.1, 1e-7, 0, float("nan"), "tight"])
def test_a_tolerance_out_of_range_is_refused(tolerance):
    with pytest.raises(pa.InputError, match="tolerance is"):
        Multipole(tolerance)


def test_a_run_settles_near_its_tolerance_and_reports_the_error_that_it_has():
    system, exact, _ = solved("plummer", 30_000)
    with pytest.warns(pa.AccuracyWarning):  # It is dense and unsoftened.
        pa.simulate(system, steps=1, method="kick-drift", dt=1e-3, gravity=Multipole())
    run = pa.simulate(system, steps=8, every="step", method="kick-drift", dt=1e-15, gravity=Multipole())
    error = rms(errors((run.velocities[-1] - run.velocities[-2]) / 1e-15, exact))
    assert 3e-4 < error < 1e-3
    assert run.report.force_error == pytest.approx(error, rel=0.5)


def test_a_first_walk_that_is_too_coarse_is_caught_and_done_again(monkeypatch):
    monkeypatch.setattr(solver, "PLANS", [plan._replace(allowance=1000) for plan in solver.PLANS])
    assert_within(2e-4, *solved("planar")[:2])


def test_a_tolerance_that_cannot_be_met_is_an_error_with_the_run_so_far(monkeypatch):
    simulation = pa.Simulation(pa.load("plummer", n=600), gravity=Multipole())
    simulation.step(2)
    monkeypatch.setattr(solver, "LIMIT", 0)
    monkeypatch.setattr(solver, "_WALKS", {32: 1})
    with pytest.raises(pa.IntegrationError, match=r"cannot reach.*Direct") as caught:
        simulation.run(steps=1)
    assert caught.value.run.report.steps == 2


@inaccurate
def test_an_overflow_in_mid_step_stops_the_run():
    system = plummer(600)
    system.masses[0], system.positions[1] = 1e60, system.positions[0] + 1e-15
    with pytest.raises(pa.IntegrationError, match="overflowed"):
        pa.simulate(system, steps=3, method="rk4", dt=1e50, gravity=Multipole())


@pytest.mark.parametrize("name", ["plummer", "escaper", "lattice", "all masses"])
def test_threads_change_no_bit(name):
    system = solved(name)[0]
    for evaluate in (pa.accelerations, pa.potentials):
        alone = evaluate(system, gravity=Multipole(), threads=1)
        for threads in (2, 3, 7):
            close(evaluate(system, gravity=Multipole(), threads=threads), alone, 0)


def test_callers_on_several_threads_do_not_disturb_each_other():
    systems = [solved(name)[0] for name in ("plummer", "cusp", "lattice")] * 2
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(functools.partial(pa.accelerations, threads=3), systems))
    for system, a in zip(systems, together, strict=True):
        close(a, pa.accelerations(system, threads=1), 0)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_threads_work_after_a_fork():
    system = solved("plummer")[0]
    before = pa.accelerations(system, threads=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        close(pool.apply(pa.accelerations, (system,), {"threads": 2}), before, 0)


@pytest.mark.long
def test_threads_change_no_bit_when_the_tree_outgrows_its_table():
    random = np.random.default_rng(0)
    system = pa.System(1, random.normal(size=(30_000, 3)) * 10 ** random.uniform(-10, 10, (30_000, 1)))
    alone = pa.accelerations(system, gravity=Multipole(1e-6), threads=1)
    for _ in range(3):
        close(pa.accelerations(system, gravity=Multipole(1e-6), threads=4), alone, 0)


@pytest.mark.parametrize("share", [1e-40, 1e-50])
def test_the_pull_of_the_faintest_dust_on_a_sun_is_right(share):
    system = plummer(3000)
    system.masses[:], system.masses[0] = share, 1
    assert_within(1e-3, system, pa.accelerations(system, gravity=Direct()))
