"""The text of one export: its header, and its rows between $$SOE and $$EOE."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from periapse.formats.json import recognises as is_json
from periapse.formats.remarks import above_header
from periapse.formats.words import Source, Word
from periapse.model.errors import InputError

VECTORS = ("X", "Y", "Z", "VX", "VY", "VZ")
ELEMENTS = ("QR", "EC", "IN", "OM", "W", "TA")

_UNITS = {"AU-D": "au d Msun", "KM-S": "km s kg", "KM-D": "km d kg"}
_EDGES = ' \t\xa0,;"'
_MARKS = re.compile(r"Target body name *:|API SOURCE: NASA/JPL|JPL/HORIZONS .* [0-9]{4}-\w{3}-[0-9]{2} [0-9:]{8}$")
_ANSWER = re.compile(r'"(?:result|error)"\s*:\s*"((?:[^"\\]|\\.)*+)')
_SIGNATURE = re.compile(r'"signature"\s*:\s*\{[^{}]{0,200}"NASA/JPL Horizons API"')
_SETTING = re.compile(r"([A-Z][-A-Za-z ]{2,20}):(.*)")
_LABELLED = re.compile(r"\b([A-Za-z_]++) *+= *+(\S*)")
_WHOLE = "Save the whole of Horizons' output, with its header."


class Object(NamedTuple):
    """What Horizons calls a target or a centre."""

    name: str
    code: int | None
    """Such as 399 for the Earth. Asteroids and comets have none."""


def recognises(text: str) -> bool:
    """By whole lines of Horizons' own. A table made from an export may keep some, but has a header with a mass."""
    if is_json(text):
        answer = _ANSWER.search(text)
        return bool(answer and (_SIGNATURE.search(text) or re.search(r"Target body name *:|\$\$SOE", answer[1])))
    above = above_header(text)
    lines = [line.strip(_EDGES) for line in re.split(r"[\r\n]", text if above is None else above)]
    return "$$SOE" in lines or (above is None and any(map(_MARKS.match, lines)))


def exports(text: str, name: str) -> Iterator["Export"]:
    """A file may hold several, one after another."""
    lines = _unwrapped(text, name).replace("\N{MINUS SIGN}", "-").replace("\xa0", " ").splitlines()
    header: list[str] = []
    rows: list[Word] | None = None
    count = 0
    for number, line in enumerate(lines, 1):
        bare = line.strip(_EDGES)
        if not bare or bare.startswith("#"):
            continue
        if rows is None and bare == "$$SOE":
            rows = []
        elif rows is None:
            header.append(bare)
        elif bare == "$$EOE":
            count += 1
            yield Export(Source(name if count == 1 else f"{name} (table {count})"), header, rows)
            header, rows = [], None
        else:
            rows.append(Word(bare, number))
    if rows is not None:
        raise Source(name).error(len(lines), f"the table ends with no line $$EOE, so it is cut short. {_WHOLE}")
    if not count or any(line.startswith("Target body name") for line in header):
        last = next((line for line in reversed(header) if line.strip("*")), "")
        raise InputError(
            f"{name} ends in {last[:100]!r}, with no table between the lines $$SOE and $$EOE. Have Horizons make an "
            "ephemeris for one body (MAKE_EPHEM=YES), and save all of it."
        )


def _unwrapped(text: str, name: str) -> str:
    """By default the API wraps its text in JSON."""
    if not text.lstrip().startswith("{"):
        return text
    try:
        answer = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(f"{name} starts as JSON but is not whole. Download it again, with format=text.") from None
    return str(answer.get("result") or answer.get("error") or "")


@dataclass
class Export:
    source: Source
    header: list[str]
    lines: list[Word]

    def __post_init__(self) -> None:
        found = filter(None, map(_SETTING.fullmatch, self.header))
        self.settings = {match[1].strip(): " ".join(match[2].partition("{")[0].split()) for match in found}
        if "Output type" not in self.settings and re.search(r"Date_+\(|Table cut-offs", self.sheet):
            raise InputError(
                f"{self.name} is an observer table, which gives places on the sky. In Horizons, set Ephemeris Type to "
                "Vector Table (EPHEM_TYPE=VECTORS)."
            )
        if not (kind := self.setting("Output type")).startswith("GEOMETRIC"):
            raise InputError(
                f"{self.name} has {kind}, which show where the body was when light left it. In Horizons' Table "
                "Settings, set Vector correction to geometric states (VEC_CORR=NONE)."
            )
        self.has_elements = "elements" in kind
        self.target, self.centre = self._object("Target body name"), self._object("Center body name")

    @property
    def name(self) -> str:
        return self.source.name

    @cached_property
    def sheet(self) -> str:
        return "\n".join(self.header).expandtabs()

    def setting(self, key: str) -> str:
        if not self.settings.get(key):
            raise InputError(f'{self.name} has no line "{key}" above its table. {_WHOLE}')
        return self.settings[key]

    def _object(self, key: str) -> Object:
        """From such as "Earth (399)", "1 Ceres (A801 AA)", "(2024 YR4)" or "Juno (spacecraft) (-61)"."""
        text = self.setting(key)
        code = re.search(r"\((-?[0-9]{1,10})\)$", text)
        name = re.sub(r"^[0-9]+ (?=[^(])", "", text).partition(" (")[0].strip("()")
        return Object(name or text, int(code[1]) if code else None)

    @property
    def units(self) -> str:
        given = re.split(r"[ ,;]", self.setting("Output units"))[0]
        if given not in _UNITS:
            raise InputError(f"{self.name} is in {given!r}. In Horizons, set OUT_UNITS to one of {', '.join(_UNITS)}.")
        return _UNITS[given]

    @property
    def site(self) -> str | None:
        """A place on the centre's surface, if the table is measured from one."""
        site = self.settings.get("Center-site name", "BODY CENTER")
        return None if site in ("BODY CENTER", "GEOCENTRIC") else site

    @property
    def frame(self) -> str:
        """In today's words. Older exports give the axes and the plane on a line each."""
        frame, plane = self.setting("Reference frame"), self.settings.get("Coordinate systm", "")
        if frame == "ICRF/J2000.0" and plane.startswith(("Ecliptic", "Earth Mean Equator")):
            return "Ecliptic of J2000.0" if plane.startswith("Ecliptic") else "ICRF"
        return f"{frame}, {plane}" if plane else frame

    @cached_property
    def _titles(self) -> str:
        """The line that starts the columns' names."""
        titles = next((line for line in reversed(self.header) if re.match(r"JD[A-Z]*\b", line)), None)
        if titles is None:
            raise InputError(f"{self.name} has no line of column names, starting with JDTDB, above its table. {_WHOLE}")
        return titles

    @property
    def time_scale(self) -> str:
        scale = re.split(r"\W", self._titles)[0].removeprefix("JD")
        return "TDB" if scale == "CT" else scale

    @cached_property
    def rows(self) -> dict[float, list[Word]]:
        """The lines of each Julian date."""
        rows: dict[float, list[Word]] = {}
        current: list[Word] = []
        for line in self.lines:
            if self._delimiter or not rows or re.match(r"[-0-9.]+ *=", line.text):
                date = Word(line.text.partition(self._delimiter or "=")[0].strip(' "'), line.line)
                rows.setdefault(self.source.number(date, "the Julian date"), current := [])
            current.append(line)
        if not rows:
            raise InputError(f"{self.name} has no rows between $$SOE and $$EOE. Give Horizons a longer span of time.")
        return rows

    @cached_property
    def _delimiter(self) -> str | None:
        return next((mark for mark in ",;\t" if mark in self._titles), None)

    def values(self, date: float) -> list[float]:
        """The six numbers of `VECTORS` or of `ELEMENTS`."""
        lines, wanted = self.rows[date], ELEMENTS if self.has_elements else VECTORS
        cells = self._cells(lines)
        missing = [key for key in wanted if key not in cells]
        if missing and not self.has_elements and not re.match(r"0?[23]", self.settings.get("Output format", "")):
            raise InputError(
                f"{self.name} has no {'positions' if 'X' in missing else 'velocities'}. In Horizons' Table Settings, "
                'select the output quantities "2. State vector" (VEC_TABLE=2).'
            )
        if missing:
            way = _WHOLE if cells else "In Horizons, turn on the labels or the CSV format (CSV_FORMAT=YES)."
            raise self.source.error(lines[0].line, f"this row has no {missing[0]}. {way}")
        return [self.source.number(cells[key], key) for key in wanted]

    def _cells(self, lines: list[Word]) -> dict[str, Word]:
        if not self._delimiter:
            return {key: Word(value, line) for text, line in lines[1:] for key, value in _LABELLED.findall(text)}
        keys, cells = (
            [cell.strip(' "') for cell in text.split(self._delimiter)] for text in (self._titles, lines[0].text)
        )
        if len(keys) != len(cells):
            raise self.source.error(lines[0].line, f"this row has {len(cells)} cells for {len(keys)} columns. {_WHOLE}")
        return {key: Word(cell, lines[0].line) for key, cell in zip(keys, cells, strict=True)}
