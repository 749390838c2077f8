"""Parameters for each body, the bodies that forces name, and what is refused."""

import math
import subprocess
import sys

import numpy as np
import pytest
from astropy import units
from support import close, orbiter

import periapse as pa
from periapse import forces
from periapse.formats import toml


def runners():
    return pa.System([0, 0, 0], [[0, 0], [0, 1], [0, 2]], [[1, 0]] * 3, names=["a", None, "c"])


@pytest.mark.parametrize("rates", [[1, 2, 0], np.array([1.0, 2, 0]), {"a": 1, 1: 2}])
def test_values_stay_with_their_bodies_and_a_new_body_has_none(rates):
    simulation = pa.Simulation(runners(), forces=[forces.Drag(rates)])
    with simulation.edit() as system:
        system.remove("a")
        system.add(velocity=[1, 0])
    simulation.advance(1)
    close(simulation.system.velocities[:, 0], np.exp([-2, 0, 0]), 1e-15)


def test_values_stay_with_their_bodies_through_an_edit_of_the_settings():
    simulation = pa.Simulation(runners(), forces=[forces.Drag([1, 2, 0])])
    with simulation.edit(tolerance=1e-10) as system:
        system.remove("a")
        system.add(velocity=[1, 0])
    simulation.advance(1)
    close(simulation.system.velocities[:, 0], np.exp([-2, 0, 0]), 1e-15)


def test_a_bound_force_can_be_bound_again_to_other_bodies():
    system = runners()
    bound = forces.Drag([1, 2, 3], primary="a").bound_to(system)
    system.remove("a")
    system.add()
    again = bound.bound_to(system)
    assert (again.rate, again.primary, again.acts_in(system)) == ({1: 2, 2: 3}, 0, False)


def test_a_primary_lives_on_in_what_it_joins():
    system = pa.System([0.1, 1, 0], [[0.03, 0], [0, 0], [5, 0]], [[0, 0], [0, 0], [0, 0.4]], radii=[0.01, 0.01, 0])
    run = pa.simulate(system, 3, times=[1, 3], collisions=pa.Merge(), forces=[forces.Migration(a_time=5, primary=0)])
    assert run.final.ids.tolist() == [1, 2]
    again = pa.simulate(run.frame(0), 3, forces=[forces.Migration(a_time=5, primary=1)])
    close(run.final.positions, again.final.positions, 1e-13)


def test_a_file_gives_bodies_by_name_or_place():
    system = runners()
    system.remove("a")
    given = [forces.Migration(a_time={1: 5}, e_time={"c": 2}, primary=1), forces.Custom(lambda t, x, v: x)]
    text = toml.write(pa.Scenario(system, {"forces": given}))
    assert "Part of `forces` is left out" in text
    expected = forces.Migration(a_time=[5, math.inf], e_time={"c": 2}, primary=0)
    assert toml.read(text, "file").settings["forces"] == [expected]
    text = '[run]\nforces = [{ kind = "drag", rate = { 0 = 1, 7 = 2 } }]\n[[bodies]]\n[[bodies]]\nname = "7"'
    assert toml.read(text, "file").settings["forces"] == [forces.Drag({0: 1, "7": 2})]
    with pytest.raises(pa.InputError, match='file, forces: There is no key "rat"'):
        toml.read(text.replace("rate", "rat"), "file")


@pytest.mark.parametrize(
    ("force", "words"),
    [
        (lambda: forces.Relativity(), "no units to take it from"),
        (lambda: forces.Radiation(0.1), "Radiation needs the speed of light"),
        (lambda: forces.Relativity(0), "c is 0"),
        (lambda: forces.Relativity(1), '"orbiter" moves at 1'),
        (lambda: forces.Oblateness("stra", 0.1, 1), 'Did you mean "star"'),
        (lambda: forces.Oblateness(None, 0.1, 1), "There is no body None"),
        (lambda: forces.Oblateness("star", 0.1, -1), "radius is -1"),
        (lambda: forces.Oblateness("star", 0.1, 1, (0, 0, 0)), "not all 0"),
        (lambda: forces.Oblateness("star", 0.1, 1, (1, 0, 1)), "out of this 2D system's plane"),
        (lambda: forces.Drag([1, 2, 3]), "rate of Drag has 3 values, for 2 bodies"),
        (lambda: forces.Drag({"orbiter": -1}), r"rate\['orbiter'\] is -1"),
        (lambda: forces.Drag({"orbiter": 1, 1: 2}), "a body twice"),
        (lambda: forces.Drag({7: 1}), "There is no body 7"),
        (lambda: forces.Drag([1, math.nan]), r"rate\[1\] is nan"),
        (lambda: forces.Drag("fast"), "Give a number"),
        (lambda: forces.Radiation({"orbiter": 1 * units.km}), "beta is 1.0 km, but it takes no unit"),
        (lambda: forces.Oblateness("star", "1 km", 1), "j2 is '1 km'. Give a number"),
        (lambda: forces.Migration(a_time=0), "give math.inf"),
        (lambda: forces.Plummer(1, 0), "scale is 0"),
        (lambda: forces.NFW(1, 1, centre=(0, 0, 0)), "this system is 2D"),
        (lambda: forces.PointMass(1, centre=3), "two or three numbers"),
    ],
)
def test_a_fault_is_named(force, words):
    with pytest.raises(pa.InputError, match=words):
        pa.Simulation(orbiter(), forces=[force()])


def test_a_quantity_with_no_dimension_is_a_number():
    assert forces.Radiation({"dust": units.km / (10_000 * units.m)}).beta == {"dust": pytest.approx(0.1)}
    assert forces.Radiation([0, 50] * units.percent).beta == (0, 0.5)
    assert forces.Drag(1, rotation=50 * units.percent).rotation == 0.5


def test_an_infinite_time_may_have_any_precision():
    assert forces.Migration(a_time=np.array([np.inf, 2], np.float32)).a_time == (math.inf, 2)


def test_relativity_refuses_a_body_at_rest_inside_a_horizon():
    with pytest.raises(pa.InputError, match="body 1 is within 2GM/c² = 2 of body 0"):
        pa.Simulation(pa.System([1, 0], [[0, 0], [1, 0]]), forces=[forces.Relativity(c=1)])


def test_a_primary_needs_mass_or_a_name():
    with pytest.raises(pa.InputError, match="no body has mass"):
        pa.Simulation(runners(), forces=[forces.Migration(a_time=1)])


def test_gravity_alone_loads_no_other_force():
    code = "import sys, periapse.forces; sys.exit('periapse.forces.builtin' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
