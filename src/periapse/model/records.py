"""What a run logs."""

from dataclasses import dataclass

from periapse.model.checks import Array
from periapse.model.errors import Label


@dataclass(frozen=True, eq=False)
class EventRecord:
    """Something that happened to `bodies`. `positions` and `velocities` have a row for each of them."""

    kind: str
    time: float
    bodies: tuple[Label, ...]
    positions: Array
    velocities: Array
