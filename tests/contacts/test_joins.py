import copy
import math
import pickle

import numpy as np
import pytest
from gases import falling_pair, gaps, gas
from hypothesis import given
from hypothesis import strategies as st
from support import by, close, cloud, inaccurate, interrupted, same_bits

import periapse as pa
from periapse.events import Approach, Escape, Pericentre, When


def test_case_10_many_impacts_on_one_body(method):
    angles = np.arange(12) * math.tau / 12
    out = np.c_[np.cos(angles), np.sin(angles), 0 * angles]
    system = pa.System(1e-3, 2 * out, -out, radii=0.1, G=0)
    system.add("core", mass=1, radius=1)
    run = pa.simulate(system, 1, method=method, dt=1, collisions=pa.Merge())
    assert (run.final.names, run.final.ids.tolist()) == (["core"], [12])
    close([run.final.masses[0], run.final.radii[0]], [1.012, 1.003984105820773], 1e-14)
    close(run.final.state_vector(), 0, 1e-14)
    assert [(event.kind, event.bodies[0]) for event in run.events] == [("merger", "core")] * 12
    assert run.report.energy_error < 1e-14


def test_frames_show_who_is_there(method):
    system = pa.System([1, 3, 2], [[0, 0], [4, 0], [0, 9]], [[2, 0], [0, 0], [0, 1]], radii=[0.6, 0.8, 0], G=0)
    run = pa.simulate(system, 3, every=0.5, method=method, dt=2, collisions=pa.Merge())
    assert (run.events[0].time, run.events[0].masses.tolist()) == (pytest.approx(1.3), [3, 1])
    np.testing.assert_array_equal(run.masses, [[1, 3, 2]] * 3 + [[np.nan, 4, 2]] * 4)
    close(run.radii[:, 1], [0.8] * 3 + [1] * 4, 1e-15)
    assert np.isnan(run.positions[3:, 0]).all()
    assert np.isnan(run.velocities[3:, 0]).all()
    close(run.positions[3:, 1, 0], 3 + run.times[3:] / 2, 1e-14)
    close(run.momentum(), [[2, 2]] * 7, 1e-14)
    close(run.energy(), [3] * 3 + [1.5] * 4, 1e-14)
    assert [len(run.frame(k)) for k in (2, 3)] == [3, 2]
    same_bits(run.frame(-1), run.final)
    close(run.rotating(1, 2).final.positions[:, 1], 0, 1e-14)


@pytest.mark.parametrize("swept", [True, False])
def test_a_merged_body_is_checked_again(method, swept):
    system = pa.System([2, 1, 0.1], [[0, 0], [0.01, 0], [0, 1.3]], radii=[1, 1, 0.1], G=0)
    run = pa.simulate(system, steps=1, method=method, dt=1, collisions=pa.Merge(swept))
    close(run.final.radii, [math.sqrt(2.01)], 1e-15)


@given(st.integers(2, 150), st.sampled_from([2, 3]), st.sampled_from(["gauss", "leapfrog", "rk4"]), st.integers(0, 99))
def test_mergers_keep_mass_momentum_volume_and_the_centre(count, dim, method, seed):
    system, _ = gas(count, 0.1, dim, seed)
    final = pa.simulate(system, 2.5, method=method, dt=0.4, collisions=pa.Merge()).final
    close([final.masses.sum(), (final.radii**dim).sum()], [system.masses.sum(), (system.radii**dim).sum()], 1e-10)
    close(final.momentum(), system.momentum(), 1e-11)
    close(final.masses @ final.positions, system.masses @ system.positions + 2.5 * system.momentum(), 1e-9)
    assert (gaps(final) > 0).all()


@pytest.mark.parametrize(
    ("method", "error"), [("gauss", 1e-13), ("leapfrog", 1e-4), ("rk4", 1e-4), ("kick-drift", 5e-3)]
)
def test_what_mergers_change_is_booked(method, error):
    run = pa.simulate(cloud(40, radii=0.15), 3, collisions=pa.Merge(), **by(method, 2e-3))
    assert 5 < len(run.events) == 40 - len(run.final)
    assert run.changes()["energy"][-1] > 0.02
    assert max(run.report.energy_error, run.report.angular_momentum_error) < error
    assert run.report.momentum_error < 1e-14


@pytest.mark.parametrize("accrete", [True, False])
def test_an_absorber_removes_what_touches_it(method, accrete):
    system = pa.System([1, 3, 0], [[0, 0], [5, 0], [0, -3]], [[0, 0], [-8, 0], [0, 9]], radii=[1, 0, 0], G=0)
    system[0].name = "sun"
    run = pa.simulate(system, 2, method=method, dt=1, collisions=pa.Bounce(absorbers=["sun"], accrete=accrete))
    assert [(event.kind, event.bodies) for event in run.events] == [
        ("absorption", ("sun", 2)),
        ("absorption", ("sun", 1)),
    ]
    close([event.time for event in run.events], [2 / 9, 0.5], 1e-14)
    sun = run.final["sun"]
    close(
        [sun.mass, sun.radius, sun.velocity[0], sun.position[0]], [4, 1, -6, -8.25] if accrete else [1, 1, 0, 0], 1e-13
    )
    assert run.report.energy_error < 1e-14


def test_a_comet_that_falls_into_the_sun_spoils_no_report():
    system = pa.System([1, 0, 0], [[0, 0], [1, 0], [2, 0]], [[0, 0], [0, 0], [0, 0.7]], radii=[0.005, 0, 0])
    run = pa.simulate(system, 5, collisions=pa.Bounce(absorbers=[0]))
    assert run.events[0].time == pytest.approx((math.sqrt(0.005 * 0.995) + math.acos(0.005**0.5)) / 2**0.5, abs=1e-13)
    assert run.report.test_particle_error < 1e-12


def test_a_test_particles_books_run_on_through_the_merger_of_others():
    system = falling_pair()
    system.add(position=(0, 9), velocity=(0.4, 0))
    assert pa.simulate(system, 30, collisions="merge").report.test_particle_error < 1e-13
    # A method's error stays in the books.
    settings = {"collisions": "merge", "method": "euler", "dt": 1e-3}
    merger = pa.simulate(system, 11, **settings).events[0].time
    before, after = (pa.simulate(system, merger + later, **settings).report for later in (-0.01, 0.01))
    assert after.test_particle_error == pytest.approx(before.test_particle_error, rel=0.15)
    assert 1 < after.energy_error / before.energy_error < 10


def test_a_function_decides_each_outcome(method):
    asked = []

    def decide(a, b):
        asked.append((a.name, b.name, np.linalg.norm(a.position - b.position)))
        return {"ghost": None, "clay": pa.Merge(), "steel": pa.Bounce()}[b.name]

    system = pa.System(dim=2, G=0)
    system.add("ball", mass=2, velocity=(3, 0), radius=0.5)
    for place, name, mass in ((3, "ghost", 1), (6, "clay", 1), (12, "steel", 3)):
        system.add(name, mass=mass, position=(place, 0), radius=0.5)
    run = pa.simulate(system.boosted([0, 5]), 9, method=method, dt=1.5, collisions=decide)
    assert [(event.kind, event.bodies) for event in run.events] == [
        ("merger", ("ball", "clay")),
        ("collision", ("ball", "steel")),
    ]
    close(run.final.velocities, [[0, 5], [0, 5], [2, 5]], 1e-13)
    assert [entry for entry in asked if entry[1] != "ghost"] == [
        ("ball", "clay", pytest.approx(1)),
        ("ball", "steel", pytest.approx(0.5 + 0.5**0.5)),
    ]


@inaccurate
def test_an_exception_in_the_function_reaches_the_caller_and_the_run_can_go_on(method):
    answers = [ZeroDivisionError("mine")]

    def decide(a, b):
        if answers:
            raise answers.pop()
        return pa.Bounce()

    simulation = pa.Simulation(falling_pair(), collisions=decide, **by(method, 0.01))
    with pytest.raises(ZeroDivisionError, match="mine"):
        simulation.advance(12)
    assert simulation.time < 10.6
    simulation.advance(12)
    same_bits(
        simulation.system, pa.simulate(falling_pair(), 12, times=[], collisions="bounce", **by(method, 0.01)).final
    )


def busy(count=25):
    system = cloud(count, radii=0.17, softening=0.05)
    system.masses[3:6], system.radii[0] = 0, 0.5
    events = [Approach(0.5), Pericentre(), Escape(2.5, action="remove"), When(lambda t, x, v: math.sin(9 * t))]
    return system, {"collisions": pa.Bounce(0.4, absorbers=[0]), "events": events}


def same_logs(ours, theirs):
    assert [(e.kind, e.time, e.bodies) for e in ours] == [(e.kind, e.time, e.bodies) for e in theirs]


@inaccurate
def test_looks_and_copies_change_no_bit_and_nothing_past_the_end_is_logged(method):
    system, settings = busy()
    system.velocities[-2:] *= 8
    whole = pa.simulate(system, 4, times=[], **settings, **by(method, 0.05))
    assert set(whole.report.events) == {"approach", "pericentre", "escape", "when", "collision", "absorption"}
    assert [event.time for event in whole.events] == sorted(event.time for event in whole.events)
    simulation = pa.Simulation(system, **settings, **by(method, 0.05))
    for time in np.linspace(0, 4, 131)[1:]:
        simulation.advance(time)
        gone = sum(event.kind in ("absorption", "escape") for event in simulation.events)
        assert len(simulation.system) == len(system) - gone
        same_logs(simulation.events, [event for event in whole.events if event.time <= time + 1e-14])
        simulation = copy.deepcopy(simulation)
    same_bits(simulation.system, whole.final)
    assert simulation.report == whole.report
    framed = pa.simulate(system, 4, every=0.003, **settings, **by(method, 0.05))
    same_bits(framed.final, whole.final)
    same_logs(pickle.loads(pickle.dumps(framed)).events, whole.events)


@inaccurate
def test_logged_events_change_no_bit_of_a_run_with_contacts(method):
    system, settings = busy()
    del settings["events"][2]
    runs = (pa.simulate(system, 3, **settings | events, **by(method, 0.05)) for events in ({}, {"events": []}))
    same_bits(*(run.final for run in runs))


def test_the_multipole_method_and_threads_work_with_mergers():
    scene = pa.load("accretion", n=6000)
    scene.system.velocities[1::2] *= 0.5
    one, three = (pa.simulate(scene, steps=12, threads=threads) for threads in (1, 3))
    same_bits(one.final, three.final)
    assert (one.report.gravity, one.report.steps, one.final.time) == ("multipole to 0.001", 12, 12 * 0.005)
    assert len(one.final) < 5990
    assert one.report.energy_error < 1e-5


def test_ctrl_c_breaks_into_a_run_with_many_contacts_and_it_goes_on():
    system, box = gas(3000, 0.3)
    settings = {"method": "leapfrog", "dt": 3, "collisions": pa.Bounce(), "walls": box}
    pa.simulate(system, steps=1, **settings)
    stop, delay = interrupted(lambda: pa.simulate(system, 1e9, times=[], **settings))
    assert delay < 1
    stop.simulation.step(1)
    same_bits(stop.simulation.system, pa.simulate(system, steps=stop.simulation.steps, times=[], **settings).final)


def test_every_body_may_go(method):
    leave = When(lambda t, x, v: t - 0.55, bodies=["left", "right"], action="remove")
    run = pa.simulate(falling_pair(), 1, every=0.25, collisions="bounce", events=[leave], **by(method, 0.1))
    assert (len(run.final), run.final.time, np.isnan(run.masses[:, 0]).tolist()) == (0, 1, [False] * 3 + [True] * 2)
    assert run.energy()[-1] == 0


def test_an_edit_keeps_the_rules_and_the_log():
    simulation = pa.Simulation(falling_pair(), collisions=pa.Bounce(absorbers=["left"]))
    simulation.advance(11)
    with simulation.edit() as system:
        system["left"].name = "sun"
        system.add("late", mass=1, position=(5, 0))
    simulation.advance(30)
    assert [event.bodies for event in simulation.events] == [("left", "right"), ("sun", "late")]
    assert simulation.system["sun"].mass == 3


def test_turning_axes_and_structure_follow_the_mergers():
    system = pa.System([1, 0.5, 1], [[0, 0], [0.3, 0], [0, 4]], [[0, 0], [0, 0], [0.6, 0]], radii=0.1)
    final = pa.simulate(system, 2, collisions="merge").rotating(0, 2).final
    close(final.masses @ final.positions, 0, 1e-14)
    ratios = pa.simulate(falling_pair(), 12, every=4, collisions="merge").virial_ratio()
    assert np.isnan(ratios).tolist() == [False, False, False, True]


def test_the_test_particles_that_are_left_keep_their_series():
    system = pa.System([1, 0, 0], [[0, 0], [1, 0], [2, 0]], [[0, 0], [0, 0], [0, 0.7]], radii=[0.1, 0, 0])
    run = pa.simulate(system, 5, every=1, collisions="merge")
    close(sum(run.orbital_energies()), [[-1, -0.255]] * 2 + [[np.nan, -0.255]] * 4, 1e-13)
    assert run.changes()["test particle"].max() < 1e-13
