import math

import numpy as np
import pytest
from gases import billiards, falling_pair, gaps, gas
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import by, close, inaccurate, same_bits

import periapse as pa
from periapse.contacts import straight


def case_9(y=0.12, dim=2):
    pad = [0] * (dim - 2)
    x, v = [[0, 0, *pad], [10, y, *pad]], [[100, 0, *pad], [0, 0, *pad]]
    return pa.System(1, x, v, radii=0.1, names=["A", "B"], G=0)


@pytest.mark.parametrize("dim", [2, 3])
def test_case_9_missed_between_steps(method, dim):
    run = pa.simulate(case_9(dim=dim), 1, method=method, dt=1, collisions=pa.Bounce())
    (event,) = run.events
    assert (event.kind, event.bodies, event.time) == ("collision", ("A", "B"), pytest.approx(0.0984, abs=1e-14))
    close(event.positions[:, :2], [[9.84, 0], [10, 0.12]], 1e-12)
    close(event.velocities[:, :2], [[100, 0], [0, 0]], 1e-12)
    close(run.final.positions[:, :2], [[42.2976, -43.2768], [67.7024, 43.3968]], 1e-10)
    lossy = pa.simulate(case_9(dim=dim), 1, method=method, dt=1, collisions=pa.Bounce(0.5))
    close(lossy.final.velocities[:, :2], [[52, -36], [48, 36]], 1e-10)
    assert lossy.report.energy_error < 1e-14
    assert not pa.simulate(case_9(0.2001, dim), 1, method=method, dt=1, collisions=pa.Bounce()).events


def test_frames_inside_a_step_show_the_contacts_so_far(method):
    run = pa.simulate(case_9(), times=[0.05, 0.5, 1], method=method, dt=1, collisions=pa.Bounce())
    close(run.positions[:2, 0], [[5, 0], [9.84 + 36 * 0.4016, -48 * 0.4016]], 1e-10)
    assert not pa.simulate(case_9(), 0.098, method=method, dt=1, collisions=pa.Bounce()).events


def test_unswept_looks_only_at_the_end_of_each_step(fixed):
    settings = {"method": fixed, "collisions": pa.Bounce(swept=False)}
    assert not pa.simulate(case_9(), 1, dt=1, **settings).events
    run = pa.simulate(case_9(0), steps=1, dt=0.099, **settings)
    assert run.events[0].time == 0.099
    close(run.final.positions[:, 0], [9.85, 10.05], 1e-12)
    close(run.final.velocities[:, 0], [0, 100], 1e-12)


def test_case_11_resting_spheres(method):
    exact = method == "gauss"
    run = pa.simulate(falling_pair(), 100, every=0.0137, collisions=pa.Bounce(0.5), **by(method, 2e-4))
    first, apart = run.events[0], run.positions[:, 1, 0] - run.positions[:, 0, 0]
    assert first.time == pytest.approx(10.48421638675665, abs=1e-12 if exact else 1e-3)
    assert -np.diff(first.velocities[:, 0]) == pytest.approx(1.154700538379252, abs=1e-12 if exact else 1e-3)
    assert apart[run.times > first.time].max() == pytest.approx(2.4, abs=1e-3)
    close(apart[run.times > 15.82], 2, 1e-4)
    close(run.energy()[run.times > 15.82], -0.5, 1e-4)
    close(run.velocities[run.times > 15.82], 0, 1e-4)
    assert len(run.events) < 20
    assert run.report.energy_error < (1e-12 if exact else 1e-3)


@pytest.mark.parametrize("swept", [True, False])
def test_case_12_overlapping_bodies_part_with_no_impulse(method, swept):
    system = pa.System([1, 3], [[-0.9, 0], [0.9, 0]], [[-0.05, 0], [0.05, 0]], radii=1, G=0)
    run = pa.simulate(system, 10, collisions=pa.Bounce(swept=swept), **by(method, 0.1))
    close(run.final.velocities, system.velocities, 1e-16)
    push = 0.2 if run.report.method == "gauss" else 0.19
    close(run.final.positions[:, 0], [-1.4 - 0.75 * push, 1.4 + 0.25 * push], 1e-12)
    assert not run.events


@pytest.mark.parametrize("method", ["gauss", "leapfrog"])
def test_the_work_of_parting_an_overlap_is_booked(method):
    system = pa.System([1, 1, 1], [[-0.7, 0], [0.7, 0], [0, 4]], radii=1)
    run = pa.simulate(system, 1, collisions=pa.Bounce(), **by(method, 1e-3))
    assert run.final.energy() > system.energy() + 0.2
    assert run.report.energy_error < (1e-14 if method == "gauss" else 1e-5)


@pytest.mark.parametrize(("method", "error"), [("gauss", 1e-13), ("leapfrog", 3e-6), ("rk4", 3e-6)])
def test_elastic_bounces_under_gravity_keep_the_energy_and_the_time(method, error):
    run = pa.simulate(falling_pair(), 210, collisions=pa.Bounce(), **by(method, 1e-3))
    close([event.time for event in run.events], 10.48421638675665 * np.arange(1, 20, 2), 1e3 * error)
    close(run.energy(), -1 / 6, error)


@pytest.mark.parametrize("margin", [1e-3, 1e-6, 1e-9])
def test_gauss_tells_a_graze_from_a_near_miss(margin):
    """From apocentre at 1.5, to a pericentre of 0.5 at t = π."""
    for sign in (1, -1):
        system = pa.System([1, 0], [[0, 0], [1.5, 0]], [[0, 0], [0, 3**-0.5]], radii=[0.5 + sign * margin, 0])
        events = pa.simulate(system, 4, collisions=pa.Merge()).events
        anomaly = math.acos(1 - 2 * margin)
        expected = [math.pi - (anomaly - 0.5 * math.sin(anomaly))] * (sign > 0)
        close([event.time for event in events], expected, 1e-14 / math.sqrt(margin))


@pytest.mark.parametrize("method", ["gauss", "leapfrog", "kick-drift"])
def test_a_contact_binary_keeps_its_spin(method):
    system = pa.System([1, 1], [[-1, 0], [1, 0]], [[0, -0.3], [0, 0.3]], radii=1)
    run = pa.simulate(system, times=[200, 2000], collisions=pa.Bounce(0.5), **by(method, 0.01))
    close(gaps(run.final), 0, 1e-6)
    close(run.final.angular_momentum(), 0.6, 5e-5)
    close(run.positions[0, 1], [math.cos(60), math.sin(60)], 2e-2)
    assert not run.events


@given(st.integers(2, 60), st.sampled_from([2, 3]), st.floats(0.05, 0.3), st.floats(0.1, 8), st.integers(0, 999))
@pytest.mark.parametrize("method", ["gauss", "kick-drift"])
def test_it_finds_what_a_check_of_all_pairs_finds(method, count, dim, cover, dt, seed):
    system, _ = gas(count, cover, dim, seed, spread=0.6)
    contacts, x, v = billiards(system, 3, 0.9)
    run = pa.simulate(system, 3, method=method, dt=dt, collisions=pa.Bounce(0.9))
    assert [event.bodies for event in run.events] == [pair for _, pair in contacts]
    close([event.time for event in run.events], [time for time, _ in contacts], 1e-9)
    close(run.final.state_vector(), np.concatenate([x, v], None), 1e-8)


@given(st.integers(2, 200), st.sampled_from([2, 3]), st.booleans(), st.floats(0, 1), st.integers(0, 999))
def test_momentum_is_kept_and_elastic_bounces_keep_the_energy(count, dim, swept, restitution, seed):
    system, _ = gas(count, 0.3, dim, seed)
    for e in (1, restitution):
        run = pa.simulate(system, 3, method="leapfrog", dt=0.1, collisions=pa.Bounce(e, swept=swept))
        close(run.momentum(), np.tile(system.momentum(), (len(run), 1)), 1e-11)
        assert np.diff(run.energy()).max() < 1e-11
        assert max(run.report.energy_error, run.report.angular_momentum_error) < 1e-13
        assert e < 1 or run.final.energy() == pytest.approx(system.energy(), rel=1e-13)
        assert not swept or gaps(run.final).min() > -1e-4


@pytest.mark.parametrize(("dim", "swept"), [(2, True), (2, False), (3, True)])
def test_a_hard_gas_relaxes_to_maxwells_distribution(dim, swept):
    system, box = gas(3000, 0.2, dim, spread=0)
    system.velocities /= np.linalg.norm(system.velocities, axis=1, keepdims=True)
    final = pa.simulate(
        system, 60, times=[], method="leapfrog", dt=0.2, collisions=pa.Bounce(swept=swept), walls=box
    ).final
    speeds = np.linalg.norm(final.velocities, axis=1)
    assert stats.kstest(speeds, stats.chi(dim, scale=dim**-0.5).cdf).pvalue > 0.01
    assert ((final.positions >= 1 - 1e-12) & (final.positions <= box.high - 1 + 1e-12)).all()


def test_one_body_a_thousand_times_larger_misses_nobody():
    angles = np.linspace(0, 2 * np.pi, 2000, endpoint=False)
    out = np.c_[np.cos(angles), np.sin(angles)]
    system = pa.System(1, out * np.linspace(1002, 1003, 2000)[:, None], -5 * out, radii=1, G=0)
    system.add(mass=1e6, radius=1000)
    run = pa.simulate(system, 1, method="leapfrog", dt=1, collisions=pa.Bounce())
    assert sorted(event.bodies for event in run.events) == [(k, 2000) for k in range(2000)]
    close(np.vecdot(run.final.velocities[:-1], out), 5, 0.03)


def test_blocks_count_the_digits_of_pi(method):
    system = pa.System([1, 1e4], [[2, 0], [5, 0]], [[0, 0], [-1, 0]], radii=0.5, G=0)
    system.add(radius=1, pinned=True)
    assert len(pa.simulate(system, 300, method=method, dt=100, collisions=pa.Bounce()).events) == 314


def test_restitution_may_depend_on_the_speed(method):
    speeds = []
    rule = pa.Bounce(lambda speed: speeds.append(speed) or 40 / speed)
    close(pa.simulate(case_9(), 1, method=method, dt=1, collisions=rule).final.velocities, [[52, -36], [48, 36]], 1e-10)
    assert speeds == [pytest.approx(80)]
    with pytest.raises(pa.InputError, match=r"at a closing speed of 80 is 1\.5"):
        pa.simulate(case_9(), 1, method=method, dt=1, collisions=pa.Bounce(lambda speed: 1.5))


def test_massless_bodies_give_no_impulse_and_ignore_each_other(method):
    system = pa.System([0, 0, 1], [[0, 0], [3, 0], [6, 0]], [[1, 0], [0, 0], [0, 0]], radii=0.5, G=0)
    run = pa.simulate(system, 6, method=method, dt=0.7, collisions=pa.Bounce())
    assert [(event.bodies, event.time) for event in run.events] == [((0, 2), pytest.approx(5))]
    close(run.final.positions[:, 0], [4, 3, 6], 1e-12)
    assert run.report.missing["test_particle_error"] == "test particles have bounced"


def test_only_elastic_contacts_run_backward(method):
    system, box = gas(30)
    settings = {"method": method, "dt": 0.5, "walls": box}
    simulation = pa.Simulation(system, collisions=pa.Bounce(), **settings)
    simulation.advance(4)
    there = len(simulation.events)
    simulation.advance(0)
    assert len(simulation.events) == 2 * there > 10
    close(simulation.system.state_vector(), system.state_vector(), 1e-9)
    for lossy in (pa.Bounce(0.99), pa.Bounce(abs), pa.Bounce(absorbers=[0]), pa.Merge(), lambda a, b: None):
        with pytest.raises(pa.InputError, match="cannot go back"):
            pa.simulate(system, -1, collisions=lossy, **settings)


def test_bodies_that_never_touch_keep_every_bit(fixed):
    system = pa.load("figure-eight").system
    system.radii = 0.01
    plain, sized = (pa.simulate(system, 1.2345, method=fixed, dt=1e-4, collisions=rule) for rule in (None, "bounce"))
    same_bits(plain.final, sized.final)


def test_the_origin_the_drift_and_the_units_do_not_matter(method):
    system, _ = gas(20, 0.3)
    moved = system.shifted([1e5, -3e4]).boosted([500, 20])
    for vectors in (moved.positions, moved.velocities, moved.radii):
        vectors *= 1e9
    here, there = (pa.simulate(each, 3, method=method, dt=0.3, collisions=pa.Bounce(0.8)) for each in (system, moved))
    assert [event.bodies for event in here.events] == [event.bodies for event in there.events] != []
    close(there.final.velocities / 1e9 - [500, 20], here.final.velocities, 1e-7)
    close(
        there.events[-1].positions / 1e9 - [1e5, -3e4] - there.events[-1].time * np.array([500, 20]),
        here.events[-1].positions,
        1e-5,
    )


def test_bounces_past_the_limit_are_only_counted():
    system, box = gas(100)
    all_, some = (
        pa.simulate(system, 20, method="leapfrog", dt=0.5, walls=box, collisions=pa.Bounce(most_logged=most))
        for most in (10**6, 50)
    )
    assert [event.time for event in some.events] == [event.time for event in all_.events[:50]]
    assert some.report.events == {"collision": len(all_.events)}
    assert f"the last {len(all_.events) - 50} collisions are not logged" in str(some.report)


@pytest.mark.long
def test_a_step_with_too_many_contacts_says_so():
    system = pa.System([1, 1], [[1, 0], [3, 0]], [[1, 0], [0, 0]], radii=0.9, G=0)
    with pytest.warns(pa.AccuracyWarning, match="left contacts unresolved"):
        run = pa.simulate(
            system,
            steps=1,
            method="euler",
            dt=straight.MOST_CONTACTS,
            collisions="bounce",
            walls=pa.Box((0, -1), (4, 1)),
        )
    assert (np.abs(run.final.positions[:, 0] - 2) <= 1.1 + 1e-9).all()


@inaccurate
@pytest.mark.parametrize("method", ["gauss", "leapfrog"])
@pytest.mark.parametrize("restitution", [0, 0.1])
def test_an_inelastic_collapse_ends(method, restitution):
    system, _ = gas(30, 0.4, spread=0)
    system.velocities = system.positions.mean(axis=0) - system.positions
    run = pa.simulate(system, 5, method=method, dt=0.05, collisions=pa.Bounce(restitution))
    assert gaps(run.final).min() > -1e-3
    assert run.final.energy() < 0.2 * system.energy()


def test_bodies_with_no_radii_are_pointed_out():
    with pytest.warns(pa.AccuracyWarning, match="no radii"):
        pa.simulate(pa.load("figure-eight"), 1, collisions="merge")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: {"collisions": pa.Bounce(1.2)}, "from 0"),
        (lambda: {"collisions": pa.Bounce(absorbers="A")}, "list of names"),
        (lambda: {"collisions": pa.Bounce(absorbers=["Z"])}, 'no body named "Z"'),
        (lambda: {"collisions": pa.Bounce(swept="no")}, "True or False"),
        (lambda: {"collisions": pa.Merge}, r"Merge\(\)"),
        (lambda: {"collisions": "stick"}, "bounce, merge, none"),
        (lambda: {"collisions": lambda a, b: "merge"}, "function gave 'merge'"),
        (lambda: {"walls": (0, 1)}, "Box"),
        (lambda: {"walls": pa.Box(1, 0)}, "below"),
        (lambda: {"walls": pa.Box((0, 0, 0), 20)}, "3D and the system is 2D"),
        (lambda: {"walls": pa.Box(-1, 5)}, '"B" is outside'),
        (lambda: {"walls": pa.Box((-1, -0.01), (11, 0.15))}, '"A" is too wide'),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(pa.InputError, match=message):
        pa.simulate(case_9(), 1, **make())
