import datetime

import numpy as np
import pytest
from astropy.time import Time
from support import close

import periapse as pa
from periapse.scenes import ephemeris

AU = 149_597_870.7
PLANETS = ["Mercury", "Venus", "Earth", "Mars", "Jupiter", "Saturn", "Uranus", "Neptune"]


def test_the_built_in_numbers_are_the_kernels():
    built_in, read = (pa.load("solar-system", moon=True, pluto=True, date=date) for date in (None, "2000-01-01T12:00"))
    close(built_in.system.state_vector(), read.system.state_vector(), 1e-14)


def test_the_planets_have_their_published_orbits_and_masses():
    """Standish's mean elements at J2000, which the osculating ones are near, and the IAU's ratios of 2009."""
    system = pa.load("solar-system").system
    orbits = system.orbit(PLANETS, "interior")
    assert system.names == ["Sun", *PLANETS]
    np.testing.assert_allclose(orbits.a, [0.3871, 0.7233, 1, 1.5237, 5.2029, 9.5367, 19.189, 30.07], rtol=3e-3)
    close(np.degrees(orbits.inclination), [7.005, 3.395, 0, 1.850, 1.304, 2.486, 0.773, 1.770], 0.005)
    close(np.degrees(orbits.mean_longitude), [252.25, 181.98, 100.46, 355.45, 34.40, 49.95, 313.24, 304.88], 0.3)
    ratios = [6023600, 408523.72, 328900.56, 3098703.6, 1047.348644, 3497.9018, 22902.98, 19412.26]
    np.testing.assert_allclose(system.masses[0] / system.masses[1:], ratios, rtol=2e-6)
    close(system["Earth"].radius * AU, 6371, 1e-9)


def test_a_year_later_the_planets_are_where_de421_has_them():
    """Relativity, which is left out, moves the inner planets by up to 100 km in that time."""
    options = {"moon": True, "pluto": True}
    final = pa.simulate(pa.load("solar-system", **options), 1, times=[]).final
    sky = pa.load("solar-system", date=ephemeris.J2000 + 365.25, **options).system
    miss = np.linalg.norm((final.positions - final.positions[0]) - (sky.positions - sky.positions[0]), axis=1) * AU
    assert miss.max() < 120
    assert miss[final.index("Jupiter") :].max() < 2


@pytest.mark.parametrize(
    "date", ["2017-08-21T18:27", datetime.datetime(2017, 8, 21, 18, 27), Time("2017-08-21T18:27", scale="tt")]
)
def test_the_moon_covers_the_sun_at_the_eclipse_of_2017(date):
    system = pa.load("solar-system", moon=1, date=date, kernel=ephemeris.installed_kernel()).system
    sun, moon = (system[name].position - system["Earth"].position for name in ("Sun", "Moon"))
    assert np.linalg.norm(np.cross(moon, sun)) / np.linalg.norm(sun) < 0.5 * system["Earth"].radius


def test_the_outer_planets_keep_the_whole_mass():
    whole, outer = (pa.load(name, pluto=True).system for name in ("solar-system", "outer-planets"))
    close(outer.masses.sum(), whole.masses.sum(), 1e-15)
    close(outer.positions[1:], whole.positions[5:], 1e-13)


def test_the_trojans_stay_on_their_sides_of_jupiter():
    run = pa.simulate(pa.load("trojans", n=40), every=2)
    for group, side in (("L4", 1), ("L5", -1)):
        ahead = run.orbit(run.groups[group], "Sun").mean_longitude - run.orbit(["Jupiter"]).mean_longitude
        close(np.degrees(side * ahead) % 360, 65, 40)


@pytest.mark.parametrize(
    ("name", "options"), [("solar-system", {}), ("outer-planets", {}), ("asteroid-belt", {"n": 20})]
)
def test_they_run_cleanly_as_they_stand(name, options):
    run = pa.simulate(pa.load(name, **options), times=[])
    assert (run.report.warnings, run.report.energy_error < 1e-13) == ([], True)
    assert run.final.orbit(run.ids[1:]).e.max() < 0.4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"date": "2100-01-01"}, "only the years 1899.6 to 2053.8"),
        ({"date": 2030}, "Julian date 2030"),
        ({"date": "tomorrow"}, "such as"),
        ({"date": "2030-01-01T00:00Z"}, "time zone"),
        ({"kernel": "missing.bsp"}, "cannot be read"),
        ({"kernel": __file__}, "not a whole JPL kernel"),
        ({"moon": "no"}, "True or False"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(pa.InputError, match=message):
        pa.load("solar-system", **options)
