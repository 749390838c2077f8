import math
import os
import subprocess
import sys

import numpy as np
import pytest
from support import binary, by, close, same_bits

import periapse as pa
from periapse.events import Approach


@pytest.mark.parametrize("sign", [1, -1])
def test_it_finds_each_pericentre_and_changes_no_bit(method, sign):
    run = pa.simulate(binary(0.5), sign * 12, events=[Approach(0.6), Approach(0.4)], **by(method, 2e-5))
    error = {"gauss": 1e-13, "rk4": 1e-11, "leapfrog": 1e-7}.get(method, 2e-2)
    close([event.time for event in run.events], [sign * math.pi, sign * 3 * math.pi], error)
    assert (run.events[0].kind, run.events[0].bodies) == ("approach", (0, 1))
    close(run.events[0].positions, [[0.25, 0], [-0.25, 0]], error)
    same_bits(run.final, pa.simulate(binary(0.5), sign * 12, **by(method, 2e-5)).final)


def passers(count):
    """With no gravity, passer k is closest to the post at t = (count - k) / count, at distance 0.1."""
    system = pa.System(dim=2, G=0)
    for k in range(count):
        system.add(f"passer {k}", position=((k - count) / count, 0.1), velocity=(1, 0))
    system.add("post", mass=1)
    return system


def test_many_in_one_step_come_in_order_and_none_past_the_end(method):
    simulation = pa.Simulation(passers(40), events=[Approach(0.2)], method=method, dt=1)
    simulation.advance(0.51)
    close([event.time for event in simulation.events], np.arange(1, 21) / 40, 1e-15)
    simulation.advance(3)
    assert [event.bodies for event in simulation.events] == [(f"passer {k}", "post") for k in reversed(range(40))]


def test_it_can_stop_the_run_which_can_then_go_on(method):
    stop = Approach(0.2, bodies=["post", "passer 1"], action="stop")
    simulation = pa.Simulation(passers(4), events=[stop], method=method, dt=2)
    run = simulation.run(5, every=0.5)
    close(run.times, [0, 0.5, 0.75], 1e-15)
    assert run.final.time == run.events[0].time
    simulation.advance(5)
    assert (simulation.time, len(simulation.events)) == (5, 1)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Approach(0), "above 0"),
        (lambda: Approach(1, action="halt"), "log, stop"),
        (lambda: Approach(1, bodies="post"), "two or more"),
        (lambda: Approach(1, bodies=["post", "pots"]), 'Did you mean "post"'),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(pa.InputError, match=message):
        pa.simulate(passers(1), 1, events=[make()])


@pytest.mark.parametrize("angle", np.arange(9, 10, 0.1))
def test_a_run_that_starts_at_pericentre_does_not_log_it(angle):
    c, s = math.cos(angle), math.sin(angle)
    system = pa.System([1, 0], [[0, 0], [c, s]], [[0, 0], [-1.3 * s, 1.3 * c]])
    assert not pa.simulate(system, 1, events=[Approach(2)]).events


@pytest.mark.parametrize("method", ["gauss", "leapfrog"])
@pytest.mark.parametrize("e", [0.3, 0.5, 0.7])
def test_a_stop_does_not_fire_again_after_an_edit_or_a_turn(method, e):
    simulation = pa.Simulation(binary(e), events=[Approach(1, action="stop")], **by(method, 1e-4))
    for until in (100, 100, 100, 100, 0):
        simulation.advance(until)
        with simulation.edit():
            pass
    close([event.time / math.pi for event in simulation.events], [1, 3, 5, 7, 5], 1e-5)


def test_a_watched_body_can_be_renamed_or_removed():
    simulation = pa.Simulation(passers(3), events=[Approach(1, bodies=["post", "passer 0", "passer 1"])])
    with simulation.edit() as system:
        system.remove("passer 0")
        system["post"].name = "pole"
    simulation.advance(2)
    assert [event.bodies for event in simulation.events] == [("passer 1", "pole")]


def test_progress_is_reported_between_frequent_events():
    fractions = []
    pa.simulate(binary(0.5), 30_000, events=[Approach(1)], progress=fractions.append)
    assert len(fractions) > 10


def test_a_circular_orbit_has_no_closest_point():
    assert not pa.simulate(binary(), 1000, events=[Approach(2)]).events


@pytest.mark.long
def test_searches_are_cached_and_those_from_different_processes_work_together(tmp_path):
    script = """
import logging, sys, periapse as pa
logging.basicConfig(); logging.getLogger("periapse").setLevel("INFO")
for height in map(float, sys.argv[1:]):
    system = pa.System([1, 0], [[0, 0, 0], [-1, 0.1, height]], [[0, 0, 0], [1, 0, height]], G=0)
    print(round(pa.simulate(system, 2, method="euler", dt=2, events=[pa.events.Approach(2)]).events[0].time, 9))
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    *_, both = (
        subprocess.run([sys.executable, "-c", script, *heights], env=environment, capture_output=True, text=True)
        for heights in (["0"], ["0.5"], ["0", "0.5"])
    )
    assert (both.stdout.split(), both.stderr) == (["1.0", "0.6"], "")
