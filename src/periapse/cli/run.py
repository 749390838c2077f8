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


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


class Kind(StrEnum):
    paths = "paths"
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
    every: Annotated[str | None, Option(metavar="T", help='The time between plotted frames, or "step".')] = None,
    G: Annotated[float | None, Option("--G", help="The gravitational constant, in place of the source's.")] = None,
    softening: Annotated[float | None, Option(metavar="S", help="Plummer's softening length.")] = None,
    options: Annotated[
        list[str] | None, Option("--set", metavar="OPTION=VALUE", help="An option of the scene. May be repeated.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the run (.png, .pdf, .svg) or film it (.gif, .mp4).")
    ] = None,
    plot_kind: Annotated[Kind, Option(case_sensitive=False, help="What to draw.")] = Kind.paths,
    plot_dim: Annotated[int | None, Option(min=2, max=3, help="Draw the paths in 2D or 3D.")] = None,
    rotating: Annotated[
        tuple[str, str] | None, Option(metavar="A B", help="Draw on axes that turn with two named bodies.")
    ] = None,
    format: Annotated[Format | None, Option(case_sensitive=False, help="How to print the final state.")] = None,
) -> None:
    """Run a system. The final state goes to standard output, and the report to standard error."""
    with plain_speech():
        picture = _Picture(plot, plot_kind, plot_dim, rotating)
        from periapse.engine.load import load

        scenario = load(source, **dict(map(_option, options or ())))
        if G is not None:
            scenario.system.G = G
        if softening is not None:
            scenario.system.softening = softening
        for name in rotating or ():
            scenario.system.index(name)

        from periapse.engine.simulation import Simulation

        settings: dict[str, Any] = {"every": _value(every)} if plot or every else {"times": []}
        settings |= {"until": until, "steps": steps, "dt": dt, "method": method, "tolerance": tolerance}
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


def _show(result: "Run", scenario: "Scenario", format: Format | None, said: str | None) -> None:
    from periapse.formats import printout

    final, report = result.final, result.report
    if format is Format.json:
        text = printout.as_json(final, dataclasses.asdict(report))
    elif format is Format.csv:
        text = printout.as_csv(final)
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

    def __post_init__(self) -> None:
        if self.rotating and self.rotating[0] == self.rotating[1]:
            raise InputError("--rotating names one body twice. Name two bodies.")
        if self.path:
            files.checked_path(self.path, files.STILLS + files.FILMS)
            if self.kind is not Kind.paths and self.path.suffix.lower() in files.FILMS:
                raise InputError(f"Only paths can be filmed. Draw the {self.kind} to a .png, .pdf or .svg.")
        elif self.kind is not Kind.paths or self.dim or self.rotating:
            raise InputError("--plot-kind, --plot-dim and --rotating shape a plot. Give --plot FILE too.")

    def draw(self, result: "Run") -> None:
        if self.path is None:
            return
        if self.rotating:
            result = result.rotating(*self.rotating)
        if self.path.suffix.lower() in files.FILMS:
            result.animate(self.path, dim=self.dim)
        else:
            result.plot(self.kind.value, dim=self.dim, file=self.path)
        say(f"Wrote {self.path}.")
