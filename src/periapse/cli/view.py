"""`periapse view`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from periapse.cli.messages import plain_speech, say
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
    from periapse.model.scenario import Scenario


def view(
    source: Annotated[str | None, Argument(help=f"{SOURCE} With none, a gallery and an empty canvas.")] = None,
    port: Annotated[int | None, Option(metavar="P", min=0, max=65535, help="By default any that is free.")] = None,
    browser: Annotated[bool, Option(help="Open the page, and not only print its address.")] = True,
    export: Annotated[
        Path | None, Option(metavar="PAGE.html", help="Run to the end, and write one page that replays it from disk.")
    ] = None,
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
) -> None:
    """Watch a system in a browser, and play with it. Ctrl-C stops the server."""
    with plain_speech():
        rules = until, steps, dt, method, tolerance, gravity, collisions, threads
        if source is None and any(value is not None for value in (*rules, export, G, units, softening, options)):
            raise InputError("These options need a source. Name a scene or a file, as in: periapse view sandbox.")
        if export:
            files.checked_path(export, files.PAGES)
        elif every:
            raise InputError("--every picks the frames of an exported page. Give --export PAGE.html too.")
        scenario = None if source is None else loaded(source, options, G, softening, units)
        settings: Any = keywords(scenario, *rules) if scenario else {}

        if scenario and export:
            _export(scenario, settings | {"every": value_of(every)}, export)
            return
        from periapse.display.viewer import view_live

        viewer = view_live(scenario, settings, port=port, browser=browser, block=False, announce=typer.echo)
        say("Ctrl-C stops the server.")
        viewer.wait(for_the_tab=False)


def _export(scenario: "Scenario", settings: dict[str, Any], path: Path) -> None:
    from periapse.display.viewer import view_run
    from periapse.engine.simulation import simulate

    error = None
    try:
        run = simulate(scenario, progress=True, **settings)
    except PeriapseError as failure:
        if failure.run is None:
            raise
        run, error = failure.run, failure
    say(run.report)
    note = view_run(run, title=scenario.title, error=error, export=path).note
    typer.echo(f"Wrote {path}. {note}".strip())
    if error:
        raise error
