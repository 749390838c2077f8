"""Print the most memory that one job added to a Plummer sphere's own, in bytes a body: `peak_memory.py JOB COUNT`."""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor

import psutil

import periapse as pa

JOBS = {
    "accelerations": pa.accelerations,
    "simulate, final state only": lambda system: pa.simulate(system, steps=2, times=[]),
    "simulate, default frames": lambda system: pa.simulate(system, steps=2),
    "simulate to a time between steps": lambda system: pa.simulate(system, until=0.015),
}


def measure(name: str, count: int) -> float:
    JOBS[name](pa.load("plummer", n=10_000).system)
    system = pa.load("plummer", n=count).system
    before = psutil.Process().memory_info().rss
    JOBS[name](system)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return (peak - before) / count


if __name__ == "__main__":
    with ProcessPoolExecutor(1) as pool:  # This process has inherited the peak of the one that started it.
        print(pool.submit(measure, sys.argv[1], int(sys.argv[2])).result())
