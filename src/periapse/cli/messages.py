"""What the command says on standard error, and its exit status."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from periapse.model.errors import AccuracyWarning, InputError, PeriapseError

COULD_NOT_GO_ON, BAD_INPUT, INTERRUPTED = 1, 2, 130


def say(text: object) -> None:
    typer.echo(text, err=True)


class _CompileNote(logging.Handler):
    said = False

    def emit(self, record: logging.LogRecord) -> None:
        if not self.said:
            self.said = True
            say("Compiling for this machine. It takes a few seconds, and later runs reuse it.")


@contextmanager
def plain_speech() -> Iterator[None]:
    """Turn errors into one message and an exit status, and say so when a run waits for the compiler."""
    compiler, note = logging.getLogger("periapse.compute.jit"), _CompileNote()
    compiler.setLevel(logging.INFO)
    compiler.addHandler(note)
    try:
        with warnings.catch_warnings(action="ignore", category=AccuracyWarning):  # The report has them.
            yield
    except PeriapseError as error:
        say(f"error: {error}")
        raise typer.Exit(BAD_INPUT if isinstance(error, InputError) else COULD_NOT_GO_ON) from None
    finally:
        compiler.removeHandler(note)
