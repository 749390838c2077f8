import numpy as np
import pytest
from clusters import belt, coasting, directions, plummer, plummer_radius, uniform
from support import binary, close

import periapse as pa

FRACTIONS = np.array([0.1, 0.5, 0.9])


def test_a_plummer_sphere():
    system = plummer(20_000, mass=3, radius=2).shifted([5, -7, 1])
    close(system.density_centre(), [5, -7, 1], 0.1)
    close(system.lagrangian_radii() / (2 * plummer_radius(FRACTIONS)), 1, 0.02)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("dim", "space"), [(3, 3), (2, 2), (2, 3)])
def test_noise_does_not_move_the_centre_of_a_uniform_sphere_or_disc(dim, space, seed):
    system = pa.System(1, np.pad(uniform(20_000, dim=dim, seed=seed).positions, [(0, 0), (0, space - dim)]))
    close(system.density_centre(), 0, 0.05)
    close(system.lagrangian_radii(), FRACTIONS ** (1 / dim), 0.015)


def test_a_lopsided_cusp_is_found_at_its_tip():
    rng = np.random.default_rng(0)
    root = np.sqrt(rng.random((20_000, 1)))
    r = root / (1 - root)
    close(pa.System(1, r * directions(rng, 20_000) + 0.5 * np.maximum(r - 0.5, 0)).density_centre(), 0, 0.02)


@pytest.mark.parametrize("distance", [5, 1e6])
@pytest.mark.parametrize(("mass", "radius"), [(1, 0.7), (0.1, 0.2), (3, 2)])
def test_the_denser_of_two_clusters(mass, radius, distance):
    system = plummer(3000) + plummer(3000, mass, radius, seed=1).shifted([distance, 0, 0])
    close(system.density_centre(), [distance if mass > radius**3 else 0, 0, 0], 0.25)


def test_escapers_move_only_the_outer_radii():
    system = plummer(6000, mass=0.6) + uniform(100, mass=0.3, radius=1e4).shifted([1e5, 0, 0])
    system.add(mass=0.1, position=[0, 1e12, 0])
    close(system.density_centre(), 0, 0.1)
    close(system.lagrangian_radii([0.3, 0.75, 1]) / [plummer_radius(0.5), 1e5, 1e12], 1, 0.03)


def test_a_tight_binary_is_not_the_centre():
    close((plummer(500) + pa.System(0.002, [[3, 0, 0], [3, 1e-9, 0]])).density_centre(), 0, 0.3)


def test_test_particles_count_only_when_there_is_nothing_else():
    dust = plummer(5000, mass=0, radius=0.1).shifted([9, 0, 0])
    close((dust + plummer(500)).lagrangian_radii(), plummer(500).lagrangian_radii(), 1e-12)
    close(dust.lagrangian_radii(), 0.1 * plummer_radius(FRACTIONS), 0.003)


@pytest.mark.parametrize("mass", [0, 1e-12])
def test_a_sun_is_the_centre_of_its_dust(mass):
    close(belt(3000, mass).density_centre(), 0, 0.006)


def test_few_bodies():
    close(binary().lagrangian_radii(), 0.5, 1e-15)
    for count in (1, 100):
        heap = pa.System(1, np.full((count, 2), 3.0))
        close(heap.density_centre(), 3, 0)
        assert heap.lagrangian_radii(0.5) == 0


@pytest.mark.parametrize("count", [40, 4000])
def test_bookkeeping_changes_nothing(count):
    system = plummer(count) + plummer(count // 2, 0.2, seed=1).shifted([6, 0, 0])
    order = np.random.default_rng(0).permutation(len(system))
    other = pa.System(2e30 * system.masses[order], 3e16 * (system.positions[order] + 1e5))
    close(other.density_centre() / 3e16 - 1e5, system.density_centre(), 1e-9)
    close(other.lagrangian_radii() / 3e16, system.lagrangian_radii(), 1e-9)


def test_a_run_measures_each_frame_and_group():
    still = [pa.System(s.masses, s.positions) for s in (plummer(2000), plummer(2000, radius=2))]
    run = coasting(still[0].grouped("A") + still[1].boosted([0, 10, 0]).shifted([50, 0, 0]).grouped("B"), 2, every=1)
    close(run.groups["B"], np.arange(2000, 4000), 0)
    close(run.density_centre(), np.zeros((3, 3)), 0.15)
    close(run.density_centre(group="B"), [[50, 0, 0], [50, 10, 0], [50, 20, 0]], 0.3)
    close(run.lagrangian_radii(0.5, group="B"), [2 * plummer_radius(0.5)] * 3, 0.05)
    assert run.lagrangian_radii().shape == (3, 3)
    assert coasting(still[0], 1, times=[]).lagrangian_radii([0.2, 0.4]).shape == (0, 2)


def test_bad_input():
    for fault, message in (
        (pa.System().density_centre, "no bodies"),
        (pa.System().lagrangian_radii, "no bodies"),
        (pa.System([1, -1], np.eye(2)).density_centre, "mass -1"),
        (lambda: binary().lagrangian_radii([10, 50]), "up to 1"),
        (lambda: binary().lagrangian_radii(0), "above 0"),
        (lambda: coasting(binary().grouped("pair")).density_centre(group="pear"), 'Did you mean "pair"'),
    ):
        with pytest.raises(pa.InputError, match=message):
            fault()
