"""A finished run, as packets. The page plays them by itself, so that it can do so from a file too."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from periapse.display.viewer import messages
from periapse.display.viewer.cast import MOST_DRAWN, Cast
from periapse.display.viewer.packets import Send, explained, pack
from periapse.display.viewer.readings import summary
from periapse.display.viewer.stage import Stage
from periapse.engine.run import Run
from periapse.model.errors import InputError
from periapse.model.system import System

_CHUNK_BYTES = 2**21
_BYTES_A_BODY = 32
"""In a frame: its place, speed, radius and mass."""
_FEWEST_FRAMES = 60
"""A page that must be small leaves out bodies before it has fewer."""
_MOST_FRAMES = 2**20
"""The page is sent the time of each at the start."""
_MOST_SECONDS = 120.0
_MOST_MEASURED, _MOST_MEASURED_BODIES = 400, 2_000_000
"""Frames whose energy and focus are worked out, and bodies in all of those."""
_MOST_LOGGED = 2000


class Reel:
    def __init__(self, run: Run, title: str, error: Exception | None, most_bytes: int | None = None) -> None:
        if not len(run):
            raise InputError("The run kept no frames to view. Run it again without `times`, or with `every`.")
        frames, bodies = run.positions.shape[:2]
        first, most_bodies = run.frame(0), MOST_DRAWN
        if most_bytes:
            most_bodies = min(most_bodies, most_bytes // (_BYTES_A_BODY * min(frames, _FEWEST_FRAMES)))
        self._cast = cast = Cast(first, most_bodies)
        self._drawn = run.ids.searchsorted(cast.ids)
        a_frame = _BYTES_A_BODY * len(cast.ids) + 8
        self._run = run = run.thinned(max(2, most_bytes // a_frame) if most_bytes else _MOST_FRAMES)
        self._frames_a_chunk = max(1, _CHUNK_BYTES // a_frame)
        self._stage = Stage(first, run.walls, float(run.times[-1] - run.times[0]), _MOST_SECONDS)
        parts = [f"{len(run):,} of the {frames:,} frames"] * (len(run) < frames)
        parts += [f"{len(cast.ids):,} of the {bodies:,} bodies"] * (len(cast.ids) < len(first))
        self.note = f"It shows {' and '.join(parts)}." if parts else ""
        self._opening = pack(
            "stage",
            title=title,
            **self._stage.fields(),
            reel=self._contents(first) | {"error": explained(error) if error else None},
        )
        self._send: Send | None = None

    def _contents(self, first: System) -> dict[str, Any]:
        run, stage = self._run, self._stage
        measured = run.thinned(min(_MOST_MEASURED, max(12, _MOST_MEASURED_BODIES // (1 + len(first)))))
        watched = first.ids[self._cast.sample]
        focus = [
            stage.focus(frame.only(np.flatnonzero(np.isin(frame.ids, watched))))
            for frame in map(measured.frame, range(len(measured)))
        ]
        changes = measured.changes() if len(first) else {"energy": np.zeros(len(measured))}
        bounces = [record for record in run.events if record.kind == "collision"]
        others = [record for record in run.events if record.kind != "collision"]
        logged = [record for some in (bounces, others) for record in some[:: 1 + len(some) // _MOST_LOGGED]]
        return {
            "clocks": stage.clock(run.times),
            "framesInChunk": self._frames_a_chunk,
            "cast": stage.cast(self._cast, first),
            "names": list(first.names_of(self._cast.ids).items()),
            "focus": np.array(focus),
            "series": {
                "clocks": stage.clock(measured.times),
                "energy": changes.get("test particle", changes["energy"]),
                "count": np.isfinite(measured.masses).sum(axis=1, dtype=float),
            },
            "log": sorted(map(stage.entry, logged), key=lambda entry: entry["clock"]),
            "report": summary(run.report),
            "note": self.note,
        }

    @property
    def _chunks(self) -> int:
        return math.ceil(len(self._run) / self._frames_a_chunk)

    def _chunk(self, index: int) -> bytes:
        run, stage = self._run, self._stage
        frames = slice(index * self._frames_a_chunk, (index + 1) * self._frames_a_chunk)
        x, v, radii, masses = (
            each[frames][:, self._drawn] for each in (run.positions, run.velocities, run.radii, run.masses)
        )
        sizes = None
        if run.loses_bodies:
            sizes = np.stack([radii / stage.length, masses / stage.mass], axis=-1).astype(np.float32)
        return pack("chunk", index=index, positions=stage.places(x), velocities=stage.speeds(v), sizes=sizes)

    def packets(self) -> Iterator[bytes]:
        yield self._opening
        yield from map(self._chunk, range(self._chunks))

    def attach(self, send: Send | None) -> None:
        self._send = send
        if send:
            send(self._opening)

    def receive(self, message: messages.Message) -> None:
        if not (isinstance(message, messages.Chunk) and message.index < self._chunks):
            raise InputError(f"This is a replay, which can only be asked for one of its {self._chunks} chunks.")
        if self._send:
            self._send(self._chunk(message.index))

    def close(self) -> None:
        self._send = None
