"""Steps that gauss takes in place of the map, and a test particle's own."""

import math

from periapse.compute.jit import call, inline, kernel
from periapse.compute.lanes import axes, dot, sqrt, vector
from periapse.compute.masks import exceeds, lowest, where
from periapse.compute.moves import fetch, size_of
from periapse.compute.spans import Doubles, copy, piece, view
from periapse.compute.status import BRIEF, OK
from periapse.forces.step import State
from periapse.methods.base import pass_step
from periapse.methods.gauss import GaussStepper
from periapse.methods.wisdom_holman.corrector import REACH
from periapse.methods.wisdom_holman.phases import (
    BLOCK,
    BOOK,
    HANDOVERS,
    HELD,
    JUDGE,
    LANES,
    RELEASED,
    SLOTS,
    Chain,
    Party,
    V,
    X,
    between,
    particles_of,
    read,
    set_row,
    work_of,
    write,
)

_STRETCH = 1.2
"""A step of gauss may be this much longer than it would like, so that equal ones fill the map's."""


@inline
def start_afresh(gauss: GaussStepper, first_step: float) -> None:
    """With 0, it picks its first step."""
    for k in range(len(gauss.series)):
        gauss.series[k] = 0.0
    gauss.unit, gauss.next_h, gauss.h = 1.0, first_step, 0.0


@inline
def pace(gauss: GaussStepper, left: float) -> None:
    """Make its steps end after just this much time."""
    gauss.longest = left
    if gauss.next_h:
        gauss.longest = gauss.next_h = left / max(math.ceil(min(left / (_STRETCH * gauss.next_h), 1e15)), 1)


@inline
def effort_of_step(gauss: GaussStepper) -> int:
    return 1000 + 50 * len(gauss.weight) ** 2


@inline
def _may_touch(chain: Chain, gauss: GaussStepper, h: float) -> bool:
    """The last row and any other, within half of h."""
    now, dim, last = gauss.now, chain.dim, len(gauss.weight) - 1
    for j in range(last):
        d, u = between(now.x, now.x_low, last, j, dim), between(now.v, now.v_low, last, j, dim)
        touch = chain.all_radii[j] + chain.particle_radius
        if touch and size_of(d) - 0.6 * h * size_of(u) < 1.1 * touch:
            return True
    return False


@inline
def rates(chain: Chain, state: State, row: int) -> tuple[float, float]:
    """Of a test particle: how quickly it passes any body, and its mean motion about the one whose tide is greatest."""
    dim, quickest2, greatest, motion = chain.dim, 0.0, 0.0, 0.0
    for j in range(len(chain.all_gm)):
        r, u = size_of(between(state.x, state.x_low, row, j, dim)), between(state.v, state.v_low, row, j, dim)
        gm = chain.all_gm[j]
        tide, quickest2 = gm / r**3, max(dot(u, u) / r**2, quickest2)
        if tide > greatest:
            greatest, motion = tide, sqrt(max(2 * gm / r - dot(u, u), 0.0)) ** 3 / gm
    return sqrt(max(quickest2, greatest)), motion


@kernel
def escort(party: Party, phase: Doubles, i: int, length: float) -> None:
    """Move test particle i of a true phase by gauss, with the massive bodies, which stay as they are in the phase.

    The party is blocked if the particle may touch a body, or takes so long that Ctrl-C would have to wait.
    """
    chain, gauss, particles = party.chain, party.gauss, particles_of(party.chain, phase)
    now, dim, star, last = gauss.now, chain.dim, chain.star, len(gauss.weight) - 1
    call(party.unload, (party, piece(phase, 0, chain.size), now, 0.0, 0.0))
    origin = fetch(now.x, star, dim), fetch(now.v, star, dim)
    x, v = read(particles, LANES, i, X) + fetch(now.x_low, star, dim), read(particles, LANES, i, V)
    set_row(now, dim, last, origin, x, v + fetch(now.v_low, star, dim), axes(read(particles, LANES, i, BOOK))[0])
    quickest, motion = rates(chain, now, last)
    party.pieces = max(2 * motion * length, party.pieces, 1.0)
    start_afresh(gauss, min(0.5 / quickest, length))
    gauss.status.code, gauss.direction, gauss.elapsed, gauss.elapsed_low = OK, math.copysign(1.0, chain.h), 0.0, 0.0
    left, effort = length, 0
    while left > 0.0 and not party.blocked:
        pace(gauss, left)
        call(gauss.solve, (gauss,))
        h, effort = gauss.h, effort + effort_of_step(gauss)
        party.blocked = gauss.status.code != OK or effort > BRIEF or _may_touch(chain, gauss, h)
        pass_step(gauss)
        party.blocked |= _may_touch(chain, gauss, h)
        left = 0.0 if h == left else (length - gauss.elapsed) - gauss.elapsed_low
    party.effort += effort
    write(particles, LANES, i, X, between(now.x, now.x_low, star, last, dim))
    write(particles, LANES, i, V, between(now.v, now.v_low, star, last, dim))
    write(particles, LANES, i, BOOK, vector(work_of(now, last), 0.0, 0.0))


@inline
def block_of(chain: Chain, phase: Doubles, b: int) -> Doubles:
    block: Doubles = piece(phase, chain.size + b * BLOCK, BLOCK)
    return block


@inline
def lanes_with(block: Doubles, standing: float) -> int:
    return int(exceeds(standing * axes(view(block, LANES, 3)[BOOK])[2], 0.0))


@inline
def mark(block: Doubles, lanes: int, standing: float) -> None:
    work, power, old = axes(view(block, LANES, 3)[BOOK])
    view(block, LANES, 3)[BOOK] = vector(work, power, where(lanes, standing, old))


@inline
def blend(target: Doubles, source: Doubles, lanes: int) -> None:
    new, old = view(source, LANES, 3), view(target, LANES, 3)
    for slot in range(SLOTS):
        old[slot] = where(lanes, new[slot], old[slot])


@inline
def isolate(chain: Chain, phase: Doubles, block: Doubles, target: Doubles) -> None:
    """Make a phase of another's planets and one block."""
    copy(target, piece(phase, 0, chain.size))
    copy(block_of(chain, target, 0), block)


@inline
def escort_lanes(party: Party, block: Doubles, phase: Doubles, lanes: int, length: float, known: bool) -> None:
    """Leave in `party.one` a block of the map's phase, with some of its lanes at their true state after a time.

    If the planets' true state is `known`, it is there already.
    """
    if known and not lanes & ~lanes_with(block, HELD):
        copy(block_of(party.chain, party.one, 0), block)
    else:
        isolate(party.chain, phase, block, party.one)
        call(party.sweep, (party, party.one, 0.0, 1.0))
    party.blocked = False
    while lanes and not party.blocked:
        call(party.escort, (party, party.one, lowest(lanes), length))
        lanes &= lanes - 1


@kernel
def hand_over(party: Party, source: Doubles, target: Doubles) -> None:
    """After the map has stepped from one phase to the other: redo the test particles that either end has flagged."""
    chain, one, other, h, known = party.chain, party.one, party.other, party.chain.h, False
    for b in range(len(particles_of(chain, target)) // BLOCK):
        party.handed[b] = party.flags[b] | lanes_with(block_of(chain, target, b), HELD)
    for b in range(len(particles_of(chain, target)) // BLOCK):
        lanes, moved = party.handed[b], block_of(chain, one, 0)
        if not lanes:
            continue
        escort_lanes(party, block_of(chain, source, b), source, lanes, abs(h), known)
        if party.blocked:
            return
        mark(moved, lanes, HELD)
        isolate(chain, target, moved, other)
        call(party.accelerate, (party, other, h, REACH * h * h, h / 2, JUDGE))
        free = lanes & ~party.flags[0]
        known = not free
        if free:
            copy(piece(one, 0, chain.size), target)
            call(party.sweep, (party, piece(one, 0, chain.size), 0.0, 1.0))
            mark(moved, free, RELEASED)
            call(party.enter, (party, one))
            mark(moved, free, RELEASED)
        blend(block_of(chain, target, b), moved, lanes)
        for k in range(LANES):
            target[HANDOVERS] += lanes >> k & 1
    party.blocked = False
