"""An opened run, the layout of its file, and the commands."""

import json
import pickle
import shutil
import tracemalloc
from pathlib import Path

import h5py
import numpy as np
import pytest
from pages import attached
from saved import crowd, python, rules, same_run
from support import close, cloud, planets
from typer.testing import CliRunner

import periapse as pa
from periapse.cli import app
from periapse.engine.lazy import Lazy
from periapse.formats.store.journal import Overlay
from periapse.formats.store.rules import _CLASSES, _fields

VERSION_1 = Path(__file__).with_name("version-1.h5")
"""`crowd()` under `rules("gauss")` to t = 2.5, with every=0.25. Never write it again."""


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    path, plan = tmp_path_factory.mktemp("saved") / "run.h5", {"until": 4, "every": 0.05, **rules("gauss")}
    pa.simulate(crowd(), save=path, **plan)
    return pa.open_run(path), pa.simulate(crowd(), **plan)


@pytest.mark.parametrize(
    "use",
    [
        lambda run: run.energy(),
        lambda run: run.angular_momentum(),
        lambda run: list(run.changes().values()),
        lambda run: run.orbit(["dust", "b"]).e,
        lambda run: run.rotating("Sol ☉", "a").thinned(9).positions,
        lambda run: run.thinned(30).thinned(7).masses,
        lambda run: run.in_memory().radii,
        lambda run: [*run.frame(-1).masses, *run.frame(3).state_vector(), *run.groups["all"]],
        lambda run: run.lagrangian_radii(),
        lambda run: run.to_dataframe()[["time", "id", "mass", "vz"]].to_numpy(),
        lambda run: (2 * run.positions - run.velocities).max(axis=0) + run.positions.mean(),
        lambda run: [x.sum() for x in run.positions],
        lambda run: pickle.loads(pickle.dumps(run)).kinetic_energy(),
        lambda run: [one.time for one in pickle.loads(pickle.dumps(run)).events],
    ],
)
def test_an_opened_run_does_what_one_in_memory_does(use, both, monkeypatch):
    monkeypatch.setattr("periapse.engine.census._MOST_IN_A_STRETCH", 100)
    np.testing.assert_array_equal(*map(use, both))


def test_a_lazy_array_is_indexed_as_numpys_is(monkeypatch):
    monkeypatch.setattr("periapse.engine.lazy._BLOCK", 40)
    array, s = np.arange(120.0).reshape(10, 4, 3), np.s_
    lazy, mask = Lazy(array.shape, lambda first, end: array[first:end].copy()), np.arange(10) % 3 == 0
    keys = [3, -1, s[:], s[::-1], s[8:1:-3], s[5:5], s[2, 1], s[2, 1, 0], s[:, 1], s[..., 0], s[..., [1, 2], :], ()]
    keys += [[7, 2, 2], mask, s[mask, 1], s[[1, 2], [0, 3]], s[:, [0, 1], [1, 2]], s[None], s[:, None, 1], ..., []]
    keys += [array > 50, s[..., 1, 2, 0], s[:, [0, 1], None, [1, 2]], s[np.int64(4), :, 1], s[..., array[0] > 5]]
    for key in keys:
        np.testing.assert_array_equal(lazy[key], array[key], strict=True, err_msg=str(key))
    for key in (10, -11, [0, 10], s[0, 4], 1.5):
        with pytest.raises(IndexError):
            lazy[key]
    with pytest.raises(ValueError, match="cannot be changed"):
        lazy += 1


def test_plain_h5py_reads_the_documented_layout(both):
    opened, run = both
    with h5py.File(opened.file) as file:
        assert (file.attrs["version"], file.attrs["units"], file.attrs["G"]) == (1, b"au yr Msun", run.final.G)
        for name in ("times", "positions", "velocities"):
            np.testing.assert_array_equal(file[name], getattr(run, name))
        assert [name.decode() or None for name in file["start/names"]] == run.names
        np.testing.assert_array_equal(file["final/masses"], run.final.masses)
        assert file["events"]["time"].tolist() == [one.time for one in run.events]
        assert json.loads(file["report/json"][()])["energy_error"] == run.report.energy_error
        assert json.loads(file["settings/json"][()])["rules"]["collisions"] == {"kind": "merge", "swept": True}


@pytest.mark.filterwarnings("ignore:The method restarted")
def test_a_file_of_version_1_opens_and_resumes(tmp_path):
    run, whole = pa.open_run(VERSION_1), pa.simulate(crowd(), until=4, every=0.25, **rules("gauss"))
    assert (len(run), run.names, str(run.units), run.report.method) == (11, whole.names, "au yr Msun", "gauss")
    assert {"merger", "escape", "pericentre"} <= {one.kind for one in run.events}
    close(run.energy(), whole.energy()[:11], 1e-13)
    close(pa.simulate(pa.load(VERSION_1), until=4).final.positions, whole.final.positions, 1e-9)
    run = pa.resume(shutil.copy(VERSION_1, tmp_path), 4)
    close(run.positions, whole.positions, 1e-9)
    assert [(one.kind, one.bodies) for one in run.events] == [(one.kind, one.bodies) for one in whole.events]


def test_memory_and_reading_do_not_grow_with_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr("periapse.engine.keeper._MOST_EVENTS", 1000)
    peaks, read, readinto, plan = [], [], Overlay.readinto, {"every": 0.5, "events": [pa.events.Pericentre()]}
    monkeypatch.setattr(Overlay, "readinto", lambda file, into: read.append(len(into)) or readinto(file, into))
    pa.simulate(planets(), until=1, save=tmp_path / "warm.h5", **plan)
    for until in (25_000, 125_000):
        tracemalloc.start()
        pa.simulate(planets(), until=until, save=tmp_path / f"{until}.h5", **plan)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0] < 15e6
    read.clear()
    run = pa.open_run(tmp_path / "125000.h5")
    assert (run.frame(123_456).time, run.positions[-2].shape) == (61_728, (4, 3))
    assert sum(read) < 100_000 < 70e6 < run.file.stat().st_size
    assert len(run.events) == run.report.events["pericentre"] > 20_000


def test_large_frames_pass_through_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("periapse.formats.store.writer._MOST_IN_A_CHUNK", 20_000)
    system, plan = cloud(50_001, G=0), {"steps": 5, "every": "step", "method": "leapfrog", "dt": 0.1}
    same_run(pa.simulate(system, save=tmp_path / "run.h5", **plan), pa.simulate(system, **plan))


def command(line, status=0):
    done = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert done.exit_code == status, done.stderr
    return done


def test_the_commands_save_resume_describe_draw_and_replay(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command("run pythagorean --until 30 --save run.h5")
    assert "--force" in command("run pythagorean --until 30 --save run.h5", 2).stderr
    assert "--save" in command("run pythagorean --force", 2).stderr
    command("run pythagorean --until 30 --every 0.5 --save run.h5 --force")
    whole = command("run pythagorean --until 60 --format json").stdout
    assert command("resume run.h5 --until 60 --format json").stdout == whole
    assert {"finished", "121"} <= set(command("info run.h5").stdout.split())
    for line in ("plot run.h5 a.png", "plot run.h5 b.png --kind density", "view run.h5 --export c.html"):
        command(line)
    assert min(Path(name).stat().st_size for name in ("a.png", "b.png", "c.html")) > 5000
    assert "not a run that periapse saved" in command("plot a.png b.png", 2).stderr
    assert "replay cannot be changed" in command("view run.h5 --until 3", 2).stderr
    stages = []

    def wait(viewer, **_):
        with viewer, attached(viewer) as client:
            stages.append(client.until("stage"))

    monkeypatch.setattr("periapse.Viewer.wait", wait)
    command("view run.h5 --no-browser")
    assert len(stages[0]["reel"]["clocks"]) == 121


def test_looking_at_a_scenario_does_not_start_its_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("two.toml").write_text('[run]\nuntil = 1\nsave = "run.h5"\n[[bodies]]\nmass = 1\n')
    command("view two.toml --export page.html")
    assert not Path("run.h5").exists()
    command("run two.toml")
    assert len(pa.open_run("run.h5")) > 100


def test_a_run_that_is_not_saved_does_not_load_hdf5():
    code = "import sys, periapse as pa; pa.simulate(pa.load('figure-eight'), 1); print('h5py' in sys.modules)"
    assert python(code).communicate() == ("False\n", "")


RULES_OF_VERSION_1 = """
direct: precision
multipole: tolerance
nfw: bound mass centre scale
drag: bound rate quadratic primary rotation
migration: bound a_time e_time inclination_time primary
miyamoto-nagai: bound mass centre a b
oblateness: bound body j2 radius axis
plummer: bound mass centre scale
point-mass: bound mass centre
radiation: bound beta source c
relativity: bound c
bounce: restitution absorbers accrete swept most_logged
merge: swept
approach: action distance bodies hill_radii primary
escape: action distance bodies
pericentre: action body primary bodies
transit: action body primary bodies observer
gauss: dt tolerance
wisdom-holman: dt tolerance
leapfrog: dt
rk4: dt
kick-drift: dt
drift-kick: dt
euler: dt
paced leapfrog: dt radius bounces
paced wisdom-holman: dt tolerance
box: low high restitution
custom: function ids
when: action function direction bodies ids
"""


def test_the_names_of_rules_in_version_1_are_still_read():
    for kind, names in (line.split(": ") for line in RULES_OF_VERSION_1.strip().splitlines()):
        assert set(names.split()) <= set(_fields(_CLASSES[kind])), kind
