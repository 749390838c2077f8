"""The three first-order schemes, which differ only in which update sees the other's result."""

from periapse.compute.jit import kernel
from periapse.forces.base import Probe
from periapse.methods.fixed import FixedStep, FixedStepper, advance, collide, evaluate


@kernel
def _euler(stepper: FixedStepper, probe: Probe, h: float) -> None:
    x, v, a = probe.base, probe.velocity, probe.rates
    evaluate(stepper, probe, 0.0, h)
    advance(x, x, h, v)
    collide(stepper, x, v, h)
    advance(v, v, h, a)
    probe.encounter.wear += 2 * probe.encounter.latest_tide * h**2  # What a step does to a circular orbit.


@kernel
def _kick_drift(stepper: FixedStepper, probe: Probe, h: float) -> None:
    x, v, a = probe.base, probe.velocity, probe.rates
    evaluate(stepper, probe, 0.0, h)
    advance(v, v, h, a)
    advance(x, x, h, v)
    collide(stepper, x, v, h)


@kernel
def _drift_kick(stepper: FixedStepper, probe: Probe, h: float) -> None:
    x, v, a = probe.base, probe.velocity, probe.rates
    advance(x, x, h, v)
    collide(stepper, x, v, h)
    evaluate(stepper, probe, h, h)
    advance(v, v, h, a)


class Euler(FixedStep):
    """Forward Euler: both updates use the old state. It gains energy, so orbits spiral outward."""

    name = "euler"
    scheme = _euler


class KickDrift(FixedStep):
    """Symplectic Euler: the velocity, then the position from the new velocity."""

    name = "kick-drift"
    scheme = _kick_drift


class DriftKick(FixedStep):
    """Symplectic Euler: the position, then the velocity from the forces at the new position."""

    name = "drift-kick"
    scheme = _drift_kick
