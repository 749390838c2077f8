"""The accelerations that the conics leave out.

Each comes in two kinds. A pull is the accelerations alone. A judgement takes them at positions that are shifted by
`reach` times the accelerations so far, and also finds the power and where the map cannot be trusted. For those, the
velocities are kicked for the time `half`.
"""

from collections.abc import Callable

from periapse.compute.jit import call, inline, kernel, specialised
from periapse.compute.lanes import Real, axes, dot, if_positive, splat, vector
from periapse.compute.masks import exceeds
from periapse.compute.moves import fetch, lane, load, rotated, store, sums_from, sums_to
from periapse.compute.spans import Doubles, copy, view
from periapse.forces.newton import inverse_cube
from periapse.methods.wisdom_holman.limits import out_of_order, too_close, too_deep
from periapse.methods.wisdom_holman.phases import (
    BOOK,
    JUDGE,
    LANES,
    PULL,
    SLOTS,
    A,
    Party,
    V,
    X,
    particles_of,
    planets_of,
)

_PLACE, _MOTION = 0, 3


@inline
def _planet(places: Doubles, room: int, which: int, j: int) -> Real:
    k = which * room + j
    return vector(places[k], places[k + room], places[k + 2 * room])


@inline
def _keep(places: Doubles, room: int, which: int, first: int, lanes: Real) -> None:
    for axis, numbers in enumerate(axes(lanes)):
        store(places, (which + axis) * room + first, numbers)


@inline
def _as_they_are(blocks: Real, first: int, reach: float, half: float) -> tuple[Real, Real]:
    return blocks[first + X], blocks[first + V]


@inline
def _shifted(blocks: Real, first: int, reach: float, half: float) -> tuple[Real, Real]:
    return blocks[first + X] + reach * blocks[first + A], blocks[first + V] + half * blocks[first + A]


@specialised
def on_planets(width: int, judging: bool) -> Callable[..., None]:
    shifted = _shifted if judging else _as_they_are

    @inline
    def kept(places: Doubles, room: int, which: int, first: int) -> Real:
        k = which * room + first
        return vector(load(places, k, width), load(places, k + room, width), load(places, k + 2 * room, width))

    @inline
    def from_star(jacobi: Real, share: Real, before: Real) -> tuple[Real, Real]:
        """Also the centre of mass so far, from the star."""
        own = share * jacobi
        centres = sums_to(own) + before
        return (jacobi - own) + centres, lane(centres, width - 1)

    def on_planets(party: Party, phase: Doubles, reach: float, half: float) -> None:
        chain, places = party.chain, party.places
        blocks, room, h, tolerance = view(planets_of(chain, phase), width, 3), len(chain.gm), chain.h, chain.tolerance
        centre = drift = outer = vector(0.0, 0.0, 0.0)
        for b in range(room // width):
            (x, v), share = shifted(blocks, SLOTS * b, reach, half), view(chain.share, width, 1)[b]
            (r, centre), (u, drift) = from_star(x, share, centre), from_star(v, share, drift)
            _keep(places, room, _PLACE, width * b, r)
            _keep(places, room, _MOTION, width * b, u)
        view(party.star_v, 1, 3)[0] = fetch(phase, V, 3) + half * fetch(phase, A, 3) - drift
        blocked = 0
        for b in range(room // width - 1, -1, -1):
            (x, v), radii = shifted(blocks, SLOTS * b, reach, half), view(chain.radii, width, 1)[b]
            gm, mu = view(chain.gm, width, 1)[b], view(chain.mu, width, 1)[b]
            r, u = kept(places, room, _PLACE, width * b), kept(places, room, _MOTION, width * b)
            central = (chain.all_gm[chain.star] * inverse_cube(dot(r, r))) * r
            kepler, a = (mu * inverse_cube(dot(x, x))) * x, splat(0.0, width, 3)
            # Within a block, each lane meets those up to half way round, and the reaction is carried along.
            their_r, their_u, their_gm, their_radii, reaction = r, u, gm, radii, a
            for shift in range(1, width // 2 + 1):
                their_r, their_gm, reaction = rotated(their_r), rotated(their_gm), rotated(reaction)
                d, their_u, their_radii = their_r - r, rotated(their_u), rotated(their_radii)
                a += (their_gm * inverse_cube(dot(d, d))) * d
                if shift < width // 2:
                    reaction -= (gm * inverse_cube(dot(d, d))) * d
                if judging:
                    blocked |= too_close(d, their_u - u, gm + their_gm, radii + their_radii, h, tolerance)
            for _ in range(width // 2):
                reaction = rotated(reaction)
            a += reaction
            for j in range(width * b):
                d = _planet(places, room, _PLACE, j) - r
                a += (chain.gm[j] * inverse_cube(dot(d, d))) * d
                if judging:
                    passing = _planet(places, room, _MOTION, j) - u
                    blocked |= too_close(d, passing, gm + chain.gm[j], radii + chain.radii[j], h, tolerance)
            for j in range(width * (b + 1), len(chain.rows)):
                d = _planet(places, room, _PLACE, j) - r
                a += (chain.gm[j] * inverse_cube(dot(d, d))) * d
            # The bodies before it in the chain feel the opposite of the sum of the forces on the rest.
            rest = sums_from(gm * (a - central)) + outer
            a, outer = (a + (kepler - central)) + view(chain.per_inner, width, 1)[b] * rest, lane(rest, 0)
            blocks[SLOTS * b + A] = a
            if judging:
                inner = 1.0 - chain.all_gm[chain.star] * view(chain.per_inner, width, 1)[b]
                blocked |= out_of_order(x, r, inner) | too_deep(x, v, a, mu, 0.0, h, tolerance)
                blocked |= too_deep(r, u, a, mu, radii + chain.all_radii[chain.star], h, tolerance)
        party.blocked = blocked

    return on_planets


@specialised
def on_particles(judging: bool) -> Callable[..., None]:
    shifted = _shifted if judging else _as_they_are

    def on_particles(party: Party, phase: Doubles, reach: float, half: float) -> None:
        """It follows `on_planets`."""
        chain, places, star_v = party.chain, party.places, fetch(party.star_v, 0, 3)
        blocks, room, h, tolerance = view(particles_of(chain, phase), LANES, 3), len(chain.gm), chain.h, chain.tolerance
        mu, size, indirect, flagged = chain.all_gm[chain.star], chain.particle_radius, vector(0.0, 0.0, 0.0), 0
        for j in range(len(chain.rows)):
            r = _planet(places, room, _PLACE, j)
            indirect += (chain.gm[j] * inverse_cube(dot(r, r))) * r
        for first in range(0, len(blocks), SLOTS):
            (x, v), (work, _, standing) = shifted(blocks, first, reach, half), axes(blocks[first + BOOK])
            direct, power, flags = splat(0.0, LANES, 3), splat(0.0, LANES, 1), 0
            for j in range(len(chain.rows)):
                d = _planet(places, room, _PLACE, j) - x
                strength = chain.gm[j] * inverse_cube(dot(d, d))
                direct += strength * d
                if judging:
                    u = _planet(places, room, _MOTION, j)
                    power += strength * dot(d, u)
                    flags |= too_close(d, u - v, chain.gm[j], size + chain.radii[j], h, tolerance)
            a = direct - indirect
            blocks[first + A] = if_positive(standing, 0.0, a)
            if judging:
                power += dot(direct - (mu * inverse_cube(dot(x, x))) * x, star_v)
                blocks[first + BOOK] = vector(work, if_positive(standing, 0.0, power), standing)
                flags |= too_deep(x, v, a, mu, size + chain.all_radii[chain.star], h, tolerance)
                party.flags[first // SLOTS], flagged = flags, flagged | flags | exceeds(standing, 0.0)
        party.flagged = flagged

    return on_particles


@kernel
def accelerate(party: Party, phase: Doubles, s: float, reach: float, half: float, judging: int) -> None:
    """All the accelerations of a phase that lies the signed time s from the party's tick."""
    if party.forces:
        party.probe.time[0] = party.start + (party.tick * party.chain.h + s)
        copy(party.earlier.numbers, party.cartesian.numbers)
        call(party.unload, (party, phase, party.cartesian, reach, half))
    call(party.judge_planets if judging == JUDGE else party.pull_planets, (party, phase, reach, half))
    if len(phase) > party.chain.size:
        call(party.pull_particles if judging == PULL else party.judge_particles, (party, phase, reach, half))
    if party.forces:
        call(party.add_forces, (party, phase))
