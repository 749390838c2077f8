"""One Gauss-Legendre step of a given length, with its eight stages in SIMD lanes.

The stages are found by fixed-point iteration, and one call of a force serves all eight. They are held as offsets from
the step's start, so a close pair stays accurate however far it is from the origin.
"""

from collections.abc import Callable

from periapse.compute.exact import two_sum
from periapse.compute.jit import Kernel, call, inline, specialised
from periapse.compute.lanes import Real, dot, fma, largest, maximum, splat, total
from periapse.compute.spans import Doubles, transform, view
from periapse.compute.structs import struct
from periapse.forces.base import Probe, Survey, Term, accelerate
from periapse.forces.step import State, time_at
from periapse.methods.base import Stepper
from periapse.methods.tableau import STAGES, Tableau

# Both are changes in a stage's offset, as a fraction of h² times the size of the body's acceleration.
_SETTLED = 1e-17
"""The iteration ends when it expects no greater change. At ten times this, a circular orbit's energy drifts."""
_NOISE = 1e-12
"""A change that has stopped shrinking is rounding if it is below this, and divergence if not."""
_MOST_ITERATIONS = 24


@struct
class Collocation(Stepper):
    collocate: Kernel
    tableau: Tableau
    forces: Term
    survey: Survey
    converged: int
    weight: Doubles
    """For each body, one over the square of the size of its acceleration."""
    coasting: Doubles
    """Scratch: the stages' offsets if there were no forces."""
    guess: Doubles
    """Scratch: a matrix from a power series to the stages."""


@inline
def _lanes(row: Doubles) -> Real:
    return view(row, STAGES, 1)[0]


@inline
def _integral(weights: Doubles, weights_low: Doubles, rate: Real) -> Real:
    return total(fma(rate, _lanes(weights), rate * _lanes(weights_low)))


@specialised
def collocate(dim: int) -> Callable[..., None]:
    def collocate(
        stepper: Collocation, probe: Probe, series: Doubles, unit: float, length: float, result: State
    ) -> None:
        """Step from `now` to `result`, from a first guess of the accelerations: a power `series` in s / `unit`."""
        tableau, now, h = stepper.tableau, stepper.now, stepper.direction * length
        x, x_low, v, v_low = view(now.x, 1, dim), view(now.x_low, 1, dim), view(now.v, 1, dim), view(now.v_low, 1, dim)
        offset, coasting = view(probe.offset, STAGES, dim), view(stepper.coasting, STAGES, dim)
        stage_v, a = view(probe.velocity, STAGES, dim), view(probe.acceleration, STAGES, dim)
        once, twice = view(tableau.once, STAGES, 1), view(tableau.twice, STAGES, 1)
        c, weight, h2 = _lanes(tableau.nodes), stepper.weight, h * h
        view(probe.time, STAGES, 1)[0] = time_at(stepper, c * length)

        guess, powers = view(stepper.guess, STAGES, 1), view(series, STAGES, dim)
        _scale_columns(guess, view(tableau.powers_twice, STAGES, 1), h2, length / unit)
        for i in range(len(x)):
            coasting[i] = h * fma(c, v[i], c * v_low[i] + _lanes(tableau.nodes_low) * v[i]) + x_low[i]
            offset[i] = coasting[i] + transform(guess, powers, i)
        if len(stage_v):
            _scale_columns(guess, view(tableau.powers_once, STAGES, 1), h, length / unit)
            for i in range(len(stage_v)):
                stage_v[i] = v[i] + transform(guess, powers, i)

        # A body's acceleration is judged by its size before forces cancel, or noise would be divided by noise.
        probe.row_count, term, sizes = 0, stepper.forces, stepper.survey.pull_squared
        while term:
            call(term.kernel, (term, probe))
            term = term.next
            for i in range(len(x)):
                size = maximum(largest(dot(a[i], a[i])), sizes[i])
                weight[i] = size if term else 1.0 / (size + 1e-300)
            sizes = weight

        # One close pair sets the step, and the other bodies settle long before it does. They then drop out,
        # except in the first step: its guess is zero, which a body at a point of balance would seem to confirm.
        rows, unsettled = probe.rows, len(x)
        sorting = len(rows) > 0 and stepper.elapsed > 0.0
        for i in range(len(rows)):
            rows[i] = i
        stepper.converged = False
        previous, per_h4 = 0.0, 1.0 / (h2 * h2 + 1e-300)
        for iteration in range(_MOST_ITERATIONS):
            changes, kept = splat(0.0, STAGES, 1), 0
            for k in range(unsettled):
                i = rows[k] if sorting else k
                new = h2 * transform(twice, a, i) + coasting[i]
                moved = dot(new - offset[i], new - offset[i]) * weight[i]
                changes, offset[i] = maximum(moved, changes), new
                if sorting:
                    rows[kept] = i
                    kept += largest(moved) * per_h4 > _SETTLED**2
            change = largest(changes) * per_h4  # Squared, as is `previous`.
            if change == 0.0 or (iteration > 0 and change >= previous):
                stepper.converged = change <= _NOISE**2
                break
            if sorting:
                unsettled = probe.row_count = kept
                if not unsettled:
                    stepper.converged = True
                    break
            for i in range(len(stage_v)):
                stage_v[i] = v[i] + (h * transform(once, a, i) + v_low[i])
            accelerate(stepper.forces, probe)
            if change * change <= _SETTLED**2 * previous:
                stepper.converged = True
                break
            previous = change

        new_x, new_x_low = view(result.x, 1, dim), view(result.x_low, 1, dim)
        new_v, new_v_low = view(result.v, 1, dim), view(result.v_low, 1, dim)
        for i in range(len(x)):
            bend = h * _integral(tableau.drift, tableau.drift_low, a[i]) + v_low[i]
            new_x[i], new_x_low[i] = two_sum(x[i], fma(h, v[i], h * bend + x_low[i]))
            new_v[i], new_v_low[i] = two_sum(v[i], fma(h, _integral(tableau.kick, tableau.kick_low, a[i]), v_low[i]))
        power = view(probe.power, STAGES, 1)
        for i in range(len(power)):
            k = len(now.x) + i
            gain = h * _integral(tableau.kick, tableau.kick_low, power[i]) + now.v_low[k]
            result.v[k], result.v_low[k] = two_sum(now.v[k], gain)

    return collocate


@inline
def _scale_columns(target: Real, columns: Real, factor: float, ratio: float) -> None:
    for k in range(STAGES):
        target[k] = columns[k] * factor
        factor *= ratio
