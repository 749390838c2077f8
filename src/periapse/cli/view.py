"""`periapse view`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from periapse.cli.messages import plain_speech, say
from periapse.cli.options import (
    SOURCE,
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
    Steps,
    Threads,
    Tolerance,
    Units,
    Until,
    adjusted,
    found,
    keywords,
    value_of,
)
from periapse.display import files
from periapse.model.errors import InputError, PeriapseError

if TYPE_CHECKING:
    from periapse.engine.run import Run
    from periapse.model.scenario import Scenario


def view(
    sources: Annotated[
        list[str] | None,
        Argument(metavar="[SOURCE]...", help=f"{SOURCE} A saved run is replayed. With none, a gallery and a canvas."),
    ] = None,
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
    input_format: InputFormat = None,
    columns: Columns = None,
    density: Density = None,
) -> None:
    """Watch a system in a browser, and play with it. Ctrl-C stops the server."""
    with plain_speech():
        rules = until, steps, dt, method, tolerance, gravity, collisions, threads
        changes = *rules, G, units, softening, options, columns, density
        if not sources and any(value is not None for value in (*changes, export, input_format)):
            raise InputError("These options need a source. Name a scene or a file, as in: periapse view sandbox.")
        if export:
            files.checked_path(export, files.PAGES)
        elif every:
            raise InputError("--every picks the frames of an exported page. Give --export PAGE.html too.")
        source, chosen = found(sources, options, input_format, columns, density) if sources else (None, {})
        serving: Any = {"port": port, "browser": browser, "block": False, "announce": typer.echo}

        from periapse.display.viewer import view_live, view_run

        if sources and source and source.format and source.format.name == "run":
            from periapse.engine.stored import open_run

            if any(value is not None for value in (*changes, every)):
                raise InputError(
                    f"{sources[0]} is a saved run, and its replay cannot be changed. Leave these options out, or to "
                    f"play on from its latest state, view the file from: periapse convert {sources[0]} latest.toml"
                )
            if export:
                _export(open_run(sources[0]), source.title, export)
                return
            viewer = view_run(open_run(sources[0]), title=source.title, **serving)
        else:
            scenario = adjusted(source, chosen, G, softening, units) if source else None
            settings: Any = keywords(scenario, *rules) if scenario else {}
            if scenario and export:
                _run_and_export(scenario, settings | {"every": value_of(every)}, export)
                return
            viewer = view_live(scenario, settings, **serving)
        say("Ctrl-C stops the server.")
        viewer.wait(for_the_tab=False)


def _run_and_export(scenario: "Scenario", settings: dict[str, Any], path: Path) -> None:
    from periapse.engine.simulation import simulate

    scenario.settings.pop("save", None)  # Looking at a scenario does not start its file.
    error = None
    try:
        run = simulate(scenario, progress=True, **settings)
    except PeriapseError as failure:
        if failure.run is None:
            raise
        run, error = failure.run, failure
    say(run.report)
    _export(run, scenario.title, path, error)
    if error:
        raise error


def _export(run: "Run", title: str, path: Path, error: PeriapseError | None = None) -> None:
    from periapse.display.viewer import view_run

    note = view_run(run, title=title, error=error, export=path).note
    typer.echo(f"Wrote {path}. {note}".strip())
