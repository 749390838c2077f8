import json
import os
import subprocess
import sys
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import h5py
import pytest
from support import same_bits
from typer.testing import CliRunner

import periapse as pa
from periapse.cli import app
from periapse.formats.store.claim import Claim

TABLE = "name,mass,x,y,vx,vy\nSun,1,0,0,0,0\nEarth,3e-6,1,0,0,6.28\n"


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.csv").write_text(TABLE)


def periapse(line, input=None):
    return CliRunner().invoke(app, line.split(), input=input, catch_exceptions=False)


def facts(line, input=None):
    return dict(row.split(None, 1) for row in periapse(f"info {line}", input).stdout.splitlines())


def test_a_scene_goes_through_every_format():
    chain = ["sun-earth-moon", "a.toml", "a.csv", "a.hdf5", "a.json"]
    said = [periapse(f"convert {source} {out}").stderr for source, out in pairwise(chain)]
    assert (said[0], said[3]) == ("", "")
    assert "settings are left out: until" in said[1]
    scene, copy = pa.load(chain[0]).system, pa.load(chain[-1]).system
    same_bits(scene, copy)
    assert (copy.names, copy.units, copy.G) == (scene.names, scene.units, scene.G)
    assert [facts(source)["format"] for source in chain] == ["scene", "TOML", "table", "GADGET HDF5", "JSON"]


def test_convert_replaces_a_file_only_by_force(tmp_path):
    refused = periapse("convert figure-eight mine.csv")
    assert (refused.exit_code, "--force" in refused.stderr, (tmp_path / "mine.csv").read_text()) == (2, True, TABLE)
    assert periapse("convert figure-eight mine.csv --force").stdout == "Wrote 3 bodies to mine.csv.\n"


def test_a_table_with_no_G_is_described_but_not_converted():
    assert (
        facts("mine.csv").items()
        >= {"bodies": "2 in 2D", "names": "Sun, Earth", "masses": "3e-06 to 1, in all 1"}.items()
    )
    assert facts("mine.csv")["G"].startswith("not stated")
    refused = periapse("convert mine.csv out.json")
    assert (refused.exit_code, "--G 1" in refused.stderr) == (2, True)
    assert facts("mine.csv --units cgs")["G"] == "6.6743e-08"


def test_the_options_reach_the_reader():
    line = "- --columns x,y,vx,vy,-,radius --density 2 --G 3 --input-format csv"
    assert facts(line, "0 0 0 0 7 1\n").items() >= {"G": "3", "masses": "6.28319, in all 6.28319"}.items()
    assert 'no format "xls"' in periapse("info mine.csv --input-format xls").stderr
    assert "only Horizons exports combine" in periapse("info mine.csv mine.csv").stderr


@pytest.mark.parametrize("format", ["csv", "json"])
def test_what_a_run_prints_reads_back(format):
    printed = periapse(f"run sun-earth-moon --until 0.1 --format {format}").stdout
    assert periapse("convert - next.json", printed).exit_code == 0
    final = pa.simulate(pa.load("sun-earth-moon"), until=0.1).final
    assert pa.load("next.json").system.state_vector().tolist() == final.state_vector().tolist()


def test_a_saved_run_is_a_source_and_is_not_saved_over():
    run = pa.simulate(pa.load("figure-eight"), until=1, save="run.h5")
    with pytest.raises(pa.InputError, match="is a saved run"):
        run.final.save("run.h5")
    assert periapse("convert run.h5 end.csv").exit_code == 0
    same_bits(pa.load("end.csv").system, run.final)
    assert "run" in facts("run.h5")["format"]
    with closing(Claim(Path("run.h5"), new=False)):
        assert "is in use" in periapse("convert end.csv run.h5 --force").stderr
    assert periapse("convert run.h5 run.h5 --force").exit_code == 0
    assert facts("run.h5")["format"] == "GADGET HDF5"


def test_foreign_files(tmp_path):
    with h5py.File("other.h5", "w") as file:
        file["numbers"] = range(1000)
    (tmp_path / "cut.h5").write_bytes((tmp_path / "other.h5").read_bytes()[:600])
    (tmp_path / "empty.h5").touch()
    for name in ("other.h5", "cut.h5", "empty.h5"):
        done = periapse(f"info {name}")
        assert (done.exit_code, name in done.stderr, "damaged" in done.stderr) == (2, True, True)


def test_slow_libraries_wait_until_they_are_needed():
    script = """import json, sys, periapse.cli, periapse as pa
slow = lambda: sorted({"numba", "pandas", "pyarrow", "h5py"} & set(sys.modules))
periapse.cli.app(["--help"], standalone_mode=False)
first = slow()
pa.load("figure-eight"), pa.load("-")
print(json.dumps([first, slow()]))"""
    done = subprocess.run([sys.executable, "-c", script], input=b"1  1 0 0 0 0  5", capture_output=True, check=True)
    assert json.loads(done.stdout.splitlines()[-1]) == [[], []]


def test_a_printed_name_stays_text_in_a_spreadsheet_and_printed_json_keeps_G():
    pa.System([1], [[0, 0]], names=["=1+1"], G=2).save("one.json")
    assert periapse("run one.json --until 1 --format csv").stdout.splitlines()[1].startswith("'=1+1,")
    assert json.loads(periapse("run one.json --until 1 --format json").stdout)["G"] == 2


@pytest.mark.parametrize("name", ["one.toml", "one.hdf5", "one.csv", "one.json", "run.h5"])
def test_units_do_not_replace_a_stated_G(name):
    system = pa.System([1], [[0, 0]], G=2)
    pa.simulate(system, until=1, save=name) if name == "run.h5" else system.save(name)
    refused = periapse(f"convert {name} out.json --units SI")
    assert (refused.exit_code, "G is 2, but in m s kg" in refused.stderr) == (2, True)
    assert periapse(f"convert {name} out.json --units SI --G 3").exit_code == 0
    assert facts("out.json").items() >= {"G": "3", "units": "m s kg"}.items()


@pytest.mark.parametrize(
    ("text", "G"),
    [
        ("[[bodies]]", "6.6743e-11"),
        ("G = 6.67e-11\n[[bodies]]", "6.67e-11"),
        ("G = 0\n[[bodies]]", "0"),
        ("G = 2\nunusual_G = true\n[[bodies]]", "2"),
        ("1  1 0 0 0 0  5", "6.6743e-11"),
    ],
)
def test_units_set_only_a_G_that_is_not_stated(text, G):
    assert facts("- --units SI", text)["G"] == G


def test_an_option_may_be_json():
    export = (
        "Target body name: Titan (606)\nCenter body name: Solar System Barycenter (0)\nOutput units : KM-S\n"
        "Output type : GEOMETRIC cartesian states\nReference frame : ICRF\nJDTDB, X, Y, Z, VX, VY, VZ\n"
        "$$SOE\n2460000.5, 1, 2, 3, 4, 5, 6\n$$EOE\n"
    )
    assert """--set 'masses={"Titan": MASS}'""" in periapse("info -", export).stderr
    assert facts('- --set masses={"Titan":"2e26g"}', export)["masses"].startswith("2e+23 kg")
    assert "not valid JSON" in periapse("info - --set masses={Titan:1}", export).stderr


def test_output_is_utf8_whatever_the_code_page():
    command = [sys.executable, "-m", "periapse", "info", "sun-earth-moon"]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True, check=True)
    assert "M☉" in done.stdout.decode()


def test_a_classroom_file_laid_out_as_a_table_loads_with_a_note():
    done = periapse("info -", "2 1 0 0 0 0\n1 1 0 0 1 20\n")
    assert (done.stdout.split()[1], done.stderr.startswith("note: ")) == ("classroom", True)


def test_info_gives_each_note_once():
    text = '{"author": "me", "bodies": [{"m": 1, "x": 0, "y": 0, "vx": 0, "vy": 0}], "tmax": 2}'
    assert periapse("info -", text).stderr.count("note:") == 1
