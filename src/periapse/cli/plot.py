"""`periapse plot`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from periapse.cli import picture as drawn
from periapse.cli.messages import plain_speech
from periapse.cli.resume import SavedRun


def plot(
    path: SavedRun,
    file: Annotated[Path, Argument(metavar="FILE", help=drawn.FILE)],
    kind: drawn.PlotKind = drawn.Kind.auto,
    dim: drawn.Dim = None,
    plane: drawn.Plane = None,
    group: drawn.Groups = None,
    extent: drawn.Extent = None,
    body: drawn.Bodies = None,
    primary: drawn.Primaries = None,
    element: drawn.Elements = None,
    rotating: drawn.Rotating = None,
) -> None:
    """Draw or film a saved run, as far as it has got."""
    with plain_speech():
        picture = drawn.Picture(file, kind, dim, rotating, plane, group, extent, body, primary, element)

        from periapse.engine.stored import open_run

        run = open_run(path)
        picture.check(run.frame(0) if len(run) else run.final, touching=run.touching)
        picture.draw(run)
