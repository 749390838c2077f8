"""Units as people spell them."""

import functools
import re
import warnings
from typing import Any

_UNITS = {
    "m": "m meter meters metre metres",
    "cm": "cm",
    "km": "km kilometer kilometers kilometre kilometres",
    "au": "au",
    "pc": "pc parsec parsecs",
    "kpc": "kpc",
    "lyr": "ly",
    "s": "s sec second seconds",
    "h": "h hr hour hours",
    "d": "d day days",
    "yr": "y yr yrs year years",
    "Myr": "myr",
    "Gyr": "gyr",
    "g": "g gram grams",
    "kg": "kg kilogram kilograms",
    "Msun": "msun msol msolar solar solarmass solarmasses m☉ m⊙",
    "Mearth": "mearth earthmass earthmasses m⊕",
    "Mjup": "mjup jupitermass jupitermasses",
    "Rsun": "rsun solarradii r☉",
    "Rearth": "rearth earthradii r⊕",
    "km/s": "kms kmps",
    "m/s": "ms mps",
}
_UNIT_OF = {spelling: unit for unit, spellings in _UNITS.items() for spelling in spellings.split()}
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−·", "0123456789-- ")
_LONGEST = 80


def respelt(unit: str) -> str:
    """As astropy writes it."""
    if whole := _UNIT_OF.get(re.sub(r"[\s_]", "", unit).lower()):
        return whole
    unit = re.sub("[⁰¹²³⁴-⁹⁻]+", r"^\g<0>", unit).translate(_RAISED)
    unit = re.sub(r"(?i)(?<=m)(?=s\^?\(?-[12])", " ", unit)
    unit = re.sub(r"(?i)[\s_]per[\s_]|(?<=m)_(?=s$)|(?<=au)_", "/", unit)
    unit = re.sub(r"(?i)(?<=[mr])_(?=sun|earth|jup)", "", unit).replace("_", " ")
    unit = re.sub(r"(?i)(solar|earth|jupiter) (?=mass|radii)", r"\1", unit)
    unit = re.sub(r"^[x×*]?\s*10\^\(?([-+]?\d+)\)?", r"1e\1", unit)
    return re.sub(r"[A-Za-z]{2,}[☉⊙⊕]?|[A-Za-z][☉⊙⊕]?", lambda word: _UNIT_OF.get(word[0].lower(), word[0]), unit)


@functools.lru_cache(1024)
def is_unit(text: str) -> bool:
    """Whether it is made of the usual ones."""
    parts = re.findall(r"[A-Za-z]+", re.sub(r"\de[-+]?\d", "", respelt(text))) if len(text) <= _LONGEST else []
    return bool(parts) and all(part in _UNITS for part in parts)


def parsed(text: str, like: Any) -> Any:
    """The astropy unit, or None if it is not of the same kind as the other."""
    from astropy import units

    try:
        with warnings.catch_warnings(action="ignore"):  # Astropy frowns on "m^3/kg/s^2".
            unit = units.Unit(respelt(text)) if len(text) <= _LONGEST else units.one
        return unit if unit.is_equivalent(like) and 0 < unit.to(like) < float("inf") else None
    except (ValueError, TypeError, ArithmeticError):
        return None
