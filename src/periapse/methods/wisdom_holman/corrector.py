"""Between the map's variables and the true state at any time in a step.

The map adds up the kicks along each conic by the trapezium rule. Its error is the Euler-Maclaurin series, which a
symplectic corrector takes away (Wisdom, Holman and Touma 1996). Here that is one sweep of kicks at Chebyshev nodes,
whose weights also integrate on to a time s. The shifts of two of the kicks cancel the sweep's errors in ε².

At s = 0 the sweep goes there and back with half the weights, which cancels those errors of every order in h. Reversing
time then leaves it the same. Otherwise each handover would add the same error, and the energy would drift.
"""

import functools
from fractions import Fraction
from math import comb

import numpy as np

from periapse.compute.jit import call, inline, kernel
from periapse.compute.lanes import axes, vector
from periapse.compute.spans import Doubles, piece, view
from periapse.methods.wisdom_holman.phases import (
    BOOK,
    HANDOVERS,
    JUDGE,
    LANES,
    POWER,
    PULL,
    SLOTS,
    A,
    Party,
    V,
    X,
    particles_of,
    planets_of,
    read,
    write,
)

SPAN = 1.75
"""Steps to either side."""
NODES = 12
REACH = 1 / 12
"""Kicks that are taken this many h² along the acceleration make the map's ε² error fourth order in h."""
_TIMES = tuple((-SPAN * np.cos(np.pi * (np.arange(NODES) + 0.5) / NODES)).tolist())


@functools.cache
def weights() -> Doubles:
    """For each node, its weight as a power series in s / h."""
    bernoulli = [Fraction(1)]
    for n in range(1, NODES + 1):
        bernoulli.append(-sum(comb(n + 1, k) * b for k, b in enumerate(bernoulli)) / Fraction(n + 1))
    moments = np.eye(NODES, NODES + 1, 1)
    moments[1:, 0] = [-b for b in bernoulli[2:]]
    powers = np.vander(_TIMES, increasing=True).T
    return np.ascontiguousarray(np.linalg.solve(powers, moments / np.arange(1, NODES + 1)[:, None]), dtype=float)


@inline
def move(party: Party, source: Doubles, target: Doubles, kick: float, time: float) -> None:
    """Kick a phase with the accelerations that it holds, and let it drift for a time."""
    chain, old, new = party.chain, view(source, 1, 3), view(target, 1, 3)
    call(party.drift_planets, (party, planets_of(chain, source), planets_of(chain, target), kick, time))
    if len(target) > chain.size:
        call(party.drift_particles, (party, particles_of(chain, source), particles_of(chain, target), kick, time))
    v, work = old[V] + kick * old[A], source[3 * BOOK] + kick * source[3 * BOOK + 1]
    new[X], new[V], new[A] = old[X] + time * v, v, 0.0 * v
    target[3 * BOOK], target[3 * BOOK + 1], target[HANDOVERS] = work, 0.0, source[HANDOVERS]


@inline
def _plan(party: Party, s: float) -> None:
    """Fill `kicks` with each node's weight, and then with its reach, for the fraction s of a step."""
    kicks, early, late = party.kicks, 0, NODES - 1
    # The second-order terms that a sweep should have, less those that it has: in h³, and in h⁴.
    third, fourth, total, first, second = s**3 / 6 + s * REACH, s**4 / 12, 0.0, 0.0, 0.0
    for j in range(NODES):
        b, t = 0.0, _TIMES[j]
        for k in range(NODES, -1, -1):
            b = b * s + party.weights[j * (NODES + 1) + k]
        third, fourth = third - b * (t * total - first), fourth - b * (t * t * total - second) / 2
        total, first, second, kicks[j], kicks[NODES + j] = total + b, first + b * t, second + b * t * t, b, 0.0
    for j in range(NODES // 2):
        early = j if abs(kicks[j]) > abs(kicks[early]) else early
        late = NODES - 1 - j if abs(kicks[NODES - 1 - j]) > abs(kicks[late]) else late
    later = (fourth - third * _TIMES[early]) / (_TIMES[late] - _TIMES[early])
    kicks[NODES + early], kicks[NODES + late] = (third - later) / kicks[early], later / kicks[late]


@inline
def find_kick(party: Party, phase: Doubles, s: float, reach: float, half: float) -> None:
    call(party.accelerate, (party, phase, s, 0.0, 0.0, PULL))
    call(party.accelerate, (party, phase, s, reach, half, JUDGE))


@kernel
def sweep(party: Party, phase: Doubles, s: float, sign: float) -> None:
    """Make the map's phase the true state at the fraction s of a step. At s = 0, a `sign` of -1 undoes that."""
    h, kicks = party.chain.h, party.kicks
    _plan(party, s)
    kick, time = h / 2, 0.0
    for k in range(NODES if s else 2 * NODES - 1):
        j = min(k, 2 * NODES - 2 - k)
        move(party, phase, phase, kick, h * (_TIMES[j] - time))
        kick, time = sign * h * kicks[j] * (1.0 if s or k == NODES - 1 else 0.5), _TIMES[j]
        if (s and kicks[NODES + j]) or party.forces:
            find_kick(party, phase, h * time, h * h * kicks[NODES + j] if s else 0.0, kick / 2)
        else:
            call(party.accelerate, (party, phase, h * time, 0.0, 0.0, POWER))
    move(party, phase, phase, kick, h * (s - time))


@inline
def _take_back(blocks: Doubles, width: int, kick: float) -> None:
    for i in range(len(blocks) // (3 * SLOTS)):
        work, power, standing = axes(read(blocks, width, i, BOOK))
        write(blocks, width, i, V, read(blocks, width, i, V) - kick * read(blocks, width, i, A))
        write(blocks, width, i, BOOK, vector(work - kick * power, power, standing))


@kernel
def enter(party: Party, phase: Doubles) -> None:
    """Make a phase that holds a true state, with no accelerations, into the map's."""
    h = party.chain.h
    call(party.sweep, (party, phase, 0.0, -1.0))
    find_kick(party, phase, 0.0, REACH * h * h, 0.0)
    _take_back(piece(phase, 0, 3 * SLOTS), 1, h / 2)
    _take_back(planets_of(party.chain, phase), party.chain.width, h / 2)
    _take_back(particles_of(party.chain, phase), LANES, h / 2)
