"""The `periapse` command. Its modules import the engine only once they have work for it."""

import io
import sys

import typer

from periapse.cli.convert import convert
from periapse.cli.info import info
from periapse.cli.plot import plot
from periapse.cli.resume import resume
from periapse.cli.run import run
from periapse.cli.scenes import scenes
from periapse.cli.view import view

app = typer.Typer(
    help="Simulate bodies moving under their mutual gravity. Try: periapse view sandbox",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (run, view, scenes, info, convert, plot, resume):
    app.command()(command)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # What goes to a file or a pipe must load again, and a terminal shows what it can.
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")
    app(prog_name="periapse")
