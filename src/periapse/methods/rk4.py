"""The classical Runge-Kutta method."""

from periapse.compute.jit import kernel
from periapse.forces.base import Probe
from periapse.methods.fixed import FixedStep, FixedStepper, advance, evaluate

_NODES = (0.0, 0.5, 0.5, 1.0, 0.0)
_WEIGHTS = (1.0, 2.0, 2.0, 1.0)


@kernel
def _rk4(stepper: FixedStepper, probe: Probe, h: float) -> None:
    x0, v0, x_sum, v_sum = stepper.now.x, stepper.now.v, stepper.x_sum, stepper.v_sum
    x, v, a = probe.base, probe.velocity, probe.rates
    for stage in range(4):
        evaluate(stepper, probe, _NODES[stage] * h)
        weight, reach = _WEIGHTS[stage], _NODES[stage + 1] * h
        for k in range(len(x)):
            x_sum[k] = (x_sum[k] if stage else 0.0) + weight * v[k]
            x[k] = x0[k] + reach * v[k]
        for k in range(len(v)):
            v_sum[k] = (v_sum[k] if stage else 0.0) + weight * a[k]
            v[k] = v0[k] + reach * a[k]
    advance(x, x0, h / 6, x_sum)
    advance(v, v0, h / 6, v_sum)


class RK4(FixedStep):
    """Fourth order, with four force evaluations a step. It is not symplectic, so its energy drifts slowly."""

    name = "rk4"
    scheme = _rk4
