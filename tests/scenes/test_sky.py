"""The whole engine against JPL's DE421."""

import math
import re
from pathlib import Path

import numpy as np
import pytest

import periapse as pa

OBLIQUITY = math.radians(23.4392911)
EARTHS_FIGURE = pa.forces.Oblateness("Earth", 1.08263e-3, "6378.1363 km", (0, math.sin(OBLIQUITY), math.cos(OBLIQUITY)))


def misses(*forces):
    """In km from the Sun, after the 50 Julian years from J2000."""
    start, sky = (
        pa.load("solar-system", moon=True, pluto=True, date=date).system for date in (None, 2451545 + 50 * 365.25)
    )
    end = pa.simulate(start, 50, times=[], forces=forces).final
    ours, theirs = (system.to("km s kg").positions for system in (end, sky))
    return dict(zip(sky.names[1:], np.linalg.norm((ours - ours[0]) - (theirs - theirs[0]), axis=1)[1:], strict=True))


def test_with_relativity_every_planet_stays_within_60_km():
    errors = misses(pa.forces.Relativity())
    assert max(error for name, error in errors.items() if name != "Moon") < 60
    assert misses(pa.forces.Relativity(), EARTHS_FIGURE)["Moon"] < 60 < errors["Moon"]


@pytest.mark.parametrize(
    ("row", "forces"),
    [
        ("Newton", []),
        ("`Relativity`", [pa.forces.Relativity()]),
        ("And the Earth's J2", [pa.forces.Relativity(), EARTHS_FIGURE]),
    ],
)
def test_the_manuals_table(row, forces):
    page = (Path(__file__).parents[2] / "docs" / "accuracy.md").read_text(encoding="utf-8")
    cells = re.search(rf"^\| {row} \|(.*)\|$", page, re.MULTILINE)[1].replace(",", "").split("|")
    assert list(misses(*forces).values()) == pytest.approx(list(map(float, cells)), abs=0.6)
