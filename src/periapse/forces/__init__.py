"""Sources of acceleration."""

from periapse.forces.base import Force, Gravity
from periapse.forces.direct import Direct
from periapse.forces.multipole import Multipole

__all__ = ["Direct", "Force", "Gravity", "Multipole"]
