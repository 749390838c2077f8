"""Says where in a file a fault lies."""

from collections.abc import Iterator
from contextlib import contextmanager

from periapse.model.errors import InputError


@contextmanager
def at(place: str) -> Iterator[None]:
    """Puts the place before the message of any `InputError` in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
