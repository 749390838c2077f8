"""SIGTERM, which a scheduler sends before it kills, as an orderly stop."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


class Terminated(SystemExit):
    """The process was asked to end, and its run is saved. Like Ctrl-C, it carries `.run` and `.simulation`."""


@contextmanager
def stopped_by_sigterm() -> Iterator[Callable[[], None]]:
    """In this block SIGTERM is Ctrl-C, which all delicate code holds back, and after it the process exits.

    A program that handles SIGTERM itself is left to do so. The block should call what it is given now and then, since
    the compiler can swallow an interruption.
    """
    received: list[int] = []

    def check() -> None:
        if received:
            raise KeyboardInterrupt

    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield check
        return
    usual = signal.getsignal(signal.SIGINT)

    def on_interrupt(*arguments: Any) -> None:
        check()
        if usual != signal.SIG_IGN:  # As it is for a job in the background.
            (usual if callable(usual) else signal.default_int_handler)(*arguments)

    def on_terminate(number: int, _: Any) -> None:
        if not received:
            received.append(number)
            signal.raise_signal(signal.SIGINT)

    stop = Terminated(128 + signal.SIGTERM)
    try:
        signal.signal(signal.SIGINT, on_interrupt)
        signal.signal(signal.SIGTERM, on_terminate)
        yield check
    except KeyboardInterrupt as interruption:
        if not received:
            raise
        vars(stop).update(vars(interruption))
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.signal(signal.SIGINT, usual or signal.SIG_DFL)
    if received:
        raise stop
