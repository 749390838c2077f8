"""The five promises of docs/accuracy.md, for every method."""

import copy
import math
import pickle
import signal

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import by, close, cloud, head_on, inaccurate, interrupted, orbiter, planets, same_bits

import periapse as pa
from periapse.engine.loop import Frames

with_fixture = settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])

# 1. Looking never changes the result.


@inaccurate
def test_case_3_frames_change_nothing(method):
    runs = [pa.simulate(pa.load("pythagorean"), 60, every=60 / n, **by(method, 1.3e-3)) for n in (1, 7, 1000)]
    assert [len(run) for run in runs] == [2, 8, 1001]
    for other in ({}, {"every": "step"}, {"times": []}, {"progress": lambda _: None}):
        runs.append(pa.simulate(pa.load("pythagorean"), 60, **other, **by(method, 1.3e-3)))
    for run in runs[1:]:
        same_bits(run.final, runs[0].final)
        assert run.report == runs[0].report
    assert runs[0].energy()[0] == pytest.approx(-769 / 60, abs=1e-14)
    if method == "gauss":
        assert runs[0].final.energy() == pytest.approx(-769 / 60, abs=1e-10)


@with_fixture
@given(st.lists(st.floats(0, 3), min_size=1, max_size=6), st.sampled_from([1, -1]), st.sampled_from([4, 12]))
def test_a_frame_a_pause_and_an_end_at_one_time_are_the_same_bits(method, pauses, sign, count):
    system, times = cloud(count, softening=0.5), sign * np.sort(pauses)
    system.masses[1] = 0
    run = pa.simulate(system, times=times, **by(method, 0.0037))
    simulation = pa.Simulation(system, **by(method, 0.0037))
    for k, until in enumerate(times):
        simulation.advance(until)
        assert simulation.report.steps == simulation.steps
        same_bits(simulation.system, run.frame(k))
        same_bits(pa.simulate(system, until, **by(method, 0.0037)).final, run.frame(k))


def test_steps_and_times_reach_the_same_states(method):
    run = pa.simulate(planets(), steps=30, every="step", **by(method, 0.001))
    simulation = pa.Simulation(planets(), **by(method, 0.001))
    simulation.advance(run.times[7])
    same_bits(simulation.system, run.frame(7))
    simulation.advance((run.times[9] + run.times[10]) / 2)
    simulation.step(21)
    same_bits(simulation.system, run.final)
    assert (len(run), simulation.steps) == (31, 30)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))])
def test_a_copy_from_inside_a_step_goes_on_to_the_same_bits(method, duplicate):
    options = by(method, 0.001) | {"events": [pa.events.Approach(2)]}
    straight = pa.simulate(planets(), -9, **options)
    simulation = pa.Simulation(planets(), **options)
    simulation.advance(straight.events[0].time + 1e-7)
    twin = duplicate(simulation)
    for each in (twin, simulation):
        each.advance(straight.events[0].time + 5e-8)
    same_bits(twin.system, simulation.system)
    twin.advance(-9)
    same_bits(twin.system, straight.final)
    assert [event.time for event in twin.events] == [event.time for event in straight.events]
    assert twin.report == straight.report
    assert not simulation.events


@inaccurate
def test_a_pause_at_the_very_time_of_a_removal_changes_no_bit(method):
    system = planets()
    system.velocities[3] *= 2
    settings = by(method, 0.003) | {"events": [pa.events.Escape(5, action="remove")]}
    straight, simulation = pa.simulate(system, 9, **settings), pa.Simulation(system, **settings)
    simulation.advance(straight.events[0].time)
    simulation.advance(9)
    assert len(straight.final) == 3
    same_bits(simulation.system, straight.final)


def test_nothing_past_the_end_is_raised_or_warned_of(method):
    # They would be in one place, as nearly as gravity allows, at the end of the first step.
    system = pa.System([1e-30, 1e-30], [[-1, 0], [1, 0]], [[1, 0], [-1, 0]])
    run = pa.simulate(system, 0.9, **by(method, 1))
    close(run.final.positions[0], [-0.1, 0], 1e-15)
    with pytest.raises(pa.CoincidentBodies) as caught:
        pa.simulate(system, 2, **by(method, 1))
    assert caught.value.time == pytest.approx(1, abs=1e-11)
    assert not pa.simulate(head_on(), 2.1, **by(method, 1e-4)).report.warnings


@inaccurate
@pytest.mark.parametrize("method", ["drift-kick", "leapfrog"])
def test_a_look_that_lands_on_a_crossing_does_not_stop_the_run(method):
    system = pa.System([1e-30, 1e-30], [[-0.5, 0], [0.5, 0]], [[1, 0], [-1, 0]])
    plain = pa.simulate(system, 4, method=method, dt=2)
    watched = pa.simulate(system, 4, method=method, dt=2, every=0.5, events=[pa.events.Approach(0.1)])
    same_bits(watched.final, plain.final)
    close([watched.positions[1], watched.velocities[1] - system.velocities], 0, 1e-15)
    assert not pa.simulate(system, 0.2, method=method, dt=2, events=[pa.events.Approach(0.1)]).events


def test_the_input_is_left_alone(method):
    scenario = pa.load("figure-eight")
    pa.simulate(scenario, 0.1, **by(method, 0.001)).final.positions[:] = 0
    same_bits(scenario.system, pa.load("figure-eight").system)
    assert scenario.settings == pa.load("figure-eight").settings


# 2. No silent wrong answer.


@pytest.mark.parametrize("mass", [1, 0])
def test_two_bodies_in_one_place_stop_the_run(method, mass):
    system = pa.System([mass, 1, 1], [[1, 1], [5, 0], [1, 1]], names=["Io", None, None], time=3)
    with pytest.raises(pa.CoincidentBodies, match='"Io" and body 2') as caught:
        pa.simulate(system, 4, **by(method, 1e-6))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.bodies, error.step, error.run.final.time) == (("Io", 2), 1, 3)
    assert error.time == pytest.approx(3, abs=2e-6)


def test_overflow_stops_the_run_with_the_body_and_the_time(method):
    system = pa.System([1, 0], [[0, 0], [1, 0]], [[0, 0], [1e55, 0]], names=["gun", "shot"])
    with pytest.raises(pa.IntegrationError, match=r'"shot" overflowed.* after t = \d') as caught:
        pa.simulate(system, 1e30, **by(method, 1e14))
    assert np.isfinite(caught.value.run.positions).all()


def test_a_nan_written_into_the_arrays_is_refused(method):
    system = planets()
    system.velocities[2, 1] = np.nan
    with pytest.raises(pa.InputError, match=r"velocities\[2, 1\] is nan"):
        pa.simulate(system, 1, **by(method, 0.1))


@pytest.mark.parametrize("drift", [0, 1e4])
def test_a_step_too_long_is_reported_even_under_a_drift_that_dwarfs_the_energy(fixed, drift):
    system = orbiter(1, 0.45)
    system.masses[1] = 1e-3
    system.velocities += drift
    with pytest.warns(pa.AccuracyWarning) as caught:
        report = pa.simulate(system, 60, method=fixed, dt=0.1).report
    assert any("energy is off" in warning for warning in report.warnings)
    assert {warning.filename for warning in caught} == {__file__}


# 3. Physics does not depend on bookkeeping.


def final_state(system, method, unit=1.0):
    final = pa.simulate(system, system.time + 4 * unit, **by(method, 2.0**-10 * unit)).final
    return np.array([final.positions, final.velocities])


@with_fixture
@given(st.permutations(range(4)))
def test_the_order_of_bodies(method, order):
    system = planets()
    shuffled = pa.System(system.masses[order], system.positions[order], system.velocities[order])
    close(final_state(shuffled, method), final_state(system, method)[:, order], 1e-13)


def test_the_origin_and_a_drift(method):
    moved, shift, drift = planets(), np.array([300, -200, 100]), np.array([-20, 10, 30])
    moved.positions += shift
    moved.velocities += drift
    expected = final_state(planets(), method) + np.array([shift + 4 * drift, drift])[:, None]
    close(final_state(moved, method), expected, 1e-12 if method == "gauss" else 1e-9)


@pytest.mark.parametrize("start", [-7.5, 2451545.0, 1e15])
def test_the_start_time(method, start):
    late = planets()
    late.time = start
    close(final_state(late, method), final_state(planets(), method), 0)


@pytest.mark.parametrize(
    ("length", "mass", "time"), [(1.496e11, 1.989e30, 5.02e6), (3e24, 2e45, 3e17), (1e-15, 1e-27, 1e-23)]
)
def test_the_units(method, length, mass, time):
    system = planets()
    scaled = pa.System(
        system.masses * mass, system.positions * length, system.velocities * length / time, G=length**3 / mass / time**2
    )
    units = np.array([length, length / time])[:, None, None]
    close(final_state(scaled, method, time) / units, final_state(system, method), 1e-12)


def test_a_plane_is_the_same_in_2d_in_3d_and_tilted(method):
    flat, solid = pa.load("figure-eight", dim=2).system, pa.load("figure-eight").system
    close(final_state(solid, method)[..., :2], final_state(flat, method), 0)
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    tilted = pa.System(solid.masses, solid.positions @ turn, solid.velocities @ turn)
    close(final_state(tilted, method) @ turn.T, final_state(solid, method), 1e-12)


# 4. A body keeps its id and name.


def test_ids_and_names_survive_removals_and_runs(method):
    simulation = pa.Simulation(planets(), **by(method, 0.001))
    simulation.advance(1)
    with simulation.edit() as system:
        system.remove("inner")
        system.add("moon", mass=1e-6, position=(9, 0, 0), velocity=(0, 0.3, 0))
    run = simulation.run(1.01)
    for holder in (run, run.final, run.frame(0)):
        assert (holder.names, holder.ids.tolist()) == (["sun", "dust", "outer", "moon"], [0, 2, 3, 4])
    close(run.final["moon"].position, [9, 0.003, 0], 1e-5)


# 5. Ctrl-C works.


@inaccurate
def test_ctrl_c_leaves_a_run_that_goes_on_to_the_same_bits(method):
    pa.simulate(planets(), 1, **by(method, 1e-5))
    stop, delay = interrupted(lambda: pa.simulate(planets(), 1e12, **by(method, 1e-5)))
    assert delay < 1
    assert 0 < stop.run.final.time == stop.run.times[-1] == stop.simulation.time
    until = stop.run.final.time + 0.5
    stop.simulation.advance(until)
    same_bits(stop.simulation.system, pa.simulate(planets(), until, **by(method, 1e-5)).final)


@pytest.mark.parametrize("every", [None, "step"])
def test_ctrl_c_while_the_frames_are_being_moved_leaves_them_whole(every, monkeypatch):
    allocate = Frames.allocate

    def allocate_and_interrupt(frames, **sizes):
        allocate(frames, **sizes)
        if frames.count:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Frames, "allocate", allocate_and_interrupt)
    with pytest.raises(KeyboardInterrupt) as caught:
        pa.simulate(planets(), 1e9, every=every)
    assert len(caught.value.run) > 500
    close(caught.value.run.energy(), planets().energy(), 1e-17)


@inaccurate
def test_ctrl_c_breaks_into_a_step_that_is_long_in_itself(method):
    system = cloud(1500, softening=0.1)
    simulation, unbroken = (pa.Simulation(system, **by(method, 0.01)) for _ in range(2))
    for _ in range(2):
        assert interrupted(lambda: simulation.advance(math.tau * 1e6))[1] < 1
    simulation.step(2)
    unbroken.step(simulation.steps)
    same_bits(simulation.system, unbroken.system)
