"""The page as one document, which is the same whether it is served or stands alone.

Each module becomes a `data:` address in an import map, so that nothing is built and nothing is fetched. Users' text
reaches the page only inside packets, and those are embedded as base64.
"""

import base64
import json
import posixpath
import re
from collections.abc import Iterable
from pathlib import Path
from string import Template

FOLDER = Path(__file__).with_name("page")
_RELATIVE_IMPORT = re.compile(r'(?<=from ")\.[^"]+(?=";)')


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _module(name: str) -> str:
    """A `data:` address has no folder for a relative import to start from."""

    def absolute(match: re.Match[str]) -> str:
        return posixpath.normpath(posixpath.join("periapse", posixpath.dirname(name), match[0]))

    source = _RELATIVE_IMPORT.sub(absolute, (FOLDER / name).read_text(encoding="utf-8"))
    return "data:text/javascript;base64," + _base64(f"{source}//# sourceURL=periapse/{name}\n".encode())


def _document(connect: str, data: Iterable[str]) -> str:
    names = sorted(path.relative_to(FOLDER).as_posix() for path in FOLDER.rglob("*.js"))
    return Template((FOLDER / "index.html").read_text(encoding="utf-8")).substitute(
        connect=connect,
        style="\n".join(path.read_text(encoding="utf-8") for path in sorted(FOLDER.glob("style/*.css"))),
        imports=json.dumps({"imports": {f"periapse/{name}": _module(name) for name in names}}),
        data="\n".join(data),
    )


def _block(attribute: str, content: bytes) -> str:
    return f'<script type="application/octet-stream" {attribute}>{_base64(content)}</script>'


def served(*, live: bool) -> str:
    pictures = sorted(FOLDER.glob("gallery/*.webp")) if live else []
    return _document("'self'", (_block(f'data-picture="{path.stem}"', path.read_bytes()) for path in pictures))


def standing_alone(packets: Iterable[bytes]) -> str:
    return _document("'none'", (_block("data-packet", packet) for packet in packets))
