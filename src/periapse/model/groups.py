"""Named groups of bodies. A group is a range, and "outer/inner" names one that lies inside another.

One range is enough because a group starts as a whole system, and bodies are only ever added at the end.
"""

import itertools
import re
from collections.abc import Sequence

from periapse.model.errors import InputError

Groups = dict[str, range]


def _outermost(groups: Groups) -> list[str]:
    return [name for name in groups if "/" not in name]


def inside(groups: Groups, name: str) -> Groups:
    """The groups within one, without its name before theirs."""
    return {path.removeprefix(f"{name}/"): span for path, span in groups.items() if path.startswith(f"{name}/")}


def wrapped(groups: Groups, name: str, whole: range) -> Groups:
    """One group around the others. It replaces any that spans the whole already."""
    if not isinstance(name, str) or not name or "/" in name:
        raise InputError(f'A group\'s name is {name!r}. Give text without "/", which marks a group inside another.')
    for outer in _outermost(groups):
        if groups[outer] == whole:
            return wrapped(inside(groups, outer), name, whole)
    return {name: whole} | {f"{name}/{path}": span for path, span in groups.items()}


def joined(first: Groups, second: Groups) -> Groups:
    """Both sets. An outermost name of the second that the first has too gets the lowest free number."""
    both = dict(first)
    for outer in _outermost(second):
        name = outer
        if name in first:
            stem = re.sub(r" \d+$", "", name)
            numbered = (f"{stem if stem in first else outer} {k}" for k in itertools.count(2))
            name = next(free for free in numbered if free not in both and free not in second)
        both |= {name: second[outer]} | {f"{name}/{path}": span for path, span in inside(second, outer).items()}
    return both


def from_paths(paths: Sequence[str | None]) -> Groups:
    """From each body's innermost group."""
    groups: Groups = {}
    start = 0
    for path, members in itertools.groupby(paths):
        stop = start + sum(1 for _ in members)
        if path is not None and not (isinstance(path, str) and all(path.split("/"))):
            raise InputError(f'A group\'s name is {path!r}. Give text such as "A", or "A/disc" for one inside it.')
        for name in itertools.accumulate(path.split("/") if path else (), "{}/{}".format):
            if name in groups and groups[name].stop != start:
                raise InputError(f'Other bodies come between those of the group "{name}". List a group together.')
            groups[name] = range(groups[name].start if name in groups else start, stop)
        start = stop
    return groups


def moved(groups: Groups, by: int) -> Groups:
    return {name: range(span.start + by, span.stop + by) for name, span in groups.items()}
