"""A user's function as a force, compiled or not."""

import logging
import math
import time

import numpy as np
import pytest
from astropy import constants, units
from support import by, close, interrupted, planets, same_bits

import periapse as pa
from periapse.forces import Custom


def lone():
    return pa.System([1], [[1, 0]], [[0, 2]])


class InPython:
    def __init__(self, function):
        self.function = function

    def __call__(self, t, x, v):
        return self.function(t, x, v)


def spring(stiffness):
    def pull(x):
        return -stiffness[0] * x

    return lambda t, x, v: pull(x)


def test_a_function_of_position_suits_every_method_and_is_compiled(method):
    run = pa.simulate(lone(), 2, forces=[Custom(spring(np.array([4.0])))], **by(method, 5e-4))
    error = {"gauss": 1e-14, "rk4": 1e-12, "leapfrog": 1e-6}.get(method, 2e-2)
    close(run.final.positions[0], [math.cos(4), math.sin(4)], error)
    assert run.report.energy_error < error
    assert run.report.warnings == []


def test_it_is_compiled_again_only_when_a_value_that_it_reads_has_changed(caplog):
    stiffness = np.array([4.0])
    force = Custom(spring(stiffness))
    pa.simulate(lone(), 1, forces=[force])
    with caplog.at_level(logging.INFO, "periapse.compute.jit"):
        pa.simulate(lone(), 1, forces=[Custom(spring(stiffness.copy()))])
    assert not caplog.records
    stiffness[0] = 1
    close(pa.simulate(lone(), 1, forces=[force]).final.positions[0, 0], math.cos(1), 1e-14)


def test_the_usual_numpy_compiles_and_gives_what_python_does():
    def force(t, x, v):
        d = x - x.mean(axis=0) + (x * v).sum(axis=1, keepdims=True) / (100 + sum(x[0]))
        r = np.linalg.norm(d, axis=1, keepdims=True) + 1
        a = -0.01 * d / r**3 - 0.01 * v * np.sum(v * v, axis=-1, keepdims=True)
        a[1] += 0.01 * np.dot(d[1], v[1]) * d[1] / np.linalg.norm(d[1])
        return a

    quick, slow = (pa.simulate(planets(), 3, forces=[Custom(f)]) for f in (force, InPython(force)))
    assert quick.report.warnings == []
    assert "not a plain function" in slow.report.warnings[0]
    close(quick.final.state_vector(), slow.final.state_vector(), 1e-14)


def test_what_numba_cannot_compile_runs_and_the_report_says_why():
    table = {"push": [0.0, 1.0]}

    def thrust(t, x, v):
        return [np.multiply(table["push"], t)]

    run = pa.simulate(lone(), 3, forces=[Custom(thrust)])
    close(run.final.velocities, [[0, 2 + 4.5]], 1e-14)
    (warning,) = run.report.warnings
    assert all(words in warning for words in ('"thrust" was slow', "'table'", "test_custom.py, line"))
    assert "\n" not in warning


def test_rows_keep_their_first_order_through_removals_and_additions():
    seen = []

    def by_row(t, x, v):
        seen[:] = np.isnan(x[:, 0]).tolist()
        return np.arange(len(x))[:, None] + 0 * x

    system = pa.System([0, 1, 0], [[0, 0], [0, 1], [0, 2]], G=0)
    simulation = pa.Simulation(system, forces=[Custom(InPython(by_row))])
    for gone in (0, 3):
        with simulation.edit() as edited:
            edited.remove(gone)
            edited.add()
    simulation.advance(1)
    assert seen == [True, False, False, True, False]
    close(simulation.system.velocities[:, 0], [1, 2, 4], 1e-14)


def test_what_it_writes_to_its_arguments_is_forgotten():
    def untidy(t, x, v):
        gone = np.isnan(x[:, 0]).sum()
        x[1] = 0
        x *= -gone
        if t > 0.5 and 10 ** -int(gone) > 1:  # Compiled code gives up here, and Python starts again.
            return v
        return x

    simulation = pa.Simulation(pa.System([1, 1], [[1, 0], [0, 2]], G=0), forces=[Custom(untidy)])
    with simulation.edit() as system:
        system.remove(1)
    simulation.advance(1)
    close(simulation.system.positions[0, 0], math.cos(1), 1e-14)


def in_place(c):
    c *= c
    c *= 100
    return c / 8.987551787368176e18


@pytest.mark.parametrize(
    ("number", "one", "slow"),
    [
        (299_792_458, lambda c: c**3 / float(c) ** 3, True),
        (299_792_458, lambda c: c * c * c / float(c) ** 3, True),
        (299_792_458, in_place, True),
        (10, lambda k: 1000 * k**-3, True),
        (-3, lambda k: k**2 * k / -27, False),
    ],
)
def test_integers_give_what_they_do_in_python(number, one, slow):
    run = pa.simulate(lone(), 1, forces=[Custom(lambda t, x, v: -one(number) * x)])
    close(run.final.positions[0, 0], math.cos(1), 1e-14)
    assert ["Write such numbers as floats" in warning for warning in run.report.warnings] == [True] * slow


def test_a_quantity_keeps_its_unit():
    push = [0, 1] * units.m / units.s**2
    system, force = pa.System([1], [[0, 0]], units="km s kg"), Custom(lambda t, x, v: push * np.ones_like(x))
    run = pa.simulate(system, 1, forces=[force])
    close(run.final.velocities, [[0, 1e-3]], 1e-17)
    assert "it reads a quantity" in run.report.warnings[0]
    with pytest.raises(pa.InputError, match="the system has none"):
        pa.simulate(lone(), 1, forces=[force])
    with pytest.raises(pa.InputError, match="cannot be converted to km"):
        pa.simulate(system, 1, forces=[Custom(lambda t, x, v: constants.G * x)])


def faulty(t, x, v):
    if t > 10:
        return np.zeros((5, 2))
    if t < -10:
        return x * x[3, 0]
    if 1 < t < 2:
        raise ArithmeticError("out of fuel")
    return -x


@pytest.mark.parametrize("wrap", [lambda f: f, InPython], ids=["compiled", "python"])
@pytest.mark.parametrize("method", ["gauss", "rk4"])
def test_its_errors_reach_the_user(wrap, method):
    def start(at):
        system = lone()
        system.time = at
        return pa.Simulation(system, forces=[Custom(wrap(faulty))], method=method, dt=0.01)

    simulation = start(0)
    with pytest.raises(ArithmeticError, match="out of fuel"):
        simulation.advance(3)
    assert 0.98 < simulation.time <= 1.001
    close(simulation.system.positions[0, 0], math.cos(simulation.time), 1e-9)
    assert bool(simulation.report.warnings) == (wrap is InPython)
    with pytest.raises(IndexError):
        start(-20).step()
    with pytest.raises(pa.InputError, match=r"shape \(5, 2\). Return real accelerations of shape \(1, 2\)"):
        start(20).step()


@pytest.mark.parametrize("answer", [None, 1.0, [0, 1], [[0], [1, 2]], [[1j, 0]], "up"])
def test_any_other_answer_is_a_clear_error(answer):
    with pytest.raises(pa.InputError, match="The function given to Custom returned"):
        pa.simulate(lone(), 1, forces=[Custom(InPython(lambda t, x, v: answer))])


@pytest.mark.parametrize("function", [3, lambda x: x])
def test_it_must_take_three_arguments(function):
    with pytest.raises(pa.InputError, match=r"f\(t, x, v\)"):
        Custom(function)


@pytest.mark.parametrize("method", ["gauss", "rk4"])
def test_ctrl_c_stops_a_slow_function_and_the_run_can_go_on(method):
    pause = [0.0]
    settings = {"forces": [Custom(InPython(lambda t, x, v: time.sleep(pause[0]) or -x))], "method": method, "dt": 0.1}
    expected = pa.simulate(lone(), 3, **settings).final
    pause[0] = 0.03
    error, delay = interrupted(lambda: pa.simulate(lone(), 3, **settings))
    assert delay < 0.6
    pause[0] = 0.0
    error.simulation.advance(3)
    same_bits(error.simulation.system, expected)


def test_ctrl_c_stops_a_compiled_function():
    force = Custom(spring(np.array([4.0])))
    pa.simulate(lone(), 1, forces=[force])
    assert interrupted(lambda: pa.simulate(lone(), 1e12, forces=[force]))[1] < 0.6
