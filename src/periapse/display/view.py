"""What a user may choose for a flat picture of one frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from periapse.display.crowd import Groups, chosen
from periapse.model import checks
from periapse.model.checks import Array
from periapse.model.errors import InputError
from periapse.model.system import System

PLANES = ("xy", "xz", "yz", "yx", "zx", "zy")


@dataclass(frozen=True)
class View:
    """None leaves the choice open."""

    plane: str | None = None
    group: Groups = None
    extent: Sequence[float] | None = None

    @property
    def options(self) -> list[str]:
        return [name for name, value in vars(self).items() if value is not None]

    def check(self, system: System) -> None:
        """Raise now what drawing a run of this system would."""
        chosen(system.groups, self.group, len(system))
        self.axes(system.dim)
        self.corners()

    @staticmethod
    def check_axes(ax: Any) -> None:
        if ax.name != "rectilinear":
            raise InputError(f'This picture needs flat axes, and these are "{ax.name}". Give ordinary axes.')

    def axes(self, dim: int) -> list[int]:
        plane = "xy" if self.plane is None else self.plane
        if plane not in PLANES:
            raise checks.unknown("plane", plane, PLANES)
        if "z" in plane and dim == 2:
            raise InputError(f'plane is "{plane}", but this run is 2D. Give "xy".')
        return ["xyz".index(axis) for axis in plane]

    def corners(self) -> tuple[Array, Array] | None:
        if self.extent is None:
            return None
        edges = checks.array("extent", self.extent)
        if edges.shape != (4,) or not (edges[::2] < edges[1::2]).all():
            raise InputError(f"extent is {edges.tolist()}. Give left, right, bottom and top, with each pair rising.")
        return edges[::2], edges[1::2]
