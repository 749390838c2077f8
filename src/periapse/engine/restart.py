"""A simulation's memory as a record, and back. Unlike the rest of a saved run, only the same version understands it."""

import functools
from importlib import metadata
from typing import Any

import numpy as np

from periapse.engine.advice import Hint
from periapse.engine.audit import Audit
from periapse.engine.books import Errors
from periapse.engine.leg import Leg
from periapse.engine.log import Log
from periapse.engine.settings import Rules
from periapse.formats.store.records import Tree
from periapse.formats.store.systems import recorded_system, system_record
from periapse.model.system import System


@functools.cache
def version() -> str:
    return metadata.version("periapse")


def _audit_record(audit: Audit) -> Tree:
    return vars(audit) | {"_errors": audit._errors._asdict(), "_warned": sorted(audit._warned)}


def restart_record(leg: Leg, audit: Audit, start: System) -> Tree:
    template = leg.template()
    own = None if template is start else system_record(template)
    # A leg that has not begun is all in its template.
    memory = leg.save() if leg.steps or leg.stepper.h or leg.stepper.continues or leg.loop.spent else None
    return {"template": own, "direction": leg.stepper.direction, "leg": memory, "audit": _audit_record(audit)}


def _fits(saved: Any, fresh: Any) -> bool:
    """Whether it has the same parts. Kernels check no bounds, so each array must have the size that they expect."""
    if isinstance(fresh, dict):
        return (
            isinstance(saved, dict) and saved.keys() == fresh.keys() and all(_fits(saved[k], fresh[k]) for k in fresh)
        )
    if isinstance(fresh, list | tuple):
        return isinstance(saved, list) and len(saved) == len(fresh) and all(map(_fits, saved, fresh))
    if isinstance(fresh, np.ndarray) and fresh.ndim:
        is_table = fresh.dtype.names is not None  # Those have any number of rows.
        alike = isinstance(saved, np.ndarray) and saved.dtype == fresh.dtype
        return alike and saved.shape[is_table:] == fresh.shape[is_table:]
    return fresh is None or (np.ndim(saved) == 0 and saved is not None)


def restored(record: Tree, start: System, rules: Rules, log: Log) -> tuple[Leg, Audit] | None:
    """None if the record is not laid out as this program's own would be."""
    if record.keys() != {"template", "direction", "leg", "audit"}:
        return None
    leg = Leg(recorded_system(record["template"]) if record["template"] else start, rules, log)
    audit, kept = Audit(leg), record["audit"]
    if kept.keys() != vars(audit).keys() or (record["leg"] and not _fits(record["leg"], leg.save())):
        return None
    leg.stepper.direction = record["direction"]
    if record["leg"]:
        leg.restore(record["leg"])
    vars(audit).update({name: tuple(value) if isinstance(value, list) else value for name, value in kept.items()})
    audit._errors, audit._warned = Errors(**kept["_errors"]), frozenset(kept["_warned"])
    audit.hint = Hint(*kept["hint"]) if kept["hint"] else None
    return leg, audit
