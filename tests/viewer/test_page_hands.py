"""What users do in Chromium."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from chromium import PHONE
from playwright.sync_api import expect
from typer.testing import CliRunner

import periapse as pa
from periapse.cli import app
from periapse.display.viewer import view_live

pytestmark = pytest.mark.browser
NAME = "</script><b>"


def pair(dim=2, G=0):
    x = np.pad([[-1.0, 0], [1, 0]], ((0, 0), (0, dim - 2)))
    return pa.System([1, 1], x, -0.5 * G * np.roll(x, 1, axis=1), radii=0.1, names=["left", "right"], G=G)


def label(tab, name):
    tab.pixels()
    box = tab.page.locator("#labels").get_by_text(name).bounding_box()
    return np.array([box["x"], box["y"]])


def test_play_pause_step_scrub_and_restart(show):
    tab = show(pa.load("figure-eight"), method="rk4", dt=0.125)
    tab.page.get_by_label("Speed", exact=True).first.select_option("4")
    tab.wait_for(lambda: tab.time > 2)
    tab.button("Play").click()
    expect(tab.button("Play")).to_have_attribute("aria-pressed", "false")
    paused = tab.system.time
    tab.button("One step").click()
    tab.wait_for(lambda: tab.system.time > paused)
    end = tab.system.time
    assert end == 0.125 * (paused // 0.125 + 1)
    tab.wait_for(lambda: abs(tab.time - end) < 0.01)
    tab.page.locator("#timeline").fill("0.25")
    tab.wait_for(lambda: abs(tab.time - end / 4) < 0.01)
    expected = pa.simulate(pa.load("figure-eight"), tab.system.time, method="rk4", dt=0.125).final
    assert np.array_equal(tab.system.positions, expected.positions)
    tab.button("Restart").click()
    tab.wait_for(lambda: tab.time == 0)


def test_pan_and_zoom_by_mouse_and_keys(show):
    tab = show(pair())
    start, scale = label(tab, "left"), tab.scale()
    tab.drag((300, 200), (340, 230))
    assert label(tab, "left") == pytest.approx(start + np.array([40, 30]), abs=1)
    tab.page.keyboard.press("ArrowLeft")
    assert label(tab, "left") == pytest.approx(start + np.array([80, 30]), abs=1)
    tab.page.mouse.wheel(0, 200)
    assert tab.scale() == pytest.approx(scale * np.exp(-0.4), rel=0.02)
    tab.page.keyboard.press("f")
    assert label(tab, "left") == pytest.approx(start, abs=1)


def test_a_3d_view_orbits_and_what_is_nearer_hides_what_is_farther(show):
    tab = show(pa.System([1, 1], [[0, 0, -1], [0, 0, 1]], radii=0.3, names=["low", "high"], G=0))
    assert label(tab, "high")[1] < label(tab, "low")[1] - 200

    def middle_colour():
        x, y = tab.middle().astype(int)
        return tab.pixels()[y - 20, x - 20].argmax()

    tab.drag((100, 150), (100, 400))
    assert middle_colour() == 0  # From above: the orange one.
    for _ in range(2):
        tab.drag((100, 440), (100, 120))
    assert middle_colour() == 2


def test_touch_pans_pinches_and_selects(show):
    tab = show(pair(), PHONE | {"device_scale_factor": 1})
    fingers = tab.page.context.new_cdp_session(tab.page)

    def stroke(*moments):
        for kind, points in zip(("touchStart", "touchMove", "touchEnd"), (*moments, ()), strict=True):
            fingers.send(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y} for x, y in points]}
            )

    scale = tab.scale()
    stroke([(95, 390), (295, 390)], [(145, 390), (245, 390)])
    assert tab.scale() == pytest.approx(scale / 2, rel=0.02)
    start, right = label(tab, "left"), tab.spot(1, 0)
    stroke([(200, 200)], [(200, 300)])
    assert label(tab, "left") == pytest.approx(start + np.array([0, 100]), abs=1)
    tab.page.touchscreen.tap(right[0] + 15, right[1] + 100)
    expect(tab.page.get_by_label("Name", exact=True)).to_have_value("right")


def test_select_edit_delete_and_undo(show):
    tab = show(pair())
    tab.page.mouse.click(*tab.spot(1, 0))
    expect(tab.page.get_by_label("x", exact=True)).to_have_value("1")
    tab.type("The mass", "2,5")
    tab.type("y", "−0.5")
    tab.type("Name", "Io")
    tab.wait_for(lambda: tab.system.names == ["left", "Io"])
    assert (tab.system["Io"].mass, tab.system["Io"].position.tolist()) == (2.5, [1, -0.5])
    for text, words in (("1,500", "decimals or thousands"), ("heavy", "not a number"), ("-1", "radius is not valid")):
        tab.type("The radius", text)
        expect(tab.page.locator("#notice")).to_contain_text(words)
    expect(tab.page.get_by_label("The radius")).to_have_value("0.1")
    tab.page.get_by_label("The mass").fill("77")
    for key in ("Escape", "Control+Shift+z"):
        tab.page.keyboard.press(key)
    tab.page.keyboard.press("Delete")
    expect(tab.page.locator("#census")).to_have_text("1 body")
    expect(tab.page.locator("#body")).to_be_hidden()
    for _ in range(4):
        tab.page.keyboard.press("Control+z")
    expect(tab.button("Undo")).to_be_disabled()
    assert (tab.system.names, tab.system.masses.tolist()) == (["left", "right"], [1, 1])


def test_a_thrown_body_takes_the_path_that_was_shown(show):
    system = pa.System([1, 0], [[0, 0], [0, 1]], [[0, 0], [-1, 0]], radii=[0.05, 0], pinned=[True, False])
    tab = show(system)
    tab.pause()
    tab.button("Throw").click()
    tab.type("Radius", "0.02")
    tab.type("Density", "0.01")
    start, middle, scale, before = tab.spot(0.7, 0), tab.middle(), tab.scale(), tab.pixels()
    tab.drag(start, start - [0, 70], release=False)
    tab.wait_for(lambda: (tab.pixels() - before).max() > 150)
    tab.page.wait_for_timeout(500)
    drawn = np.argwhere((tab.pixels() - before).min(axis=2) > 120)[:, ::-1] + 0.5
    tab.page.mouse.up()
    expect(tab.page.locator("#census")).to_have_text("3 bodies")
    after = tab.system
    assert (after.radii[2], after.masses[2]) == pytest.approx((0.02, 0.01 * np.pi * 0.02**2))
    assert after.positions[2] == pytest.approx([0.7, 0], abs=0.01)
    assert (after.velocities[2, 1] > 0.3, abs(after.velocities[2, 0]) < 1e-6) == (True, True)
    path = middle + scale * pa.simulate(after, after.time + 5, every=0.001).positions[:, 2] * [1, -1]
    assert len(drawn) > 150
    assert np.linalg.norm(drawn[:, None] - path, axis=2).min(axis=1).max() < 3


def test_the_gallery_an_empty_canvas_and_one_undo_for_a_spray(show):
    with view_live(None, {}, browser=False, block=False) as viewer:
        tab = show(viewer)
        assert (
            tab.page.locator("#cards img").first.evaluate("(image) => image.decode().then(() => image.naturalWidth)")
            > 200
        )
        tab.page.get_by_role("button", name="Empty canvas Start").click()
        expect(tab.button("Undo")).to_be_enabled()
        tab.pause()
        tab.page.mouse.click(*tab.middle())
        expect(tab.page.locator("#census")).to_have_text("1 body")
        tab.button("Spray").click()
        tab.drag((420, 200), (440, 260), release=False)
        tab.wait_for(lambda: len(tab.system) > 20)
        tab.page.mouse.up()
        tab.button("Undo").click()
        expect(tab.page.locator("#census")).to_have_text("1 body")
        tab.page.keyboard.press("g")
        tab.page.get_by_role("button", name="newtons-cradle").click()
        expect(tab.page.locator("#census")).to_have_text("5 bodies")


def test_following_and_turning_with_a_pair_hold_them_still(show):
    tab = show(pair(G=1))
    tab.page.keyboard.press("n")
    tab.button("Follow").click()
    expect(tab.page.locator("#release")).to_contain_text("Following left")

    def later():
        start = tab.time
        tab.page.keyboard.press(" ")
        tab.wait_for(lambda: tab.time > start + 1)
        tab.pause()
        return np.array([label(tab, "left"), label(tab, "right")])

    tab.pause()
    assert np.abs(later()[0] - tab.middle()).max() < 50
    tab.button("Turn with…").click()
    tab.page.keyboard.press("n")
    expect(tab.page.locator("#release")).to_contain_text("Turning with left and right")
    first = later()
    assert (later() == pytest.approx(first, abs=1.5), abs(first[0, 1] - first[1, 1]) < 6) == (True, True)

    tab.button("Throw").click()
    tab.page.mouse.click(*tab.spot(0, 0.8))
    tab.wait_for(lambda: len(tab.system) == 3)
    x, v = tab.system.positions[2], tab.system.velocities[2]
    assert v == pytest.approx(0.5 * np.array([x[1], -x[0]]) * np.sign(-tab.system.angular_momentum()), abs=1e-4)


def test_the_physics_changes_while_it_runs_and_the_download_runs(show, tmp_path):
    tab = show(pair(G=1))
    tab.type("G", "1.5")
    tab.type("Softening", "0.01")
    tab.page.get_by_role("radio", name="Bounce").check()
    tab.page.locator("#restitution").fill("0.25")
    tab.page.locator("#method").select_option("rk4")
    expect(tab.page.locator("#how")).to_contain_text("rk4")
    tab.type("Step", "0.002")
    tab.pause()
    with tab.page.expect_download() as download:
        tab.button("Download the scenario").click()
    download.value.save_as(file := tmp_path / download.value.suggested_filename)
    scenario = pa.load(file)
    assert (scenario.system.G, scenario.system.softening, scenario.settings["dt"]) == (1.5, 0.01, 0.002)
    assert scenario.settings["collisions"] == pa.Bounce(0.25)
    assert np.array_equal(scenario.system.positions, tab.system.positions)
    done = CliRunner().invoke(app, ["run", str(file), "--format", "json"], catch_exceptions=False)
    assert json.loads(done.stdout)["report"]["method"] == "rk4"


def test_the_measures_the_log_and_the_twin(show):
    system = pa.load("chaotic-triple").system
    tab = show(system, events=[pa.events.Approach(0.3)])
    tab.page.get_by_label("Twin").check()
    tab.page.get_by_label("Speed", exact=True).first.select_option("16")
    tab.wait_for(lambda: float(tab.page.inner_text("#gap-value") or 0) > 0.3)
    tab.page.locator("#sky").click(position={"x": 5, "y": 200})
    tab.pause()
    assert float(tab.page.inner_text("#energy-value")) < 1e-9
    expect(tab.page.locator("#log li").first).to_contain_text("approach")
    inked = "(c) => c.getContext('2d').getImageData(45, 10, c.width - 45, c.height - 20).data.some((v) => v > 200)"
    tab.wait_for(lambda: all(tab.page.locator(f"#{name}-chart").evaluate(inked) for name in ("energy", "gap")))
    for _ in range(8):
        tab.page.keyboard.press("-")
    with_ghost = tab.pixels()
    tab.page.get_by_label("Twin").uncheck()
    expect(tab.page.locator("#gap")).to_be_hidden()
    assert ((with_ghost - tab.pixels()).max(axis=2) > 60).sum() > 20


def test_a_failure_and_a_stopped_server_show_in_the_page(show):
    tab = show(pa.System([1, 1], [[-0.1, 0], [0.1, 0]], names=[NAME, "Io"]))
    expect(tab.page.get_by_role("alert")).to_contain_text(f'"{NAME}" and "Io" are in the same place')
    tab.viewer.close()
    expect(tab.page.get_by_role("alert")).to_contain_text("The server has stopped")


@pytest.mark.parametrize("where", ["live", "exported", "notebook"])
def test_a_name_stays_text(show, where, tmp_path, monkeypatch):
    system, events = pair(G=1), [pa.events.Approach(5)]
    system.rename("left", NAME)
    system.velocities *= 0.8
    scenario, file = pa.Scenario(system, {"events": events, "until": 8}, title=NAME), tmp_path / "page.html"
    if where == "exported":
        pa.simulate(scenario).view(export=file)
    elif where == "notebook":
        monkeypatch.setattr("periapse.display.viewer.opening._in_a_notebook", lambda: True)
        file.write_text(f'<p id="clock">t =</p>{pa.simulate(scenario).view()._repr_html_()}', encoding="utf-8")
    page = show(scenario if where == "live" else file, {"viewport": {"width": 960, "height": 640}}).page
    inside = page.frame_locator("iframe") if where == "notebook" else page
    expect(inside.locator("#labels span").first).to_have_text(NAME)
    expect(inside.locator("#log span").first).to_have_text(f"{NAME}, right")
    inside.locator("#sky").click(position={"x": 5, "y": 200})
    page.keyboard.press("n")
    expect(inside.get_by_label("Name", exact=True)).to_have_value(NAME)
    assert inside.locator("#labels b, #log span b, h1 b").count() == 0


def test_a_replay_with_mergers_scrubs_steps_and_ends(show):
    run = pa.simulate(pa.load("accretion", n=600), 4, every=0.01)
    tab = show(run)
    expect(tab.button("Throw")).to_be_hidden()
    tab.pause()
    tab.page.locator("#timeline").fill("0.75")
    expect(tab.page.locator("#census")).to_have_text(f"{len(run.frame(300))} bodies")
    tab.page.locator("#timeline").fill("0.5001")
    tab.page.keyboard.press(".")
    tab.wait_for(lambda: tab.time == 2.01)
    tab.page.keyboard.press("n")
    expect(tab.page.get_by_label("The mass")).to_have_value(f"{run.masses[201, 0]:.5g}")
    tab.page.locator("#speed").select_option("16")
    tab.button("Play").click()
    expect(tab.page.locator("#census")).to_have_text(f"{len(run.final)} bodies")
    tab.wait_for(lambda: tab.time == 4)
    expect(tab.button("Play")).to_have_attribute("aria-pressed", "false")


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="It reads the video with ffmpeg.")
def test_a_video_shows_the_motion(show):
    tab = show(pair(G=1))
    tab.button("Record a video").click()
    start = tab.time
    tab.wait_for(lambda: tab.time > start + 3)
    with tab.page.expect_download() as download:
        tab.button("Record a video").click()
    decode = [
        "ffmpeg",
        "-i",
        download.value.path(),
        "-vf",
        "scale=64:64",
        "-fps_mode",
        "passthrough",
        "-f",
        "rawvideo",
        "-pix_fmt",
        "gray",
        "-",
    ]
    frames = np.frombuffer(subprocess.run(decode, capture_output=True, check=True).stdout, np.uint8).reshape(-1, 64, 64)
    assert len(frames) > 3
    assert np.abs(frames[-1].astype(int) - frames[0]).max() > 60
