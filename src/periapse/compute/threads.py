"""Tasks shared among threads. What a task computes never depends on who runs it, so neither does the result."""

import functools
import os
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from periapse.compute.atomics import latest, publish, take_next
from periapse.compute.jit import Kernel, call, inline, kernel
from periapse.compute.spans import Integers
from periapse.compute.status import INTERRUPTED, Callback, Status
from periapse.compute.structs import Struct, struct

MOST_THREADS = 256
_PATIENCE = 500_000
"""Looks at a counter, about a tenth of a millisecond, before a thread sleeps. Waking one takes half as long."""
_LEFT, _DONE, _AWAKE, _DISMISSED = range(0, 32, 8)
"""A job's counters, each on a cache line of its own."""


def available() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MOST_THREADS, "periapse")


def _offered(work: Callable[..., Any], *arguments: Any) -> Future[Any]:
    """Work for any thread that is free. Once the main thread has ended there are none, and it waits to be cancelled."""
    try:
        return _pool().submit(work, *arguments)
    except RuntimeError:
        return Future()


_STAFFED: weakref.WeakValueDictionary[int, "Job"] = weakref.WeakValueDictionary()


def _forget_threads() -> None:
    """A forked child has none of its parent's."""
    _pool.cache_clear()
    for job in _STAFFED.values():
        job._helpers.clear()
        job.counters[:] = 0


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)


@struct
class Job(Struct):
    """Calls `task(job, k, member)` for each k below `count`. A subclass adds what its tasks work on.

    `member`, which is below `threads`, tells the threads apart, so that each can have scratch space of its own.
    """

    task: Kernel
    count: int
    threads: int
    status: Status
    counters: Integers
    muster: Kernel

    def staff(self, threads: int, status: Status) -> None:
        self.threads, self.status = min(threads, MOST_THREADS), status
        if threads > 1:
            self._helpers: dict[int, Future[None]] = {}
            self.counters, self.muster = np.zeros(32, np.int64), Callback(self._muster, status)
            _STAFFED[id(self)] = self

    def run(self, task: Kernel, count: int) -> bool:
        """From Python, what `spread` does from a kernel. False if it was interrupted."""
        self.task, self.count = task, count
        _spread.function(self)
        return self.status.code != INTERRUPTED

    def _muster(self) -> None:
        """Wake the helpers that have left or, if they are dismissed, sleep until they have."""
        if self.counters[_DISMISSED]:
            wait([helper for helper in self._helpers.values() if not helper.cancel()])
            return
        for member in range(1, min(self.threads, self.count)):
            if member not in self._helpers or self._helpers[member].done():
                self._helpers[member] = _offered(_help.function, self, member)


def together(works: Sequence[Callable[[], object]]) -> None:
    """Call each on a thread of its own, or on this one if none has taken it by then."""
    helpers = [_offered(work) for work in works[1:]]
    try:
        for work, helper in zip(works, [None, *helpers], strict=False):
            if helper is None or helper.cancel():
                work()
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
        wait(started)
    for helper in started:
        helper.result()


@inline
def _take_tasks(job: Job, member: int) -> None:
    # Counting down lets a helper claim a task without knowing which round of tasks it belongs to.
    left = take_next(job.counters, _LEFT, -1)
    while left > 0:
        if job.status.code != INTERRUPTED:
            call(job.task, (job, job.count - left, member))
        take_next(job.counters, _DONE, 1)
        left = take_next(job.counters, _LEFT, -1)


@kernel
def _help(job: Job, member: int) -> None:
    """Stay a moment after the last task, because a short step brings more sooner than a thread can be woken."""
    counters, idle = job.counters, 0
    take_next(counters, _AWAKE, 1)
    while idle < _PATIENCE and not latest(counters, _DISMISSED):
        idle += 1
        if latest(counters, _LEFT) > 0:
            _take_tasks(job, member)
            idle = 0
    take_next(counters, _AWAKE, -1)


@inline
def spread(job: Job) -> None:
    """Run the job's tasks, and return when all are done."""
    counters, count = job.counters, job.count
    if job.threads == 1:
        for k in range(count):
            if job.status.code != INTERRUPTED:
                call(job.task, (job, k, 0))
        return
    publish(counters, _DONE, 0)
    publish(counters, _LEFT, count)
    if latest(counters, _AWAKE) < min(job.threads, count) - 1:
        call(job.muster, ())
    _take_tasks(job, 0)
    for _ in range(_PATIENCE):
        if latest(counters, _DONE) == count:
            return
    publish(counters, _DISMISSED, 1)
    while latest(counters, _DONE) < count:
        call(job.muster, ())
    publish(counters, _DISMISSED, 0)


@kernel
def _spread(job: Job) -> None:
    spread(job)
