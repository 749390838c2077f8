"""What a written file says of a system. What has its usual value throughout is left unsaid."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from periapse.model.system import System
from periapse.model.units import contradicts


def shared(system: System) -> dict[str, float | str]:
    unusual = system.units and contradicts(system.G, system.units)
    fields: dict[str, float | str] = {"unusual_G" if unusual else "G": system.G}
    fields |= {"units": str(system.units)} if system.units else {}
    return fields | {key: value for key in ("time", "softening") if _is_set(value := getattr(system, key))}


def of_each_body(system: System) -> dict[str, Any]:
    """An array for each."""
    fields = {"name": np.array(system.names, object)} if system.names_of() else {}
    fields |= {"mass": system.masses, "position": system.positions, "velocity": system.velocities}
    fields |= {"radius": system.radii} if _is_set(system.radii) else {}
    fields |= {"pinned": system.pinned} if system.pinned.any() else {}
    return fields | ({"group": innermost_groups(system)} if system.groups else {})


def innermost_groups(system: System) -> NDArray[np.object_]:
    """Each body's, or None."""
    groups = np.full(len(system), None, object)
    for path, rows in sorted(system.groups.items()):  # The innermost comes last.
        groups[rows] = path
    return groups


def _is_set(values: Any) -> bool:
    """Whether any bit is, as in -0.0."""
    return bool(np.asarray(values).view(np.int64).any())
