"""Where JPL's ephemerides put the Sun, the planets and the Moon."""

import datetime
import importlib.util
import os
import struct
from pathlib import Path
from typing import Any

import numpy as np

from periapse.model import checks
from periapse.model.checks import Array
from periapse.model.errors import InputError

J2000 = 2451545.0
"""As a Julian date: noon on 1 January 2000, TDB."""
_NOON_OF_J2000 = datetime.datetime(2000, 1, 1, 12)
_PLANETS = ("Mercury", "Venus", "Earth", "Mars", "Jupiter", "Saturn", "Uranus", "Neptune", "Pluto")
_PATHS = {
    "Sun": [(0, 10)],
    **{name: [(0, code)] for code, name in enumerate(_PLANETS, 1)},
    "Earth": [(0, 3), (3, 399)],
    "Moon": [(0, 3), (3, 301)],
}
"""The segments of a kernel that lead from the barycentre to each body. Other planets are one with their moons."""


def julian_date(date: Any) -> tuple[float, float]:
    """In two parts. An astropy Time is converted to TDB, and any other date is taken to be in it."""
    if hasattr(date, "tdb"):
        return checks.number("date", date.tdb.jd1), checks.number("date", date.tdb.jd2)
    if not isinstance(date, str | datetime.date):
        return checks.number("date", date), 0.0
    try:
        moment = datetime.datetime.fromisoformat(str(date))
    except ValueError:
        raise InputError(
            f'date is "{date}". Give one such as "2030-01-31" or "2030-01-31T12:00", or a Julian date.'
        ) from None
    if moment.tzinfo:
        raise InputError(f'date is "{date}", with a time zone. Give it in TDB with none, or give an astropy Time.')
    since = moment - _NOON_OF_J2000
    return J2000 + since.days, (since.seconds + since.microseconds / 1e6) / 86400


def installed_kernel() -> Path:
    """DE421, from the package that holds it."""
    package = importlib.util.find_spec("skyfield_data")
    if package is None or package.origin is None:
        raise InputError(
            "A date needs a JPL kernel. Give the path of a .bsp file as the option `kernel`, or install the package "
            "skyfield-data, which holds DE421 for 1900 to 2053."
        )
    return Path(package.origin).with_name("data") / "de421.bsp"


def states(kernel: str | os.PathLike[str], date: tuple[float, float]) -> dict[str, Array]:
    """Each body's position in km and velocity in km a day, from the barycentre, on the axes of the ICRF."""
    from jplephem.spk import SPK

    if not isinstance(kernel, str | os.PathLike):
        raise InputError(f"kernel is {kernel!r}. Give the path of a .bsp file.")
    try:
        with SPK.open(os.fspath(kernel)) as file:
            found = {name: [_segment(file, link, name, sum(date)) for link in path] for name, path in _PATHS.items()}
            return {
                name: np.sum([segment.compute_and_differentiate(*date) for segment in segments], axis=0)
                for name, segments in found.items()
            }
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"The kernel {kernel} cannot be read: {error.strerror}.") from None
    except (TypeError, ValueError, struct.error):
        raise InputError(f"{kernel} is not a whole JPL kernel. Give a .bsp file such as de440s.bsp.") from None


def _segment(file: Any, link: tuple[int, int], name: str, date: float) -> Any:
    """Of those that cover the date, the last, as SPICE takes it."""
    segments = [segment for segment in file.segments if (segment.center, segment.target) == link]
    if not segments:
        raise InputError(f"The kernel does not hold {name}. Give one of JPL's planetary kernels, such as de440s.bsp.")
    for segment in reversed(segments):
        if segment.start_jd <= date <= segment.end_jd:
            return segment
    ends = min(segment.start_jd for segment in segments), max(segment.end_jd for segment in segments)
    first, last = (2000 + (end - J2000) / 365.25 for end in ends)
    raise InputError(
        f"date is Julian date {date:.1f}, and the kernel covers only the years {first:.1f} to {last:.1f}. "
        'Give a date in that span, such as "2030-01-31", or a longer kernel.'
    )
