"""`periapse info`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from periapse.cli.messages import plain_speech
from periapse.cli.options import (
    Columns,
    Density,
    GravitationalConstant,
    InputFormat,
    SceneOptions,
    Sources,
    Units,
    adjusted,
    found,
)

if TYPE_CHECKING:
    from periapse.model.scenario import Scenario

_MOST_NAMES = 12


def info(
    sources: Sources,
    G: GravitationalConstant = None,
    units: Units = None,
    options: SceneOptions = None,
    input_format: InputFormat = None,
    columns: Columns = None,
    density: Density = None,
) -> None:
    """Say what a file, a saved run or a scene holds, as periapse reads it."""
    from periapse.formats import UnstatedG

    with plain_speech():
        source, chosen = found(sources, options, input_format, columns, density)
        rows = {"format": source.format.title if source.format else "scene"}
        if source.format and source.format.name == "run":
            from periapse.engine.stored import describe

            rows |= describe(Path(sources[0]))
        else:
            try:
                rows |= _rows(adjusted(source, chosen, G, None, units))
            except UnstatedG:
                rows |= _rows(adjusted(source, chosen, 1.0, None, None))
                rows["G"] = "not stated: a run needs --G or --units"
        width = max(map(len, rows)) + 2
        typer.echo("".join(f"{key:<{width}}{value}\n" for key, value in rows.items()), nl=False)


def _rows(scenario: "Scenario") -> dict[str, str]:
    from periapse.model.quantities import LENGTH, MASS, SPEED, TIME
    from periapse.model.units import suffix

    system = scenario.system
    length, time, mass, speed = (suffix(system.units, dimension) for dimension in (LENGTH, TIME, MASS, SPEED))
    kinds = {"with no mass": (system.masses == 0).sum(), "pinned": system.pinned.sum()}
    rows = {
        "bodies": f"{len(system):,} in {system.dim}D" + "".join(f", {n:,} {kind}" for kind, n in kinds.items() if n),
        "names": _listed(list(system.names_of().values())),
        "groups": _listed([f"{name} ({len(members):,})" for name, members in system.groups.items()]),
        "units": str(system.units or "none"),
        "G": f"{system.G:.12g}",
        "time": f"{system.time:.12g}{time}",
        "softening": f"{system.softening:g}{length}" * bool(system.softening),
    }
    if len(system):
        rows |= {
            "masses": f"{_span(system.masses)}{mass}, in all {system.masses.sum():g}{mass}",
            "radii": f"{_span(system.radii)}{length}" * bool(system.radii.any()),
            "positions": f"{_span(system.positions)}{length}",
            "velocities": f"{_span(system.velocities)}{speed}",
        }
    rows |= {name: str(value) for name, value in scenario.settings.items() if value is not None}
    return {key: value for key, value in rows.items() if value}


def _span(values: Any) -> str:
    return f"{values.min():g}" + f" to {values.max():g}" * bool(values.max() > values.min())


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_MOST_NAMES]) + f" and {len(names) - _MOST_NAMES:,} more" * (len(names) > _MOST_NAMES)
