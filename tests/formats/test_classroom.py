import io
import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import close, inaccurate, same_bits

import periapse as pa
from periapse.formats.classroom import read, recognises

EXAMPLE = "2\n2.5 3.1 4.2 -2 4\n12.4\n0 0\n5 2\n20\n"
TIDY = "2\n2.5 3.1 4.2 -2 4\n12.4 0 0 5 2\n20\n"


def test_the_example_carries_its_own_rules():
    run = pa.simulate(read(EXAMPLE, "example"))
    close(run.final.positions, [[-32.35999589691463, 79.1851160354596], [99.08467659211989, 41.01106531543152]], 1e-12)
    assert (run.report.method, run.report.steps, run.final.time, run.final.G) == ("drift-kick", 20, 20, 1)


@pytest.mark.parametrize(
    "text",
    [
        " ".join(TIDY.split()),
        "\ufeff" + TIDY.replace("\n", "\r\n\r\n"),
        TIDY.replace("\n", "\r").replace(" ", "\t"),
        TIDY.replace(" ", ","),
        TIDY.replace(" ", ", "),
        TIDY.replace(" ", ";").replace(".", ","),
        TIDY.replace(".", ","),
        "2,,,,\n2.5,3.1,4.2,-2,4\n,,,,\n12.4,0,0,5,2\n20,,,,\n",
        "Exercise 3, two bodies\n\n2 # bodies\nMass X Y VX VY\n" + TIDY[2:],
        TIDY.replace("-", "\N{MINUS SIGN}").replace("12.4", "1.24D+1").replace("20", "2e1").replace(" ", "\xa0"),
    ],
)
def test_files_as_people_save_them(text, tmp_path):
    (tmp_path / "bodies.txt").write_bytes(text.encode())
    scenario, clean = pa.load(tmp_path / "bodies.txt"), read(TIDY, "clean")
    same_bits(scenario.system, clean.system)
    assert (scenario.system.masses.tolist(), scenario.settings) == ([2.5, 12.4], clean.settings)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no numbers"),
        (TIDY[:-3], "end before the number of steps"),
        ("2\n1 0 0 0 0\n1 1 0", "line 3: the numbers end before vx of body 2"),
        (TIDY + "7", "line 5: '7' comes after the number of steps"),
        (TIDY.replace("4.2", "nan"), "line 2: y of body 1 is 'nan'"),
        (TIDY.replace("4.2", "1e999"), "finite"),
        (TIDY.replace("12.4", "1_2"), "line 3: mass of body 2"),
        (TIDY.replace("20", "2.5"), "number of steps is 2.5"),
        (TIDY.replace("20", "-1"), "number of steps is -1"),
        ("1.5 1 0 0 0 0 1", "count of bodies is 1.5"),
        ("1000000000000 1 0 0 0 0 1", "calls for 5,000,000,000,002 numbers"),
        pytest.param("1e12\n" + "1 0 0 0 0\n" * 10**6, "line 1: the count is 1,000,000,000,000", id="large"),
        ("1\n1,000 0 0 0 0\n1", "decimals or thousands"),
        ("1\n1,5 0.5 0 0 0\n1", "decimals or thousands"),
        ("2\n1,5 0 0 0 0\n2 5 0 1\n10", "line 3: a body has 5 numbers, and this line has 4"),
        ("2\n1,000 0 0 0 0\n2 5 0 1\n10", "decimals or thousands"),
        ("2\n1 0 0 0\n1 5 0 0 1\n10", "line 2: a body has 5 numbers, and this line has 4"),
        ("N = 2\n" + TIDY[2:], "Line 1, 'N = 2', was taken as a title"),
        ("x y vx vy mass\n" + TIDY, "line 1"),
        ("a title\n2\nx y vx vy mass\n" + TIDY[2:], "is 'x'"),
    ],
)
def test_a_fault_is_named_with_its_line(text, message):
    with pytest.raises(pa.InputError, match=message):
        read(text, "bodies.txt")


@pytest.mark.parametrize(
    ("text", "ours"),
    [
        (TIDY[:-3], True),
        ("2 1 0 0 0 0\n1 1 0 0 0", True),
        ("1e12 1 0 0 0 0 1", True),
        ("1 0 0 0 0\n2 1 0 0 1\n", False),
        ("mass,x,y,vx,vy\n1,0,0,0,0\n2,1,0,0,1\n", False),
        ("m,px,py,ux,uy,r\n2,0,0,0,0,1\n2,1,0,0,1,1\n", False),
        ("2e30;0;0;0;0\n6e24;1,5e11;0;0;3e4\n1;0;0;0;0\n", False),
    ],
)
def test_a_broken_file_is_recognised_and_a_table_is_not(text, ours):
    assert recognises(text) is ours


def test_what_is_not_a_text_file(tmp_path):
    for path, message in (
        (tmp_path, "cannot be read"),
        (tmp_path / "none", "no file"),
    ):
        with pytest.raises(pa.InputError, match=message):
            pa.load(path)


@given(
    st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 5), max_size=5),
    st.text(" \t\n", min_size=1),
)
def test_every_float_and_any_whitespace_reads_back(rows, gap):
    system = read(gap.join(map(repr, [len(rows), *(value for row in rows for value in row), 3])), "made").system
    assert [(body.mass, *body.position, *body.velocity) for body in system] == rows


@given(st.text("0123456789.,;-+e# \nx", max_size=30))
def test_any_text_is_read_or_refused(text):
    try:
        assert read(text, "noise").settings["steps"] >= 0
    except pa.InputError as error:
        assert str(error).startswith("noise")  # noqa: PT017


@inaccurate
def test_only_bodies_that_are_together_when_forces_are_computed_stop_it():
    with pytest.raises(pa.CoincidentBodies, match=r'"body 1" and "body 2" .* t = 1, in step 1'):
        pa.simulate(read("2  1 -1 0 1 0  1 1 0 -1 0  5", "meeting"))
    parting = pa.simulate(read("2  1 0 0 1 0  1 0 0 -1 0  2", "together"))
    close(parting.final.positions[:, 0], [1.75, -1.75], 0)
    crossing = pa.simulate(read("2  1 -1 0 2 0  1 1 0 -2 0  2", "crossing"))
    close(crossing.final.positions[:, 0], [2.75, -2.75], 0)


def test_a_file_past_the_size_limit_is_refused(tmp_path):
    with (tmp_path / "huge.txt").open("wb") as file:
        file.write(TIDY.encode() + b"\n" * 2**16)
        file.truncate(2**26)
    with pytest.raises(pa.InputError, match="larger than 32 MB"):
        pa.load(tmp_path / "huge.txt")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2\n2.5e11\n0 0 0 0 2e10\n1.5e11 0 0 3e4 4.8690e+24\n", "line 4: .* laid out as a table"),
        ("2\n0.0\n1.0 0.0 0.0 0.0 0.0\n1.0 1.0 0.0 0.0 1.0", "line 4: .* laid out as a table"),
        ("2.0e+00 0 0 0 0 0\n1.0e-03 1 0 0 1 0\n", "line 1: .* count of bodies"),
        ("6,1,0,0,0,1,0,0.0\n" * 4, "line 4: .* number of steps"),
        ("G = 6.67e-11\n" + TIDY, "line 1: .* has G = 1"),
        (TIDY + "# Units: km, s, kg", "line 5: .* no units"),
        ("# x y vx vy mass\n" + TIDY, "line 1: .* columns mass x y vx vy"),
    ],
)
def test_a_file_that_speaks_of_another_format_needs_its_format_named(text, message, tmp_path):
    (path := tmp_path / "bodies.txt").write_text(text)
    with pytest.raises(pa.InputError, match=f"{message}.*--input-format"):
        pa.load(path)
    assert pa.load(path, format="classroom").system.G == 1


@pytest.mark.parametrize(
    "remark",
    [
        "G = 1",
        "# G = 1 here, where nature has G = 6.67e-11",
        "# units: au, Msun and yr/2pi",
        "# N, then mass x y vx vy, then steps",
        "# each body has a place x y and a velocity vx vy, which come after its mass",
        "From JPL/HORIZONS",
    ],
)
def test_remarks_that_agree_are_skipped(remark, tmp_path):
    (path := tmp_path / "bodies.txt").write_text(f"{remark}\n{TIDY}")
    same_bits(pa.load(path).system, read(TIDY, "clean").system)


def test_every_layout_of_lines_loads(monkeypatch):
    *words, last = TIDY.split()
    for gaps in itertools.product(" \n", repeat=len(words)):
        text = "".join(word + gap for word, gap in zip(words, gaps, strict=True)) + last
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        scenario = pa.load("-")
        assert (scenario.system.masses.tolist(), scenario.settings["steps"]) == ([2.5, 12.4], 20)


def test_a_count_above_a_header_starts_a_table(tmp_path):
    (path := tmp_path / "bodies.txt").write_text("2\nm x y z vx vy vz\n1 0 0 0 0 0 0\n3 1 2 3 4 5 6\n")
    system = pa.load(path, G=2).system
    assert (system.masses.tolist(), system.velocities[1].tolist()) == ([1, 3], [4, 5, 6])
