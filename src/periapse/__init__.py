"""periapse: a fast, accurate gravitational N-body simulator.

import periapse as pa

run = pa.simulate(pa.load("figure-eight"), until=10)
print(run.report)
run.plot()
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from periapse import events as events
    from periapse import forces as forces
    from periapse import methods as methods
    from periapse.contacts.rules import Bounce as Bounce
    from periapse.contacts.rules import Box as Box
    from periapse.contacts.rules import Merge as Merge
    from periapse.display.viewer import Viewer as Viewer
    from periapse.engine.load import load as load
    from periapse.engine.report import Report as Report
    from periapse.engine.resuming import resume as resume
    from periapse.engine.run import Run as Run
    from periapse.engine.simulation import Simulation as Simulation
    from periapse.engine.simulation import simulate as simulate
    from periapse.engine.stored import open_run as open_run
    from periapse.forces.evaluate import accelerations as accelerations
    from periapse.forces.evaluate import potentials as potentials
    from periapse.formats.store import SaveError as SaveError
    from periapse.model.body import Body as Body
    from periapse.model.errors import AccuracyWarning as AccuracyWarning
    from periapse.model.errors import CoincidentBodies as CoincidentBodies
    from periapse.model.errors import InputError as InputError
    from periapse.model.errors import IntegrationError as IntegrationError
    from periapse.model.errors import PeriapseError as PeriapseError
    from periapse.model.orbit import Orbit as Orbit
    from periapse.model.scenario import Scenario as Scenario
    from periapse.model.system import System as System
    from periapse.model.units import Units as Units

# Names load on first use, so that `periapse --help` does not wait for Numba.
_PACKAGES = ("events", "forces", "methods")
_HOMES = {
    "AccuracyWarning": "model.errors",
    "Body": "model.body",
    "Bounce": "contacts.rules",
    "Box": "contacts.rules",
    "CoincidentBodies": "model.errors",
    "InputError": "model.errors",
    "IntegrationError": "model.errors",
    "Merge": "contacts.rules",
    "Orbit": "model.orbit",
    "PeriapseError": "model.errors",
    "Report": "engine.report",
    "Run": "engine.run",
    "SaveError": "formats.store",
    "Scenario": "model.scenario",
    "Simulation": "engine.simulation",
    "System": "model.system",
    "Units": "model.units",
    "Viewer": "display.viewer",
    "accelerations": "forces.evaluate",
    "load": "engine.load",
    "open_run": "engine.stored",
    "potentials": "forces.evaluate",
    "resume": "engine.resuming",
    "simulate": "engine.simulation",
}
__all__ = [*_HOMES, *_PACKAGES]


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"periapse.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'periapse' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"periapse.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
