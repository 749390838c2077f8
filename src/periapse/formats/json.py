"""Bodies in JSON. A list of them, or lists of their masses, positions and so on, are read as a table would be."""

import functools
import json
import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from typing import Any

from periapse.formats import fields, notes
from periapse.formats.table.headings import MEASURED, asked, heading, headings
from periapse.formats.table.statements import Statement
from periapse.model.errors import InputError
from periapse.model.scenario import Scenario
from periapse.model.system import System
from periapse.model.units import UnitsLike

MOST_DEPTH, MOST_KEYS = 32, 200

_START = re.compile(r'\s*(\{|\[\s*([\[{\]"]|$))')
_REMARK = re.compile(r"^[ \t]*(//|```)[^\r\n]*", re.MULTILINE)
"""A comment on a line of its own, or the fence around text from Markdown."""
_UNIT = re.compile(r" ?[(\[]|_(?!\d)")
_STATED = {"G": "G", "gravitationalconstant": "G", "unusualg": "unusual_G", "softeninglength": "softening"}
_STATED |= {key: key for key in ("units", "time", "softening")}
_MATTERS = re.compile(r"(?i:(?<![a-z])unit|scale|factor|multipl|exponent|mass|grav|soften|^g$)|Unit")
"""A key that could change the bodies or their pull."""
_SHAPE = 'Write {"G": 1, "bodies": [{"name": "Sun", "mass": 1, "position": [0, 0], "velocity": [0, 0]}]}.'


def recognises(text: str) -> bool:
    return bool(_START.match(_REMARK.sub("", text)))


def read(
    text: str,
    name: str,
    *,
    G: Any = None,
    units: UnitsLike | None = None,
    columns: str | Sequence[str] | None = None,
    density: Any = None,
    time: float | str | None = None,
    decimal: str | None = None,
) -> Scenario:
    document = _parsed(text, name)
    records, beside = _records(document, name)

    from periapse.formats.table import bodies  # Arrow is slow to import.
    from periapse.formats.table.grid import Grid, cells_of

    rows = [_flat(record, f"{name}, body {number}") for number, record in enumerate(records, 1)]
    keys = list(dict.fromkeys(key for row in rows for key in row))
    if len(keys) > MOST_KEYS:
        raise InputError(f"{name}: its bodies have more than {MOST_KEYS} different keys. {_SHAPE}")
    if not rows:
        keys = ["mass", *(f"{v}{axis}" for v in ("", "v") for axis in ("xy" if ("dim", "2") in beside else "xyz"))]
    heads = headings(keys)
    heads = heads if columns is None else asked(columns, heads)
    if len(heads) != len(keys) or (columns is None and rows and isinstance(records[0], list)):
        raise InputError(
            f"{name}: each body has {len(keys)} values. Name each, in order, with --columns (in Python, columns=)."
        )
    try:
        cells = [cells_of([row.get(key, "") for row in rows]) for key in keys]
    except UnicodeEncodeError as error:
        raise InputError(f"{name} has {error.object[error.start]!r}, which is half a character. Remove it.") from None
    grid = Grid(name, heads, cells, lambda row: f"body {row + 1}", _stated(beside, name))
    return Scenario(bodies.system(grid, G=G, units=units, density=density, time=time, decimal=decimal))


def write(system: System, path: Path) -> list[str]:
    """A body a line. Nothing is left out."""
    columns = {key: values.tolist() for key, values in fields.of_each_body(system).items()}
    bodies = (
        json.dumps(
            {key: value for key, value in zip(columns, row, strict=True) if value is not None}, ensure_ascii=False
        )
        for row in zip(*columns.values(), strict=True)
    )
    top = json.dumps(fields.shared(system) | {"dim": system.dim})[:-1]
    path.write_bytes((f'{top}, "bodies": [\n' + ",\n".join(bodies) + "\n]}\n").encode())
    return []


def _parsed(text: str, name: str) -> Any:
    """Numbers stay as text, as in a table."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(made := dict(pairs)) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise InputError(f'{name}: an object has the key "{key[:40]}" twice. Remove one.')
        return made

    try:
        return json.loads(
            _REMARK.sub("", text), parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=unique
        )
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}, column {error.colno}: this is not valid JSON. {error.msg}."
        ) from None
    except RecursionError:
        raise _too_deep(name) from None


def _too_deep(place: str) -> InputError:
    return InputError(f"{place} has brackets nested more than {MOST_DEPTH} deep, and bodies need only a few.")


def _records(document: Any, name: str, depth: int = 0) -> tuple[list[Any], list[tuple[str, Any]]]:
    """The bodies, and what is beside them."""
    if depth > MOST_DEPTH:
        raise _too_deep(name)
    if isinstance(document, list):
        return document, []
    if isinstance(document, dict):
        lists = {key: value for key, value in document.items() if isinstance(value, list)}
        holders = [key for key in document if key.lower() == "bodies"]
        holders = holders or [key for key, value in lists.items() if value and isinstance(value[0], dict)]
        tables = {key: value for key, value in document.items() if isinstance(value, dict) and key != "units"}
        if len(holders) > 1:
            raise InputError(
                f'{name}: "{holders[0]}" and "{holders[1]}" may each hold bodies. Make one list, "bodies".'
            )
        if not holders and {"x", "vx"} <= {one.role for one in headings(list(tables))}:  # As pandas writes a table.
            index = dict.fromkeys(row for column in tables.values() for row in column)
            records = [{key: column.get(row) for key, column in tables.items()} for row in index]
            if "index" not in tables:
                records = [record | {"index": row} for row, record in zip(index, records, strict=True)]
            return records, _without(document, tables)
        if not holders and len(lists) > 2:
            if len(set(map(len, lists.values()))) > 1:
                lengths = ", ".join(f'"{key}" has {len(value)}' for key, value in lists.items())
                raise InputError(f"{name}: each list needs an item for each body, but {lengths}.")
            records = [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
            return records, _without(document, lists)
        if (
            not holders
            and tables
            and all({"mass", "m", "radius"} & set(map(str.lower, one)) for one in tables.values())
        ):
            records = [{"name": key} | value for key, value in tables.items()]
            return records, _without(document, tables)
        if len(holders := holders or list(tables)) == 1:
            records, beside = _records(document[holders[0]], name, depth + 1)
            return records, _without(document, holders) + beside
    raise InputError(f"{name} has no list of bodies. {_SHAPE}")


def _without(document: dict[str, Any], keys: Container[str]) -> list[tuple[str, Any]]:
    return [(key, value) for key, value in document.items() if key not in keys]


def _check_no_bodies(key: str, value: Any, place: str, depth: int = 0) -> None:
    """In a value that would be passed over."""
    if depth > MOST_DEPTH:
        raise _too_deep(place)
    if isinstance(value, dict):
        roles = {heading(part).role or heading(_key_of(part, "x")).role for part in value}
        found, items = (
            "mass" in roles or {"x", "vx"} <= roles,
            [item for part, item in value.items() if _role(part) != "units"],
        )
    else:
        found, items = any(isinstance(item, list) and len(item) > 4 for item in value), value
    if found:
        raise InputError(
            f'{place}: "{key[:40]}" may hold bodies too. Put them all in one list, "bodies", or remove it.'
        )
    for item in items:
        if isinstance(item, list | dict):
            _check_no_bodies(key, item, place, depth + 1)


def _flat(record: Any, place: str) -> dict[str, str]:
    """A cell for each value: "position x" for the first of "position"."""
    if isinstance(record, list):
        record = {f"value {k}": value for k, value in enumerate(record, 1)}
    if not isinstance(record, dict):
        raise InputError(f"{place}: it is a single value. {_SHAPE}")
    plain = {"relative_position": "position", "relative_velocity": "velocity"} if record.get("relative_to") else {}
    cells: list[tuple[str, str]] = []
    for key, value in record.items():
        if isinstance(value, list | dict):
            _check_no_bodies(key, value, place)
        _add_cells(cells, plain.get(key) or key, value, place, 0)
    if len(flat := dict(cells)) < len(cells):
        raise InputError(f"{place}: it gives one value under two keys. Remove one.")
    return flat


def _add_cells(cells: list[tuple[str, str]], key: str, value: Any, place: str, depth: int) -> None:
    if depth > MOST_DEPTH:
        raise _too_deep(place)
    if isinstance(value, str):
        cells.append((key, value))
    elif not isinstance(value, list | dict):
        cells.append((key, "" if value is None else json.dumps(value)))
    elif key.lower() in ("color", "colors", "colour", "colours", "rgb"):
        return
    elif isinstance(value, list) and len(value) > 3:
        if heading(_key_of(key, "x")).role in ("x", "vx"):
            raise InputError(f'{place}: "{key}" has {len(value)} numbers. Give 2 or 3.')
        cells.append((key, "..."))
    else:
        for part, item in value.items() if isinstance(value, dict) else zip("xyz", value, strict=False):
            _add_cells(cells, _key_of(key, part), item, place, depth + 1)


@functools.lru_cache(MOST_KEYS)
def _key_of(vector: str, part: str) -> str:
    """The part goes before any unit: "position x (km)"."""
    name = vector.removeprefix("initial_")
    cut = match.start() if (match := _UNIT.search(name)) else len(name)
    return f"{'position' if name[:cut] in ('x', 'X') else name[:cut]} {part}{name[cut:]}"


def _stated(beside: list[tuple[str, Any]], name: str) -> list[Statement]:
    stated, unused = [], []
    for path, key, value in _settings([pair for pair in beside if pair[0] not in ("dim", "report")], name):
        role = _role(key)
        if role == "units" and isinstance(value, dict | list):
            parts = value.values() if isinstance(value, dict) else value
            value = ", ".join(part if isinstance(part, str) else "?" for part in parts)
        if role and (role != "time" or (path == key and isinstance(value, str))):  # A deeper one may be a duration.
            stated.append(Statement(role, value if isinstance(value, str) else "?", f'"{path}"'))
        elif not role and (_MATTERS.search(key) or (path == key and heading(key).role in MEASURED)):
            raise InputError(
                f'{name}: "{path[:80]}" may change what the numbers mean, and is not read. Remove it. Beside the '
                'bodies, give "G", "softening" or "units", as in "units": "km, s, 1e24 kg".'
            )
        else:
            unused.append(f'"{path}"')
    if unused:
        notes.warning("%s: these keys are not used: %s.", name, ", ".join(unused[:20]))
    return stated


def _role(key: str) -> str | None:
    return _STATED.get(key) or _STATED.get(re.sub(r"[_ -]", "", key.lower()))


def _settings(pairs: list[tuple[str, Any]], name: str, within: str = "") -> Iterator[tuple[str, str, Any]]:
    """The path, key and value of each, also from inside an object such as "settings"."""
    for key, value in pairs:
        opened = _role(key) in (None, "time") and not _MATTERS.search(key)
        if opened and isinstance(value, list | dict):
            _check_no_bodies(within + key, value, name)
        if opened and isinstance(value, dict):
            yield from _settings(list(value.items()), name, f"{within}{key}.")
        elif value not in (None, ""):
            yield within + key, key, value
