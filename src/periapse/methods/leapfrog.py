"""Leapfrog in its kick-drift-kick form."""

from periapse.compute.jit import kernel
from periapse.forces.base import Probe
from periapse.methods.fixed import FixedStep, FixedStepper, advance, collide, evaluate


@kernel
def _leapfrog(stepper: FixedStepper, probe: Probe, h: float) -> None:
    x, v, a = probe.base, probe.velocity, probe.rates
    v_half = stepper.v_sum if len(probe.power) else v
    if (
        stepper.elapsed == stepper.began and not stepper.primed
    ):  # Later steps start with the forces that the last ended on.
        evaluate(stepper, probe, 0.0, h)
    advance(v_half, v, h / 2, a)
    advance(x, x, h, v_half)
    collide(stepper, x, v_half, h)
    if len(probe.power):  # The energy books need the final velocity before it is known. This is good to second order.
        advance(v, v_half, h / 2, a)
    evaluate(stepper, probe, h, h)
    advance(v, v_half, h / 2, a)


class Leapfrog(FixedStep):
    """Velocity Verlet: second order, symplectic and reversible, with one force evaluation a step.

    With no `dt`, it chooses its step from the accelerations and the softening.
    """

    name = "leapfrog"
    scheme = _leapfrog
    takes_velocity_forces = False
