"""Which bodies a density image shows, what each weighs, and which are marked one by one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from periapse.display.hues import HUES
from periapse.engine.run import Run
from periapse.model import checks
from periapse.model.checks import Array
from periapse.model.errors import InputError

Groups = str | Sequence[str] | None
Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]

_MOST_MARKED = 12
_HALO = r"halo( \d+)?"


@dataclass(frozen=True)
class Crowd:
    layers: list[tuple[str, Rows]]
    """The name and rows of each set of bodies with a hue of its own."""
    quantity: str
    """What is summed: "mass", "|mass|" or "bodies"."""
    marked: Rows
    note: str
    """What was chosen or left out."""

    @property
    def rows(self) -> Rows:
        return np.concatenate([rows for _, rows in self.layers])


def gather(run: Run, group: Groups) -> Crowd:
    masses, groups = np.nan_to_num(run.masses[0]), run.groups
    shown, note = chosen(groups, group, len(masses))
    rows = np.flatnonzero(shown)
    marked = rows[giants(np.abs(masses[rows]))]
    shown[marked] = False
    if 2 * np.count_nonzero(masses[shown]) < len(rows) - len(marked):
        quantity = "bodies"
    else:
        quantity = "|mass|" if masses[shown].min() < 0 else "mass"
    return Crowd(hue_layers(groups, shown), quantity, marked, note)


def _members(groups: dict[str, Rows], ending: str, count: int) -> Mask:
    """Those of every group whose name ends in this pattern: "disc" stands for "A/disc" and "B/disc" too."""
    members = np.zeros(count, bool)
    for name, rows in groups.items():
        if re.fullmatch(f"(.*/)?{ending}", name, re.DOTALL):
            members[rows] = True
    return members


def chosen(groups: dict[str, Rows], group: Groups, count: int) -> tuple[Mask, str]:
    """Which bodies to show, and a note of that for the title."""
    if group is None:
        halo = _members(groups, _HALO, count)
        return (~halo, "halo left out") if halo.any() and not halo.all() else (np.ones(count, bool), "")
    names = list(group) if isinstance(group, list | tuple) else [group]
    if not names:
        raise InputError('group is empty. Name one or more groups, or give "all".')
    if "all" in names and "all" not in groups:
        return np.ones(count, bool), ""
    shown = np.zeros(count, bool)
    for name in names:
        if not isinstance(name, str) or not (members := _members(groups, re.escape(name), count)).any():
            raise checks.unknown("group", name, [*groups, "all"])
        shown |= members
    return shown, f"only {', '.join(map(str, names))}"


def giants(masses: Array) -> Rows:
    """The few bodies, such as a sun and its planets, that would each outshine the image of all the lighter ones."""
    most = min(_MOST_MARKED, len(masses) - 1)
    heaviest = np.argpartition(-masses, most)[:most]
    heaviest = heaviest[np.lexsort((heaviest, -masses[heaviest]))]
    for count in range(most, 0, -1):
        lighter = np.delete(masses, heaviest[:count]).sum()
        if masses[heaviest[count - 1]] > lighter * max(0.01, 50 / (len(masses) - count)):
            return heaviest[:count]
        if lighter > 200 * masses[heaviest[0]]:  # Nor will any of the others do.
            break
    return heaviest[:0]


def hue_layers(groups: dict[str, Rows], shown: Mask) -> list[tuple[str, Rows]]:
    """The outermost groups that tell the bodies apart, if there are hues enough."""
    parent = ""
    while True:
        left, layers = shown.copy(), []
        for name, members in groups.items():
            if name.rpartition("/")[0] == parent and left[members].any():
                layers.append((name, members[left[members]]))
                left[members] = False
        if left.any():
            layers.append(("others", np.flatnonzero(left)))
        elif len(layers) == 1:
            parent = layers[0][0]
            continue
        return layers if 1 < len(layers) <= len(HUES) else [("", np.flatnonzero(shown))]
