import math
import threading
import time

import numpy as np
import pytest

import periapse as pa
from periapse.compute.status import cancelled_by
from periapse.engine.steered import Steered


def steered(name, **settings):
    scenario = pa.load(name)
    scenario.settings |= settings
    return Steered(scenario)


def same(a, b):
    return a.time == b.time and np.array_equal(a.state_vector(), b.state_vector())


@pytest.mark.filterwarnings("ignore::periapse.AccuracyWarning")
def test_limits_traces_and_snapshots_change_no_bit(method):
    settings = {"method": method, "dt": 0.01}
    simulation = steered("figure-eight", **settings)
    while simulation.is_before(3):
        simulation.toward(min(simulation.time + 0.037, 3), 2)
        simulation.trace(min(simulation.time + 0.4, 3), 30, 8)
        simulation.toward(0, 5)
        simulation = simulation.snapshot().restored()
    assert same(simulation.system, pa.simulate(pa.load("figure-eight"), 3, **settings).final)


def test_a_trace_is_thinned_evenly_and_lies_on_the_orbit():
    system = pa.System([1, 0], [[0, 0], [1, 0]], [[0, 0], [0, 1]])
    trace = Steered(pa.Scenario(system, {"method": "rk4", "dt": 0.001})).trace(5, 10**6, 64)
    assert (trace.times[0], trace.times[-1]) == (0, 5)
    assert 32 <= len(trace.times) <= 64
    assert np.ptp(np.diff(trace.times[:-1])) < 1e-12
    assert np.abs(trace.positions[:, 1, 0] - np.cos(trace.times)).max() < 1e-12


def test_a_twin_differs_by_its_nudge_alone(method):
    simulation = steered("figure-eight", method=method, dt=0.05)
    simulation.toward(0.52, 1000)
    twin = simulation.nudged(1e-9)
    for each in (simulation, twin):
        each.toward(0.7, 1000)
    assert 0.5e-9 < np.abs(twin.system.positions - simulation.system.positions).max() < 2e-9


def test_an_emptied_log_goes_on_logging_past_its_limit():
    simulation = steered("newtons-cradle", collisions=pa.Bounce(most_logged=6))
    for end in range(20, 100, 20):
        simulation.toward(end, 1000)
        assert [record.time > end - 20 for record in simulation.take_events(2, 2)] == [True, True]
    assert simulation.report.events["collision"] > 40
    assert simulation.events == []


def test_the_scenario_forgets_bodies_that_have_gone():
    events = [pa.events.Approach(0.1, ["A", "B"]), pa.events.Escape(9, ["A", "B"]), pa.events.Pericentre("C", "A")]
    simulation = steered("figure-eight", events=events, collisions=pa.Bounce(absorbers=["A", "C"]))
    with simulation.edit() as system:
        system.remove("A")
    settings = simulation.scenario.settings
    assert (settings["events"], settings["collisions"].absorbers) == ([pa.events.Escape(9, [1])], (2,))


def test_a_long_step_can_be_cancelled_from_another_thread():
    steered("figure-eight", method="leapfrog", dt=0.1).toward(1, 1)
    scenario = pa.load("plummer", n=3000)
    scenario.settings |= {"method": "gauss", "threads": 1}
    simulation, whole, cancel, stopped = Steered(scenario), Steered(scenario), threading.Event(), []
    whole.step()

    def work():
        try:
            with cancelled_by(cancel):
                simulation.toward(math.inf, 10**6)
        except KeyboardInterrupt:
            stopped.append(simulation.steps)

    thread = threading.Thread(target=work)
    thread.start()
    time.sleep(0.01)
    cancel.set()
    thread.join(60)
    assert stopped == [0]
    simulation.step()
    assert same(simulation.system, whole.system)


def test_an_edit_changes_settings_as_a_new_run_would_have_them():
    simulation = pa.Simulation(pa.load("figure-eight"), method="leapfrog", dt=0.001)
    simulation.advance(1)
    middle = simulation.system
    with simulation.edit(method="gauss"):
        pass
    simulation.advance(2)
    assert same(simulation.system, pa.simulate(middle, 2).final)
    assert (simulation.report.method, simulation.steps < 1030) == ("gauss", True)


@pytest.mark.parametrize(
    ("settings", "words"),
    [({"method": "rk4"}, "needs a step"), ({"events": []}, "cannot change the events"), ({"metod": 1}, "Did you mean")],
)
def test_an_edit_with_bad_settings_changes_nothing(settings, words):
    simulation = pa.Simulation(pa.load("figure-eight"))
    with pytest.raises(pa.InputError, match=words), simulation.edit(**settings) as system:
        system.remove("A")
    assert same(simulation.run(1).final, pa.simulate(pa.load("figure-eight"), 1).final)


def test_a_thinned_run_keeps_its_ends_and_its_mergers():
    run = pa.simulate(pa.load("accretion", n=60), 20, every=0.1)
    thin = run.thinned(5)
    assert len(run.final) < 61
    for name in ("times", "positions", "masses", "radii"):
        assert np.array_equal(getattr(thin, name), getattr(run, name)[::50], equal_nan=True)
    assert np.allclose(thin.energy(), run.energy()[::50], rtol=1e-13)
