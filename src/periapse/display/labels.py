"""Text for a picture, with the run's units if it has any."""

from periapse.engine.run import Run
from periapse.model.quantities import TIME, Dimension
from periapse.model.units import suffix


def with_unit(run: Run, text: str, dimension: Dimension) -> str:
    """Such as "x (au)"."""
    return f"{text} ({run.units.symbol(dimension)})" if run.units and any(dimension) else text


def clock(run: Run, time: float) -> str:
    return f"t = {time:.4g}{suffix(run.units, TIME)}"


def body_name(run: Run, row: int) -> str:
    return run.names[row] or f"body {run.ids[row]}"
