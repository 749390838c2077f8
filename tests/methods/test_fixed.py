import math
import re

import numpy as np
import pytest
from support import ORDER, binary, close, cloud, head_on, inaccurate, numpy_accelerations, published

import periapse as pa


def textbook(name, x, v, h, a):
    if name == "euler":
        return x + h * v, v + h * a(x)
    if name == "kick-drift":
        return x + h * (v + h * a(x)), v + h * a(x)
    if name == "drift-kick":
        return x + h * v, v + h * a(x + h * v)
    if name == "leapfrog":
        half = v + h / 2 * a(x)
        return x + h * half, half + h / 2 * a(x + h * half)
    y = np.array([x, v])

    def f(y):
        return np.array([y[1], a(y[0])])

    k1 = f(y)
    k2 = f(y + h / 2 * k1)
    k3 = f(y + h / 2 * k2)
    return y + h / 6 * (k1 + 2 * k2 + 2 * k3 + f(y + h * k3))


@inaccurate
@pytest.mark.parametrize("dim", [2, 3])
@pytest.mark.parametrize("sign", [1, -1])
def test_each_is_its_textbook_scheme_with_a_short_last_step(fixed, dim, sign):
    system = cloud(5, dim=dim, softening=0.3, G=1.7)
    run = pa.simulate(system, sign * 1.03, method=fixed, dt=0.1, every="step")
    x, v = system.positions, system.velocities
    for frame, h in enumerate([0.1] * 10 + [0.03], 1):
        x, v = textbook(fixed, x, v, sign * h, lambda x: numpy_accelerations(system, x))
        close([run.positions[frame], run.velocities[frame]], [x, v], 1e-14)
    assert (len(run), run.report.steps) == (12, 11)


@inaccurate
def test_case_5_order_of_convergence(fixed):
    # First-order symplectic errors cancel over a whole orbit, so those schemes stop short of one.
    until, steps = (math.tau, 200) if ORDER[fixed] > 1 else (2.0, 2000)
    exact = 0.5 * np.array([math.cos(until), math.sin(until)])
    coarse, fine = (
        np.linalg.norm(pa.simulate(binary(), until, method=fixed, dt=until / n).final.positions[1] - exact)
        for n in (steps, 2 * steps)
    )
    assert coarse / fine == pytest.approx(2 ** ORDER[fixed], rel=0.1)


@pytest.mark.parametrize("method", ["leapfrog", "kick-drift", "drift-kick"])
def test_case_5_symplectic_errors_stay_bounded(method):
    run = pa.simulate(binary(), 1000 * math.tau, method=method, dt=math.tau / 200, every="step")
    error = np.abs(run.energy() + 0.125)
    assert error[-2000:].max() < 1.01 * error[:2000].max() < 2e-4


def test_euler_spirals_outward_and_says_so():
    with pytest.warns(pa.AccuracyWarning):
        run = pa.simulate(binary(), 30, method="euler", dt=0.01, every=3)
    assert "energy is off" in run.report.warnings[-1]
    assert (np.diff(run.energy()) > 0).all()
    assert np.linalg.norm(run.final.positions[0]) > 0.65


def test_the_figure_eight_exercise():
    run = pa.simulate(pa.load("figure-eight"), 10, method="rk4", dt=0.001)
    assert run.report.steps == 10_000
    close(run.final.positions[0], [-1.08092563, -0.00748962, 0], 5e-9)


@pytest.mark.parametrize(("start", "dt", "steps"), [(0, 0.1, 3), (0, 0.01, 7), (0.7, 0.001, 300), (1e9, 0.001, 123)])
def test_rounding_in_the_end_time_adds_no_step(start, dt, steps):
    system = binary()
    system.time = start
    run = pa.simulate(system, round(start + dt * steps, 6), method="leapfrog", dt=dt, every="step")
    assert (run.report.steps, len(run)) == (steps, steps + 1)


@pytest.mark.parametrize("dt", [0.3, 0.1, 0.0123, 1e-3, 1e-5])
def test_case_4_jumping_over_a_meeting_warns(fixed, dt):
    with pytest.warns(pa.AccuracyWarning) as caught:
        run = pa.simulate(head_on(), 3, method=fixed, dt=dt)
    assert '"left" and "right" came too close at t = 2.' in str(caught[0].message)
    assert str(caught[0].message) in run.report.warnings


@pytest.mark.long
def test_benchmarks_game_energies():
    rows = np.array([list(row.values())[1:] for row in published("classic/benchmarks_game_initial.csv")], float)
    system = pa.System(rows[:, 6] * 4 * math.pi**2, rows[:, :3], rows[:, 3:6] * 365.24)
    system.velocities[0] = -system.momentum() / system.masses[0]
    simulation = pa.Simulation(system, method="kick-drift", dt=0.01)
    for row in published("classic/benchmarks_game_energies.csv"):
        simulation.step(int(row["steps"]) - simulation.steps)
        assert f"{simulation.system.energy():.9f}" == row["energy"]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("miss", [0, 0.02])
def test_a_fast_pass_between_two_steps_warns_only_once_it_has_happened(fixed, miss, sign):
    system = pa.System([1, 1], [[-5, 0], [5, miss]], [[sign * 10, 0], [-sign * 10, 0]])
    assert not pa.simulate(system, sign * 0.42, method=fixed, dt=0.2).report.warnings
    with pytest.warns(pa.AccuracyWarning) as caught:
        pa.simulate(system, sign * 2, method=fixed, dt=0.2)
    assert re.search(r"too close at t = -?0\.(49|5)", str(caught[0].message))
