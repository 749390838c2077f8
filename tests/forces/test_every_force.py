"""What every ready-made force must do. A new one needs only a line in `made`."""

import dataclasses
import pickle

import numpy as np
import pytest
from support import close, same_bits

import periapse as pa
from periapse import forces
from periapse.compute.status import run_kernel
from periapse.engine.steered import Steered
from periapse.forces.base import Encounter
from periapse.forces.field import Field
from periapse.formats import toml

NAMES = [name for name in forces.__all__ if name not in ("Force", "Gravity", "Direct", "Multipole")]
WITH_POTENTIAL = [name for name in NAMES if getattr(forces, name).has_potential]
BUILT_IN = [name for name in NAMES if name != "Custom"]


def breeze(t, x, v):
    return -0.01 * v - 0.003 * np.cos(t) * x


def made(name, dim=3):
    """Each is strong enough to matter, and gives the bodies values of their own if it can."""
    centre, axis = (0.3, -0.2, 0.1)[:dim], (0.2, -0.3, 1) if dim == 3 else (0, 0, 1)
    return {
        "Relativity": forces.Relativity(30),
        "Oblateness": forces.Oblateness("sun", 0.1, 0.3, axis),
        "Drag": forces.Drag({"dust": 0.05, "inner": 0.01}, quadratic=0.02, primary="sun", rotation=0.9),
        "Migration": forces.Migration(a_time={"outer": 50, "dust": -80}, e_time=20, inclination_time={"inner": 9}),
        "Radiation": forces.Radiation({"dust": 0.2, "outer": 0.01}, c=20),
        "PointMass": forces.PointMass({"dust": 0.1, "outer": 0.05}, centre=centre),
        "Plummer": forces.Plummer(0.2, 2, centre=centre),
        "NFW": forces.NFW(0.5, 3, centre=centre),
        "MiyamotoNagai": forces.MiyamotoNagai(0.3, 2, 0.5, centre=centre),
        "Custom": forces.Custom(breeze),
    }[name]


def bodies(dim=3, order=range(5), **options):
    rows = list(order)
    x = np.array([[0, 0, 0], [0, -3.1, 0.2], [1, 0, 0.05], [-6, 1, 0.3], [0, 1.9, -0.1]])[rows, :dim]
    v = np.array([[0.01, 0, 0], [0.55, 0, 0.03], [0, 1.03, 0.04], [0, -0.4, 0], [-0.7, 0.02, 0.05]])[rows, :dim]
    names = np.array(["sun", "dust", "inner", "spare", "outer"])[rows].tolist()
    return pa.System(np.array([1, 0, 1e-3, 0, 3e-4])[rows], x, v, names=names, **options)


def pull(system, force, width=1):
    """The force's own accelerations, `(width, bodies, dim)`. In lanes, the bodies lie at offsets from a common base."""
    field = Field(system, forces.Direct(), [force.bound_to(system)])
    ours = field.bodies
    if width == 1:
        probe = field.probe(ours.positions, ours.velocities, np.zeros(field.rate_count), Encounter())
    else:
        probe = field.probe_in_lanes(width, ours.positions - 0.25)
        probe.offset[:], probe.velocity[:] = 0.25, ours.velocities.repeat(width)[: probe.velocity.size]
    term = field.forces[1].term(ours, width)
    run_kernel(lambda: term.kernel.function(term, probe), ours.status, 0)
    return ours.unsorted(probe.acceleration.reshape(ours.count, ours.dim, width)).transpose(2, 0, 1)


def states(system, names):
    return np.array([[system[name].position, system[name].velocity] for name in names])


@pytest.fixture(params=NAMES)
def name(request):
    return request.param


@pytest.mark.parametrize("softening", [0, 0.4])
@pytest.mark.parametrize("name", WITH_POTENTIAL)
def test_it_is_the_gradient_of_its_potential(name, softening):
    system = bodies(order=[0, 2, 4, 1, 3], softening=softening)
    force, ours = made(name).bound_to(system), Field(system, forces.Direct()).bodies
    expected = np.zeros((5, 3))
    for row, axis in np.ndindex(5, 3):
        x = np.array([system.positions] * 2)
        x[:, row, axis] += -1e-5, 1e-5
        before, after = force.potentials(ours, x, np.zeros(0))[:, row]
        expected[row, axis] = (before - after) / 2e-5
    close(pull(system, force)[0], expected, 1e-9)


def test_lanes_agree_with_one_moment(name):
    one = pull(bodies(), made(name))
    assert np.abs(one).max() > 1e-3
    close(pull(bodies(), made(name), 8), one.repeat(8, axis=0), 1e-15)


def test_2d_is_the_plane_of_3d(name):
    flat = bodies(2)
    solid = pa.System(
        flat.masses, *np.pad([flat.positions, flat.velocities], [(0, 0), (0, 0), (0, 1)]), names=flat.names
    )
    force = made(name, 2)
    in_space = dataclasses.replace(force, centre=(*force.centre, 0)) if hasattr(force, "centre") else force
    close(np.pad(pull(flat, force, 8), [(0, 0), (0, 0), (0, 1)]), pull(solid, in_space, 8), 1e-16)


def test_the_order_of_bodies_does_not_matter(name):
    one, other = (pa.simulate(bodies(order=rows), 5, forces=[made(name)]).final for rows in (range(5), [3, 4, 1, 0, 2]))
    close(states(other, one.names), states(one, one.names), 1e-13)


@pytest.mark.parametrize("settings", [{}, {"method": "rk4", "dt": 1e-3}], ids=["gauss", "rk4"])
def test_the_report_books_its_work_and_frames_change_no_bit(name, settings):
    run = pa.simulate(bodies(), 8, forces=[made(name)], every=0.3701, **settings)
    report, limit = run.report, 1e-11 if settings else 1e-13
    assert max(report.energy_error, report.test_particle_error) < limit
    assert report.warnings == []
    for figure in ("momentum_error", "angular_momentum_error"):
        assert getattr(report, figure) < limit if made(name).mutual else report.missing[figure]
    if made(name).has_potential:
        close(run.energy(), run.energy()[0], limit)
    same_bits(run.final, pa.simulate(bodies(), 8, forces=[made(name)], times=[8], **settings).final)


def test_leapfrog_takes_it_unless_it_reads_velocities(name):
    settings = {"forces": [made(name)], "method": "leapfrog", "dt": 1e-3}
    if name in WITH_POTENTIAL:
        exact = pa.simulate(bodies(), 2, forces=[made(name)]).final
        close(pa.simulate(bodies(), 2, **settings).final.positions, exact.positions, 1e-5)
    else:
        with pytest.raises(pa.InputError, match="depends on velocity"):
            pa.simulate(bodies(), 2, **settings)


def test_a_pickle_goes_on_to_the_same_bits(name):
    simulation = pa.Simulation(bodies(), forces=[made(name)])
    simulation.advance(1.3)
    twin = pickle.loads(pickle.dumps(simulation))
    simulation.advance(4)
    twin.advance(4)
    same_bits(twin.system, simulation.system)
    assert pickle.loads(pickle.dumps(made(name))) == made(name)


def test_it_keeps_to_its_bodies_through_a_removal_and_edits(name):
    system, rest = bodies(order=[3, 0, 1, 2, 4]), ["sun", "dust", "inner", "outer"]
    expected = states(pa.simulate(system, 5, forces=[made(name)]).final, rest)
    leaves = pa.events.When(lambda t, x, v: t - 1, bodies=["spare"], action="remove")
    simulation = pa.Simulation(system, forces=[made(name)], events=[leaves])
    simulation.advance(2)
    with simulation.edit() as edited:
        edited.add("late", position=[9, 0, 0], velocity=[0, 0.3, 0])
        edited.rename("dust", "grain")
    simulation.advance(5)
    close(states(simulation.system, ["sun", "grain", "inner", "outer"]), expected, 1e-13)
    assert max(simulation.report.energy_error, simulation.report.test_particle_error) < 1e-13


def test_a_pinned_body_stays_and_the_books_still_balance(name):
    system = bodies()
    system["sun"].pinned = True
    run = pa.simulate(system, 3, forces=[made(name)])
    assert not run.final["sun"].position.any()
    assert max(run.report.energy_error, run.report.test_particle_error) < 1e-13


def test_it_outlasts_all_the_bodies(name):
    leave = pa.events.When(lambda t, x, v: t - 1, bodies=range(5), action="remove")
    run = pa.simulate(bodies(), 2, forces=[made(name)], events=[leave])
    assert (len(run.final), run.energy()[-1]) == (0, 0)


def test_after_a_merger_it_goes_on_as_a_new_run_would(name):
    system = bodies()
    system["outer"].radius = 0.01
    system.add("bullet", mass=1e-4, position=system["outer"].position + np.array([0.03, 0, 0]), velocity=[-1, 0, 0])
    run = pa.simulate(system, 3, times=[1, 3], forces=[made(name)], collisions=pa.Merge())
    assert run.report.events == {"merger": 1}
    assert run.report.energy_error < 1e-13
    close(run.final.state_vector(), pa.simulate(run.frame(0), 3, forces=[made(name)]).final.state_vector(), 1e-13)


@pytest.mark.parametrize("gone", ["sun", "dust", "outer"])
def test_the_scenario_that_goes_on_forgets_a_body_that_is_gone(name, gone):
    leaves = pa.events.When(lambda t, x, v: t - 1, bodies=[gone], action="remove")
    steered = Steered(pa.Scenario(bodies(), {"forces": [made(name)], "events": [leaves]}))
    steered.advance(2)
    scenario = steered.scenario
    if name != "Custom":
        scenario = toml.read(toml.write(scenario), "file")
    steered.advance(3)
    close(pa.simulate(scenario, 3).final.state_vector(), steered.system.state_vector(), 1e-13)


@pytest.mark.parametrize("name", BUILT_IN)
def test_its_dimensions_carry_it_to_si(name):
    length, time, mass = units = np.array([1.5e11, 5e6, 2e30])
    small, force, changes = bodies(), made(name), {}
    for field, powers in force.dimensions.items():
        value, factor = getattr(force, field), np.prod(units**powers)
        changes[field] = (
            {k: v * factor for k, v in value.items()} if isinstance(value, dict) else np.array(value) * factor
        )
    arrays = small.masses * mass, small.positions * length, small.velocities * length / time
    large = pa.System(*arrays, names=small.names, G=length**3 / time**2 / mass)
    run = pa.simulate(large, 5 * time, forces=[dataclasses.replace(force, **changes)])
    close(run.final.positions / length, pa.simulate(small, 5, forces=[force]).final.positions, 1e-13)
    assert run.report.energy_error < 1e-13


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_quantity_waits_for_the_engine_to_convert_it(name):
    class Quantity:
        unit = "m"

    for field in made(name).dimensions:
        for value in (Quantity(), [Quantity()], {"sun": Quantity()}):
            force = dataclasses.replace(made(name), **{field: value})
            with pytest.raises(pa.InputError, match=f"{field} of {name} .* has a unit"):
                force.bound_to(bodies())


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_file_gives_it_back(name):
    scenario = pa.Scenario(bodies(), {"forces": [made(name)]})
    assert toml.read(toml.write(scenario), "file").settings == scenario.settings


@pytest.mark.parametrize("name", ["Relativity", "Oblateness", "Drag", "Migration", "Radiation"])
def test_a_force_between_bodies_ignores_the_origin_and_a_drift(name):
    here = pa.simulate(bodies(), 3, forces=[made(name)]).final
    there = pa.simulate(bodies().shifted([5, 0, -2]).boosted([1, 2, 3]), 3, forces=[made(name)]).final
    close(there.positions - [8, 6, 7], here.positions, 1e-12)


def test_they_all_act_together():
    each = sum(pull(bodies(), made(name))[0] for name in NAMES) + pa.accelerations(bodies())
    run = pa.simulate(bodies(), 1e-7, forces=[made(name) for name in NAMES])
    close((run.final.velocities - bodies().velocities) / 1e-7, each, 1e-6)
    assert pa.simulate(bodies(), 5, forces=[made(name) for name in NAMES]).report.energy_error < 1e-13
