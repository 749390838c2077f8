import cProfile
import pickle
import pstats
import subprocess
import sys
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pytest
from astropy import constants
from astropy import units as u
from support import close, same_bits

import periapse as pa
from periapse.model.scenario import plain_settings

AU, YEAR = 149_597_870.7, 365.25
SOLAR = "au yr Msun"


def pair(**options):
    system = pa.System(units=SOLAR, **options)
    system.add("star", mass=1, radius=0.005)
    system.add("planet", orbit=pa.Orbit(a=1))
    return system


def test_G_and_the_period_in_julian_years():
    """Case 17."""
    assert pair().G == 39.47692640889763
    assert pair().orbit("planet").period == pytest.approx(1.000018886746179, rel=2e-15)


def test_converting_leaves_nothing_out():
    """Case 17."""
    system = pair(softening=0.005, time=2)
    metric = system.to("km s kg")
    close([metric.radii[0], metric.softening], 747989.3535, 1e-9)
    assert (metric.time, metric.G, metric.units.speed_of_light) == (2 * YEAR * 86400, 6.6743e-20, 299792.458)
    assert metric.masses[0] == constants.M_sun.value
    there, here = (pa.simulate(each, "2.3 yr").final.to(SOLAR) for each in (metric, system))
    close(there.state_vector(), here.state_vector(), 1e-13)
    assert (there.G, there.names, str(system.units)) == (system.G, system.names, SOLAR)


@pytest.mark.parametrize(
    ("given", "symbols", "G"),
    [
        ("SI", ("m", "s", "kg"), 6.6743e-11),
        ("cgs", ("cm", "s", "g"), 6.6743e-8),
        ("Msun day AU", ("au", "d", "M☉"), 2.959122082855911e-4),
        ((u.km, "s", u.kg), ("km", "s", "kg"), 6.6743e-20),
        ("kpc, kpc s/km, 1e10 Msun", ("kpc", "kpc s km⁻¹", "10¹⁰ M☉"), 43009.1727),
        ([u.m / 3, u.s, u.kg], ("0.33333333 m", "s", "kg"), 27 * 6.6743e-11),
    ],
)
def test_any_three_units_come_back_from_their_text_and_a_pickle(given, symbols, G):
    system = pa.System(units=given)
    assert (system.units.symbols, system.G) == (symbols, pytest.approx(G, rel=1e-9, abs=0))
    assert pa.System(units=str(system.units)).units == system.units == pickle.loads(pickle.dumps(system)).units


def test_a_system_takes_a_quantity_for_any_number():
    km, speed = AU * u.km, 1 * u.au / u.d
    system = pa.System(
        [1 * u.Msun], [[1, 2] * km], [[speed, 0]], radii=km, softening=km, time=YEAR * u.d, G=constants.G, units=SOLAR
    )
    body = system.add(mass=constants.M_sun, position=(3 * km, 0), velocity=["1 au/d", 0], radius="1 au")
    system.add_many(None, [[0, 4]] * km, radii=[1] * km, density=1 * u.Msun / u.au**2)
    close([system.softening, system.time, system.G / 39.47692640889763, *system.radii], 1, 1e-15)
    close(system.masses, [1, 1, np.pi], 1e-15)
    close(system.state_vector(), [1, 2, 3, 0, 0, 4, YEAR, 0, YEAR, 0, 0, 0], 1e-12)
    body.mass, body.radius, body.position, body.velocity = 2 * u.Msun, 2 * km, [2, 2] * km, [2, 2] * speed / YEAR
    close([body.mass, body.radius, *body.position, *body.velocity], 2, 1e-15)
    system.positions, system.radii = np.ones((3, 2)) * km, 3 * km
    moved = system.shifted([1, 0] * km).boosted([1, 0] * speed).rotated(90 * u.deg)
    close([*moved.positions[2], *moved.velocities[2], moved.radii[2]], [-1, 2, 0, YEAR, 3], 1e-12)
    assert type(moved.positions) is np.ndarray


def test_settings_take_quantities():
    system = pair()
    system["planet"].velocity *= 2

    def run(time, length):
        events = [pa.events.Escape(2 * length), pa.events.Approach(2 * length)]
        method, walls = pa.methods.Leapfrog(dt=time / 256), pa.Box(-3 * length, np.array([3, 4, 5]) * length)
        simulation = pa.Simulation(system, method=method, events=events, walls=walls)
        simulation.advance(time / 4)
        with simulation.edit(dt=time / 512):
            pass
        return simulation.run(time / 2, every=time / 8), pickle.loads(pickle.dumps(simulation)).run(times=[time])

    for given, plain in zip(run(YEAR * u.d, 100 * u.Unit("0.01 au")), run(1, 1), strict=True):
        close(given.times, plain.times, 1e-15)
        close(given.positions, plain.positions, 1e-12)
        assert [event.kind for event in given.events] == [event.kind for event in plain.events] != []
        assert given.final.units == given.units == system.units


@dataclass(frozen=True)
class Pull:
    dimensions: ClassVar = {"rate": (0, -1, 0), "reach": (1, 0, 0)}
    rate: Any
    reach: Any


def test_declared_fields_are_converted_inside_dictionaries_and_lists():
    forces = [Pull({"a": 1 / u.d, "b": 2}, [AU * u.km, 3]), Pull(1, None)]
    first, second = plain_settings({"forces": forces}, pair().units)["forces"]
    assert first == Pull({"a": pytest.approx(YEAR), "b": 2}, [pytest.approx(1), 3])
    assert second is forces[1]


def test_a_scenario_converts_with_its_settings():
    settings = {"until": 2, "every": "step", "dt": 1 * u.d, "walls": pa.Box(-2, 2), "events": [pa.events.Escape(3)]}
    converted = pa.Scenario(pair(), settings).to("km d kg").settings
    assert converted == {
        "until": 2 * YEAR,
        "every": "step",
        "dt": pytest.approx(1),
        "walls": pa.Box(-2 * AU, 2 * AU),
        "events": [pa.events.Escape(3 * AU)],
    }
    with pytest.raises(pa.InputError, match="cannot be converted"):
        pa.Scenario(pair(), {"events": [pa.events.When(lambda t, x, v: t - 1)]}).to("SI")


def test_a_sum_is_in_the_units_of_its_first_part():
    other = pa.System([1 * u.Msun], [[2 * AU, 0, 0]], units="km s kg")
    both = pair() + other
    close([both.masses[2], both.positions[2, 0]], [1, 2], 1e-15)
    assert (both.units, (pa.System(G=both.G) + both).units) == (pair().units, pair().units)


def test_units_can_be_declared_and_G_changed_on_purpose():
    system = pa.System([1], [[1, 0]])
    system.units = "SI"
    assert (system.G, system.positions[0, 0]) == (6.6743e-11, 1)
    system.G *= 2
    assert repr(system.to("cgs")) == "<System of 1 body in 2D at t = 0 s, in cm s g, G = 1.33486e-07>"
    assert [pa.System(G=G, units=SOLAR).G for G in (0, 4 * np.pi**2)] == [0, 4 * np.pi**2]


def test_units_change_no_bit_of_a_run():
    scenario = pa.load("sun-earth-moon")
    bare = scenario.system.copy()
    bare.units = None
    same_bits(pa.simulate(scenario).final, pa.simulate(bare, 1).final)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda: pa.System(units="au yr"), "a length, a time and a mass"),
        (lambda: pa.System(units="au km Msun"), "has no time"),
        (lambda: pa.System(units="au yr Msunn"), "no unit. Did you mean .*Msun"),
        (lambda: pa.System(units="SI", G=1), "set system.G afterwards"),
        (lambda: pa.System([1] * u.kg), "masses has a unit, but the system has none"),
        (lambda: pa.System([1], [[1, 2] * u.m]), "positions has a unit"),
        (lambda: pa.System().to("SI"), "no units to convert from"),
        (lambda: setattr(pair(), "units", "SI"), r'system.to\("m s kg"\)'),
        (lambda: pair().add(mass=1 * u.km), "mass is 1.0 km, which cannot be converted to M☉"),
        (lambda: pair().add(velocity=[1, 2, 3] * u.km), "velocity is in km, which cannot be converted to au/yr"),
        (lambda: pair().with_state(np.ones(12) * u.km), "takes no unit"),
        (lambda: pair().rotated(1 * u.km), "no angle"),
        (lambda: pair() + pa.System(), "the other has no units"),
        (lambda: pa.simulate(pair(), 1 * u.kg), "until is 1.0 kg"),
        (lambda: pa.simulate(pair(), steps=1 * u.s), "takes no unit"),
        (lambda: pa.simulate(pair(), 1, dt=-1 * u.s), "above 0"),
        (lambda: pa.simulate(pair(), 1, events=[pa.events.Escape(1 * u.s)]), "Escape's distance is 1.0 s"),
        (lambda: pa.simulate(pair(), 1, walls=pa.Box(1 * u.pc, 2 * u.au)), "`low` below `high`"),
        (lambda: pa.simulate(pa.load("lagrange"), times=[1, 2] * u.yr), "times has a unit"),
        (lambda: pa.load("plummer", radius=1 * u.pc), "takes no unit"),
    ],
)
def test_bad_input(fault, message):
    with pytest.raises(pa.InputError, match=message):
        fault()


def test_a_system_with_no_units_never_imports_astropy():
    code = (
        "import sys, periapse as pa; s = pa.System([1]); s.add(orbit=pa.Orbit(a=1));"
        "pa.simulate(s, 1, every='step').orbit(1); print('astropy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize("length", [u.imperial.mile, u.def_unit("h", 3 * u.km), u.def_unit("pc", 3 * u.km)])
def test_units_that_astropy_does_not_know_by_name(length):
    system = pa.System(units=[length, u.s, u.kg])
    assert system.add(radius=2 * length).radius == pytest.approx(2)
    assert pa.System(units=str(system.units)).units == system.units


def test_a_speed_is_labelled_without_the_length_that_cancels():
    assert pa.System(units="kpc, kpc s/km, 1e10 Msun").units.symbol((1, -1, 0)) == "km s⁻¹"


def test_a_ratio_of_quantities_in_a_rule_becomes_its_number():
    half = 500 * u.m / u.km
    settings = {
        "forces": [pa.forces.Radiation({"planet": half}), pa.forces.Oblateness("star", half, 0.005)],
        "gravity": pa.forces.Multipole(tolerance=0.1 * u.percent),
        "collisions": pa.Bounce(restitution=half),
        "tolerance": 1e-6 * u.percent,
    }
    plain = plain_settings(settings, pair().units)
    numbers = [plain["forces"][0].beta["planet"], plain["forces"][1].j2, plain["collisions"].restitution]
    numbers += [plain["gravity"].tolerance, plain["tolerance"]]
    assert set(map(type, numbers)) == {float}
    assert numbers == pytest.approx([0.5, 0.5, 0.5, 1e-3, 1e-8])


@pytest.mark.parametrize("rate", ["2/d", "2 / d", "2 d-1"])
def test_a_rate_as_text(rate):
    (drag,) = plain_settings({"forces": [pa.forces.Drag(rate)]}, pair().units)["forces"]
    assert drag.rate == pytest.approx(2 * YEAR)


def test_a_quantity_is_found_in_rows_of_any_kind():
    system = pa.System(positions=[(0, 0), [0, 1], (AU * u.km, 0)], units=SOLAR)
    assert system.positions[2, 0] == pytest.approx(1)


@pytest.mark.parametrize("row", [(1.0, 2.0), [1, 2]])
def test_plain_rows_are_searched_for_units_without_a_call_for_each(row):
    profile = cProfile.Profile()
    profile.runcall(pa.System, positions=[row] * 10_000, pinned=[False] * 10_000)
    assert pstats.Stats(profile).total_calls < 1000
