"""Forces besides gravity: their part in a kick, and whether the map can follow them.

They see all the bodies in `party.cartesian`, so there is one tile.
"""

from periapse.compute.jit import call, inline, kernel
from periapse.compute.lanes import Real, axes, dot, sqrt, vector
from periapse.compute.moves import fetch, size_of
from periapse.compute.spans import Doubles, copy, part
from periapse.forces.base import accelerate
from periapse.methods.wisdom_holman.corrector import move
from periapse.methods.wisdom_holman.phases import BOOK, LANES, A, Chain, Party, particles_of, planets_of, read, write

AROUND = 2.0
"""Steps to either side at which a force that may be abrupt is sampled. It is beyond the corrector's span."""
_ABRUPT = 0.7
"""The second difference of those samples, over the greatest. A jump gives 1, and a turn in 15 steps gives this."""
_STIFF = 0.05
"""The share of a change in velocity that a force may undo in half a step."""
_NOISE = 1e-14


@inline
def _evaluate(party: Party) -> None:
    for k in range(len(party.probe.rates)):
        party.probe.rates[k] = 0.0
    accelerate(party.forces, party.probe)


@inline
def _add(party: Party, blocks: Doubles, width: int, i: int, row: int, a: Real) -> None:
    work, power, standing = axes(read(blocks, width, i, BOOK))
    # Only a test particle has a power from gravity, which has just been found.
    power = (power if row >= party.first else 0.0) + (party.probe.power[row] if len(party.probe.power) else 0.0)
    write(blocks, width, i, A, read(blocks, width, i, A) + a)
    write(blocks, width, i, BOOK, vector(work, power, standing))


@kernel
def add_forces(party: Party, phase: Doubles) -> None:
    chain, a, dim = party.chain, party.probe.acceleration, party.chain.dim
    _evaluate(party)
    on_star = on_centre = fetch(a, chain.star, dim)
    for i in range(len(chain.rows)):
        jacobi = fetch(a, chain.rows[i], dim) - on_centre
        _add(party, planets_of(chain, phase), chain.width, i, chain.rows[i], jacobi)
        on_centre += chain.share[i] * jacobi
    for i in range(chain.count - party.first):
        _add(party, particles_of(chain, phase), LANES, i, party.first + i, fetch(a, party.first + i, dim) - on_star)
    write(phase, 1, 0, A, vector(0.0, 0.0, 0.0))
    _add(party, phase, 1, 0, chain.star, on_centre)


@inline
def _from_star(chain: Chain, numbers: Doubles, row: int) -> Real:
    return fetch(numbers, row, chain.dim) - fetch(numbers, chain.star, chain.dim)


@kernel
def vet(party: Party, phase: Doubles, s: float) -> None:
    """After both passes of a kick at the signed time s: block the map if a force is strong, stiff or abrupt."""
    chain, first, second, h, samples = party.chain, party.earlier, party.cartesian, party.chain.h, party.samples
    for row in range(chain.count):
        v, a = _from_star(chain, second.v, row), _from_star(chain, second.rates, row)
        speed = sqrt(max(dot(v, v), chain.all_gm[chain.star] / size_of(_from_star(chain, second.x, row))))
        made = size_of(v - _from_star(chain, first.v, row))
        undone = size_of(a - _from_star(chain, first.rates, row)) * abs(h) / 2
        # The map follows such a force only to second order in its kick.
        party.blocked |= not size_of(a) * abs(h) <= sqrt(12 * chain.tolerance) * speed
        party.blocked |= undone > min(3 * chain.tolerance * speed, _STIFF * made + _NOISE * speed)
    if party.blocked or not len(samples):
        return
    for k, steps in enumerate((0.0, -AROUND, AROUND)):
        if steps:
            move(party, phase, party.spare, h / 2, steps * h)
            party.probe.time[0] = party.start + (party.tick * h + (s + steps * h))
            call(party.unload, (party, party.spare, second, 0.0, 0.0))
            _evaluate(party)
        copy(part(samples, k, 3), party.probe.acceleration)
    for row in range(chain.count):
        here, before = _from_star(chain, part(samples, 0, 3), row), _from_star(chain, part(samples, 1, 3), row)
        after = _from_star(chain, part(samples, 2, 3), row)
        noise = _NOISE * size_of(_from_star(chain, first.x, row)) / (h * h)
        greatest = max(size_of(before), size_of(here), size_of(after))
        party.blocked |= not size_of(before + after - 2.0 * here) <= min(_ABRUPT * greatest + noise, 1e300)
