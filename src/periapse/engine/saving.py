"""Beginning a saved run, and going on with one."""

from __future__ import annotations

import math
from contextlib import closing

import numpy as np

from periapse.engine.keeper import Keeper, rules_record
from periapse.engine.recorder import Plan
from periapse.engine.run import Run
from periapse.engine.shelf import EVENT, earlier_names
from periapse.engine.simulation import Bookmark, Simulation
from periapse.engine.spool import Spool
from periapse.engine.stored import Saved, as_path, plan_record, with_plan
from periapse.formats.store.claim import Claim
from periapse.formats.store.reader import Reader
from periapse.formats.store.systems import system_record
from periapse.formats.store.writer import Writer
from periapse.model import checks
from periapse.model.checks import Array
from periapse.model.errors import InputError
from periapse.model.scenario import Settings


def saved_run(simulation: Simulation, plan: Plan, settings: Settings, *, own: bool, move: bool) -> Run:
    """`own` says that the file is the simulation's own setting, which all its moves add to.

    A `move` is an `advance` or a `step`, which may end before the last of the listed times.
    """
    path, overwrite = as_path("save", settings["save"]), checks.flag("overwrite", settings.get("overwrite", False))
    known = simulation._saved if own and simulation._saved and simulation._saved.given == path else None
    given, place = path, known.place if known else path.absolute()
    path = given if given.absolute() == place else place  # The program may have changed its folder.
    with closing(Claim(path, new=not known, overwrite=overwrite)) as claim, closing(Writer(claim)) as writer:
        if not known:
            keeper = _begun(simulation, writer, plan, _clipped(plan) if move else plan)
        elif known.mark == (writer.commit_id, simulation.time, simulation.steps):
            keeper, plan = taken_up(simulation, writer, *with_plan(Reader(path)), plan)
        else:
            raise InputError(
                f"{path} cannot take more of this simulation: one of the two has been changed since it was saved. "
                'Go on in a new file, with edit(save="other.h5") or run(save="other.h5").'
            )
        try:
            return keeper.run(plan, settings.get("progress"), depth=4)
        finally:
            if own and keeper.mark:
                simulation._saved = Bookmark(given, place, keeper.mark)


def _clipped(plan: Plan) -> Plan:
    """Without the listed times beyond its end."""
    direction = math.copysign(1, plan.until - plan.start)
    return plan if plan.times is None else plan._replace(times=plan.times[(plan.until - plan.times) * direction >= 0])


def _with_later_times(past: Array, asked: Array, now: float, direction: float) -> Array:
    new = asked[~np.isin(asked, past)]
    if len(behind := new[(new - now) * direction < 0]):
        raise InputError(f"times has {behind[0]:g}, which the run has passed: it is at t = {now:.12g}. Leave it out.")
    return np.concatenate([past, new])


def _begun(simulation: Simulation, writer: Writer, plan: Plan, within: Plan) -> Keeper:
    spool = Spool(lambda: simulation._leg, within)
    simulation._aim(plan.until, plan.steps)
    start, rules = spool.start, simulation._leg.rules
    settings = {
        "rules": rules_record(rules),
        "low_parts": rules.method.keeps_low_parts,
        "earlier_names": earlier_names(simulation._log.pages()),
    }
    writer.label(G=start.G, units=str(start.units or "none"))
    spool.begin(writer)
    writer.add_series("events", (), EVENT)
    for name, record in {"start": system_record(start), "settings": settings, "plan": plan_record(plan)}.items():
        writer.record(name, record)
    return Keeper(simulation, spool, settings)


def taken_up(simulation: Simulation, writer: Writer, saved: Saved, earlier: Plan, rest: Plan) -> tuple[Keeper, Plan]:
    """For a simulation that stands where its file does. The plan that it returns is for the run from its start."""
    path, now, recorder = writer.claim.path, simulation.time, saved.state["recorder"]
    direction = math.copysign(1, (now - earlier.start) or (rest.until - now))
    if (rest.until - now) * direction < 0:
        raise InputError(
            f"{path} has reached t = {now:.12g} already, and cannot go back to {rest.until:.12g}. Give an end beyond "
            "that, or start a new run from periapse.open_run(path).final."
        )
    listed = earlier.times is not None
    if (rest.every is not None and rest.every != earlier.every) or (rest.times is not None and not listed):
        kept = "listed times" if listed else f"every={earlier.every!r}" if earlier.every else "the default frames"
        raise InputError(f"{path} was saved with {kept}, and keeps to that. Leave out `every` and `times`.")
    plan = earlier._replace(until=rest.until, steps=rest.steps)
    if rest.steps < math.inf:
        plan = plan._replace(steps=rest.steps + saved.report.steps)
    if earlier.times is not None and rest.times is not None:
        plan = plan._replace(times=_with_later_times(earlier.times[: recorder["taken"]], rest.times, now, direction))
    spool = Spool(lambda: simulation._leg, _clipped(plan), saved.start)
    simulation._aim(rest.until, rest.steps)
    simulation._log.shelve(saved.shelf)  # A pickled log has taken the file's events back in.
    # A short sitting leaves the run its own end.
    short = (
        0 < (earlier.until - now) * direction < math.inf and not 0 < (rest.until - earlier.until) * direction < math.inf
    )
    spool.take_up(writer, recorder, same_end=short or rest.until == earlier.until, time=now)
    writer.record("plan", plan_record(plan._replace(until=earlier.until, steps=math.inf) if short else plan))
    return Keeper(simulation, spool, saved.settings, saved, earlier.until if short else None), plan
