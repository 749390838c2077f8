"""The options `units` and `G`, for a file that may state either itself."""

import dataclasses

from periapse.model.errors import InputError
from periapse.model.scenario import Scenario
from periapse.model.units import UnitsLike, asked_units, contradicts


def measured(
    scenario: Scenario, units: UnitsLike | None, G: float | None, *, states_G: bool, unusual: bool = False
) -> Scenario:
    """`units` converts a scenario that has some, and says what any other is in. Only `G` replaces a stated G."""
    if units is not None and scenario.system.units:
        scenario = scenario.to(units)
    elif units is not None:
        system, asked = scenario.system.copy(), asked_units(units)
        if states_G and G is None and not unusual and contradicts(system.G, asked):
            raise InputError(
                f"G is {system.G:g}, but in {asked} it is {asked.G:.6g}. Leave --units out, or say which G is meant "
                "with --G (in Python, G=)."
            )
        system.units = asked
        system.G = scenario.system.G if states_G else asked.G
        scenario = dataclasses.replace(scenario, system=system)
    if G is not None:
        scenario.system.G = G
    return scenario
