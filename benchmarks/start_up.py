"""The command as a whole process, against the least that any Numba program takes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

import numpy as np
from table import Row

_NUMBA = ("-c", "import numba; numba.njit(lambda: 0)()")
_RUN = ("-m", "periapse", "run", "figure-eight")


def _seconds(arguments: tuple[str, ...], cache: str) -> float:
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    began = time.perf_counter()
    subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)
    return time.perf_counter() - began


def start_up(starts: int) -> Iterator[Row]:
    times = []
    for _ in range(starts):
        with tempfile.TemporaryDirectory() as cache:
            times.append([_seconds(arguments, cache) for arguments in (_RUN, _RUN, _NUMBA, (*_RUN[:2], "--help"))])
    first, warm, numba, help = np.array(times).T
    yield Row("`periapse run figure-eight`, first ever", "bare Numba", first, numba, 1 / 15)
    yield Row("`periapse run figure-eight`, warm", "bare Numba", warm, numba, 1 / 2)
    yield Row("`periapse --help`", "bare Numba", help, numba, None)
