"""Things that happen at an instant, which a run logs or stops at."""

from periapse.events.approach import Approach
from periapse.events.base import Event

__all__ = ["Approach", "Event"]
