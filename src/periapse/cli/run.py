"""`periapse run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from periapse.cli import picture as drawn
from periapse.cli.messages import plain_speech, say
from periapse.cli.options import (
    Collisions,
    Columns,
    Density,
    Dt,
    Every,
    GravitationalConstant,
    Gravity,
    InputFormat,
    Method,
    SceneOptions,
    Softening,
    Sources,
    Steps,
    Threads,
    Tolerance,
    Units,
    Until,
    keywords,
    loaded,
    value_of,
)
from periapse.cli.outcome import Outcome, OutputFormat
from periapse.model.errors import InputError

if TYPE_CHECKING:
    from periapse.engine.run import Run


def run(
    sources: Sources,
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
    input_format: InputFormat = None,
    columns: Columns = None,
    density: Density = None,
    save: Annotated[
        Path | None, Option(metavar="RUN.h5", help="Write the run as it goes, to plot, view or resume it later.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Let the saved run replace a file that exists.")] = False,
    plot: Annotated[Path | None, Option(metavar="FILE", help=drawn.FILE)] = None,
    plot_kind: drawn.PlotKind = drawn.Kind.auto,
    plot_dim: drawn.Dim = None,
    plot_plane: drawn.Plane = None,
    plot_group: drawn.Groups = None,
    plot_extent: drawn.Extent = None,
    plot_body: drawn.Bodies = None,
    plot_primary: drawn.Primaries = None,
    plot_element: drawn.Elements = None,
    rotating: drawn.Rotating = None,
    view: Annotated[bool, Option("--view", help="Replay the run in a browser afterwards.")] = False,
    format: OutputFormat = None,
) -> None:
    """Run a system. The final state goes to standard output, and the report to standard error."""
    with plain_speech():
        shape = plot_plane, plot_group, plot_extent, plot_body, plot_primary, plot_element
        picture = drawn.Picture(plot, plot_kind, plot_dim, rotating, *shape)
        scenario = loaded(sources, options, G, softening, units, input_format, columns, density)
        colliding = collisions.lower() != "none" if collisions else scenario.settings.get("collisions") is not None
        picture.check(scenario.system, touching=colliding or scenario.settings.get("walls") is not None)
        saved = save or scenario.settings.get("save")
        if saved and plot and Path(saved).resolve() == Path(plot).resolve():
            raise InputError(f"The run and its picture are both to go to {plot}. Give each a file of its own.")
        if force and not saved:
            raise InputError("--force lets a saved run replace a file. Give --save RUN.h5 too.")

        from periapse.engine.simulation import Simulation

        settings = keywords(scenario, until, steps, dt, method, tolerance, gravity, collisions, threads)
        settings |= {"every": value_of(every)} if plot or every or view or saved else {"times": []}
        simulation = Simulation(scenario, progress=True, save=saved, overwrite=force, **settings)
        if simulation.hint:  # Before the run, which the wrong G can make endless.
            say(f"warning: {simulation.hint}")

        def display(result: "Run", stop: BaseException | None) -> None:
            picture.draw(result)
            if view and isinstance(stop, Exception | None):
                from periapse.display.viewer import view_run

                view_run(result, title=scenario.title, error=stop)

        Outcome(format, scenario.printout, simulation.hint).of(simulation.run, display)
