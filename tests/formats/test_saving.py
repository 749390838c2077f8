import csv
import json

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support import planets

import periapse as pa
from periapse.engine.dataframe import to_dataframe
from periapse.formats import toml

FLOATS = st.floats(allow_nan=False, allow_infinity=False)
SIZES = st.floats(0, allow_infinity=False)
NAMES = st.text(min_size=1, max_size=5) | st.text("=+-@'\" \t\r\n#,;1", min_size=1, max_size=4)


@st.composite
def systems(draw):
    dim, units = draw(st.sampled_from([2, 3])), draw(st.sampled_from([None, "SI", "kpc, Myr, 1e10 Msun"]))
    system = pa.System(dim=dim, units=units, time=draw(FLOATS), softening=draw(SIZES))
    system.G = draw(st.just(system.G) | FLOATS)
    vectors = st.tuples(*[FLOATS] * dim)
    for name in draw(st.lists(st.none() | NAMES, max_size=4, unique=True)):
        place = {"position": draw(vectors), "velocity": draw(vectors)}
        system.add(name, mass=draw(FLOATS), radius=draw(SIZES), pinned=draw(st.booleans()), **place)
    return system.regrouped(draw(st.permutations([None, "=A/disc", "B ", "c,d"]))[: len(system)])


def everything(system):
    numbers = system.masses, system.state_vector(), system.radii, [system.G, system.time, system.softening]
    groups = {name: rows.tolist() for name, rows in system.groups.items()}
    return np.concatenate(numbers).tobytes(), system.names, system.pinned.tolist(), groups, system.dim, system.units


@pytest.mark.parametrize("suffix", [".csv", ".json"])
@given(systems())
@example(pa.System([-0.0], [[5e-324, -0.0]], radii=[-0.0], time=-0.0, names=["1"]))
@example(pa.System([1, 1], names=["007", "12"]))
@example(pa.System([1, 1], names=["#1", "a\n# b"]))
def test_every_bit_comes_back(tmp_path_factory, suffix, system):
    path = tmp_path_factory.getbasetemp() / f"system{suffix}"
    system.save(path)
    assert everything(pa.load(path).system) == everything(system)


@pytest.mark.parametrize("name", ["a.toml", "a.CSV", "a.json", "a.hdf5", "a.h5"])
def test_the_suffix_picks_the_writer_and_the_content_the_reader(tmp_path, name):
    planets().save(tmp_path / name)
    assert everything(pa.load((tmp_path / name).rename(tmp_path / "plain")).system) == everything(planets())


def test_other_programs_read_the_files_and_a_formula_stays_text(tmp_path):
    system = pa.System([1, 0.1], [[0, 0], [1 / 3, -2]], names=["=1+1", "Io"], G=2)
    system.save(tmp_path / "a.csv")
    system.save(tmp_path / "a.json")
    assert list(csv.reader((tmp_path / "a.csv").read_text().splitlines())) == [
        ["name", "mass", "x", "y", "vx", "vy", "G"],
        ["'=1+1", "1", "0", "0", "0", "0", "2"],
        ["Io", "0.1", "0.3333333333333333", "-2", "0", "0", "2"],
    ]
    body = {"name": "Io", "mass": 0.1, "position": [1 / 3, -2], "velocity": [0, 0]}
    assert json.loads((tmp_path / "a.json").read_text())["bodies"][1] == body


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(scenario):
        raise OSError(28, "No space left on device")

    (tmp_path / "a.toml").write_text("old")
    monkeypatch.setattr(toml, "left_out", full)
    with pytest.raises(pa.InputError, match="cannot be written: No space left"):
        planets().save(tmp_path / "a.toml")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.toml", "old")]


@pytest.mark.parametrize(("name", "message"), [("a.xlsx", "End it in one of .toml"), ("none/a.csv", "no folder")])
def test_a_path_that_will_not_do(tmp_path, name, message):
    with pytest.raises(pa.InputError, match=message):
        planets().save(tmp_path / name)


def test_a_dataframe_has_a_row_for_each_body_while_it_is_there(tmp_path):
    system = pa.System([1, 0], [[0, 0], [1, 0]], [[0, 0], [1, 0]], names=["still", None], G=0)
    run = pa.simulate(system, until=3, every=1, events=[pa.events.Escape(2.5, action="remove")])
    table = to_dataframe(run)
    assert list(table) == ["time", "id", "name", "mass", "radius", "x", "y", "vx", "vy"]
    np.testing.assert_allclose(
        table[["time", "id", "x"]], [[0, 0, 0], [0, 1, 1], [1, 0, 0], [1, 1, 2], [2, 0, 0], [3, 0, 0]]
    )
    table.to_csv(tmp_path / "run.csv")
    later = pa.load(tmp_path / "run.csv", G=table.attrs["G"], time=1).system
    assert everything(later) == everything(run.frame(1))


@pytest.mark.parametrize("suffix", ["csv", "json", "toml"])
@pytest.mark.parametrize("mark", ["JPL/HORIZONS", "$$SOE", "[run]", "[[bodies]]", "Target body name: Mars"])
def test_a_name_cannot_pass_for_another_format(mark, suffix, tmp_path):
    names = [mark, f"a\n{mark}\nb"]
    pa.System([1, 2], [[0, 0], [1, 0]], names=names).save(path := tmp_path / f"bodies.{suffix}")
    assert pa.load(path.rename(tmp_path / "bodies")).system.names == names
