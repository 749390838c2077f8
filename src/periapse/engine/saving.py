"""Beginning a saved run, and going on with one."""

from __future__ import annotations

import math
from contextlib import closing
from typing import TYPE_CHECKING

import numpy as np

from periapse.engine.keeper import Keeper, rules_record
from periapse.engine.recorder import Plan
from periapse.engine.run import Run
from periapse.engine.shelf import EVENT, earlier_names
from periapse.engine.spool import Spool
from periapse.engine.stored import Saved, as_path, plan_record, read_plan
from periapse.formats.store.claim import Claim
from periapse.formats.store.reader import Reader
from periapse.formats.store.systems import system_record
from periapse.formats.store.writer import Writer
from periapse.model import checks
from periapse.model.errors import InputError
from periapse.model.scenario import Settings

if TYPE_CHECKING:
    from periapse.engine.simulation import Simulation


def saved_run(simulation: Simulation, plan: Plan, settings: Settings, *, own: bool) -> Run:
    """`own` says that the file is the simulation's own setting, which all its moves add to."""
    path, overwrite = as_path("save", settings["save"]), checks.flag("overwrite", settings.get("overwrite", False))
    known = simulation._saved if own and simulation._saved and simulation._saved[0] == str(path) else None
    with closing(Claim(path, new=not known, overwrite=overwrite)) as claim, closing(Writer(claim)) as writer:
        if not known:
            keeper = _begun(simulation, writer, plan)
        elif known[1] == (writer.commit_id, simulation.time, simulation.steps):
            reader = Reader(path)
            saved, earlier = reader.read(lambda view: (Saved.read(reader, view), read_plan(view)))
            keeper, plan = taken_up(simulation, writer, saved, earlier, plan)
        else:
            raise InputError(
                f"{path} cannot take more of this simulation: one of the two has been changed since it was saved. "
                'Go on in a new file, with edit(save="other.h5") or run(save="other.h5").'
            )
        try:
            return keeper.run(plan, settings.get("progress"), depth=4)
        finally:
            if own and keeper.mark:
                simulation._saved = str(path), keeper.mark


def _begun(simulation: Simulation, writer: Writer, plan: Plan) -> Keeper:
    spool = Spool(lambda: simulation._leg, plan)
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
    within = plan
    if earlier.times is not None:
        past = earlier.times[: recorder["taken"]]
        if rest.times is not None and not np.array_equal(rest.times, earlier.times[len(past) :]):
            plan = plan._replace(times=np.concatenate([past, rest.times[(rest.times - now) * direction > 0]]))
        times = np.asarray(plan.times)
        within = plan._replace(times=times[(rest.until - times) * direction >= 0])
    spool = Spool(lambda: simulation._leg, within, saved.start)
    simulation._aim(rest.until, rest.steps)
    spool.take_up(writer, recorder, same_end=rest.until == earlier.until, time=now)
    writer.record("plan", plan_record(plan))
    return Keeper(simulation, spool, saved.settings, saved), plan
