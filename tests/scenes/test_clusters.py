"""The spheres, and what all the many-body scenes share."""

import subprocess
import sys
import tracemalloc
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from support import close

import periapse as pa

SCENES = ["plummer", "hernquist", "cold-collapse", "disc-galaxy", "galaxy-collision"]
SHARES = np.array([0.01, 0.1, 0.25, 0.5, 0.75, 0.9])


def lengths(vectors):
    return np.linalg.norm(vectors, axis=1)


@pytest.mark.parametrize("n", [20, 1001])
@pytest.mark.parametrize("name", SCENES)
def test_a_scene_has_its_count_and_mass_and_is_centred_at_rest(name, n):
    scenario = pa.load(name, n=float(n), mass=3)
    system = scenario.system
    assert (len(system), system.dim, system.G, list(scenario.settings)) == (n, 3, 1, ["until"])
    assert system.masses.sum() == pytest.approx(3, rel=1e-13)
    close([system.masses @ system.positions, system.momentum()], 0, 1e-12)
    outermost = [rows for group, rows in system.groups.items() if "/" not in group]
    assert np.concatenate(outermost).tolist() == list(range(n))


@pytest.mark.parametrize("name", SCENES)
def test_the_seed_decides_the_bodies(name):
    first, again, other = (pa.load(name, n=100, seed=seed).system.positions for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).all()


@pytest.mark.parametrize("name", SCENES)
def test_mass_and_radius_only_scale(name):
    unit, scaled = pa.load(name, n=100), pa.load(name, n=100, mass=9e30, radius=4e16)
    close(scaled.system.positions / 4e16, unit.system.positions, 1e-6)
    close(scaled.system.velocities / 1.5e7, unit.system.velocities, 1e-6)
    assert scaled.system.softening == pytest.approx(4e16 * unit.system.softening)
    assert scaled.settings["until"] == pytest.approx(4e16 / 1.5e7 * unit.settings["until"])


@pytest.mark.parametrize("name", SCENES)
def test_softening_shrinks_with_the_count_unless_given(name):
    few, many = (pa.load(name, n=n).system.softening for n in (1000, 8000))
    assert few == pytest.approx(2 * many)
    assert few > 0
    assert [pa.load(name, n=50, radius=3, softening=given).system.softening for given in (0, 0.2)] == [0, 0.2]


@pytest.mark.parametrize("name", SCENES)
def test_building_takes_little_memory(name):
    tracemalloc.start()
    pa.load(name, n=400_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * 400_000


@pytest.mark.parametrize(
    ("name", "radii"),
    [
        ("plummer", SHARES ** (1 / 3) / np.sqrt(1 - SHARES ** (2 / 3))),
        ("hernquist", np.sqrt(SHARES) / (1 - np.sqrt(SHARES))),
        ("cold-collapse", SHARES ** (1 / 3)),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_lagrangian_radii_about_the_origin(name, radii, seed):
    system = pa.load(name, seed=seed).system
    assert list(system.groups) == [name]
    assert np.quantile(lengths(system.positions), SHARES) == pytest.approx(radii, rel=0.007)
    assert np.median(lengths(system.positions[:2000])) == pytest.approx(radii[3], rel=0.15)


def hernquist_dispersion(r):
    """Hernquist 1990, equation 10."""
    return r * (1 + r) ** 3 * np.log1p(1 / r) - r / (1 + r) * (25 + 52 * r + 42 * r**2 + 12 * r**3) / 12


@pytest.mark.parametrize(
    ("name", "dispersion", "depth"),
    [
        ("plummer", lambda r: 1 / (6 * np.hypot(1, r)), lambda r: 1 / np.hypot(1, r)),
        ("hernquist", hernquist_dispersion, lambda r: 1 / (1 + r)),
    ],
)
def test_velocities_are_isotropic_and_bound_with_the_dispersion_of_the_model(name, dispersion, depth):
    system = pa.load(name, n=200_000).system
    r, v2 = lengths(system.positions), lengths(system.velocities) ** 2
    outward = np.vecdot(system.positions, system.velocities) / r
    for low, high in [(0, 0.3), (0.3, 1), (1, 3), (3, 10), (10, 50)]:
        shell = (low < r) & (r < high)
        assert v2[shell].mean() / 3 == pytest.approx(dispersion(r[shell]).mean(), rel=0.01)
        assert (outward[shell] ** 2).mean() == pytest.approx(v2[shell].mean() / 3, rel=0.06)
        close(np.cov(system.positions[shell].T / r[shell]), np.eye(3) / 3, 0.02)
    assert (v2 / 2 < 1.02 * depth(r)).all()


def test_plummer_speeds_follow_their_distribution():
    """q = v / v_escape has the density q² (1 − q²)^3.5, so q² is Beta(3/2, 9/2)."""
    from scipy.stats import beta

    system = pa.load("plummer", n=100_000).system
    q2 = lengths(system.velocities) ** 2 * np.hypot(1, lengths(system.positions)) / 2
    shares = [0.05, 0.25, 0.5, 0.75, 0.99]
    assert np.quantile(q2, shares) == pytest.approx(beta(1.5, 4.5).ppf(shares), rel=0.01)


@pytest.mark.parametrize(("name", "W"), [("plummer", -3 * np.pi / 32), ("hernquist", -1 / 6)])
def test_energies_are_in_virial_balance_with_the_default_softening(name, W):
    system = pa.load(name, n=2000).system
    assert system.kinetic_energy() == pytest.approx(-W / 2, rel=0.01)
    assert system.potential_energy() == pytest.approx(W, rel=0.02)
    assert 2 * system.kinetic_energy() == pytest.approx(-system.potential_energy(), rel=0.02)


def test_the_cold_sphere_is_at_rest_and_runs_past_its_bounce():
    scenario = pa.load("cold-collapse", n=2000, mass=2, radius=3)
    assert not scenario.system.velocities.any()
    assert lengths(scenario.system.positions).max() == pytest.approx(3, rel=1e-3)
    assert scenario.system.potential_energy() == pytest.approx(-3 / 5 * 2**2 / 3, rel=0.01)
    assert scenario.settings["until"] == pytest.approx(3 * np.pi / 2 * np.sqrt(3**3 / (2 * 2)))
    warm = pa.load("cold-collapse", n=2000, mass=2, radius=3, virial=0.4).system
    assert 2 * warm.kinetic_energy() == pytest.approx(-0.4 * warm.potential_energy(), rel=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 1}, r"n is 1. Give \d+ or more"),
        ({"n": 100.5}, "whole number"),
        ({"n": "many"}, "Give a number"),
        ({"n": 1e30}, "at most 50,000,000"),
        ({"n": 50_000_001}, "n is 50000001"),
        ({"seed": -1}, "seed is -1"),
        ({"seed": 0.5}, "seed is 0.5"),
        ({"mass": 0}, "mass is 0"),
        ({"radius": -1}, "radius is -1"),
        ({"radius": 1e300}, r"to 1e\+100"),
        ({"softening": -1}, "softening is -1"),
    ],
)
@pytest.mark.parametrize("name", SCENES)
def test_bad_options(name, options, message):
    with pytest.raises(pa.InputError, match=message):
        pa.load(name, **options)


def test_a_count_beyond_the_free_memory_is_refused(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1e8))
    with pytest.raises(pa.InputError, match=r"0\.1 GB of memory is free"):
        pa.load("plummer", n=2e6)


def test_scenes_need_neither_numba_nor_scipy():
    code = (
        f"import sys, periapse.scenes as s; [s.build(name, dict(n=50)) for name in {SCENES}];"
        "print({'numba', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("scene", ["plummer", "disc-galaxy"])
def test_another_G_keeps_the_balance(scene):
    usual, other = pa.load(scene, n=500), pa.load(scene, n=500, G=4.3e-3)
    assert other.system.virial_ratio() == pytest.approx(usual.system.virial_ratio())
    assert other.settings["until"] == pytest.approx(usual.settings["until"] / 4.3e-3**0.5)


def test_softenings_that_differ_by_rounding_agree():
    assert len(pa.load("plummer", n=200).system + pa.load("plummer", n=200, softening=0.08).system) == 400
