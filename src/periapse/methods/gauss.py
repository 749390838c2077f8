"""Adaptive Gauss-Legendre collocation: how long each step is."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from periapse.compute.exact import two_sum
from periapse.compute.jit import call, specialised
from periapse.compute.lanes import dot, maximum, rough_root, splat, sqrt, total
from periapse.compute.masks import where
from periapse.compute.moves import lane
from periapse.compute.spans import Doubles, transform, view
from periapse.compute.status import NOT_FINITE, STALLED
from periapse.compute.structs import struct
from periapse.forces.base import Probe
from periapse.forces.bodies import LARGEST
from periapse.forces.field import Field
from periapse.forces.step import empty_state
from periapse.methods.base import Method, check_tolerance
from periapse.methods.collocation import Collocation, collocate
from periapse.methods.tableau import STAGES, TABLEAU
from periapse.model import totals

TOLERANCES = (1e-14, 1e-6)
"""Below the first, the error estimate is rounding noise. Above the second, it no longer bounds the error."""

_FEWEST_TO_SORT = 7
"""With fewer bodies, telling the settled from the rest costs more than it saves."""
_MOST_GROWTH = 2.0
_REDO_BELOW = 0.6
"""A step is taken again if the right length is under this fraction of it."""
_MOST_ATTEMPTS = 400
_SHORTEST = 1e-28
"""As a fraction of the time elapsed. The clock's two floats could count steps ten thousand times shorter."""


@struct
class GaussStepper(Collocation):
    ahead: Probe
    """Holds the stages of the solved step, which give a side step its first guess."""
    aside: Probe
    series: Doubles
    """The accelerations expected after `now`, as a power series in s / `unit`."""
    unit: float
    side_series: Doubles
    span: float
    """The length that `ahead` was solved for. A contact may have cut the step shorter."""
    next_h: float
    longest: float
    tolerance: float

    def follow(self, earlier: Self) -> None:
        super().follow(earlier)
        self.next_h = earlier.next_h

    def restart_fields(self) -> tuple[str, ...]:
        return (*super().restart_fields(), "series", "unit", "span", "next_h", "ahead.rates", "survey.pull_squared")


Kind = TypeVar("Kind", bound=GaussStepper)


@specialised
def _solve(dim: int) -> Callable[..., None]:
    def solve(stepper: GaussStepper) -> None:
        survey, tableau, status = stepper.survey, stepper.tableau, stepper.status
        a, series = view(stepper.ahead.acceleration, STAGES, dim), view(stepper.series, STAGES, dim)
        call(survey.kernel, (survey, stepper.direction))
        if status.code:
            return
        h = stepper.next_h
        if h == 0.0:  # Start at a tenth of the quickest pair's time scale.
            h = 0.1 / sqrt(sqrt(survey.tide_squared)) if survey.tide_squared else 1.0
        h = min(h, stepper.longest)
        if h * survey.closing_rate > 0.5:  # The stages could all miss the brief pull of a fly-by.
            h = 0.5 / survey.closing_rate

        failure = STALLED
        for _ in range(_MOST_ATTEMPTS):
            if not h > max(_SHORTEST * stepper.elapsed, 1e-10 / LARGEST):
                break
            call(stepper.collocate, (stepper, stepper.ahead, stepper.series, stepper.unit, h, stepper.end))
            if status.code:
                return
            worst, every = 1e-300, 0.0
            for i in range(len(a)):
                mode = total(a[i] * view(tableau.last_mode, STAGES, 1)[0])
                error = dot(mode, mode) * stepper.weight[i]
                worst, every = maximum(error, worst), every + error
            if not (stepper.converged and every < math.inf):
                failure = STALLED if every < math.inf else NOT_FINITE
                h /= 2
                continue
            ratio = rough_root(stepper.tolerance**2 / worst, 2 * (STAGES - 1))
            accepted = ratio > _REDO_BELOW
            if accepted:
                stepper.h = stepper.span = h
                if stepper.contacts:
                    call(stepper.contacts.resolve, (stepper.contacts, stepper, stepper.end.v, h))
                    if status.code:
                        stepper.h = 0.0
                        return
                if stepper.h < h:  # The step's polynomial is no guess for what follows a contact.
                    last = view(stepper.aside.acceleration, STAGES, dim)
                    for i in range(len(a)):
                        series[i] = where(1, lane(last[i], STAGES - 1), splat(0.0, STAGES, dim))
                    stepper.unit, stepper.next_h = h, max(h / 2, stepper.h)
                    return
            powers = view(tableau.powers_at_end if accepted else tableau.powers_at_start, STAGES, 1)
            for i in range(len(a)):
                series[i] = transform(powers, a, i)
            stepper.unit, stepper.next_h = h, h * min(ratio, _MOST_GROWTH)
            if accepted:
                return
            h = stepper.next_h
        status.code, strongest = failure, -1.0
        for i in range(len(a)):
            size = total(dot(a[i], a[i]))
            if size > strongest or math.isnan(size):
                status.first, strongest = i, size

    return solve


@specialised
def _peek(dim: int) -> Callable[..., None]:
    def peek(stepper: GaussStepper, s: float) -> None:
        # The step's own polynomial is good to about 1e-10, so it serves only as the first guess for a side step.
        a, series = view(stepper.ahead.acceleration, STAGES, dim), view(stepper.side_series, STAGES, dim)
        for i in range(len(a)):
            series[i] = transform(view(stepper.tableau.powers_at_start, STAGES, 1), a, i)
        call(stepper.collocate, (stepper, stepper.aside, stepper.side_series, stepper.span, s, stepper.seen))
        if stepper.contacts and not stepper.contacts.busy:
            call(stepper.contacts.replay, (stepper.contacts, stepper, stepper.seen.v, s))

    return peek


@dataclass(frozen=True, kw_only=True)
class Gauss(Method):
    """Gauss-Legendre collocation of order 16, with adaptive steps. It is accurate to rounding by default.

    `tolerance` is the size, relative to each body's acceleration, of the last Legendre mode of that acceleration over a
    step. The error of the step is about its square. A state inside a step is a shorter step from the same start.
    """

    name = "gauss"
    adaptive = True
    keeps_low_parts = True
    sharp = True
    acceptable_error = 1e-7
    remedy = "A very close pass costs digits; softening avoids it."
    needs_exact_gravity = True
    evaluations = 80

    tolerance: float = 1e-9

    def __post_init__(self) -> None:
        super().__post_init__()
        advice = f"; the default, {Gauss.tolerance:g}, is already accurate to rounding"
        check_tolerance(self.tolerance, TOLERANCES, advice)

    def stepper(self, field: Field, kind: type[Kind] = GaussStepper) -> Kind:  # type: ignore[assignment]
        """Another method may build on it, with a `kind` of its own."""
        bodies, status, dim = field.bodies, field.bodies.status, field.bodies.dim
        now, end, seen = (empty_state(field, low_parts=True, carries_rates=False) for _ in range(3))
        size = now.x.size
        # A common drift would swamp the offsets, and with them the bodies' relative motion.
        heavy = slice(bodies.heavy or None)  # Test particles must not change even its rounding.
        drift = totals.centre(np.abs(bodies.masses[heavy]), bodies.velocities[heavy]) if field.mutual else np.zeros(dim)
        v, v_low = two_sum(bodies.velocities, -drift)
        now.x[:], now.v[:size], now.v_low[:size] = bodies.positions.ravel(), v.ravel(), v_low.ravel()
        survey = field.gravity.survey(bodies)
        survey.x, survey.x_low, survey.v, survey.status = now.x, now.x_low, now.v, status
        ahead, aside = (field.probe_in_lanes(STAGES, now.x) for _ in range(2))
        if bodies.count >= _FEWEST_TO_SORT and len(field.forces) == 1:
            ahead.rows = aside.rows = np.zeros(bodies.count, np.int64)
        stepper = kind(
            solve=_solve(dim),
            peek=_peek(dim),
            status=status,
            now=now,
            end=end,
            seen=seen,
            drift=drift,
            collocate=collocate(dim),
            tableau=TABLEAU,
            forces=field.terms(STAGES),
            survey=survey,
            ahead=ahead,
            aside=aside,
            unit=1.0,
            longest=min(self.dt or LARGEST, LARGEST),
            tolerance=self.tolerance,
        )
        staged = STAGES * size
        stepper.allocate(coasting=staged, series=staged, side_series=staged, guess=STAGES**2, weight=bodies.count)
        return stepper
