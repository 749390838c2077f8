"""What a file says beside its rows: "G = 1", "Units: km, s, kg" or "Distances in km"."""

import re
from typing import NamedTuple

from periapse.formats.table import spelling

_KEY = r"(G|(?i:unusual_G|units?|time|softening))"
_STATEMENT = re.compile(rf"{_KEY}(?:\s*[=:][\s,;]*(.+)|[,;\t]\s*([^,;\t]+|[0-9]+,[-+0-9eE]+))")
"""The value may be in the next cell."""
_BETWEEN = re.compile(rf"[,;]\s*(?={_KEY}\s*=)|(?<=[0-9])\s+(?={_KEY}\s*=)")
_REMARK = re.compile(r"\s(?:#|%|//|!)")
_QUANTITIES = {"mass": "mass|masses", "x": "(?:length|distance|position|coordinate)s?", "radius": "radius|radii"}
_QUANTITIES |= {"vx": "velocity|velocities|speeds?", "times": "times?"}
_PROSE = re.compile(
    rf"(?i)\b(?:{'|'.join(f'(?P<{role}>{words})' for role, words in _QUANTITIES.items())})(?:[ _]units?)?"
    r"(?: (?:are |is )?in (?:units of )?| ?[=:] ?| ?[(\[])(?P<unit>(?:(?:1e|10\^)\S+ )?[^\s,;)\]]+)"
)


class Statement(NamedTuple):
    role: str
    """G, unusual_G, units, time or softening; or mass, x, vx, radius or times, for a mention of their unit."""
    text: str
    place: str


def made_by(line: str, number: int) -> list[Statement]:
    """From a title, or a comment without its mark."""
    line = _REMARK.split(line.strip()[:1000].replace('"', ""))[0]
    found = []
    for part in _BETWEEN.sub("\n", line).split("\n"):
        if match := _STATEMENT.fullmatch(part.strip(" \t,;")):
            role = {"unusual_g": "unusual_G", "g": "G", "unit": "units"}.get(match[1].lower(), match[1].lower())
            text = match[2] or match[3]
            role = "times" if role == "time" and text[0].isalpha() and spelling.is_unit(text) else role
            found.append(Statement(role, text, f"line {number}"))
    return found


def mentioned_in(line: str, number: int) -> list[Statement]:
    """Units in prose. They are too loose to convert by, but nothing may contradict them."""
    return [
        Statement(next(role for role in _QUANTITIES if match[role]), unit, f"line {number}")
        for match in _PROSE.finditer(line[:1000])
        if spelling.is_unit(unit := match["unit"].rstrip('."'))
        and (unit[0].isalpha() or (unit[:2] in ("1e", "10") and not match["times"]))
    ]
