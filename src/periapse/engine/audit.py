"""A whole simulation's report and warnings, across its legs."""

import warnings

from periapse.engine import advice
from periapse.engine.books import Errors
from periapse.engine.leg import Leg
from periapse.engine.report import Report, summarise
from periapse.model.errors import AccuracyWarning


class Audit:
    """It holds what the earlier legs left, and each method is given the present one.

    A `depth` is how many calls lie between the method and the user's code, which a warning points at. Each kind of
    warning is given once.
    """

    def __init__(self, first: Leg) -> None:
        self.hint = advice.about_G(first.bodies, first.books.opening)
        self._steps, self._errors = 0, Errors()
        self._encounter: str | None = None
        self._warned: frozenset[str] = frozenset()

    def steps(self, leg: Leg) -> int:
        return self._steps + leg.steps

    def close(self, leg: Leg) -> None:
        self._steps, self._errors, self._encounter = self.steps(leg), self._all_errors(leg), self._first_encounter(leg)

    def warn_of_G(self, depth: int) -> None:
        if self.hint and self.hint.too_strong:
            self._warn("G", self.hint.text, depth)

    def warn_of_encounter(self, leg: Leg, depth: int) -> None:
        self._warn("encounter", self._first_encounter(leg), depth)

    def report(self, leg: Leg, depth: int | None) -> Report:
        """With no `depth`, it gives no Python warnings."""
        method, errors, encounter = leg.rules.method, self._all_errors(leg), self._first_encounter(leg)
        failings = advice.about_energy(method, errors)
        if depth:
            self._warn("encounter", encounter, depth)
            self._warn("energy", " ".join(failings), depth)
        return summarise(
            method.name,
            leg.rules.reason,
            leg.loop.time,
            self.steps(leg),
            errors,
            [text for text in (self.hint.text if self.hint else None, encounter, *failings) if text],
            test_particles=leg.bodies.heavy < leg.bodies.count,
            mutual=leg.field.mutual,
        )

    def _all_errors(self, leg: Leg) -> Errors:
        errors = leg.books.errors(leg.loop.shown)
        return self._errors.then(errors) if self._steps else errors

    def _first_encounter(self, leg: Leg) -> str | None:
        if self._encounter or leg.rules.method.adaptive:
            return self._encounter
        elapsed = leg.stepper.elapsed + leg.loop.into
        return advice.about_encounter(leg.rules.method, leg.bodies, leg.loop.shown.encounter, elapsed)

    def _warn(self, topic: str, message: str | None, depth: int) -> None:
        if message and topic not in self._warned:
            self._warned |= {topic}
            warnings.warn(message, AccuracyWarning, stacklevel=depth + 3)
