import itertools
import pickle
from math import inf, pi, sqrt, tau

import mpmath
import numpy as np
import pytest
from astropy import units as u
from hypothesis import example, given
from hypothesis import strategies as st
from support import close

import periapse as pa
from periapse import Orbit


def star(**options):
    system = pa.System(**options)
    system.add("star", mass=1)
    return system


def on(dim=3, **elements):
    """A body on this orbit about a unit mass, and its orbit as read back."""
    system = star(dim=dim)
    body = system.add(orbit=Orbit(**elements))
    return body, system.orbit(body)


def same_angles(a, b, tolerance):
    close((np.subtract(a, b) + pi) % tau - pi, 0, tolerance)


@pytest.mark.parametrize("dim", [2, 3])
def test_a_circular_orbit(dim):
    """Case 14."""
    body, orbit = on(dim, a=2, e=0, mean_anomaly=1)
    close(body.position[:2], [1.080604611736279, 1.682941969615793], 1e-15)
    close(body.velocity[:2], [-0.5950098395293859, 0.3820514243700897], 1e-15)
    assert (orbit.e, orbit.inclination, orbit.node, orbit.argument) == (0, 0, 0, 0)
    close([orbit.true_anomaly, orbit.mean_anomaly, orbit.mean_longitude, orbit.a], [1, 1, 1, 2], 1e-15)


@pytest.mark.parametrize(("e", "error"), [(1, 1e-14), (1 - 1e-10, 1e-8), (1 + 1e-10, 1e-8)])
def test_a_parabola_and_its_neighbours(e, error):
    """Case 15, by a run and by the time of pericentre."""
    time = 1.885618083164127
    run = pa.simulate(on(2, q=1, e=e)[0].system, time)
    body, orbit = on(2, q=1, e=e, pericentre_time=-time)
    close([run.final.positions[1], body.position], [[0, 2], [0, 2]], error)
    close([orbit.q, orbit.e, orbit.pericentre_time], [1, e, -time], 1e-14)
    close(run.orbit(1).pericentre_time, 0, 1e-14)
    if e == 1:
        assert (orbit.e, orbit.a, orbit.period, orbit.mean_anomaly) == (1, inf, inf, pytest.approx(4 / 3))


@pytest.mark.parametrize("primary", [None, "star", "interior"])
def test_the_order_of_adding_changes_no_orbit(primary):
    """Case 16."""
    bodies = [("star", 1, 0, 0), ("inner", 0.001, 1, 1.000499875062461), ("far", 0.001, 1e6, 0)]
    for order in itertools.permutations(bodies):
        system = pa.System(dim=2)
        for name, mass, x, v in order:
            system.add(name, mass=mass, position=(x, 0), velocity=(0, v))
        orbit = system.orbit("inner", primary)
        close([orbit.a, orbit.e, orbit.hill_radius], [1, 0, (0.001 / 3) ** (1 / 3)], 1e-14)


def test_a_published_state():
    """Example 2-5 of Vallado's Fundamentals of Astrodynamics and Applications."""
    system = star(G=398600.4418)
    orbit = system.orbit(system.add(position=[6524.834, 6862.875, 6448.296], velocity=[4.901327, 5.533756, -1.976341]))
    assert (orbit.a, orbit.e) == pytest.approx((36127.343, 0.832853), rel=1e-6)
    angles = np.degrees([orbit.inclination, orbit.node, orbit.argument, orbit.true_anomaly])
    close(angles, [87.870, 227.898, 53.38, 92.335], 0.006)


@pytest.mark.parametrize("e", [1e-9, 0.3, 0.99, 1 - 2**-40, 1 + 2**-40, 1.5, 1e4])
@pytest.mark.parametrize("anomaly", [1e-7, -0.4, 3.14, 20.0])
def test_keplers_equation_against_high_precision(e, anomaly):
    with mpmath.workdps(60):
        k, E = mpmath.mpf(e), mpmath.mpf(anomaly)
        sine, cosine = (mpmath.sin(E), mpmath.cos(E)) if e < 1 else (mpmath.sinh(E), mpmath.cosh(E))
        M = float((E - k * sine) * mpmath.sign(1 - k))
        expected = np.array([(cosine - k) / (1 - k), sine * mpmath.sqrt((1 + k) / abs(1 - k))], float)
    close(on(2, q=1, e=e, mean_anomaly=M)[0].position, expected, 2e-14 * np.abs(expected).max())


angles = st.floats(-7, 7)


@example(e=2, inclination=1, node=5, argument=4, time=3)
@example(e=2, inclination=2, node=1, argument=4, time=3)
@given(
    e=st.sampled_from([0, 1e-12, 1 - 1e-9, 1, 1 + 1e-9]) | st.floats(0, 5),
    inclination=st.sampled_from([0, 1e-12, pi / 2, pi]) | st.floats(0, pi),
    node=angles,
    argument=angles,
    time=st.floats(-20, 20),
)
def test_every_way_to_give_an_orbit_that_was_read_gives_its_state(time, **elements):
    body, orbit = on(q=1.5, pericentre_time=time, **elements)
    shared = {name: getattr(orbit, name) for name in ("q", "e", "inclination", "node")}
    ways = [("argument", "true_anomaly"), ("pericentre_longitude", "pericentre_time")]
    if abs(orbit.e - 1) > 0.1:
        ways += itertools.product(("argument", "pericentre_longitude"), ("mean_anomaly", "mean_longitude"))
    for way in ways:
        again, _ = on(**shared, **{name: getattr(orbit, name) for name in way})
        close(again.system.state_vector(), body.system.state_vector(), 1e-11)
    close([orbit.q, orbit.e, orbit.inclination], [1.5, elements["e"], elements["inclination"]], 1e-13)


@pytest.mark.parametrize("dim", [2, 3])
def test_longitudes_point_from_the_x_axis_on_a_clockwise_orbit(dim):
    body, orbit = on(dim, a=1, e=0.5, inclination=pi, pericentre_longitude=1, mean_longitude=1)
    close(body.position[:2], [0.5 * np.cos(1), 0.5 * np.sin(1)], 1e-15)
    close(body.velocity[:2], [sqrt(3) * np.sin(1), -sqrt(3) * np.cos(1)], 1e-15)
    assert (orbit.inclination, orbit.node, *body.position[2:]) == (pi, 0, *[0] * (dim - 2))
    close([orbit.pericentre_longitude, orbit.mean_longitude, orbit.argument], [1, 1, tau - 1], 1e-14)


@pytest.mark.parametrize("position", [(2, 0, 0), (0, 0, 2), (0, 1.2, 1.6)])
def test_a_body_at_rest_is_at_the_apocentre_of_a_line(position):
    system = star()
    orbit = system.orbit(system.add(position=position))
    close([orbit.a, orbit.e, orbit.q, orbit.apocentre, orbit.mean_anomaly], [1, 1, 0, 2, pi], 1e-15)
    close(orbit.inclination, np.arcsin(position[2] / 2), 1e-15)


def test_only_the_mean_anomaly_changes_in_a_run():
    system = star(time=3)
    system.add("b", mass=0.5, orbit=Orbit(period=2, e=0.6, inclination=2, node=4, argument=5, pericentre_time=3.5))
    run = pa.simulate(system, 8, every=0.1)
    orbit = run.rotating("star", "b").orbit(system["b"])
    for name, value in {"period": 2, "e": 0.6, "inclination": 2, "node": 4, "argument": 5}.items():
        close(getattr(orbit, name), np.full(len(run), value), 1e-13)
    same_angles(orbit.mean_anomaly, pi * (run.times - 3.5), 1e-12)
    assert (run.orbit(["b"]).a.shape, pa.simulate(system, 4, times=[]).orbit("b").e.shape) == ((51, 1), (0,))


def test_elements_are_nan_once_a_body_is_gone():
    system = star()
    system.add("comet", orbit=Orbit(q=1, e=2))
    system.add("planet", orbit=Orbit(a=2))
    run = pa.simulate(system, 9, every=1, events=[pa.events.Escape(5, action="remove")])
    orbits = run.orbit(["comet", "planet"])
    np.testing.assert_allclose(orbits.a[[0, -1]], [[-1, 2], [np.nan, 2]])
    assert np.isnan([orbits.period[-1, 0], orbits.node[-1, 0]]).all()


def test_a_moon_and_a_circumbinary_planet():
    system = star()
    system.add("twin", mass=1, orbit=Orbit(a=1))
    planet = system.add(mass=0.001, orbit=Orbit(a=10), primary=["star", "twin"])
    moon = system.add(orbit=Orbit(a=0.1, mean_anomaly=2), primary=planet)
    close([planet.position[0], planet.velocity[1]], [10.5, sqrt(2) / 2 + sqrt(0.2001)], 1e-14)
    close([system.orbit(planet, primary).a for primary in (["twin", "star"], "interior")], 10, 1e-13)
    orbit = system.orbit(moon, planet)
    assert (orbit.e, orbit.argument, orbit.mean_anomaly) == (0, 0, pytest.approx(2))


def test_jacobi_orbits_are_the_same_added_together_or_one_by_one_outward():
    masses, a, M = np.array([0.02, 0, 0.01, 0.03]), np.array([5, 7, 1, 9]), np.arange(4.0)
    together, singly = star(), star()
    together.add(mass=0.05, orbit=Orbit(a=0.3))
    singly.add(mass=0.05, orbit=Orbit(a=0.3))
    ids = together.add_many(masses, orbit=Orbit(a=a, e=0.1, mean_anomaly=M), primary="interior")
    for k in a.argsort():
        body = singly.add(mass=masses[k], orbit=Orbit(a=a[k], e=0.1, mean_anomaly=M[k]), primary=singly.ids)
        close([body.position, body.velocity], [together[ids[k]].position, together[ids[k]].velocity], 1e-14)
    close(together.orbit(ids, "interior").a, a, 1e-13)


def test_ten_thousand_asteroids_in_one_call():
    rng, system = np.random.default_rng(1), star()
    a, e, i, node, M = rng.uniform([2, 0.01, 0.01, 0, 0], [3, 0.9, 3, 6, 6], (10_000, 5)).T
    orbit = system.orbit(system.add_many(orbit=Orbit(a=a, e=e, inclination=i, node=node, mean_anomaly=M)))
    close([orbit.a, orbit.e, orbit.inclination, orbit.node, orbit.mean_anomaly], [a, e, i, node, M], 1e-12)


def test_a_pinned_primary_does_not_recoil():
    system = pa.System([1], pinned=True)
    system.add(mass=1, orbit=Orbit(a=1))
    close(pa.simulate(system, pi).final.positions[1], [-1, 0, 0], 1e-13)


def test_quantities_and_orbits_from_other_units():
    system = star(units="au yr Msun")
    system.add(
        "b", orbit=Orbit(period=365.25 * u.d, e=10 * u.percent, inclination="30 deg", pericentre_time=0.1 * u.yr)
    )
    metric = system.to("SI")
    metric.add("c", orbit=pickle.loads(pickle.dumps(system.orbit("b"))))
    orbit = metric.to(system.units).orbit("c")
    close([orbit.period, orbit.e, orbit.inclination, orbit.pericentre_time], [1, 0.1, pi / 6, 0.1], 1e-14)


def test_an_orbit_knows_by_itself_what_needs_no_masses():
    orbit = Orbit(a=2, e=0.5, node=1, argument=2, true_anomaly=2 * pi / 3)
    close([orbit.q, orbit.apocentre, orbit.pericentre_longitude, orbit.mean_anomaly], [1, 3, 3, pi / 2 - 0.5], 1e-14)
    circle = Orbit(period=1, inclination=3, node=4, pericentre_longitude=3, mean_longitude=1)
    close([circle.argument, circle.mean_anomaly, circle.true_anomaly], [1, 2, 2], 1e-14)
    close(Orbit(a=1, argument=2, true_anomaly=1).mean_longitude, 3, 1e-14)
    assert (Orbit(q=1 * u.au, e=0.5).a, Orbit(q=1, e=1).a) == (2 * u.au, inf)
    assert repr(Orbit(q=1 * u.au)) == "Orbit(q=1 AU, e=0, inclination=0, node=0, argument=0, true_anomaly=0)"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda: Orbit(e=0.1), "no size"),
        (lambda: Orbit(a=1, period=1), "both `a` and `period`"),
        (lambda: Orbit(a=1, e=[0, -0.1]), r"e\[1\] is -0.1"),
        (lambda: Orbit(a=1, e=1), "parabola"),
        (lambda: Orbit(a=1, e=2), "a < 0 for a hyperbola"),
        (lambda: Orbit(period=1, e=2), "Only an ellipse"),
        (lambda: Orbit(q=0), "above 0"),
        (lambda: Orbit(q=1, e=2, true_anomaly=2.2), "never gets there"),
        (lambda: Orbit(q=1, e=1, true_anomaly=pi), "never gets there"),
        (lambda: Orbit(a=[1, 2], e=[0, 0, 0]), "differ in shape"),
        (lambda: Orbit(a=1 * u.yr), "Give a length"),
        (lambda: Orbit(a=1).period, "depends on the masses"),
        (lambda: on(a=1 * u.au), "the system has none"),
        (lambda: on(2, a=1, inclination=0.1), "this system is 2D"),
        (lambda: on(a=[1, 2]), "add_many"),
        (lambda: pa.System().add(orbit=Orbit(a=1)), "No body is left"),
        (lambda: pa.System([0]).add(orbit=Orbit(a=1)), "Nothing can orbit body 0"),
        (lambda: star().add(orbit=Orbit(a=1), position=(1, 0, 0)), "either it or them"),
        (lambda: star().add(primary="star"), "Give `orbit` too"),
        (lambda: star().add_many([1, 2, 3], orbit=Orbit(a=[1, 2])), "masses has shape"),
        (lambda: star().orbit("star", ["star"]), "its own primary"),
    ],
)
def test_bad_input(fault, message):
    with pytest.raises(pa.InputError, match=message):
        fault()


@pytest.mark.parametrize("e", [0, 1e-15, 1e-14, 1e-12, 1e-9])
def test_one_anomaly_gives_the_other_near_a_circle(e):
    gap = 2 * e * np.sin(1)
    assert abs(Orbit(a=1, e=e, mean_anomaly=1).true_anomaly - (1 + gap)) < 1e-14
    assert abs(Orbit(a=1, e=e, true_anomaly=1).mean_longitude - (1 - gap)) < 1e-14


def test_a_period_gives_the_mean_motion():
    assert Orbit(period=2).mean_motion == pi


@pytest.mark.parametrize("outward", [0.3, -3])
@pytest.mark.parametrize("across", [1e-4, 1e-7, 1e-9, 0])
def test_an_orbit_near_a_line_can_be_given_to_add_again(outward, across):
    system, heavier = star(), pa.System([4])
    body = system.add(position=(1, 0, 0), velocity=(outward, across, 0))
    twin = heavier.add(orbit=system.orbit(body))
    assert twin.position.tolist() == [1, 0, 0]
    assert twin.velocity.tolist() == [2 * outward, 2 * across, 0]


def test_a_pinned_primary_is_at_rest_whatever_its_velocity():
    system = pa.System([1], velocities=[[0, 0.3, 0]], pinned=True)
    body = system.add(orbit=Orbit(a=1, e=0.1))
    assert system.orbit(body).e == pytest.approx(0.1)
    assert pa.simulate(system, until=1, every=0.5).orbit(body).e == pytest.approx(0.1)


def test_a_rotating_run_has_the_elements_of_the_fixed_axes():
    system = star()
    system.add("planet", mass=1e-3, orbit=Orbit(a=2, e=0.1))
    run = pa.simulate(system, until=1, every=0.1)
    assert run.rotating("star", "planet").thinned(3).orbit("planet").a == pytest.approx(2)
