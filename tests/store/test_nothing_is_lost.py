"""Kills, full disks, signals, other writers and damaged files."""

import errno
import os
import random
import shutil
import signal
import time

import h5py
import numpy as np
import pytest
from saved import crowd, python, rules, same_frames, same_run, stop_at
from support import head_on, planets

import periapse as pa
from periapse.formats.store import journal

KILLS = int(os.environ.get("PERIAPSE_KILLS", "12"))
PLAN = {"every": 0.01, **rules("gauss")}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.h5"


@pytest.fixture
def restless(monkeypatch):
    """Short turns of the loop, with a commit after each."""
    monkeypatch.setattr("periapse.engine.keeper.INTERVAL", 0)
    monkeypatch.setattr("periapse.engine.keeper._REST", 0)
    monkeypatch.setattr("periapse.engine.leg.BRIEF", 10_000_000)


@pytest.mark.long
@pytest.mark.usefixtures("restless")
def test_the_file_is_sound_in_the_middle_of_every_write(path, tmp_path_factory, monkeypatch):
    """Through the start, the closing and a resume, which is copied as a kill would leave it."""
    whole, write, copies = pa.simulate(crowd(), until=3, **PLAN), journal._write, []

    def torn(descriptor, data, offset):
        write(descriptor, data[: len(data) // 2 * bool(offset)], offset)  # The stamp is within one sector.
        if path.exists():
            copies.append(shutil.copytree(path.parent, tmp_path_factory.mktemp("copy"), dirs_exist_ok=True) / path.name)
        write(descriptor, data, offset)

    with monkeypatch.context() as patch:
        patch.setattr(journal, "_write", torn)
        pa.simulate(crowd(), until=0.05, save=path, **PLAN)
        pa.resume(path, 0.1)
    counts = []
    for copy in copies:
        same_frames(run := pa.open_run(copy), whole)
        counts.append(len(run))
    assert counts == sorted(counts)
    assert (counts[0], counts[-1], len(copies) > 50) == (1, 11, True)
    for copy in copies[::25]:
        same_run(pa.resume(copy, 3), whole)
        assert os.listdir(copy.parent) == [copy.name]
    copies[-1].with_name("run.h5.journal").unlink()
    with pytest.raises(pa.InputError, match=r"not with the run\.h5\.journal"):
        pa.open_run(copies[-1])


KILLER = """
import os, signal, sys, time
import periapse as pa
from periapse.engine import keeper, leg, resuming
from saved import crowd, rules

keeper.INTERVAL, keeper._REST, leg.BRIEF = 0.01, 0, 10_000_000
path, plan = sys.argv[1], {"every": 0.01, "threads": 1, **rules("gauss")}

def work():
    if not os.path.exists(path):
        pa.simulate(crowd(), until=2, save=path, **plan)
    pa.resume(path)
    for until in (4, 6):
        if pa.open_run(path).final.time < until:
            pa.resume(path, until)

work(), os.remove(path)
began = time.monotonic()
work(), os.remove(path)
span = time.monotonic() - began
for line in sys.stdin:
    if not (child := os.fork()):
        work(), os._exit(0)
    time.sleep(float(line) * span)
    os.kill(child, signal.SIGKILL)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


@pytest.mark.long
def test_kills_at_random_moments_lose_no_frame(path):
    """Each kill falls on what the last one left. Set PERIAPSE_KILLS for more of them."""
    whole, chance, kills, frames = pa.simulate(crowd(), until=6, **PLAN), random.Random(7), 0, 0
    with python(KILLER, path, stdin=-1) as killer:
        while kills < KILLS:
            print(chance.uniform(0, 0.5), file=killer.stdin, flush=True)
            status = killer.stdout.readline()
            assert status in ("-9\n", "0\n"), killer.communicate()
            kills += status == "-9\n"
            if frames or path.exists():
                same_frames(run := pa.open_run(path), whole)
                assert len(run) >= max(frames, 1)
                frames = len(run)
            if frames and (frames == len(whole) or kills == KILLS or chance.random() < 0.2):
                same_run(pa.resume(path, 6), whole)
                assert os.listdir(path.parent) == [path.name]
                with h5py.File(path) as file:
                    np.testing.assert_array_equal(file["positions"], whole.positions)
                path.unlink()
                frames = 0


@pytest.mark.parametrize("limit", [300_000, 1_000_000])
def test_a_full_disk_leaves_a_run_that_resumes(limit, path):
    resource = pytest.importorskip("resource")
    plan = {"until": 60, "every": 0.005}
    whole, usual = pa.simulate(planets(), **plan), resource.getrlimit(resource.RLIMIT_FSIZE)
    pa.simulate(planets(), until=1, save=path.with_name("warm.h5"))
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, usual[1]))
    try:
        with pytest.raises(pa.SaveError, match="Make room, and resume it") as caught:
            pa.simulate(planets(), save=path, **plan)
        with pytest.raises(pa.SaveError):
            pa.resume(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert len(caught.value.run) > 1
    same_frames(caught.value.run, whole)
    same_run(pa.resume(path), whole)


def test_a_disk_that_fills_at_any_write_of_a_resume_spares_the_finished_run(path, monkeypatch):
    whole, write = pa.simulate(planets(), until=2, every=0.01), os.pwrite
    pa.simulate(planets(), until=1, every=0.01, save=path)
    original = path.read_bytes()
    for allowed in range(0, 40, 6):
        left = iter(range(allowed))

        def filling(*arguments, left=left):
            if next(left, None) is None:
                raise OSError(errno.ENOSPC, "No space left on device")
            return write(*arguments)

        path.write_bytes(original)
        with monkeypatch.context() as patch:
            patch.setattr(os, "pwrite", filling)
            with pytest.raises(pa.SaveError, match="No space left"):
                pa.resume(path, 2)
        assert len(pa.open_run(path)) >= 101
        same_run(pa.resume(path, 2), whole)


ENDLESS = """
import signal, sys
from periapse.cli import main
from periapse.engine import keeper
keeper.INTERVAL = 0.05
signal.signal(signal.SIGINT, signal.SIG_IGN if sys.argv.pop() == "background" else signal.default_int_handler)
main()
"""


@pytest.mark.long
@pytest.mark.parametrize(("sent", "place"), [(signal.SIGTERM, "background"), (signal.SIGINT, "foreground")])
def test_a_live_run_can_be_read_but_not_written_and_a_signal_saves_it(sent, place, path):
    with python(ENDLESS, "run", "figure-eight", "--until", 1e9, "--every", 5, "--save", path, place) as child:
        try:
            while not path.exists():
                assert child.poll() is None, child.communicate()
                time.sleep(0.02)
            runs = [pa.open_run(path)]
            while len({len(run) for run in runs}) < 4:
                runs.append(pa.open_run(path))
                assert runs[0].frame(-1).time == 5 * (len(runs[0]) - 1)
            for second in (lambda: pa.resume(path), lambda: pa.simulate(planets(), 1, save=path, overwrite=True)):
                with pytest.raises(pa.InputError, match="is in use"):
                    second()
            child.send_signal(sent)
            _, said = child.communicate(timeout=20)
        finally:
            child.kill()
    assert (child.returncode, f"periapse resume {path}" in said) == (128 + sent, True)
    assert os.listdir(path.parent) == [path.name]
    end = pa.open_run(path).final.time + 12
    whole = pa.simulate(pa.load("figure-eight"), until=end, every=5)
    same_run(pa.resume(path, end), whole)
    same_frames(runs[-1], whole)


def test_a_file_is_replaced_only_when_asked_and_by_a_run_that_has_begun(path):
    first = pa.simulate(planets(), until=1, every=0.1, save=path)
    original = path.read_bytes()
    with pytest.raises(pa.InputError, match=r"exists already.*overwrite=True or --force"):
        pa.simulate(planets(), until=2, save=path)
    wrong = pa.events.When(lambda t, x, v: "no number")
    for fault in ({"every": -1}, {"times": [5]}, {"until": 1e300}, {"progress": 3}, {"events": [wrong]}):
        for target in (path, path.with_name("other.h5")):
            with pytest.raises(pa.InputError):
                pa.simulate(planets(), **{"until": 2} | fault, save=target, overwrite=True)
    assert (path.read_bytes(), os.listdir(path.parent)) == (original, [path.name])
    with pytest.raises(KeyboardInterrupt):
        pa.simulate(head_on(), until=2, save=path, overwrite=True, progress=stop_at(1))
    assert pa.open_run(path).names == ["left", "right"]
    same_run(first, pa.simulate(planets(), until=1, every=0.1))


@pytest.mark.parametrize(("save", "message"), [("", "Give the path"), (3, "Give the path"), (".", "not a plain file")])
def test_a_place_that_is_no_file_is_refused(save, message, path):
    with pytest.raises(pa.InputError, match=message):
        pa.simulate(planets(), until=1, save=save)
    with pytest.raises(pa.InputError, match="folder that exists"):
        pa.simulate(planets(), until=1, save=path / "run.h5")


def edited(change):
    def edit(path):
        with h5py.File(path, "r+") as file:
            change(file)

    return edit


def vast(name, shape):
    def change(file):
        del file[name]
        file.create_dataset(name, shape, float, chunks=True)

    return edited(change)


def foreign(path):
    with h5py.File(path, "w") as file:
        file["positions"] = np.zeros(3)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.unlink(), "There is no file"),
        (lambda path: path.write_bytes(b""), "not a run that periapse saved"),
        (foreign, "not a run that periapse saved"),
        (lambda path: os.truncate(path, path.stat().st_size - 1), "cut short"),
        (lambda path: os.truncate(path, 100), "is damaged"),
        (edited(lambda file: file.attrs.modify("version", 2)), "format 2.*Upgrade"),
        (vast("positions", (11, 10**12, 3)), "is damaged: /positions has the shape"),
        (vast("start/masses", (10**12,)), "is damaged: /start/masses has the shape"),
        (edited(lambda file: file["final/positions"].write_direct(np.ones((4, 3)))), "checksum"),
    ],
)
def test_a_spoilt_file_is_refused_at_once(spoil, message, path):
    pa.simulate(planets(), until=1, every=0.1, save=path)
    spoil(path)
    began = time.monotonic()
    for use in (pa.open_run, pa.resume):
        with pytest.raises(pa.InputError, match=message):
            use(path)
    assert time.monotonic() - began < 1


def test_damaged_events_are_not_believed(path):
    pa.simulate(crowd(), until=1, save=path, **PLAN)
    with h5py.File(path, "r+") as file:
        file["events"][0] = file["events"][1]
    with pytest.raises(pa.InputError, match="/events does not match"):
        len(pa.open_run(path).events)


def test_damage_to_the_methods_memory_stops_a_resume_and_spares_the_frames(path):
    pa.simulate(planets(), until=1, every=0.1, save=path)
    with h5py.File(path, "r+") as file:
        file["restart/leg/stepper/now.numbers"][0] += 1
    with pytest.raises(pa.InputError, match=r"now\.numbers does not match its checksum"):
        pa.resume(path, 2)
    same_run(pa.open_run(path), pa.simulate(planets(), until=1, every=0.1))


def test_leave_to_overwrite_is_for_one_file_and_keeps_its_mode(path):
    other = path.with_name("other.h5")
    for each in (path, other):
        pa.simulate(planets(), 3, every=1, save=each)
    path.chmod(0o600)
    simulation = pa.Simulation(planets(), every=1, save=path, overwrite=True)
    simulation.advance(1)
    for each in (path, other):
        with pytest.raises(pa.InputError, match="exists already"):
            simulation.run(2, save=each)
    assert (len(pa.open_run(path)), len(pa.open_run(other)), path.stat().st_mode & 0o777) == (2, 4, 0o600)


def test_a_run_whose_file_is_moved_stops_and_spares_the_journal_of_its_successor(path):
    moved, journal = path.with_name("moved.h5"), path.with_name(f"{path.name}.journal")

    def move(_):
        if not moved.exists():
            path.rename(moved)
            path.write_text("another run")
            journal.write_text("and its journal")

    with pytest.raises(pa.SaveError, match="moved or deleted"):
        pa.simulate(planets(), 3, every=1, save=path, progress=move)
    assert journal.read_text() == "and its journal"
    same_run(pa.resume(moved), pa.simulate(planets(), 3, every=1))


def test_a_picture_never_replaces_a_run(tmp_path):
    run = pa.simulate(planets(), 3, every=1, save=tmp_path / "run.png")
    with pytest.raises(pa.InputError, match="holds a saved run"):
        run.plot(file=tmp_path / "run.png")
