"""`periapse convert`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from periapse.cli.messages import plain_speech
from periapse.cli.options import (
    Columns,
    Density,
    GravitationalConstant,
    InputFormat,
    SceneOptions,
    Softening,
    Sources,
    Units,
    loaded,
    notes_said,
)
from periapse.model.errors import InputError


def convert(
    sources: Sources,
    out: Annotated[Path, Argument(metavar="OUT", help="The file to write: .toml, .csv, .json, or .hdf5 for GADGET.")],
    force: Annotated[bool, Option("--force", help="Replace OUT if it exists.")] = False,
    G: GravitationalConstant = None,
    units: Units = None,
    softening: Softening = None,
    options: SceneOptions = None,
    input_format: InputFormat = None,
    columns: Columns = None,
    density: Density = None,
) -> None:
    """Write a scene, a file, or the latest state of a saved run in another format."""
    from periapse.formats import saving

    with plain_speech():
        saving.format_for(out)
        if out.exists() and not force:
            raise InputError(f'"{out}" exists already. Choose another name, or replace it with --force.')
        scenario = loaded(sources, options, G, softening, units, input_format, columns, density)
        with notes_said():
            saving.save(scenario, out, overwrite=force)
        count = len(scenario.system)
        typer.echo(f"Wrote {count:,} {'body' if count == 1 else 'bodies'} to {out}.")
