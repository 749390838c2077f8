"""Sources of acceleration."""

import importlib
from typing import TYPE_CHECKING

from periapse.forces.base import Force, Gravity
from periapse.forces.direct import Direct
from periapse.forces.multipole import Multipole

if TYPE_CHECKING:
    from periapse.forces.custom import Custom
    from periapse.forces.drag import Drag
    from periapse.forces.migration import Migration
    from periapse.forces.miyamoto_nagai import MiyamotoNagai
    from periapse.forces.nfw import NFW
    from periapse.forces.oblateness import Oblateness
    from periapse.forces.plummer import Plummer, PointMass
    from periapse.forces.radiation import Radiation
    from periapse.forces.relativity import Relativity

__all__ = [
    "NFW",
    "Custom",
    "Direct",
    "Drag",
    "Force",
    "Gravity",
    "Migration",
    "MiyamotoNagai",
    "Multipole",
    "Oblateness",
    "Plummer",
    "PointMass",
    "Radiation",
    "Relativity",
]

_HOMES = {name: name.lower() for name in __all__} | {"MiyamotoNagai": "miyamoto_nagai", "PointMass": "plummer"}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name):
        """Most runs have gravity alone, so the other forces load on first use."""
        if name not in _HOMES:
            raise AttributeError(f"periapse.forces has no {name!r}. It has: {', '.join(__all__)}.")
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
