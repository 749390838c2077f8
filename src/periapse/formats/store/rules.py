"""Methods, forces, contacts and events as records, as they are once they know their bodies by id.

Only the classes listed here are ever built from a file. Anything else is code, of which a file keeps only the name.
"""

import dataclasses
from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np

from periapse import methods
from periapse.contacts.rules import Box
from periapse.events import When
from periapse.forces import Custom
from periapse.formats.store.records import Tree
from periapse.formats.toml.schema import KINDS
from periapse.methods.paced import PacedLeapfrog
from periapse.methods.wisdom_holman import SelfPaced
from periapse.model.errors import InputError

_CLASSES: dict[str, Any] = {
    **{kind: cls for kinds in KINDS.values() for kind, cls in kinds.items()},
    **methods.BY_NAME,
    "paced leapfrog": PacedLeapfrog,
    "paced wisdom-holman": SelfPaced,
    "box": Box,
    "custom": Custom,
    "when": When,
}
"""Files hold these names, and the names of the classes' fields, so later versions must go on reading them."""
_KIND_OF = {cls: kind for kind, cls in _CLASSES.items()}
_CACHES = ("_code",)


@dataclasses.dataclass(frozen=True)
class Absent:
    """What stands for a function, or an object of a user's class, in a run that is read from a file."""

    name: str
    has_potential: bool = False

    def __call__(self, *_: Any) -> NoReturn:
        raise InputError(f'This needs "{self.name}", which is Python code, and a saved run holds none. Give it again.')


def _fields(rule: Any) -> dict[str, str]:
    """The name in a file of each, and its own."""
    return {field.name.lstrip("_"): field.name for field in dataclasses.fields(rule) if field.name not in _CACHES}


def rule_record(rule: Any) -> Any:
    if rule is None or isinstance(rule, str | int | float | np.generic | np.ndarray):
        return rule
    if isinstance(rule, list | tuple):
        return [rule_record(item) for item in rule]
    if isinstance(rule, Mapping):
        return {"ids": np.array(list(rule), np.int64), "values": np.array(list(rule.values()), float)}
    if type(rule) in _KIND_OF:
        fields = {key: rule_record(getattr(rule, name)) for key, name in _fields(rule).items()}
        return {"kind": _KIND_OF[type(rule)]} | fields
    name = rule.name if isinstance(rule, Absent) else getattr(rule, "__name__", type(rule).__name__)
    return {"python": name, "has_potential": bool(getattr(rule, "has_potential", False))}


def recorded_rule(record: Any) -> Any:
    if isinstance(record, list):
        return tuple(map(recorded_rule, record))
    if not isinstance(record, dict):
        return record
    if "python" in record:
        return Absent(record["python"], record["has_potential"])
    if "kind" not in record:
        return dict(zip(record["ids"].tolist(), record["values"].tolist(), strict=True))
    return _built(record)


def _built(record: Tree) -> Any:
    """A field that the record lacks is newer than the file, and takes its default."""
    kind = _CLASSES.get(record["kind"])
    if kind is None or record.keys() - {"kind", *_fields(kind)}:
        raise InputError(f'The run was saved with a "{record["kind"]}" of a later periapse. Upgrade periapse.')
    return kind(**{name: recorded_rule(record[key]) for key, name in _fields(kind).items() if key in record})


def absent_in(rule: Any) -> dict[str, Absent]:
    """By field, or under "" if that is all of it."""
    if isinstance(rule, Absent):
        return {"": rule}
    fields = vars(rule) if dataclasses.is_dataclass(rule) else {}
    return {name: value for name, value in fields.items() if isinstance(value, Absent)}
