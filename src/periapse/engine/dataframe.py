"""A run as a pandas table."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas

    from periapse.engine.run import Run


def to_dataframe(run: Run) -> pandas.DataFrame:
    """A row for each body in each frame, while it is there: time, id, name, mass, radius, x, y, (z), vx, vy, (vz).

    `attrs` holds G, the units and the softening.
    """
    import pandas

    masses, final = np.asarray(run.masses), run.final
    frames, bodies = np.nonzero(~np.isnan(masses))
    columns = {
        "time": np.asarray(run.times)[frames],
        "id": run.ids[bodies],
        "name": np.array(run.names, object)[bodies],
        "mass": masses[frames, bodies],
        "radius": np.asarray(run.radii)[frames, bodies],
    }
    for prefix, vectors in (("", run.positions), ("v", run.velocities)):
        columns |= zip((prefix + axis for axis in "xyz"), np.asarray(vectors)[frames, bodies].T, strict=False)
    table = pandas.DataFrame(columns, copy=False)
    table.attrs = {"G": final.G, "units": run.units and str(run.units), "softening": final.softening}
    return table
