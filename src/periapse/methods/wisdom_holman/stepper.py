"""The map and gauss in turn, as one stepper.

A step is the map's if it can be trusted at both ends, and otherwise gauss's. The engine sees each of gauss's own steps
as a piece of that step, so contacts and events are as sharp as they are under gauss alone. No contact can happen in a
step of the map.
"""

from typing import Self

from periapse.compute.jit import Kernel, call, inline, kernel
from periapse.compute.lanes import fma
from periapse.compute.spans import copy, piece
from periapse.compute.status import BRIEF, INTERRUPTED, OK
from periapse.compute.structs import struct
from periapse.compute.threads import spread
from periapse.forces.step import State
from periapse.methods.base import pass_step
from periapse.methods.gauss import GaussStepper
from periapse.methods.wisdom_holman.extras import AROUND
from periapse.methods.wisdom_holman.handover import effort_of_step, pace, rates, start_afresh
from periapse.methods.wisdom_holman.phases import HANDOVERS
from periapse.methods.wisdom_holman.tiles import Tiles, phase_of

_GRAIN = 2.0**-32
"""Of a step: the shortest piece."""


@struct
class HybridStepper(GaussStepper):
    solve_by_gauss: Kernel
    peek_by_gauss: Kernel
    arrange: Kernel
    enter: Kernel
    advance: Kernel
    reveal: Kernel
    reveal_row: Kernel
    sketch: Kernel
    tiles: Tiles
    """Not set if no body has mass."""
    alone: GaussStepper
    """If set, it takes the massive bodies through a handover by themselves, so that test particles change no bit."""
    dt: float
    effort: int
    """Of a step of the map."""
    batch: int
    """The most steps in a leap. It changes only the speed."""

    ticks: int
    """Whole steps so far."""
    mapped: int
    """The state at the step's start is in the tiles, and `now` is at best a sketch."""
    by_map: int
    """The step that is solved or under way is the map's."""
    pieces: float
    """The tiles' greatest, for that step."""
    begun: float
    """The fraction of it that lies before the present piece, which is the fraction `share`."""
    share: float
    handovers: int
    """Whole steps that gauss has taken."""
    particle_handovers: int
    """Steps of single particles, but for those that the tiles have counted."""

    @property
    def latest_dt(self) -> float:
        return self.dt

    def follow(self, earlier: Self) -> None:
        super().follow(earlier)
        self.handovers, self.particle_handovers = earlier.handed_over(inside=earlier.h > 0)

    def handed_over(self, *, inside: bool) -> tuple[int, int]:
        in_tiles = 0
        if self.mapped or (inside and self.by_map):
            tiles, at_end = self.tiles, self.by_map and (inside or self.midway)
            in_tiles = int(tiles.phases.reshape(2, tiles.count, -1)[tiles.present ^ at_end, :, HANDOVERS].sum())
        return self.handovers + ((inside or self.midway) and not self.by_map), self.particle_handovers + in_tiles

    def unveil(self, true: State) -> None:
        self.particle_handovers = self.handed_over(inside=False)[1]
        self.now.numbers[:], self.mapped = true.numbers, False
        self.series[:], self.next_h = 0.0, 0.0

    def restart_fields(self) -> tuple[str, ...]:
        place = "ticks", "mapped", "by_map", "pieces", "begun", "share", "grain", "midway"
        tiles = "tiles.phases", "tiles.present", "tiles.chain.rows", "tiles.chain.numbers"
        alone = "alone.now.numbers", "alone.series", "alone.unit", "alone.next_h"
        optional = (*tiles * ("tiles" in self.__dict__), *alone * ("alone" in self.__dict__))
        return *super().restart_fields(), *place, "handovers", "particle_handovers", *optional


@inline
def _ready(stepper: HybridStepper) -> Tiles:
    tiles = stepper.tiles
    tiles.chain.h, tiles.start, tiles.tick = stepper.direction * stepper.dt, stepper.start, stepper.ticks
    return tiles


@inline
def _run(stepper: HybridStepper, task: Kernel) -> None:
    tiles = _ready(stepper)
    tiles.task = task
    spread(tiles)


@inline
def _least_done(tiles: Tiles) -> int:
    least = tiles.done[0]
    for k in range(tiles.count):
        least = min(tiles.done[k], least)
    return int(least)


@inline
def _look(stepper: HybridStepper, s: float, state: State) -> None:
    stepper.tiles.s, stepper.tiles.state = s, state
    copy(state.booked, stepper.now.booked)


@inline
def _advance(stepper: HybridStepper, most: int) -> int:
    """Put into the tiles' other half the phase after as many of these steps as all can take, and return how many."""
    tiles, status, uneven = stepper.tiles, stepper.status, True
    while uneven and most and status.code != INTERRUPTED:
        tiles.most, uneven = most, False
        _run(stepper, stepper.advance)
        most = _least_done(tiles)
        for k in range(tiles.count):
            uneven |= tiles.done[k] > most
            status.effort += tiles.efforts[k] + tiles.done[k] * stepper.effort // tiles.count
    if status.code != INTERRUPTED:  # The map looks ahead. Gauss will find out whether anything is wrong so soon.
        status.code = OK
    return 0 if status.code == INTERRUPTED else most


@inline
def _time_to(gauss: GaussStepper, ticks: int, dt: float) -> float:
    return float((ticks * dt - gauss.elapsed) + (fma(ticks, dt, -(ticks * dt)) - gauss.elapsed_low))


@inline
def _set_clock(gauss: GaussStepper, ticks: float, dt: float) -> None:
    gauss.elapsed, gauss.elapsed_low = ticks * dt, fma(ticks, dt, -(ticks * dt))


@inline
def _copy_massive(source: State, target: State, size: int) -> None:
    for old, new in ((source.x, target.x), (source.v, target.v)):
        copy(piece(new, 0, size), old)
    for old, new in ((source.x_low, target.x_low), (source.v_low, target.v_low)):
        copy(piece(new, 0, size), old)


@inline
def _enters(stepper: HybridStepper) -> bool:
    # The corrector looks back, and a force may have no meaning before the start.
    if not bool(stepper.tiles) or (bool(stepper.tiles.party.forces) and stepper.ticks < AROUND):
        return False
    call(stepper.arrange, (stepper.tiles.chain, stepper.now))
    stepper.tiles.state = stepper.now
    _run(stepper, stepper.enter)
    return _least_done(stepper.tiles) > 0


@inline
def _leave(stepper: HybridStepper) -> None:
    _look(stepper, 0.0, stepper.now)
    _run(stepper, stepper.reveal)
    if not stepper.status.code:
        for k in range(stepper.tiles.count):
            stepper.particle_handovers += phase_of(stepper.tiles, k, 0)[HANDOVERS]
        stepper.mapped = False
        start_afresh(stepper, stepper.dt)
        if stepper.alone:
            start_afresh(stepper.alone, stepper.dt)


@inline
def _next_share(stepper: HybridStepper) -> float:
    """Of the map's step, for a search to see each orbit of a test particle or, if it is close, each half radian."""
    quickest, share = stepper.pieces, 1.0
    if stepper.pieces and stepper.watched_closely:
        chain = stepper.tiles.chain
        for row in range(len(chain.all_gm), chain.count):
            quickest = max(2 * stepper.dt * rates(chain, stepper.now, row)[0], quickest)
    while share * quickest > 1.0 and share > _GRAIN:
        share /= 2
    return min(share, 1.0 - stepper.begun)


@inline
def _show_piece(stepper: HybridStepper) -> None:
    stepper.share = _next_share(stepper)
    if stepper.watched:
        _look(stepper, stepper.begun + stepper.share, stepper.end)
        _run(stepper, stepper.reveal if stepper.tiles.s < 1.0 or stepper.watched_closely else stepper.sketch)
    if not stepper.status.code:
        stepper.h = stepper.share * stepper.dt


@kernel
def solve(stepper: HybridStepper) -> None:
    status = stepper.status
    if not stepper.midway:
        stepper.by_map = (stepper.mapped or _enters(stepper)) and _advance(stepper, 1) == 1
        if status.code == INTERRUPTED:
            return
        status.code, stepper.pieces, stepper.grain = OK, 0.0, _GRAIN * stepper.dt * stepper.by_map
        for k in range(stepper.tiles.count if stepper.by_map and stepper.watched else 0):
            stepper.pieces = max(stepper.tiles.pieces[k], stepper.pieces)
        if stepper.mapped and not stepper.by_map:
            _leave(stepper)
        if stepper.alone and not stepper.by_map:
            _copy_massive(stepper.now, stepper.alone.now, len(stepper.alone.now.x))
    if stepper.by_map:
        _show_piece(stepper)
    elif not status.code:
        wish = stepper.next_h
        pace(stepper, _time_to(stepper, stepper.ticks + 1, stepper.dt))
        call(stepper.solve_by_gauss, (stepper,))
        if status.code:
            stepper.next_h = wish


@inline
def _bring_alone(stepper: HybridStepper) -> None:
    """Through the step that has just ended. If that fails or takes long, the massive bodies stay as they are."""
    alone, effort, left = stepper.alone, 0, stepper.dt
    alone.direction, alone.status.code = stepper.direction, OK
    _set_clock(alone, stepper.ticks, stepper.dt)
    while left > 0.0:
        pace(alone, left)
        call(alone.solve, (alone,))
        effort += effort_of_step(alone)
        if alone.status.code or effort > 10 * BRIEF:
            start_afresh(alone, 0.0)
            return
        arrived = alone.h == left
        pass_step(alone)
        left = 0.0 if arrived else _time_to(alone, stepper.ticks + 1, stepper.dt)
    _copy_massive(alone.now, stepper.now, len(alone.now.x))


@kernel
def move_on(stepper: HybridStepper) -> None:
    if stepper.by_map:
        stepper.begun, stepper.mapped = stepper.begun + stepper.share, True
        stepper.midway = stepper.begun < 1.0
        pass_step(stepper)
        if not stepper.midway:
            stepper.tiles.present, stepper.begun = 1 - stepper.tiles.present, 0.0
    else:
        arrived = stepper.h == _time_to(stepper, stepper.ticks + 1, stepper.dt)
        pass_step(stepper)
        stepper.midway = not arrived and _time_to(stepper, stepper.ticks + 1, stepper.dt) > 0.0
        stepper.handovers += not stepper.midway
        if stepper.alone and not stepper.midway:
            _bring_alone(stepper)
    if not stepper.midway:
        stepper.ticks += 1
        _set_clock(stepper, stepper.ticks, stepper.dt)


@kernel
def leap(stepper: HybridStepper, span: float, most: int) -> None:
    stepper.leapt, before = 0, stepper.status.effort
    most = int(min(span / stepper.dt * (1 - 2.0**-50), min(most, stepper.batch)))
    if stepper.mapped and most:
        stepper.leapt = _advance(stepper, most)
    if stepper.leapt:
        stepper.tiles.present, stepper.ticks = 1 - stepper.tiles.present, stepper.ticks + stepper.leapt
        _set_clock(stepper, stepper.ticks, stepper.dt)
        brief = BRIEF * stepper.leapt // (stepper.status.effort - before + 1)
        stepper.batch = max(1, min(2 * stepper.batch, brief))


@inline
def _fraction(stepper: HybridStepper, s: float) -> float:
    return stepper.begun + s / stepper.dt


@kernel
def peek(stepper: HybridStepper, s: float) -> None:
    if stepper.mapped if s == 0.0 else stepper.by_map:
        _look(stepper, _fraction(stepper, s), stepper.seen)
        _run(stepper, stepper.reveal)
    elif 0.0 < s < stepper.h:
        call(stepper.peek_by_gauss, (stepper, s))
    else:
        copy(stepper.seen.numbers, stepper.end.numbers if s else stepper.now.numbers)


@kernel
def glimpse(stepper: HybridStepper, s: float, i: int, j: int) -> None:
    if not stepper.by_map:
        call(stepper.peek, (stepper, s))
        return
    _look(stepper, _fraction(stepper, s), stepper.seen)
    call(stepper.reveal_row, (_ready(stepper), max(i, j)))
    if len(stepper.tiles.chain.all_gm) <= min(i, j) < max(i, j):
        call(stepper.reveal_row, (stepper.tiles, min(i, j)))
