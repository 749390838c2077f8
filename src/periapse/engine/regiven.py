"""What `resume` is given: code takes its place among the saved rules, and the rest must agree with them."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from periapse.contacts.rules import asked_collisions, asked_walls
from periapse.engine.settings import Rules
from periapse.engine.stored import Saved, code_in
from periapse.events.base import Event
from periapse.forces.base import Force
from periapse.forces.choice import asked_gravity
from periapse.formats.store.rules import absent_in, recorded_rule, rule_record
from periapse.model import checks
from periapse.model.errors import InputError
from periapse.model.scenario import Settings


def _agree(ours: Any, theirs: Any) -> bool:
    """Of two records. Code may have another name now, and `ids` only lines up the rows for it."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        keys = ours.keys() & theirs.keys() - {"python"} - ({"ids"} if "function" in ours else set())
        return ours.get("kind") == theirs.get("kind") and bool(keys) and all(_agree(ours[k], theirs[k]) for k in keys)
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(_agree, ours, theirs))
    return bool(np.array_equal(ours, theirs))


def _filled(rule: Any, given: Any) -> Any:
    absent = absent_in(rule)
    if "" in absent:
        return given
    return dataclasses.replace(rule, **{name: getattr(given, name) for name in absent}) if absent else rule


def _method_agrees(rules: Rules, name: str, value: Any) -> bool:
    method = rules.method
    if name != "method":
        return bool(value == getattr(method, name, None))
    if isinstance(value, str):
        return value.lower() in ("auto", method.name) or f"in place of {value.lower()}," in rules.reason
    fields = vars(value).items() if getattr(value, "name", None) == method.name else [("name", "")]
    return all(given is None or given == getattr(method, field, None) for field, given in fields)


def completed(saved: Saved, given: Settings) -> Rules:
    """The saved rules, with their code."""
    path, rules, start, needed = saved.reader.path, saved.rules, saved.start, code_in(saved.rules)
    if lacking := {name: names for name, names in needed.items() if name not in given}:
        code = " and ".join(f'"{one}" in `{name}`' for name, names in lacking.items() for one in names)
        keywords = ", ".join(f"{name}=..." for name in lacking)
        raise InputError(
            f"{path} was run with {code}, which is Python code, and a file holds none. "
            f'Give it again as it was given then, in Python: periapse.resume("{path}", {keywords}).'
        )
    changes: dict[str, Any] = {}
    asked: dict[str, Callable[[Any], Any]] = {"gravity": asked_gravity, "walls": asked_walls}
    asked["collisions"] = lambda value: asked_collisions(value, start)
    for name, value in given.items():
        first, agrees = saved.settings["rules"].get(name), True
        if name == "threads":
            changes[name] = checks.whole(name, value, at_least=1)
        elif name in ("forces", "events"):
            listed = _listed(first, getattr(rules, name), value, start)
            changes[name], agrees = listed, listed is not None
        elif name in asked or name in needed:
            rule = asked[name](value) if name in asked else value
            agrees = _agree(first, rule_record(rule))
            changes[name] = agrees and _filled(getattr(rules, name), rule)
        elif name in ("method", "dt", "tolerance"):
            agrees = "method" in needed or _method_agrees(rules, name, value)
        if not agrees:
            raise InputError(
                f"`{name}` is not what {path} was run with, and a saved run keeps its rules. "
                f"{'Give it as it was' if name in needed else 'Leave it out'}, or to change it, start a new run from "
                "periapse.open_run(path).final."
            )
    return rules._replace(**changes)


def _listed(first: list[Any], present: tuple[Any, ...], given: Any, start: Any) -> tuple[Any, ...] | None:
    """The present forces or events with their code, if those given are all the first ones, or just those with code."""
    if not (isinstance(given, list | tuple) and all(isinstance(one, Force | Event) for one in given)):
        return None
    bound = [one.bound_to(start) for one in given]
    with_code = [place for place, record in enumerate(first) if absent_in(recorded_rule(record))]
    for places in (list(range(len(first))), with_code):
        if _agree([first[place] for place in places], rule_record(bound)):
            by_place = dict(zip(places, bound, strict=True))
            return tuple(_filled(rule, by_place.get(place)) for place, rule in enumerate(present))
    return None
