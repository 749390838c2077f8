import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import damaged, facts, read_or_refused, sample
from support import close

import periapse as pa
from periapse.formats import horizons
from periapse.formats.horizons import physical

AU, SUN = 149597870.7, 132712440041.27942
VECTORS = """JDTDB, Calendar Date (TDB), X, Y, Z, VX, VY, VZ,
$$SOE
2460000.5, A.D. 2023-Feb-25 00:00:00.0000, 1.5E+00, 2.0E+00, 3.0E+00, 4.0E-03, 5.0E-03, -6.0E-03,
2460001.5, A.D. 2023-Feb-26 00:00:00.0000, 7.0E+00, 2.0E+00, 3.0E+00, 4.0E-03, 5.0E-03, -6.0E-03,
$$EOE"""
LABELLED = """JDTDB
 X Y Z
 VX VY VZ
$$SOE
2460000.5 = A.D. 2023-Feb-25 00:00:00.0000 TDB
 X = 1.5E+00 Y = 2.0E+00 Z = 3.0E+00
 VX= 4.0E-03 VY= 5.0E-03 VZ=-6.0E-03
$$EOE"""
ELEMENTS = """Keplerian GM : 8.0E+03 km^3/s^2
JDTDB
$$SOE
2460000.5 = A.D. 2023-Feb-25 00:00:00.0000 TDB
 EC= 3.0E+00 QR= 2.0E+03 IN= 9.0E+01
 OM= 9.0E+01 W = 0.0E+00 Tp= 2460000.5
 N = 1.0E-01 MA= 0.0E+00 TA= 0.0E+00
$$EOE"""


def export(target="Mars (499)", centre="Sun (10)", units="AU-D", table=VECTORS, sheet=""):
    kind = "osculating elements" if table is ELEMENTS else "cartesian states"
    return (
        f"{sheet}\nTarget body name: {target} {{source: made up}}\nCenter body name: {centre}\n"
        f"Center-site name: BODY CENTER\nOutput units : {units}\nOutput type : GEOMETRIC {kind}\n"
        f"Output format : 2\nReference frame : Ecliptic of J2000.0\n{table}\n"
    )


def read(*texts, **options):
    return horizons.read(list(zip(texts, ("a.txt", "b.txt"), strict=False)), **options).system


def test_a_centre_that_is_a_body_joins_at_rest():
    system = read(export())
    assert (system.names, str(system.units), system.time) == (["Sun", "Mars"], "au d Msun", 0)
    assert system.state_vector().tolist() == [0, 0, 0, 1.5, 2, 3, 0, 0, 0, 0.004, 0.005, -0.006]
    np.testing.assert_allclose(system.G * system.masses[0], 0.01720209895**2, rtol=1e-10)
    assert read(export(), centre=False).names == read(export(centre="Solar System Barycenter (0)")).names == ["Mars"]
    assert read(export("Moon (301)", "Earth (399)"), export("Earth (399)", "Earth (399)")).names == ["Moon", "Earth"]


@pytest.mark.parametrize(("units", "day"), [("KM-S", 86400), ("KM-D", 1)])
def test_mixed_units_are_converted(units, day):
    system = read(export(), export("Venus (299)", units=units, table=LABELLED))
    np.testing.assert_allclose(system.positions[2] * AU, [1.5, 2, 3], rtol=1e-15)
    np.testing.assert_allclose(system.velocities[2] * AU / day, [0.004, 0.005, -0.006], rtol=1e-15)


def test_elements_give_the_state_and_the_mass_of_an_unknown_centre():
    system = read(export("Moonlet (65001)", "Titan (606)", "KM-S, deg", ELEMENTS, "GM (km^3/s^2) = 1000"))
    close(system.G * system.masses, [7000, 1000], 1e-9)
    close([system.positions[1], system.velocities[1]], [[0, 2000, 0], [0, 0, math.sqrt(8000 * 4 / 2000)]], 1e-12)


@pytest.mark.parametrize("epoch", [2460001.5, "2023-02-26", "2023-02-26T00:00"])
def test_an_epoch_picks_the_row(epoch):
    assert read(export(), epoch=epoch).positions[1, 0] == 7


@pytest.mark.parametrize(
    ("sheet", "gm"),
    [
        ("Mass x10^23 (kg) = 9   GM 1-sigma (km^3/s^2) = 1\nGM (km^3/s^2) = 25.5   Mass ratio (Sun/plnt) = 6", 25.5),
        ("GM, km^3/s^2 = 25.5  Mass, 10^24 kg = ~19", 25.5),
        ("GM (planet) km^3/s^2 = 25.5", 25.5),
        ("GM (km^3/s^2) = 25.5+-0.01", 25.5),
        ("GM (10^11 km^3/s^2) = 1.5", 1.5e11),
        ("GM= .25    RAD= 4", 0.25),
        ("Mass x10^24 (kg)= 2+-0.006", 2e24),
        ("Mass, x10^22 kg = 2", 2e22),
        ("Mass, 10^24 kg = ~2", 2e24),
        ("Mass x 10^22 (g) = 2000 +- 88", 2e22),
        ("Mass (10^20 kg ) = 2.5 (10^-4)  Geometric Albedo = 0.06", 2.5e16),
        ("Mass (10^20 kg ) =        Geometric Albedo = 0.06", None),
        ("Mass (10^20 kg ) = 2.5 (10**-4)", None),
        ("GM (km^3/s^2) = 126,686", None),
        ("GM (m^3/s^2) = 25.5", None),
        ("GM= n.a.    RAD= 5", None),
        ("Rocky core mass (Mc/M) = 0.1  Mass ratio (Sun/plnt) = 6", None),
    ],
)
def test_each_wording_of_a_mass(sheet, gm):
    assert physical.gm(sheet, G=1.0) == (gm and pytest.approx(gm, rel=1e-15))


@pytest.mark.parametrize(
    ("sheet", "radius"),
    [
        (" Core radius (km) = 9\n Vol. Mean Radius (km) = 24.5+-0.1", 24.5),
        (" Radius (gravity), km = 9\n Vol. mean radius, km = 24.5", 24.5),
        ("Radius (km) = 8 x4 x 2 Density (g cm^-3) = 2", 4),
        ("Radius (km, IAU2015) = 60 +- 0.5", 60),
        ("GM= n.a.    RAD= 5.25", 5.25),
        ("Core radius (km) = 9", 0),
    ],
)
def test_each_wording_of_a_radius(sheet, radius):
    assert physical.radius(sheet) == pytest.approx(radius)


def test_only_what_has_no_known_mass_is_a_test_particle():
    comet = export("9P/Far", sheet="Comet physical (GM= km^3/s^2; RAD= km):\n GM= n.a.")
    probe = export("Probe (spacecraft) (-5)", sheet="Mass x10^3 (kg) = 2")
    assert (read(comet, probe).names, read(comet, probe).masses[1:].tolist()) == (["Sun", "9P/Far", "Probe"], [0, 0])
    for sheet in ("", "PHYSICAL DATA:\n GM (m^3/s^2) = 9e12"):
        with pytest.raises(pa.InputError, match=r'no mass for "Titan".*OBJ_DATA=YES'):
            read(export("Titan (606)", sheet=sheet))
    assert read(export("Titan (606)", units="KM-S"), masses={"Titan": "2e26 g"}).masses[1] == pytest.approx(2e23)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2460000.5", "2459999.5", "a.txt and b.txt differ in their epoch.*epoch=2460001.5"),
        ("JDTDB", "JDUT", "a.txt and b.txt differ in their epoch's time scale"),
        ("Sun (10)", "Earth (399)", "a.txt and b.txt differ in their centre: Sun and Earth"),
        ("BODY CENTER", "Mauna Kea", "a.txt and b.txt differ in their centre"),
        ("Ecliptic of J2000.0", "ICRF", "a.txt and b.txt differ in their frame"),
        ("Venus (299)", "Mars (499)", 'a.txt and b.txt are both of "Mars"'),
        ("Venus (299)", "Mars Barycenter (4)", "either the barycentre or its bodies"),
        ("GEOMETRIC", "ASTROMETRIC", "VEC_CORR=NONE"),
        ("$$EOE", "", "b.txt, line 13: .* cut short"),
        ("$$SOE", "No ephemeris", "no table"),
        ("1.5E+00", "n.a.", "b.txt, line 11: X is 'n.a.'"),
        ("1.5E+00", "1,5E+00", "line 11: this row has 9 cells for 8 columns"),
        ("Output units : AU-D", "", 'no line "Output units"'),
        ("Output type : GEOMETRIC cartesian states", "Date__(UT)__HR:MN", "EPHEM_TYPE=VECTORS"),
    ],
)
def test_a_fault_names_its_files_and_the_setting(old, new, message):
    text = export("Venus (299)").replace(old, new)
    assert horizons.recognises(text)
    with pytest.raises(pa.InputError, match=message):
        read(export(), text)


def test_a_table_with_no_velocities_says_what_to_select():
    with pytest.raises(pa.InputError, match=r"no velocities.*VEC_TABLE=2"):
        read(export().replace("format : 2", "format : 4").replace("VX, VY, VZ", "LT, RG, RR"))


@pytest.mark.parametrize(
    "text",
    [
        export(table=LABELLED),
        "\ufeffMars, téléchargé\r\n" + export().replace("\n", "\r\n\r\n"),
        export().replace(",", ";").replace("E+", "D+"),
        export().replace("\n", ",,,\n"),
        export().replace("Ecliptic of J2000.0", "ICRF/J2000.0\nCoordinate systm: Ecliptic and Mean Equinox"),
        json.dumps({"result": export()}),
    ],
)
def test_files_as_people_save_them(text, tmp_path):
    (tmp_path / "mars").write_bytes(text.encode())
    (tmp_path / "venus").write_text(export("Venus (299)"))
    both = pa.load([tmp_path / "mars", tmp_path / "venus"]).system
    assert facts(both) == facts(read(export() + export("Venus (299)")))


def test_the_real_elements_and_vectors_of_ceres_agree():
    paths = [sample(f"horizons/{kind}_csv_au-d_ceres.txt") for kind in ("elements", "vectors")]
    for epoch in (None, "2022-07-10"):
        elements, vectors = (pa.load(path, epoch=epoch).system for path in paths)
        close(elements.state_vector(), vectors.state_vector(), 1e-14)
    np.testing.assert_allclose(vectors.masses[1] / vectors.masses[0], 62.6284 / SUN, rtol=1e-14)


def test_real_exports_reach_their_own_later_rows():
    paths = [sample(f"horizons/vectors_csv_au-d_2018_{body}.txt") for body in ("sun", "earth")]
    for source, until, epoch, error in (
        (paths, 1, 2458399.5, 2e-6),  # The Moon is missing.
        (sample("horizons/vectors_labelled_km-s_mercury.txt"), 86400, 2460761.5, 3),
    ):
        final, later = pa.simulate(pa.load(source), until).final, pa.load(source, epoch=epoch).system
        close(np.diff(final.positions, axis=0), np.diff(later.positions, axis=0), error)


@pytest.mark.parametrize(
    ("name", "setting"),
    [("observer_table_mercury", "EPHEM_TYPE=VECTORS"), ("vectors_csv_km-s_halley_position_only", "VEC_TABLE=2")],
)
def test_the_real_mistakes(name, setting):
    with pytest.raises(pa.InputError, match=setting):
        pa.load(sample(f"horizons/{name}.txt"))


_WHOLE = [export(table=table, sheet="GM (km^3/s^2) = 4.5\nRAD= 3") for table in (VECTORS, LABELLED, ELEMENTS)]


@settings(max_examples=200)
@given(st.one_of(*map(damaged, _WHOLE)))
def test_any_damage_is_read_or_refused(text):
    assert read_or_refused(lambda text, name: horizons.read([(text, name)]), text)


def test_a_julian_date_may_be_text():
    assert read(export(), epoch="2460001.5").positions[1, 0] == 7


@pytest.mark.parametrize(
    "text",
    [
        "JPL/HORIZONS state vectors\nTarget body name: Mars\nname,mass,x,y,vx,vy\nMars,3,0,0,0,0\n",
        "name,mass,x,y,vx,vy,source\nMars,3,0,0,0,0,JPL/HORIZONS\n",
        '{"source": "NASA/JPL Horizons API", "bodies": [{"mass": 3, "position": [0, 0], "velocity": [0, 0]}]}',
    ],
)
def test_a_mention_of_horizons_makes_no_export(text, tmp_path):
    (path := tmp_path / "bodies").write_text(text)
    assert pa.load(path, G=1).system.masses.tolist() == [3]
