"""The packets that tell a page of a live world."""

from typing import Any

import numpy as np

from periapse import methods, scenes
from periapse.display.viewer import messages
from periapse.display.viewer.live import edits
from periapse.display.viewer.live.world import World
from periapse.display.viewer.packets import pack
from periapse.model.errors import InputError
from periapse.model.scenario import Scenario, Settings
from periapse.model.system import System

_FEATURED = ("sandbox", "galaxy-collision", "pythagorean", "rubble-pile")
MOST_DOWNLOADED = 1_000_000
"""Bodies. A file of more could not be read back."""


def stage(world: World, *, gallery: bool) -> bytes:
    return pack(
        "stage",
        title=world.source.title,
        **world.stage.fields(),
        live={
            "gallery": gallery,
            "scenes": [(name, scenes.summary(name)) for name in dict.fromkeys([*_FEATURED, *scenes.BY_NAME])],
            "methods": ["auto", *methods.BY_NAME],
            "presets": edits.presets(world.stage),
        },
    )


def frame(world: World, watch: messages.Watch, **transport: Any) -> bytes:
    system, twin = world.simulation.glance(), world.twin
    bodies = world.main.fields(system, watch.speeds)
    assert world.main.cast
    level = twin and twin.simulation.time == system.time
    return pack(
        "frame",
        clock=world.clock,
        first=world.clock_of(world.timeline.first),
        last=world.clock_of(world.timeline.last),
        jumps=world.jumps,
        focus=world.stage.focus(system.only(world.main.cast.sample)),
        bodies=bodies,
        twin=twin.fields(twin.simulation.glance(), False) if twin and level else None,
        watched=[_body(system, id) for id in {watch.selected, *watch.reference} if id is not None and id in system],
        **transport,
    )


def _body(system: System, id: int) -> dict[str, Any]:
    body = system[id]
    state = {name: getattr(body, name) for name in ("id", "name", "mass", "radius", "pinned")}
    return state | {"position": body.position.tolist(), "velocity": body.velocity.tolist()}


def status(world: World, *, heard: int, error: str | None, can_undo: bool) -> bytes:
    world.read_log()
    return pack(
        "status",
        settings=edits.panel(world.simulation),
        report=world.report,
        twin=world.has_twin,
        error=error,
        canUndo=can_undo,
        heard=heard,
        **world.history.fields(),
    )


def scenario(world: World) -> Scenario:
    """It runs on for as long as the source did."""
    now = world.simulation.scenario
    now.settings |= Settings(until=now.system.time + world.stage.span, steps=None, times=None, progress=None)
    now.settings = Settings(**{name: value for name, value in now.settings.items() if value is not None})  # type: ignore[typeddict-item]
    return now


def file(scenario: Scenario) -> bytes:
    from periapse.formats import toml

    if len(scenario.system) > MOST_DOWNLOADED:
        raise InputError(f"A scenario file holds at most {MOST_DOWNLOADED:,} bodies. In Python, use viewer.scenario.")
    content = np.frombuffer(toml.write(scenario).encode(), np.uint8)
    return pack("file", content=content, note=" ".join(toml.left_out(scenario)))
