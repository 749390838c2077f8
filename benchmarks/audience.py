"""Pages for the viewer's benchmarks. Each runs in a process of its own, on the last core.

As a script it is the stand-in: it asks for frames at a given rate, and draws nothing.
"""

import os
import subprocess
import sys
import time
import types
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from chromium import DESKTOP, chromium
from pages import attached

CORES = sorted(os.sched_getaffinity(0))


def pin(cores: list[int], *processes: psutil.Process) -> None:
    """Every thread of these, or else of this one."""
    for process in processes or [psutil.Process()]:
        with suppress(psutil.NoSuchProcess, ProcessLookupError):
            for thread in process.threads():
                os.sched_setaffinity(thread.id, cores)


@contextmanager
def audience(url: str, kind: str) -> Iterator[subprocess.Popen[str]]:
    """It is "stand-in" or "Chromium" at full speed, or "paused", which asks for 200 frames at each line of input."""
    command = [sys.executable, __file__, kind, url]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as process:
        process.stdout.readline()
        try:
            yield process
        finally:
            process.terminate()


def _chromium(url: str) -> None:
    with chromium() as browser, browser.new_page(**DESKTOP) as page:
        page.goto(url)
        page.wait_for_function("() => document.getElementById('clock').textContent", timeout=120_000)
        page.select_option("#speed", "null")
        # Its software renderer spreads itself over all cores, and does the work that a graphics card would.
        pin(CORES[-1:], *psutil.Process().children(recursive=True))
        print(flush=True)
        page.wait_for_timeout(1e9)


def _stand_in(url: str, paused: bool) -> None:
    with attached(types.SimpleNamespace(url=url)) as client:
        client.until()
        client.send("watch", trail=7.0)
        if paused:
            client.pause()
            time.sleep(2)
        else:
            client.send("speed", factor=None)
        print(flush=True)
        while paused and sys.stdin.readline():
            for _ in range(200):
                client.send("speed", factor=1)
                client.until()
                time.sleep(0.002)
            print(flush=True)
        while not paused:
            while client.receive()["type"] != "frame":
                pass
            time.sleep(-time.perf_counter() % (1 / 60))
            client.send("next")


if __name__ == "__main__":
    pin(CORES[-1:])
    if sys.argv[1] == "Chromium":
        _chromium(sys.argv[2])
    else:
        _stand_in(sys.argv[2], sys.argv[1] == "paused")
