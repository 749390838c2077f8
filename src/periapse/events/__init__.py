"""Things that happen at an instant, which a run logs, stops at, or removes a body for."""

from periapse.events.approach import Approach
from periapse.events.base import Event
from periapse.events.escape import Escape
from periapse.events.orbital import Pericentre, Transit
from periapse.events.when import When

__all__ = ["Approach", "Escape", "Event", "Pericentre", "Transit", "When"]
