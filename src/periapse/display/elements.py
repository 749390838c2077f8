"""Orbital elements against time, a panel for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from periapse.display.labels import body_name, with_unit
from periapse.display.paths import MOST_NAMED, colours
from periapse.display.series import time_axis
from periapse.engine.run import Run
from periapse.model import checks, primaries
from periapse.model.checks import Array
from periapse.model.errors import InputError
from periapse.model.orbit import ANGLES, DIMENSIONS, ELEMENTS
from periapse.model.primaries import Who
from periapse.model.system import System

_MOST_DRAWN = 200
"""Of the bodies that are not asked for by name. More would only be a smear."""
_MOST_FRAMES = 4000


@dataclass(frozen=True)
class Panels:
    """None leaves the choice open."""

    bodies: Who | None = None
    primary: Who | None = None
    elements: str | Sequence[str] | None = None

    @property
    def options(self) -> list[str]:
        return [name for name, value in vars(self).items() if value is not None]

    def names(self, system: System) -> list[str]:
        usual = ["a", "e", "inclination"][: system.dim]
        names = [self.elements] if isinstance(self.elements, str) else list(self.elements or usual)
        for name in names:
            if name not in ELEMENTS:
                raise checks.unknown("element", name, ELEMENTS)
        return names

    def chosen(self, system: System) -> tuple[Any, Any]:
        """The ids of the bodies to draw, which are by default all but the primary, and of their primary."""
        bodies, primary = primaries.by_id(self.bodies), primaries.by_id(self.primary)
        rows = primaries.rows_of(system, [] if bodies is None else bodies)
        centre = primaries.members(system, primary, rows)
        if bodies is None:
            rows = np.delete(np.arange(len(system)), centre)
            rows = np.sort(rows[np.argsort(-system.masses[rows], kind="stable")[:_MOST_DRAWN]])
        if not len(rows):
            raise InputError("There is no orbit to draw. Name a body besides the primary.")
        return system.ids[rows], system.ids[centre[0]] if primary is None else primary


def _broken(times: Array, degrees: Array) -> tuple[Array, Array]:
    """With a gap wherever an angle wraps round, and not a line across the panel."""
    jumps = 1 + np.flatnonzero(np.abs(np.diff(degrees)) > 180)
    return np.insert(times, jumps, np.nan), np.insert(degrees, jumps, np.nan)


def _about(run: Run, primary: Any) -> str:
    if primaries.is_interior(run.frame(0), primary):
        return "Jacobi elements"
    names = [body_name(run, run.index(one)) for one in (primary if primaries.is_several(primary) else [primary])]
    return "Orbits about " + (" and ".join(names) if len(names) <= 3 else f"{len(names)} bodies")


def draw_elements(run: Run, axes: Sequence[Any], panels: Panels) -> None:
    run, system = run.thinned(_MOST_FRAMES), run.frame(0)
    ids, primary = panels.chosen(system)
    orbit, rows = run.orbit(ids, primary), run.ids.searchsorted(ids)
    named = np.arange(len(ids)) if len(ids) <= MOST_NAMED else np.flatnonzero(run.masses[0, rows])[:5]
    styles = {
        k: {"color": colour, "label": body_name(run, rows[k]), "linewidth": 1, "zorder": 3}
        for k, colour in zip(named.tolist(), colours(len(named)), strict=True)
    }
    others = [k for k in range(len(ids)) if k not in styles]
    styles |= {k: {"color": "0.55", "linewidth": 0.4, "alpha": 0.5} for k in others}
    if others:
        some = "some of the" if panels.bodies is None and len(ids) == _MOST_DRAWN else f"{len(others):,}"
        styles[others[0]] |= {"label": f"{some} others", "alpha": 1}

    for ax, name in zip(axes, panels.names(system), strict=True):
        values, label = getattr(orbit, name), name.replace("_", " ")
        values = np.where(np.isfinite(values), values, np.nan)
        for k, style in styles.items():
            series = _broken(run.times, np.degrees(values[:, k])) if name in ANGLES else (run.times, values[:, k])
            ax.plot(*series, **style)
        ax.set_ylabel(f"{label} (°)" if name in ANGLES else with_unit(run, label, DIMENSIONS.get(name, (0, 0, 0))))
        sizes = values[np.isfinite(values)]
        if name in DIMENSIONS and len(sizes) and 0 < 30 * sizes.min() < sizes.max():
            ax.set_yscale("log")
        time_axis(run, ax)
        if ax is not axes[-1] and ax.get_shared_x_axes().joined(ax, axes[-1]):
            ax.set_xlabel("")
    axes[0].set_title(_about(run, primary), parse_math=False)
    legend = axes[0].legend(loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
