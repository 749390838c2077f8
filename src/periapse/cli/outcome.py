"""How a run ends, for the commands that make one: what they print, and their exit status."""

import dataclasses
import shlex
from collections.abc import Callable
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from periapse.cli.messages import INTERRUPTED, say
from periapse.model.errors import PeriapseError

if TYPE_CHECKING:
    from periapse.engine.run import Run
    from periapse.model.system import System


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


OutputFormat = Annotated[Format | None, Option(case_sensitive=False, help="How to print the final state.")]


@dataclasses.dataclass
class Outcome:
    format: Format | None
    printout: "Callable[[System], str] | None" = None
    """The source's own way to print a state."""
    said: str | None = None
    """A warning that has been given already."""

    def of(
        self, job: "Callable[[], Run]", then: "Callable[[Run, BaseException | None], None]" = lambda *_: None
    ) -> None:
        """`then` gets as much of the run as there is, and whatever ended it early."""
        try:
            result = job()
        except PeriapseError as error:
            if error.run is not None:
                then(error.run, error)
            raise
        except (KeyboardInterrupt, SystemExit) as stop:
            if (so_far := getattr(stop, "run", None)) is not None:
                say(f"Interrupted at t = {so_far.final.time:g}.")
                self._show(so_far)
                if so_far.file:
                    say(f"It is saved. To go on: periapse resume {shlex.quote(str(so_far.file))}")
            if isinstance(stop, SystemExit):
                raise
            if so_far is not None:
                then(so_far, stop)
            raise typer.Exit(INTERRUPTED) from None
        self._show(result)
        then(result, None)

    def _show(self, result: "Run") -> None:
        from periapse.formats import printout

        final, report = result.final, result.report
        if self.format is Format.json:
            text = printout.as_json(final, dataclasses.asdict(report), ids=result.touching)
        elif self.format is Format.csv:
            text = printout.as_csv(final, ids=result.touching)
        else:
            text = (self.printout if self.printout and self.format is None else printout.table)(final)
        typer.echo(text, nl=False)
        say(dataclasses.replace(report, warnings=[warning for warning in report.warnings if warning != self.said]))
