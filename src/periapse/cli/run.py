"""`periapse run`."""

import dataclasses
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from periapse.cli.messages import INTERRUPTED, plain_speech, say
from periapse.cli.options import (
    SOURCE,
    Collisions,
    Dt,
    Every,
    GravitationalConstant,
    Gravity,
    Method,
    SceneOptions,
    Softening,
    Steps,
    Threads,
    Tolerance,
    Units,
    Until,
    keywords,
    loaded,
    value_of,
)
from periapse.display import files
from periapse.model.errors import InputError, PeriapseError

if TYPE_CHECKING:
    from periapse.engine.run import Run
    from periapse.model.scenario import Scenario
    from periapse.model.system import System

_FEW_FRAMES = 30
"""A film of a density with fewer is jerky."""


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


class Kind(StrEnum):
    auto = "auto"
    paths = "paths"
    density = "density"
    bodies = "bodies"
    radii = "radii"
    energy = "energy"
    errors = "errors"
    elements = "elements"


def run(
    source: Annotated[str, Argument(help=SOURCE)],
    until: Until = None,
    steps: Steps = None,
    dt: Dt = None,
    method: Method = None,
    tolerance: Tolerance = None,
    gravity: Gravity = None,
    collisions: Collisions = None,
    threads: Threads = None,
    every: Every = None,
    G: GravitationalConstant = None,
    units: Units = None,
    softening: Softening = None,
    options: SceneOptions = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the run (.png, .pdf, .svg) or film it (.gif, .mp4).")
    ] = None,
    plot_kind: Annotated[
        Kind, Option(case_sensitive=False, help="What to draw: by default paths, a density, or bodies that collide.")
    ] = Kind.auto,
    plot_dim: Annotated[int | None, Option(min=2, max=3, help="Draw the paths in 2D or 3D.")] = None,
    plot_plane: Annotated[str | None, Option(metavar="PLANE", help="Draw the density on xy, xz or yz.")] = None,
    plot_group: Annotated[
        list[str] | None,
        Option(metavar="NAME", help='A group to draw. A density takes several, or "all" for halos too.'),
    ] = None,
    plot_extent: Annotated[
        tuple[float, float, float, float] | None,
        Option(metavar="LEFT RIGHT BOTTOM TOP", help="The edges of the density image."),
    ] = None,
    plot_body: Annotated[
        list[str] | None, Option(metavar="NAME", help="A body whose elements to draw. May be repeated.")
    ] = None,
    plot_primary: Annotated[
        list[str] | None, Option(metavar="NAME", help='What it orbits: a body, several, or "interior".')
    ] = None,
    plot_element: Annotated[
        list[str] | None, Option(metavar="NAME", help="An element to draw, such as e. May be repeated.")
    ] = None,
    rotating: Annotated[
        tuple[str, str] | None, Option(metavar="A B", help="Draw on axes that turn with two named bodies.")
    ] = None,
    view: Annotated[bool, Option("--view", help="Replay the run in a browser afterwards.")] = False,
    format: Annotated[Format | None, Option(case_sensitive=False, help="How to print the final state.")] = None,
) -> None:
    """Run a system. The final state goes to standard output, and the report to standard error."""
    with plain_speech():
        orbits = {"bodies": plot_body, "primary": _one_or_several(plot_primary), "elements": plot_element}
        orbits = {name: value for name, value in orbits.items() if value}
        picture = _Picture(plot, plot_kind, plot_dim, rotating, plot_plane, plot_group, plot_extent, orbits)
        scenario = loaded(source, options, G, softening, units)
        colliding = collisions.lower() != "none" if collisions else scenario.settings.get("collisions") is not None
        picture.check(scenario.system, touching=colliding or scenario.settings.get("walls") is not None)

        from periapse.engine.simulation import Simulation

        settings = keywords(scenario, until, steps, dt, method, tolerance, gravity, collisions, threads)
        settings |= {"every": value_of(every)} if plot or every or view else {"times": []}
        simulation = Simulation(scenario, progress=True, **settings)
        if simulation.hint:  # Before the run, which the wrong G can make endless.
            say(f"warning: {simulation.hint}")
        try:
            result = simulation.run()
        except PeriapseError as error:
            if error.run is not None:
                picture.draw(error.run)
                if view:
                    _replay(error.run, scenario.title, error)
            raise
        except KeyboardInterrupt as stop:
            if hasattr(stop, "run"):
                say(f"Interrupted at t = {simulation.time:g}.")
                _show(stop.run, scenario, format, simulation.hint)
                picture.draw(stop.run)
            raise typer.Exit(INTERRUPTED) from None
        _show(result, scenario, format, simulation.hint)
        picture.draw(result)
        if view:
            _replay(result, scenario.title)


def _replay(result: "Run", title: str, error: PeriapseError | None = None) -> None:
    from periapse.display.viewer import view_run

    view_run(result, title=title, error=error)


def _show(result: "Run", scenario: "Scenario", format: Format | None, said: str | None) -> None:
    from periapse.formats import printout

    final, report = result.final, result.report
    if format is Format.json:
        text = printout.as_json(final, dataclasses.asdict(report), ids=result.touching)
    elif format is Format.csv:
        text = printout.as_csv(final, ids=result.touching)
    else:
        text = (scenario.printout if scenario.printout and format is None else printout.table)(final)
    typer.echo(text, nl=False)
    say(dataclasses.replace(report, warnings=[warning for warning in report.warnings if warning != said]))


def _one_or_several(names: list[str] | None) -> Any:
    return names[0] if names and len(names) == 1 else names or None


@dataclasses.dataclass
class _Picture:
    path: Path | None
    kind: Kind
    dim: int | None
    rotating: tuple[str, str] | None
    plane: str | None
    groups: list[str] | None
    extent: tuple[float, float, float, float] | None
    orbits: dict[str, Any]
    """Those options of a plot of elements that are given."""

    def __post_init__(self) -> None:
        if self.rotating and self.rotating[0] == self.rotating[1]:
            raise InputError("--rotating names one body twice. Name two bodies.")
        if self.orbits and self.kind is Kind.auto:
            self.kind = Kind.elements
        if self.path:
            files.checked_path(self.path, files.STILLS + files.FILMS)
            if self.filmed and self.kind not in (Kind.auto, Kind.paths, Kind.density, Kind.bodies):
                raise InputError(f"A plot of {self.kind} cannot be filmed. Draw it to a .png, .pdf or .svg.")
        elif self.kind is not Kind.auto or self.dim or self.rotating or any(self.view.values()):
            raise InputError("--rotating and the --plot-... options shape a plot. Give --plot FILE too.")

    @property
    def filmed(self) -> bool:
        return self.path is not None and self.path.suffix.lower() in files.FILMS

    @property
    def view(self) -> dict[str, Any]:
        return {"plane": self.plane, "group": _one_or_several(self.groups), "extent": self.extent}

    def check(self, system: "System", *, touching: bool) -> None:
        """Settle the kind, and find any fault in the options before a long run rather than after it."""
        if self.path is None:
            return
        from periapse.display.elements import Panels
        from periapse.display.plot import chosen_kind
        from periapse.display.view import View

        for name in self.rotating or ():
            system.index(name)
        view, panels = View(**self.view), Panels(**self.orbits)
        options = view.options + panels.options
        self.kind = Kind(chosen_kind(system, self.kind.value, options, deep=self.dim == 3, touching=touching))
        if self.kind in (Kind.density, Kind.bodies):
            view.check(system)
        elif self.kind is Kind.elements:
            panels.names(system)
            system.orbit(*panels.chosen(system))
        elif view.group is not None:
            system.group(self.view["group"])

    def draw(self, result: "Run") -> None:
        if self.path is None:
            return
        if self.rotating:
            result = result.rotating(*self.rotating)
        kind: Any = self.kind.value
        if self.filmed:
            result.animate(self.path, kind, dim=self.dim, **self.view)
        else:
            result.plot(kind, dim=self.dim, file=self.path, **self.view, **self.orbits)
        say(f"Wrote {self.path}.")
        if self.filmed and self.kind is not Kind.paths and len(result) < _FEW_FRAMES:
            say(f"It shows only {len(result)} moments. For a smoother film, keep more frames with --every T.")
