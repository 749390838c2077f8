"""What a file's comments and titles say of its columns, G and units, held against what its format takes them to be."""

import math
import re
from collections.abc import Iterator, Sequence

from periapse.formats.table.headings import POSITION, VELOCITY, heading
from periapse.formats.words import NUMBER, Word, is_title, whole_lines
from periapse.model.errors import InputError

AS_A_TABLE = "--input-format csv or --columns (in Python, format= or columns=)"

_STATE = ("mass", *POSITION, *VELOCITY)
_LABEL = re.compile(r"^[\w ]{1,20}:\s")
_UNIT = re.compile(r"[(\[][^()\[\]]{0,12}[)\]]")
_NAME = re.compile(r'[^\s,;|"#%()\[\]]+')
_G = re.compile(
    rf"(?:\b(?:unusual_)?G|(?i:gravitational constant))\s*[=:]\s*({NUMBER.pattern})"
    r"(?:\s*[x×*]\s*10(?:\^|\*\*)[({]?([-+]?[0-9]{1,3}))?"
)
_OF_UNITS = re.compile(r"(?i)\bunits\s*[=:]|\b(?:SI|MKS|cgs) units\b")
_SI = {"si", "mks", "kg"}
_UNITS = _SI | {"cgs", "cm", "km", "au", "pc", "kpc", "msun", "solar", "day", "days", "yr", "year", "years", "myr"}


def named_columns(line: str) -> list[str]:
    """The mass, position and velocity in the order in which a header names them. Nothing for prose or numbers."""
    if "=" in line or len(line) > 2000:
        return []
    roles = [heading(name).role for name in _NAME.findall(_UNIT.sub(" ", _LABEL.sub("", line.lstrip("# \t"))))]
    named = list(dict.fromkeys(role for role in roles if role in _STATE))
    return named if len(named) >= 4 and len(named) > 2 * roles.count(None) else []


def above_header(text: str) -> str | None:
    """What comes before a table's header, if there is one with a mass. Below it, a cell may hold any words."""
    for line in re.finditer(r'(?<![^\r\n])[ \t",;|]*+[^\W\d][^\r\n]*', text):
        if "mass" in named_columns(line[0]):
            return text[: line.start()]
    return None


def check(text: str, name: str, format: str, columns: Sequence[str], G: float, *, last: float = math.inf) -> None:
    """Refuses a file that its own words, up to the line `last`, set apart from a format. A G other than 1 is SI's."""
    remarks = list(_remarks(text, last))
    ours = [column for column in columns if column in _STATE]
    # Physical units can be chosen to make G = 1, as with au, solar masses and a year over 2π.
    scaled = G == 1 and any(1 in _values_of_G(one.text) or re.search(r"2\W?(pi|π)", one.text) for one in remarks)
    foreign = set() if scaled else _UNITS if G == 1 else _UNITS - _SI
    for remark in remarks:
        named, stated = named_columns(remark.text), _values_of_G(remark.text)
        if named != [column for column in ours if column in named]:
            rule = f"has the columns {' '.join(columns)}"
        elif stated and not any(math.isclose(value, G, rel_tol=1e-3) for value in stated):
            rule = f"has G = {G:g}"
        elif (named or _OF_UNITS.search(remark.text)) and foreign & set(re.findall("[a-z]+", remark.text.lower())):
            rule = "has G = 1 and no units" if G == 1 else "is in SI"
        else:
            continue
        raise InputError(
            f"{name}, line {remark.line}: it says {remark.text[:60]!r}, but the numbers are laid out as in the "
            f"{format} format, which {rule}. To pass over that line, give --input-format {format}, with any --G or "
            f"--units. To read a table, give {AS_A_TABLE}."
        )


def _remarks(text: str, last: float) -> Iterator[Word]:
    begun = False
    for line, whole in whole_lines(text):
        if line > last:
            return
        content, _, comment = whole.partition("#")
        if not begun and (parts := _NAME.findall(content)):
            begun = not (is_title(parts) or named_columns(content))
            if not begun:
                yield Word(content.strip(), line)
        if comment:
            yield Word(comment.strip(), line)


def _values_of_G(remark: str) -> list[float]:
    found = _G.findall(re.sub(r"(?<=[0-9]),(?=[0-9])", ".", remark))
    return [float(number.lower().replace("d", "e")) * float(f"1e{power or 0}") for number, power in found]
