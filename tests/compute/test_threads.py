import multiprocessing
import os
import subprocess
import sys

import numpy as np
import pytest

from periapse.compute.atomics import take_next
from periapse.compute.jit import kernel
from periapse.compute.spans import Doubles, Integers
from periapse.compute.status import INTERRUPTED, Status
from periapse.compute.structs import struct
from periapse.compute.threads import Job, spread


@struct
class Tally(Job):
    visits: Integers
    busy: Integers
    faults: Integers
    sums: Doubles
    length: int


@kernel
def visit(job: Tally, task: int, member: int) -> None:
    take_next(job.faults, 0, take_next(job.busy, member, 1))
    for k in range(job.length * (1 + task % 3)):
        job.sums[task] += 1 / (1.0 + k)
    job.visits[task] += 1
    take_next(job.busy, member, -1)


@kernel
def rounds(job: Tally, count: int) -> None:
    for done in range(1, count + 1):
        spread(job)
        for task in range(job.count):
            take_next(job.faults, 0, int(job.visits[task] != done))


def tally(threads, length):
    job = Tally(task=visit, count=11, length=length, sums=np.zeros(11))
    job.visits, job.busy, job.faults = (np.zeros(size, np.int64) for size in (11, threads, 1))
    job.staff(threads, Status())
    return job


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize(("length", "count"), [(10, 20_000), (200_000, 20)])
def test_each_round_does_each_task_once_and_no_two_threads_are_one_member(threads, length, count):
    job = tally(threads, length)
    rounds.function(job, count)
    assert (job.visits.tolist(), job.faults[0]) == ([count] * 11, 0)


def test_rounds_of_different_sizes_follow_each_other():
    job, sizes = tally(3, 100), np.random.default_rng(0).integers(0, 12, 3000)
    assert all(job.run(visit, size) for size in sizes.tolist())
    assert job.visits.tolist() == [np.count_nonzero(sizes > task) for task in range(11)]


@pytest.mark.parametrize("threads", [1, 3])
def test_an_interrupted_job_starts_no_task(threads):
    job = tally(threads, 1)
    job.status.code = INTERRUPTED
    assert not job.run(visit, 11)
    assert not job.visits.any()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_does_not_wait_for_its_parents_helpers():
    job = tally(4, 400_000)
    for _ in range(5):
        job.run(visit, 11)
        child = multiprocessing.get_context("fork").Process(target=lambda: [job.run(visit, 11) for _ in range(5)])
        child.start()
        child.join(20)
        child.kill()
        assert child.exitcode == 0


def test_a_run_may_outlive_the_main_thread():
    script = """
import threading, periapse as pa
scene = pa.load("plummer", n=50_000)
pa.simulate(scene, steps=0)
def work():
    threading.main_thread().join()
    print(pa.simulate(scene, steps=1, threads=2).report.steps)
threading.Thread(target=work).start()
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("1\n", "")
