"""The `periapse` command. Its modules import the engine only once they have work for it."""

import typer

from periapse.cli.run import run
from periapse.cli.scenes import scenes

app = typer.Typer(
    help="Simulate bodies moving under their mutual gravity. Try: periapse run figure-eight --plot eight.png",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(run)
app.command()(scenes)


def main() -> None:
    app(prog_name="periapse")
