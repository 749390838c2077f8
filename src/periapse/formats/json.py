"""Bodies in JSON."""

import re

_START = re.compile(r'\s*(\{|\[\s*([\[{\]"\d-]|$))')


def recognises(text: str) -> bool:
    return bool(_START.match(text))
