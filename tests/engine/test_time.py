"""Ends, frames and directions."""

import math

import numpy as np
import pytest
from support import binary, by, close, cloud, head_on, inaccurate, orbiter, planets, same_bits

import periapse as pa
from periapse.engine import recorder


@inaccurate
def test_case_1_output_times_close_to_the_step(method):
    simulation = pa.Simulation(orbiter(), method=method, dt=0.1)
    for k in range(1, 501):
        for until in (k * 0.1000001, k * 0.1000001, math.nextafter(k * 0.1000001, math.inf)):
            simulation.advance(until)
            assert simulation.time == simulation.system.time == until
    assert simulation.steps in (501, 502)
    same_bits(simulation.system, pa.simulate(orbiter(), until, method=method, dt=0.1).final)
    # Euler has no accuracy left at this step.
    if error := {"gauss": 1e-13, "rk4": 1e-3, "leapfrog": 0.2, "kick-drift": 0.6, "drift-kick": 0.6}.get(method):
        close(simulation.system.positions[1], [math.cos(until), math.sin(until)], error)


def test_case_2_backward(method):
    error = {"gauss": 1e-13, "rk4": 1e-10, "leapfrog": 1e-7}.get(method, 1e-2)
    run = pa.simulate(orbiter(0.5, math.sqrt(3)), -7, every=1, **by(method, 1e-5))
    assert run.times.tolist() == [0, -1, -2, -3, -4, -5, -6, -7]
    close(run.positions[-1, 1], [-0.118067376409489, -0.8003721654817537], error)
    final = pa.simulate(orbiter(1, math.sqrt(3)), -50, **by(method, 2e-5)).final
    close(final.positions[1], [-25.01307867074644, -46.75595424986864], 10 * error)


@pytest.mark.parametrize(
    ("start", "until", "every", "count"),
    [
        (0, 1, 0.3, 5),
        (0, 0.3, 0.1, 4),
        (0, 2.1, 0.7, 4),
        (0, 10, 0.01, 1001),
        (5, 5, 1, 1),
        (0, 1, 9, 2),
        (1e6, 1e6 + 0.3, 0.1, 4),
    ],
)
def test_frames_fall_at_multiples_and_once_at_the_end(start, until, every, count):
    system = planets()
    system.time = start
    run = pa.simulate(system, until, every=every)
    assert run.times.tolist() == [start + k * every for k in range(count - 1)] + [until]
    same_bits(run.frame(0), system)
    same_bits(run.frame(-1), run.final)


def test_listed_times_are_the_frames_and_can_be_the_end():
    run = pa.simulate(pa.load("figure-eight"), times=[0.5, 0.5, 20])
    assert (run.times.tolist(), run.final.time) == ([0.5, 0.5, 20], 20)
    run = pa.simulate(orbiter(), 3, times=[])
    assert (run.positions.shape, run.final.time, run.energy().shape) == ((0, 2, 2), 3, (0,))


def test_frames_by_time_with_an_end_by_steps(method):
    run = pa.simulate(orbiter(), steps=700, every=0.0004, method=method, dt=0.001)
    assert (run.report.steps, len(run)) == (700, 1751)
    close(run.times, np.linspace(0, 0.7, 1751), 1e-15)


def test_no_steps_is_the_start(method):
    run = pa.simulate(planets(), steps=0, **by(method, 0.1))
    assert (len(run), run.report.steps, run.report.energy_error) == (1, 0, 0)
    same_bits(run.final, planets())


def test_default_frames_are_enough_to_draw_and_stay_within_their_budget(method, monkeypatch):
    assert len(pa.simulate(orbiter(), 1, **by(method, 0.001))) >= 200
    monkeypatch.setattr(recorder, "DEFAULT_BYTES", 100_000)
    run = pa.simulate(binary(), 3000 if method == "gauss" else 30, **by(method, 1e-4))
    assert 25_000 < run.positions.nbytes + run.velocities.nbytes < 100_000
    assert (run.times[0], run.times[-1]) == (0, run.final.time)
    assert 0 < np.diff(run.times).min() <= np.diff(run.times).max() < run.final.time / 200
    middle = run.frame(len(run) // 2)
    same_bits(middle, pa.simulate(binary(), middle.time, **by(method, 1e-4)).final)


@pytest.mark.parametrize(
    "options", [{"every": 1e-12}, {"every": 1e-320}, {"every": "step", "method": "rk4", "dt": 1e-13}]
)
def test_more_frames_than_memory_holds_are_refused_at_once(options):
    with pytest.raises(pa.InputError, match="GB of memory is free"):
        pa.simulate(planets(), 10, **options)


def test_a_change_of_direction_retraces_the_path():
    simulation = pa.Simulation(planets())
    for until in (5, -3, 0):
        simulation.advance(until)
    close(simulation.system.state_vector(), planets().state_vector(), 1e-13)
    simulation.advance(-1)
    simulation.step(3)
    assert simulation.time < -1


def test_an_edit_restarts_from_the_visible_state_and_is_booked(method):
    simulation = pa.Simulation(planets(), **by(method, 1e-4))
    simulation.advance(1.00005)
    with simulation.edit() as system:
        system["inner"].velocity *= 1.1
        system.G = 1.2
    simulation.advance(2)
    same_bits(simulation.system, pa.simulate(system, 2, **by(method, 1e-4)).final)
    assert simulation.report.energy_error < (1e-14 if method == "gauss" else 1e-3)


def test_a_failed_edit_changes_nothing():
    simulation = pa.Simulation(planets())
    simulation.advance(1)
    with pytest.raises(pa.InputError), simulation.edit() as system:
        system.positions[0] = np.nan
    with pytest.raises(ZeroDivisionError), simulation.edit() as system:  # noqa: PT012
        system.remove("sun")
        _ = 1 / 0
    simulation.system.positions[:] = 0
    simulation.advance(2)
    same_bits(simulation.system, pa.simulate(planets(), 2).final)


def test_a_stopped_simulation_goes_on_after_an_edit():
    simulation = pa.Simulation(head_on())
    for _ in range(2):
        with pytest.raises(pa.CoincidentBodies) as caught:
            simulation.advance(3)
        assert caught.value.run.final.time == simulation.time == pytest.approx(2.221441469079183)
    with simulation.edit() as system:
        system.remove("left")
        system.velocities[:] = 1
    simulation.advance(3)
    close(simulation.system.positions, 3 - 2.221441469079183, 1e-11)


@pytest.mark.parametrize(
    "system", [pa.System(), pa.System([2], [[1, 2]], [[3, 4]]), cloud(3, G=0), pa.System(0, np.eye(3), np.eye(3))]
)
def test_bodies_with_no_forces_go_straight(method, system):
    run = pa.simulate(system, 1000, **by(method, 125))
    close(run.final.positions, system.positions + 1000 * system.velocities, 1e-12)
    assert (run.report.energy_error, run.report.warnings) == (0, [])


def test_progress_rises_to_one():
    fractions = []
    pa.simulate(planets(), -3e5, progress=fractions.append)
    assert len(fractions) > 2
    assert fractions == sorted(fractions)
    assert 0 < fractions[0] < fractions[-1] == 1


def test_default_frames_do_not_repeat_a_time():
    assert np.diff(pa.simulate(binary(), 10, dt=0.05).times).min() > 0.04


def test_it_cannot_move_inside_an_edit():
    simulation = pa.Simulation(planets())
    with pytest.raises(pa.InputError, match="being edited"), simulation.edit():
        simulation.advance(2)
    simulation.advance(1)
    assert simulation.time == 1
