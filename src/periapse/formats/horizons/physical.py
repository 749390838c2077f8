"""A body's GM and radius, from the data sheet that Horizons prints above a table. Each sheet has its own wording."""

import math
import re

from periapse.formats.words import NUMBER

KNOWN_GM = {
    1: 22031.868551,
    2: 324858.592,
    3: 403503.235625,
    4: 42828.375816,
    5: 126712764.1,
    6: 37940584.8418,
    7: 5794556.4,
    8: 6836527.10058,
    9: 975.5,
    10: 132712440041.27942,
    199: 22031.868551,
    299: 324858.592,
    301: 4902.800118,
    399: 398600.435507,
    499: 42828.373621,
    599: 126686531.9,
    699: 37931206.234,
    799: 5793951.257,
    899: 6835103.145,
    999: 869.614,
}
"""In km³/s² by Horizons' code, as published with DE440. Codes 1 to 9 are the planets together with their moons."""

_NUMBER = rf"(?>{NUMBER.pattern.replace('dD', '')})"
_POWER = r"10\^[-+]?[0-9]{1,2}(?![0-9])"
_VALUE = (
    rf" *+= *+~? *+(?P<value>{_NUMBER})(?>(?: *+\+/?- *+{_NUMBER})?)"
    rf"(?>(?: *+[x(] *+(?P<after>{_POWER}))?)(?![,.^]| *+[x(*] *+10[*^])"
)
"""Such as "= ~1988410" or "= 1.08 (10^-4)". A number that goes on in some other way is not taken."""
_GM = re.compile(rf"\bGM(?:[ ,(x]*+(?P<before>{_POWER})?(?:planet\))?[ ,(]*+km\^3(?:/s\^2| s\^-2) *+\)?|(?==)){_VALUE}")
_MASS = re.compile(rf"\bMass(?: Pluto)?[ ,(x]*+(?P<before>{_POWER})[ (]*+(?P<unit>kg|g) *+\)?{_VALUE}")
_SHEET = re.compile(r"PHYSICAL (?:DATA|PROPERTIES)|(?:Asteroid|Comet) physical|Revised ?:")
_UNREAD = re.compile(r"\b(?:GM|Mass)\b(?! 1-sigma| ratio)[^=\n]{0,30}= *+~? *+[.0-9]")
_RADII = [
    re.compile(rf"{label} *+= *+(?P<radii>{_NUMBER}(?: *+x *+{_NUMBER}){{0,2}}+)(?![,^]| *+\(10\^)", re.I | re.M)
    for label in (r"mean radius[ ,(]*+km\)?", r"(?:^ ?|  )radius[ ,(]*+km(?:, IAU[0-9]*)?\)?", r"\bRAD")
]


def gm(header: str, G: float) -> float | None:
    """In km³/s². GM is known far better than the mass, so that comes second. `G` is in km, s and kg."""
    if found := _GM.search(header):
        return _value(found)
    if found := _MASS.search(header):
        return G * _value(found) / (1000 if found["unit"] == "g" else 1)
    return None


def has_no_mass(header: str) -> bool:
    """Whether there is a data sheet and it leaves the mass open, as for a comet or a small moon."""
    return bool(_SHEET.search(header)) and not _UNREAD.search(header)


def radius(header: str) -> float:
    """In km, or 0 if none is given."""
    found = next(filter(None, (pattern.search(header) for pattern in _RADII)), None)
    return mean_radius(found["radii"]) if found else 0.0


def mean_radius(text: str) -> float:
    """That of the sphere with the same volume, from one radius or three."""
    radii = [abs(float(number)) for number in re.findall(_NUMBER, text)]
    return 0.0 if not radii else radii[0] if len(set(radii)) == 1 else math.pow(math.prod(radii), 1 / len(radii))


def _value(found: re.Match[str]) -> float:
    powers = (int(found[place][3:]) for place in ("before", "after") if found[place])
    return float(found["value"]) * 10.0 ** sum(powers)
