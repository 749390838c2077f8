"""Where wisdom-holman hands over to gauss: encounters, deep pericentres, test particles, contacts and events."""

import copy
import math

import numpy as np
import pytest
from support import by_map, close, energy_errors, head_on, interrupted, ring_of_planets, same_bits

import periapse as pa


def fly_by(miss, mass=1e-3, other=1e-3, speed=0.3, radius=0.0):
    """Two planets that pass at this distance at t = 0, taken back to t = -10."""
    u = math.sqrt(speed**2 + 2 * (mass + other) / miss)
    share = other / (mass + other)
    x = [[0, 0, 0], [1 - share * miss, 0, 0], [1 + (1 - share) * miss, 0, 0]]
    v = [[0, 0, 0], [0, 1, -share * u], [0, 1, (1 - share) * u]]
    system = pa.simulate(pa.System([1, mass, other], x, v, names=["star", "a", "b"]), -10).final
    system.radii[1:] = radius
    return system


def neighbours(a):
    system = pa.System([1], [[0, 0, 0]])
    system.add(mass=1e-4, orbit=pa.Orbit(a=1))
    system.add(mass=1e-4, orbit=pa.Orbit(a=a, mean_anomaly=3))
    return system


def crossers(count):
    system, random = pa.load("outer-planets").system, np.random.default_rng(1)
    angles = dict(zip(("node", "argument", "mean_anomaly"), random.uniform(0, math.tau, (3, count)), strict=True))
    system.add_many(orbit=pa.Orbit(a=random.uniform(4, 12, count), e=0.3, inclination=0.05, **angles), primary="Sun")
    return system


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("miss", "mass", "other"),
    [(0.1, 1e-3, 1e-3), (1e-3, 1e-3, 1e-5), (1e-5, 1e-10, 1e-10), (1e-3, 1e-3, 0), (1e-6, 1e-11, 0)],
)
def test_a_close_encounter(miss, mass, other, sign):
    system = fly_by(miss, mass, other)
    system = system if sign > 0 else pa.simulate(system, 10).final
    run, exact = (go(system, sign * 10, every=0.77, dt=0.1) for go in (by_map, pa.simulate))
    report = run.report
    assert 0 < (report.handed_over if other else report.particles_handed_over) < report.steps / 2
    assert other or report.handed_over == 0
    close(run.positions, exact.positions, 3e-5)
    assert max(report.energy_error, report.test_particle_error or 0) < 2e-7


def test_a_tighter_tolerance_hands_over_more_and_errs_less():
    system = fly_by(0.01)
    reports = [by_map(system, 10, dt=0.05, tolerance=tolerance).report for tolerance in (1e-5, 1e-8, 1e-11)]
    assert reports[0].handed_over < reports[1].handed_over < reports[2].handed_over
    assert reports[0].energy_error > 1e3 * reports[2].energy_error


def test_the_same_steps_are_handed_over_on_the_way_back():
    def handed(simulation, times):
        counts = [simulation.report.handed_over]
        for time in times:
            simulation.advance(time)
            counts.append(simulation.report.handed_over)
        return np.diff(counts)

    system, times = neighbours(1.12), np.arange(161) / 4
    simulation = pa.Simulation(system, method="wisdom-holman", dt=0.25)
    there, back = handed(simulation, times[1:]), handed(simulation, times[-2::-1])
    assert 0 < there.sum() < 100
    np.testing.assert_array_equal(there, back[::-1])
    close(simulation.system.state_vector(), system.state_vector(), 1e-9)


def test_thousands_of_handovers_leave_no_drift():
    # A corrector that is not the same in both directions of time ends at 3e-7.
    run = by_map(neighbours(1.175), 1e5, dt=0.3, times=[])
    assert run.report.handed_over > 20_000
    assert run.report.energy_error < 1e-8


@pytest.mark.parametrize("mass", [1e-3, 0])
def test_many_deep_pericentres(mass):
    # As in Lu, Hernandez and Rein (2024): Saturn on a slender orbit, at right angles to Jupiter's.
    system = pa.System([1], [[0, 0, 0]])
    system.add(mass=1e-3, orbit=pa.Orbit(a=5.2, e=0.05))
    system.add(mass=0.3 * mass, orbit=pa.Orbit(a=9.6, e=0.999, inclination=math.pi / 2, argument=1.5, mean_anomaly=3))
    run = by_map(system.centred(), 300 * 187, dt=0.15 * math.tau, every=500)
    assert 300 < run.report.handed_over + run.report.particles_handed_over < run.report.steps / 4
    assert max(energy_errors(run).max(), run.report.test_particle_error or 0) < 3e-6


@pytest.mark.parametrize("system", [head_on(), pa.System([2, 0], [[-1, 0], [1, 0]])], ids=["massive", "massless"])
def test_case_4_a_meeting_is_not_stepped_over(system):
    with pytest.raises(pa.CoincidentBodies) as caught:
        by_map(system, 3)
    assert caught.value.time == pytest.approx(2.221441469079183, abs=1e-9)


def test_a_step_far_too_long_is_still_right():
    system = ring_of_planets(3, particles=2)
    run = by_map(system, 50, dt=10)
    assert run.report.handed_over == run.report.steps == 5
    close(run.final.positions, pa.simulate(system, 50).final.positions, 1e-12)


def test_planets_that_scatter_keep_their_energy():
    for seed in range(4):
        system = ring_of_planets(3, mass=1e-3, spacing=1.25, seed=seed)
        run = by_map(system, 20_000, times=[])
        assert max(run.final.orbit(body, primary=0).e for body in (1, 2, 3)) > 0.1  # They start at 0.03.
        assert 0 < run.report.handed_over < run.report.steps / 2
        assert run.report.energy_error < 3e-6


def test_case_8_test_particles_change_no_bit_of_planets_that_scatter():
    system, dust = (ring_of_planets(3, mass=1e-3, spacing=1.25, particles=count) for count in (0, 20))
    alone, together = (by_map(each, 500, dt=0.125) for each in (system, dust))
    assert min(alone.report.handed_over, together.report.particles_handed_over) > 100
    np.testing.assert_array_equal(alone.final.positions, together.final.positions[:4])


def test_each_test_particle_is_handed_over_alone_whatever_the_threads_and_the_frames():
    system = crossers(1500)
    run = by_map(system, 60.2, dt=0.5, threads=1, times=[])
    assert run.report.handed_over == 0
    assert 1000 < run.report.particles_handed_over < 0.2 * 1500 * run.report.steps
    other = by_map(system, 60.2, dt=0.5, threads=3, every=7.3, events=[pa.events.Escape(1000)])
    same_bits(run.final, other.final)
    assert run.report == other.report
    rows = [0, 1, 2, 3, 4, *range(700, 740)]
    some = system.only(np.array(rows))
    np.testing.assert_array_equal(by_map(some, 60.2, dt=0.5).final.positions, run.final.positions[rows])
    errors = np.abs(pa.simulate(some, 60.2).final.positions - run.final.positions[rows]).max(axis=1)
    assert np.median(errors) < 1e-6
    assert run.report.test_particle_error < 1e-5


@pytest.mark.parametrize("other", [1e-3, 0])
def test_pauses_and_copies_inside_an_encounter_change_no_bit(other):
    system = fly_by(1e-3, other=other)
    system.add(orbit=pa.Orbit(a=3, e=0.1), primary="star")
    settings = {"method": "wisdom-holman", "dt": 0.1, "events": [pa.events.Approach(0.01)]}
    straight, simulation = pa.simulate(system, 5, **settings), pa.Simulation(system, **settings)
    for time in (*np.linspace(-3, 3, 23), 5):
        simulation.advance(time)
        simulation = copy.copy(simulation)
    same_bits(simulation.system, straight.final)
    assert simulation.report == straight.report
    assert [event.time for event in simulation.events] == [event.time for event in straight.events] != []


def test_steps_are_the_maps_also_in_an_encounter():
    run = by_map(fly_by(1e-4), steps=200, dt=0.1, every="step")
    close(run.times, np.linspace(-10, 10, 201), 1e-14)


@pytest.mark.parametrize("collisions", [pa.Merge(), pa.Bounce(0.9)], ids=["merge", "bounce"])
@pytest.mark.parametrize(("mass", "other"), [(1e-5, 1e-5), (1e-5, 0), (1e-25, 1e-25), (1e-25, 0)])
@pytest.mark.parametrize("radius", [0.00051, 0.00049])
def test_a_graze_and_a_near_miss(collisions, mass, other, radius):
    system = fly_by(1e-3, mass, other, radius=radius)
    run, exact = (go(system, 3, collisions=collisions, dt=0.1) for go in (by_map, pa.simulate))
    assert len(run.events) == len(exact.events) == (radius > 0.0005)
    close([event.time for event in run.events], [event.time for event in exact.events], 1e-6)
    close(run.final.positions, exact.final.positions, 1e-4)
    assert run.report.energy_error < 1e-7
    assert 0 < run.report.handed_over + run.report.particles_handed_over < run.report.steps / 2


@pytest.mark.parametrize("mass", [1e-4, 0])
def test_a_fall_into_the_star(mass):
    system = pa.System([1, mass], [[0, 0], [1, 0]], [[0, 0], [0, 0.09]], radii=[0.005, 0])
    system.add(mass=1e-4, orbit=pa.Orbit(a=3), primary=0)
    run, exact = (go(system, 30, collisions=pa.Merge(), dt=0.2) for go in (by_map, pa.simulate))
    assert run.events[0].time == pytest.approx(exact.events[0].time, abs=1e-8)
    close(run.final.positions, exact.final.positions, 1e-8)


@pytest.mark.parametrize("particles", [0, 100])
def test_transits_and_pericentres_are_on_the_true_path(particles):
    system = ring_of_planets(3, mass=1e-4, particles=particles)
    events = [pa.events.Transit(bodies=[1, 2]), pa.events.Pericentre()]
    run, exact = (go(system, 40, events=events) for go in (by_map, pa.simulate))
    assert [(event.kind, event.bodies) for event in run.events] == [(e.kind, e.bodies) for e in exact.events]
    close([event.time for event in run.events], [event.time for event in exact.events], 2e-6)
    same_bits(run.final, by_map(system, 40).final)


def test_approaches_of_many_test_particles():
    system, events = crossers(150), [pa.events.Approach(1.0)]
    run, exact = by_map(system, 25, dt=0.5, events=events), pa.simulate(system, 25, events=events)
    assert len(run.events) > 5
    assert [event.bodies for event in run.events] == [event.bodies for event in exact.events]
    close([event.time for event in run.events], [event.time for event in exact.events], 1e-5)


def test_every_turn_of_a_massless_moon_is_seen():
    system = pa.System([1], [[0, 0, 0]])
    system.add("planet", mass=1e-3, orbit=pa.Orbit(a=1))
    system.add("moon", orbit=pa.Orbit(period=0.07, e=0.3, mean_anomaly=1), primary="planet")
    events = [pa.events.Pericentre("moon", "planet")]
    run, exact = by_map(system, 2, dt=0.25, events=events), pa.simulate(system, 2, events=events)
    assert (run.report.steps, run.report.handed_over, len(run.events)) == (8, 0, 28)
    close([event.time for event in run.events], [event.time for event in exact.events], 1e-8)


def test_the_transits_of_a_massless_comet_fall_in_its_swing_round_the_star():
    system = pa.System([1], [[0, 0, 0]], radii=0.002)
    system.add("comet", orbit=pa.Orbit(q=0.01, e=0.99, argument=1, mean_anomaly=1))
    run, exact = (go(system, 40 * math.pi, dt=0.2, events=[pa.events.Transit("comet")]) for go in (by_map, pa.simulate))
    assert (len(run.events), run.report.handed_over) == (20, 0)
    close([event.time for event in run.events], [event.time for event in exact.events], 1e-9)


def test_a_logged_event_changes_no_bit_after_a_removal():
    system = ring_of_planets(1, mass=1e-3)
    system.add(position=(2, 0, 0), velocity=(0, 1.5, 0))
    escape = pa.events.Escape(10, action="remove")
    finals = [by_map(system, 100, events=events).final for events in ([escape], [escape, pa.events.Pericentre()])]
    assert len(finals[0]) == 2
    same_bits(*finals)


def test_a_run_goes_on_when_its_star_is_removed():
    system = pa.System([1, 0, 0], [[0, 0], [1, 0], [-2, 0]], [[0, 0], [0, 1], [0, -0.7]])
    events = [pa.events.When(lambda t, x, v: t - 1, bodies=[0], action="remove")]
    run, exact = (go(system, 3, events=events) for go in (by_map, pa.simulate))
    assert len(run.final) == 2
    close(run.final.positions, exact.final.positions, 1e-9)


def test_ctrl_c_among_many_handovers():
    system = crossers(3000)
    by_map(system, 1)
    stop, delay = interrupted(lambda: by_map(system, 1e9, dt=0.5, times=[]))
    assert delay < 1
    stop.simulation.step(2)
    same_bits(stop.simulation.system, by_map(system, stop.simulation.time, dt=0.5).final)
