"""A resumed run is the unbroken one."""

import dataclasses
import json
import pickle
import zlib

import h5py
import numpy as np
import pytest
from saved import crowd, python, rules, same_frames, same_run, stop_at
from support import close, cloud, head_on, planets

import periapse as pa

pytestmark = pytest.mark.filterwarnings("ignore::periapse.AccuracyWarning")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.h5"


def test_every_method_resumes_to_the_same_bits_with_mergers_events_and_forces(method, path):
    whole = pa.simulate(crowd(), until=4, every=0.01, **rules(method))
    assert {"merger", "escape", "pericentre", "approach"} <= set(whole.report.events)
    merger, escape = (next(one.time for one in whole.events if one.kind == kind) for kind in ("merger", "escape"))
    pa.simulate(crowd(), until=0, every=0.01, save=path, **rules(method))
    for stop in sorted([0.07, 0.3, merger - 1e-5, merger + 1e-5, escape - 1e-5, escape + 1e-5, 3.14159]):
        assert pa.resume(path, stop).times[-1] == stop
    same_run(pa.resume(path, "4 yr"), whole)
    opened = pa.open_run(path)
    same_run(opened, whole)
    np.testing.assert_array_equal(opened.energy(), whole.energy())


def test_another_process_resumes(path):
    pa.simulate(crowd(), until=1.234, every=0.01, save=path, **rules("gauss"))
    child = python("import sys, periapse; periapse.resume(sys.argv[1], 4)", path)
    assert child.communicate() == ("", "")
    same_run(pa.open_run(path), pa.simulate(crowd(), until=4, every=0.01, **rules("gauss")))


@pytest.mark.parametrize(
    "plan",
    [
        {"until": 900},
        {"until": -900, "every": 0.3},
        {"steps": 40_000, "every": "step"},
        {"steps": 40_000, "every": 0.7},
        {"times": np.linspace(0.5, 900, 3000)},
        {"until": 900, "times": [1, 2, 800]},
        {"until": 40_000, "method": "leapfrog", "dt": 0.01},
    ],
    ids=lambda plan: " ".join(plan),
)
def test_an_interrupted_run_goes_on_to_its_own_end_with_its_own_frames(plan, path, monkeypatch):
    monkeypatch.setattr("periapse.engine.recorder.DEFAULT_FRAMES", 600)
    monkeypatch.setattr("periapse.engine.leg.BRIEF", 400_000)
    whole = pa.simulate(planets(), **plan)
    with pytest.raises(KeyboardInterrupt) as caught:
        pa.simulate(planets(), save=path, progress=stop_at(0.2), **plan)
    assert 0 < caught.value.run.report.steps < whole.report.steps
    with pytest.raises(ZeroDivisionError):
        pa.resume(path, progress=stop_at(0.5, ZeroDivisionError))
    assert caught.value.run.report.steps < pa.open_run(path).report.steps < whole.report.steps
    same_run(pa.resume(path), whole)
    before = path.read_bytes()
    same_run(pa.resume(path), whole)
    assert path.read_bytes() == before


def test_thinned_frames_keep_their_removals(path, monkeypatch):
    monkeypatch.setattr("periapse.engine.recorder.DEFAULT_FRAMES", 64)
    pa.simulate(crowd(), until=2.5, save=path, **rules("leapfrog"))
    early = pa.open_run(path)
    same_run(pa.resume(path, 9), pa.simulate(crowd(), until=9, **rules("leapfrog")))
    with pytest.raises(pa.InputError, match="thinned its frames"):
        early.frame(3)


@pytest.mark.parametrize(
    ("system", "settings"),
    [
        (lambda: cloud(600, softening=0.05), {"gravity": pa.forces.Multipole(1e-2), "method": "leapfrog"}),
        (
            lambda: cloud(40, dim=2, radii=0.05),
            {"collisions": pa.Bounce(0.9, most_logged=25), "walls": pa.Box(-4, 4), "method": "leapfrog", "dt": 0.01},
        ),
        (planets, {"method": "wisdom-holman", "events": [pa.events.Transit("inner", observer=[1, 1, 0])]}),
        (planets, {"forces": [pa.forces.Relativity(c=100), pa.forces.Drag({"dust": 0.01})]}),
        (pa.System, {}),
    ],
    ids=["multipole", "bounces", "map", "forces", "empty"],
)
def test_other_rules_resume(system, settings, path):
    pa.simulate(system(), until=3.33, every=0.25, save=path, **settings)
    pa.resume(path, 5, **settings)
    same_run(pa.resume(path, 8, threads=1), pa.simulate(system(), until=8, every=0.25, **settings))


def test_a_run_that_forgets_its_start_resumes(path, monkeypatch):
    monkeypatch.setattr("periapse.engine.leg._LARGE", 2)
    pa.simulate(crowd(), until=1.001, every=0.5, save=path, **rules("leapfrog"))
    same_run(pa.resume(path, 4), pa.simulate(crowd(), until=4, every=0.5, **rules("leapfrog")))


def test_a_run_that_an_event_stopped_goes_on_only_to_a_new_end(path):
    stop = {"events": [pa.events.Pericentre("inner", action="stop")], "every": 0.5}
    first = pa.simulate(planets(), until=50, save=path, **stop)
    assert pa.resume(path).final.time == pa.resume(path, 50).final.time == first.final.time < 50
    with pytest.raises(pa.InputError, match="method"):
        pa.resume(path, method="rk4", dt=1)
    assert [one.time for one in pa.resume(path, 60).events] == [first.final.time, pa.open_run(path).final.time]


@pytest.mark.parametrize("every", [0.5, None])
def test_a_short_sitting_leaves_the_run_its_end(path, monkeypatch, every):
    monkeypatch.setattr("periapse.engine.leg.BRIEF", 400_000)
    with pytest.raises(KeyboardInterrupt) as caught:
        pa.simulate(planets(), 3000, every=every, save=path, progress=stop_at(0.2))
    assert caught.value.run.final.time < pa.resume(path, steps=5).final.time < pa.resume(path, 2500).final.time == 2500
    same_run(pa.resume(path), pa.simulate(planets(), 3000, every=every))


def test_later_times_must_lie_ahead(path):
    pa.simulate(planets(), 3, times=[1, 2], save=path)
    with pytest.raises(pa.InputError, match=r"times has 2\.5, which the run has passed"):
        pa.resume(path, times=[2.5, 4])
    assert pa.resume(path, times=[1, 2, 3, 4]).times.tolist() == [1, 2, 3, 4]


def test_a_simulation_keeps_to_its_file_and_its_times_through_a_pickle_and_a_change_of_folder(path, monkeypatch):
    settings = {"times": [1, 2, 3, 4], "events": [pa.events.Approach(0.8)]}
    monkeypatch.chdir(path.parent)
    simulation = pa.Simulation(pa.load("figure-eight").system, save=path.name, **settings)
    simulation.advance(2.7)
    monkeypatch.chdir(path.parent.parent)
    pickle.loads(pickle.dumps(simulation)).advance(4)
    same_run(pa.open_run(path), pa.simulate(pa.load("figure-eight").system, **settings))


def test_many_sittings_do_not_fill_the_file_with_old_states(path):
    simulation, sizes = (
        pa.Simulation(pa.load("asteroid-belt", n=1000), method="wisdom-holman", every=1e9, save=path),
        [],
    )
    for k in range(1, 31):
        simulation.advance(k / 4)
        sizes.append(path.stat().st_size)
    assert sizes[-1] < 1.5 * sizes[2]


def spring(t, x, v):
    return -0.01 * x


def crossing(t, x, v):
    return x[1, 1]


def test_code_is_asked_for_by_name_and_the_rest_cannot_change(path):
    code = {"forces": [pa.forces.Plummer(mass=0.1, scale=2), pa.forces.Custom(spring)]}
    code |= {"events": [pa.events.When(crossing)], "collisions": lambda a, b: None}
    first = pa.simulate(planets(), until=4, every=0.5, save=path, **code)
    np.testing.assert_array_equal(pa.open_run(path).energy(), first.energy())
    with pytest.raises(pa.InputError, match=r'"spring" in `forces` and "<lambda>" in `collisions` and "crossing"'):
        pa.resume(path, 9)
    for change in ({"forces": code["forces"][:1]}, {"method": "rk4"}, {"dt": 0.1}, {"walls": pa.Box(-9, 9)}):
        with pytest.raises(pa.InputError, match=f"`{next(iter(change))}` is not what"):
            pa.resume(path, 9, **code | change)
    for change, message in (({"every": 1}, "every=0.5"), ({"until": 2}, "cannot go back"), ({"untill": 9}, "untill")):
        with pytest.raises(pa.InputError, match=message):
            pa.resume(path, **{"until": 9} | code | change)
    with pytest.raises(pa.InputError, match='"spring", which is Python code'):
        pa.simulate(pa.load(path), until=9, collisions="none", events=[])
    pa.resume(path, 6, **code)
    run = pa.resume(path, 9, **code | {"forces": code["forces"][1:]})
    same_run(run, pa.simulate(planets(), until=9, every=0.5, **code))


@dataclasses.dataclass(frozen=True)
class Halo(pa.forces.Plummer):
    pass


def test_a_users_class_is_not_built_from_a_file(path):
    forces = [Halo(mass=0.1, scale=2)]
    pa.simulate(planets(), until=4, every=0.5, forces=forces, save=path)
    for use in (lambda: pa.open_run(path).energy(), lambda: pa.resume(path, 9), lambda: pa.load(path)):
        with pytest.raises(pa.InputError, match="Halo"):
            use()
    same_run(pa.resume(path, 9, forces=forces), pa.simulate(planets(), until=9, every=0.5, forces=forces))


def rewrite(path, record, change):
    """As another version would have written it."""
    with h5py.File(path, "r+") as file:
        tree = json.loads(file[record]["json"][()])
        change(tree)
        text = json.dumps(tree).encode()
        del file[record]["json"]
        file[record].create_dataset("json", data=np.bytes_(text)).attrs["crc32"] = zlib.crc32(text)


@pytest.mark.parametrize(
    ("record", "change"),
    [
        ("state", lambda tree: tree.update(periapse="0.0.1")),
        ("restart", lambda tree: tree["leg"]["stepper"].pop("next_h")),
        ("restart", lambda tree: tree["leg"]["stepper"].update(series=tree["leg"]["books"]["boost"])),
    ],
    ids=["version", "fields", "shapes"],
)
def test_another_versions_run_goes_on_from_the_visible_state_and_says_so(record, change, path):
    whole = pa.simulate(crowd(), until=4, every=0.1, **rules("gauss"))
    first = pa.simulate(crowd(), until=1.75, every=0.1, save=path, **rules("gauss"))
    rewrite(path, record, change)
    with pytest.warns(pa.AccuracyWarning, match=r"restarted from the positions and velocities at t = 1\.75"):
        pa.resume(path, 3)
    run = pa.resume(path, 4)
    np.testing.assert_array_equal(run.times, whole.times)
    close(run.positions, whole.positions, 1e-11)
    assert (run.report.events, len(run.report.warnings)) == (whole.report.events, 1)
    assert run.report.steps > first.report.steps


def test_a_simulation_adds_each_move_to_its_file(path):
    simulation = pa.Simulation(crowd(), every=0.01, save=path, overwrite=True, **rules("gauss"))
    simulation.advance(0.555)
    simulation.step(3)
    twin = pickle.loads(pickle.dumps(simulation))
    with pytest.raises(KeyboardInterrupt) as caught:
        pa.resume(path, 1, progress=stop_at(0))
    with pytest.raises(pa.InputError, match="has been changed"):
        twin.advance(2)
    whole = pa.simulate(crowd(), until=4, every=0.01, **rules("gauss"))
    simulation = caught.value.simulation
    same_run(simulation.run(4), whole)
    assert len(simulation.events) == len(whole.events)
    with simulation.edit() as system:
        system.rename("dust", "grit")
    with pytest.raises(pa.InputError, match="Go on in a new file"):
        simulation.advance(5)
    same_run(pa.open_run(path), whole)
    later = simulation.run(8, save=path.with_name("later.h5"))
    names = [one.bodies[0] for one in pa.open_run(later.file).events if one.kind == "pericentre"]
    assert (later.times[0], names[0], names[-1]) == (4, "dust", "grit")
    with simulation.edit(save=path.with_name("last.h5")):
        pass
    simulation.advance(9)
    assert pa.open_run(path.with_name("last.h5")).times[[0, -1]].tolist() == [8, 9]


def test_an_error_leaves_the_run_so_far(path):
    with pytest.raises(pa.CoincidentBodies) as unsaved:
        pa.simulate(head_on(), until=3, every=0.1)
    with pytest.raises(pa.CoincidentBodies) as saved:
        pa.simulate(head_on(), until=3, every=0.1, save=path)
    same_run(saved.value.run, unsaved.value.run)
    with pytest.raises(pa.CoincidentBodies, match=r"2\.2214"):
        pa.resume(path)
    same_frames(pa.open_run(path), unsaved.value.run)
    assert len(pa.open_run(path)) == 24
