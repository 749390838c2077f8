"""Ways to take a step. Each is one file behind the contract in `base`."""

from periapse.methods.base import Method
from periapse.methods.first_order import DriftKick, Euler, KickDrift
from periapse.methods.gauss import Gauss
from periapse.methods.leapfrog import Leapfrog
from periapse.methods.rk4 import RK4
from periapse.methods.wisdom_holman import WisdomHolman

BY_NAME: dict[str, type[Method]] = {
    method.name: method for method in (Gauss, WisdomHolman, Leapfrog, RK4, KickDrift, DriftKick, Euler)
}

__all__ = ["BY_NAME", "RK4", "DriftKick", "Euler", "Gauss", "KickDrift", "Leapfrog", "Method", "WisdomHolman"]
