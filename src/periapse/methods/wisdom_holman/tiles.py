"""The work of a step, cut into tiles. Each is a phase with some of the test particles and its own copy of the planets.

So a thread takes a tile through many steps by itself, in its own cache, and no result depends on the cutting.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from periapse.compute.jit import call, inline, kernel
from periapse.compute.spans import Doubles, Integers, copy, part, piece
from periapse.compute.status import Status
from periapse.compute.structs import struct
from periapse.compute.threads import Job
from periapse.forces.field import Field
from periapse.forces.step import State, empty_state
from periapse.methods.gauss import GaussStepper
from periapse.methods.wisdom_holman import corrector, extras, handover, kicks, phases
from periapse.methods.wisdom_holman.corrector import REACH, find_kick, move
from periapse.methods.wisdom_holman.drift import drift
from periapse.methods.wisdom_holman.handover import blend, block_of, escort_lanes, lanes_with, mark
from periapse.methods.wisdom_holman.phases import BLOCK, HELD, JUDGE, LANES, RELEASED, Chain, Party, particles_of

_MOST_BLOCKS = 24
"""In a tile. The copy of the planets then costs little, and two phases of it nearly fit the first cache."""


@struct
class Tiles(Job):
    chain: Chain
    party: Party
    """The first thread's, which leads to the others'."""
    phases: Doubles
    """All the tiles, twice: `present` says which half starts the step, and the other ends it."""
    present: int
    blocks: int
    """Of test particles in each tile."""
    start: float
    tick: int

    most: int
    """Steps to take."""
    done: Integers
    """How many each tile took."""
    pieces: Doubles
    efforts: Integers
    state: State
    s: float
    """The fraction of the step to look at."""


@inline
def phase_of(tiles: Tiles, k: int, at_end: int) -> Doubles:
    phase: Doubles = part(part(tiles.phases, tiles.present ^ at_end, 2), k, len(tiles.done))
    return phase


@inline
def party_for(tiles: Tiles, k: int, member: int) -> Party:
    party = tiles.party
    for _ in range(member):
        party = party.next
    party.first = len(tiles.chain.all_gm) + k * tiles.blocks * LANES
    party.start, party.tick, party.effort, party.pieces = tiles.start, tiles.tick, 0, 0.0
    return party


@inline
def _gives_up(party: Party) -> bool:
    return bool(party.blocked or party.status.code or (party.flagged and not bool(party.gauss)))


@kernel
def enter(tiles: Tiles, k: int, member: int) -> None:
    """From the true `state`. It is done unless the map cannot be trusted there."""
    party, phase, tiles.done[k] = party_for(tiles, k, member), phase_of(tiles, k, 0), 0
    judged = piece(party.ping, 0, len(phase))
    call(party.load, (party, tiles.state, phase))
    copy(judged, phase)
    if party.forces:
        find_kick(party, judged, 0.0, 0.0, tiles.chain.h / 2)
        call(party.vet, (party, judged, 0.0))
    else:
        call(party.accelerate, (party, judged, 0.0, 0.0, 0.0, JUDGE))
    if not _gives_up(party):
        for b in range(tiles.blocks):
            mark(block_of(tiles.chain, phase, b), party.flags[b], HELD)
        call(party.enter, (party, phase))
        tiles.done[k] = not party.status.code


@kernel
def advance(tiles: Tiles, k: int, member: int) -> None:
    """Take `most` steps, or as many as the map can be trusted with."""
    party, source, h = party_for(tiles, k, member), phase_of(tiles, k, 0), tiles.chain.h
    done = 0
    while done < tiles.most:
        target = party.ping if done & 1 else party.pong
        move(party, source, target, h, h)
        find_kick(party, target, h, REACH * h * h, h / 2)
        if party.forces:
            call(party.vet, (party, target, h))
        if party.flagged and not _gives_up(party):
            call(party.hand_over, (party, source, target))
            party.flagged = False
        if _gives_up(party):
            break
        source, done, party.tick = target, done + 1, party.tick + 1
    copy(phase_of(tiles, k, 1), source)
    tiles.done[k], tiles.pieces[k], tiles.efforts[k] = done, party.pieces, party.effort


@inline
def _reveal(tiles: Tiles, party: Party, k: int, first: int, blocks: int) -> None:
    chain, source, end = tiles.chain, phase_of(tiles, k, 0), phase_of(tiles, k, 1)
    true = piece(party.ping, 0, chain.size + blocks * BLOCK)
    copy(true, piece(source, 0, chain.size))
    copy(particles_of(chain, true), piece(source, chain.size + first * BLOCK, blocks * BLOCK))
    party.first += first * LANES
    call(party.sweep, (party, true, tiles.s, 1.0))
    for b in range(blocks if tiles.s else 0):
        after = block_of(chain, end, first + b)
        lanes = lanes_with(after, HELD) | lanes_with(after, RELEASED)
        if lanes:
            escort_lanes(party, block_of(chain, source, first + b), source, lanes, tiles.s * abs(chain.h), False)
            blend(block_of(chain, true, b), block_of(chain, party.one, 0), lanes)
    call(party.unload, (party, true, tiles.state, 0.0, 0.0))


@kernel
def reveal(tiles: Tiles, k: int, member: int) -> None:
    """Put the true state into `state`."""
    _reveal(tiles, party_for(tiles, k, member), k, 0, tiles.blocks)


@kernel
def glimpse(tiles: Tiles, row: int) -> None:
    """The same for the massive bodies and one row."""
    i = row - len(tiles.chain.all_gm)
    k, b = divmod(i // LANES, tiles.blocks) if i >= 0 else (0, 0)
    _reveal(tiles, party_for(tiles, k, 0), k, b, 1 * (i >= 0))


@kernel
def sketch(tiles: Tiles, k: int, member: int) -> None:
    """Put the step's end into `state` without the corrector, but for its leading term."""
    party, h = party_for(tiles, k, member), tiles.chain.h
    call(party.unload, (party, phase_of(tiles, k, 1), tiles.state, REACH * h * h, h / 2))


def _party(field: Field, chain: Chain, blocks: int, gauss: GaussStepper | None) -> Party:
    party = Party(
        chain=chain,
        status=field.bodies.status,
        load=phases.load,
        unload=phases.unload,
        drift_planets=drift(chain.width, False),
        pull_planets=kicks.on_planets(chain.width, False),
        judge_planets=kicks.on_planets(chain.width, True),
        accelerate=kicks.accelerate,
        sweep=corrector.sweep,
        enter=corrector.enter,
        weights=corrector.weights(),
    )
    whole, one = chain.size + blocks * BLOCK, chain.size + BLOCK
    party.allocate(
        ping=whole, pong=whole, one=one, other=one, places=6 * len(chain.gm), kicks=2 * corrector.NODES, star_v=3
    )
    if blocks:
        party.flags, party.handed = np.zeros((2, blocks), np.int64)
        party.drift_particles = drift(LANES, True)
        party.pull_particles, party.judge_particles = kicks.on_particles(False), kicks.on_particles(True)
    if gauss:
        party.gauss, party.hand_over, party.escort = gauss, handover.hand_over, handover.escort
    if len(field.forces) > 1:
        party.cartesian = state = empty_state(field, low_parts=True, carries_rates=True)
        party.probe = field.probe(state.x, state.v, state.rates, state.encounter)
        party.forces, party.add_forces = field.terms(1, gravity=False), extras.add_forces
        party.earlier, party.vet = empty_state(field, low_parts=True, carries_rates=True), extras.vet
        abrupt = any(force.may_be_abrupt for force in field.forces[1:])
        party.allocate(spare=abrupt * whole, samples=abrupt * 3 * state.x.size)
    return party


def new_tiles(field: Field, chain: Chain, escort: Callable[[], GaussStepper] | None) -> Tiles:
    """`escort` makes a stepper for the massive bodies and one test particle. Without it, there is one tile."""
    bodies = field.bodies
    blocks = -(-(bodies.count - bodies.massive) // LANES)
    count = 2 * -(-blocks // (2 * _MOST_BLOCKS)) if escort and blocks > _MOST_BLOCKS else 1
    tiles = Tiles(chain=chain, count=count, blocks=-(-blocks // count))
    tiles.allocate(phases=2 * count * (chain.size + tiles.blocks * BLOCK), pieces=count)
    tiles.done, tiles.efforts = np.zeros((2, count), np.int64)
    # Its own status, because a look is never interrupted. The parties have the run's.
    tiles.staff(min(bodies.threads_for(100 * bodies.pairs), count), Status())
    parties = [_party(field, chain, tiles.blocks, escort() if escort else None) for _ in range(tiles.threads)]
    for party, following in pairwise(parties):
        party.next = following
    tiles.party = parties[0]
    return tiles
