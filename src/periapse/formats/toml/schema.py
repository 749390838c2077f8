"""What a scenario file may hold. This checks its shape, and the library's own classes check the values."""

import dataclasses
import inspect
from collections.abc import Callable
from pathlib import PureWindowsPath
from typing import Annotated, Any, NotRequired

from pydantic import ConfigDict, Field, TypeAdapter, WrapValidator, with_config
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12.

from periapse import events, forces
from periapse.contacts.rules import Bounce, Merge
from periapse.model.orbit import Orbit
from periapse.model.quantities import has_unit

VERSION = 1

KINDS: dict[str, dict[str, Any]] = {
    "gravity": {"direct": forces.Direct, "multipole": forces.Multipole},
    "forces": {kind.kind: kind for name in forces.__all__ if hasattr(kind := getattr(forces, name), "kind")},
    "collisions": {"bounce": Bounce, "merge": Merge},
    "events": {kind.kind: kind for kind in (events.Approach, events.Escape, events.Pericentre, events.Transit)},
}
"""For each setting that is an object, its classes by the `kind` in its table. The other keys are their arguments."""
LABELS = ("absorbers", "bodies", "body", "primary", "source")
"""Those of the arguments that name bodies."""

_STRICT = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


def _or_quantity(value: Any, check: Callable[[Any], float]) -> Any:
    return value if isinstance(value, str) and has_unit(value) else check(value)


_Number = Annotated[float, WrapValidator(_or_quantity)]
"""Or a quantity's text, such as "100 yr"."""
_Vector = Annotated[list[_Number], Field(min_length=2, max_length=3)]


@with_config(_STRICT)
class Body(TypedDict, total=False):
    name: str
    group: str
    mass: _Number
    radius: _Number
    density: _Number
    position: _Vector
    velocity: _Vector
    orbit: dict[str, Any]
    primary: Any
    pinned: bool


@with_config(_STRICT)
class Run(TypedDict, total=False):
    until: _Number
    steps: float
    every: Any
    times: list[_Number]
    method: str
    dt: _Number
    tolerance: float
    gravity: Any
    forces: list[dict[str, Any]]
    collisions: Any
    walls: Any
    events: list[dict[str, Any]]
    threads: int
    save: str
    progress: bool


@with_config(_STRICT)
class File(TypedDict):
    format: NotRequired[Annotated[int, Field(ge=1)]]
    units: NotRequired[str]
    G: NotRequired[_Number]
    unusual_G: NotRequired[bool]
    softening: NotRequired[_Number]
    time: NotRequired[_Number]
    dim: NotRequired[int]
    centred: NotRequired[bool]
    whole_steps: NotRequired[bool]
    run: NotRequired[Run]
    bodies: list[Body]


FILE = TypeAdapter(File)
KEYS = {"": list(File.__annotations__), "run": list(Run.__annotations__), "bodies": list(Body.__annotations__)}
ELEMENTS = list(inspect.signature(Orbit).parameters)


def may_save(path: str) -> bool:
    """Whether a file may ask for a run to be saved there. Windows' rules are used, for they know both separators."""
    parsed = PureWindowsPath(path)
    plain = path.isprintable() and ":" not in path and not any(part.startswith(".") for part in parsed.parts)
    return plain and not parsed.anchor and parsed.suffix.lower() in (".h5", ".hdf5")


def arguments(kind: Any) -> list[dataclasses.Field[Any]]:
    return [field for field in dataclasses.fields(kind) if not field.name.startswith("_")]
