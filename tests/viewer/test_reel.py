"""What a replay is made of."""

import base64
import html
import re
import sys
import types

import numpy as np
import pytest
from pages import attached, unpack
from typer.testing import CliRunner

import periapse as pa
from periapse import scenes
from periapse.cli import app
from periapse.display.viewer import opening
from periapse.display.viewer.document import FOLDER


def packets_of(page):
    return [unpack(base64.b64decode(text)) for text in re.findall(r"data-packet>([^<]*)<", page)]


def exported(run, folder):
    viewer = run.view(export=folder / "page.html")
    return viewer, *packets_of((folder / "page.html").read_text(encoding="utf-8"))


def test_an_export_holds_the_runs_frames_and_mergers(tmp_path):
    run = pa.simulate(pa.load("accretion", n=300, dim=2), 3, every=0.01)
    _, stage, *chunks = exported(run, tmp_path)
    x, sizes = (
        np.concatenate([chunk[key] for chunk in chunks]).reshape(301, 301, -1) for key in ("positions", "sizes")
    )
    assert (len(chunks), len(stage["reel"]["log"])) == (2, len(run.events))
    assert np.allclose(x[..., :2] * stage["length"], run.positions, atol=3e-7, equal_nan=True)
    assert np.allclose(sizes[..., 1] * stage["mass"], run.masses, rtol=2e-7, atol=0, equal_nan=True)
    assert stage["reel"]["series"]["count"][-1] == len(run.final) < 301


def test_a_large_export_is_thinned_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "EXPORT_BYTES", 2**19)
    run = pa.simulate(pa.load("sandbox"), 0.1, every=0.001)
    viewer, stage, *chunks = exported(run, tmp_path)
    assert sum(chunk[key].nbytes for chunk in chunks for key in ("positions", "velocities")) <= 2**19
    assert re.fullmatch(r"It shows 6\d of the 101 frames and 2\d\d of the 1,001 bodies.", viewer.note)
    assert stage["reel"]["clocks"][-1] * stage["pace"] == pytest.approx(0.1)


@pytest.mark.parametrize("system", [pa.System(), pa.System([1]), pa.load("figure-eight").system], ids=len)
@pytest.mark.parametrize("until", [0, -1])
def test_runs_with_little_in_them(system, until, tmp_path):
    _, stage, _ = exported(pa.simulate(system, until), tmp_path)
    assert (np.diff(stage["reel"]["clocks"]) > 0).all()
    assert stage["reel"]["clocks"][-1] * stage["pace"] == pytest.approx(until)


def test_a_run_with_no_frames_is_refused():
    with pytest.raises(pa.InputError, match="no frames"):
        pa.simulate(pa.load("figure-eight"), times=[]).view()


def test_a_served_replay_gives_only_its_chunks():
    with pa.simulate(pa.load("figure-eight")).view(browser=False, block=False) as viewer, attached(viewer) as client:
        client.send("chunk", index=0)
        assert client.until("chunk")["index"] == 0
        for message in ({"type": "chunk", "index": 1}, {"type": "restart"}):
            client.send(**message)
            assert "This is a replay" in client.until("notice")["text"]


def test_in_a_notebook_a_replay_is_inline_and_needs_no_server(monkeypatch):
    shell = types.SimpleNamespace(kernel=object())
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell))
    viewer = pa.simulate(pa.load("figure-eight")).view()
    page = html.unescape(re.fullmatch(r'<iframe srcdoc="([^"]*)".*</iframe>', viewer._repr_html_())[1])
    assert (viewer.url, [packet["type"] for packet in packets_of(page)]) == (None, ["stage", "chunk"])
    with pa.System().view() as live:
        assert f'src="{live.url}"' in live._repr_html_()


def test_the_command_exports_a_failed_run_as_far_as_it_got(tmp_path):
    line = ["view", "-", "--method", "gauss", "--until", "3", "--export", str(tmp_path / "fall.html")]
    done = CliRunner().invoke(app, line, input="2  1 -1 0 0 0  1 1 0 0 0  1", catch_exceptions=False)
    stage, _ = packets_of((tmp_path / "fall.html").read_text(encoding="utf-8"))
    assert (done.exit_code, "same place at t = 2.22144" in stage["reel"]["error"]) == (1, True)


def test_every_scene_has_a_picture_in_the_gallery():
    assert {path.stem for path in FOLDER.glob("gallery/*")} == set(scenes.BY_NAME)
