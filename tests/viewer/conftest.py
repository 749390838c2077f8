import io
import os
import re
from contextlib import ExitStack

import numpy as np
import pytest
from chromium import chromium
from PIL import Image
from playwright.sync_api import expect

expect.set_options(timeout=60_000)  # The first frame may wait for the compiler.


class Tab:
    """The page as a user has it."""

    def __init__(self, page, viewer):
        self.page, self.viewer = page, viewer

    @property
    def system(self):
        return self.viewer.scenario.system

    @property
    def time(self):
        return float(self.page.inner_text("#clock").split()[2])

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def wait_for(self, test):
        for _ in range(1200):
            if test():
                return
            self.page.wait_for_timeout(50)
        pytest.fail("It did not happen in a minute.")

    def pause(self):
        self.page.keyboard.press(" ")
        expect(self.button("Play")).to_have_attribute("aria-pressed", "false")

    def pixels(self):
        """The canvas once it is still, in CSS pixels."""
        shots = [None]

        def still():
            self.page.evaluate("() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
            shots.append(self.page.evaluate("() => document.getElementById('sky').toDataURL()"))
            return shots[-1] == shots[-2]

        self.wait_for(still)
        box = self.page.locator("#sky").bounding_box()
        image = Image.open(
            io.BytesIO(
                self.page.screenshot(clip=box, scale="css", style="header, footer, #messages, #overlay { opacity: 0 }")
            )
        )
        return np.array(image.convert("RGB"), int)

    def scale(self):
        """Pixels for a unit of length, as the scale bar has it."""
        self.pixels()
        return self.page.locator("#scale-bar").bounding_box()["width"] / float(
            self.page.inner_text("#scale-text").split()[0]
        )

    def middle(self):
        box = self.page.locator("#sky").bounding_box()
        return np.array([box["width"], box["height"]]) / 2

    def spot(self, x, y):
        """The pixel of a point, while the view is about the origin and from above."""
        return self.middle() + self.scale() * np.array([x, -y])

    def drag(self, start, end, release=True, **button):
        self.page.mouse.move(*start)
        self.page.mouse.down(**button)
        self.page.mouse.move(*end, steps=2)
        if release:
            self.page.mouse.up(**button)

    def type(self, label, text):
        self.page.get_by_label(label, exact=True).fill(text)
        self.page.keyboard.press("Enter")


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        if browser is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(
                "Install Chromium: uv run playwright install chromium"
            )
        yield browser


@pytest.fixture
def show(browser):
    """Open a source, a viewer or a file. Any error in the page, or request for anything else, fails the test."""
    faults = []

    def show(source, device=None, **settings):
        viewer = source
        if hasattr(source, "view"):
            viewer = stack.enter_context(source.view(browser=False, block=False, **settings))
        url = viewer.url if hasattr(viewer, "url") else viewer.as_uri()
        page = stack.enter_context(
            browser.new_context(**device or {"viewport": {"width": 900, "height": 560}})
        ).new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: re.search("GPU stall|software WebGL", line.text) or faults.append(line.text))
        page.on("request", lambda asked: asked.url.startswith((url, "data:", "blob:")) or faults.append(asked.url))
        page.goto(url)
        expect(page.locator("#clock")).to_contain_text("t =")
        return Tab(page, viewer)

    with ExitStack() as stack:
        yield show
        assert faults == []
