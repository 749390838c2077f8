"""How a run went, and how far to trust it."""

import math
from dataclasses import dataclass
from typing import Any

from periapse.engine.books import Errors

CONSERVED = {
    "energy_error": "energy error",
    "momentum_error": "momentum error",
    "angular_momentum_error": "angular momentum error",
    "test_particle_error": "test particle error",
}


@dataclass(frozen=True)
class Report:
    """Each error is relative; docs/accuracy.md defines them. One in `CONSERVED` that is None is in `missing`."""

    method: str
    reason: str
    """Why this method."""
    tip: str | None
    """If another would be quicker."""
    gravity: str
    gravity_reason: str
    time: float
    """Where the run has got to."""
    time_unit: str | None
    steps: int
    dt: float | None
    """The latest step of a fixed-step method."""
    dt_reason: str | None
    """If the method chose it."""
    handed_over: int | None
    """How many of the steps of wisdom-holman gauss took."""
    particles_handed_over: int | None
    """How many more it took for single test particles."""
    force_error: float | None
    """The multipole method's, as it measured it in the latest step."""
    events: dict[str, int]
    """How many there have been of each kind."""
    unlogged: int
    """How many of the collisions were only counted."""
    energy_error: float | None
    momentum_error: float | None
    angular_momentum_error: float | None
    test_particle_error: float | None
    missing: dict[str, str]
    warnings: list[str]

    def __str__(self) -> str:
        unit = f" {self.time_unit}" if self.time_unit else ""
        rows = {
            "method": f"{self.method} ({self.reason})",
            "gravity": f"{self.gravity} ({self.gravity_reason})",
            "steps": f"{self.steps:,}, to t = {self.time:.12g}{unit}",
        }
        if self.dt and self.dt_reason:
            rows["latest dt"] = f"{self.dt:.3g}{unit} ({self.dt_reason})"
        if self.handed_over is not None:
            alone = (
                f", and {self.particles_handed_over:,} of single test particles" if self.particles_handed_over else ""
            )
            rows["handed to gauss"] = f"{self.handed_over:,} of the steps{alone}"
        if self.force_error:
            rows["force error"] = f"{self.force_error:.1e}"
        if self.events:
            unlogged = f" (the last {self.unlogged:,} collisions are not logged)" if self.unlogged else ""
            rows["events"] = ", ".join(f"{count:,} {kind}" for kind, count in self.events.items()) + unlogged
        for name, label in CONSERVED.items():
            if name not in self.missing:
                rows[label] = f"{getattr(self, name):.1e}"
            elif self.missing[name] != NO_TEST_PARTICLES:
                rows[label] = f"none: {self.missing[name]}"
        lines = [f"{label:<24}{text}" for label, text in rows.items()]
        lines += [f"tip: {self.tip}"] if self.tip else []
        return "\n".join(lines + [f"warning: {warning}" for warning in self.warnings])


NO_TEST_PARTICLES = "there are no test particles"
_INFINITE = "two bodies start or end in one place, where the energy is infinite"


def relative(change: float, scale: float) -> float:
    """NaN if there is a change and nothing to measure it by."""
    return abs(change) / scale if 0 < scale < math.inf else 0.0 if change == 0 == scale else math.nan


def summarise(errors: Errors, known_missing: dict[str, str], **facts: Any) -> Report:
    """`facts` are the fields that do not come from the errors."""
    figures = {
        "energy_error": relative(errors.energy, errors.energy_scale),
        "momentum_error": relative(errors.momentum, errors.momentum_scale),
        "angular_momentum_error": relative(errors.angular_momentum, errors.angular_momentum_scale),
        "test_particle_error": errors.test_particles,
    }
    why = _INFINITE if errors.inner_energy_scale else "the system starts with no energy to measure a change by"
    missing = {name: why for name, figure in figures.items() if not math.isfinite(figure)} | known_missing
    known: dict[str, Any] = {name: None if name in missing else float(figure) for name, figure in figures.items()}
    return Report(missing=missing, **known, **facts)
