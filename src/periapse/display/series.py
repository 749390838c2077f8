"""Energies, conservation errors and Lagrangian radii against time."""

from typing import Any

import numpy as np
from matplotlib import colormaps, ticker

from periapse.display.labels import with_unit
from periapse.engine.run import Run
from periapse.model.quantities import ENERGY, LENGTH, TIME

_FRACTIONS = (0.9, 0.75, 0.5, 0.25, 0.1)
_MOST_MEASURED = 300
"""The radii of this many frames fill the width of a plot."""


def draw_energy(run: Run, ax: Any) -> None:
    kinetic, potential, quantity = run.kinetic_energy(), run.potential_energy(), with_unit(run, "energy", ENERGY)
    if orbital := run.orbital_energies():
        kinetic, potential = (np.ma.masked_invalid(part).mean(axis=1).filled(np.nan) for part in orbital)
        quantity = with_unit(run, "test particles' mean energy for each unit of mass", (2, -2, 0))
    ax.plot(run.times, kinetic, linewidth=1, label="kinetic")
    ax.plot(run.times, potential, linewidth=1, label="potential")
    ax.plot(run.times, kinetic + potential, color="black", label="total")
    sizes = np.abs(potential)
    sizes = sizes[np.isfinite(sizes)]
    usual = np.median(sizes)
    if 0 < 100 * usual < sizes.max():  # Close passes would flatten all the rest.
        ax.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(usual)))
    _finish(run, ax, quantity)


def draw_errors(run: Run, ax: Any) -> None:
    shown = False
    for order, (name, change) in enumerate(run.changes().items()):
        # A logarithmic axis has no place for a change of exactly 0.
        some = change > 0
        shown |= bool(some.any())
        label = name if some.any() else f"{name} (no change)"
        ax.plot(run.times[some], change[some], linewidth=1, label=label, zorder=5 - order)
    if not shown:
        ax.set_ylim(1e-17, 1)
    ax.set_yscale("log")
    _finish(run, ax, "relative change since the start")


def draw_radii(run: Run, ax: Any, group: Any) -> None:
    frames = np.linspace(0, len(run) - 1, min(len(run), _MOST_MEASURED)).round().astype(int)
    members = run.groups.get(group, slice(None)) if isinstance(group, str) else slice(None)
    frames = frames[np.isfinite(run.positions[frames, :, 0][:, members]).any(axis=1)]
    systems = (run.frame(k) if group is None else run.frame(k).group(group) for k in frames)
    radii = np.array([system.lagrangian_radii(_FRACTIONS) for system in systems])
    colours = colormaps["magma"](np.linspace(0.78, 0.15, len(_FRACTIONS)))
    for fraction, series, colour in zip(_FRACTIONS, radii.T, colours, strict=True):
        ax.plot(run.times[frames], series, color=colour, marker="." if len(run) < 50 else "", label=f"{fraction:.0%}")
    if radii.min() > 0:
        ax.set_yscale("log")
        if radii.max() < 1000 * radii.min():
            ax.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
            ax.yaxis.set_major_formatter("{x:g}")
            ax.yaxis.set_minor_formatter(ticker.NullFormatter())
    _finish(run, ax, with_unit(run, "radius that holds each share of the mass", LENGTH))
    ax.get_legend().set_title(group)
    ax.get_legend().get_title().set_parse_math(False)


def time_axis(run: Run, ax: Any) -> None:
    ax.set_xlabel(with_unit(run, "time", TIME))
    if run.times[0] != run.times[-1]:
        ax.set_xlim(run.times.min(), run.times.max())
    ax.grid(alpha=0.3)


def _finish(run: Run, ax: Any, quantity: str) -> None:
    masses = run.masses[0]
    left_out = ", without the test particles" if np.count_nonzero(masses) > 1 and not masses.all() else ""
    ax.set(ylabel=quantity, title=f"{run.report.method}, {run.report.steps:,} steps{left_out}")
    time_axis(run, ax)
    ax.legend(loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False)
