"""Take the gallery's pictures, and the one in the README, with the viewer itself.

uv run tools/pictures.py [SCENE ...]
"""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser

import periapse as pa
from periapse import scenes
from periapse.display.viewer.document import FOLDER

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from chromium import chromium  # noqa: E402

MOMENTS = {
    "pythagorean": 0.23,
    "chaotic-triple": 0.24,
    "galaxy-collision": 0.38,
    "newtons-cradle": 0.2,
    "sandbox": 0.3,
    "sandbox-3d": 0.3,
    "accretion": 0.1,
    "cold-collapse": 0.6,
    "disc-galaxy": 0.6,
    "sun-earth-moon": 0.9,
    "solar-system": 0.02,
    "outer-planets": 0.5,
    "trojans": 0.1,
    "asteroid-belt": 0.05,
}
"""As shares of each scene's run. The rest are shown at their end."""
BARE = "header, footer, #panel, #messages, #overlay { display: none !important }"


def picture(browser: Browser, name: str, size: tuple[int, int], style: str, **options: int) -> Image.Image:
    scenario = pa.load(name, **options)
    until = scenario.settings["until"] * MOMENTS.get(name, 1)
    many = len(scenario.system) > 4096
    times = [until * share / 600 for share in (range(0, 601, 50) if many else range(601))]
    with (
        tempfile.TemporaryDirectory() as folder,
        browser.new_page(viewport={"width": size[0], "height": size[1]}, device_scale_factor=1.5) as page,
    ):
        pa.simulate(scenario, times=times).view(export=Path(folder, f"{name}.html"))
        page.goto(Path(folder, f"{name}.html").as_uri())
        page.locator("#timeline").fill("1")
        page.add_style_tag(content=style)
        page.wait_for_timeout(4000)
        return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def sandbox_in_play(browser: Browser, size: tuple[int, int]) -> Image.Image:
    viewport = {"width": size[0], "height": size[1]}
    with (
        pa.load("sandbox", n=1500).view(browser=False, block=False) as viewer,
        browser.new_page(viewport=viewport, device_scale_factor=1.5) as page,
    ):
        page.goto(viewer.url)
        page.wait_for_function(
            "() => parseFloat(document.getElementById('clock').textContent.slice(4)) > 0.3", timeout=60_000
        )
        page.keyboard.press(" ")
        page.get_by_label("Throw").click()
        page.get_by_role("radio", name="Speed").check()
        page.mouse.move(620, 470)
        page.mouse.down()
        page.mouse.move(650, 428, steps=3)
        page.wait_for_timeout(4000)
        return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def main() -> None:
    with chromium() as browser:
        for name in sys.argv[1:] or scenes.BY_NAME:
            if name in scenes.BY_NAME:
                small = picture(browser, name, (480, 300), BARE).resize((416, 260), Image.Resampling.LANCZOS)
                small.save(FOLDER / "gallery" / f"{name}.webp", quality=72, method=6)
        if sys.argv[1:] in ([], ["readme"]):
            sheet = Image.new("RGB", (1800, 1560))
            sheet.paste(sandbox_in_play(browser, (1200, 720)))
            for k, (name, options) in enumerate(
                {"galaxy-collision": {"n": 100_000}, "pythagorean": {}, "rubble-pile": {}}.items()
            ):
                sheet.paste(picture(browser, name, (400, 318), BARE, **options), (600 * k, 1083))
            sheet.save(ROOT / "docs" / "viewer.webp", quality=88, method=6)


if __name__ == "__main__":
    main()
