import math

import numpy as np
import pytest
from clusters import belt, directions, plummer, uniform
from support import binary, close

import periapse as pa
from periapse.forces import binding


def two_clusters(distance, speed):
    """The first is the denser. `speed` is in units of their escape speed from each other."""
    second = plummer(600, 0.6, 1.2, seed=1).centred().shifted([distance, 0, 0])
    return plummer(1000).centred() + second.boosted([speed * math.sqrt(2 * 1.6 / distance), 0, 0])


@pytest.mark.parametrize("e", [0, 0.6])
def test_virial_ratio_of_a_binary_at_apocentre(e):
    assert binary(e).boosted([3, 4]).shifted([100, 0]).virial_ratio() == pytest.approx(1 - e, rel=1e-12)


def test_a_softened_circular_binary_is_in_equilibrium():
    system = binary()
    system.softening = 1
    system.velocities *= 2**-0.75
    assert system.virial_ratio() == pytest.approx(1, rel=1e-12)


def test_virial_ratios_of_spheres():
    assert plummer(3000).virial_ratio() == pytest.approx(1, abs=0.04)
    sphere = uniform(2000)
    assert sphere.virial_ratio() == 0
    sphere.velocities = sphere.positions  # 2K and |W| are both 3/5.
    assert sphere.virial_ratio() == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("masses", [(1, 1), (1, 0.2), (1, 1e-9)])
def test_a_pair_parts_at_its_escape_speed(masses):
    escape = math.sqrt(2 * sum(masses))
    slow, fast = (pa.System(masses, [[0, 0], [1, 0]], [[0, 0], [0, k * escape]]) for k in (0.999, 1.001))
    assert slow.bound_mass() == sum(masses)
    assert fast.bound_mass() == 1


@pytest.mark.parametrize("jet", [False, True])
def test_fast_escapers_inside_a_cluster(jet):
    escapers = plummer(300, 0.3, seed=1)
    escapers.velocities = np.full((300, 3), 100) if jet else 2 * directions(np.random.default_rng(0), 300)
    assert (plummer(1000) + escapers).bound_mass() == pytest.approx(1, abs=0.003)


def test_a_body_held_only_by_an_escaper_goes_too():
    system = pa.System([1, 1, 0.5, 1e-3], [[0, 0], [0.001, 0], [10, 0], [10, 0.05]], [[0, 0], [0, 0], [9, 0], [2, 0]])
    assert system.bound_mass() == 2


@pytest.mark.parametrize("distance", [30, 1000])
@pytest.mark.parametrize(("speed", "mass"), [(0, 1.6), (0.8, 1.6), (1.2, 1), (-2, 1), (100, 1)])
def test_two_clusters_count_as_one_only_if_they_hold_each_other(distance, speed, mass):
    assert two_clusters(distance, speed).bound_mass() == pytest.approx(mass, abs=0.01)


def test_a_hot_cloud_is_unbound_and_a_cold_ring_is_bound():
    cloud = plummer(1000)
    cloud.velocities *= 3
    assert cloud.bound_mass() < 0.005
    assert belt(1000, 1e-6).bound_mass() == pytest.approx(1.002, rel=1e-12)


def test_bookkeeping_changes_nothing():
    system = plummer(600)
    system.velocities *= 1.35
    system.softening = 0.05
    length, speed, mass = 3e16, 1e3, 2e30
    other = pa.System(
        mass * system.masses[::-1],
        length * (system.positions[::-1] + 1e5),
        speed * (system.velocities[::-1] + 1e3),
        G=length * speed**2 / mass,
        softening=0.05 * length,
    )
    other.add_many(0, length * (1e5 + np.eye(3)), 1e9 * np.eye(3))
    assert 0.7 < system.bound_mass() < 0.97
    assert other.bound_mass() / mass == pytest.approx(system.bound_mass(), rel=1e-12)
    assert other.virial_ratio() == pytest.approx(system.virial_ratio(), rel=1e-8)


def test_the_cap_on_passes_warns(monkeypatch):
    monkeypatch.setattr(binding, "MOST_PASSES", 2)
    cloud = plummer(500)
    cloud.velocities *= 1.7
    with pytest.warns(pa.AccuracyWarning, match="2 passes"):
        assert cloud.bound_mass() > 0.1


def test_a_run_measures_on_fixed_axes():
    system = binary(0.5).grouped("pair")
    system.add(mass=1e-9, position=[50, 0], velocity=[3, 0])
    run = pa.simulate(system, np.pi, every=np.pi).rotating(0, 1)
    close(run.virial_ratio(group="pair"), [0.5, 1.5], 1e-9)
    close(run.bound_mass(), [1, 1], 0)


def test_nothing_to_measure():
    assert [pa.System(masses).bound_mass() for masses in ([], [0, 0], [2], [2, 0])] == [0, 0, 2, 2]
    for system in (pa.System(), pa.System([1]), pa.System(1, np.eye(2), G=0)):
        with pytest.raises(pa.InputError, match="no two bodies pull"):
            system.virial_ratio()
    with pytest.raises(pa.InputError, match="mass -1"):
        pa.System([1, -1], np.eye(2)).bound_mass()
