"""Sources of acceleration."""

from periapse.forces.base import Force, Gravity
from periapse.forces.direct import Direct

__all__ = ["Direct", "Force", "Gravity"]
