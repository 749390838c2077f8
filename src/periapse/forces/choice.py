"""Which way to sum gravity."""

import numpy as np

from periapse.forces.base import Gravity
from periapse.forces.direct import Direct
from periapse.forces.multipole import Multipole
from periapse.model import checks
from periapse.model.system import System

_BY_NAME = {"direct": Direct(), "multipole": Multipole()}
_TREE_COST = 2000
"""Pairs for each body. `Multipole` draws level at 1,200 to 1,400, and exactness is worth the rest."""
FEWEST_FOR_A_TREE = 500
"""Massive bodies. Below this the exact sum is quicker at any tolerance."""


def asked_gravity(gravity: str | Gravity | None) -> Gravity | None:
    """None for the automatic choice."""
    name = gravity.lower() if isinstance(gravity, str) else None
    if gravity is None or name == "auto":
        return None
    if name is None and isinstance(gravity, Gravity):
        return gravity
    if name not in _BY_NAME:
        raise checks.unknown("gravity", gravity, ["auto", *_BY_NAME, "periapse.forces.Direct()", "Multipole()"])
    return _BY_NAME[name]


def chosen_gravity(asked: Gravity | None, system: System, *, exact: bool = False) -> tuple[Gravity, str]:
    """The gravity to use, and why. With `exact`, the automatic choice is for a method that needs it so."""
    direct = _BY_NAME["direct"]
    if asked is not None and not isinstance(asked, Multipole):
        return asked, "as asked"
    count, massive = len(system), np.count_nonzero(system.masses) if system.G else 0
    if asked is None and exact:
        return direct, "chosen because the method needs exact forces"
    if asked is not None and massive < FEWEST_FOR_A_TREE:
        return direct, f"in place of multipole, which is slower for fewer than {FEWEST_FOR_A_TREE} massive bodies"
    if asked is None and massive * (count - massive / 2) <= _TREE_COST * count:
        return direct, "chosen because it is exact, and quick for this many massive bodies"
    if system.masses.min() < 0:
        return direct, "chosen because the multipole method cannot take negative masses"
    if asked is None:
        return _BY_NAME["multipole"], f"chosen because it is quicker for {massive:,} massive bodies"
    return asked, "as asked"
