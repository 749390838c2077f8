import numpy as np
import pytest
from scipy import integrate, special
from support import close

import periapse as pa

SHARES = np.array([0.1, 0.5, 0.9])
SPHERES = {"bulge": (0.04, 0.25, 4), "halo": (0.84, 6, 20)}
"""The mass, the scale length and the taper's radius, as the manual gives them."""


def mass_within(r, mass, scale, taper):
    def shell(r):
        return r / (r + scale) ** 3 * np.exp(-((r / taper) ** 2))

    return mass * integrate.quad(shell, 0, r)[0] / integrate.quad(shell, 0, 6 * taper, points=[scale])[0]


def circular_speed(R):
    """Freeman's thin exponential disc, to first order in a thickness of 0.01, with the two spheres."""
    y = R / 2
    disc = 2 * 0.12 * y**2 * (special.i0(y) * special.k0(y) - special.i1(y) * special.k1(y))
    disc -= 0.12 * R * np.exp(-R) * 2 * 0.01 / np.sqrt(np.pi)
    return np.sqrt(disc + sum(mass_within(R, *sphere) for sphere in SPHERES.values()) / R)


def ring(system, R):
    """The radial, tangential and vertical velocities of the disc's bodies near a radius."""
    disc = system.group("disc")
    place, velocity = (vectors[:, 0] + 1j * vectors[:, 1] for vectors in (disc.positions, disc.velocities))
    near, turned = np.abs(np.abs(place) - R) < 0.15, velocity * np.abs(place) / place
    return turned.real[near], turned.imag[near], disc.velocities[near, 2]


def centre(system):
    return np.average([system.positions, system.velocities], axis=1, weights=system.masses)


def test_the_parts_have_their_masses_and_profiles():
    system = pa.load("disc-galaxy").system
    assert {name: len(rows) for name, rows in system.groups.items()} == {"disc": 8000, "bulge": 2000, "halo": 10000}
    disc = system.group("disc")
    R = np.quantile(np.hypot(*disc.positions.T[:2]), SHARES)
    close(1 - (1 + R) * np.exp(-R), SHARES, 0.002)
    assert disc.masses.sum() == pytest.approx(0.12)
    assert disc.positions[:, 2].std() == pytest.approx(0.15, rel=0.03)
    for name, sphere in SPHERES.items():
        part = system.group(name)
        radii = np.quantile(np.linalg.norm(part.positions, axis=1), SHARES)
        assert [mass_within(r, *sphere) for r in radii] == pytest.approx(SHARES * part.masses.sum(), rel=0.005)


@pytest.mark.parametrize("R", [1, 2, 4])
def test_a_cold_thin_disc_has_the_rotation_curve_of_freeman(R):
    _, along, _ = ring(pa.load("disc-galaxy", Q=0, thickness=0.01, softening=0).system, R)
    assert along.mean() == pytest.approx(circular_speed(R), rel=0.005)


@pytest.mark.parametrize("R", [1, 2, 3])
def test_a_warm_thin_disc_has_its_toomre_q_and_lags_by_the_asymmetric_drift(R):
    def kappa(R):
        return np.sqrt(np.diff([(r * circular_speed(r)) ** 2 for r in (R - 0.01, R + 0.01)])[0] / 0.02 / R**3)

    def surface(R):
        return 0.12 / (2 * np.pi) * np.exp(-R)

    out, along, up = ring(pa.load("disc-galaxy", n=400_000, Q=2, thickness=0.01, softening=0).system, R)
    assert out.std() * kappa(R) / (3.36 * surface(R)) == pytest.approx(2, rel=0.04)
    assert along.std() / out.std() == pytest.approx(kappa(R) * R / (2 * circular_speed(R)), rel=0.04)
    slope = R * np.diff([np.log(surface(r) ** 3 / kappa(r) ** 2) for r in (R - 0.05, R + 0.05)])[0] / 0.1
    assert circular_speed(R) ** 2 - np.mean(along**2) == pytest.approx(-out.var() * (1 + slope), rel=0.1)
    # A Gaussian sheet of rms height h has σ² = 2√π GΣh, and the spheres add a little.
    assert 1 < up.var() / (2 * np.sqrt(np.pi) * surface(R) * 0.01) < 1.1


@pytest.mark.parametrize("options", [{}, {"softening": 0.6}, {"disc": 0.4, "bulge": 0.2, "thickness": 0.3}])
def test_each_part_is_in_virial_balance_with_the_real_forces(options):
    system = pa.load("disc-galaxy", n=12_000, **options).system
    motion, pull = system.velocities**2, -system.positions * pa.accelerations(system)
    for rows in system.groups.values():
        assert motion[rows].sum() == pytest.approx(pull[rows].sum(), rel=0.03)
    disc = system.groups["disc"]
    assert motion[disc, 2].sum() == pytest.approx(pull[disc, 2].sum(), rel=0.1)


def test_a_galaxy_may_have_no_bulge():
    system = pa.load("disc-galaxy", n=100, bulge=0).system
    assert (len(system), list(system.groups)) == (100, ["disc", "halo"])
    assert system.group("halo").masses.sum() == pytest.approx(0.88)


def test_the_lightest_companion_has_every_part_with_the_fewest_bodies():
    system = pa.load("galaxy-collision", n=20, ratio=0.1).system.group("B")
    assert (list(system.groups), system.masses.sum()) == (["disc", "bulge", "halo"], pytest.approx(1 / 11))


def test_the_galaxies_approach_on_their_parabola():
    system = pa.load("galaxy-collision", n=3000, mass=6, radius=2, ratio=0.5, pericentre=5, separation=40).system
    parts = ("", "/disc", "/bulge", "/halo")
    assert list(system.groups) == [galaxy + part for galaxy in "AB" for part in parts]
    a, b = system.group("A"), system.group("B")
    assert [len(a), len(b), a.masses.sum(), b.masses.sum()] == pytest.approx([2000, 1000, 4, 2])
    x, v = centre(b) - centre(a)
    assert (np.linalg.norm(x), v @ v) == pytest.approx((80, 2 * 6 / 80))
    close(np.cross(x, v), [0, 0, np.sqrt(2 * 6 * 10)], 1e-10)
    assert x @ v < 0


def test_each_colliding_galaxy_is_tilted_and_in_balance_by_itself():
    system = pa.load("galaxy-collision", n=9000, ratio=0.5, tilt_a=0.5, tilt_b=2).system
    spins = {"A": [0, -np.sin(0.5), np.cos(0.5)], "B": [np.sin(2), 0, np.cos(2)]}
    for (name, direction), length in zip(spins.items(), (1, 0.5**0.5), strict=True):
        galaxy = system.group(name).centred()
        spin = galaxy.group("disc").angular_momentum()
        close(spin / np.linalg.norm(spin), direction, 0.02)
        assert np.median(np.linalg.norm(galaxy.group("disc").positions, axis=1)) == pytest.approx(1.68 * length, 0.02)
        virial = galaxy.masses @ np.vecdot(galaxy.positions, pa.accelerations(galaxy))
        assert 2 * galaxy.kinetic_energy() == pytest.approx(-virial, rel=0.03)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("disc-galaxy", {"n": 9}, "10 or more"),
        ("disc-galaxy", {"disc": 0}, "disc is 0"),
        ("disc-galaxy", {"bulge": 0.9}, "from 0 to 0.4"),
        ("disc-galaxy", {"Q": -1}, "Q is -1"),
        ("disc-galaxy", {"thickness": 0}, "thickness is 0"),
        ("disc-galaxy", {"radius": 0.1, "softening": 0.2}, "blur away"),
        ("disc-galaxy", {"disc": 0.5, "bulge": 0, "Q": 3}, "more random motion"),
        ("galaxy-collision", {"ratio": 2}, "ratio is 2"),
        ("galaxy-collision", {"separation": 1}, "separation is 1"),
        ("galaxy-collision", {"pericentre": 30}, "to 25"),
        ("galaxy-collision", {"tilt_b": "up"}, "tilt_b is"),
    ],
)
def test_bad_options(name, options, message):
    with pytest.raises(pa.InputError, match=message):
        pa.load(name, **options)
