"""A progress bar that shows only once a run has proved long."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from periapse.model.errors import InputError
from periapse.model.scenario import Progress

_PATIENCE = 0.5
"""Seconds."""


@contextmanager
def reporter(progress: Progress | None) -> Iterator[Callable[[float], None] | None]:
    """What to call with the fraction done, if anything."""
    if callable(progress):
        yield progress
    elif progress is True:
        with ExitStack() as stack:
            yield _Bar(stack).update
    elif progress is None or progress is False:
        yield None
    else:
        raise InputError(f"progress is {progress!r}. Give True for a bar, or a function of the fraction done.")


class _Bar:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._began: float | None = None
        self._bar: Any = None

    def update(self, fraction: float) -> None:
        self._began = self._began or time.monotonic()
        if self._bar is None and time.monotonic() - self._began > _PATIENCE:
            from rich.console import Console
            from rich.progress import Progress as RichProgress

            console = Console(stderr=True)
            bar = RichProgress(console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal)
            bar.add_task("Running", total=1.0)
            self._bar = self._stack.enter_context(bar)
        if self._bar is not None:
            self._bar.update(self._bar.task_ids[0], completed=fraction)
