"""The automatic choice, and the promises, on large runs."""

import math
import pickle
import tracemalloc

import numpy as np
import pytest
from clusters import belt, plummer, plummer_radius
from support import Drag, Spring, close, cloud, interrupted, same_bits

import periapse as pa
from periapse.engine import recorder
from periapse.forces import Direct, Multipole
from periapse.methods import paced


@pytest.mark.parametrize(
    ("count", "softening", "settings", "method", "gravity"),
    [
        (100, 0.1, {}, "gauss", "direct"),
        (101, 0.1, {}, "leapfrog", "direct"),
        (101, 0, {}, "gauss", "direct"),
        (101, 1e-9, {}, "gauss", "direct"),
        (101, 0.1, {"tolerance": 1e-8}, "gauss", "direct"),
        (101, 0.1, {"forces": [Drag(1)]}, "gauss", "direct"),
        (20, 0.1, {"gravity": Direct("float32")}, "leapfrog", "direct in float32"),
        (20, 0, {"gravity": Multipole()}, "gauss", "direct"),
        (600, 0.1, {"gravity": Multipole(1e-2)}, "leapfrog", "multipole to 0.01"),
        (3000, 0.1, {}, "leapfrog", "direct"),
        (4500, 0, {}, "gauss", "direct"),
        (6000, 0.1, {}, "leapfrog", "multipole to 0.001"),
        (6000, 0.1, {"gravity": "Direct"}, "leapfrog", "direct"),
        (6000, 0.1, {"method": "rk4", "dt": 0.1}, "rk4", "multipole to 0.001"),
    ],
)
def test_what_is_chosen(count, softening, settings, method, gravity):
    report = pa.Simulation(cloud(count, softening=softening), **settings).report
    assert (report.method, report.gravity) == (method, gravity)


def test_test_particles_do_not_count_as_many():
    report = pa.Simulation(belt(20_000)).report
    assert (report.method, report.gravity) == ("gauss", "direct")


@pytest.mark.parametrize(
    ("count", "softening", "settings", "message"),
    [
        (5001, 0, {}, "no softening.*5,001 massive bodies.*Set softening"),
        (600, 0, {"gravity": "multipole"}, "no softening.*needs exact gravity"),
        (5001, 0.1, {"forces": [Drag(1)]}, 'depends on velocity.*method="rk4"'),
        (600, 0.1, {"gravity": "multipole", "method": "gauss"}, "gauss needs exact forces"),
        (5001, 0.1, {"tolerance": 1e-4}, r"setting of gauss.*Multipole\(1e-4\)"),
        (600, 0, {"method": "leapfrog"}, "needs a step"),
    ],
)
def test_what_is_refused(count, softening, settings, message):
    with pytest.raises(pa.InputError, match=message):
        pa.simulate(cloud(count, softening=softening), 1, **settings)


def test_the_report_says_what_it_chose_and_why():
    report = pa.simulate(pa.load("plummer", n=5000), 0.5).report
    for words in ("5,000 softened bodies", "multipole to 0.001 (chosen", "from the accelerations", "force error"):
        assert words in str(report)
    assert report.dt == pytest.approx(0.5 / report.steps, rel=0.3)


def test_a_given_dt_is_kept():
    run = pa.simulate(pa.load("plummer", n=200), 1, dt=0.01)
    assert (run.report.method, run.report.steps, run.report.dt, run.report.dt_reason) == ("leapfrog", 100, 0.01, None)


def test_an_edit_chooses_gravity_anew():
    simulation = pa.Simulation(pa.load("plummer", n=200))
    with simulation.edit() as system:
        system.add_many(1e-4, plummer(5000).positions)
    assert simulation.report.gravity == "multipole to 0.001"
    with pytest.raises(pa.InputError, match="has no softening"), simulation.edit() as system:
        system.softening = 0
    simulation.step()


def test_an_edit_chooses_the_method_anew_unless_it_was_asked_for():
    for asked, after in (("auto", "leapfrog"), ("gauss", "gauss")):
        simulation = pa.Simulation(cloud(3, softening=0.1), method=asked)
        with simulation.edit() as system:
            system.add_many(0.01, plummer(200).positions)
        assert simulation.report.method == after


@pytest.mark.parametrize(("asked", "method", "tolerance"), [("auto", "gauss", 1e-5), ("leapfrog", "leapfrog", 5e-3)])
def test_a_light_planet_keeps_its_eccentric_orbit_among_many_light_bodies(asked, method, tolerance):
    system = belt(121)
    system.masses[1:], system.softening = 1e-12, 1e-3
    system.positions[1], system.velocities[1] = (0.76, 0), (0, math.sqrt(0.1 / 0.76))
    run = pa.simulate(system, 100, method=asked, every=1)
    d, u = run.positions[:, 1] - run.positions[:, 0], run.velocities[:, 1] - run.velocities[:, 0]
    a = -1 / (np.vecdot(u, u) - 2 / np.sqrt(np.vecdot(d, d) + 1e-6))
    assert run.report.method == method
    assert np.median(a[-20:]) == pytest.approx(0.4, rel=tolerance)


def test_a_fast_fly_by_is_not_stepped_over():
    cluster = pa.load("plummer", n=300).system
    pair = cluster.grouped("a") + cluster.rotated(1, "y").shifted([-30, 0, 0]).boosted([50, 0, 0]).grouped("b")
    chosen, fine = (pa.simulate(pair, 1.2, dt=dt).final.group("a") for dt in (None, 5e-4))
    close(chosen.momentum(), fine.momentum(), 3e-4)


def test_the_default_frames_cover_the_slow_start_of_a_collapse(monkeypatch):
    monkeypatch.setattr(recorder, "DEFAULT_BYTES", 40 * 48 * 500)
    times = pa.simulate(pa.load("cold-collapse", n=500)).times
    assert len(times) <= 40
    assert np.diff(times).max() < 0.06 * times[-1]


@pytest.mark.parametrize("scene", ["plummer", "hernquist", "cold-collapse", "disc-galaxy", "galaxy-collision"])
def test_every_scene_keeps_its_energy_with_no_settings(scene):
    run = pa.simulate(pa.load(scene, n=600, seed=3))
    assert not run.report.warnings
    assert run.changes()["energy"].max() < 1e-3
    assert run.report.energy_error == pytest.approx(run.changes()["energy"][-1], abs=1e-12)


@pytest.mark.long
def test_a_plummer_sphere_holds_its_radii():
    run = pa.simulate(pa.load("plummer", n=8000, seed=1), 10, every=2.5)
    assert "multipole" in run.report.gravity
    close(run.lagrangian_radii() / plummer_radius([0.1, 0.5, 0.9]), 1, 0.05)
    close(run.virial_ratio(), 1, 0.03)
    assert run.bound_mass()[-1] > 0.995
    assert max(run.report.energy_error, run.report.angular_momentum_error) < 1e-4
    assert run.report.momentum_error < 1e-7


@pytest.mark.long
def test_a_cold_sphere_collapses_in_its_free_fall_time():
    free_fall = math.pi / 2 * math.sqrt(3**3 / (2 * 5))
    run = pa.simulate(pa.load("cold-collapse", n=6000, mass=5, radius=3), 1.2 * free_fall, every=free_fall / 50)
    half = run.lagrangian_radii([0.5])[:, 0]
    assert run.times[half.argmin()] == pytest.approx(free_fall, rel=0.06)
    angle = np.linspace(0, 0.8, 5)  # On the cycloid, r = r₀ cos² angle. Later the sphere breaks into clumps.
    times = free_fall * (2 * angle + np.sin(2 * angle)) / math.pi
    close(np.interp(times, run.times, half) / half[0], np.cos(angle) ** 2, 0.03)
    assert run.report.energy_error < 1e-3


def test_a_clump_within_its_softening_swings_at_the_right_frequency():
    system = pa.System(1 / 200, 1e-4 * cloud(200).positions, softening=1).centred()
    close(pa.simulate(system, 5).final.positions, system.positions * math.cos(5), 5e-6)


def test_the_chosen_step_follows_the_units():
    system = pa.load("cold-collapse", n=200).system
    length, mass, time = 2.0**60, 2.0**100, 2.0**45
    G, softening = length**3 / mass / time**2, system.softening * length
    scaled = pa.System(system.masses * mass, system.positions * length, G=G, softening=softening)
    plain, other = pa.simulate(system, 1), pa.simulate(scaled, time)
    assert plain.report.steps == other.report.steps
    close(other.final.positions / length, plain.final.positions, 1e-9)


def test_the_chosen_step_runs_backward_with_an_outside_force_and_with_no_forces():
    system = pa.load("plummer", n=200).system
    there = pa.simulate(system, 1, forces=[Spring(0.1)]).final
    close(pa.simulate(there, 0, forces=[Spring(0.1)]).final.positions, system.positions, 3e-3)
    system.G = 0
    close(pa.simulate(system, 1e6).final.positions, system.positions + 1e6 * system.velocities, 1e-8)


@pytest.mark.parametrize(("until", "steps"), [(1e9, 50), (9, 9)])
def test_a_chosen_step_that_loses_the_energy_stops_the_run_with_advice(until, steps, monkeypatch):
    monkeypatch.setattr(paced, "_solve", lambda dim: pa.methods.fixed._solve)
    simulation = pa.Simulation(pa.load("cold-collapse", n=200))
    simulation._leg.stepper.dt = 1.0
    with pytest.raises(pa.IntegrationError, match=r"energy is off.*Give a dt, such as 0\.2") as caught:
        simulation.run(until)
    assert caught.value.run.report.steps == steps


@pytest.mark.parametrize("gravity", ["direct", "multipole"])
@pytest.mark.parametrize("settings", [{}, {"method": "rk4", "dt": 0.05}])
def test_looks_copies_and_threads_change_no_bit(gravity, settings):
    scenario, options = pa.load("cold-collapse", n=2000), settings | {"gravity": gravity}
    scenario.system.masses[::7] = 0
    straight = pa.simulate(scenario, 0.7, times=[], threads=1, **options)
    framed = pa.simulate(scenario, 0.7, every=0.07, threads=3, **options)
    simulation = pa.Simulation(scenario, threads=2, **options)
    for until in (0.001, 0.002, 0.31):
        simulation.advance(until)
        assert simulation.report.energy_error < 1e-3
        simulation = pickle.loads(pickle.dumps(simulation))
    for other in (framed, simulation.run(0.7)):
        same_bits(other.final, straight.final)
        assert other.report == straight.report


def test_the_multipole_method_says_why_it_has_no_figure_for_test_particles():
    system = pa.load("plummer", n=1000).system
    system.masses[::4] = 0
    run, exact = (pa.simulate(system, 0.5, dt=0.05, gravity=gravity) for gravity in ("multipole", "direct"))
    close(run.final.positions, exact.final.positions, 5e-4)
    assert "multipole" in run.report.missing["test_particle_error"]
    assert exact.report.test_particle_error < 1e-2


@pytest.mark.long
def test_ctrl_c_breaks_into_a_large_step_and_the_run_goes_on():
    scenario = pa.load("plummer", n=400_000)
    simulation, unbroken = pa.Simulation(scenario), pa.Simulation(scenario)
    simulation.step(1)
    unbroken.step(1)
    stop, delay = interrupted(lambda: simulation.run(100))
    assert delay < 1
    assert "interrupted" in stop.run.report.missing["energy_error"]
    twin = pickle.loads(pickle.dumps(simulation))
    unbroken.step(2)
    for each in (simulation, twin):
        each.step(3 - each.steps)
        same_bits(each.system, unbroken.system)
        assert each.report == unbroken.report


@pytest.mark.long
def test_a_large_run_keeps_to_its_memory():
    pa.simulate(pa.load("plummer", n=5000), steps=1)
    scenario = pa.load("plummer", n=500_000)
    tracemalloc.start()
    try:
        pa.accelerations(scenario.system)
        assert tracemalloc.get_traced_memory()[1] < 130 * 500_000
        assert pa.simulate(scenario, steps=2).times.size == 2
        # This counts the room for a look between steps, which is never touched here.
        assert tracemalloc.get_traced_memory()[1] < 550 * 500_000
    finally:
        tracemalloc.stop()
