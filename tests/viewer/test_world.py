"""The live world without its thread: the timeline, edits, the twin and the forecast."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pages import unpack

import periapse as pa
from periapse.display.viewer import messages
from periapse.display.viewer.cast import HALO, SOLID, STAR, SUN, Cast
from periapse.display.viewer.focus import focus
from periapse.display.viewer.live import edits, forecast, history, telling, timeline
from periapse.display.viewer.live.actor import Actor
from periapse.display.viewer.live.world import World


def go(world, place, steps=50, trail=1.0):
    while world.place < place or world.twin_lags:
        world.go(place, steps, trail)


def seek(world, place):
    world.rewind(place, 1.0)
    go(world, place)


def change(world, message):
    world.edit(
        lambda simulation: edits.apply(message, simulation, world.stage, world.first_collisions),
        continues=message.continues,
    )


def state(world):
    system = world.simulation.system
    return system.time, system.ids.tolist(), system.state_vector().tobytes(), system.masses.tobytes()


def body(position, velocity=(0, 0, 0), radius=0.01, density=0.0):
    return messages.NewBody(position=position, velocity=velocity, radius=radius, density=density)


def small(name):
    return pa.load(name, **{} if name in ("pythagorean", "newtons-cradle") else {"n": 120})


@pytest.mark.parametrize("name", ["pythagorean", "newtons-cradle", "sandbox", "accretion", "plummer"])
def test_every_moment_comes_back_to_the_bit_across_an_edit(name):
    world, seen = World(small(name)), {}
    world.timeline.spacing = 0
    for place in np.linspace(0.1, 3, 12):
        go(world, place)
        if len(seen) == 6:
            change(world, messages.Delete(type="delete", id=int(world.simulation.system.ids[-1])))
        seen[place] = state(world)
    for place in np.random.default_rng(0).permutation(list(seen)):
        seek(world, place)
        assert state(world) == seen[place]
    seek(world, 0)
    go(world, 3, steps=7)
    assert state(world) == seen[3]


def test_undo_leaves_the_run_as_if_the_edits_had_never_been():
    world = World(small("sandbox"))
    go(world, 0.2505)
    spray = {"type": "spray", "body": body((0.5, 0, 0), density=1.0), "count": 20, "spread": 0.1, "orbiting": True}
    change(world, messages.Spray(**spray))
    go(world, 0.3)
    change(world, messages.Spray(**spray, continues=True))
    change(world, messages.Set(G=2.0, collisions="merge", method="leapfrog"))
    go(world, 0.4)
    world.undo()
    assert (world.place, world.simulation.G, len(world.simulation) > 135) == (0.3, 0.6, True)
    world.undo()
    assert (world.place, world.timeline.last, world.timeline.can_undo) == (0.2505, 0.2505, False)
    go(world, 1)
    assert state(world)[2] == pa.simulate(small("sandbox"), 1).final.state_vector().tobytes()


def test_the_log_holds_each_event_once_however_often_it_is_passed():
    scenario = pa.load("figure-eight")
    scenario.settings["events"] = [pa.events.Approach(1.0)]
    world = World(scenario)
    for place in (3, 1, 5, 0, 6):
        seek(world, place)
        world.read_log()
    clocks = [entry["clock"] for entry in world.history.fields()["log"]]
    expected = [record.time for record in pa.simulate(scenario, 6).events]
    assert len(expected) > 3
    assert np.allclose(world.stage.time(np.array(clocks)), expected, rtol=1e-14)


def test_the_twin_shows_chaos_and_leaves_the_run_alone():
    world = World(pa.load("chaotic-triple"))
    world.switch_twin(on=True)
    for place in (1, 60):
        go(world, place)
        world.measure()
    early, late = world.history.fields()["series"]["gap"]
    assert (5e-10 < early < 1e-8, late > 1e-2) == (True, True)
    assert state(world)[2] == pa.simulate(pa.load("chaotic-triple")).final.state_vector().tobytes()


def test_a_scenario_that_ends_in_the_past_plays_backward():
    scenario = pa.load("figure-eight")
    scenario.settings["until"] = -5
    world = World(scenario)
    go(world, 3)
    seek(world, 2)
    assert (world.clock > 0, state(world)[2]) == (True, pa.simulate(scenario, -2).final.state_vector().tobytes())


@given(st.lists(st.sampled_from(["mark", "mark", "edit", "undo"]), max_size=60), st.integers(1, 30))
def test_the_timeline_stays_within_its_memory_and_never_skips_an_edit(moves, share):
    snapshot = type("Snapshot", (), {"bytes": timeline.MOST_BYTES // share})
    line, made = timeline.Timeline(timeline.Mark(0, snapshot, None)), []
    for move in moves:
        if move == "undo":
            line.undo()
            made = [place for place in made if place < line.last]
        else:
            before = timeline.Mark(line.last + 1, snapshot, None) if move == "edit" else None
            line.add(timeline.Mark(line.last + 1, snapshot, None, move == "edit", before))
            made += [line.last] * (move == "edit")
        marks = line._marks
        assert len(marks) <= 2 or sum(mark.bytes for mark in marks) <= timeline.MOST_BYTES
        assert {place for place in made if place >= line.first} <= {mark.place for mark in marks if mark.edited}


def test_the_history_stays_small_and_spans_the_run():
    past = history.History()
    for k in range(20_000):
        past.measure(k / 60, 1e-9, 3, math.nan)
        past.log({"clock": k / 60, "kind": "merger" if k == 5 else "collision"})
    series, log = past.fields().values()
    assert (series["clocks"][0], series["clocks"][-1]) == (0, 19_999 / 60)
    assert 150 < len(series["clocks"]) <= 400
    assert np.diff(series["clocks"]).max() < 5
    assert (len(log) < 200, log[0]["kind"]) == (True, "merger")


def test_spray_circles_the_sun_and_nothing_overlaps():
    system = pa.System([1], [[3, 0]], [[0, 0.5]], radii=0.1)
    world = World(pa.Scenario(system))
    place = (*world.stage.places(np.array([4.0, 0])).tolist(),)
    change(world, messages.Spray(type="spray", body=body(place), count=200, spread=0.2, orbiting=True))
    after = world.simulation.system
    d, u = after.positions[1:] - [3, 0], after.velocities[1:] - [0, 0.5]
    assert len(d) > 100
    assert np.allclose(np.vecdot(u, u) * np.linalg.norm(d, axis=1), 1, rtol=1e-12)
    assert np.abs(np.vecdot(d, u)).max() < 1e-12
    gaps = np.linalg.norm(d[:, None] - d, axis=2) - after.radii[1:] - after.radii[1:, None]
    assert gaps[np.triu_indices(len(d), 1)].min() > 0


@pytest.mark.parametrize("name", ["figure-eight", "newtons-cradle", "sandbox"])
def test_any_method_can_be_chosen_without_a_step(name, method):
    world = World(small(name) if name != "figure-eight" else pa.load(name))
    change(world, messages.Set(method=method))
    go(world, 0.02)
    report = world.simulation.report
    assert edits.panel(world.simulation)["method"] == method
    assert report.method == method or report.reason.startswith(f"in place of {method}")
    assert world.simulation.report.energy_error < 1e-3


def test_the_sun_absorbs_again_when_particles_bounce_again():
    world = World(small("sandbox"))
    change(world, messages.Set(collisions="merge"))
    change(world, messages.Set(collisions="bounce"))
    change(world, messages.Set(restitution=0.25))
    assert world.simulation.rules.collisions == pa.Bounce(0.25, [0], accrete=False, swept=False)
    change(world, messages.Delete(type="delete", id=0))
    change(world, messages.Set(restitution=0.5))
    assert world.simulation.rules.collisions.absorbers == ()


def path(world, subject):
    packet = unpack(forecast.answer(forecast.Question.about(world.simulation, world.stage, subject, ())))
    clocks, places = (np.concatenate([trace[key] for trace in packet["traces"]]) for key in ("clocks", "positions"))
    return (
        packet,
        world.stage.time(clocks),
        world.stage.position((0, 0, 0)) + places.reshape(-1, 3)[:, : world.stage.dim] * world.stage.length,
    )


def test_the_forecast_of_few_bodies_is_the_future():
    world = World(pa.load("pythagorean"))
    go(world, 1)
    packet, times, x = path(world, 1)
    run = pa.simulate(pa.load("pythagorean"), times=np.maximum.accumulate(times))
    assert (packet["exact"], times[-1] > 3, world.place) == (True, True, 1)
    assert np.abs(x - run.positions[:, 1]).max() < 1e-6


@pytest.mark.parametrize(("name", "error"), [("sandbox", 0.1), ("disc-galaxy", 0.35)])
def test_the_forecast_in_a_crowd_is_near_the_future(name, error):
    world = World(pa.load(name, n=2000))
    world.source.settings["collisions"] = "none"
    thrown = body((0.7, 0, 0), (0, 0.35, 0))
    packet, times, x = path(world, thrown)
    early = times < 2 * world.stage.pace
    edits.add(thrown, world.source.system, world.stage)
    run = pa.simulate(world.source, times=times[early])
    miss, travel = (np.linalg.norm(x[early] - other, axis=1).max() for other in (run.positions[:, -1], x[0]))
    assert (packet["exact"], packet["aimed"], travel > 0.3 * world.stage.length) == (False, True, True)
    assert miss < error * travel


def test_the_forecast_in_a_crowd_feels_forces_that_read_velocities():
    system = pa.System([1], [[0, 0]])
    system.add_many(orbit=pa.Orbit(a=np.linspace(1, 2, 150), true_anomaly=np.arange(150.0)))
    forces = [pa.forces.Radiation({75: 0.3}, c=1e3), pa.forces.Drag({75: 0.01}, primary=9)]
    world = World(pa.Scenario(system, {"forces": forces}))
    packet, times, x = path(world, 75)
    run = pa.simulate(system, times=np.maximum.accumulate(times), forces=forces)
    assert (packet["exact"], len(times) > 5) == (False, True)
    assert np.abs(x - run.positions[:, 75]).max() < 1e-5


def test_framing_ignores_an_escaper_and_waits_for_a_body_that_will_return():
    def radius(speed):
        system = pa.System([1, 1, 1], [[-0.5, 0], [0.5, 0], [50, 0]], [[0, -0.7], [0, 0.7], [speed, 0]])
        return focus(system, 1, 1)[1]

    assert (radius(1), radius(0.1) > 30) == (0.5, True)


def test_framing_centres_on_a_sun_and_shows_the_inner_planets():
    for name, low, high in (("solar-system", 4.5, 6), ("trojans", 5, 7)):
        system = pa.load(name).system
        centre, radius = focus(system, 1, 1)
        assert (np.array_equal(centre, system["Sun"].position), low < radius < high) == (True, True)


def test_roles():
    def roles(name, **options):
        system = pa.load(name, **options).system
        return Cast(system).fields(system.radii, system.masses)["looks"][:, 3]

    assert roles("sandbox", n=300).tolist() == [SUN] + [SOLID] * 300
    assert roles("figure-eight").tolist() == [SOLID] * 3
    assert set(roles("disc-galaxy", n=2000)) == {STAR, HALO}


@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
def test_frames_are_the_same_in_any_units_and_anywhere(scale):
    def frame(system):
        world = World(pa.Scenario(system))
        go(world, world.place_of(2.0))
        packet = unpack(telling.frame(world, messages.Watch()))
        assert packet["bodies"]["positions"].dtype == np.float32
        return packet["bodies"]["positions"], packet["bodies"]["velocities"]

    usual = pa.load("chaotic-triple").system
    scaled = pa.System(
        usual.masses * scale**2, (usual.positions + 1e5) * scale, usual.velocities * scale**0.5, time=7 * scale**0.5
    )
    assert np.allclose(frame(scaled), frame(usual), atol=1e-5)


def test_an_interruption_at_an_edit_does_not_skip_it(monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    world = World(pa.load("figure-eight"))
    world.switch_twin(on=True)
    go(world, 1)
    change(world, messages.Delete(type="delete", id=0))
    go(world, 2)
    expected = state(world)
    seek(world, 0.5)
    real = Actor.go
    monkeypatch.setattr(
        Actor, "go", lambda actor, *given: (real if actor is world.main else interrupted)(actor, *given)
    )
    with pytest.raises(KeyboardInterrupt):
        world.go(2, 1000, 0)
    monkeypatch.undo()
    go(world, 2)
    assert state(world) == expected


@pytest.mark.parametrize("switched_in_the_past", [False, True])
def test_the_twin_is_the_same_after_a_seek(switched_in_the_past):
    world = World(pa.load("pythagorean"))
    world.timeline.spacing = 0
    go(world, 20 if switched_in_the_past else 5)
    seek(world, 5)
    world.switch_twin(on=True)
    go(world, 20)
    expected = world.twin.simulation.system.positions
    for place in (19, 2, 6):
        seek(world, place)
        assert (world.twin is None) == (place < 5)
        go(world, 20)
        assert np.array_equal(world.twin.simulation.system.positions, expected)


def test_a_twin_whose_function_raises_is_switched_off():
    calls = []

    def rule(a, b):
        calls.append(a)
        if len(calls) > 1:
            raise ValueError("only once")
        return pa.Merge()

    system = pa.System([1, 1], [[-1, 0], [1, 0]], radii=0.2)
    world = World(pa.Scenario(system, {"collisions": rule, "method": "leapfrog", "dt": 0.01}))
    world.switch_twin(on=True)
    go(world, 3, steps=1000)
    assert (world.has_twin, str(world.twin_failure), len(world.simulation)) == (False, "only once", 1)


def test_a_stroke_longer_than_the_timeline_can_be_undone(monkeypatch):
    monkeypatch.setattr(timeline, "MOST_MARKS", 8)
    world = World(pa.load("figure-eight"))
    go(world, 0.5)
    expected = state(world)
    for k in range(20):
        change(world, messages.Throw(type="throw", body=body((3 + k, 0, 0)), continues=k > 0))
        go(world, 0.51 + k / 100)
    world.undo()
    assert state(world) == expected


@pytest.mark.parametrize("seed", range(12))
def test_any_order_of_edits_seeks_and_undos_keeps_the_past(seed):
    """Against a model that remembers every state."""
    rng, world = np.random.default_rng(seed), World(pa.load("figure-eight"))
    seen, undone = {0.0: state(world)}, []
    for move in rng.choice(["play", "throw", "set", "seek", "undo", "twin"], 25):
        if move == "play":
            go(world, world.place + 0.25)
        elif move == "seek":
            seek(world, rng.choice(list(seen)))
        elif move == "twin":
            world.switch_twin(on=not world.has_twin)
        elif move == "undo" and undone:
            world.undo()
            seen = undone.pop()
        elif move in ("throw", "set") and world.place == max(seen):
            throw = messages.Throw(type="throw", body=body((*rng.uniform(3, 9, 2).tolist(), 0), density=1.0))
            undone.append(seen)
            change(world, throw if move == "throw" else messages.Set(G=rng.uniform(0.5, 2)))
            seen = seen | {world.place: state(world)}
        assert seen.setdefault(world.place, state(world)) == state(world)


def test_undoing_an_edit_in_the_past_brings_back_the_future():
    world = World(pa.load("figure-eight"))
    go(world, 2)
    change(world, messages.Delete(type="delete", id=0))
    go(world, 3)
    expected = state(world)
    seek(world, 1)
    change(world, messages.Edit(type="edit", id=1, name="Io"))
    assert world.timeline.last == 1
    world.undo()
    seek(world, world.timeline.last)
    assert state(world) == expected


def test_a_restart_keeps_what_was_set_up_before_anything_moved():
    world = World(pa.load("figure-eight"))
    change(world, messages.Delete(type="delete", id=0))
    go(world, 1)
    change(world, messages.Delete(type="delete", id=1))
    again = world.restarted().simulation.system
    assert (again.time, again.names) == (0, ["B", "C"])
