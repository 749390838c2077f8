"""From a snapshot, in one file or several, to a system."""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
from numpy.typing import NDArray

from periapse.formats import UnstatedG, notes
from periapse.formats.gadget import guarded
from periapse.formats.gadget.layout import OWN, TYPES, UNITS
from periapse.formats.measure import measured
from periapse.formats.place import at
from periapse.model import checks
from periapse.model.errors import InputError
from periapse.model.scenario import Scenario
from periapse.model.system import System
from periapse.model.units import Units, UnitsLike, asked_units

_PARSEC = 3.0856775814913673e18
_LENGTHS = {"pc": _PARSEC, "kpc": 1e3 * _PARSEC, "Mpc": 1e6 * _PARSEC, "au": 1.495978707e13}
"""In cm. Parameter files give them to seven digits or so."""
_OLD_SOFTENINGS = [f"Softening{name}" for name in ("Gas", "Halo", "Disk", "Bulge", "Stars", "Bndry")]
"""Of each type, before GADGET-4."""

Facts = dict[str, Any]
"""The attributes of a file's Config, Units, Parameters and Header."""


class _Block(NamedTuple):
    """The particles of one type in one file."""

    type: int
    masses: NDArray[Any]
    positions: NDArray[Any]
    velocities: NDArray[Any]
    ids: NDArray[Any] | None = None


def recognises(path: Path) -> bool:
    try:
        with guarded.opened(path) as file:
            return "NumPart_ThisFile" in guarded.attributes(file, "Header")
    except InputError:
        return False


def read(path: Path, *, G: float | None = None, units: UnitsLike | None = None) -> Scenario:
    """`units` says what a file with none is in, and converts any other. `G` takes the place of the file's."""
    with guarded.opened(path) as file:
        facts = _facts(file)
        _check_isolated(facts)
        own = _own(file)
        files = checks.whole("NumFilesPerSnapshot", _number(facts, "NumFilesPerSnapshot", 1))
    blocks = sorted(_blocks(_parts(path, files), facts), key=lambda block: block.type)
    with at(str(path)):
        system = _bodies(blocks, facts, own)
        stated = own.get("units") if own else _units(facts)
        stated_G = own.get("G") if own else _number(facts, "GravityConstantInternal", 0) or None
        system.units = stated
        if stated_G is not None:
            system.G = stated_G
        scenario = measured(Scenario(system), units, G, states_G=stated_G is not None)
    if all(value is None for value in (stated, stated_G, units, G)):
        raise UnstatedG(
            f"{path} states neither its units nor G. Give --G 1, or --units such as GADGET's usual "
            '"kpc, kpc s/km, 1e10 Msun" (in Python, the option G or units).'
        )
    if _has_own_ids(blocks):
        notes.warning("%s: its ParticleIDs are not kept. The bodies are numbered anew, in the file's order.", path)
    return scenario


def _facts(file: Any) -> Facts:
    groups = (guarded.attributes(file, name) for name in ("Config", "Units", "Parameters", "Header"))
    facts = {key: value for group in groups for key, value in group.items()}
    if "NumPart_ThisFile" not in facts:
        raise InputError("It has no NumPart_ThisFile in a group Header, as a GADGET snapshot does.")
    return facts


def _number(facts: Facts, key: str, default: float) -> float:
    value = np.squeeze(facts.get(key, default))
    return checks.number(key, int(value) if value.dtype == bool and not value.ndim else value)


def _counts(facts: Facts, key: str) -> list[int]:
    return [checks.whole(key, count) for count in np.ravel(facts.get(key, [])).tolist()]


def _check_isolated(facts: Facts) -> None:
    """Older versions do not say whether they are comoving, so there the header's cosmology tells."""
    looks_so = _number(facts, "Redshift", 0) > 0 or (
        _number(facts, "Omega0", 0) > 0 and _number(facts, "BoxSize", 0) > 0
    )
    if _number(facts, "ComovingIntegrationOn", looks_so) or "PERIODIC" in facts:
        raise InputError(
            "It is a cosmological or periodic snapshot, and periapse has neither expansion nor a periodic box. Cut "
            "out the object, convert it to physical units, as pynbody can, and give those arrays to periapse.System."
        )


def _parts(path: Path, count: int) -> Iterator[Path]:
    if count <= 1:
        yield path
        return
    named = re.fullmatch(r"(.*)\.[0-9]+(\.[^.]+)", path.name)
    for number in range(count):
        part = path.with_name(f"{named[1]}.{number}{named[2]}" if named else f"{path.stem}.{number}{path.suffix}")
        if not part.is_file():
            raise InputError(f"{path} is one of {count:,} files, and {part.name} is missing. Put them in one folder.")
        yield part


def _blocks(parts: Iterator[Path], whole: Facts) -> Iterator[_Block]:
    for part in parts:
        with guarded.opened(part) as file:
            facts = _facts(file)
            _number(facts, "Time", 0)  # A time of NaN would differ from itself.
            for key in ("Time", "NumPart_Total", "NumFilesPerSnapshot"):
                if not np.array_equal(facts.get(key, 0), whole.get(key, 0)):
                    raise InputError(f"Its {key} differs from that of the other parts. Give those of one snapshot.")
            table = dict(enumerate(checks.array("MassTable", facts.get("MassTable", [])).ravel()))
            counts = dict(enumerate(_counts(facts, "NumPart_ThisFile")))
            present = {int(name[8:]) for name in file if re.fullmatch(r"PartType[0-9]{1,3}", name)}
            for kind in counts.keys() | present:
                count = counts.get(kind, 0)
                group = guarded.member(file, f"PartType{kind}")
                if group is None and count:
                    raise InputError(
                        f"The header has {count:,} bodies in PartType{kind}, which is missing. Copy it again."
                    )
                if count or (group is not None and "Coordinates" in group):
                    x, v = (guarded.array(group, name, (count, 3)) for name in ("Coordinates", "Velocities"))
                    listed = not table.get(kind) or "Masses" in group
                    masses = guarded.array(group, "Masses", (count,)) if listed else np.full(count, table[kind])
                    ids = guarded.array(group, "ParticleIDs") if "ParticleIDs" in group else None
                    yield _Block(kind, masses, x, v, ids)


def _has_own_ids(blocks: list[_Block]) -> bool:
    """Whether they differ from those that a written snapshot would have."""
    ids = [block.ids.ravel() for block in blocks if block.ids is not None]
    return bool(ids) and not np.array_equal(np.concatenate(ids), np.arange(sum(map(len, ids))) + 1)


def _own(file: Any) -> dict[str, Any]:
    """What periapse's writer adds, if it wrote this file."""
    group = guarded.member(file, OWN)
    if group is None:
        return {}
    stated = guarded.attributes(file, OWN)
    own = {key: stated[key] for key in ("G", "softening", "dim")}
    own["units"] = np.bytes_(stated.get("units", b"")).decode() or None
    own |= {key: guarded.array(group, key) for key in ("radii", "pinned") if key in group}
    if guarded.member(group, "names", h5py.Dataset) is not None:
        own["names"] = list(json.loads(guarded.array(group, "names").tobytes()))
    runs = json.loads(guarded.array(group, "groups").tobytes())
    return own | {"groups": [(path, checks.whole("A group's size", size)) for path, size in runs]}


def _bodies(blocks: list[_Block], facts: Facts, own: dict[str, Any]) -> System:
    count = sum(len(block.masses) for block in blocks)
    total = sum(_counts(facts, "NumPart_Total")) + 2**32 * sum(_counts(facts, "NumPart_Total_HighWord"))
    runs = own.get("groups") or [(_group(block.type), len(block.masses)) for block in blocks]
    for claimed in (total or count, sum(size for _, size in runs)):
        if claimed != count:
            raise InputError(f"It claims {claimed:,} bodies in all, but holds {count:,}. Copy all its parts again.")
    empty = _Block(0, np.zeros(0), np.zeros((0, 3)), np.zeros((0, 3)))
    with np.errstate(invalid="ignore"):
        masses, x, v = (np.concatenate(part, dtype=float) for part in list(zip(empty, *blocks, strict=True))[1:4])
    dim = 2 if np.array_equal(own.get("dim", 3), 2) and not (x[:, 2].any() or v[:, 2].any()) else 3
    system = System(
        masses,
        x[:, :dim],
        v[:, :dim],
        **{key: own[key] for key in ("radii", "pinned", "names") if key in own},
        softening=own["softening"] if own else max((_softening(facts, block.type) for block in blocks), default=0.0),
        time=_number(facts, "Time", 0),
    )
    paths: list[str | None] = []
    for path, size in runs:
        paths += [path] * size
    return system.regrouped(paths)


def _group(kind: int) -> str:
    return TYPES[kind] if kind < len(TYPES) else f"type {kind}"


def _softening(facts: Facts, kind: int) -> float:
    """GADGET states it as the Plummer length with the same central potential."""
    keys = [
        f"SofteningComoving{word}{_number(facts, f'Softening{word}OfPartType{kind}', kind):.0f}"
        for word in ("Class", "Type")  # GADGET-4's, and Arepo's.
    ]
    keys += _OLD_SOFTENINGS[kind : kind + 1]
    return next((_number(facts, key, 0) for key in keys if key in facts), 0.0)


def _units(facts: Facts) -> Units | None:
    if not all(key in facts for key in UNITS):
        return None
    cm, speed, grams = (checks.positive(key, _number(facts, key, 0)) for key in UNITS)
    length = next((name for name, size in _LENGTHS.items() if math.isclose(cm, size, rel_tol=1e-6)), None)
    time = f"{length} s/km" if length and speed == 1e5 else f"{cm / speed!r} s"
    return asked_units([length or f"{cm!r} cm", time, f"{grams!r} g"])
