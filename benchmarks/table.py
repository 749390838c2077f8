"""The rows that the benchmarks print."""

from typing import NamedTuple

import numpy as np

from periapse.model.checks import Array

HEADER = (
    "| Work | Against | periapse | Peer | Speed-up | Target | Error | Peer's error | Met |\n"
    "|---|---|--:|--:|--:|--:|--:|--:|---|"
)


def _amount(values: Array, unit: str) -> str:
    median = float(np.median(values))
    if unit == "bodies":
        return f"{round(median, -2):,.0f}"
    if unit != "s" or median >= 1:
        return f"{median:.3g} {unit}"
    return f"{median * 1e3:.3g} ms" if median >= 1e-4 else f"{median * 1e6:.3g} µs"


class Row(NamedTuple):
    work: str
    peer: str
    ours: Array
    """Seconds, paired with `theirs`."""
    theirs: Array
    target: float | None
    our_error: float | None = None
    their_error: float | None = None
    accurate: bool = True
    unit: str = "s"

    @property
    def gains(self) -> Array:
        return self.ours / self.theirs if self.unit == "bodies" else self.theirs / self.ours

    @property
    def ratio(self) -> float:
        return float(np.median(self.gains))

    @property
    def met(self) -> bool:
        return self.accurate and self.ratio >= (self.target or 0)

    def __str__(self) -> str:
        spread = np.std(self.gains, ddof=1)
        digits = 0 if self.ratio >= 100 else 1 if self.ratio >= 2 else 2
        cells = (
            self.work,
            self.peer,
            _amount(self.ours, self.unit),
            _amount(self.theirs, self.unit),
            f"{self.ratio:.{digits}f} ± {spread:.{digits}f}",
            f"{self.target:.2g}" if self.target and self.target < 1 else f"{self.target or ''}",
            *("" if error is None else f"{error:.1e}" for error in (self.our_error, self.their_error)),
            "" if self.target is None else "yes" if self.met else "NO",
        )
        return f"| {' | '.join(cells)} |"
