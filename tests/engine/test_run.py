import pickle

import numpy as np
import pytest
from support import close, planets, same_bits

import periapse as pa


@pytest.fixture(scope="module")
def run():
    return pa.simulate(planets(), 5, every=0.001)


def test_shapes(run):
    assert run.positions.shape == run.velocities.shape == (5001, 4, 3)
    assert run.masses.shape == run.radii.shape == (5001, 4)
    assert repr(run) == "<Run of 4 bodies to t = 5: 5001 frames by gauss>"
    same_bits(pickle.loads(pickle.dumps(run)).frame(9), run.frame(9))
    with pytest.raises(pa.InputError, match="no frame 5001"):
        run.frame(5001)


@pytest.mark.parametrize("name", ["energy", "kinetic_energy", "potential_energy", "momentum", "angular_momentum"])
def test_each_series_is_its_frames_value(run, name):
    close(getattr(run, name)()[::500], [getattr(run.frame(k), name)() for k in range(0, 5001, 500)], 1e-18)


@pytest.mark.parametrize("dim", [2, 3])
def test_lagranges_triangle_stands_still_on_turning_axes(dim):
    run = pa.simulate(pa.load("lagrange", m1=3, dim=dim))
    turned = run.rotating("A", "B")
    side = np.sqrt(3)
    close(turned.positions[..., :2] - [[-side / 4, 0], [3 * side / 4, 0], [side / 4, 1.5]], 0, 1e-13)
    close(turned.velocities, 0, 1e-13)
    same_bits(turned.final, turned.frame(-1))
    close(turned.energy(), run.energy(), 0)


def test_turning_velocities_are_the_rate_of_the_turning_positions(run):
    turned = run.rotating("sun", "inner")
    close(np.gradient(turned.positions, 0.001, axis=0)[1:-1], turned.velocities[1:-1], 1e-5)
    close(turned.positions[:, :2, 1], 0, 1e-15)
    with pytest.raises(pa.InputError, match="stay apart"):
        run.rotating("sun", "sun")
