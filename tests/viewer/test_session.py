"""A live run over its socket."""

import threading
import time

import numpy as np
import pytest
from pages import attached, watched

import periapse as pa
from periapse.formats import toml


def same(a, b):
    return np.array_equal(a.ids, b.ids) and np.array_equal(a.state_vector(), b.state_vector())


@pytest.mark.parametrize(("name", "options"), [("pythagorean", {}), ("sandbox", {"n": 200}), ("plummer", {"n": 600})])
def test_pacing_and_looking_change_no_bit(name, options):
    with watched(pa.load(name, **options)) as (viewer, client):
        client.send("watch", selected=1, trail=2.0)
        client.send("twin", on=True)
        for factor in (0.3, 4, None, 1):
            client.send("speed", factor=factor)
            client.until(test=lambda frame: frame["factor"] == factor)  # noqa: B023
            time.sleep(0.03)
        client.seek(client.pause()["clock"] / 3)
        client.send("step")
        client.send("play", on=True)
        client.until(test=lambda frame: frame["playing"])
        client.pause()
        system = viewer.scenario.system
    assert system.time > 0
    assert same(system, pa.simulate(pa.load(name, **options), system.time, times=[]).final)


def test_a_page_that_stalls_gets_no_queue_and_the_run_goes_on():
    with watched(pa.load("figure-eight")) as (viewer, client):
        client.until(test=lambda frame: frame["clock"] > 0)
        while client.receive()["type"] != "frame":
            pass
        before = viewer.scenario.system.time
        with pytest.raises(TimeoutError):
            client.receive(0.5)
        assert viewer.scenario.system.time > before


def test_closing_the_page_stops_the_computing_and_a_new_one_goes_on():
    with pa.load("sandbox", n=200).view(browser=False, block=False) as viewer:
        with attached(viewer) as client:
            client.send("speed", factor=None)
            client.until(test=lambda frame: frame["clock"] > 0.2)
        time.sleep(0.3)
        left_at, used = viewer.scenario.system.time, time.process_time()
        time.sleep(0.5)
        assert (viewer.scenario.system.time, time.process_time() - used < 0.2) == (left_at, True)
        with attached(viewer) as client:
            stage, frame = client.until("stage"), client.until()
            assert frame["clock"] * stage["pace"] >= left_at * (1 - 1e-12)
            assert frame["bodies"]["cast"]["count"] == len(frame["bodies"]["positions"]) / 2


def test_a_step_is_one_step_and_frames_are_the_engines_state():
    with watched(pa.load("figure-eight"), method="rk4", dt=0.25) as (_, client):
        client.pause()
        client.seek(0.0)
        client.send("step")
        stage, frame = client.latest["stage"], client.until(test=lambda frame: frame["clock"] > 0)
    expected = pa.simulate(pa.load("figure-eight"), steps=1, method="rk4", dt=0.25).final
    assert frame["clock"] * stage["pace"] == pytest.approx(0.25, rel=1e-14)
    assert np.allclose(frame["bodies"]["positions"] * stage["length"], expected.positions.ravel(), atol=2e-7)


def test_a_run_that_fails_says_why_and_can_be_mended():
    with watched(pa.System([1, 1], [[-1, 0], [1, 0]], names=["Io", "Europa"])) as (viewer, client):
        client.send("speed", factor=8)
        error = client.until("status", lambda status: status["error"])["error"]
        assert '"Io" and "Europa" are in the same place at t = 2.22144' in error
        client.send("set", softening=0.1)
        client.send("restart")
        client.until(test=lambda frame: frame["playing"] and frame["clock"] * client.latest["stage"]["pace"] > 3)
        assert (client.latest["status"]["error"], viewer.scenario.system.softening) == (None, 0.1)


def test_an_error_in_a_users_function_reaches_the_page():
    def rule(a, b):
        raise ZeroDivisionError("my rule")

    with watched(pa.load("newtons-cradle"), collisions=rule) as (_, client):
        assert client.latest["status"]["error"] or client.until("status", lambda status: status["error"])
        assert client.latest["status"]["error"] == "ZeroDivisionError: my rule"


def test_an_event_that_stops_the_run_pauses_it_there():
    events = [pa.events.Approach(0.8, action="stop")]
    with watched(pa.load("figure-eight"), events=events) as (viewer, client):
        client.send("watch", trail=1.0)
        client.until(test=lambda frame: not frame["playing"])
        stop = pa.simulate(pa.load("figure-eight"), events=events).final
        assert (viewer.scenario.system.time, client.latest["status"]["log"][0]["kind"]) == (stop.time, "approach")
        client.send("play", on=True)
        client.until(test=lambda frame: frame["clock"] * client.latest["stage"]["pace"] > stop.time + 0.01)


def test_a_refused_change_changes_nothing():
    with watched(pa.load("newtons-cradle")) as (viewer, client):
        client.pause()
        before = viewer.scenario
        for message, words in [
            ({"type": "edit", "id": 0, "mass": 2, "position": [99, None, None]}, "outside the box"),
            ({"type": "delete", "id": 77}, "There is no body 77"),
            ({"type": "set", "G": 1, "method": "magic"}, 'There is no method "magic"'),
            ({"type": "open", "scene": "../pyproject.toml"}, "There is no scene"),
            ({"type": "undo"}, "nothing to undo"),
        ]:
            client.send(**message)
            assert words in client.until("notice")["text"]
        assert toml.write(viewer.scenario) == toml.write(before)


def test_undo_brings_back_what_a_restart_or_another_scene_replaced():
    with watched(pa.load("figure-eight")) as (viewer, client):
        client.until(test=lambda frame: frame["clock"] > 0)
        client.send("delete", id=0)
        client.pause()
        before = toml.write(viewer.scenario)
        for message, count in (({"type": "restart"}, 9), ({"type": "open", "scene": "newtons-cradle"}, 10)):
            client.send(**message)
            client.until(test=lambda frame: len(frame["bodies"]["positions"]) == count)  # noqa: B023
            client.pause()
            client.send("restart")
            client.send("undo")
            client.until(test=lambda frame: len(frame["bodies"]["positions"]) == 6)
            assert toml.write(viewer.scenario) == before


def test_the_download_goes_on_as_the_page_would():
    with watched(pa.load("sandbox", n=100)) as (viewer, client):
        client.until(test=lambda frame: frame["clock"] > 0.1)
        client.pause()
        client.send("delete", id=5)
        client.send("set", G=0.7, restitution=0.5)
        client.send("download")
        file = toml.read(client.until("file")["content"].tobytes().decode(), "download")
        start = client.latest["frame"]["clock"]
        client.send("play", on=True)
        client.until(test=lambda frame: frame["clock"] > start + 0.3)
        client.pause()
        live = viewer.scenario.system
    assert file.settings["until"] == pytest.approx(file.system.time + 8)
    assert np.array_equal(pa.simulate(file, live.time).final.state_vector(), live.state_vector())


def test_closing_leaves_no_thread_and_the_input_as_it_was():
    system = pa.load("figure-eight").system
    with watched(system) as (viewer, client):
        client.send("delete", id=0)
        client.pause()
    assert (len(system), len(viewer.scenario.system)) == (3, 2)
    assert not [thread for thread in threading.enumerate() if thread.name in ("periapse engine", "periapse server")]


def test_a_change_waits_for_the_moment_that_was_sought():
    with watched(pa.load("figure-eight"), method="rk4", dt=1e-4) as (viewer, client):
        client.send("speed", factor=None)
        client.until(test=lambda frame: frame["clock"] > 5)
        clock = 0.9 * client.pause()["clock"]
        client.seek(0.0)
        client.send("seek", clock=clock)
        client.send("set", G=2.0)
        client.until("status", lambda status: status["settings"]["G"] == 2)
        assert viewer.scenario.system.time == pytest.approx(clock * client.latest["stage"]["pace"], rel=1e-12)
        client.send("restart")
        client.until(test=lambda frame: frame["clock"] == 0)
        client.send("undo")
        client.until(test=lambda frame: frame["clock"] > 0)
        assert (viewer.scenario.system.G, viewer.scenario.system.time > 0) == (2, True)


def test_where_nothing_pulls_the_greatest_speed_is_still_finite():
    with watched(pa.System([1, 1], [[0, 0], [1, 0]], [[0, 0], [0, 1]], G=0)) as (_, client):
        client.send("speed", factor=None)
        client.until(test=lambda frame: frame["factor"] is None)
        assert 20 < [client.until()["clock"] for _ in range(20)][-1] < 1e5


@pytest.mark.parametrize(
    "settings", [{"until": "5"}, {"until": np.inf}, {"steps": -3}, {"every": -3}, {"port": 70_000}]
)
def test_bad_settings_are_refused_before_anything_starts(settings):
    with pytest.raises(pa.InputError, match=next(iter(settings))):
        pa.System([1]).view(browser=False, block=False, **settings)
    assert "periapse engine" not in [thread.name for thread in threading.enumerate()]


def test_settings_may_name_bodies_by_their_handles():
    system = pa.load("figure-eight").system
    A, B = system["A"], system["B"]
    settings = {"forces": [pa.forces.Drag({A: 0.1})], "events": [pa.events.Approach(1, [A, B])]}
    with watched(system, collisions=pa.Bounce(absorbers=[B]), **settings) as (viewer, _):
        assert viewer.scenario.settings["forces"] == [pa.forces.Drag({0: 0.1})]
