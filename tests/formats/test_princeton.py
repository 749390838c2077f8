import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import FINITE, damaged, facts, read_or_refused, sample
from support import inaccurate, same_bits
from typer.testing import CliRunner

import periapse as pa
from periapse.cli import app
from periapse.formats.princeton import read, recognises

FILE = """3
4.5e+11
0 0 0 0 2.5e30 star.gif
1.25e11 0 0 3.5e4 7e24 rock.gif
0 -3e11 2e4 0 -1.5e23 rock.gif
"""


def by_the_course(system, until, dt):
    m, x, v, t = system.masses, system.positions.copy(), system.velocities.copy(), 0.0
    while t < until:
        d = x[None] - x[:, None]
        r = np.linalg.norm(d, axis=2) + np.eye(len(m))
        v += dt * (6.67e-11 * m[None, :, None] * d / r[..., None] ** 3).sum(axis=1)
        x += dt * v
        t += dt
    return x


@inaccurate
@pytest.mark.parametrize(("until", "steps"), [(1, 1), (60_000, 3), (75_000, 3), (1e6 + 1, 41)])
def test_it_takes_whole_steps_of_kick_drift(until, steps):
    scenario = read(FILE, "file")
    run = pa.simulate(scenario, until=until, dt=25_000)
    assert (run.report.steps, run.final.time) == (steps, steps * 25_000)
    np.testing.assert_allclose(run.final.positions, by_the_course(scenario.system, until, 25_000), rtol=1e-13)
    same_bits(run.final, pa.simulate(scenario, steps=steps, dt=25_000).final)


def test_the_rule_holds_backwards_and_only_for_the_files_own_method():
    scenario, kick_drift = read(FILE, "file"), pa.methods.BY_NAME["kick-drift"](dt=10.0)
    assert scenario.end(-25, kick_drift) == -30
    assert scenario.end(25, pa.methods.Leapfrog(dt=10.0)) == pa.Scenario(scenario.system).end(25, kick_drift) == 25


def test_the_printout_is_a_universe_with_the_images_of_the_bodies_that_are_left():
    scenario = pickle.loads(pickle.dumps(read(FILE, "file")))
    assert scenario.system.names == ["star", "rock", "rock 2"]
    assert facts(read(scenario.printout(scenario.system), "again").system) == facts(scenario.system)
    scenario.system.remove("star")
    assert scenario.printout(scenario.system).splitlines()[:3] == [
        "2",
        "4.50e+11",
        " 1.2500e+11  0.0000e+00  0.0000e+00  3.5000e+04  7.0000e+24     rock.gif",
    ]


@inaccurate
@pytest.mark.parametrize("name", ["planets_T157788000_dt25000", "planets_T60000_dt25000", "3body_T4.294e9_dt2.147e9"])
def test_the_courses_own_output(name):
    """Two of the files were retyped, one with 2.50e11 for its radius and one without the first space of its rows."""
    universe, until, dt = name.replace("_T", " ").replace("_dt", " ").split()
    expected = sample(f"princeton/expected/{name}.txt").read_text().replace("2.50e11", "2.50e+11")
    done = CliRunner().invoke(app, ["run", str(sample(f"princeton/{universe}.txt")), "--until", until, "--dt", dt])
    assert done.stdout == expected if universe == "planets" else done.stdout.split() == expected.split()


def test_every_sample_loads():
    for path in sample("princeton").glob("*.txt"):
        assert len(pa.load(path).system) == int(path.read_text().split()[0])


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + FILE.replace("\n", " \r\n\r\n"),
        FILE.replace("\n", "\r").replace(" ", "\t"),
        FILE.replace("\n", " ", 1),
        FILE.replace(" ", ","),
        FILE.replace(" ", ", "),
        FILE.replace(" ", ";").replace(".", ",").replace(",gif", ".gif"),
        "Trois corps célestes\n# a comment\n" + FILE.replace("11\n", "11 # metres\nx y vx vy mass image\n", 1),
        FILE.replace("2.5e30", "2.5D+30").replace("-", "\N{MINUS SIGN}"),
        FILE + "1 2 3 4 5 uncounted.gif\nBy a student, 1,000 years ago.",
    ],
)
def test_files_as_people_save_them(text, tmp_path):
    (tmp_path / "universe").write_bytes(text.encode())
    assert facts(pa.load(tmp_path / "universe").system) == facts(read(FILE, "clean").system)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("3\n", "4\n", "line 5: the file ends after 3 of its 4 bodies"),
        ("3\n", "1e12\n", "line 1: the count is 1,000,000,000,000"),
        ("3\n", "2.5\n", "line 1: the count of bodies is 2.5"),
        ("4.5e+11\n", "", "line 2: the radius belongs here"),
        (" 7e24", "", "line 4: a body has 5 numbers and an image, and this line has 4 numbers"),
        (" 7e24", " 7e24 1", "line 4: .* has 6 numbers"),
        (" 7e24 rock.gif", " 7e24", "line 4: .* 5 numbers and no text"),
        ("3.5e4", "nan", "line 4: vy of body 2 is 'nan'"),
        ("3.5e4", "35,000", "line 4: .* decimals or thousands"),
        ("11\n", "11\nmass x y vx vy image\n", "line 3: x of body 1 of 3 is 'mass'"),
    ],
)
def test_a_fault_is_named_with_its_line(old, new, message):
    text = FILE.replace(old, new, 1)
    assert recognises(text)
    with pytest.raises(pa.InputError, match=message):
        read(text, "file")


@pytest.mark.parametrize("text", ["", "1\n1 0 0 0 0\n5", "x y vx vy mass image\n0 0 0 0 1 a.gif", "0 0 0 0 1 a.gif"])
def test_other_formats_are_left_alone(text):
    assert not recognises(text)


@given(st.lists(st.tuples(*[FINITE] * 5, st.sampled_from(["a.gif", "a 2.png", "é"])), max_size=5))
def test_every_float_reads_back_and_names_never_clash(rows):
    system = read(f"{len(rows)}\n1\n" + "".join(" ".join(map(str, row)) + "\n" for row in rows), "made").system
    assert [(*body.position, *body.velocity, body.mass) for body in system] == [row[:5] for row in rows]
    assert math.isclose(system.G, 6.67e-11)


@settings(max_examples=200)
@given(damaged(FILE))
def test_any_damage_is_read_or_refused(text):
    assert recognises(text) in (True, False)
    assert read_or_refused(read, text)


@pytest.mark.parametrize("remark", ["# mass x y vx vy name", "# G = 39.47", "# units = au yr Msun"])
def test_a_remark_that_contradicts_the_format_is_refused(remark, tmp_path):
    (path := tmp_path / "universe").write_text(FILE.replace("11\n", f"11\n{remark}\n", 1))
    with pytest.raises(pa.InputError, match=r"line 3: .* princeton format"):
        pa.load(path)
    path.write_text(f"# SI units, G = 6.67 x 10^-11\n{FILE}{remark}")
    assert facts(pa.load(path).system) == facts(read(FILE, "clean").system)
