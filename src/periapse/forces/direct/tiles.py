"""Many massive bodies: each pair once, with one body against a run of others in lanes.

The triangle of pairs is cut into tiles by the count alone. Each tile has sums of its own, and those are added in a
fixed order. In float32, a position is held as two floats, so that a close pair far from the rest keeps its distance.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from periapse.compute.jit import inline, specialised
from periapse.compute.lanes import Real, absolute, axes, largest, maximum, rounded, splat, squared, total
from periapse.compute.masks import exceeds, first_lanes, where
from periapse.compute.moves import across, lane
from periapse.compute.spans import Doubles, Integers, view, view_in
from periapse.compute.status import INTERRUPTED
from periapse.compute.structs import struct
from periapse.compute.threads import Job, spread
from periapse.forces.base import Encounter, Probe, Term
from periapse.forces.bodies import Bodies
from periapse.forces.encounters import end_watches, look_at, reach_of_passes, start_watch
from periapse.forces.newton import estimated_inverse_cube, inverse_cube

_WIDTHS = {64: 4, 32: 8}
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
    """With `per_mass`, it takes what is in lanes to units that float32 can hold. Both are powers of two."""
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


@inline
def _exchange(a_i: Real, columns: Real, k: int, d: Real, strength: Real, gm: Real, gm_i: float) -> tuple[Real, Real]:
    """Give a vector of bodies its reaction, and return the row's new sum and the vector's G m / r³."""
    columns[k] -= (strength * gm_i) * d
    return a_i + (strength * gm) * d, strength * gm


@specialised
def _tile(dim: int, bits: int) -> Callable[..., None]:
    width, law = _WIDTHS[bits], inverse_cube if bits == 64 else estimated_inverse_cube

    @inline
    def separation(x: Real, x_low: Real, k: int, x_i: Real, low_i: Real) -> Real:
        return (x[k] - x_i) + (x_low[k] - low_i) if bits == 32 else x[k] - x_i

    def tile(tiles: _Tiles, task: int, member: int) -> None:
        probe, size, first_row, first_column = tiles.probe, tiles.size, tiles.first_row[task], tiles.first_column[task]
        x, x_low = view_in(tiles.x, width, dim, bits), view_in(tiles.x_low, width, dim, bits)
        gm, gm_each = view_in(tiles.gm_lanes, width, 1, bits), view_in(tiles.gm_lanes, 1, 1, bits)
        rows, columns = view(tiles.row_sums, 1, dim), view_in(tiles.column_sums, width, dim, bits)
        to_row, to_column = task * size - first_row, (task * size - first_column) // width
        zero, none = rounded(splat(0.0, width, dim), bits), rounded(splat(0.0, width, 1), bits)
        for k in range(task * size, (task + 1) * size):
            rows[k], columns[k // width] = splat(0.0, 1, dim), zero
        encounter, all_tides, base = start_watch(tiles.found, task, probe), none, view(probe.base, 1, dim)
        per_tide, softening2 = tiles.per_mass / tiles.per_length**3, tiles.softening2 * tiles.per_length**2
        per_reach = 1.0 / (tiles.reach * tiles.per_length)

        for run in range(first_column // width, (first_column + size) // width, _RUN // width):
            for i in range(max(first_row, run * width + 1), min(first_row + size, len(tiles.gm))):
                x_i, gm_i = lane(x[i // width], i % width) if bits == 32 else base[i], gm_each[i]
                low_i = lane(x_low[i // width], i % width) if bits == 32 else x_i
                end = min(run + _RUN // width, (first_column + size) // width, (i + width - 1) // width)
                a_i, strongest, nearest, whole = zero, none, none, min(end, i // width)
                for k in range(run, whole):
                    d = separation(x, x_low, k, x_i, low_i)
                    strength = law(squared(d, softening2))
                    a_i, on_i = _exchange(a_i, columns, to_column + k, d, strength, gm[k], gm_i)
                    strongest, nearest = maximum(strongest, absolute(on_i)), maximum(nearest, strength)
                if whole < end:  # On the diagonal, the last lanes are this body and those after it.
                    d = separation(x, x_low, whole, x_i, low_i)
                    strength = where(first_lanes(i % width), law(squared(d, softening2)), 0.0)
                    a_i, on_i = _exchange(a_i, columns, to_column + whole, d, strength, gm[whole], gm_i)
                    strongest, nearest = maximum(strongest, absolute(on_i)), maximum(nearest, strength)
                rows[to_row + i] += total(a_i)
                # No pair's tide is greater. A pair in one place shows as a NaN in the sum.
                tides = strongest + abs(gm_i) * nearest
                all_tides = maximum(tides, all_tides)
                quicker = exceeds(tides + 0.0 * axes(a_i)[0], encounter.tide * per_tide)
                for k in range(run, end if quicker | exceeds(nearest, per_reach**3) else run):
                    passing = exceeds(1.0, squared(separation(x, x_low, k, x_i, low_i), softening2) * per_reach**2)
                    for j in range(k * width, min((k + 1) * width, i) if quicker | passing else 0):
                        look_at(tiles.gm, tiles.softening2, probe, base, view(probe.velocity, 1, dim), j, i, encounter)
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
        for k in range(len(x)):
            exact = across(base, k * width, count, width)
            if bits == 32:
                exact = (exact - base[0]) * tiles.per_length
                x_low[k] = rounded(exact - rounded(exact, bits), bits)
            x[k] = rounded(exact, bits)
        tiles.probe = probe
        tiles.reach = reach_of_passes(tiles.heaviest, tiles.softening2, probe, view(probe.velocity, 1, dim), count)

        spread(tiles)

        for i in range(count):
            a[i] = splat(0.0, 1, dim)
            if len(probe.power):
                probe.power[i] = 0.0
        rows, columns = view(tiles.row_sums, 1, dim), view_in(tiles.column_sums, width, dim, bits)
        unit = tiles.per_length**2 / tiles.per_mass
        for task in range(tiles.count):
            first_row, first_column = tiles.first_row[task], tiles.first_column[task]
            for k in range(min(size, count - first_row)):
                a[first_row + k] += unit * rows[task * size + k]
            for k in range(min(size, count - first_column)):
                a[first_column + k] += unit * lane(columns[(task * size + k) // width], k % width)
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
    tiles = _Tiles(
        task=_tile(dim, bits),
        count=len(first_row),
        gm=bodies.gm,
        softening2=bodies.softening**2,
        heaviest=heaviest,
        size=size,
        first_row=first_row,
        first_column=first_column,
        per_length=1.0,
        per_mass=1.0,
    )
    if bits == 32:
        extent = np.abs(bodies.positions[:count] - bodies.positions[0]).max() + bodies.softening
        tiles.per_length, tiles.per_mass = 2.0 ** (20 - math.frexp(extent)[1]), 2.0 ** (10 - math.frexp(heaviest)[1])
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
