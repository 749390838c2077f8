"""The options that say what to simulate, which several commands take."""

import dataclasses
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import BufferingHandler
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from periapse.cli.messages import say
from periapse.model.errors import InputError

if TYPE_CHECKING:
    from periapse.engine.load import Source
    from periapse.model.scenario import Scenario

SOURCE = "A scene's name, a file, or - for standard input. Several Horizons exports make one system."
Sources = Annotated[list[str], Argument(metavar="SOURCE", help=SOURCE)]
InputFormat = Annotated[
    str | None,
    Option(
        metavar="F",
        help="csv, json, toml, classroom, princeton, horizons, nbabel, gadget or run. By default the content tells.",
    ),
]
Columns = Annotated[
    str | None,
    Option(metavar="NAMES", help='The columns of a table in order, such as "name,mass,x,y,vx,vy". A - skips one.'),
]
Density = Annotated[
    str | None, Option(metavar="RHO", help="For a table: it gives the masses from the radii, or the reverse.")
]
Until = Annotated[
    str | None, Option(metavar="T", help='The time to end at, such as 10 or "100 yr". It may lie in the past.')
]
Steps = Annotated[float | None, Option(metavar="N", help="The number of steps, in place of --until.")]
Dt = Annotated[str | None, Option(metavar="H", help="The step; for gauss, the largest step.")]
Method = Annotated[
    str | None, Option(metavar="M", help="auto, gauss, wisdom-holman, leapfrog, rk4, kick-drift, drift-kick or euler.")
]
Tolerance = Annotated[float | None, Option(help="For gauss and wisdom-holman. The defaults suit most runs.")]
Gravity = Annotated[
    str | None, Option(metavar="KIND", help="auto, direct, direct=float32, multipole, or multipole=TOLERANCE.")
]
Collisions = Annotated[
    str | None, Option(metavar="KIND", help="bounce, bounce=RESTITUTION, merge or none. Bodies need radii.")
]
Threads = Annotated[int | None, Option(metavar="N", help="The most threads to use; by default all cores.")]
Every = Annotated[str | None, Option(metavar="T", help='The time between the frames that are kept, or "step".')]
GravitationalConstant = Annotated[
    float | None, Option("--G", help="The gravitational constant, in place of the source's.")
]
Units = Annotated[
    str | None,
    Option(metavar="U", help='Such as "au yr Msun" or SI. It converts a source with units, or sets G for one without.'),
]
Softening = Annotated[str | None, Option(metavar="S", help="Plummer's softening length.")]
SceneOptions = Annotated[
    list[str] | None,
    Option("--set", metavar="OPTION=VALUE", help="An option of the scene or the reader; {...} is JSON. Repeatable."),
]


@contextmanager
def notes_said() -> Iterator[None]:
    """Say what a reader passes over or a writer leaves out, unless it then fails."""
    from periapse.formats import notes

    notes.addHandler(handler := BufferingHandler(sys.maxsize))
    try:
        yield
    finally:
        notes.removeHandler(handler)
    for record in handler.buffer:
        say(f"note: {record.getMessage()}")


def loaded(
    sources: list[str] | str,
    options: list[str] | None,
    G: float | None,
    softening: str | None,
    units: str | None,
    input_format: str | None = None,
    columns: str | None = None,
    density: str | None = None,
) -> "Scenario":
    return adjusted(*found(sources, options, input_format, columns, density), G, softening, units)


def found(
    sources: list[str] | str,
    options: list[str] | None,
    input_format: str | None,
    columns: str | None,
    density: str | None,
) -> tuple["Source", dict[str, Any]]:
    """The source, and the options for its scene or reader."""
    from periapse.engine.load import identified

    flags = {"columns": columns, "density": value_of(density)}
    chosen = dict(map(_option, options or ())) | {name: value for name, value in flags.items() if value is not None}
    with notes_said():
        return identified(sources, input_format, has_columns="columns" in chosen), chosen


def adjusted(
    source: "Source", chosen: dict[str, Any], G: float | None, softening: str | None, units: str | None
) -> "Scenario":
    """What the source holds, under --G, --softening and --units."""
    from periapse.formats.measure import measured
    from periapse.formats.place import at
    from periapse.model.quantities import LENGTH, plain
    from periapse.model.units import asked_units

    asked = None if units is None else asked_units(units)
    given = {name: value for name, value in {"G": G, "softening": value_of(softening)}.items() if value is not None}
    # A scene that has these options is built in balance with them, and a reader that has them may need them.
    known = source.options
    if "units" in known and units is not None:
        chosen = {"units": units} | chosen
    elif "G" in known and asked:
        given.setdefault("G", chosen.get("G", asked.G))
    if "softening" in known and "softening" in given:
        given["softening"] = plain("softening", given["softening"], LENGTH, asked)
    with notes_said():
        scenario = source.read(chosen | {name: value for name, value in given.items() if name in known})
    if source.format or scenario.system.units:
        with at(source.title):
            is_run = source.format is not None and source.format.name == "run"
            scenario = measured(scenario, asked, G, states_G=is_run)
    elif asked:
        system, own_G = scenario.system, scenario.system.G
        system.units = asked
        if "G" not in given and own_G:  # A scene keeps its orbits.
            system.masses *= own_G / system.G
        else:
            given.setdefault("G", own_G)
    for name, value in given.items():
        setattr(scenario.system, name, value)
    return scenario


def keywords(
    scenario: "Scenario",
    until: str | None,
    steps: float | None,
    dt: str | None,
    method: str | None,
    tolerance: float | None,
    gravity: str | None,
    collisions: str | None,
    threads: int | None,
) -> Any:
    """For `simulate`."""
    from periapse.contacts import Bounce
    from periapse.forces import Direct, Multipole

    rule, usual = _with_setting(collisions, {"bounce": Bounce}), scenario.settings.get("collisions")
    if isinstance(usual, Bounce) and (isinstance(rule, Bounce) or str(rule).lower() == "bounce"):
        # The scene keeps its absorbers.
        rule = dataclasses.replace(usual, restitution=getattr(rule, "restitution", 1.0))
    settings = {"steps": steps, "method": method, "tolerance": tolerance, "threads": threads}
    return settings | {
        "until": value_of(until),
        "dt": value_of(dt),
        "gravity": _with_setting(gravity, {"direct": Direct, "multipole": Multipole}),
        "collisions": rule,
    }


def value_of(text: str | None) -> Any:
    for kind in (int, float):
        with suppress(ValueError):
            return text and kind(text)
    return text


def _option(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals):
        raise InputError(f'--set is "{text}". Give OPTION=VALUE, such as --set dim=2.')
    if value.startswith("{"):
        try:
            return name, json.loads(value)
        except (ValueError, RecursionError):
            raise InputError(
                f"--set {name} is not valid JSON. Keep its double quotes from the shell, as in "
                """--set 'masses={"Titan": "1.345e23 kg"}'."""
            ) from None
    return name, {"true": True, "false": False}.get(value.lower(), value_of(value))


def _with_setting(text: str | None, kinds: dict[str, Any]) -> Any:
    """The object for NAME=VALUE, and otherwise the text."""
    name, equals, value = (part.strip() for part in (text or "").lower().partition("="))
    return kinds[name](value_of(value)) if name in kinds and equals else text
