"""Going on with a saved run, in any process."""

import math
import warnings
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from periapse.engine.audit import Audit
from periapse.engine.leg import Leg
from periapse.engine.recorder import Plan, planned
from periapse.engine.regiven import completed
from periapse.engine.restart import restored, version
from periapse.engine.run import Run
from periapse.engine.saving import taken_up
from periapse.engine.settings import Rules, merged, standing
from periapse.engine.simulation import Bookmark, Simulation
from periapse.engine.stored import FINISHED, Saved, as_path, method_settings, with_plan
from periapse.formats.store.claim import Claim
from periapse.formats.store.reader import Reader
from periapse.formats.store.writer import Writer
from periapse.model.errors import AccuracyWarning, InputError
from periapse.model.scenario import Settings, plain_settings


def resume(path: str | PathLike[str], until: float | None = None, **settings: Any) -> Run:
    """Go on with a saved run, to the same bits as if it had never stopped, and return all of it.

    Args:
        until: By default the end that the run was given. `steps` may take its place, to take so many more.
        settings: `threads` and `progress`, and any of `forces`, `events` and `collisions` that holds Python code,
            which a file does not. The run keeps its other settings: they may be given again, but not changed.
    """
    path = as_path("path", path)
    reader = Reader(path)
    with closing(Claim(path, new=False)) as claim:
        saved, earlier = with_plan(reader)
        given = merged(Settings(), plain_settings(Settings(until=until, **settings), saved.start.units))  # type: ignore[typeddict-item]
        if "overwrite" in given or as_path("save", given.get("save", path)).resolve() != path.resolve():
            raise InputError(
                f"resume adds to {path} itself. Leave out `save` and `overwrite`, and to keep it, copy it."
            )
        with closing(Writer(claim)) as writer:
            same_end = given.get("until", earlier.until) == earlier.until and not given.keys() & {"steps", "times"}
            if saved.state["status"] == FINISHED and same_end:
                if given.keys() - {"until", "threads", "progress", "save"}:
                    completed(saved, given)  # It refuses a change.
                return saved.run()
            rules = completed(saved, given)
            direction = math.copysign(1, earlier.until - earlier.start)
            rest = planned(_rest(saved, earlier, given), saved.final.time, direction)
            simulation, note = _simulation(saved, rules, direction)
            simulation._settings = _settings(rules, saved, rest, path)
            keeper, plan = taken_up(simulation, writer, saved, earlier, rest)
            if note:
                keeper.notes.append(note)
                warnings.warn(note, AccuracyWarning, stacklevel=2)
            try:
                return keeper.run(plan, given.get("progress"), depth=2)
            finally:
                simulation._saved = Bookmark(path, path.absolute(), keeper.mark)


def _rest(saved: Saved, earlier: Plan, given: Settings) -> Settings:
    """The end and the frames that are asked for."""
    if "times" in given and earlier.times is not None and np.array_equal(given["times"], earlier.times):  # type: ignore[arg-type]
        given = given | Settings(times=None)
    return merged(saved.rest_of(earlier), given)


def _settings(rules: Rules, saved: Saved, rest: Plan, path: Path) -> Settings:
    """For the simulation that an error carries."""
    own = Settings(gravity=rules.gravity, walls=rules.walls, threads=rules.threads, every=rest.every, save=path)
    own |= Settings(until=rest.until) if math.isfinite(rest.until) else Settings()
    return merged(standing(rules, own | method_settings(rules), saved.final), Settings())


def _simulation(saved: Saved, rules: Rules, direction: float) -> tuple[Simulation, str | None]:
    """As it was. If its memory is another version's, it starts afresh from the visible state, with a note of that."""
    simulation, log, writer = object.__new__(Simulation), saved.log(), saved.state["periapse"]
    simulation._log, simulation._editing = log, False
    if writer == version():
        record = saved.reader.read(lambda view: view.record("restart"))
        if parts := restored(record, saved.start, rules, log):
            simulation._leg, simulation._audit = parts
            return simulation, None
    simulation._leg = leg = Leg(saved.final.copy(), rules, log)
    leg.stepper.direction = direction
    simulation._audit = Audit(leg)
    simulation._audit._steps = saved.report.steps
    error = "" if saved.report.energy_error is None else f", when the energy error was {saved.report.energy_error:.1e}"
    return simulation, (
        f"The method restarted from the positions and velocities at t = {saved.final.time:.12g}, because another "
        f"build of periapse ({writer}) saved its memory. So the run is not the same to the last bit as an unbroken "
        f"one, and the report's errors count from then{error}."
    )
