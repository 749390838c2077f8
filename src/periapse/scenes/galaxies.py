"""Disc galaxies, alone and in collision."""

import math

import numpy as np

from periapse.model import checks
from periapse.model.checks import Array
from periapse.model.errors import InputError
from periapse.model.scenario import Scenario
from periapse.model.system import System
from periapse.scenes import size
from periapse.scenes.galaxy_model import FEWEST_BODIES, Galaxy


def _default_softening(n: int) -> float:
    return 3 / math.cbrt(max(n, 1000))


def _softening_in_radii(given: size.Size) -> float:
    if given.softening >= given.radius:
        raise InputError(
            f"softening is {given.softening:g}, which would blur away a disc of radius {given.radius:g}. "
            "Give less than the radius, or leave it out."
        )
    return given.softening / given.radius


def disc_galaxy(
    n: int = 20_000,
    seed: int = 0,
    mass: float = 1.0,
    radius: float = 1.0,
    softening: float | None = None,
    G: float = 1.0,
    disc: float = Galaxy.disc,
    bulge: float = Galaxy.bulge,
    Q: float = Galaxy.Q,
    thickness: float = Galaxy.thickness,
) -> Scenario:
    """A turning disc of stars, with a bulge and a dark halo.

    `radius` is the disc's scale length, and `thickness` its rms height in radii. `disc` and `bulge` are shares of the
    mass, and the halo has the rest. `Q` is Toomre's. It runs for about three turns at two scale lengths.
    """
    given = size.checked(n, seed, mass, radius, softening, G, _default_softening, FEWEST_BODIES)
    galaxy = Galaxy(
        size.between("disc", disc, 0.001, 0.5),
        size.between("bulge", bulge, 0, 0.4),
        size.between("Q", Q, 0, 3),
        size.between("thickness", thickness, 0.01, 0.5),
    )
    return given.scenario(galaxy.sample(given.rng, given.n, _softening_in_radii(given)), until=100.0)


def _parabola(pericentre: float, separation: float) -> tuple[Array, Array, float]:
    """The position and velocity on the way in to a pericentre on the x axis, and the time left (Barker's equation)."""
    D = -math.sqrt(separation / pericentre - 1)
    position = pericentre * np.array([1 - D**2, 2 * D, 0])
    velocity = math.sqrt(2 * pericentre) / separation * np.array([-D, 1, 0])
    return position, velocity, -math.sqrt(2 * pericentre**3) * (D + D**3 / 3)


def galaxy_collision(
    n: int = 20_000,
    seed: int = 0,
    mass: float = 1.0,
    radius: float = 1.0,
    softening: float | None = None,
    G: float = 1.0,
    ratio: float = 1.0,
    pericentre: float = 3.0,
    separation: float = 25.0,
    tilt_a: float = 0.25,
    tilt_b: float = 1.0,
) -> Scenario:
    """Two disc galaxies swing past each other, throw out tidal tails, and merge.

    `mass` is that of both, `ratio` is B's over A's, and `radius` is A's scale length. They start `separation` radii
    apart, on the parabola that would take point masses to `pericentre` radii. A tilt of 0 turns a disc with the orbit.
    """
    given = size.checked(n, seed, mass, radius, softening, G, _default_softening, 2 * FEWEST_BODIES)
    ratio, blur = size.between("ratio", ratio, 0.1, 1), _softening_in_radii(given)
    separation = size.between("separation", separation, 10, 1000)
    pericentre = size.between("pericentre", pericentre, 0.001, separation)
    position, velocity, approach = _parabola(pericentre, separation)
    tilt_a, tilt_b = checks.number("tilt_a", tilt_a), checks.number("tilt_b", tilt_b)
    mass_b = ratio / (1 + ratio)
    in_b = max(FEWEST_BODIES, round(mass_b * given.n))

    def galaxy(name: str, n: int, mass: float, length: float, tilt: float, axis: str, arm: float) -> System:
        system = Galaxy().sample(given.rng, n, blur / length)
        size.rescale(system, mass, length)
        return system.rotated(tilt, axis).shifted(arm * position).boosted(arm * velocity).grouped(name)

    system = galaxy("A", given.n - in_b, 1 - mass_b, 1.0, tilt_a, "x", -mass_b)
    system += galaxy("B", in_b, mass_b, math.sqrt(ratio), tilt_b, "y", 1 - mass_b)  # As bright a surface as A's.
    # A wider pass or a lighter companion takes longer to merge.
    return given.scenario(system, until=approach + 110 * max(pericentre, 3) / ratio**0.25)
