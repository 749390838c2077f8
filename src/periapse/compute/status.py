"""How a kernel says that it could not finish, and how Python asks it to give up."""

import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

from periapse.compute.structs import Struct, struct

OK, INTERRUPTED, COINCIDENT, NOT_FINITE, STALLED = range(5)

BRIEF = 400_000
"""Pairs of bodies that the costliest method steps in some tens of milliseconds."""


@struct
class Status(Struct):
    code: int
    first: int
    """The row of a body that the code is about; `second` is its partner."""
    second: int
    time: float
    """The start of the step, unless the kernel knows better."""


def run_kernel(work: Callable[[], None], status: Status, pairs: int) -> None:
    """Run a kernel that polls `status` while it visits this many pairs of bodies, so that Ctrl-C can end it.

    Python handles signals only in the main thread and between bytecodes, so a long kernel gets a thread of its own.
    """
    if pairs <= BRIEF:
        work()
        return
    with ThreadPoolExecutor(1) as pool:
        running = None
        try:
            with uninterrupted():  # Or the thread could start with nobody to wait for it.
                running = pool.submit(work)
            while wait([running], timeout=0.05).not_done:
                pass
        finally:
            with uninterrupted():
                while running and not running.done():
                    status.code = INTERRUPTED
                    wait([running], timeout=0.001)
        running.result()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back until the block ends, for a change that must not be left half made."""
    if threading.current_thread() is not threading.main_thread() or not callable(signal.getsignal(signal.SIGINT)):
        yield
        return
    pressed = []
    handler = signal.signal(signal.SIGINT, lambda *_: pressed.append(True))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if pressed:
            signal.raise_signal(signal.SIGINT)
