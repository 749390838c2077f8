"""A whole simulation's report and warnings, across its legs."""

import math
import warnings

from periapse.compute.status import BRIEF
from periapse.engine import advice
from periapse.engine.books import Errors
from periapse.engine.leg import Leg
from periapse.engine.log import Log
from periapse.engine.report import CONSERVED, NO_TEST_PARTICLES, Report, relative, summarise
from periapse.forces.base import Force
from periapse.forces.field import Field
from periapse.model.errors import AccuracyWarning, IntegrationError
from periapse.model.quantities import TIME


def _unconserved(field: Field) -> dict[str, str]:
    """The report's figures that mean nothing under these forces, and why."""
    if not field.mutual:
        why = next((force.imbalance for force in field.forces if not force.mutual), Force.imbalance)
        return dict.fromkeys(("momentum_error", "angular_momentum_error"), why)
    return {} if field.conserves_turning else {"angular_momentum_error": "oblate bodies turn it about different axes"}


class Audit:
    """It holds what the earlier legs left, and each method is given the present one.

    A `depth` is how many calls lie between the method and the user's code, which a warning points at. Each kind of
    warning is given once.
    """

    def __init__(self, first: Leg) -> None:
        self.hint = advice.about_G(first.bodies, first.books.opening)
        self._steps, self._errors = 0, Errors()
        self._encounter: str | None = None
        self._handed_over: tuple[int, int] | None = None
        self._unconserved: dict[str, str] = {}
        self._warned: frozenset[str] = frozenset()
        self.quiet = False
        """Warnings go to the report alone."""

    def steps(self, leg: Leg) -> int:
        return self._steps + leg.steps

    def remember(self, leg: Leg) -> None:
        """Of a leg that another succeeds."""
        self._encounter = self._first_encounter(leg)

    def close(self, leg: Leg) -> None:
        self._steps, self._errors = self.steps(leg), self._all_errors(leg)
        self._unconserved, self._handed_over = self._unconserved | _unconserved(leg.field), self._all_handed_over(leg)
        self.remember(leg)

    def warn_of_G(self, depth: int) -> None:
        if self.hint and self.hint.too_strong:
            self._warn("G", self.hint.text, depth)

    def warn_of_encounter(self, leg: Leg, depth: int) -> None:
        self._warn("encounter", self._first_encounter(leg), depth)

    def failure(self, leg: Leg) -> IntegrationError | None:
        """If a method that is guarded has lost the energy."""
        method = leg.rules.method
        if not method.guarded:
            return None
        errors = leg.errors()
        change = relative(errors.energy, errors.inner_energy_scale)
        if not change > method.acceptable_error:
            return None
        return IntegrationError(
            f"The energy is off by {change:.1e} of its scale at t = {leg.loop.time:g}, so the step that {method.name} "
            f"chose does not suit these bodies. Give a dt, such as {leg.stepper.latest_dt / 4:.1g}, or "
            + ("more softening." if leg.field.gravity.exact else "more softening, or a tighter tolerance for gravity.")
        )

    def report(self, leg: Leg, log: Log, depth: int | None, *, hurried: bool = False) -> Report:
        """With no `depth`, it gives no Python warnings. If `hurried`, it leaves out what would take long."""
        method, gravity, encounter = leg.rules.method, leg.field.gravity, self._first_encounter(leg)
        skipped = hurried and gravity.work(leg.bodies) > 2 * BRIEF
        errors = Errors() if skipped else self._all_errors(leg)
        failings = advice.about_energy(method, errors)
        crowding = advice.about_contacts(leg.rules, leg.bodies, errors)
        if depth:
            self._warn("contacts", crowding, depth)
            self._warn("encounter", encounter, depth)
            self._warn("energy", " ".join(failings), depth)
        missing = self._unconserved | _unconserved(leg.field)
        if math.isnan(errors.test_particles) and leg.field.touching:
            missing["test_particle_error"] = "test particles have bounced"
        if not gravity.keeps_power:
            missing["test_particle_error"] = "the multipole method does not follow the work done on each"
        if skipped:
            missing = dict.fromkeys(CONSERVED, "the run was interrupted; simulation.report works it out")
        if leg.bodies.heavy == leg.bodies.count:
            missing["test_particle_error"] = NO_TEST_PARTICLES
        handed = self._all_handed_over(leg)
        notes = self.hint.text if self.hint else None, encounter, crowding, *failings
        return summarise(
            errors,
            missing,
            method=method.name,
            reason=leg.rules.reason,
            tip=advice.about_speed(leg.rules, leg.bodies, self.steps(leg), handed),
            gravity=str(gravity),
            gravity_reason=leg.gravity_reason,
            time=leg.loop.time,
            time_unit=units.symbol(TIME) if (units := leg.bodies.system.units) else None,
            steps=self.steps(leg),
            dt=leg.stepper.latest_dt or None,
            dt_reason=method.dt_reason,
            handed_over=handed[0] if handed else None,
            particles_handed_over=handed[1] if handed else None,
            events=dict(log.counts),
            unlogged=max(0, log.counts["collision"] - leg.rules.most_logged),
            force_error=leg.shown.encounter.force_error or None,
            warnings=[text for text in (*notes, *(force.caveat for force in leg.rules.forces)) if text],
        )

    def _all_errors(self, leg: Leg) -> Errors:
        errors = leg.errors()
        return self._errors.then(errors) if self._steps else errors

    def _all_handed_over(self, leg: Leg) -> tuple[int, int] | None:
        ours, earlier = leg.stepper.handed_over(inside=leg.loop.into > 0), self._handed_over
        return (ours[0] + earlier[0], ours[1] + earlier[1]) if ours and earlier else ours or earlier

    def _first_encounter(self, leg: Leg) -> str | None:
        if self._encounter or leg.rules.method.adaptive:
            return self._encounter
        elapsed = leg.stepper.elapsed + leg.loop.into
        return advice.about_encounter(leg.rules, leg.bodies, leg.shown.encounter, elapsed)

    def _warn(self, topic: str, message: str | None, depth: int) -> None:
        if message and topic not in self._warned and not self.quiet:
            self._warned |= {topic}
            warnings.warn(message, AccuracyWarning, stacklevel=depth + 3)
