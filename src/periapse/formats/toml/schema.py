"""What a scenario file may hold. This checks its shape, and the library's own classes check the values."""

import dataclasses
from typing import Annotated, Any, NotRequired

from pydantic import ConfigDict, Field, TypeAdapter, with_config
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12.

from periapse import events, forces
from periapse.contacts.rules import Bounce, Merge

VERSION = 1

KINDS: dict[str, dict[str, Any]] = {
    "gravity": {"direct": forces.Direct, "multipole": forces.Multipole},
    "forces": {kind.kind: kind for name in forces.__all__ if hasattr(kind := getattr(forces, name), "kind")},
    "collisions": {"bounce": Bounce, "merge": Merge},
    "events": {kind.kind: kind for kind in (events.Approach, events.Escape, events.Pericentre, events.Transit)},
}
"""For each setting that is an object, its classes by the `kind` in its table. The other keys are their arguments."""

_STRICT = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)
_Vector = Annotated[list[float], Field(min_length=2, max_length=3)]


@with_config(_STRICT)
class Body(TypedDict, total=False):
    name: str
    group: str
    mass: float
    radius: float
    density: float
    position: _Vector
    velocity: _Vector
    pinned: bool


@with_config(_STRICT)
class Run(TypedDict, total=False):
    until: float
    steps: float
    every: Any
    times: list[float]
    method: str
    dt: float
    tolerance: float
    gravity: Any
    forces: list[dict[str, Any]]
    collisions: Any
    walls: Any
    events: list[dict[str, Any]]
    threads: int


@with_config(_STRICT)
class File(TypedDict):
    format: NotRequired[Annotated[int, Field(ge=1)]]
    units: NotRequired[str]
    G: NotRequired[float]
    unusual_G: NotRequired[bool]
    softening: NotRequired[float]
    time: NotRequired[float]
    dim: NotRequired[int]
    run: NotRequired[Run]
    bodies: list[Body]


FILE = TypeAdapter(File)
KEYS = {"": list(File.__annotations__), "run": list(Run.__annotations__), "bodies": list(Body.__annotations__)}


def arguments(kind: Any) -> list[dataclasses.Field[Any]]:
    return [field for field in dataclasses.fields(kind) if not field.name.startswith("_")]
