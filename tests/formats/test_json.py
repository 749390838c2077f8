import json
import time

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import periapse as pa
from periapse.formats.json import read, recognises

SUN = {"name": "Sun", "mass": 2, "position": [0, 0.5], "velocity": [0, -1]}
MOON = {"name": "Moon", "mass": 0.1, "position": [3, 4.5], "velocity": [5, 6]}
ROWS = [["Sun", 2, 0, 0.5, 0, -1], ["Moon", 0.1, 3, 4.5, 5, 6]]


def rows(document, **options):
    text = document if isinstance(document, str) else json.dumps(document)
    assert recognises(text)
    return [[body.name, body.mass, *body.position, *body.velocity] for body in read(text, "f.json", **options).system]


@pytest.mark.parametrize(
    "document",
    [
        [SUN, MOON],
        {"time": 0, "bodies": [SUN, MOON], "report": {"warnings": []}},
        {"tmax": 5, "initial_values": [SUN | {"color": [1, 1, 0, 1]}, MOON]},
        {"simulation": {"particles": [SUN, MOON]}},
        {body["name"]: {key: body[key] for key in ("mass", "position", "velocity")} for body in (SUN, MOON)},
        {"names": ["Sun", "Moon"], "masses": [2, 0.1], "positions": [[0, 0.5], [3, 4.5]], "v": [[0, -1], [5, 6]]},
        [dict(zip(("Name", "M", "X", "Y", "v0x", "v0y"), row, strict=True)) for row in ROWS],
        [{"name": n, "m": m, "pos": {"y": y, "x": x}, "vel": {"x": u, "y": v}} for n, m, x, y, u, v in ROWS],
        [SUN, {"name": "Moon", "mass": "0.1", "relative_to": "Sun", "relative_position": [3, 4], "velocity": [5, 7]}],
        pd.DataFrame(ROWS, columns=["name", "mass", "x", "y", "vx", "vy"]).to_json(),
        pd.DataFrame([row[1:] for row in ROWS], ["Sun", "Moon"], ["mass", "x", "y", "vx", "vy"]).to_json(),
        {"camera": {"position": [0, 0, 9]}, "settings": {"dt": 0.1, "time": 50}, "bodies": [SUN, MOON]},
        f"```json\n// two bodies\n{json.dumps([SUN, MOON])}\n```",
    ],
)
def test_the_shapes_that_people_write(document):
    assert rows(document, G=1) == ROWS


def test_bare_lists_need_their_columns():
    with pytest.raises(pa.InputError, match=r"each body has 6 values.*--columns"):
        rows(ROWS, G=1)
    assert rows(ROWS, G=1, columns="name m x y vx vy") == ROWS


def test_G_and_units():
    with pytest.raises(pa.InputError, match="neither its units nor G"):
        rows([SUN])
    units = {"length": "km", "mass": "kg", "time": "s"}
    assert rows({"units": units, "bodies": [MOON]}, units="SI") == [["Moon", 0.1, 3000, 4500, 5000, 6000]]
    units = {"length": "m", "mass": "kg", "velocity": "km/s"}
    assert rows({"units": units, "bodies": [MOON]}, units="SI") == [["Moon", 0.1, 3, 4.5, 5000, 6000]]
    system = read(json.dumps({"settings": {"G": 2, "softening": 0.5, "time": 9}, "bodies": [SUN]}), "f.json").system
    assert (system.G, system.softening, system.time) == (2, 0.5, 0)
    with pytest.raises(pa.InputError, match=r'"settings.G": G is "2". But "G" gives 1'):
        rows({"G": 1, "settings": {"G": 2}, "bodies": [SUN]})
    keyed = {"mass_kg": 1, "position_km": [1, 2], "velocity (m/s)": [3, 4]}
    assert rows([keyed], units="SI") == [[None, 1, 1000, 2000, 3, 4]]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ('[{"mass": 1,\n}]', "line 2, column 1: this is not valid JSON"),
        ('[{"mass": 1, "mass": 2}]', '"mass" twice'),
        ({"steps": 3}, "no list of bodies"),
        ([], "no bodies"),
        ([SUN, 3], "body 2: it is a single value"),
        ({"stars": [SUN], "moons": [MOON]}, '"stars" and "moons" may each hold bodies'),
        ({"star": SUN, "planets": [MOON]}, '"star" may hold bodies too'),
        ({"bodies": [SUN], "particles": [MOON]}, '"particles" may hold bodies too'),
        ({"bodies": [SUN], "more": {"rows": ROWS}}, '"more" may hold bodies too'),
        ([SUN | {"moons": [MOON]}], 'body 1: "moons" may hold bodies too'),
        ({"bodies": [SUN], "mass_scale": 1e24}, '"mass_scale" may change what the numbers mean'),
        ({"bodies": [SUN], "settings": {"lengthUnit": "km"}}, '"settings.lengthUnit" may change'),
        ({"bodies": [SUN], "length_unit": "km"}, '"length_unit" may change'),
        ({"bodies": [SUN], "central_mass": 9}, '"central_mass" may change'),
        ({"bodies": [SUN], "units": {"length": "km"}}, 'units is "km". Give one length, one mass'),
        ({"m": [1, 2], "pos": [[0, 0]], "vel": [[0, 0]]}, '"m" has 2, "pos" has 1'),
        ([SUN, MOON | {"mass": None}], 'body 2: "mass" is empty'),
        ([SUN, MOON | {"mass": True}], 'body 2: "mass" is "true"'),
        ([SUN, MOON | {"mass": float("nan")}], 'body 2: "mass" is "NaN"'),
        ([SUN, MOON | {"position": [1, 2, 3, 4]}], 'body 2: "position" has 4 numbers'),
        ([SUN, MOON | {"position": [1, 2, 3], "velocity": [1, 2, 3]}], 'body 1: "position z" is empty'),
        ([SUN | {"name": "\ud800"}], "half a character"),
        ([SUN | {"parent": "Moon"}], '"parent" may change what the numbers mean'),
    ],
)
def test_a_fault_is_named_with_its_place(document, message):
    with pytest.raises(pa.InputError, match=message):
        rows(document, G=1)


@pytest.mark.parametrize("depth", [100, 10_000, 1_000_000])
@pytest.mark.parametrize(("opening", "closing"), ["[]", ('{"a":', "}")])
def test_deep_nesting_is_refused_at_once(tmp_path, depth, opening, closing):
    (tmp_path / "deep.json").write_text(opening * depth + "1" + closing * depth)
    began = time.process_time()
    with pytest.raises(pa.InputError, match="nested more than 32 deep"):
        pa.load(tmp_path / "deep.json")
    assert time.process_time() - began < 1


KEYS = st.sampled_from([*SUN, "bodies", "G", "units", "time", "x", "radius", "group", "pinned", "relative_to", "", "("])
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=150)
@given(st.dictionaries(KEYS, VALUES, max_size=2), st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_document_is_read_or_refused(top, body):
    try:
        assert len(read(json.dumps({"G": 1, "bodies": [SUN, MOON | body]} | top), "noise").system) <= 3
    except pa.InputError as error:
        assert str(error).startswith("noise")  # noqa: PT017
