"""Text that a spreadsheet must not run as a formula. An apostrophe before it says that it is text."""

import re

_AT_RISK = re.compile(r"\A'*[=+\-@\s]|\s\Z")
"""A formula, or blanks at the ends, which a reader trims. Apostrophes are counted in so that the mark can be undone."""


def guarded(text: str | None) -> str | None:
    return f"'{text}" if text and _AT_RISK.search(text) else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _AT_RISK.search(cell[1:]) else cell.strip()
