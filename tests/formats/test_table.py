import math
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import SHARED

import periapse as pa
from periapse.formats import table

TIDY = "name,mass,x,y,vx,vy\nSöl,1989.5,0,0,0,-0.25\nTerre,0.003,1250.75,-2.5,0.125,6.25\n"
ROWS = [("Söl", 1989.5, 0, 0, 0, -0.25), ("Terre", 0.003, 1250.75, -2.5, 0.125, 6.25)]
HEADER, BODY = TIDY.split("\n", 1)
AU, DAY = 149_597_870_700, 86_400


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "bodies.csv"

    def load(text, encoding="utf-8", **options):
        path.write_bytes(text.encode(encoding))
        return pa.load(path, **options).system

    return load


def rows(system):
    return [(body.name, body.mass, *body.position, *body.velocity) for body in system]


def each_line(text, edit):
    return "".join(f"{edit(line)}\n" for line in text.splitlines())


@pytest.mark.parametrize(
    "text",
    [
        TIDY,
        TIDY.rstrip(),
        "\ufeff" + TIDY.replace("\n", "\r\n"),
        TIDY.replace("\n", "\r"),
        TIDY.replace(",", ";").replace(".", ","),
        TIDY.replace(",", ";").replace("1250.75", "1250,75"),
        "sep=;\n" + TIDY.replace(",", ";"),
        TIDY.replace(",", "\t").replace(".", ","),
        TIDY.replace(",", " "),
        each_line(TIDY, lambda line: "  " + line.replace(",", " \t  ") + " "),
        each_line(TIDY, lambda line: f"| {line.replace(',', ' | ')} |").replace("\n", "\n|---|---|\n", 1),
        TIDY.replace(",", " ,\xa0"),
        each_line(TIDY, lambda line: ", ".join(f'"{cell}"' for cell in line.split(","))),
        each_line(TIDY, lambda line: ",".join(f'"{cell.replace(".", ",")}"' for cell in line.split(","))),
        each_line(TIDY, lambda line: f",{line},,"),
        HEADER + "\n" + BODY.replace("\n", ",\n"),
        TIDY.replace("\n", "\n\n,,,,,\n  \n"),
        "Two bodies, 4 January 2027\n\n# from the notes\n" + TIDY + "# the end\n",
        TIDY.replace("\nTerre", " # the star\n#Pluto,1,2,3,4,5\nTerre"),
        TIDY + "#Pluto,1,2,3,4,5\n",
        f"```csv\n{TIDY}```\n",
        f"# Columns: {HEADER.replace(',', ' ')}\n{BODY}",
        TIDY.replace("1989.5", "1.9895D+03").replace("-", "\N{MINUS SIGN}").replace("6.25", "+.625e1"),
        "Body,M,Pos X,POS_Y,vel.x,V0Y\n" + BODY,
        each_line(TIDY, lambda line: ",".join(reversed(line.split(",")))),
        f",{HEADER},r,g,b,Notes\n" + "".join(f"{k},{row},1,0,0,ok\n" for k, row in enumerate(BODY.split())),
        TIDY.replace("name", ""),
        TIDY.replace("name", "Unnamed: 0"),
        TIDY.replace("name", '""').replace("Söl", '"Söl"'),
        "name,mass,pos_0,pos_1,vel_0,vel_1\n" + BODY,
        "name,mass,x1,x2,v1,v2\n" + BODY,
        "######## 2 bodies ########\n# Time: 12:30\n" + TIDY + "# 1,2,3,4,5,6\n########,,,,,\n",
    ],
)
def test_files_as_people_save_them(load, text):
    system = load(text, G=1)
    assert (rows(system), system.radii.tolist()) == (ROWS, [0, 0])


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-8-sig"])
def test_unicode_text_keeps_its_names(load, encoding):
    assert rows(load(TIDY.replace(",", "\t"), encoding, G=1)) == ROWS


@pytest.mark.parametrize(("name", "encoding"), [("Ménélas", "cp1252"), ("Dvořák", "cp1250"), ("Söl", "mac-roman")])
def test_a_code_page_is_refused_and_not_guessed(load, name, encoding):
    with pytest.raises(pa.InputError, match=r"line 2: this is not UTF-8.*CSV UTF-8"):
        load(TIDY.replace("Söl", name), encoding, G=1)


def with_column(heading, first="1", second="1"):
    return "".join(f"{line},{cell}\n" for line, cell in zip(TIDY.split(), (heading, first, second), strict=True))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no numbers"),
        (HEADER, "has no bodies"),
        (BODY, r"line 1: .* their 6 columns .*--columns"),
        (TIDY.replace("6.25", ""), 'line 3: "vy" is empty. Give a number, or 0 for none'),
        ("title\n\n" + TIDY.replace("\nT", "\n\n,,,,,\n# x\nT").replace("6.25", "six"), 'line 8: "vy" is "six"'),
        (TIDY.replace("Söl", '"S\nöl"').replace("6.25", "nan"), 'line 4: "vy" is "nan"'),
        (TIDY.replace("6.25", "1e999"), "line 3: .* finite"),
        (TIDY.replace("0,0,0,-0.25", "?,?,?,?"), 'line 2: "x" is "?"'),
        ("# " + TIDY.replace("0,0,0,-0.25", "0,?,?,?"), 'line 2: "y" is "?"'),
        (TIDY.replace("1250.75", "1,250.75"), "line 3: the table has 6 columns, and this line has 7"),
        (TIDY.replace("1250.75", '"1,250.75"'), "line 3: .* thousands"),
        (TIDY.replace("1250.75", '"1,250"'), 'line 3: "x" is "1,250". .* thousands'),
        (TIDY.replace("1250.75", "1 250"), "line 3: .* thousands"),
        ("m;x;y;vx;vy\n1;2.500;0;0;0\n", "line 2: .* decimals or thousands"),
        ("m;x;y;vx;vy\n1;2,500;0;0;0\n", "line 2: .* decimals or thousands"),
        ("m;x;y;vx;vy\n0,5;2.500;0;0;0\n", 'line 2: "x" is "2.500". .* thousands'),
        (with_column("colour").replace("-2.5,", ""), "line 3: the table has 7 columns, and this line has 6"),
        (with_column("notes", '"open', "shut"), "line 2: a cell does not end"),
        (TIDY.replace("Terre", "Söl"), 'line 3: "name" is "Söl". So is that of line 2'),
        (with_column("M"), '"mass" and "M" both give mass'),
        (with_column("z"), "no column for vz"),
        (with_column("height"), '"height" is not understood, and may be a third axis'),
        (with_column("length unit", "km", "au"), "may change what the numbers mean"),
        (with_column(""), "line 2: column 7 has a value but no heading"),
        (with_column("radius", "1", "-1"), 'line 3: "radius" is "-1'),
        (with_column("pinned", "yes", "maybe"), "line 3: .* true or false"),
        (with_column("softening", "1", "2"), "line 3: .* all bodies share one softening"),
        (with_column("units", "SI", "cgs"), "line 3: .* the same units"),
        (with_column("time", "0", "1"), "line 3: .* another time, with other bodies"),
        (with_column("relative_to", "Terre", ""), "line 2: .* listed before"),
        ("name,mass,x,y,z\nA,1,0,0,0\n", "no column for vx, vy, vz"),
        (TIDY.replace("mass", "weight"), 'no mass column.*--density.*"weight" is not understood'),
        (TIDY.replace(",x,", ",x (km),"), 'only some of "x .km.", "y" have a unit'),
        (TIDY.replace("mass", "mass (kg)"), 'some columns have a unit, and "x", "y", "vx", "vy" have none'),
        (TIDY.replace("mass", "mass (km)"), '"km", which is no unit of mass'),
        *(
            (text, f'line {line}: "{cell}" is what a spreadsheet shows'.replace("?", r"\?"))
            for cell in ("#REF!", "#VALUE!", "#DIV/0!", "#N/A", "#NAME?", "#BEZUG!", "########")
            for line, text in ((3, TIDY.replace("Terre", cell)), (2, f"m,x,y,vx,vy\n{cell},{cell},0,0,0\n1,0,0,0,0\n"))
        ),
        (TIDY.replace("Söl", "#1"), 'line 2: "#1" could be a cell, or start a comment'),
        (TIDY.replace("name", "colour").replace("Terre", "#ff0000"), 'line 3: "#ff0000" could be a cell'),
        (TIDY + "Total,1989.503,1250.75,-2.5,0.125,6\n", 'line 4: "name" is "Total". .* summary'),
        (TIDY + "SUM:,1989.503,0,0,0,0\n", "line 4: .* summary"),
        (f"# {HEADER}\nSun,2e30,,,,\n{BODY}", 'line 2: "x" is empty'),
        (f"{HEADER}\nSun,2e30 kg,1 km,1 km,1 km/s,1 km/s\n{BODY}", 'line 2: "mass" is "2e30 kg"'),
        ('"m" "x" "y" "vx" "vy"\n"1" 1 0 0 0 0\n', "line 2: .* R gives its row names no heading"),
        ("PK\x03\x04\x14\0", 'workbook.*save the sheet as "CSV UTF-8"'),
        ("# Units: furlongs, s, kg\n" + TIDY, 'line 1: units is "furlongs, s, kg". Give one length'),
        ("# Units: km, m, s, kg\n" + TIDY, "line 1: units is .* Give one length"),
        ("# units = SI\n# units = cgs\n" + TIDY, 'line 2: units is "cgs". But line 1 has "SI"'),
        ("# units = cgs\n" + with_column("units", "SI", "SI"), 'line 1: .* the column "units" has "SI"'),
        ("# kg km km km/s km/s\n" + TIDY, "line 1: it has units, but not one for each of the 6 columns"),
        (",g,m,m,m/s,m/s\n" + TIDY.replace("mass", "mass (kg)"), 'line 1: it gives "mass .kg." the unit "g"'),
        ("# softening = 0.1 au\n" + TIDY, "line 1: .* no units to convert it to"),
        ("# softening = small\n" + TIDY, 'line 1: softening is "small". Give a number'),
        ("m,x,y" + ",a" * 2000 + "\n" + "1," * 2003, "1,000 columns"),
        ("a," * 10**6, "line 1: it is over 100,000 characters"),
        ("words\n" * 10**5, "first 1,000 lines"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_fault_is_named_with_its_place(load, text, message):
    with pytest.raises(pa.InputError, match=message.replace('"?"', r'"\?"')):
        load(text, G=1, format="csv")


def test_G_is_never_guessed(load):
    with pytest.raises(pa.InputError, match=r"neither its units nor G.*--G 1.*--units"):
        load(TIDY)
    assert pytest.approx(6.6743e-11) == load(TIDY, units="SI").G
    assert load("# G = 2.5\n" + TIDY).G == load(with_column("G", "2.5", "2.5")).G == 2.5
    assert load("# G = 2.5\n" + TIDY, G=3).G == 3
    assert str(load("Units: cgs,,,,,\n" + TIDY).units) == "cm s g"
    with pytest.raises(pa.InputError, match="G is 1, but in m s kg"):
        load("# G = 1\n# units = SI\n" + TIDY)


@pytest.mark.parametrize(
    ("above", "G", "softening"),
    [
        ("G = 39,5;;;;;", 39.5, 0),
        ("G;39,5;;;;", 39.5, 0),
        ("# G = 1 # scaled\n# softening = 0,1", 1, 0.1),
        ("G = 1, softening = 0.1\n# G = 1.0", 1, 0.1),
        ("# G = 6.674e-11 m^3 kg^-1 s^-2", 6.674e-11, 0),
        ("# G = 6.6743 x 10^-11 N m²/kg²", 6.6743e-11, 0),
        ("# units = km s kg\n# G = 6.674e-11 m^3/kg/s^2\n# softening = 0.1 au", 6.674e-20, AU / 1e4),
    ],
)
def test_stated_values(load, above, G, softening):
    system = load(f"{above}\n" + TIDY.replace(",", ";").replace(".", ","))
    np.testing.assert_allclose([system.G, system.softening], [G, softening], 1e-15)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("# G = 1\n# G = 2\n" + TIDY, {}, 'line 2: G is "2". But line 1 gives 1'),
        ("# G = 1\n" + TIDY + "# G = 2\n", {}, 'line 5: G is "2". But line 1 gives 1'),
        ("# G = 2\n" + with_column("G"), {}, "line 1: .* its column gives 1"),
        ("# G = 1,000\n" + TIDY, {}, "line 1: .* decimals or thousands"),
        ("# G = 4*pi^2\n" + TIDY, {"units": "SI"}, "line 1: .* Give a number"),
        ("# G = 6.674e-11 m3 kg-1 s-2\n" + TIDY, {"units": "au yr Msun"}, "G is 6.674e-11, but in au"),
        ("Masses in kg, distances in km\n" + TIDY, {"units": "SI"}, 'line 1: it speaks of km, but "x"'),
        ("# Length: au\n# Time: days\n" + TIDY, {"units": "au yr Msun"}, 'line 2: it speaks of days, but "vx"'),
        ("# times in days\n" + TIDY, {"units": "au yr Msun"}, 'line 1: it speaks of days, but "vx"'),
        ("Sun,2e30,,,,\n" + BODY, {"columns": HEADER}, 'line 1: "x" is empty'),
        ("Sun 2e30\n" + BODY.replace(",", " "), {"columns": HEADER}, "line 1: .* this line has 2"),
        ("S" + ";1.989.000" * 5 + "\nE;1;1;0;0;1\n", {"columns": HEADER}, "line 1: .* no mark for thousands"),
        ("0,1,2,3,4\n1.0,0,0,0,0\n", {"columns": "m x y vx vy"}, "line 1: .* the numbers of the columns"),
        ("A,B,C (miles),D (miles),E,F\n" + BODY, {"columns": HEADER, "units": "SI"}, '"miles", which is no unit'),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_doubtful_beside_the_rows_is_refused(load, text, options, message):
    with pytest.raises(pa.InputError, match=message):
        load(text, **options)


@pytest.mark.parametrize(
    ("top", "options"),
    [
        (f"# Units: km, km/s, kg\n{HEADER}", {}),
        (f"# units = kilometres, seconds, kilograms\n{HEADER}", {}),
        (f"Units: km kg h km/s,,,,,\n{HEADER}", {}),
        (f",kg,km,km,km/s,km/s\n{HEADER}", {}),
        (f"{HEADER}\n#,kg,km,km,km/s,km/s", {}),
        (f"{HEADER}\n#Pluto,1,2,3,4,5\n,kg,km,km,km/s,km/s", {}),
        ("# name mass x y vx vy\n# - kg km km km/s km/s", {}),
        ("# name mass x y vx vy\n# [-] [kg] [km] [km] [km s^-1] [km s^-1]", {}),
        ("name,mass (10⁰ kg),x (10³ m),y (km),vx (kms-1),vy (1e3 ms^-1)", {}),
        ("Planet,Weight (kg),Distance (km),Height (km),Speed1 (km/s),Speed2 (km/s)", {"columns": HEADER}),
        ("Wer,Gewicht_kg,Weite_km,Höhe_km,Tempo1_km_s,Tempo2_km_s", {"columns": HEADER}),
        ("Wer,Gewicht,Weite,Höhe,Tempo1,Tempo2\n,kg,km,km,km/s,km/s", {"columns": HEADER}),
    ],
)
def test_units_that_the_file_states_are_converted(load, top, options):
    ((_, *values),) = rows(load(f"{top}\nE,6e24,1.5e8,0,0,30\n", units="SI", **options))
    np.testing.assert_allclose(values, [6e24, 1.5e11, 0, 0, 3e4], 1e-15)


def test_stated_days_become_years(load):
    system = load(f"# Units: AU, days, solar masses\n{HEADER}\nE,1,1,0,0,1\n", units="au yr Msun")
    assert rows(system) == [("E", 1, 1, 0, 0, pytest.approx(365.25))]


def test_what_is_no_body_and_what_is_part_of_a_name(load):
    assert load(",0,1,2,3,4\n0,1.5,0,0,0,0\n", G=1, columns="-,m,x,y,vx,vy").masses.tolist() == [1.5]
    assert rows(load("Two bodies of 2027\nTable 1 (draft),,,,,\n" + BODY, G=1, columns=HEADER)) == ROWS
    assert load("m,x,y,vx,vy,name\n1,0,0,0,0,Probe 1 # a\n", G=1).names == ["Probe 1 # a"]
    assert load(f'{HEADER}\nProbe 1 # a,1,0,0,0,0\n"#1",1,1,0,0,0\n', G=1).names == ["Probe 1 # a", "#1"]
    assert load(with_column("G").replace("Terre", "Total")).names == ["Söl", "Total"]


def test_a_first_number_that_fits_the_classrooms_count_does_not_hide_a_table(load):
    text = "# mass posx posy posz velx vely velz\n" + "".join(f"8 {k} 0 0 0 0 0\n" for k in range(6))
    assert load(text, G=1).positions[:, 0].tolist() == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    "header",
    [
        "Mass (10^24 kg),x (AU),y [km],vx (AU/day),vy (KM/S),radius (km)",
        "mass_1e24_kg,x_au,y_km,vx_au_per_d,vy_km_s,radius_km",
        "m / 1e24 kg,x/au,y in km,vx/au/d,vy_kms,r (kilometres)",
        "mass (1e24 kg) x (au) y (km) vx (au/d) vy (km s^-1) radius (km)",
        "mass,x,y,vx,vy,radius\n1e24 kg,au,km,au/d,km/s,km",
    ],
)
def test_units_in_the_header(load, header):
    text = f"{header}\n" + "1,2,3,4,5,6\n".replace(",", "," if "," in header else " ")
    assert str(load(text).units) == "au, d, 1e+24 kg"
    (body,) = system = load(text, units="SI")
    expected = [1e24, 2 * AU, 3e3, 4 * AU / DAY, 5e3, 6e3, 6.6743e-11]
    np.testing.assert_allclose([body.mass, *body.position, *body.velocity, body.radius, system.G], expected, 1e-15)


def test_options(load):
    assert rows(load(BODY, G=1, columns="name,mass,x,y,vx,vy")) == ROWS
    assert rows(load(with_column("height"), G=1, columns=[*HEADER.split(","), "-"])) == ROWS
    assert load(TIDY.replace("mass", "Gewicht (g)"), units="SI", columns=HEADER).masses[0] == pytest.approx(1.9895)
    assert load(TIDY.replace("mass", "radius"), G=1, density=2).masses[1] == pytest.approx(2 * math.pi * 0.003**2)
    assert load("m;x;y;vx;vy\n1;2,500;0;0;0\n", G=1, decimal=",").positions[0, 0] == 2.5
    with pytest.raises(pa.InputError, match=r'no kind of column called "mas". Did you mean "mass"'):
        load(BODY, G=1, columns="name mas x y vx vy")
    with pytest.raises(pa.InputError, match=r'called "colums". Did you mean "columns"'):
        load(TIDY, colums="x")


def test_one_time_is_taken_of_several(load, caplog):
    text = "t,name,m,x,y,vx,vy\n1,A,1,0,0,0,0\n1,B,1,5,0,0,0\n2.0,A,2,7,0,0,0\n"
    first, second = load(text, G=1), load(text, G=1, time=2)
    assert (first.time, first.names, second.time, second.positions.tolist()) == (1, ["A", "B"], 2, [[7, 0]])
    assert "lists bodies at 2 times" in caplog.text
    with pytest.raises(pa.InputError, match="no rows at 3"):
        load(text, G=1, time=3)


def test_a_temperature_is_not_taken_for_times_of_the_same_bodies(load):
    with pytest.raises(pa.InputError, match="other bodies"):
        load("m,x,y,vx,vy,T\n1,0,0,0,0,300\n2,1,0,0,0,300\n3,2,0,0,0,90\n4,3,0,0,0,90\n", G=1)


def test_what_is_passed_over_is_noted(load, caplog):
    load(with_column("discoverer", "nobody", "") + "#Pluto,1,2,3,4,5,6\n", G=1)
    assert 'not used: "discoverer"' in caplog.text
    assert '"#Pluto,1,2,3,4,5,6" is taken as a comment' in caplog.text


@pytest.mark.parametrize(
    ("name", "options", "count", "dim", "second_mass"),
    [
        ("tables/planar_si.csv", {}, 9, 2, 3.285e23),
        ("tables/list_si.json", {}, 22, 3, 3.3011e23),
        ("tables/nested.json", {}, 4, 3, 10),
        ("tables/header_in_comment.csv", {}, 5, 3, 2e24),
        ("tables/units_unstated.csv", {}, 9, 3, 3.301e23),
        ("tables/no_header.txt", {"columns": "name mass x y z vx vy vz"}, 12, 3, 0.055),
        ("tables/no_mass.csv", {"density": 1}, 4, 2, 100 * math.pi),
        ("classic/pythagorean_initial.csv", {}, 3, 3, 4),
        ("classic/benchmarks_game_initial.csv", {}, 5, 3, 9.54791938424326609e-04),
    ],
)
def test_other_peoples_tables(name, options, count, dim, second_mass):
    if not (SHARED / name).exists():
        pytest.skip(f"{name} is not here")
    with pytest.raises(pa.InputError, match=f"--{next(iter(options), 'G 1')}"):
        pa.load(SHARED / name)
    system = pa.load(SHARED / name, G=1, **options).system
    assert (len(system), system.dim, system.masses[1]) == (count, dim, second_mass)


def test_mixed_units_at_ten_dates():
    if not (path := SHARED / "tables/units_in_header.csv").exists():
        pytest.skip("it is not here")
    system = pa.load(path).system
    assert (len(system), system.time, system["Sun"].radius) == (11, 0, pytest.approx(695_700_000 / AU))
    assert system.orbit("Mercury").a == pytest.approx(0.387, abs=0.001)


DIGITS = st.builds("{}.{}e{}".format, st.integers(-(10**25), 10**25), st.integers(0, 10**30), st.integers(-340, 280))


@given(st.lists(st.tuples(*[DIGITS] * 5), min_size=1, max_size=4), st.sampled_from([",", ";", "\t", " ", "  ", " | "]))
def test_numbers_are_correctly_rounded(load, numbers, gap):
    text = "".join(gap.join(row) + "\n" for row in [("m", "x", "y", "vx", "vy"), *numbers])
    assert rows(load(text, G=1)) == [(None, *map(float, row)) for row in numbers]


PIECES = [*',;\t|" \n\r#%.-e0159()/\0', "nan", "1e999", "x", "(km)", "z", "vz", "time", "G", "units", "radius", "group"]


@settings(max_examples=300)
@given(st.lists(st.tuples(st.integers(0, len(TIDY)), st.integers(0, 3), st.sampled_from(PIECES)), max_size=4))
def test_a_damaged_file_is_refused_or_read_alike_from_the_disk_and_from_text(load, edits):
    text = TIDY
    for place, cut, piece in edits:
        text = text[:place] + piece + text[place + cut :]
    from_disk = from_text = None
    with suppress(pa.InputError):
        from_disk = rows(load(text, G=1, format="csv"))
    with suppress(pa.InputError):
        from_text = rows(table.read(text, "bodies.csv", G=1).system)
    assert from_disk == from_text
