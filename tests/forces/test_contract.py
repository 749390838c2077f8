"""Forces from outside the package, through every method that takes them."""

import math

import pytest
from support import Drag, Spring, Thrust, by, close, inaccurate, orbiter, planets, same_bits

import periapse as pa

ERROR = {"gauss": 1e-14, "rk4": 1e-12, "leapfrog": 1e-6}


def lone(mass=1.0):
    return pa.System([mass], [[1, 0]], [[0, 2]])


@pytest.mark.parametrize("mass", [1, 0])
def test_drag_follows_its_closed_form_and_its_work_is_booked(method, mass):
    if method == "leapfrog":
        with pytest.raises(pa.InputError, match="depends on velocity"):
            pa.simulate(lone(), 1, method=method, dt=0.1, forces=[Drag(1)])
        return
    run = pa.simulate(lone(mass), 3, forces=[Drag(0.7)], **by(method, 1e-3))
    error, decay = ERROR.get(method, 3e-3), math.exp(-2.1)
    close(run.final.state_vector(), [1, 2 * (1 - decay) / 0.7, 0, 2 * decay], error)
    assert (run.report.energy_error if mass else run.report.test_particle_error) < error
    assert run.report.momentum_error is None


def test_gauss_follows_a_damped_oscillator_to_rounding():
    run = pa.simulate(lone(), 20, every=0.37, forces=[Spring(1.01), Drag(0.2)])
    exact = [math.exp(-0.1 * t) * 2 * math.sin(t) for t in run.times]
    close(run.positions[:, 0, 1], exact, 1e-14)


def test_gauss_shortens_its_step_for_stiff_drag():
    final = pa.simulate(lone(), 1, forces=[Drag(1e4), Spring(1)]).final
    slow = -2 / (1e4 + math.sqrt(1e8 - 4))
    fast = 1 / slow
    assert final.positions[0, 0] == pytest.approx(fast / (fast - slow) * math.exp(slow), abs=1e-13)


def test_drag_on_an_orbit_shrinks_angular_momentum_exponentially_whatever_the_frames():
    run = pa.simulate(planets(), 30, every=0.1, forces=[Drag(0.01)])
    close(run.angular_momentum()[-1] / run.angular_momentum()[0], math.exp(-0.3), 1e-13)
    assert max(run.report.energy_error, run.report.test_particle_error) < 1e-13
    same_bits(run.final, pa.simulate(planets(), 30, forces=[Drag(0.01)]).final)


def test_an_outside_potential_counts_in_the_energy(method):
    run = pa.simulate(lone(), 2, forces=[Spring(4)], **by(method, 5e-4))
    error = ERROR.get(method, 2e-2)
    close(run.final.positions[0], [math.cos(4), math.sin(4)], error)
    close(run.energy(), 4, error)


def test_a_force_sees_the_time_and_can_leave_the_plane(method):
    system = pa.System([1], [[0, 0, 0]], [[1, 0, 0]], time=5)
    final = pa.simulate(system, 0, forces=[Thrust(9)], **by(method, 1e-3)).final
    close(final.velocities[0], [-1, -2, -2], ERROR.get(method, 1e-3))


@inaccurate
def test_a_force_that_turns_to_nan_stops_the_run_there(method):
    with pytest.raises(pa.IntegrationError, match=r'"(star|orbiter)"') as caught:
        pa.simulate(orbiter(), 3, forces=[Thrust(2.0005)], **by(method, 1e-3))
    assert caught.value.run.final.time == pytest.approx(2.0005, abs=2e-3)
