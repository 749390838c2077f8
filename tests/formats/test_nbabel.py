import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import FINITE, damaged, facts, read_or_refused, sample
from support import close

import periapse as pa
from periapse.formats.nbabel import read, recognises

FILE = "-1 0.25 1.5 2 3 4 5 6\n-1 0.75 -1 -2 -3 -4 -5 -6.5\n"


@pytest.mark.parametrize("count", [16, 128])
def test_the_samples_are_in_standard_units(count):
    system = pa.load(sample(f"nbabel/input{count}")).system
    assert len(system) == count
    close(system.energy(), -0.25, 1e-12)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + FILE.replace("\n", "\r\n \r\n").replace(" ", "\t"),
        FILE.replace(" ", ","),
        FILE.replace(" ", ";").replace(".", ","),
        "Amas à deux étoiles\nID m x y z vx vy vz\n# a comment\n" + FILE.replace("0.25", "2.5D-1"),
    ],
)
def test_files_as_people_save_them(text, tmp_path):
    (tmp_path / "input").write_bytes(text.encode())
    assert facts(pa.load(tmp_path / "input").system) == facts(read(FILE, "clean").system)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (" -6.5", "", "line 2: a body has 8 numbers, and this line has 7"),
        ("0.75", "inf", "line 2: mass is 'inf'"),
        ("-1 0.75", "0.5 0.75", "line 2: id is 0.5"),
        ("1.5", "1,500", "line 1: .* decimals or thousands"),
        (FILE, "# nothing", "holds no numbers"),
    ],
)
def test_a_fault_is_named_with_its_line(old, new, message):
    with pytest.raises(pa.InputError, match=message):
        read(FILE.replace(old, new), "file")


@pytest.mark.parametrize("text", ["", FILE.replace("-1 0", "7 0"), "id x y z vx vy vz mass\n" + FILE])
def test_a_table_is_left_alone(text):
    assert not recognises(text)


@given(st.lists(st.tuples(*[FINITE] * 7), min_size=1, max_size=4), st.sampled_from(" ;,"))
def test_every_float_reads_back(rows, gap):
    system = read("".join(gap.join(map(str, (-1, *row))) + "\n" for row in rows), "made").system
    assert [(body.mass, *body.position, *body.velocity) for body in system] == rows


@settings(max_examples=200)
@given(damaged(FILE))
def test_any_damage_is_read_or_refused(text):
    assert recognises(text) in (True, False)
    assert read_or_refused(read, text)


@pytest.mark.parametrize(
    "remark",
    ["# id x y z vx vy vz m", "# Columns: id, x (au), y, z, vx, vy, vz, mass", "# units = SI", "G = 4.3e-3"],
)
def test_a_remark_that_contradicts_the_format_is_refused(remark, tmp_path):
    (path := tmp_path / "input").write_text(f"{remark}\n{FILE}")
    with pytest.raises(pa.InputError, match=r"line 1: .* nbabel format"):
        pa.load(path)
    assert pa.load(path, format="nbabel").system.masses.tolist() == [0.25, 0.75]


def test_the_table_that_a_remark_describes_can_be_read(tmp_path):
    (path := tmp_path / "input").write_text("# id x y z vx vy vz m\n" + FILE)
    assert pa.load(path, columns="-,x,y,z,vx,vy,vz,m", G=1).system.masses.tolist() == [6, -6.5]
