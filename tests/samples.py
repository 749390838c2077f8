"""What the tests of the readers share."""

import pytest
from hypothesis import strategies as st
from support import SHARED

import periapse as pa

FINITE = st.floats(allow_nan=False, allow_infinity=False)


def sample(name):
    """The path of a file of other people's, which is not part of this repository."""
    if not (SHARED / name).exists():
        pytest.skip(f"{name} is not here")
    return SHARED / name


def facts(system):
    arrays = (system.masses, system.radii, system.positions, system.velocities, system.pinned)
    groups = {name: rows.tolist() for name, rows in system.groups.items()}
    return (
        [array.tobytes() for array in arrays],
        system.names,
        groups,
        system.G,
        system.units,
        system.softening,
        system.time,
        system.dim,
    )


def read_or_refused(read, text, name="noise"):
    """Whether it gives a scenario, or else a message that starts with the file's name."""
    try:
        return isinstance(read(text, name), pa.Scenario)
    except pa.InputError as error:
        return str(error).startswith(name)


@st.composite
def damaged(draw, text):
    """The text with a few pieces cut out or replaced."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        new = draw(st.sampled_from(["", "e999", "nan", "$$EOE"]) | st.text('019.,;-e#="( \n\tx', max_size=3))
        text = text[:start] + new + text[start + draw(st.integers(0, 12)) :]
    return text
