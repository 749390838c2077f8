import math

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
