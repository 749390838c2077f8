"""All that a page may ask. Places, speeds and clocks are in the stage's units, and what users type is in their own."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from periapse.forces.bodies import LARGEST
from periapse.model.errors import InputError

MOST_SPRAYED = 500

Number = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]
Size = Annotated[float, Field(ge=0, le=LARGEST)]
Vector = tuple[Number, Number, Number]
Id = Annotated[int, Field(ge=0, lt=2**32)]
Word = Annotated[str, Field(max_length=200)]


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, frozen=True, defer_build=True)

    serial: Id = 0
    """The next status gives it back, so that the page knows when its controls may follow the engine again."""


class Plain(Message):
    """ "next" asks for a frame: the page has drawn the last."""

    type: Literal["next", "step", "restart", "undo", "download"]


class Switch(Message):
    type: Literal["play", "twin"]
    on: bool


class Speed(Message):
    type: Literal["speed"]
    factor: Annotated[float, Field(ge=1e-6, le=1e9)] | None
    """None for as fast as it goes."""


class Seek(Message):
    type: Literal["seek"]
    clock: Number


class Open(Message):
    type: Literal["open"]
    scene: Word | None
    """None for an empty canvas."""


class Watch(Message):
    type: Literal["watch"] = "watch"
    selected: Id | None = None
    reference: Annotated[tuple[Id, ...], Field(max_length=2)] = ()
    """The body that the view follows, or the pair that it turns with."""
    trail: Annotated[float, Field(ge=0, le=1e3)] = 0.0
    speeds: bool = False


class NewBody(Message):
    position: Vector
    velocity: Vector
    radius: Annotated[Size, Field(gt=0)]
    density: Size


class Aim(Message):
    type: Literal["aim"]
    body: NewBody | None


class Change(Message):
    continues: bool = False
    """One undo takes this back together with the change before it."""


class Throw(Change):
    type: Literal["throw"]
    body: NewBody


class Spray(Change):
    type: Literal["spray"]
    body: NewBody
    count: Annotated[int, Field(ge=1, le=MOST_SPRAYED)]
    spread: Annotated[float, Field(ge=0, le=1e9)]
    orbiting: bool


class Edit(Change):
    """Only what is given changes: for a vector, each component that is not null."""

    type: Literal["edit"]
    id: Id
    name: Word | None = None
    mass: Number | None = None
    radius: Size | None = None
    pinned: bool | None = None
    position: tuple[Number | None, Number | None, Number | None] = (None, None, None)
    velocity: tuple[Number | None, Number | None, Number | None] = (None, None, None)


class Delete(Change):
    type: Literal["delete"]
    id: Id


class Set(Change):
    """A `dt` goes with a `method`, and leaving it out lets the server choose."""

    type: Literal["set"] = "set"
    G: Number | None = None
    softening: Size | None = None
    collisions: Literal["none", "bounce", "merge"] | None = None
    restitution: Annotated[float, Field(ge=0, le=1)] | None = None
    method: Word | None = None
    dt: Annotated[Size, Field(gt=0)] | None = None


class Chunk(Message):
    type: Literal["chunk"]
    index: Id


_ANY = Plain | Switch | Speed | Seek | Open | Watch | Aim | Throw | Spray | Edit | Delete | Set | Chunk
_ADAPTER: TypeAdapter[Message] = TypeAdapter(
    Annotated[_ANY, Field(discriminator="type")], config=ConfigDict(defer_build=True)
)


def read(text: str) -> Message:
    try:
        return _ADAPTER.validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        names = [part for part in fault["loc"][1:] if isinstance(part, str)]
        raise InputError(f"{names[-1] if names else 'The message'} is not valid. {fault['msg']}.") from None
