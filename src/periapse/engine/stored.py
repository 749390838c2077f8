"""What a saved run holds: as a `Run`, as a scenario, and in words."""

import dataclasses
import functools
import math
import os
from pathlib import Path
from typing import Any, NoReturn, cast

import numpy as np

from periapse.engine.census import Census
from periapse.engine.lazy import lazy_array
from periapse.engine.log import Log
from periapse.engine.recorder import SERIES, Plan
from periapse.engine.report import Report
from periapse.engine.run import Run
from periapse.engine.settings import Rules, standing
from periapse.engine.shelf import EVENT, Shelf
from periapse.engine.steered import still_watching
from periapse.events import When
from periapse.forces.base import Force, Gravity
from periapse.formats.store.reader import Reader, View
from periapse.formats.store.records import Tree
from periapse.formats.store.rules import Absent, absent_in, recorded_rule
from periapse.formats.store.systems import recorded_system
from periapse.model.checks import Array
from periapse.model.errors import InputError
from periapse.model.quantities import TIME
from periapse.model.scenario import Scenario, Settings
from periapse.model.system import System
from periapse.model.units import suffix

RUNNING, FINISHED, INTERRUPTED, FAILED = "running", "finished", "interrupted", "failed"


def as_path(name: str, given: Any) -> Path:
    if os.name != "posix":
        raise InputError("Saved runs need the file calls of Linux or macOS. On Windows, run periapse under WSL.")
    if not isinstance(given, str | os.PathLike) or not os.fspath(given) or "\0" in str(given):
        raise InputError(f'{name} is {given!r}. Give the path of a file, such as "run.h5".')
    return Path(given).expanduser()


@dataclasses.dataclass(frozen=True)
class _Lacking(Gravity):
    """In place of a force, or a gravity, of a user's own class."""

    absent: Absent

    def term(self, *_: Any) -> NoReturn:
        self.absent()

    def work(self, *_: Any) -> int:
        return 0

    def potentials(self, *_: Any) -> NoReturn:
        self.absent()


@dataclasses.dataclass
class Saved:
    """One commit of a file, without its frames, its events and its method's memory."""

    reader: Reader
    start: System
    final: System
    report: Report
    settings: Tree
    state: Tree

    @classmethod
    def read(cls, reader: Reader, view: View) -> "Saved":
        start, final = (recorded_system(view.record(name)) for name in ("start", "final"))
        fields = view.record("report")
        report = Report(**{field.name: fields.get(field.name) for field in dataclasses.fields(Report)})  # type: ignore[arg-type]
        saved = cls(reader, start, final, report, view.record("settings"), view.record("state"))
        for name, shape in saved._shapes().items():
            view.check_series(name, shape)
        view.check_series("events", (saved.state["events"],), EVENT)
        return saved

    def _shapes(self) -> dict[str, tuple[int, ...]]:
        frames, low = self.state["frames"], self.settings["low_parts"]
        shapes = {name: (frames, *self.start.positions.shape) for name in SERIES if low or name != "positions_low"}
        return shapes | {"times": (frames,)}

    @functools.cached_property
    def rules(self) -> Rules:
        """As they stand now, with `Absent` for any code."""
        return Rules(**{name: recorded_rule(self.state["rules"].get(name)) for name in Rules._fields})

    @property
    def shelf(self) -> Shelf:
        return Shelf(
            self.reader, self.state["events"], self.state["events_crc32"], self.start, self.settings["earlier_names"]
        )

    def log(self) -> Log:
        return Log.restored(self.state["log"], self.shelf)

    def _series(self, name: str, shape: tuple[int, ...], *, lazy: bool) -> Array:
        reader, recorder, last = self.reader, self.state["recorder"], shape[0] - 1
        # A later resume takes the closing frame away, and may thin the others.
        closing: Any = reader.rows(name, last, last + 1) if recorder["closed"] else None

        def fetch(first: int, end: int) -> Array:
            stop = end if closing is None else min(end, last)
            rows: Array = reader.rows(name, first, stop, recorder["thinnings"])
            return rows if stop == end else np.concatenate([rows, closing])

        return lazy_array(shape, fetch) if lazy else fetch(0, shape[0])

    def run(self, forces: tuple[Force, ...] | None = None) -> Run:
        """`forces` are those of the simulation that has just written it, gravity first."""
        recorder, frames = self.state["recorder"], self.state["frames"]
        lazy = not recorder["may_thin"] or (self.state["status"] == FINISHED and forces is None)
        series = {name: self._series(name, shape, lazy=lazy) for name, shape in self._shapes().items()}
        times, x, x_low, v = (series.get(name, np.zeros((frames, 0))) for name in SERIES)
        lasted = np.minimum(recorder["removals"]["frame"], frames - recorder["closed"])
        census = Census(self.start, recorder["removals"], lasted, frames, lazy=lazy)
        if forces is None:
            every = (recorded_rule(self.state["gravity"]), *self.rules.forces)
            forces = tuple(_Lacking(one) if isinstance(one, Absent) else one for one in every if one.has_potential)
        run = Run(times, x, x_low, v, census, self.final, self.report, self.log(), forces, self.rules)
        run.file = self.reader.path
        return run

    def rest_of(self, plan: Plan) -> Settings:
        """The settings for what is left of a plan."""
        until = Settings(until=plan.until) if math.isfinite(plan.until) else Settings(steps=self.state["steps_left"])
        times = None if plan.times is None else plan.times[self.state["recorder"]["taken"] :]
        return until | Settings(every=plan.every, times=times)


def read_plan(view: View) -> Plan:
    plan = view.record("plan")
    until = math.copysign(math.inf, plan["direction"]) if plan["until"] is None else plan["until"]
    return Plan(plan["start"], until, plan["steps"] or math.inf, plan["every"], plan["times"])


def plan_record(plan: Plan) -> Tree:
    ends = {name: value if math.isfinite(value := getattr(plan, name)) else None for name in ("until", "steps")}
    return plan._asdict() | ends | {"direction": math.copysign(1, plan.until - plan.start)}


def method_settings(rules: Rules) -> Settings:
    """Those that give the same method. A step that was chosen for it is chosen anew."""
    method = rules.method
    tolerance = getattr(method, "tolerance", None)
    return Settings(method=method.name, dt=None if method.dt_reason else method.dt, tolerance=tolerance)


def open_run(path: str | os.PathLike[str]) -> Run:
    """A saved run as far as it has got, even if it is being written or was killed. Frames are read when asked for."""
    reader = Reader(as_path("path", path))
    return reader.read(lambda view: Saved.read(reader, view).run())


def with_plan(reader: Reader) -> tuple[Saved, Plan]:
    return reader.read(lambda view: (Saved.read(reader, view), read_plan(view)))


def saved_scenario(path: Path) -> Scenario:
    """The latest state, and the settings that go on from it. Python code among them raises an error if it is run."""
    saved, plan = with_plan(Reader(path))
    system, rules = saved.final, saved.rules
    for part in (rules.method, rules.gravity, *rules.forces):
        if isinstance(part, Absent):
            raise InputError(
                f'{path} was run with "{part.name}", which is Python code, and a saved run holds none. '
                "In Python, give that to periapse.resume, or start from periapse.open_run(path).final."
            )
    events = [When(event) if isinstance(event, Absent) else event for event in rules.events]
    settings = standing(rules, saved.rest_of(plan) | method_settings(rules), system) | Settings(
        gravity=rules.gravity,
        forces=[force.bound_to(system) for force in rules.forces if force.acts_in(system)] or None,
        walls=rules.walls,
        events=list(still_watching(tuple(events), system)) or None,
    )
    given = {name: value for name, value in settings.items() if value is not None}
    return Scenario(system, cast(Settings, given), title=path.name)


def code_in(rules: Rules) -> dict[str, list[str]]:
    """The names of the Python code that each setting needs, if it needs any."""
    parts = {name: getattr(rules, name) for name in ("method", "gravity", "forces", "collisions", "events")}
    found = {
        name: [code.name for one in (part if isinstance(part, tuple) else [part]) for code in absent_in(one).values()]
        for name, part in parts.items()
    }
    return {name: names for name, names in found.items() if names}


def describe(path: Path) -> dict[str, str]:
    saved, plan = with_plan(Reader(path))
    start, final, report, state = saved.start, saved.final, saved.report, saved.state
    unit, status = suffix(start.units, TIME), state["status"]
    end = f"t = {plan.until:.12g}{unit}" if math.isfinite(plan.until) else f"{state['steps_left']:,} more steps"
    unfinished = f"{'running, or killed' if status == RUNNING else status}; resume goes on to {end}"
    rows = {
        "status": status if status == FINISHED else unfinished,
        "error": state["error"] or "",
        "bodies": f"{len(start):,} in {start.dim}D" + f", {len(final):,} left" * (len(final) < len(start)),
        "units": str(start.units or "none"),
        "G": f"{start.G:.12g}",
        "time": f"{plan.start:.12g} to {final.time:.12g}{unit}",
        "frames": f"{state['frames']:,}",
        "method": report.method,
        "steps": f"{report.steps:,}",
        "events": ", ".join(f"{count:,} {kind}" for kind, count in report.events.items()),
        "energy error": "" if report.energy_error is None else f"{report.energy_error:.1e}",
        "needs code": ", ".join(name for names in code_in(saved.rules).values() for name in names),
        "written by": f"periapse {state['periapse']}, in format {saved.reader.version}",
    }
    return {name: text for name, text in rows.items() if text}
