"""From exports that share an epoch, a centre and a frame to one system."""

import datetime
import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from periapse.formats.horizons import physical
from periapse.formats.horizons.export import Export, Object, exports
from periapse.formats.place import at
from periapse.model import checks
from periapse.model.checks import Array
from periapse.model.errors import InputError
from periapse.model.orbit import Orbit
from periapse.model.quantities import LENGTH, SPEED, plain
from periapse.model.scenario import Scenario
from periapse.model.system import System
from periapse.model.units import Units, asked_units

_OF_GM = (3, -2, 0)
_SAME_DATE = 1e-6
"""In days: how near the option `epoch` must be to a row."""


def read(
    files: list[tuple[str, str]], *, epoch: Any = None, centre: bool = True, masses: Mapping[str, Any] | None = None
) -> Scenario:
    """The system's time is 0 at the epoch.

    Args:
        files: The text and the name of each.
        epoch: The row to take, as a Julian date or a date such as "2030-01-31T12:00". By default the first.
        centre: Whether to add the centre, at rest at the origin, if it is a body and none of the targets.
        masses: By name, in place of those in the files.
    """
    tables = [export for text, name in files for export in exports(text, name)]
    if not tables:
        raise InputError("No file is given. Give one or more exports from Horizons.")
    if not isinstance(masses := masses or {}, Mapping):
        raise InputError(f'masses is {masses!r}. Give a dictionary, such as {{"Titan": "1.345e23 kg"}}.')
    for table in tables:
        table.values(next(iter(table.rows)))  # A table of the wrong kind says so before any mismatch.
    _check_agreement(tables)
    first, dates = tables[0], _dates(tables, epoch)
    units = asked_units(first.units if all(table.units == first.units for table in tables) else "au d Msun")
    system, km = System(units=units), asked_units("km s kg")

    def add(table: Export, body: Object, gm: float | None, radius: float, state: Array) -> None:
        if body.name not in masses and gm is None:
            raise InputError(
                f'{table.name} gives no mass for "{body.name}". Export that body with its object summary '
                f"(OBJ_DATA=YES), or give --set 'masses={{\"{body.name}\": MASS}}' (in Python, masses=)."
            )
        mass = masses[body.name] if body.name in masses else (gm or 0.0) * km.factor(_OF_GM, units) / units.G
        with at(table.name):
            system.add(
                body.name, mass=mass, radius=radius * km.factor(LENGTH, units), position=state[0], velocity=state[1]
            )

    if checks.flag("centre", centre) and _lacks_centre(tables):
        radius = physical.mean_radius(first.settings.get("Center radii", ""))
        add(first, first.centre, _centre_gm(tables, km), radius, np.zeros((2, 3)))
    for table, date in zip(tables, dates, strict=True):
        add(table, table.target, _target_gm(table, km), physical.radius(table.sheet), _state(table, date, units))
    for name in masses.keys() - set(system.names):
        raise checks.unknown("body named", name, map(str, system.names))
    return Scenario(system)


def _check_agreement(tables: list[Export]) -> None:
    def facts(table: Export) -> dict[tuple[str, str], str]:
        return {
            ("centre", "Coordinate Center (CENTER)"): table.centre.name + f" at {table.site}" * bool(table.site),
            ("frame", "Reference frame and plane (REF_SYSTEM, REF_PLANE)"): table.frame,
            ("epoch's time scale", "time scale (TIME_TYPE)"): table.time_scale,
        }

    first, seen = tables[0], dict[str, Export]()
    for table in tables:
        for ((what, setting), ours), theirs in zip(facts(first).items(), facts(table).values(), strict=True):
            if ours != theirs:
                raise InputError(
                    f"{first.name} and {table.name} differ in their {what}: {ours} and {theirs}. Export both with the "
                    f"same {setting}."
                )
        if (other := seen.setdefault(table.target.name, table)) is not table:
            raise InputError(f'{other.name} and {table.name} are both of "{table.target.name}". Give each body once.')
        for whole in tables:
            if _is_part(table.target, whole.target):
                raise InputError(
                    f'{table.name} is of "{table.target.name}", whose mass is also part of "{whole.target.name}" in '
                    f"{whole.name}. Give either the barycentre or its bodies."
                )


def _is_part(body: Object, barycentre: Object) -> bool:
    """Of a planet's system, which has the code 5 if its bodies have 501 to 599."""
    return body.code is not None and 100 < body.code < 1000 and body.code // 100 == barycentre.code


def _dates(tables: list[Export], epoch: Any) -> list[float]:
    """The row to take from each."""
    if epoch is None:
        first, *others = tables
        start = next(iter(first.rows))
        for other in others:
            if (date := next(iter(other.rows))) != start:
                shared = set.intersection(*(set(table.rows) for table in tables))
                way = f", or give the option epoch={min(shared)}, which all have" if shared else ""
                raise InputError(
                    f"{first.name} and {other.name} differ in their epoch: Julian dates {start} and {date}. Export "
                    f"both with the same Start time{way}."
                )
        return [start] * len(tables)
    wanted = _julian_date(epoch)
    dates = [min(table.rows, key=lambda date: abs(date - wanted)) for table in tables]
    for table, date in zip(tables, dates, strict=True):
        if abs(date - wanted) > _SAME_DATE:
            raise InputError(
                f"{table.name} has no row for the epoch {epoch}. Its rows run from Julian date {min(table.rows)} to "
                f"{max(table.rows)}. Give one of them, such as {date}."
            )
    return dates


def _julian_date(epoch: Any) -> float:
    from astropy.time import Time

    if isinstance(epoch, str) and re.fullmatch(r"\s*[0-9]+(\.[0-9]*)?([eE]\+?[0-9]+)?\s*", epoch):
        epoch = float(epoch)
    if not isinstance(epoch, str | datetime.date | Time):
        return checks.number("epoch", epoch)
    try:
        return float((epoch if isinstance(epoch, Time) else Time(str(epoch), scale="tdb")).tdb.jd)
    except ValueError:
        raise InputError(f'epoch is "{epoch}". Give a Julian date, or a date such as "2030-01-31T12:00".') from None


def _lacks_centre(tables: list[Export]) -> bool:
    """Whether the centre is a body, and no target accounts for it."""
    first, centre = tables[0], tables[0].centre
    is_a_point = centre.code in range(100) and centre.code != 10  # A barycentre or a Lagrange point.
    if is_a_point or any(t.target.name == centre.name or _is_part(centre, t.target) for t in tables):
        return False
    if first.site:
        raise InputError(
            f"{first.name} is measured from {first.site}, so it does not say where {centre.name} is. In Horizons, set "
            "Coordinate Center to a body's centre, such as 500@10, or give the option centre=false."
        )
    return True


def _known_gm(body: Object) -> float | None:
    """A spacecraft, whose code is negative, pulls on nothing."""
    return None if body.code is None else 0.0 if body.code < 0 else physical.KNOWN_GM.get(body.code)


def _target_gm(table: Export, km: Units) -> float | None:
    """A barycentre's sheet may describe its planet alone, and a spacecraft's is free prose."""
    body = table.target
    given = None if body.code is not None and body.code < 10 else physical.gm(table.sheet, km.G)
    known = _known_gm(body) if given is None else given
    return 0.0 if known is None and physical.has_no_mass(table.sheet) else known


def _centre_gm(tables: list[Export], km: Units) -> float | None:
    known = _known_gm(tables[0].centre)
    for table in tables:
        if known is None and table.has_elements:
            known = _keplerian_gm(table, km) - (_target_gm(table, km) or 0.0)
    return known


def _keplerian_gm(table: Export, units: Units) -> float:
    """That of the centre and the target together, with which Horizons made the elements."""
    text = table.settings.get("System GM") or table.setting("Keplerian GM")
    with at(table.name):
        return checks.positive("Keplerian GM", plain("Keplerian GM", text.replace("AU", "au"), _OF_GM, units))


def _state(table: Export, date: float, units: Units) -> Array:
    """The position and the velocity."""
    values, own = table.values(date), asked_units(table.units)
    if table.has_elements:
        q, e, inclination, node, argument, anomaly = *values[:2], *map(math.radians, values[2:])
        pair = System([_keplerian_gm(table, own)])
        with at(f"{table.name}, line {table.rows[date][0].line}"):
            orbit = Orbit(q=q, e=e, inclination=inclination, node=node, argument=argument, true_anomaly=anomaly)
            body = pair.add(orbit=orbit)
        values = [*body.position, *body.velocity]
    return np.asarray(np.reshape(values, (2, 3)) * [[own.factor(LENGTH, units)], [own.factor(SPEED, units)]])
