"""Many massive bodies: each pair once, with two bodies against a run of others in lanes.

The triangle of pairs is cut into tiles by the count alone. Each tile has sums of its own, and those are added in a
fixed order. In float32, a position is held as two floats, so that a close pair far from the rest keeps its distance.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from periapse.compute.jit import inline, specialised
from periapse.compute.lanes import (
    REGISTER,
    Real,
    absolute,
    axes,
    largest,
    maximum,
    minimum,
    rounded,
    splat,
    squared,
    total,
)
from periapse.compute.masks import exceeds, first_lanes, where
from periapse.compute.moves import across, lane
from periapse.compute.spans import Doubles, Integers, view, view_in
from periapse.compute.status import INTERRUPTED
from periapse.compute.structs import struct
from periapse.compute.threads import Job, spread
from periapse.forces.base import Encounter, Probe, Term
from periapse.forces.bodies import Bodies
from periapse.forces.encounters import end_watches, look_at, reach_of_passes, start_watch
from periapse.forces.newton import estimated_inverse_cubes, inverse_cubes

_WIDTHS = {64: REGISTER // 64, 32: REGISTER // 32}
_RUN = 256
"""Bodies that stay in the first-level cache while the rows go by."""
_MOST_BLOCKS = 16


@struct
class _Tiles(Job):
    probe: Probe
    gm: Doubles
    softening2: float
    heaviest: float
    reach: float
    size: int
    """Bodies along the side of a tile."""
    first_row: Integers
    first_column: Integers
    per_length: float
    """With `per_mass`, it takes what is in lanes to units in which no power of it overflows. Both are powers of two."""
    per_mass: float
    x: Doubles
    x_low: Doubles
    gm_lanes: Doubles
    row_sums: Doubles
    column_sums: Doubles
    found: Doubles


@struct
class _TileTerm(Term):
    tiles: _Tiles


@specialised
def _tile(dim: int, bits: int) -> Callable[..., None]:
    width, law = _WIDTHS[bits], inverse_cubes if bits == 64 else estimated_inverse_cubes

    @inline
    def separation(x: Real, x_low: Real, k: int, row: Real) -> Real:
        return (x[k] - row[0]) + (x_low[k] - row[1]) if bits == 32 else x[k] - row[0]

    @inline
    def place(x: Real, x_low: Real, i: int) -> tuple[Real, Real]:
        high = lane(x[i // width], i % width)
        return high, lane(x_low[i // width], i % width) if bits == 32 else high

    @inline
    def search(tiles: _Tiles, i: int, first: int, end: int, all_pairs: int, encounter: Encounter) -> None:
        """Look closely at row i's pairs in these vectors: all of them, or those within reach."""
        x, x_low, probe = view_in(tiles.x, width, dim, bits), view_in(tiles.x_low, width, dim, bits), tiles.probe
        base, v, row = view(probe.base, 1, dim), view(probe.velocity, 1, dim), place(x, x_low, i)
        for k in range(first, end):
            passing = exceeds((tiles.reach * tiles.per_length) ** 2, squared(separation(x, x_low, k, row), 0.0))
            for j in range(k * width, min((k + 1) * width, i) if all_pairs | passing else 0):
                look_at(tiles.gm, tiles.softening2, probe, base, v, j, i, encounter)

    def tile(tiles: _Tiles, task: int, member: int) -> None:
        size, first_row, first_column = tiles.size, tiles.first_row[task], tiles.first_column[task]
        x, x_low = view_in(tiles.x, width, dim, bits), view_in(tiles.x_low, width, dim, bits)
        gm, gm_each = view_in(tiles.gm_lanes, width, 1, bits), view_in(tiles.gm_lanes, 1, 1, bits)
        rows, columns = view(tiles.row_sums, 1, dim), view_in(tiles.column_sums, width, dim, bits)
        to_row, to_column = task * size - first_row, (task * size - first_column) // width
        zero, none = rounded(splat(0.0, width, dim), bits), rounded(splat(0.0, width, 1), bits)
        for k in range(task * size, (task + 1) * size):
            rows[k], columns[k // width] = splat(0.0, 1, dim), zero
        encounter, all_tides, count = start_watch(tiles.found, task, tiles.probe), none, len(tiles.gm)
        per_tide, softening2 = tiles.per_mass / tiles.per_length**3, tiles.softening2 * tiles.per_length**2
        at_reach = 1.0 / (tiles.reach * tiles.per_length) ** 3
        to_beat = per_tide * 1.0001  # Or rounding would have the quickest pair beat itself at every step.

        for run in range(first_column // width, (first_column + size) // width, _RUN // width):
            stop = min(run + _RUN // width, (first_column + size) // width)
            for i in range(max(first_row, run * width), min(first_row + size, count), 2):
                one, other, gm_one, gm_other = place(x, x_low, i), place(x, x_low, i + 1), gm_each[i], gm_each[i + 1]
                a_one, a_other, strongest, nearest = zero, zero, none, none
                end = min(stop, i // width + 1)
                for k in range(run, end):
                    d, e = separation(x, x_low, k, one), separation(x, x_low, k, other)
                    d2, e2 = squared(d, softening2), squared(e, softening2)
                    if k < i // width:
                        by_d, by_e = law(d2, e2)
                    else:  # On the diagonal, the last lanes are these bodies and those after them.
                        before, up_to = first_lanes(i % width), first_lanes(i % width + (i + 1 < count))
                        by_d, by_e = law(where(before, d2, 1.0), where(up_to, e2, 1.0))
                        by_d, by_e = where(before, by_d, 0.0), where(up_to, by_e, 0.0)
                    a_one, a_other = a_one + (by_d * gm[k]) * d, a_other + (by_e * gm[k]) * e
                    columns[to_column + k] = columns[to_column + k] - (by_d * gm_one) * d - (by_e * gm_other) * e
                    nearer = maximum(by_d, by_e)
                    strongest, nearest = maximum(strongest, absolute(nearer * gm[k])), maximum(nearest, nearer)
                rows[to_row + i] += total(a_one)
                rows[to_row + i + 1] += total(a_other)
                # No pair's tide is greater than this. A pair in one place shows as a NaN in a sum.
                tides = strongest + max(abs(gm_one), abs(gm_other)) * nearest
                all_tides = maximum(tides, all_tides)
                quicker = exceeds(tides + 0.0 * (axes(a_one)[0] + axes(a_other)[0]), encounter.tide * to_beat)
                for row in range(i, min(i + 2, count) if quicker | exceeds(nearest, at_reach) else i):
                    search(tiles, row, run, end, quicker, encounter)
            if tiles.status.code == INTERRUPTED:
                return
        encounter.latest_tide = largest(all_tides) / per_tide

    return tile


@specialised
def _accelerations(dim: int, bits: int) -> Callable[..., None]:
    width = _WIDTHS[bits]

    def accelerations(term: _TileTerm, probe: Probe) -> None:
        tiles, count, size = term.tiles, len(term.tiles.gm), term.tiles.size
        base, a = view(probe.base, 1, dim), view(probe.acceleration, 1, dim)
        x, x_low = view_in(tiles.x, width, dim, bits), view_in(tiles.x_low, width, dim, bits)
        first, middle, last = base[0], base[count // 2], base[count - 1]
        origin = maximum(minimum(first, middle), minimum(maximum(first, middle), last))  # One far body is outvoted.
        for k in range(len(x)):
            exact = across(base, k * width, count, width)
            exact = (exact - origin if bits == 32 else exact) * tiles.per_length
            x[k] = rounded(exact, bits)
            if bits == 32:
                x_low[k] = rounded(exact - x[k], bits)
        tiles.probe = probe
        tiles.reach = reach_of_passes(tiles.heaviest, tiles.softening2, probe, view(probe.velocity, 1, dim), count)

        spread(tiles)

        # The last tiles are the diagonal's, one for each block, and the rest are added to those.
        rows, columns = view(tiles.row_sums, 1, dim), view_in(tiles.column_sums, width, dim, bits)
        diagonal, unit = tiles.count - (count + size - 1) // size, tiles.per_length**2 / tiles.per_mass
        for task in range(diagonal):
            to_row, to_column = diagonal * size + tiles.first_row[task], diagonal * size + tiles.first_column[task]
            for k in range(size):
                rows[to_row + k] += rows[task * size + k]
            for k in range(size // width):
                columns[to_column // width + k] += columns[task * size // width + k]
        for i in range(count):
            a[i] = unit * (rows[diagonal * size + i] + lane(columns[(diagonal * size + i) // width], i % width))
        for i in range(count if len(probe.power) else 0):
            probe.power[i] = 0.0
        end_watches(tiles.found, tiles.count, probe, 0.0)

    return accelerations


@functools.lru_cache(64)
def _corners(blocks: int, size: int) -> Integers:
    """The tiles' first rows and columns. Those on the diagonal are half as large, and come last to even out threads."""
    corners = [(row, row - gap) for gap in reversed(range(blocks)) for row in range(gap, blocks)]
    return size * np.array(list(zip(*corners, strict=True)), np.int64)


def tile_term(bodies: Bodies, bits: int) -> Term:
    """The massive bodies' pull on each other."""
    count, dim, heaviest = bodies.massive, bodies.dim, bodies.heaviest
    width, blocks = _WIDTHS[bits], min(max(1, count // _RUN), _MOST_BLOCKS)
    size = width * math.ceil(count / blocks / width)
    first_row, first_column = _corners(blocks, size)
    extent = bodies.extent if bits == 64 else np.abs(bodies.positions[:count] - bodies.positions[0]).max()
    tiles = _Tiles(
        task=_tile(dim, bits),
        count=len(first_row),
        gm=bodies.gm,
        softening2=bodies.softening**2,
        heaviest=heaviest,
        size=size,
        first_row=first_row,
        first_column=first_column,
        per_length=2.0 ** (20 - math.frexp(extent + bodies.softening)[1]),
        per_mass=2.0 ** (10 - math.frexp(heaviest)[1]),
    )
    tiles.staff(bodies.threads_for(count * count // 2), bodies.status)
    words, sums = math.ceil(count / width) * width * bits // 64, len(first_row) * size * dim
    tiles.allocate(
        x=words * dim,
        x_low=words * dim * (bits == 32),
        gm_lanes=words,
        column_sums=sums * bits // 64,
        row_sums=sums,
        found=len(first_row) * len(Encounter.layout),
    )
    tiles.gm_lanes.view(f"float{bits}")[:count] = bodies.gm * tiles.per_mass
    return _TileTerm(kernel=_accelerations(dim, bits), tiles=tiles)
