import io
import math
import time

import hypothesis
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import facts, read_or_refused
from support import close

import periapse as pa
from periapse import scenes
from periapse.formats import toml
from periapse.formats.toml import schema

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
STATE = "position = [1, 0]\nvelocity = [0, 1]"
ORBITS = """
units = "au yr Msun"
G = "6.6743e-11 m3/(kg s2)"
softening = "0 km"
time = "365.25 d"

[run]
until = "100 yr"
dt = "3.6525 d"
times = [2, "1 kyr"]
method = "wisdom-holman"
tolerance = 1e-9
events = [{ kind = "escape", distance = "1.495978707e10 km" }]

[[bodies]]
name = "Sun"
mass = 1

[[bodies]]
name = "planet"
mass = "0.001 Msun"
position = ["1.495978707e8 km", 0, 0]

[[bodies]]
primary = "planet"
orbit = { q = "0.01 au", e = 0.5, inclination = "30 deg" }
"""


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
        ("position =", "pos =", 'body 2: There is no key "pos". Did you mean "position"'),
        ("until = 1", 'method = "leapfrg"', r'\[run\]: There is no method "leapfrg". Did you mean "leapfrog"'),
        ("until = 1", "steps = 1.5", r"\[run\]: steps is 1.5. Give a whole number, such as 2"),
        ("until = 1", "dt = -1", r"\[run\]: dt is -1"),
        ("until = 1", "threads = 0", r"\[run\]: threads is 0"),
        ("until = 1", 'every = "stp"', r'\[run\]: .* Did you mean "step"'),
        ("until = 1", 'gravity = "drect"', 'gravity: .* Did you mean "direct"'),
        ("until = 1", 'events = [{ kind = "pericentre", body = "sta" }]', 'events: .* Did you mean "star"'),
        ("until = 1", 'forces = [{ kind = "drag", rate = { sta = 1 } }]', 'forces: .* Did you mean "star"'),
        ('["star"]', '["sta"]', 'collisions: .* Did you mean "star"'),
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
        ("G = 1", "a." * 100_000 + "a = 1", "nested"),
        ("G = 1", "[" + '"a".' * 100_000 + "a]", "nested"),
        ("until = 1", "every = " + "[" * 100 + "]" * 100, "nested"),
        ("until = 1", "overwrite = true", "may not ask to overwrite"),
        ("mass = 1", 'mass = "1 Msun"', "body 1: mass is '1 Msun', but the file has no units"),
        (STATE, "orbit = { a = 1, inclinaton = 0 }", 'body 2: There is no element "inclinaton". Did you mean "incl'),
        (STATE, "orbit = { a = true }", "body 2: The orbit's a is True"),
        (STATE, "orbit = { a = [1] }", "body 2: The orbit's a is"),
        (STATE, "orbit = 1", "body 2: orbit is not written as it should be"),
        (STATE, "a = 1", '"a" belongs inside `orbit`'),
        (STATE, 'orbit = { a = 1, primary = "star" }', "belongs beside `orbit`"),
        (STATE, 'orbit = { a = 1 }\nprimary = "stra"', 'Did you mean "star"'),
        (STATE, "orbit = { a = 1 }\nprimary = 1.5", "primary is 1.5"),
        (STATE, 'orbit = { a = 1 }\nprimary = "b"\n[[bodies]]\nname = "b"', "List a primary before"),
        ("velocity = [0, 1]", "orbit = { a = 1 }", "body 2: An orbit settles the position"),
        ("G = 1\n\n[run]\nuntil = 1", 'units = "SI"\n[run]\nuntil = "1 km"', r"\[run\]: until is 1.0 km"),
        ("[[bodies]]", "[[body]]", 'Did you mean "bodies"'),
        ('name = "star"', 'group = "a//b"', "A group's name"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_with_its_place(old, new, words):
    began = time.process_time()
    with pytest.raises(pa.InputError, match=words):
        toml.read(FILE.replace(old, new), "my.toml")
    assert time.process_time() - began < (5 if "units" in new else 1)


def test_orbits_and_quantities():
    scenario = toml.read(ORBITS, "file")
    system, settings, speed = scenario.system, scenario.settings, math.sqrt(39.47692640889763e-3 * 1.5 / 0.01)
    close(system.positions, [[0, 0, 0], [1, 0, 0], [1.01, 0, 0]], 1e-15)
    close(system.velocities[2], [0, speed * math.sqrt(3) / 2, speed / 2], 1e-14)
    close([system.time, settings["until"], settings["dt"], *settings["times"]], [1, 100, 0.01, 2, 1000], 1e-12)
    close(settings["events"][0].distance, 100, 1e-12)
    assert toml.read(toml.write(scenario), "file").settings == settings
    centred = toml.read("centred = true" + ORBITS, "file").system
    close(centred.positions[0], [-0.001 / 1.001, 0, 0], 1e-16)


def test_the_sign_of_zero_and_the_rule_of_whole_steps_come_back():
    scenario = pa.Scenario(pa.System([-0.0], radii=[-0.0]), whole_steps=True)
    again = toml.read(toml.write(scenario), "file")
    assert (facts(again.system), again.whole_steps) == (facts(scenario.system), True)


@pytest.mark.parametrize(
    "path", ["../run.h5", "/tmp/run.h5", "a/../../run.h5", "C:run.h5", "..\\run.h5", "setup.py", "out/run.h5", ""]
)
def test_a_file_cannot_save_outside_the_working_folder(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "out").symlink_to(tmp_path.parent)
    with pytest.raises(pa.InputError, match="inside the working folder"):
        toml.read(FILE.replace("until = 1", f"save = '{path}'"), "file")


def test_where_to_save_comes_back_but_never_leave_to_overwrite(tmp_path):
    inside = pa.Scenario(pa.System([1]), {"save": "runs/first.h5", "overwrite": True})
    assert toml.read(toml.write(inside), "file").settings == {"save": "runs/first.h5"}
    outside = pa.Scenario(pa.System([1]), {"save": tmp_path / "run.h5"})
    assert toml.read(toml.write(outside), "file").settings == {}
    assert toml.left_out(outside)[0].startswith("`save` is left out")


_KEYS = [key for keys in schema.KEYS.values() for key in keys] + [*schema.ELEMENTS, "kind", "body", "rate", "low"]
_VALUES = st.recursive(
    st.sampled_from(["0", "-1", "0.5", "1e308", "true", "2030-01-01", '"1 au"', '"2 deg"', '"Sun"', '"drag"', '""']),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.tuples(st.sampled_from(_KEYS), inner).map(lambda pair: "{{ {} = {} }}".format(*pair))
    ),
    max_leaves=4,
)


@hypothesis.settings(max_examples=200)
@given(st.sampled_from([FILE, ORBITS]), st.integers(0, 30), st.sampled_from(_KEYS), _VALUES)
def test_any_value_under_any_key_is_read_or_refused(text, place, key, value):
    lines = [line for line in text.splitlines() if not line.startswith(f"{key} =")]
    lines.insert(place, f"{key} = {value}")
    assert read_or_refused(toml.read, "\n".join(lines))


def test_a_group_must_be_listed_together():
    with pytest.raises(pa.InputError, match='between those of the group "A"'):
        pa.System([1, 1, 1]).regrouped(["A/disc", None, "A/halo"])
