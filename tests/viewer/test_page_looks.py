"""What Chromium draws."""

import numpy as np
import pytest
from chromium import PHONE
from playwright.sync_api import expect

import periapse as pa

pytestmark = pytest.mark.browser


def still_life(dim=2):
    x = np.pad([[-1.0, 0], [1, 0], [0, 0.6], [0, -0.6]], ((0, 0), (0, dim - 2)))
    return pa.System([1, 1, 1, 1], x, radii=[0.25, 0.1, 1e-9, 1e-9], names=["big", "small", "speck", None], G=0)


def patch(pixels, spot, reach):
    x, y = np.round(spot).astype(int)
    return pixels[y - reach : y + reach + 1, x - reach : x + reach + 1]


def lit(pixels):
    return pixels.max(axis=2) > 50


@pytest.mark.parametrize("dim", [2, 3])
def test_bodies_have_their_true_radius_and_a_smallest_size(show, dim):
    tab = show(still_life(dim))
    pixels, scale = tab.pixels(), tab.scale()
    for x, radius in ((-1, 0.25), (1, 0.1)):
        area = lit(patch(pixels, tab.spot(x, 0), int(1.1 * radius * scale))).sum()
        assert np.sqrt(area / np.pi) == pytest.approx(radius * scale, abs=1)
    assert 20 < lit(patch(pixels, tab.spot(0, 0.6), 20)).sum() < 250
    assert not lit(patch(pixels, tab.spot(0, 0), 30)).any()
    label = tab.page.locator("#labels").get_by_text("speck").bounding_box()
    assert np.linalg.norm([label["x"], label["y"] + label["height"]] - tab.spot(0, 0.6)) < 15


def test_a_body_is_shaded_and_its_edge_is_smooth(show):
    tab = show(still_life())
    level, (x, y), radius = tab.pixels().max(axis=2), tab.spot(-1, 0), 0.25 * tab.scale()
    assert level[int(y - radius / 2), int(x - radius / 2)] > level[int(y + radius * 0.6), int(x + radius * 0.6)] + 80
    rows, columns = np.indices(level.shape) + 0.5
    rim = level[(np.abs(np.hypot(columns - x, rows - y) - radius) < 0.5) & (rows < y) & (columns < x)]
    assert np.histogram(rim, [40, 70, 100, 130, 160])[0].all()


def test_a_sun_glows_and_lights_its_planet(show):
    tab = show(pa.System([1, 1e-3], [[0, 0], [1, 0]], radii=[0.1, 0.15], G=0))
    pixels = tab.pixels()
    sun, glow, night, day, dark = (
        patch(pixels, tab.spot(x, 0), 1).mean(axis=(0, 1)) for x in (0, -0.14, -1.2, 0.91, 1.12)
    )
    assert (sun.min() > 200, glow[0] > night[0] + 60, glow[0] > glow[2], day.max() > dark.max() + 80) == (True,) * 4


def test_a_trail_lies_on_the_orbit_and_fades(show):
    run = pa.simulate(pa.System([1, 0], [[0, 0], [1, 0]], [[0, 0], [0, 1]]), 5, every=0.5)
    tab = show(run)
    tab.page.locator("#timeline").fill("1")
    pixels, middle, scale = tab.pixels(), tab.middle(), tab.scale()

    def brightness(age, radius=1.0):
        return patch(pixels, middle + scale * radius * np.array([np.cos(5 - age), -np.sin(5 - age)]), 1).max()

    # Midway between the frames, a chord would be 3% inside the circle.
    along = [brightness(age) for age in (0.25, 1.25, 1.75)]
    assert along[0] > along[1] > along[2] > 50
    assert max(brightness(0.75, 0.97), brightness(-0.6)) < 50


def test_the_light_of_stars_adds_up_and_groups_have_their_hues(show):
    def cloud(count, x):
        return pa.System(1, np.random.default_rng(count).normal([x, 0], 0.1, (count, 2)), G=0)

    tab = show(cloud(6000, -1).grouped("A") + cloud(2500, 1).grouped("B"), method="euler", dt=0.1)
    pixels = tab.pixels()
    halves = np.array_split(pixels, [3 * pixels.shape[1] // 5], axis=1)
    dense, sparse = (np.sort(half.sum(axis=2), axis=None)[-200:].mean() for half in halves)
    blue, orange = (half[lit(half)].mean(axis=0) for half in halves)
    assert (dense > sparse + 30, blue[2] > blue[0] + 30, orange[0] > orange[2] + 20) == (True, True, True)


def test_colour_by_mass_and_by_speed(show):
    system = pa.System([1, 3], [[0, 1.5], [0, -0.5]], [[0, 0.1], [0, 0.001]], radii=0.3, G=0)
    tab = show(pa.simulate(system, 1e-6))

    def warmth():
        top, bottom = (half[lit(half)].mean(axis=0) for half in np.array_split(tab.pixels(), 2))
        return (top[0] - top[2]) - (bottom[0] - bottom[2])

    tab.page.get_by_role("radio", name="Mass").check()
    assert warmth() < -60
    expect(tab.page.locator("#legend")).to_have_text("mass 13")
    tab.page.get_by_role("radio", name="Speed").check()
    assert warmth() > 60


def test_the_view_stays_with_the_binary_when_a_body_escapes(show):
    tab = show(pa.simulate(pa.load("pythagorean"), 150))
    tab.page.locator("#timeline").fill("1")
    expect(tab.page.locator("#clock")).to_contain_text("150")
    assert tab.scale() > 50
    shown = [tab.page.locator("#labels").get_by_text(name).is_visible() for name in "AC"]
    assert shown == [False, True]


def test_the_scale_bar_and_the_clock_have_units(show):
    tab = show(pa.load("sun-earth-moon"))
    expect(tab.page.locator("#scale-text")).to_contain_text(" au")
    expect(tab.page.locator("#clock")).to_contain_text(" yr")


def test_on_a_phone_every_control_is_on_the_screen_and_none_covers_another(show):
    tab = show(still_life(), PHONE)
    tab.button("Spray").tap()
    boxes = np.array(
        [
            list(each.bounding_box().values())
            for each in tab.page.locator("main :is(button, input, select):visible").all()
        ]
    )
    low, high = boxes[:, :2], boxes[:, :2] + boxes[:, 2:]
    assert (len(boxes) > 18, low.min() >= 0, (high <= [390, 780]).all()) == (True, True, True)
    assert ((low[:, None] + 1 < high) & (low + 1 < high[:, None])).all(axis=2).sum() == len(boxes)
