"""The classical Runge-Kutta method."""

from periapse.compute.jit import inline, kernel
from periapse.forces.base import Probe
from periapse.methods.fixed import FixedStep, FixedStepper, collide, evaluate


@inline
def _next(stage: int, h: float, start: float, slope: float, slopes: float) -> tuple[float, float]:
    """For one number: where the next stage lies, and the sum k₁ + 2k₂ + 2k₃ + k₄ so far."""
    if stage == 0:
        return start + h / 2 * slope, slope
    if stage == 3:
        return start + h / 6 * (slopes + slope), 0.0
    return start + (h / 2 if stage == 1 else h) * slope, slopes + 2 * slope


@inline
def _stage(stepper: FixedStepper, probe: Probe, stage: int, h: float, s: float) -> None:
    x0, v0, x_sum, v_sum = stepper.now.x, stepper.now.v, stepper.x_sum, stepper.v_sum
    x, v, a = probe.base, probe.velocity, probe.rates
    evaluate(stepper, probe, s, h)
    for k in range(len(v)):
        if k < len(x):
            x[k], x_sum[k] = _next(stage, h, x0[k], v[k], x_sum[k])
        v[k], v_sum[k] = _next(stage, h, v0[k], a[k], v_sum[k])


@inline
def _collide_on_the_chord(stepper: FixedStepper, probe: Probe, h: float) -> None:
    x, v, a, chord, unchanged = probe.base, probe.velocity, probe.rates, stepper.x_sum, stepper.v_sum
    for k in range(len(x)):
        chord[k] = unchanged[k] = (x[k] - stepper.now.x[k]) / h
        a[k] = (v[k] - stepper.now.v[k]) / h
    collide(stepper, x, chord, h)
    for k in range(len(x)):
        v[k] += chord[k] - unchanged[k]


@kernel
def _rk4(stepper: FixedStepper, probe: Probe, h: float) -> None:
    _stage(stepper, probe, 0, h, 0.0)
    _stage(stepper, probe, 1, h, h / 2)
    _stage(stepper, probe, 2, h, h / 2)
    _stage(stepper, probe, 3, h, h)
    if stepper.contacts:
        _collide_on_the_chord(stepper, probe, h)
    probe.encounter.wear += (probe.encounter.latest_tide * h**2) ** 3 / 36  # What a step does to a circular orbit.


class RK4(FixedStep):
    """Fourth order, with four force evaluations a step. It is not symplectic, so its energy drifts slowly."""

    name = "rk4"
    scheme = _rk4
    needs_scratch = True
