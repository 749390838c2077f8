"""What periapse raises. Each message names the thing, the cause and the way out."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from periapse.engine.run import Run
    from periapse.engine.simulation import Simulation

Label = str | int
"""A body's name, or its id if it has none."""


class PeriapseError(Exception):
    run: Run | None = None
    """The run so far, if the error came in mid-run."""
    simulation: Simulation | None = None
    """The simulation that stopped, at its last sound state. After an edit it can go on."""


class InputError(PeriapseError, ValueError):
    """Something given to periapse is not valid."""


class IntegrationError(PeriapseError):
    """The run could not go on."""


class CoincidentBodies(PeriapseError):
    """Two bodies are in one place, where their pull is infinite."""

    def __init__(self, bodies: tuple[Label, Label], time: float, step: int | None = None) -> None:
        super().__init__(bodies, time, step)
        self.bodies, self.time, self.step = bodies, time, step

    def __str__(self) -> str:
        step = f", in step {self.step}" if self.step else ""
        return (
            f"{mention(self.bodies)} are in the same place at t = {self.time:.12g}{step}. "
            "Move one of them, or set softening."
        )


class AccuracyWarning(UserWarning):
    """The run finished, but the method did not cope with its problem."""


def mention(labels: Iterable[Label]) -> str:
    return " and ".join(f'"{label}"' if isinstance(label, str) else f"body {label}" for label in labels)
