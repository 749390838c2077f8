"""What the page is sent: the length of a JSON header, the header, and the arrays that it points to.

`page/data/packet.js` reads it, and `page/types.js` lists the fields.
"""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Send = Callable[[bytes], None]
_ALIGNMENT = 8


def pack(type: str, **fields: Any) -> bytes:
    parts: list[Any] = []
    size = 0

    def pointer(array: NDArray[Any]) -> dict[str, Any]:
        nonlocal size
        at, padding = size, -array.nbytes % _ALIGNMENT
        parts.extend((np.ascontiguousarray(array).reshape(-1).data, bytes(padding)))
        size += array.nbytes + padding
        return {"array": array.dtype.name, "at": at, "length": array.size}

    header = json.dumps({"type": type, **fields}, default=pointer, allow_nan=False, separators=(",", ":")).encode()
    header += b" " * (-(4 + len(header)) % _ALIGNMENT)
    return b"".join([len(header).to_bytes(4, "little"), header, *parts])


def notice(text: str) -> bytes:
    return pack("notice", text=text)


def explained(error: BaseException) -> str:
    return " ".join([str(error), *getattr(error, "__notes__", ())])
