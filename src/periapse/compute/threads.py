"""Tasks shared among threads. What a task computes never depends on who runs it, so neither does the result."""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np

from periapse.compute.jit import Kernel, call, inline, kernel
from periapse.compute.spans import Integers, take_next
from periapse.compute.status import INTERRUPTED, Callback, Status
from periapse.compute.structs import Struct, struct

MOST_THREADS = 256


def available() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MOST_THREADS, "periapse")


if hasattr(os, "register_at_fork"):  # A child has none of its parent's threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


@struct
class Job(Struct):
    """Calls `task(job, k, member)` for each k below `count`. A subclass adds what its tasks work on.

    `member`, which is below `threads`, tells the threads apart, so that each can have scratch space of its own.
    """

    task: Kernel
    count: int
    taken: Integers
    threads: int
    helpers: Kernel
    status: Status

    def staff(self, threads: int, status: Status) -> None:
        self.threads, self.status, self.taken = min(threads, MOST_THREADS), status, np.zeros(1, np.int64)
        if threads > 1:
            self.helpers = Callback(self._share, status)

    def run(self, task: Kernel, count: int) -> bool:
        """From Python, what `spread` does from a kernel. False if it was interrupted."""
        self.task, self.count, self.taken[0] = task, count, 0
        self._share()
        return self.status.code != INTERRUPTED

    def _share(self) -> None:
        drain = _drain.function
        together([functools.partial(drain, self, member) for member in range(min(self.threads, self.count))])


def together(works: Sequence[Callable[[], object]]) -> None:
    """Call each on a thread of its own, or on this one if none has taken it by then."""
    helpers = [_pool().submit(work) for work in works[1:]]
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
    while job.status.code != INTERRUPTED:
        k = take_next(job.taken, 0, 1)
        if k >= job.count:
            break
        call(job.task, (job, k, member))


@kernel
def _drain(job: Job, member: int) -> None:
    _take_tasks(job, member)


@inline
def spread(job: Job) -> None:
    """Run the job's tasks, and return when all are done."""
    job.taken[0] = 0
    if job.threads > 1:
        call(job.helpers, ())
    else:
        _take_tasks(job, 0)
