"""Sums that give nothing back, with the bodies that feel them in lanes: the pull on test particles, and potentials."""

import math
from collections.abc import Callable

import numpy as np

from periapse.compute.jit import specialised
from periapse.compute.lanes import absolute, dot, inverse_root, largest, maximum, splat, squared
from periapse.compute.masks import exceeds, where
from periapse.compute.moves import across, lane
from periapse.compute.spans import Doubles, view
from periapse.compute.status import BRIEF, Status, run_kernel
from periapse.compute.structs import struct
from periapse.compute.threads import Job, spread
from periapse.forces.base import Encounter, Probe, Term
from periapse.forces.bodies import Bodies
from periapse.forces.encounters import end_watches, look_at, reach_of_passes, start_watch
from periapse.forces.newton import inverse_distance

WIDTH = 8
_TASK_WORK = BRIEF // 500


@struct
class _Targets(Job):
    gm: Doubles
    softening2: float
    size: int
    """Bodies in a task."""

    def divide(self, bodies: Bodies, gm: Doubles, targets: int, status: Status) -> None:
        self.gm, self.softening2 = gm, bodies.softening**2
        self.size = WIDTH * math.ceil(_TASK_WORK / (WIDTH * (len(gm) + 1)))
        self.count = math.ceil(targets / self.size)
        self.staff(bodies.threads_for(targets * len(gm)), status)


@struct
class _TestParticles(_Targets):
    probe: Probe
    heaviest: float
    reach: float
    found: Doubles


@struct
class _TestParticleTerm(Term):
    particles: _TestParticles


@specialised
def _pull(dim: int) -> Callable[..., None]:
    def pull(particles: _TestParticles, task: int, member: int) -> None:
        probe, gm, softening2, reach2 = particles.probe, particles.gm, particles.softening2, particles.reach**2
        x, v, a = view(probe.base, 1, dim), view(probe.velocity, 1, dim), view(probe.acceleration, 1, dim)
        start = len(gm) + task * particles.size
        end, encounter = min(start + particles.size, len(x)), start_watch(particles.found, task, probe)
        for first in range(start, end, WIDTH):
            here, passing = across(x, first, end, WIDTH), 0
            pulls, power, tides = splat(0.0, WIDTH, dim), splat(0.0, WIDTH, 1), splat(0.0, WIDTH, 1)
            for j in range(len(gm)):
                d = x[j] - here
                r2 = squared(d, softening2)
                inverse = inverse_root(r2)
                strength = (inverse * inverse) * (inverse * gm[j])
                pulls += strength * d
                power += strength * dot(d, v[j])
                tides = maximum(absolute(strength), tides)
                passing |= exceeds(reach2, r2)
            suspects = passing | exceeds(tides, encounter.tide)
            for i in range(first, min(first + WIDTH, end)):
                a[i] = lane(pulls, i - first)
                if len(probe.power):
                    probe.power[i] = lane(power, i - first)
                for j in range(len(gm) if suspects >> (i - first) & 1 else 0):
                    look_at(gm, softening2, probe, x, v, j, i, encounter)
            encounter.latest_tide = maximum(largest(tides), encounter.latest_tide)

    return pull


@specialised
def _accelerations(dim: int) -> Callable[..., None]:
    def accelerations(term: _TestParticleTerm, probe: Probe) -> None:
        particles, count = term.particles, len(probe.base) // dim
        particles.probe = probe
        v = view(probe.velocity, 1, dim)
        particles.reach = reach_of_passes(particles.heaviest, particles.softening2, probe, v, count)
        spread(particles)
        end_watches(particles.found, particles.count, probe, probe.encounter.latest_tide)

    return accelerations


def massless_term(bodies: Bodies) -> Term:
    """The massive bodies' pull on the rest."""
    particles = _TestParticles(task=_pull(bodies.dim), heaviest=bodies.heaviest)
    particles.divide(bodies, bodies.gm, bodies.count - bodies.massive, bodies.status)
    particles.found = np.zeros(particles.count * len(Encounter.layout))
    return _TestParticleTerm(kernel=_accelerations(bodies.dim), particles=particles)


@struct
class _Potentials(_Targets):
    x: Doubles
    x_low: Doubles
    bodies: int
    """In each frame."""
    potential: Doubles


@specialised
def _potentials(dim: int) -> Callable[..., None]:
    def potentials(job: _Potentials, task: int, member: int) -> None:
        gm, softening2, x, x_low = job.gm, job.softening2, view(job.x, 1, dim), view(job.x_low, 1, dim)
        first, last = task * job.size, min((task + 1) * job.size, len(x))
        while first < last:
            frame = first - first % job.bodies
            end = min(first + WIDTH, frame + job.bodies, last)
            here, potential = across(x, first, end, WIDTH), splat(0.0, WIDTH, 1)
            low = across(x_low, first, end, WIDTH) if len(x_low) else here
            for j in range(frame, frame + len(gm)):
                d = x[j] - here
                if len(x_low):
                    d += x_low[j] - low
                inverse = inverse_distance(d, softening2)
                if first <= j < end:
                    inverse = where(1 << (j - first), 0.0, inverse)
                potential -= gm[j - frame] * inverse
            for i in range(first, end):
                job.potential[i] = lane(potential, i - first)
            first = end

    return potentials


def summed_potentials(bodies: Bodies, x: Doubles, x_low: Doubles, gm: Doubles | None = None) -> Doubles:
    """If `gm` is given, only that many leading rows pull, and with those strengths."""
    job = _Potentials(x=x, x_low=x_low, bodies=bodies.count, potential=np.zeros(x.shape[:2]))
    job.divide(bodies, bodies.gm if gm is None else gm, job.potential.size, Status())
    run_kernel(lambda: job.run(_potentials(x.shape[2]), job.count), job.status, job.potential.size * len(job.gm))
    return job.potential
