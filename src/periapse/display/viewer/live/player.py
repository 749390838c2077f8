"""The controls of a live world: what each message does, and what the page must then be told."""

import math
import time
from collections.abc import Iterator
from functools import partial

from periapse import scenes
from periapse.contacts.rules import Merge
from periapse.display.viewer import messages
from periapse.display.viewer.live import edits, telling
from periapse.display.viewer.live.pace import LONGEST_STEP, Pace
from periapse.display.viewer.live.world import World
from periapse.display.viewer.packets import explained, notice, pack
from periapse.engine.load import load
from periapse.model import checks
from periapse.model.errors import InputError
from periapse.model.scenario import Scenario, Settings
from periapse.model.system import System


def _empty_canvas() -> Scenario:
    return Scenario(System(dim=2, softening=0.005), Settings(collisions=Merge()), title="Empty canvas")


class Player:
    def __init__(self, source: Scenario | None) -> None:
        self._first = source or _empty_canvas()
        self._gallery = source is None
        self._world: World | None = None
        self._former: World | None = None
        """The one before a restart or a change of scene, which an undo brings back."""
        self._pace, self.watch = Pace(), messages.Watch()
        self._aim: messages.NewBody | None = None
        self._error: str | None = None
        self._playing, self._single_steps = True, 0
        self._failed = False
        """It was an error that paused it, so a restart plays again."""
        self.sought: float | None = None
        """A place on the timeline that it is on its way to."""
        self.sought_at = 0.0
        self.behind = False
        self.stale = self.unmeasured = self.asked_anew = self.moved_on = True
        """Whether the page lacks a frame, a measurement, or a path for a new question or a later moment."""
        self._new_stage = self._new_status = True
        self._heard = 0

    @property
    def world(self) -> World:
        if self._world is None:
            self._world = World(self._first)
        return self._world

    @property
    def ready(self) -> bool:
        return self._world is not None

    @property
    def moving(self) -> bool:
        return self._runs or self._single_steps > 0 or self.sought is not None or self.world.twin_lags

    @property
    def _runs(self) -> bool:
        return self._playing and len(self.world.simulation) > 0

    @property
    def subject(self) -> int | messages.NewBody | None:
        """Whose path to show."""
        return self._aim or self.watch.selected

    def meet_page(self) -> None:
        self._new_stage, self.watch, self._aim, self._heard = True, messages.Watch(), None, 0
        if self._world:
            self._changed()

    def obey(self, message: messages.Message) -> None:
        self.stale = self._new_status = True  # Also if it is refused, so that the controls spring back.
        self._heard = max(self._heard, message.serial)
        match message:
            case messages.Watch():
                self.watch, self.asked_anew = message, True
            case messages.Aim():
                self._aim, self.asked_anew = message.body, True
            case messages.Speed():
                self._pace.factor = message.factor
                self._keep_pace()
            case messages.Switch(type="play"):
                self._playing, self._failed, self._error = message.on, False, None if message.on else self._error
                self._keep_pace()
            case messages.Switch(type="twin"):
                self.world.switch_twin(on=message.on)
                self.unmeasured = True
            case messages.Plain(type="step"):
                self._playing, self._single_steps = False, min(self._single_steps + 1, 4)
            case messages.Seek():
                self._seek(message.clock)
            case _:
                self._change(message)
                self._error, self.sought = None, None
                self._changed()

    def _change(self, message: messages.Message) -> None:
        match message:
            case messages.Open(scene=None):
                self._open(_empty_canvas())
            case messages.Open(scene=str(name)):
                if name not in scenes.BY_NAME:
                    raise checks.unknown("scene", name, scenes.BY_NAME)
                self._open(load(name))
            case messages.Plain(type="restart"):
                self._restart()
            case messages.Plain(type="undo") if self._former and not self.world.timeline.can_undo:
                self._new_stage = self._former.source is not self.world.source
                self._former.jumps = self.world.jumps + 1
                self._world, self._former = self._former, None
            case messages.Plain(type="undo"):
                self.world.undo()
            case messages.Change():
                self._edit(self.world, message)
                self._aim = None
            case _:
                raise InputError("That is a message for a replay, and this is live.")

    def _edit(self, world: World, change: messages.Change) -> None:
        apply = partial(edits.apply, change, stage=world.stage, first_collisions=world.first_collisions)
        world.edit(apply, continues=change.continues)

    def _replace(self, world: World) -> None:
        """One that nobody has edited is not worth losing one that somebody has."""
        if not (self._former and self._former.timeline.can_undo) or self.world.timeline.can_undo:
            self._former = self._world
        self._world = world

    def _open(self, scenario: Scenario) -> None:
        self._replace(World(scenario))
        self._pace, self.watch, self._aim = Pace(), messages.Watch(), None
        self._new_stage, self._playing, self._gallery = True, True, False

    def _restart(self) -> None:
        """With the present settings."""
        old = self.world
        new = old.restarted()
        ours, theirs = edits.panel(old.simulation), edits.panel(new.simulation)
        changed = {name: value for name, value in ours.items() if value != theirs[name]}
        if changed.keys() & {"method", "dt"}:
            changed |= {"method": ours["method"], "dt": ours["dt"]}
        if changed:
            self._edit(new, messages.Set(**changed, continues=True))
        new.switch_twin(on=old.has_twin)

        self._playing, self._failed = self._playing or self._failed, False
        self._replace(new)

    def _seek(self, clock: float) -> None:
        timeline = self.world.timeline
        self.sought = min(max(self.world.place_of(clock), timeline.first), timeline.last)
        self.sought_at, self.behind, self._error, self._pace.steps = time.perf_counter(), True, None, 1
        self.world.rewind(self.sought, self.watch.trail)

    def _changed(self) -> None:
        self.stale = self.unmeasured = self.asked_anew = self._new_status = True
        self._pace.steps, self._single_steps = 1, 0
        for actor in filter(None, (self.world.main, self.world.twin)):
            actor.cast = None
        self._keep_pace()

    def _keep_pace(self) -> None:
        self._pace.restart(self.world.clock, self.world.simulation.steps)

    def fail(self, error: str) -> None:
        self._error, self._playing, self._single_steps, self.sought = error, False, 0, None
        self.stale = self._new_status = self._failed = True
        self.unmeasured = self.behind = False

    def move(self) -> None:
        """For about a hundredth of a second, or one step."""
        world, pace, steps = self.world, self._pace, self._pace.steps
        if self.sought is not None:
            goal = self.sought
        elif world.twin_lags:
            goal = world.place
        elif self._single_steps:
            steps, self._single_steps = 1, self._single_steps - 1
            goal = world.place_of(world.clock + LONGEST_STEP) if world.simulation.rules.method.adaptive else math.inf
        else:
            goal = world.place_of(pace.goal(world.clock))
        began, before = time.perf_counter(), world.simulation.steps
        self.stale = self.unmeasured = self.moved_on = True
        world.go(goal, steps, self.watch.trail)
        arrived = world.place >= goal and not world.twin_lags
        self.behind = not arrived or (pace.factor is None and world.simulation.steps > before + 1)
        if steps == pace.steps:
            pace.learn(world.simulation.steps - before, time.perf_counter() - began, arrived=arrived)
        if self.sought is None:
            pace.note(world.clock, world.simulation.steps)
            if world.simulation.stopped:
                self._playing, self._new_status = False, True
        elif arrived:
            self.sought, self.asked_anew = None, True
            self._keep_pace()

    def measure(self) -> None:
        self.world.measure()
        self.unmeasured, self._new_status = False, True
        self.stale |= not self.moving

    def news(self) -> Iterator[bytes]:
        """What does not wait for the page to ask."""
        if self._new_stage:
            self._new_stage = False
            try:
                yield telling.stage(self.world, gallery=self._gallery)
            except Exception as error:
                yield pack("failure", text=explained(error))
                raise
            self._gallery = False
        if self._world and (failure := self._world.twin_failure):
            self._world.twin_failure, self._new_status = None, True
            yield notice(f"The twin could not go on. {explained(failure)}")

    def show(self) -> Iterator[bytes]:
        world, pace = self.world, self._pace
        new_status, self.stale, self._new_status = self._new_status, False, False
        if new_status:
            yield telling.status(
                world, heard=self._heard, error=self._error, can_undo=bool(world.timeline.can_undo or self._former)
            )
        reached = pace.reached if self._runs else None
        yield telling.frame(
            world,
            self.watch,
            playing=self._playing,
            factor=pace.factor,
            reached=reached,
            seeking=self.sought is not None,
        )
