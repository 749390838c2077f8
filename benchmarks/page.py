"""The page's own JavaScript time for each frame, and the memory of the page and the server over an hour of frames.

    uv run benchmarks/page.py [time | memory]

It exits with 1 if memory grows. The time is the processor's, in all of the page's scripts.
"""

import sys
import time

import numpy as np
import psutil
from audience import chromium
from playwright.sync_api import Browser, Page

import periapse as pa
from periapse.display.viewer.live import session

SCENES = (
    ("figure-eight", {}),
    ("sandbox", {}),
    ("sandbox", {"n": 20_000}),
    ("galaxy-collision", {}),
    ("plummer", {"n": 100_000}),
)
HOUR = 60 * 60 * 60
MOST_GROWTH = 1.1
"""From the first half's greatest to the second's."""

COUNTED = """
window.frameCount = 0;
const { send } = WebSocket.prototype;
WebSocket.prototype.send = function (text) { frameCount += text.includes('"next"'); send.call(this, text); };
"""
HURRIED = """
let waiting = null;
for (const name of ["drawArrays", "drawArraysInstanced"]) WebGL2RenderingContext.prototype[name] = () => {};
window.requestAnimationFrame = (work) => { waiting = work; };
const Plain = WebSocket;
window.WebSocket = class extends Plain {
  set onmessage(work) { super.onmessage = (event) => { work(event); waiting(performance.now()); }; }
};
"""
"""It does all but fill pixels as each packet comes, and does not wait for the screen."""


def opened(browser: Browser, viewer: pa.Viewer, script: str, **device: object) -> Page:
    page = browser.new_page(**device)
    page.add_init_script(script)
    page.goto(viewer.url)
    page.wait_for_function("() => window.frameCount > 10", timeout=120_000, polling=200)
    return page


def script_time(browser: Browser) -> bool:
    print("| Scene | JavaScript for each frame |\n|---|--:|")
    for name, options in SCENES:
        scenario = pa.load(name, **options)
        with (
            scenario.view(browser=False, block=False, threads=1) as viewer,
            opened(browser, viewer, COUNTED, viewport={"width": 900, "height": 400}) as page,
        ):
            tools = page.context.new_cdp_session(page)
            tools.send("Performance.enable", {"timeDomain": "threadTicks"})
            page.evaluate("() => { frameCount = 0; }")
            page.wait_for_timeout(5000)
            page.wait_for_function("() => frameCount >= 20", timeout=120_000, polling=500)
            metrics = {each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]}
            spent = metrics["ScriptDuration"] / page.evaluate("() => frameCount")
        print(f"| `{name}` of {len(scenario.system):,} | {1e3 * spent:.1f} ms |", flush=True)
    return True


def memory(browser: Browser) -> bool:
    """A sandbox with its twin, in which a body is thrown and the path of another is shown, every 2,000 frames."""
    session._SHORTEST_FRAME = 0.0
    samples = []
    with pa.load("sandbox", n=100).view(browser=False, block=False, threads=1) as viewer:
        page = opened(browser, viewer, COUNTED + HURRIED, viewport={"width": 200, "height": 260})
        tools = page.context.new_cdp_session(page)
        page.evaluate(
            "() => { document.getElementById('twin').click(); document.getElementById('tool-throw').click(); }"
        )
        for goal in range(2000, HOUR + 1, 2000):
            page.wait_for_function(f"() => frameCount >= {goal}", timeout=600_000, polling=200)
            page.mouse.move(40, 100)
            page.mouse.down()
            page.mouse.move(40, 112)
            page.mouse.up()
            page.keyboard.press("n")
            tools.send("HeapProfiler.collectGarbage")
            heap = tools.send("Runtime.getHeapUsage")
            own = heap["usedSize"] + heap["backingStorageSize"] + heap["embedderHeapUsedSize"]
            samples.append((psutil.Process().memory_info().rss, own))
            print(
                f"{goal:,} frames, {time.process_time():.0f} s: {np.divide(samples[-1], 1e6).round(1)} MB",
                file=sys.stderr,
            )
    halves = np.array([half.max(axis=0) for half in np.array_split(np.array(samples) / 1e6, 2)])
    print("| Memory | Most in the first half hour | In the second |\n|---|--:|--:|")
    for name, (first, second) in zip(("The server's process", "The page's heap and arrays"), halves.T, strict=True):
        print(f"| {name} | {first:.1f} MB | {second:.1f} MB |")
    return bool((halves[1] < MOST_GROWTH * halves[0]).all())


if __name__ == "__main__":
    with chromium() as browser:
        parts = {"time": script_time, "memory": memory}
        sys.exit(not all([parts[name](browser) for name in sys.argv[1:] or parts]))  # noqa: C419
