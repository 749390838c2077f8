"""The map itself: its conics, its order, its corrector, its step, and forces besides gravity."""

import math

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Drag, Spring, by_map, close, energy_errors, orbiter, planets, ring_of_planets, same_bits

import periapse as pa
from periapse.compute.jit import Kernel, call, kernel
from periapse.compute.spans import Doubles
from periapse.compute.structs import Struct, struct
from periapse.methods.wisdom_holman import corrector
from periapse.methods.wisdom_holman.drift import drift
from periapse.methods.wisdom_holman.phases import Chain, Party


@struct
class Flight(Struct):
    drift: Kernel
    party: Party
    block: Doubles


@kernel
def fly(flight: Flight, time: float):
    call(flight.drift, (flight.party, flight.block, flight.block, 0.0, time))


def along_conics(x, v, time):
    """Of four orbits about G M = 1, straight through the kernel: a run would hand the long times to gauss."""
    block = np.zeros((4, 3, 4))
    block[0], block[1] = np.transpose(x), np.transpose(v)
    fly.function(Flight(drift=drift(4, False), party=Party(chain=Chain(mu=np.ones(4))), block=block), time)
    return block[0].T, block[1].T


def from_pericentre(e, time):
    """The position for q = 1, from Kepler's or Barker's equation to 40 digits."""
    with mpmath.workdps(40):
        e, time = mpmath.mpf(e), mpmath.mpf(time)
        if e == 1:
            d = 2 * mpmath.sinh(mpmath.asinh(3 * time / mpmath.sqrt(8)) / 3)
            return [float(1 - d * d), float(2 * d), 0]
        a = 1 / abs(1 - e)
        mean, (sin, cos) = time / a**1.5, (mpmath.sin, mpmath.cos) if e < 1 else (mpmath.sinh, mpmath.cosh)
        low, high, sign = -abs(mean) - 50, abs(mean) + 50, mpmath.sign(1 - e)
        for _ in range(160):
            anomaly = (low + high) / 2
            low, high = (anomaly, high) if sign * (anomaly - e * sin(anomaly)) < mean else (low, anomaly)
        return [float(sign * a * (cos(anomaly) - e)), float(a * mpmath.sqrt(abs(1 - e * e)) * sin(anomaly)), 0]


@pytest.mark.parametrize("time", [0, 1e-9, 0.05, -0.3, 0.9, 1.885618083164127, -7, 300, 1e5])
@pytest.mark.parametrize("speeds", [(1, 1.125, 1.25, 1.40625), (1.4142135, 2**0.5, 1.4142136, 1.5), (2, 8, 64, 1024)])
def test_the_kepler_solver_on_every_conic(speeds, time):
    x, _ = along_conics([[1, 0, 0]] * 4, [[0, speed, 0] for speed in speeds], time)
    for found, speed in zip(x, speeds, strict=True):
        expected = from_pericentre(mpmath.fmul(speed, speed, exact=True) - 1, time)
        close(found, expected, 3e-15 * (1 + abs(time) ** (4 / 3) + np.linalg.norm(expected)))


@given(st.integers(0, 10**6), st.floats(-3, 2))
def test_any_conic_keeps_its_constants_comes_back_and_ignores_the_other_lanes(seed, power):
    x, v = np.random.default_rng(seed).normal(size=(2, 4, 3))
    far, quick = along_conics(x, v, 10**power)
    energies = [np.vecdot(u, u) / 2 - 1 / np.linalg.norm(y, axis=1) for y, u in ((x, v), (far, quick))]
    close(*energies, 1e-11)
    close(np.cross(far, quick), np.cross(x, v), 1e-11)
    close(along_conics(far, quick, -(10**power)), [x, v], 1e-8)
    alone = along_conics(x[[2] * 4], v[[2] * 4], 10**power)
    np.testing.assert_array_equal([alone[0][0], alone[1][0]], [far[2], quick[2]])


def test_a_straight_fall():
    # From rest at 1, r = (1 + cos η) / 2 at t = (η + sin η) / √8.
    x, _ = along_conics(np.eye(4, 3, -1) + np.eye(4, 3)[[0, 3, 3, 3]], np.zeros((4, 3)), (3 + math.sin(3)) / 8**0.5)
    close(np.linalg.norm(x, axis=1), (1 + math.cos(3)) / 2, 1e-13)


def test_the_correctors_weights_turn_the_trapezium_rule_into_the_integral():
    # The rule gives ∫ exp(iωt) too small by the factor (ω/2) / tan(ω/2).
    omega, times = 0.4, np.array(corrector._TIMES)
    for s in (0, 0.3, 1):
        weights = corrector.weights() @ s ** np.arange(corrector.NODES + 1)
        expected = (np.exp(1j * omega * s) - omega / 2 / math.tan(omega / 2)) / (1j * omega)
        close(weights @ np.exp(1j * omega * times), expected, 1e-12)


@pytest.mark.parametrize("mass", [0, 1e-3, 1])
def test_two_bodies_are_exact_whatever_the_step(mass):
    system = pa.System([1], [[0, 0, 0]])
    system.add(mass=mass, orbit=pa.Orbit(period=1, e=0.3, inclination=0.5, mean_anomaly=1))
    run = by_map(system.centred(), 1000, dt=0.0437, every=100)
    assert run.report.handed_over == run.report.particles_handed_over == 0
    close(run.positions - run.positions[0], 0, 3e-10)


def test_the_error_is_of_fourth_order_in_the_step_and_above_the_first_in_the_masses():
    def error(dt, scale):
        system = pa.load("outer-planets").system
        system.masses[1:] *= scale
        exact = pa.simulate(system, 1200).final.positions
        return np.abs(by_map(system, 1200, dt=dt).final.positions - exact).max()

    assert error(0.3, 1) / error(0.15, 1) == pytest.approx(16, rel=0.2)
    assert error(0.3, 1) > 8 * error(0.3, 0.25)


@pytest.mark.parametrize(
    ("scene", "until", "bound"), [("outer-planets", 2e5, 3e-10), ("solar-system", 2e3, 3e-13)], ids=str
)
def test_the_energy_stays_bounded_on_and_between_steps_with_no_handover(scene, until, bound):
    run = by_map(pa.load(scene), until, every=until / 500)
    assert run.report.handed_over == 0
    assert energy_errors(run).max() < bound
    assert run.report.angular_momentum_error < 1e-12


@pytest.mark.long
def test_rounding_does_not_drift():
    system = pa.System([1], [[0, 0, 0]])
    for k in range(8):
        system.add(mass=1e-20, orbit=pa.Orbit(a=1 + 0.6 * k, e=0.1, mean_anomaly=k))
    final = by_map(system, steps=4_000_000, dt=0.25, times=[]).final
    for body in range(1, 9):  # A bias of one rounding in a hundred steps would give 9e-12.
        assert final.orbit(body).a == pytest.approx(system.orbit(body).a, rel=2e-12)


@pytest.mark.parametrize("count", [1, 2, 3, 4, 5, 8, 9, 17, 40])
def test_any_number_of_planets_in_any_order(count):
    system = ring_of_planets(count, particles=3)
    order = np.random.default_rng(count).permutation(len(system))
    shuffled = pa.System(system.masses[order], system.positions[order], system.velocities[order])
    run, exact = by_map(shuffled, 30, every=7.1), pa.simulate(shuffled, 30, every=7.1)
    assert run.report.handed_over == 0
    close([run.positions, run.velocities], [exact.positions, exact.velocities], 1e-8)


def test_a_planet_about_two_stars_and_a_distant_companion():
    system = pa.System([0.7], [[0, 0, 0]])
    system.add(mass=0.3, orbit=pa.Orbit(a=0.2, e=0.15))
    system.add(mass=3e-4, orbit=pa.Orbit(a=1, e=0.02, inclination=0.1), primary="interior")
    system.add(mass=0.5, orbit=pa.Orbit(a=30, e=0.3, inclination=1), primary="interior")
    run = by_map(system, 100)
    assert run.report.handed_over == 0
    close(run.final.positions, pa.simulate(system, 100).final.positions, 1e-6)


def test_the_step_is_a_twentieth_of_a_turn_at_the_quickest_pericentre():
    system = pa.System([1], [[0, 0, 0]])
    system.add(mass=1e-12, orbit=pa.Orbit(a=1, e=0.05))
    system.add(mass=1e-12, orbit=pa.Orbit(a=4, e=0.6, mean_anomaly=2))
    system.add("quick", mass=1e-12, orbit=pa.Orbit(a=0.4, e=0.5, mean_anomaly=3))
    report = by_map(system, 1).report
    assert report.dt == pytest.approx(math.tau * 0.4**1.5 * 0.5**2 / math.sqrt(1 - 0.5**2) / 20)
    assert "latest dt" in str(report)
    assert by_map(system, 1, dt=0.01).report.dt_reason is None
    simulation = pa.Simulation(system, method="wisdom-holman")
    with simulation.edit() as edited:
        edited.remove("quick")
    assert simulation.report.dt == pytest.approx(math.tau * 0.95**2 / math.sqrt(1 - 0.05**2) / 20)


def test_one_comet_among_many_asteroids_does_not_set_the_step():
    system = pa.load("asteroid-belt", n=400).system
    usual = by_map(system, 0).report.dt
    system.add(orbit=pa.Orbit(q=0.01, e=0.99))
    assert by_map(system, 0).report.dt == pytest.approx(usual, rel=0.1)


def test_a_run_goes_back_the_way_it_came():
    simulation = pa.Simulation(planets(), method="wisdom-holman", dt=0.125)
    simulation.advance(500)
    simulation.advance(0)
    close(simulation.system.state_vector(), planets().state_vector(), 1e-9)


@pytest.mark.parametrize(
    "force",
    [
        pa.forces.Relativity(c=300),
        pa.forces.Oblateness("sun", 1e-2, 0.1),
        pa.forces.PointMass(1, centre=(60, 0, 10)),
        Drag(1e-5),
        Spring(1e-4),
        pa.forces.Custom(lambda t, x, v: 1e-5 * math.sqrt(t) * math.sin(0.3 * t) * x[::-1]),
    ],
    ids=lambda force: type(force).__name__,
)
def test_a_weak_force_is_part_of_the_kick(force):
    run, exact = by_map(planets(), 60, forces=[force]), pa.simulate(planets(), 60, forces=[force])
    effect = np.abs(exact.final.positions - pa.simulate(planets(), 60).final.positions).max()
    assert run.report.handed_over == 2
    close(run.final.positions, exact.final.positions, 1e-4 * effect)
    assert max(run.report.energy_error, run.report.test_particle_error) < 1e-6


@pytest.mark.parametrize("rate", [0.3, 100])
def test_a_strong_force_is_left_to_gauss(rate):
    run = by_map(planets(), 1, forces=[Drag(rate)])
    assert run.report.handed_over == run.report.steps
    close(run.final.positions, pa.simulate(planets(), 1, forces=[Drag(rate)]).final.positions, 1e-13)


@pytest.mark.parametrize("rate", [0.5, 2, 5])
def test_a_pebble_at_its_terminal_speed_drifts_at_the_right_rate(rate):
    drag = pa.forces.Drag(rate, primary="star", rotation=0.9999)
    drifts = [1 - np.linalg.norm(go(orbiter(), 100, forces=[drag]).final.positions[1]) for go in (by_map, pa.simulate)]
    assert drifts[0] == pytest.approx(drifts[1], rel=1e-6)


def thrust(t, x, v):
    return 1e-5 * (3.3 < t < 4.5) * x


@pytest.mark.parametrize(
    "force",
    [pa.forces.PointMass(1e-5, centre=(1.001 * math.cos(3.3), 1.001 * math.sin(3.3))), pa.forces.Custom(thrust)],
)
def test_an_abrupt_force_is_not_stepped_over(force):
    run, exact = (go(orbiter(), 20, forces=[force]) for go in (by_map, pa.simulate))
    assert run.report.handed_over < run.report.steps
    close(run.final.positions, exact.final.positions, 1e-6)


def table_that_ends(t, x, v):
    if t > 5:
        raise ValueError("The table has ended.")
    return 0 * x


def formula_that_ends(t, x, v):
    return 0 * np.sqrt(5 - t) * x


@pytest.mark.parametrize(
    ("function", "error"), [(table_that_ends, ValueError), (formula_that_ends, pa.IntegrationError)]
)
def test_a_force_that_fails_later_spoils_nothing_before(function, error):
    simulation = pa.Simulation(planets(), method="wisdom-holman", dt=0.125, forces=[pa.forces.Custom(function)])
    simulation.advance(4.99)
    with pytest.raises(error):
        simulation.advance(10)
    assert simulation.time == pytest.approx(5, abs=0.01)
    close(simulation.system.positions, pa.simulate(planets(), simulation.time).final.positions, 1e-9)


def test_a_planet_that_leaves_does_not_carry_off_the_others_origin():
    system = pa.System([1, 1e-4], [[0, 0, 0], [0.1, 0, 0]], [[0, 0, 0], [0, 6, 0]])
    system.add(mass=1e-3, orbit=pa.Orbit(a=1, e=0.05))
    run = by_map(system, 2000, dt=0.02)
    assert run.report.handed_over < 20
    close(run.final.positions[2], pa.simulate(system, 2000).final.positions[2], 1e-7)


def test_mercurys_perihelion():
    system = pa.load("solar-system").system
    longitudes = [
        by_map(system, 100, forces=forces).final.orbit("Mercury").pericentre_longitude
        for forces in ([], [pa.forces.Relativity()])
    ]
    assert math.degrees(np.diff(longitudes)[0]) * 3600 == pytest.approx(42.98, abs=0.15)


@pytest.mark.parametrize(
    ("change", "settings", "why"),
    [
        ({"softening": 0.1}, {}, "softening"),
        ({"G": 0}, {}, "nothing in orbit"),
        ({"masses": [1, -1e-3]}, {}, "negative masses"),
        ({"pinned": [True, False]}, {}, "pinned"),
        ({}, {"walls": pa.Box(-5, 5)}, "walls"),
        ({"radii": [0.1, 0.1]}, {"collisions": pa.Bounce(absorbers=["orbiter"])}, "absorber"),
    ],
)
def test_what_the_map_cannot_take_goes_to_gauss_and_the_report_says_so(change, settings, why):
    system = orbiter()
    for name, value in change.items():
        setattr(system, name, value)
    run = by_map(system, 2, **settings)
    assert run.report.method == "gauss"
    assert why in run.report.reason
    same_bits(run.final, pa.simulate(system, 2, **settings).final)


@pytest.mark.parametrize(("steps", "stride"), [(4000, 1), (20_000, 8), (1_000_000, 64)])
def test_the_default_frames_are_even_and_cost_little(steps, stride):
    run = by_map(pa.load("outer-planets"), steps=steps, dt=0.5)
    assert set(np.diff(run.times)) == {0.5 * stride}


def test_bad_settings():
    with pytest.raises(pa.InputError, match=r"tolerance is 0\.1"):
        by_map(planets(), 1, tolerance=0.1)
    with pytest.raises(pa.InputError, match="needs exact forces"):
        by_map(planets(), 1, gravity=pa.forces.Direct("float32"))


def test_the_report_says_when_the_other_method_is_quicker():
    assert "wisdom-holman" in str(pa.simulate(pa.load("solar-system"), 3000, times=[]).report)
    assert pa.simulate(pa.load("solar-system"), 30).report.tip is None
    assert pa.simulate(pa.load("solar-system", moon=True), 1000, times=[]).report.tip is None
    assert "gauss took most" in by_map(pa.load("solar-system", moon=True), 10).report.tip
