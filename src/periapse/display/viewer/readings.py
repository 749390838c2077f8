"""What the page shows of a report."""

from typing import Any

from periapse.engine.report import Report


def energy_error(report: Report) -> float | None:
    """The worse of the system's and its test particles', since those add nothing to the total."""
    return max(
        (error for error in (report.energy_error, report.test_particle_error) if error is not None), default=None
    )


def summary(report: Report) -> dict[str, Any]:
    return {
        "method": report.method,
        "gravity": report.gravity,
        "dt": report.dt,
        "energy": energy_error(report),
        "whyNoEnergy": report.missing.get("energy_error"),
        "counts": list(report.events.items()),
        "warnings": report.warnings,
    }
