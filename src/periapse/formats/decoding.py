"""From a file's bytes to its text."""

import json

from periapse.model.errors import InputError

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
"""How .xlsx and .ods begin, and .xls."""


def decoded(content: bytes, name: str, *, whole: bool = True) -> str:
    """UTF-8 or UTF-16, with or without a byte-order mark. The start of a file may end in half a character.

    A file does not say which 8-bit code page it is in, and the wrong one would mangle its names. So those are refused.
    """
    if content.startswith(_WORKBOOKS):
        raise InputError(
            f'{name} is a workbook or an archive, and not text. In the spreadsheet, save the sheet as "CSV UTF-8".'
        )
    try:
        return content.decode(json.detect_encoding(content), "strict" if whole else "ignore")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}, line {line}: this is not UTF-8 text. Save it as plain text with the UTF-8 encoding, which a "
            'spreadsheet calls "CSV UTF-8".'
        ) from None
