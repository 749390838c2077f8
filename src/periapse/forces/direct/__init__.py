"""Newtonian gravity with Plummer softening, summed over every pair."""

from dataclasses import dataclass
from typing import Literal

from periapse.compute.spans import Doubles
from periapse.forces.base import Gravity, Survey, Term
from periapse.forces.bodies import Bodies
from periapse.forces.direct.pairs import pair_term
from periapse.forces.direct.survey import pair_survey
from periapse.forces.direct.targets import massless_term, summed_potentials
from periapse.forces.direct.tiles import tile_term
from periapse.model import checks

_BITS = {"float64": 64, "float32": 32}
_FEWEST_IN_LANES = 10
"""Fewer bodies are quicker one pair at a time."""
_FEWEST_IN_LANES_ONCE = 128
"""The same when setting up the lanes counts too."""


@dataclass(frozen=True)
class Direct(Gravity):
    """Exact gravity: each pair of massive bodies once, and each test particle against the massive ones.

    `precision="float32"` makes the massive bodies' pull on each other quicker, and good to about 1e-6.
    """

    precision: Literal["float64", "float32"] = "float64"

    def __post_init__(self) -> None:
        if not (isinstance(self.precision, str) and self.precision in _BITS):
            raise checks.unknown("precision", self.precision, _BITS)

    def __str__(self) -> str:
        return "direct" if self.exact else "direct in float32"

    @property
    def exact(self) -> bool:
        return self.precision == "float64"

    def work(self, bodies: Bodies) -> int:
        return bodies.pairs + 5 * bodies.count

    def term(self, bodies: Bodies, width: int) -> Term:
        return pair_term(bodies, width, bodies.count) if width > 1 else self._term(bodies, _FEWEST_IN_LANES)

    def single_term(self, bodies: Bodies) -> Term:
        return self._term(bodies, _FEWEST_IN_LANES_ONCE)

    def _term(self, bodies: Bodies, fewest: int) -> Term:
        massless = bodies.count - bodies.massive
        if max(bodies.massive, massless) < fewest:
            return pair_term(bodies, 1, bodies.count)
        # The way to sum the massive bodies depends on their count alone, so test particles change no bit of them.
        if bodies.massive < fewest:
            term = pair_term(bodies, 1, bodies.massive)
        else:
            term = tile_term(bodies, _BITS[self.precision])
        return term.then(massless_term(bodies)) if massless else term

    def survey(self, bodies: Bodies) -> Survey:
        return pair_survey(bodies)

    def potentials(self, bodies: Bodies, x: Doubles, x_low: Doubles) -> Doubles:
        return summed_potentials(bodies, x, x_low)
