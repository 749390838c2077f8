"""A system together with the rules for running it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypedDict, Unpack

from numpy.typing import ArrayLike

from periapse.model.system import System

if TYPE_CHECKING:
    from periapse.contacts.rules import Box, Collisions
    from periapse.display.viewer import Viewer
    from periapse.events.base import Event
    from periapse.forces.base import Force, Gravity
    from periapse.methods.base import Method

Progress = bool | Callable[[float], None]


class Settings(TypedDict, total=False):
    """The keywords of `simulate`, which describes them. None means that a setting is not given."""

    until: float | None
    steps: int | None
    every: float | Literal["step"] | None
    times: ArrayLike | None
    method: str | Method | None
    dt: float | None
    tolerance: float | None
    gravity: str | Gravity | None
    forces: Sequence[Force] | None
    collisions: Collisions | str | None
    walls: Box | str | None
    events: Sequence[Event] | None
    threads: int | None
    progress: Progress | None


@dataclass
class Scenario:
    system: System
    settings: Settings = field(default_factory=Settings)
    printout: Callable[[System], str] | None = field(default=None, repr=False)
    """How the command prints the final state, for a format that has its own way."""
    title: str = field(default="", compare=False)
    """The name of the scene or the file."""

    def view(
        self, *, port: int | None = None, browser: bool = True, block: bool | None = None, **settings: Unpack[Settings]
    ) -> Viewer:
        """As `System.view`, with the scenario's settings unless keywords override them."""
        from periapse.display.viewer import view_live

        return view_live(self, settings, port=port, browser=browser, block=block)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            hint = f" Its system has: write scenario.system.{name}." if hasattr(System, name) else ""
            raise AttributeError(f'A Scenario has no "{name}".{hint}')
