"""`periapse resume`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from periapse.cli.messages import plain_speech
from periapse.cli.options import Steps, Threads, Until, value_of
from periapse.cli.outcome import Outcome, OutputFormat

SavedRun = Annotated[Path, Argument(metavar="RUN.h5", help="A run that --save wrote.")]


def resume(
    path: SavedRun, until: Until = None, steps: Steps = None, threads: Threads = None, format: OutputFormat = None
) -> None:
    """Go on with a saved run as if it had never stopped: to its own end, to --until, or for --steps more."""
    with plain_speech():
        from periapse.engine import resuming

        Outcome(format).of(lambda: resuming.resume(path, value_of(until), steps=steps, threads=threads, progress=True))
