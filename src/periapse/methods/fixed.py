"""What the fixed-step schemes share.

A scheme is a kernel `scheme(stepper, probe, h)`. It takes one step of signed length h from `stepper.now` and leaves the
result in `probe.base` and `probe.velocity`. A state inside a step is one shorter step of the same scheme.
"""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from periapse.compute.jit import Kernel, call, inline, kernel
from periapse.compute.spans import Doubles, copy
from periapse.compute.status import COINCIDENT, INTERRUPTED, OK
from periapse.compute.structs import struct
from periapse.contacts.sieve import travel
from periapse.forces.base import Probe, Term, accelerate
from periapse.forces.field import Field
from periapse.forces.step import State, empty_state, time_at
from periapse.methods.base import Method, Stepper


@struct
class FixedStepper(Stepper):
    scheme: Kernel
    forces: Term
    ahead: Probe
    """Works in `end`, as `aside` does in `seen`."""
    aside: Probe
    dt: float
    began: float
    """What `elapsed` was when the leg began."""
    primed: int
    """`now.rates` holds the forces, although no step has been taken."""
    x_sum: Doubles
    """Scratch space for a scheme."""
    v_sum: Doubles

    @property
    def latest_dt(self) -> float:
        return self.dt

    def follow(self, earlier: Self) -> None:
        """The steps stay on their grid."""
        super().follow(earlier)
        self.start, self.elapsed, self.elapsed_low = earlier.start, earlier.elapsed, earlier.elapsed_low
        self.began, ours, theirs = self.elapsed, self.now.encounter, earlier.now.encounter
        ours.boldness, ours.force_error = theirs.boldness, theirs.force_error

    def restart_fields(self) -> tuple[str, ...]:
        return (*super().restart_fields(), "began")


@inline
def advance(target: Doubles, start: Doubles, h: float, rate: Doubles) -> None:
    for k in range(len(target)):
        target[k] = start[k] + h * rate[k]


@inline
def collide(stepper: FixedStepper, x: Doubles, v: Doubles, h: float) -> None:
    """After a drift from `now` to x with the velocities v. Contacts change both."""
    contacts = stepper.contacts
    if contacts:
        if contacts.clearance > 0.0:
            contacts.clearance -= travel(stepper.now.x, x)
            if contacts.clearance > 0.0:
                return
        call(contacts.replay if stepper.h else contacts.resolve, (contacts, stepper, v, abs(h)))


@inline
def evaluate(stepper: FixedStepper, probe: Probe, s: float, h: float) -> None:
    """The forces at the probe's state, which lies at `s` into a step of `h`. Both carry the run's direction."""
    probe.time[0], probe.earliest, probe.latest = time_at(stepper, abs(s)), min(-s, h - s), max(-s, h - s)
    accelerate(stepper.forces, probe)


@inline
def take_step(stepper: FixedStepper, state: State, probe: Probe, length: float) -> None:
    copy(state.numbers, stepper.now.numbers)
    probe.encounter.calm -= length
    call(stepper.scheme, (stepper, probe, stepper.direction * length))


@kernel
def _solve(stepper: FixedStepper) -> None:
    take_step(stepper, stepper.end, stepper.ahead, stepper.dt)
    if stepper.status.code != INTERRUPTED:
        stepper.h = stepper.dt


@inline
def _bridge(stepper: FixedStepper, s: float) -> None:
    """Bodies that cross between steps carry on, so a look that lands on the crossing takes the chord."""
    now, end, seen = stepper.now, stepper.end, stepper.seen
    for k in range(len(end.v)):
        if not math.isfinite(end.v[k]):
            return
    copy(seen.numbers, now.numbers)
    for k in range(len(now.x) + len(now.v)):
        seen.numbers[k] += s / stepper.dt * (end.numbers[k] - now.numbers[k])
    stepper.status.code = OK


@kernel
def _peek(stepper: FixedStepper, s: float) -> None:
    take_step(stepper, stepper.seen, stepper.aside, s)
    if stepper.status.code == COINCIDENT:
        _bridge(stepper, s)


@dataclass(frozen=True, kw_only=True)
class FixedStep(Method):
    adaptive = False
    acceptable_error = 1e-2
    remedy = 'Use a smaller dt, or method="gauss".'
    evaluations = 6
    scheme: ClassVar[Kernel]
    """The probe that it is given starts as a copy of `now`."""
    needs_scratch: ClassVar[bool] = False
    """Any scheme gets it if the probes keep `power`."""

    def stepper(self, field: Field) -> Stepper:
        return self._stepper(field, FixedStepper, solve=_solve, dt=self.dt)

    def _stepper(self, field: Field, kind: type[FixedStepper], **own: Any) -> Stepper:
        bodies = field.bodies
        now, end, seen = (empty_state(field, low_parts=False, carries_rates=True) for _ in range(3))
        ahead, aside = (field.probe(state.x, state.v, state.rates, state.encounter) for state in (end, seen))
        now.x[:], now.v[: now.x.size] = bodies.positions.ravel(), bodies.velocities.ravel()
        scratch = self.needs_scratch or now.v.size > now.x.size
        return kind(
            peek=_peek,
            status=bodies.status,
            now=now,
            end=end,
            seen=seen,
            drift=np.zeros(bodies.dim),
            scheme=self.scheme,
            forces=field.terms(1),
            ahead=ahead,
            aside=aside,
            x_sum=np.zeros(scratch * now.x.size),
            v_sum=np.zeros(scratch * now.v.size),
            **own,
        )
