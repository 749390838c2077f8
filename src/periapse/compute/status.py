"""How a kernel says that it could not finish, and how Python asks it to give up."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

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


def run_kernel(work: Callable[[], None], status: Status, pairs: int) -> None:
    """Run a kernel that polls `status` while it visits this many pairs of bodies, so that Ctrl-C can end it.

    Python handles signals only in the main thread and between bytecodes, so a long kernel gets a thread of its own.
    """
    if pairs <= BRIEF:
        work()
        return
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        try:
            while wait([running], timeout=0.05).not_done:
                pass
        finally:
            while not running.done():
                status.code = INTERRUPTED
                wait([running], timeout=0.001)
        running.result()
