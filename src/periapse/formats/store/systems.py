"""A system as a record, with the ids that its bodies have kept through removals."""

import numpy as np

from periapse.formats.store.records import Tree
from periapse.model import checks, columns
from periapse.model.roster import Roster
from periapse.model.system import System


def system_record(system: System) -> Tree:
    named = system.names_of()
    texts = np.array([name.encode(errors="surrogatepass") for name in named.values()], bytes)
    names = np.zeros(len(system), texts.dtype)
    names[system.ids.searchsorted(list(named))] = texts
    return {name: getattr(system, name) for name in ("G", "softening", "time", "ids", *columns.DIMENSIONS)} | {
        "units": str(system.units) if system.units else None,
        "names": names,
        "next_id": system._roster._next_id,
        "groups": [[name, ids.start, ids.stop] for name, ids in system._roster._groups.items()],
    }


def recorded_system(record: Tree) -> System:
    ids, names, (count, dim) = record["ids"], record["names"], record["positions"].shape
    empty = System(units=record["units"], softening=record["softening"], time=record["time"], dim=dim)
    empty.G = record["G"]
    arrays = {name: record[name] for name in columns.DIMENSIONS}
    for name, array in arrays.items():
        like = getattr(empty, name)
        if array.shape != (count, *like.shape[1:]) or array.dtype != like.dtype:
            raise ValueError(f"the {name} do not fit the bodies")
    if not ids.shape == names.shape == (count,) or (np.diff(ids, prepend=-1, append=record["next_id"]) <= 0).any():
        raise ValueError("the ids do not fit the bodies")
    roster = Roster()
    roster._ids, roster.count, roster._next_id = ids.astype(np.int64), count, checks.whole("ids", record["next_id"])
    roster._groups = {name: range(first, end) for name, first, end in record["groups"]}
    for row in np.flatnonzero(names != b"").tolist():
        roster.rename(row, names[row].decode(errors="surrogatepass"))
    return empty._with_bodies(roster, arrays)
