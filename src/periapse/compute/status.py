"""How a kernel says that it could not finish, and how Python asks it to give up."""

import ctypes
import signal
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from typing import cast

from periapse.compute.jit import Kernel
from periapse.compute.structs import Struct, struct

OK, INTERRUPTED, COINCIDENT, NOT_FINITE, STALLED, RAISED = range(6)

BRIEF = 40_000_000
"""Work that takes some tens of milliseconds. The unit of work is one pair of bodies in SIMD, about a nanosecond."""
CALLS_PYTHON = 200_000
"""No kernel with less work than this calls back into Python."""
_CANCEL: ContextVar[threading.Event | None] = ContextVar("cancel", default=None)


@struct
class Status(Struct):
    code: int
    first: int
    """The row of a body that the code is about; `second` is its partner."""
    second: int
    time: float
    """The start of the step, unless the kernel knows better."""
    effort: int
    """Work that could not be foreseen, since the caller last set this to 0."""


class Callback(Kernel):
    """A Python function of no arguments, which kernels can `call`.

    `ctypes` would drop its exception, so that waits for `run_kernel`, and the status says RAISED. A method is held
    weakly, because its object holds the callback.
    """

    def __init__(self, method: Callable[[], None], status: Status) -> None:
        reference = weakref.WeakMethod(method)

        def guarded() -> None:
            began = time.perf_counter_ns()
            try:
                cast(Callable[[], None], reference())()
            except BaseException as error:
                status.code, status.__dict__["raised"] = RAISED, error
            status.effort += time.perf_counter_ns() - began

        self.function = ctypes.CFUNCTYPE(None)(guarded)
        self.address = cast(int, ctypes.cast(self.function, ctypes.c_void_p).value)


def run_kernel(kernel: Callable[[], object], status: Status, work: int) -> None:
    """Run a kernel that polls `status` while it does this much work, so that Ctrl-C can end it.

    Python handles signals only in the main thread and between bytecodes, so a long kernel gets a thread of its own.
    """
    if work < CALLS_PYTHON or not (threading.current_thread() is threading.main_thread() or _CANCEL.get()):
        kernel()
    elif work <= BRIEF:
        with uninterrupted():
            kernel()
    else:
        _run_aside(kernel, status)
    # A kernel that could do without the answer has cleared the code.
    if (error := status.__dict__.pop("raised", None)) and (status.code or not isinstance(error, Exception)):
        raise error


def _run_aside(kernel: Callable[[], object], status: Status) -> None:
    with ThreadPoolExecutor(1) as pool:
        running = None
        try:
            with uninterrupted():  # Or the thread could start with nobody to wait for it.
                running = pool.submit(kernel)
            while wait([running], timeout=0.05).not_done:
                if (cancel := _CANCEL.get()) and cancel.is_set():
                    raise KeyboardInterrupt
        finally:
            with uninterrupted():
                while running and not running.done():
                    status.code = INTERRUPTED
                    wait([running], timeout=0.001)
        running.result()


@contextmanager
def cancelled_by(event: threading.Event | None) -> Iterator[None]:
    """In this block, setting the event is to a long kernel what Ctrl-C is in the main thread."""
    token = _CANCEL.set(event)
    try:
        yield
    finally:
        _CANCEL.reset(token)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back until the block ends, for a change that must not be left half made."""
    if threading.current_thread() is not threading.main_thread() or not callable(signal.getsignal(signal.SIGINT)):
        with cancelled_by(None):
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
