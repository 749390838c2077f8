"""Loading a large table, against pandas, which only parses it."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas
from measure import in_turn
from table import Row

import periapse as pa

BODIES = 1_000_000


def loading(rounds: int) -> Iterator[Row]:
    """The errors are the largest relative ones, against the numbers that were written."""
    numbers = np.random.default_rng(0).normal(size=(BODIES, 7))
    numbers[:, 0] = np.abs(numbers[:, 0])
    table = pandas.DataFrame(numbers, columns=["mass", "x", "y", "z", "vx", "vy", "vz"])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "bodies.csv")
        yield _row("Load a CSV of a million bodies", table, numbers, path, rounds, 1 / 1.5)
        table.insert(0, "name", [f"star {k}" for k in range(BODIES)])
        yield _row("Load a CSV of a million named bodies", table, numbers, path, rounds, None)


def _row(work: str, table: pandas.DataFrame, numbers: np.ndarray, path: Path, rounds: int, target: float | None) -> Row:
    table.to_csv(path, index=False)
    system = pa.load(path, G=1).system
    read = np.column_stack([system.masses, system.positions, system.velocities]), pandas.read_csv(path).iloc[:, -7:]
    ours, theirs = (float(np.abs(np.asarray(each) / numbers - 1).max()) for each in read)
    times = in_turn([lambda: pa.load(path, G=1), lambda: pandas.read_csv(path)], rounds)
    return Row(work, "pandas.read_csv", *times, target, ours, theirs, accurate=ours == 0)
