"""`periapse run`."""

import dataclasses
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from periapse.cli.messages import INTERRUPTED, plain_speech, say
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


def run(
    source: Annotated[str, Argument(help="A scene's name, a file, or - for standard input.")],
    until: Annotated[float | None, Option(metavar="T", help="The time to end at; it may lie in the past.")] = None,
    steps: Annotated[float | None, Option(metavar="N", help="The number of steps, in place of --until.")] = None,
    dt: Annotated[float | None, Option(metavar="H", help="The step; for gauss, the largest step.")] = None,
    method: Annotated[
        str | None, Option(metavar="M", help="auto, gauss, leapfrog, rk4, kick-drift, drift-kick or euler.")
    ] = None,
    tolerance: Annotated[float | None, Option(help="For gauss. The default is accurate to rounding.")] = None,
    gravity: Annotated[
        str | None, Option(metavar="KIND", help="auto, direct, direct=float32, multipole, or multipole=TOLERANCE.")
    ] = None,
    collisions: Annotated[
        str | None, Option(metavar="KIND", help="bounce, bounce=RESTITUTION, merge or none. Bodies need radii.")
    ] = None,
    threads: Annotated[int | None, Option(metavar="N", help="The most threads to use; by default all cores.")] = None,
    every: Annotated[str | None, Option(metavar="T", help='The time between plotted frames, or "step".')] = None,
    G: Annotated[float | None, Option("--G", help="The gravitational constant, in place of the source's.")] = None,
    softening: Annotated[float | None, Option(metavar="S", help="Plummer's softening length.")] = None,
    options: Annotated[
        list[str] | None, Option("--set", metavar="OPTION=VALUE", help="An option of the scene. May be repeated.")
    ] = None,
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
    rotating: Annotated[
        tuple[str, str] | None, Option(metavar="A B", help="Draw on axes that turn with two named bodies.")
    ] = None,
    format: Annotated[Format | None, Option(case_sensitive=False, help="How to print the final state.")] = None,
) -> None:
    """Run a system. The final state goes to standard output, and the report to standard error."""
    with plain_speech():
        picture = _Picture(plot, plot_kind, plot_dim, rotating, plot_plane, plot_group, plot_extent)
        from periapse.engine.load import load
        from periapse.scenes import BY_NAME, defaults

        given = {name: value for name, value in {"G": G, "softening": softening}.items() if value is not None}
        # A scene that has these options is built in balance with them.
        known = given.keys() & (defaults(source.lower()) if source.lower() in BY_NAME else ())
        scenario = load(source, **dict(map(_option, options or ())) | {name: given[name] for name in known})
        for name, value in given.items():
            setattr(scenario.system, name, value)
        colliding = collisions.lower() != "none" if collisions else scenario.settings.get("collisions") is not None
        picture.check(scenario.system, touching=colliding or scenario.settings.get("walls") is not None)

        from periapse.contacts import Bounce
        from periapse.engine.simulation import Simulation
        from periapse.forces import Direct, Multipole

        settings: dict[str, Any] = {"every": _value(every)} if plot or every else {"times": []}
        settings |= {"until": until, "steps": steps, "dt": dt, "method": method, "tolerance": tolerance}
        settings |= {"gravity": _with_setting(gravity, {"direct": Direct, "multipole": Multipole}), "threads": threads}
        rule, usual = _with_setting(collisions, {"bounce": Bounce}), scenario.settings.get("collisions")
        if isinstance(usual, Bounce) and (isinstance(rule, Bounce) or str(rule).lower() == "bounce"):
            # The scene keeps its absorbers.
            rule = dataclasses.replace(usual, restitution=getattr(rule, "restitution", 1.0))
        settings |= {"collisions": rule}
        simulation = Simulation(scenario, progress=True, **settings)
        if simulation.hint:  # Before the run, which the wrong G can make endless.
            say(f"warning: {simulation.hint}")
        try:
            result = simulation.run()
        except PeriapseError as error:
            if error.run is not None:
                picture.draw(error.run)
            raise
        except KeyboardInterrupt as stop:
            if hasattr(stop, "run"):
                say(f"Interrupted at t = {simulation.time:g}.")
                _show(stop.run, scenario, format, simulation.hint)
                picture.draw(stop.run)
            raise typer.Exit(INTERRUPTED) from None
        _show(result, scenario, format, simulation.hint)
        picture.draw(result)


def _value(text: str | None) -> Any:
    for kind in (int, float):
        with suppress(ValueError):
            return text and kind(text)
    return text


def _option(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals):
        raise InputError(f'--set is "{text}". Give OPTION=VALUE, such as --set dim=2.')
    return name, _value(value)


def _with_setting(text: str | None, kinds: dict[str, Any]) -> Any:
    """The object for NAME=VALUE, and otherwise the text."""
    name, equals, value = (part.strip() for part in (text or "").lower().partition("="))
    return kinds[name](_value(value)) if name in kinds and equals else text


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


@dataclasses.dataclass
class _Picture:
    path: Path | None
    kind: Kind
    dim: int | None
    rotating: tuple[str, str] | None
    plane: str | None
    groups: list[str] | None
    extent: tuple[float, float, float, float] | None

    def __post_init__(self) -> None:
        if self.rotating and self.rotating[0] == self.rotating[1]:
            raise InputError("--rotating names one body twice. Name two bodies.")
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
        group = self.groups[0] if self.groups and len(self.groups) == 1 else self.groups or None
        return {"plane": self.plane, "group": group, "extent": self.extent}

    def check(self, system: "System", *, touching: bool) -> None:
        """Settle the kind, and find any fault in the options before a long run rather than after it."""
        if self.path is None:
            return
        from periapse.display.plot import chosen_kind
        from periapse.display.view import View

        for name in self.rotating or ():
            system.index(name)
        view = View(**self.view)
        self.kind = Kind(chosen_kind(system, self.kind.value, view.options, deep=self.dim == 3, touching=touching))
        if self.kind in (Kind.density, Kind.bodies):
            view.check(system)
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
            result.plot(kind, dim=self.dim, file=self.path, **self.view)
        say(f"Wrote {self.path}.")
        if self.filmed and self.kind is not Kind.paths and len(result) < _FEW_FRAMES:
            say(f"It shows only {len(result)} moments. For a smoother film, keep more frames with --every T.")
