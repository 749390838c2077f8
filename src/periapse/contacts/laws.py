"""What a contact does: an impulse, a push, or a join."""

import math

from periapse.compute.jit import call, inline, kernel
from periapse.compute.lanes import Real, dot
from periapse.compute.moves import fetch, put
from periapse.compute.spans import Doubles
from periapse.contacts.base import (
    ABSORBER,
    ASK,
    BOUNCE,
    DELETE,
    GONE,
    MERGE,
    PASS,
    PINNED,
    SKIN,
    Contacts,
    closing_speed,
    geometry,
    relative,
    shares,
)
from periapse.contacts.books import remember
from periapse.forces.findings import (
    ABSORPTION,
    CHANGE,
    COLLISION,
    FIRST_V,
    FIRST_X,
    MERGER,
    NOTHING,
    NUDGE,
    REMOVE,
    SECOND_V,
    SECOND_X,
    add_finding,
    finding,
    set_vector,
)
from periapse.forces.step import BRISKEST


@inline
def _add(c: Contacts, array: Doubles, i: int, change: Real) -> None:
    put(array, i, c.dim, fetch(array, i, c.dim) + change)


@inline
def part(c: Contacts, i: int, j: int, shift: Real, kick: Real) -> None:
    """Add these to where j ends and how it moves, relative to i."""
    ours, theirs = shares(c, i, j)
    for body, share in ((i, -ours), (j, theirs)):
        if share:
            remember(c, body)
            _add(c, c.x, body, share * shift)
            _add(c, c.v, body, share * kick)


@inline
def before_the_end(c: Contacts, at: float) -> float:
    """The signed time from the step's end back to a contact."""
    return c.direction * (at - c.length) if c.dt else 0.0


@inline
def _lead(c: Contacts, at: float) -> float:
    """A body's true velocity at a contact is its line's, plus its acceleration for this long."""
    return c.direction * (at - c.length / 2) if at < c.dt else 0.0


@inline
def record(c: Contacts, at: float, kind: int, action: int, i: int, j: int, change: Real) -> int:
    findings = c.findings
    k = add_finding(findings, at, kind, action, i, j)
    set_vector(findings, k, CHANGE, change)
    if kind > NUDGE:
        row = finding(findings, k)
        row.first_mass, row.second_mass = c.masses[i], c.masses[j]
        for body, place, motion in ((i, FIRST_X, FIRST_V), (j, SECOND_X, SECOND_V)):
            v = fetch(c.v, body, c.dim)
            set_vector(findings, k, place, fetch(c.x, body, c.dim) + before_the_end(c, at) * v)
            set_vector(findings, k, motion, v + _lead(c, at) * fetch(c.a, body, c.dim))
    return k


@kernel
def decide(c: Contacts, i: int, j: int, at: float) -> None:
    """Set the pair's `fate`, with its `restitution` or its `keeper`."""
    c.first, c.second, c.at, c.fate, c.restitution = i, j, at, c.rule, c.elasticity
    if j < 0:
        c.fate, c.restitution = BOUNCE, c.wall_restitution
        return
    c.keeper = j if c.masses[j] > c.masses[i] else i
    if c.rule == ASK:
        c.fate = PASS
        call(c.choose, ())
    elif (c.nature[i] | c.nature[j]) & ABSORBER:
        c.fate = c.absorption
        if (c.nature[i] ^ c.nature[j]) & ABSORBER:
            c.keeper = i if c.nature[i] & ABSORBER else j


@kernel
def bounce(c: Contacts, i: int, j: int, at: float) -> None:
    """The impulse on a closing pair that `decide` has just seen."""
    normal, _ = geometry(c, c.x, i, j, before_the_end(c, at))
    along_lines = closing_speed(c, i, j, normal)
    c.closing = along_lines - c.direction * _lead(c, at) * dot(relative(c, c.a, i, j), normal)
    if math.isnan(c.restitution):
        c.restitution = 0.0
        call(c.restitute, ())
    kick = c.direction * max((1.0 + c.restitution) * c.closing, along_lines) * normal
    c.booked[BRISKEST] = max(c.booked[BRISKEST], c.closing)
    record(c, at, COLLISION if j >= 0 else NUDGE, NOTHING, i, j, kick)
    part(c, i, j, -before_the_end(c, at) * kick, kick)


@inline
def unite(c: Contacts, gone: int, keeper: int, share: float, mass: float, radius: float, pinned: int) -> None:
    """Lines are straight, so the centre of mass of their ends is the end of the centre's line."""
    remember(c, gone)
    remember(c, keeper)
    _add(c, c.x, keeper, share * relative(c, c.x, keeper, gone))
    _add(c, c.v, keeper, share * relative(c, c.v, keeper, gone))
    c.masses[keeper], c.radii[keeper] = mass, radius
    c.nature[keeper] |= pinned
    c.nature[gone] |= GONE


@kernel
def join(c: Contacts, i: int, j: int, at: float) -> None:
    """Merge or absorb the pair that `decide` has just seen."""
    keeper, gone = c.keeper, i + j - c.keeper
    share, mass, radius, pinned = 0.0, c.masses[keeper], c.radii[keeper], c.nature[keeper] & PINNED
    if c.fate != DELETE:
        share, mass = shares(c, keeper, gone)[0], mass + c.masses[gone]
        pinned |= c.nature[gone] & PINNED
    if c.fate == MERGE and c.radii[gone]:
        larger, smaller = max(radius, c.radii[gone]), min(radius, c.radii[gone])
        radius = larger * (1.0 + (smaller / larger) ** c.volume_dim) ** (1.0 / c.volume_dim)
    offset = relative(c, c.x, keeper, gone) + before_the_end(c, at) * relative(c, c.v, keeper, gone)
    k = record(c, at, MERGER if c.fate == MERGE else ABSORPTION, REMOVE, gone, keeper, offset)
    row = finding(c.findings, k)
    row.share, row.mass, row.radius, row.pinned = share, mass, radius, pinned
    unite(c, gone, keeper, share, mass, radius, pinned)
    c.sieve.reach[keeper] = (1.0 + SKIN) * radius
