"""What a run logs."""

from dataclasses import dataclass

from periapse.model.checks import Array
from periapse.model.errors import Label


@dataclass(frozen=True, eq=False)
class EventRecord:
    """Something that happened to `bodies`. The arrays have a row for each: at a contact, as it was just before."""

    kind: str
    time: float
    bodies: tuple[Label, ...]
    positions: Array
    velocities: Array
    masses: Array
