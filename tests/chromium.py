"""A real browser, for the tests, the benchmarks and the pictures."""

import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 780}, "device_scale_factor": 2, "is_mobile": True, "has_touch": True}


@contextmanager
def chromium():
    """The one on PATH, or else Playwright's own, or else None. It can draw with no graphics card."""
    with sync_playwright() as playwright:
        found = [
            *map(shutil.which, ("chromium", "chromium-browser", "google-chrome")),
            playwright.chromium.executable_path,
        ]
        path = next((path for path in found if path and Path(path).exists()), None)
        if path is None:
            yield None
            return
        with playwright.chromium.launch(executable_path=path, args=["--enable-unsafe-swiftshader"]) as browser:
            yield browser
