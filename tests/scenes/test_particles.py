import itertools

import numpy as np
import pytest
from gases import gaps
from support import close, numpy_accelerations

import periapse as pa


def sandbox_step(system, dt):
    """Gravity, velocity, position, collisions."""
    x, v, m, r, gone = system.positions, system.velocities, system.masses, system.radii, set()
    v += dt * numpy_accelerations(system)
    x += dt * v
    touching = np.linalg.norm(x[:, None] - x, axis=2) <= r[:, None] + r
    for i, j in np.argwhere(np.triu(touching, 1)):
        distance = np.linalg.norm(x[j] - x[i])
        if i == 0:
            gone.add(j)
        elif distance <= r[i] + r[j] and not {i, j} & gone:
            normal, reduced = (x[j] - x[i]) / distance, 1 / (1 / m[i] + 1 / m[j])
            impulse = -2 * min((v[j] - v[i]) @ normal, 0) * reduced * normal
            push = (r[i] + r[j] - distance) * reduced * normal
            v[i], v[j], x[i], x[j] = (
                v[i] - impulse / m[i],
                v[j] + impulse / m[j],
                x[i] - push / m[i],
                x[j] + push / m[j],
            )
    for id in system.ids[list(gone)].tolist():
        system.remove(id)


@pytest.mark.parametrize("name", ["sandbox", "sandbox-3d"])
def test_the_sandbox_step_by_step(name):
    scene = pa.load(name, n=300, seed=2)
    scene.settings["dt"] = 0.003
    scene.system.velocities[1:30] *= 0.2
    simulation = pa.Simulation(scene)
    assert scene.system.G == 0.6
    for _ in range(400):
        expected = simulation.system
        sandbox_step(expected, scene.settings["dt"])
        simulation.step()
        assert simulation.system.ids.tolist() == expected.ids.tolist()
        close(simulation.system.state_vector(), expected.state_vector(), 1e-12)
    counts = simulation.report.events
    assert min(counts["collision"], counts["absorption"]) > 3
    assert simulation.system["sun"].mass == 1


@pytest.mark.parametrize(
    ("name", "n"), list(itertools.product(["sandbox", "sandbox-3d", "accretion", "rubble-pile"], [2, 7, 40, 900]))
)
def test_particles_start_apart_with_one_density(name, n):
    system = pa.load(name, n=n, seed=n).system
    particles = system.group(next(iter(system.groups)))
    assert len(particles) == n
    assert gaps(system).min() > 0
    close(np.ptp(np.log(particles.masses / particles.radii**system.dim)), 0, 1e-12)


@pytest.mark.long
@pytest.mark.parametrize("name", ["sandbox", "sandbox-3d", "accretion", "rubble-pile"])
def test_each_runs_to_its_end_with_no_warning(name):
    report = pa.simulate(pa.load(name, n=200), times=[]).report
    assert sum(report.events.values()) > 20
    assert report.energy_error < 1e-2


@pytest.mark.parametrize("moving", [1, 2, 3])
def test_as_many_balls_leave_newtons_cradle_as_strike_it(method, moving):
    scene = pa.load("newtons-cradle", moving=moving)
    run = pa.simulate(scene, times=[2, 6, 8], method=method, dt=0.3)
    close(run.velocities[0, :, 0], np.arange(5) >= 5 - moving, 1e-12)
    close(run.velocities[1, :, 0], -1.0 * (np.arange(5) < moving), 1e-12)
    close(run.positions[2], scene.system.positions, 1e-12)
