"""What a column's heading means: which quantity it holds, and in which unit."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

from periapse.formats.table import spelling
from periapse.model import checks
from periapse.model.errors import InputError

POSITION, VELOCITY = ("x", "y", "z"), ("vx", "vy", "vz")
SKIPPED = "-"
"""The role of a column that has no bearing on the bodies."""

_POSITIONS = "{a} {a}0 {a}init {a}pos pos{a} position{a} {a}position {a}coord coord{a} r{a} p{a} q{a} x{k} r{k} q{k}"
_POSITIONS += " pos{k} position{k} positions{a} location{a}"
_VELOCITIES = "v{a} v{a}0 v0{a} {a}v v{a}init vel{a} {a}vel velocity{a} {a}velocity velocities{a} speed{a} {a}speed"
_VELOCITIES += " {a}dot d{a}dt {u} v{k} vel{k} velocity{k}"
_SPELLINGS = {
    **{a: _POSITIONS.format(a=a, k=k) for k, a in enumerate("xyz", 1)},
    **{f"v{a}": _VELOCITIES.format(a=a, k=k, u="uvw"[k - 1]) for k, a in enumerate("xyz", 1)},
    "mass": "mass m masses masse masa massa",
    "radius": "radius r radii rad",
    "name": "name names bodyname objectname planetname nom nombre nome",
    "label": "label body object planet star particle target",
    "id": "id ids bodyid particleid",
    "index": "index unnamed0",
    "density": "density rho",
    "pinned": "pinned fixed",
    "group": "group",
    "relative_to": "relativeto",
    "time": "time t",
    "date": "date epoch jd jdtdb mjd datetime step frame",
    "softening": "softening eps epsilon",
    "units": "units unit",
    "G": "gravitationalconstant",
    "unusual_G": "unusualg",
    SKIPPED: "color colors colour colours rgb red green blue alpha material type kind class category image img texture"
    " note notes comment comments description source no nr number row ax ay az fx fy fz",
}
_ROLES = {spelling: role for role, spellings in _SPELLINGS.items() for spelling in spellings.split()}
MEASURED = ("mass", *POSITION, *VELOCITY, "radius", "density", "time", "softening")
"""The roles that may have a unit."""

_BRACKETS = re.compile(r"(.+?)\s*[(\[{](.*)[)\]}]")
_GAP = re.compile(r"\s*/\s*|,?\s+(?:in\s+)?|_(?:in_)?")
_LONGEST = 80
_COUNTED = re.compile(r"([A-Za-z]+)[_ .\[]?([012])\]?(?![0-9])(.*)")


class Heading(NamedTuple):
    text: str
    role: str | None
    """None if it is not understood."""
    unit: str = ""


def _role(name: str) -> str | None:
    letters = re.sub(r"^(initial|init|start)|[\s_.\-/:#]", "", unicodedata.normalize("NFKC", name).lower())
    return _ROLES.get(letters)


@functools.lru_cache(1024)
def heading(text: str) -> Heading:
    """Such as "Mass", "pos_x", "vx (km/s)", "x [au]", "x/au" or "mass_kg"."""
    text = text.strip()
    if len(text) > _LONGEST:
        return Heading(f"{text[:_LONGEST]}...", None)
    if text in ("G", SKIPPED):  # A small g is something else.
        return Heading(text, text)
    if role := _role(text):
        return Heading(text, role)
    if match := _BRACKETS.fullmatch(text):
        role = heading(match[1]).role if not heading(match[1]).unit else None
        role = "date" if role == "time" and _role(match[2]) == "date" else role
        return Heading(text, role, match[2].strip() if role in (*MEASURED, None) else "")
    for gap in reversed(list(_GAP.finditer(text))):
        role, rest = _role(text[: gap.start()]), text[gap.end() :]
        if role in MEASURED and spelling.is_unit(rest):  # But "mass_error" and "x_min" are other quantities.
            return Heading(text, role, rest)
    rests = (text[gap.end() :] for gap in _GAP.finditer(text))
    return Heading(text, None, next((rest for rest in rests if rest.lower() != "y" and spelling.is_unit(rest)), ""))


def headings(texts: Sequence[str]) -> list[Heading]:
    """A letter may need its fellows: r, g and b are a colour, and v is an axis only beside u."""
    letters = {text.strip().lower() for text in texts}
    roles: dict[str, str | None] = dict.fromkeys("rgb", SKIPPED) if set("rgb") <= letters else {}
    roles |= {} if set("uv") <= letters or not {"vx", "vy"} <= letters else dict.fromkeys("uvw")
    found = [one._replace(role=roles.get(one.text.lower(), one.role)) for one in map(heading, texts)]
    if found and not found[0].text:  # As pandas and R write the rows' names or numbers.
        found[0] = Heading("", "index")
    return _counted_from_zero(found)


def _counted_from_zero(found: list[Heading]) -> list[Heading]:
    """Beside pos_0, pos_1 is the second axis."""
    matches = {k: match for k, one in enumerate(found) if (match := _COUNTED.fullmatch(one.text))}
    seen = {(match[1], match[2]) for match in matches.values()}
    for k, match in matches.items():
        axis = heading(f"{match[1]}{int(match[2]) + 1}{match[3]}")
        if {(match[1], "0"), (match[1], "1")} <= seen and axis.role in (*POSITION, *VELOCITY):
            found[k] = axis._replace(text=found[k].text)
    return found


def asked(columns: Any, own: list[Heading]) -> list[Heading]:
    """From the option `columns`. One that it gives no unit keeps any that the file's own heading has."""
    texts = (columns.split(",") if "," in columns else words(columns)) if isinstance(columns, str) else columns
    if not (isinstance(texts, list | tuple) and texts and all(isinstance(text, str) for text in texts)):
        raise InputError(f'columns is {columns!r}. Give their names in order, such as "name,mass,x,y,vx,vy".')
    found = headings([text if text.strip() not in ("", "_") else SKIPPED for text in texts])
    for one in found:
        if one.role is None:
            raise checks.unknown("kind of column called", one.text, _SPELLINGS)
    for k, (one, old) in enumerate(zip(found, own, strict=False)):
        if old.unit and not one.unit and one.role in MEASURED:
            found[k] = old._replace(role=one.role)
    return found


def words(line: str) -> list[str]:
    """Headings with blanks between them. A unit in brackets stays with its name."""
    return [word.strip('"') for word in re.findall(r'"[^"]*"|[^\s(\[]+(?:\s*[(\[][^)\]]*[)\]])?', line)]


def unit_of(column: Heading, like: Any, name: str) -> Any:
    """The astropy unit of a column, which must be of the same kind as another."""
    if (unit := spelling.parsed(column.unit, like)) is not None:
        return unit
    raise InputError(
        f'{name}: the column "{column.text}" has "{column.unit}", which is no unit of {column.role}. '
        f'Write one that astropy knows, as in "{column.role} ({like})", or none.'
    )
