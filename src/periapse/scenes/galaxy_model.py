"""An exponential disc with a bulge and a halo, balanced in their joint, softened gravity.

G, the total mass and the disc's scale length are 1. The bulge and the halo get isotropic distribution functions in the
spherical average of the potential, and the disc gets Gaussian velocities from the Jeans equations.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from periapse.model.checks import Array
from periapse.model.errors import InputError
from periapse.model.system import System
from periapse.scenes import sampling

FEWEST_BODIES = 10
_DISC_SHARE, _BULGE_SHARE = 0.4, 0.1
"""Of the bodies."""
_BULGE, _HALO = (0.25, 4.0), (6.0, 20.0)
"""The scale length and the taper's radius."""
_MOST_EXCESS = 0.02
"""How far random motion may exceed what balances gravity, as a share of the disc's virial."""

_r = np.geomspace(1e-4, 100, 600)
_STEP = math.log(_r[1] / _r[0])
_EDGES = np.append(0, _r * math.exp(_STEP / 2))
"""Of the shell about each radius."""
_HEIGHTS = (np.arange(100) + 0.5) / 20
_WEIGHTS = np.exp(-(_HEIGHTS**2) / 2) / np.exp(-(_HEIGHTS**2) / 2).sum()
"""To average over the disc's Gaussian layer, with heights in units of its thickness."""


def _slope(values: Array) -> Array:
    """d/d ln r."""
    slope: Array = np.gradient(values, _STEP, edge_order=2)
    return slope


def _density(scale: float, taper: float) -> Array:
    """A multiple of Hernquist's profile, tapered by a Gaussian."""
    return np.exp(-((_r / taper) ** 2)) / (_r * (_r + scale) ** 3)


def _shells(density: Array) -> Array:
    """The share of the mass at each radius."""
    shares: Array = density * _r**3 / (density @ _r**3)
    return shares


def _disc_within(R: Array) -> Array:
    share: Array = -np.expm1(-R) - R * np.exp(-R)
    return share


def _disc_shells(thickness: float) -> Array:
    R = np.sqrt((_EDGES[:, None] ** 2 - (thickness * _HEIGHTS) ** 2).clip(0))
    shares: Array = np.diff(_disc_within(R) @ _WEIGHTS)
    return shares


def _depth(shells: Array, softening: float) -> Array:
    """Ψ = −Φ of spherical shells, under Plummer's softening."""
    r, s = _r[:, None], _r
    psi: Array = 2 / (np.hypot(r + s, softening) + np.hypot(r - s, softening)) @ shells
    return psi


def _eddington(density: Array, psi: Array) -> Array:
    """A multiple of f at each Ψ: the integral of d²ρ/dΨ² / √(ℰ − Ψ), with dρ/dΨ linear between radii."""
    curvature = np.diff(_slope(density) / _slope(psi)) / np.diff(psi)
    f: Array = np.diff(np.sqrt((psi[:, None] - psi).clip(0))) @ curvature
    return f.clip(0)


def _sphere(rng: Generator, n: int, mass: float, density: Array, psi: Array) -> System:
    r = np.interp(np.sqrt(sampling.enclosed(n)), np.sqrt(np.append(0, np.cumsum(_shells(density)))), _EDGES)
    f = _eddington(density, psi)
    return sampling.sphere(
        rng, mass, r, psi=lambda r: np.interp(r, _r, psi), f=lambda binding: np.interp(-binding, -psi, f, right=0)
    )


def _pull_of_spheres(psi: Array, thickness: float) -> tuple[Array, Array]:
    """Ω² and ⟨z ∂Φ/∂z⟩, averaged through the disc's layer at each radius."""
    z = thickness * _HEIGHTS
    spin2 = np.interp(np.log(np.hypot(_r[:, None], z)), np.log(_r), -_slope(psi) / _r**2)
    return spin2 @ _WEIGHTS, spin2 @ (_WEIGHTS * z**2)


def _pull_of_disc(thickness: float, softening: float) -> tuple[Array, Array]:
    """The same for a disc of mass 1.

    The disc is a sum of Gaussians whose variances s have the density √(s/2π) exp(−s/2), and the softened kernel is
    (2/√π) ∫ exp(−t²(r² + ε²)) dt. Gaussians convolve in closed form, which leaves two sums, even in ln s and ln t.
    """
    step = 0.4
    s, t = np.exp(np.arange(-12, 4.5, step)), np.exp(np.arange(-9, 9, step / 2))
    masses = step * s * np.sqrt(s / math.tau) * np.exp(-s / 2)
    spread, layer = 1 + 2 * np.outer(t**2, s), 1 + (2 * t * thickness) ** 2
    kernel = step / math.sqrt(math.pi) * t * np.exp(-((t * softening) ** 2)) / np.sqrt(layer)
    rate = t[:, None] ** 2 / spread
    depth = np.exp(-rate * _r[:, None, None] ** 2) * (kernel[:, None] * masses / spread)
    return 2 * np.einsum("rts,ts->r", depth, rate), depth.sum(axis=2) @ (2 * (t * thickness) ** 2 / layer)


@dataclass(frozen=True)
class Galaxy:
    """`disc` and `bulge` are masses, `Q` is Toomre's, and `thickness` is the disc's rms height."""

    disc: float = 0.12
    bulge: float = 0.04
    Q: float = 1.5
    thickness: float = 0.15

    def sample(self, rng: Generator, n: int, softening: float) -> System:
        in_disc, in_bulge = round(_DISC_SHARE * n), round(_BULGE_SHARE * n) if self.bulge else 0
        bulge, halo, halo_mass = _density(*_BULGE), _density(*_HALO), 1 - self.disc - self.bulge
        of_spheres = _depth(self.bulge * _shells(bulge) + halo_mass * _shells(halo), softening)
        psi = of_spheres + self.disc * _depth(_disc_shells(self.thickness), softening)
        system = self._disc(rng, in_disc, of_spheres, softening).grouped("disc")
        if in_bulge:
            system += _sphere(rng, in_bulge, self.bulge, bulge, psi).grouped("bulge")
        return system + _sphere(rng, n - in_disc - in_bulge, halo_mass, halo, psi).grouped("halo")

    def _moments(self, of_spheres: Array, softening: float) -> tuple[Array, Array, Array, Array]:
        """The disc's mean speed of rotation, and its dispersions in R, φ and z, at each radius."""
        own = self.disc * np.array(_pull_of_disc(self.thickness, softening))
        spin2, vertical2 = own + _pull_of_spheres(of_spheres, self.thickness)
        kappa2 = 4 * spin2 + _slope(spin2)
        surface = self.disc / math.tau * np.exp(-_r)
        radial2 = (3.36 * self.Q * surface) ** 2 / kappa2
        tangential2 = radial2 * kappa2 / (4 * spin2)
        # The asymmetric drift. Σσ² goes as exp(−3R) / κ².
        mean2 = spin2 * _r**2 + radial2 * (1 - 3 * _r - _slope(np.log(kappa2))) - tangential2
        shares = surface * _r**2
        if (-mean2).clip(0) @ shares > _MOST_EXCESS * (spin2 * _r**2) @ shares:
            raise InputError(
                f"A disc with Q = {self.Q:g} and {self.disc:g} of the mass has more random motion than its gravity can "
                "hold. Give a smaller softening or, for disc-galaxy, a lower Q, a lighter disc or a heavier bulge."
            )
        return np.sqrt(mean2.clip(0)), np.sqrt(radial2), np.sqrt(tangential2), np.sqrt(vertical2)

    def _disc(self, rng: Generator, n: int, of_spheres: Array, softening: float) -> System:
        R = np.interp(np.sqrt(sampling.enclosed(n)), np.sqrt(_disc_within(_EDGES)), _EDGES)
        mean, radial, tangential, vertical = (np.interp(R, _r, part) for part in self._moments(of_spheres, softening))
        cos, sin = sampling.balanced_directions(rng, R, dim=2).T
        out, along = radial * rng.standard_normal(n), mean + tangential * rng.standard_normal(n)
        positions = np.column_stack([R * cos, R * sin, self.thickness * rng.standard_normal(n)])
        velocities = np.column_stack([out * cos - along * sin, out * sin + along * cos, rng.normal(0, vertical)])
        return sampling.at_rest(rng, self.disc, positions, velocities)
