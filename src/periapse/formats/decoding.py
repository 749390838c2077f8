"""From a file's bytes to its text."""

from periapse.model.errors import InputError


def decoded(content: bytes, name: str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text. Save it as plain text with the UTF-8 encoding.") from None
