import io
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import periapse as pa
from periapse import scenes
from periapse.formats import toml

FILE = """
G = 1

[run]
until = 1
collisions = { kind = "bounce", restitution = 0.5, absorbers = ["star"] }

[[bodies]]
name = "star"
mass = 1
radius = 0.1

[[bodies]]
position = [1, 0]
velocity = [0, 1]
"""


def facts(system):
    arrays = (system.masses, system.radii, system.positions, system.velocities, system.pinned)
    groups = {name: rows.tolist() for name, rows in system.groups.items()}
    return (
        [array.tobytes() for array in arrays],
        system.names,
        groups,
        system.G,
        system.units,
        system.softening,
        system.time,
        system.dim,
    )


def test_a_typed_file_gives_the_circle(tmp_path, monkeypatch):
    (tmp_path / "orbit.txt").write_bytes(b"\xef\xbb\xbf" + FILE.replace("\n", "\r\n").encode())
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(FILE.encode())))
    for source in (tmp_path / "orbit.txt", "-"):
        scenario = pa.load(source)
        assert scenario.settings["collisions"] == pa.Bounce(0.5, ["star"])
        assert np.allclose(pa.simulate(scenario).final.positions[1], [np.cos(1), np.sin(1)], rtol=0, atol=1e-14)


@pytest.mark.parametrize("name", scenes.BY_NAME)
def test_every_scene_comes_back_whole(name):
    scenario = pa.load(name, **{"n": 200} if scenes.defaults(name).get("n", 0) > 200 else {})
    again = toml.read(toml.write(scenario), "file")
    assert (facts(again.system), again.settings) == (facts(scenario.system), scenario.settings)


@given(
    st.lists(st.text(min_size=1), unique=True, max_size=4),
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=4, max_size=4),
)
def test_any_name_and_any_number_come_back(names, numbers):
    system = pa.System(G=numbers[0], time=numbers[1], dim=2)
    for name in names:
        system.add(name, mass=numbers[2], position=numbers[:2], velocity=numbers[2:], pinned=len(name) == 1)
    assert facts(toml.read(toml.write(pa.Scenario(system)), "file").system) == facts(system)


def test_settings_that_are_objects_come_back_and_name_the_same_bodies():
    system = pa.System([1, 2, 3, 4], np.eye(4, 3), names=["gone", None, None, "c"])
    system.remove("gone")
    settings = {
        "method": pa.methods.Gauss(tolerance=1e-7),
        "gravity": pa.forces.Multipole(1e-4),
        "collisions": pa.Bounce(absorbers=[2], swept=False),
        "walls": pa.Box(-5, (5, 6, 7), 0.5),
        "events": [pa.events.Transit(3, 1, observer=(0, 1, 1), action="stop"), pa.events.Approach(hill_radii=2)],
    }
    again = toml.read(toml.write(pa.Scenario(system, settings)), "file").settings
    assert again == settings | {
        "method": "gauss",
        "tolerance": 1e-7,
        "collisions": pa.Bounce(absorbers=[1], swept=False),
        "events": [pa.events.Transit("c", 0, observer=[0, 1, 1], action="stop"), settings["events"][1]],
    }


def test_units_give_G_and_quantities_are_written_as_numbers_in_them():
    scenario = toml.read(FILE.replace("G = 1", 'units = "au yr Msun"'), "file")
    assert scenario.system.G == 39.47692640889763
    scenario.system.G = 2
    scenario.settings = {"until": "730.5 d", "forces": [pa.forces.Drag({"star": "1 1/d"})]}
    again = toml.read(toml.write(scenario), "file")
    assert (again.system.G, again.settings) == (2, {"until": 2, "forces": [pa.forces.Drag({"star": 365.25})]})


@pytest.mark.parametrize("units", ["SI", "au yr Msun", "kpc, kpc s/km, 1e10 Msun", "1.2345678912 au, 3 d, Mjup"])
@pytest.mark.parametrize("G", [0, 1 / 3, -2e-7])
def test_a_changed_G_comes_back_to_the_bit(units, G):
    system = pa.System([1], units=units)
    system.G = G
    assert facts(toml.read(toml.write(pa.Scenario(system)), "file").system) == facts(system)


def test_functions_are_left_out_and_the_file_says_so():
    events = [pa.events.When(lambda t, x, v: t), pa.events.Escape(3)]
    scenario = pa.Scenario(pa.System([1]), {"collisions": pa.Bounce(lambda speed: 1), "events": events})
    text = toml.write(scenario)
    assert toml.read(text, "file").settings == {"events": events[1:]}
    assert [note.split("`")[1] for note in toml.left_out(scenario) if f"# {note}" in text] == ["collisions", "events"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("mass = 1", "mas = 1", 'body 1: There is no key "mas". Did you mean "mass"'),
        ("until = 1", "untill = 1", r'\[run\]: There is no key "untill". Did you mean "until"'),
        ("G = 1", "dt = 1", r'"dt" belongs under \[run\]'),
        ("until = 1", "softening = 1", '"softening" belongs at the top'),
        ("mass = 1", 'mass = "1"', "body 1: mass is '1'"),
        ("mass = 1", "mass = nan", "body 1: mass is nan"),
        ("mass = 1", "mass = 1,5", r"not valid TOML.*line 10"),
        ("[0, 1]", "[0, 1, 0]", "body 2: This file is 2D"),
        ("[0, 1]", "[0, true]", "body 2: velocity holds True"),
        ("radius = 0.1", "radius = -1", "body 1: radius is -1"),
        ("position =", 'name = "star"\nposition =', 'body 2: Two bodies are named "star"'),
        ('"bounce"', '"bounc"', 'collisions: There is no kind "bounc"'),
        ('kind = "bounce",', "", "`kind` is missing"),
        ("restitution = 0.5", "restitution = 2", "collisions: restitution is 2"),
        ("restitution = 0.5", "e = 1", 'collisions: There is no key "e"'),
        ("until = 1", "walls = { low = 1 }", "walls: `high` is missing"),
        ("until = 1", 'events = ["escape"]', "Write events = "),
        ("until = 1", "gravity = true", "Write gravity = "),
        ("G = 1", 'units = "au yr"', "my.toml: units is"),
        ("G = 1", 'G = 1\nunits = "au yr Msun"', "G is 1, but in au yr Msun"),
        ("G = 1", "G = true", "G is True"),
        ("G = 1", "format = 2", "Upgrade periapse"),
        ("G = 1", "G = " + "[" * 10_000, "nested"),
        ("[[bodies]]", "[[body]]", 'Did you mean "bodies"'),
        ('name = "star"', 'group = "a//b"', "A group's name"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_with_its_place(old, new, words):
    began = time.process_time()
    with pytest.raises(pa.InputError, match=words):
        toml.read(FILE.replace(old, new), "my.toml")
    assert time.process_time() - began < 5


def test_a_group_must_be_listed_together():
    with pytest.raises(pa.InputError, match='between those of the group "A"'):
        pa.System([1, 1, 1]).regrouped(["A/disc", None, "A/halo"])
