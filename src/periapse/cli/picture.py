"""The picture or film that a command draws of a run, and the options that shape it."""

import dataclasses
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from periapse.cli.messages import say
from periapse.display import files
from periapse.model.errors import InputError

if TYPE_CHECKING:
    from periapse.engine.run import Run
    from periapse.model.system import System

_MOST_TURNED = 2**28
"""Bytes of a saved run's frames."""
_FEW_FRAMES = 30
"""A film of a density with fewer is jerky."""


class Kind(StrEnum):
    auto = "auto"
    paths = "paths"
    density = "density"
    bodies = "bodies"
    radii = "radii"
    energy = "energy"
    errors = "errors"
    elements = "elements"


FILE = "Draw the run (.png, .pdf, .svg) or film it (.gif, .mp4)."
PlotKind = Annotated[
    Kind, Option(case_sensitive=False, help="What to draw: by default paths, a density, or bodies that collide.")
]
Dim = Annotated[int | None, Option(min=2, max=3, help="Draw the paths in 2D or 3D.")]
Plane = Annotated[str | None, Option(metavar="xy|xz|yz", help="The plane to draw the density on.")]
Groups = Annotated[
    list[str] | None, Option(metavar="NAME", help='A group to draw. A density takes several, or "all" for halos too.')
]
Extent = Annotated[
    tuple[float, float, float, float] | None,
    Option(metavar="LEFT RIGHT BOTTOM TOP", help="The edges of the density image."),
]
Bodies = Annotated[list[str] | None, Option(metavar="NAME", help="A body whose elements to draw. May be repeated.")]
Primaries = Annotated[list[str] | None, Option(metavar="NAME", help='What it orbits: a body, several, or "interior".')]
Elements = Annotated[list[str] | None, Option(metavar="NAME", help="An element to draw, such as e. May be repeated.")]
Rotating = Annotated[
    tuple[str, str] | None, Option(metavar="A B", help="Draw on axes that turn with two named bodies.")
]


def _one_or_several(names: list[str] | None) -> Any:
    return names[0] if names and len(names) == 1 else names or None


@dataclasses.dataclass
class Picture:
    path: Path | None
    kind: Kind
    dim: int | None
    rotating: tuple[str, str] | None
    plane: str | None
    groups: list[str] | None
    extent: tuple[float, float, float, float] | None
    bodies: list[str] | None
    primaries: list[str] | None
    elements: list[str] | None

    def __post_init__(self) -> None:
        if self.rotating and self.rotating[0] == self.rotating[1]:
            raise InputError("--rotating names one body twice. Name two bodies.")
        if self.orbits and self.kind is Kind.auto:
            self.kind = Kind.elements
        if self.path:
            files.checked_path(self.path, files.STILLS + files.FILMS)
            if self.filmed and self.kind not in (Kind.auto, Kind.paths, Kind.density, Kind.bodies):
                raise InputError(f"A plot of {self.kind} cannot be filmed. Draw it to a .png, .pdf or .svg.")
        elif self.kind is not Kind.auto or self.dim or self.rotating or any(self.view.values()):
            raise InputError("--rotating and the --plot-... options shape a plot. Give --plot FILE too.")

    @property
    def filmed(self) -> bool:
        return self.path is not None and self.path.suffix.lower() in files.FILMS

    @property
    def view(self) -> dict[str, Any]:
        return {"plane": self.plane, "group": _one_or_several(self.groups), "extent": self.extent}

    @property
    def orbits(self) -> dict[str, Any]:
        """Those options of a plot of elements that are given."""
        orbits = {"bodies": self.bodies, "primary": _one_or_several(self.primaries), "elements": self.elements}
        return {name: value for name, value in orbits.items() if value}

    def check(self, system: "System", *, touching: bool) -> None:
        """Settle the kind, and find any fault in the options before a long run rather than after it."""
        if self.path is None:
            return
        from periapse.display.elements import Panels
        from periapse.display.plot import chosen_kind
        from periapse.display.view import View

        for name in self.rotating or ():
            system.index(name)
        view, panels = View(**self.view), Panels(**self.orbits)
        options = view.options + panels.options
        self.kind = Kind(chosen_kind(system, self.kind.value, options, deep=self.dim == 3, touching=touching))
        if self.kind in (Kind.density, Kind.bodies):
            view.check(system)
        elif self.kind is Kind.elements:
            panels.names(system)
            system.orbit(*panels.chosen(system))
        elif view.group is not None:
            system.group(self.view["group"])

    def draw(self, result: "Run") -> None:
        if self.path is None:
            return
        if self.rotating:
            result = result.in_memory(_MOST_TURNED).rotating(*self.rotating)
        kind: Any = self.kind.value
        if self.filmed:
            result.animate(self.path, kind, dim=self.dim, **self.view)
        else:
            result.plot(kind, dim=self.dim, file=self.path, **self.view, **self.orbits)
        say(f"Wrote {self.path}.")
        if self.filmed and self.kind is not Kind.paths and len(result) < _FEW_FRAMES:
            say(f"It shows only {len(result)} moments. For a smoother film, keep more frames with --every T.")
