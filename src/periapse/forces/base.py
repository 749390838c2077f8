"""What a force is, to the methods that call it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

from periapse.compute.jit import Kernel, call, inline, kernel
from periapse.compute.lanes import Real
from periapse.compute.spans import Doubles, Integers
from periapse.compute.status import Status
from periapse.compute.structs import Struct, struct
from periapse.forces.bodies import Bodies
from periapse.model.system import System

WIDEST_TURN = 0.5
"""Radians that a pair may orbit in one fixed step without a warning: about twelve steps an orbit."""


@struct
class Encounter(Struct):
    """What gravity remembers, and above all the quickest pair that it has met.

    `tide` is that pair's G (m₁ + m₂) / r³, the square of its angular frequency.
    """

    tide: float
    first: int
    second: int
    time: float
    latest_tide: float
    """The greatest when gravity last looked."""
    calm: float
    """For this long no pair's distance can change much, so gravity need not look again. A method counts it down."""
    wear: float
    """A method's estimate of the relative drift in energy that it has given the quickest orbit."""
    force_error: float
    """What an inexact gravity last measured of its own error."""
    boldness: float
    """What that taught it for the next step. It lives here so that, like the rest, a side step alters only a copy."""


@struct
class Probe(Struct):
    """The bodies at `width` moments, one in each lane, and the forces on them.

    Read its arrays through `view(array, width, dim)`. At width 1 a position is `base`. At a greater width it is
    `base + offset`, with one base for all lanes: subtract the bases of two bodies first, to keep a close pair accurate.
    """

    time: Doubles
    base: Doubles
    offset: Doubles
    velocity: Doubles
    """In lanes, it holds only the leading rows that the forces read: see `Field.velocity_count`."""
    rates: Doubles
    """`acceleration` and then `power`, so that a method integrates both alike."""
    acceleration: Doubles
    power: Doubles
    """The rate at which each body gains energy, for each unit of mass, from what no fixed potential accounts for:
    a force that has none, and for a test particle the motion of the massive bodies. Empty when there is neither."""
    rows: Integers
    row_count: int
    """If not 0, the accelerations of all but the first `row_count` of `rows` are still right, and gravity may keep
    them. It is 0 whenever another force follows."""
    earliest: float
    latest: float
    """At width 1, the signed stretch of time about this moment in which gravity should look for encounters."""
    encounter: Encounter
    status: Status


@inline
def _separation_at_one_time(base: Real, offset: Real, i: int, j: int) -> Real:
    return base[j] - base[i]


@inline
def _separation_in_lanes(base: Real, offset: Real, i: int, j: int) -> Real:
    return (base[j] - base[i]) + (offset[j] - offset[i])


def separation_at(width: int) -> Callable[[Real, Real, int, int], Real]:
    """For a kernel of this width: `separation(base, offset, i, j)`, the vector from body i to body j."""
    return _separation_at_one_time if width == 1 else _separation_in_lanes


@struct
class Term(Struct):
    """A force ready to run: `kernel(term, probe)`. A force subclasses this to add its parameters."""

    kernel: Kernel
    next: Term

    def then(self, later: Term) -> Term:
        """Put `later` at the end of this chain."""
        last = self
        while "next" in last.__dict__:
            last = last.next
        last.next = later
        return self


@struct
class Survey(Struct):
    """What gravity can tell an adaptive method before a step. `kernel(survey, direction)` fills in the results."""

    kernel: Kernel
    x: Doubles
    x_low: Doubles
    v: Doubles
    status: Status
    pull_squared: Doubles
    """For each body, the sum of the squares of the pulls on it: the size of its acceleration if nothing cancelled."""
    closing_rate: float
    """The greatest -r·v / r² of any pair."""
    tide_squared: float
    """The greatest (G (m₁ + m₂) / r³)² of any pair."""


class Force(ABC):
    """A source of acceleration. Methods accept or refuse a force by what it declares here, never by its class."""

    depends_on_velocity: ClassVar[bool] = False
    has_potential: ClassVar[bool] = False
    """If so it defines `potentials`. If not, its kernel adds v·a to `probe.power`."""
    may_be_abrupt: ClassVar[bool] = True
    """It may change quickly in time or place, also where the bodies' gravity does not."""
    mutual: ClassVar[bool] = False
    """The bodies exert it on each other, so it conserves momentum and angular momentum and ignores a uniform drift."""
    imbalance: ClassVar[str] = "an outside force acts"
    """If it is not mutual: the report's reason for having no figure for either momentum."""

    @property
    def pole(self) -> Doubles | None:
        """A unit vector, if the force is mutual but conserves angular momentum only about that."""
        return None

    @property
    def caveat(self) -> str | None:
        """A sentence for the report's warnings."""
        return None

    def bound_to(self, system: System) -> Force:
        """The same force with its bodies given by id, and with what it takes from the system. It may be repeated."""
        return self

    def edited(self, system: System) -> Force:
        """The bound force, for a system that bodies may have been added to."""
        return self

    def after_joins(self, keepers: dict[int, int]) -> Force:
        """The bound force, when bodies with these ids have joined those."""
        return self

    def acts_in(self, system: System) -> bool:
        """False once the system has lost a body that the bound force cannot do without."""
        return True

    def work(self, bodies: Bodies) -> int:
        """Of one evaluation, in the unit of `compute.status.BRIEF`."""
        return 5 * bodies.count

    @abstractmethod
    def term(self, bodies: Bodies, width: int) -> Term:
        """A kernel, with its parameters, that adds this force to `probe.acceleration`."""

    def potentials(self, bodies: Bodies, x: Doubles, x_low: Doubles) -> Doubles:
        """The potential at each body, `(frames, bodies)`, from positions `(frames, bodies, dim)`.

        `x_low` holds what rounding left out of `x`, or is empty.
        """
        raise NotImplementedError(f"{type(self).__name__} has no potential.")


class Gravity(Force):
    """The bodies' Newtonian pull. It comes first, so its kernel sets `acceleration` and `power` rather than adding.

    At width 1 it also keeps `probe.encounter`, from which the fixed-step methods get their warnings.
    """

    has_potential = True
    mutual = True
    keeps_power: ClassVar[bool] = True
    """It gives the test particles' `power`. If not, it sets that to 0."""

    @property
    def exact(self) -> bool:
        """It is good to rounding. Only then must it give a `survey`, and terms of a width above 1."""
        return False

    @abstractmethod
    def work(self, bodies: Bodies) -> int:
        """It grows faster than the count of bodies, so each gravity must say how."""

    def single_term(self, bodies: Bodies) -> Term:
        """For one evaluation at one moment."""
        return self.term(bodies, 1)

    def survey(self, bodies: Bodies) -> Survey:
        """A survey that lacks only the state to look at and the status."""
        raise NotImplementedError(f"{self} is not exact.")


def survivor(id: int, keepers: dict[int, int]) -> int:
    """The body that this one lives on in, after bodies with the ids in `keepers` have joined others."""
    while id in keepers:
        id = keepers[id]
    return id


@inline
def accelerate(term: Term, probe: Probe) -> None:
    """Run a chain of terms."""
    while term:
        call(term.kernel, (term, probe))
        term = term.next


@kernel
def run_terms(term: Term, probe: Probe) -> None:
    accelerate(term, probe)
