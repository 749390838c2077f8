import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from support import close, cloud, planets, same_bits

import periapse as pa


def test_defaults_and_shapes():
    assert (len(pa.System()), pa.System().dim, pa.System().G, pa.System(dim=2).positions.shape) == (0, 3, 1, (0, 2))
    system = pa.System(2, [[0, 0], [1, 0]])
    assert (system.masses.tolist(), system.velocities.shape, system.names) == ([2, 2], (2, 2), [None, None])
    assert repr(system) == "<System of 2 bodies in 2D at t = 0, G = 1>"


def test_it_shares_no_memory_with_its_input_or_its_copies():
    positions = np.ones((2, 3))
    system = pa.System([1, 1], positions)
    positions[:] = 7
    system.copy().positions[:] = 7
    assert (system.positions == 1).all()


def test_any_kind_of_number_and_array_is_taken():
    system = pa.System([2 * 10**30, Fraction(1, 2)], np.asfortranarray(np.eye(2, dtype=np.float32)), G=np.float32(2))
    assert system.masses.tolist() == [2e30, 0.5]
    assert system.energy() == pytest.approx(-2e30 / 2**0.5)


def test_totals_match_their_definitions():
    system = pa.System([2, 3], [[1, 0, 0], [0, 2, 1]], [[0, 1, 0], [1, 0, 2]], G=2)
    assert system.energy() == pytest.approx(1 + 7.5 - 12 / 6**0.5)
    close(system.momentum(), [3, 2, 6], 0)
    close(system.angular_momentum(), system.masses @ np.cross(system.positions, system.velocities), 0)
    assert pa.System([2], [[1, 0]], [[0, 3]]).angular_momentum() == 6
    centred = system.centred()
    close([centred.momentum(), centred.masses @ centred.positions], 0, 1e-15)
    close(system.positions[0], [1, 0, 0], 0)


def test_a_handle_reads_and_writes_the_system():
    system = pa.System(dim=2)
    body = system.add("a", mass=1, position=(1, 2))
    for k in range(50):
        system.add(position=(k, 0))
    body.mass, body.velocity, body.radius, body.name = 4, (0, 3), 0.5, "b"
    body.position[0] += 1
    assert (system.masses[0], system.radii[0], system.names[0]) == (4, 0.5, "b")
    assert (system.positions[0].tolist(), system.velocities[0].tolist()) == ([2, 2], [0, 3])
    assert system["b"] == system[0] == body
    assert "a" not in system


def test_case_13_removal_hits_the_right_body():
    system = pa.System()
    bodies = [system.add(mass=k, position=(k, 0, 0)) for k in range(1, 7)]
    system.remove(bodies[1])
    system.remove(bodies[3])
    assert system.masses.tolist() == system.positions[:, 0].tolist() == [1, 3, 5, 6]
    assert system.ids.tolist() == [bodies[k].id for k in (0, 2, 4, 5)]
    assert bodies[4].mass == 5
    for use in (lambda: bodies[1].mass, lambda: system.remove(bodies[3]), lambda: setattr(bodies[1], "mass", 1)):
        with pytest.raises(pa.InputError, match="removed"):
            use()


@given(st.lists(st.one_of(st.none(), st.integers(0, 20)), max_size=30))
def test_ids_and_names_follow_their_bodies_through_any_adding_and_removing(moves):
    system, expected, used = pa.System(), {}, set()
    for serial, move in enumerate(moves):
        if move is None or not expected:
            body = system.add(f"n{serial}", mass=serial)
            assert body.id not in used
            used.add(body.id)
            expected[body.id] = serial
        else:
            id = list(expected)[move % len(expected)]
            system.remove(f"n{expected.pop(id)}" if move % 2 else id)
            expected.pop(id, None)
    assert [(b.id, b.name, b.mass) for b in system] == [(id, f"n{k}", k) for id, k in expected.items()]


def test_joining_and_adding_many():
    joined = planets() + pa.System([5], [[9, 9, 9]], names=["guest"])
    ids = joined.add_many([1, 2], np.ones((2, 3)), radii=0.1)
    assert (joined["guest"].mass, joined.ids.tolist(), ids.tolist()) == (5, list(range(7)), [5, 6])
    same_bits(pickle.loads(pickle.dumps(joined)), joined)


def test_scipy_can_integrate_the_state_vector():
    system = pa.load("figure-eight").system
    state = system.state_vector()
    assert state.shape == (18,)
    same_bits(system.with_state(state), system)
    close(system.derivative()[:9], state[9:], 0)
    solution = solve_ivp(system.derivative, (0, 10), state, method="DOP853", rtol=1e-12, atol=1e-12)
    close(system.with_state(solution.y[:, -1]).positions[0], [-1.08092563, -0.00748962, 0], 1e-8)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda: pa.System([1, 1], [[0, 0], [1, np.nan]]), r"positions\[1, 1\] is nan"),
        (lambda: pa.System([1, 1, 1], [[0, 0], [1, 0]]), r"masses has shape \(3,\)"),
        (lambda: pa.System([1], [[0, 0, 0, 0]]), "2 or 3 numbers"),
        (lambda: pa.System([1, 1], [[0, 0], [1]]), "rows of one length"),
        (lambda: pa.System([1], [[0, 0]], [[0, 0, 0]]), "velocities has shape"),
        (lambda: pa.System([1], [[0, 0]], dim=3), "positions has shape"),
        (lambda: pa.System(["1"]), "numbers only"),
        (lambda: pa.System([1j]), "numbers only"),
        (lambda: pa.System([1, None]), "numbers only"),
        (lambda: pa.System([1], radii=[-1]), "0 or more"),
        (lambda: pa.System([1, 1], names=["a", "a"]), 'named "a"'),
        (lambda: pa.System([1, 1], names="ab"), "one name"),
        (lambda: pa.System(G=np.inf), "G is inf"),
        (lambda: pa.System(softening=-1), "softening is -1"),
        (lambda: pa.System(dim=4), "2 or 3"),
        (lambda: pa.System().add(position=(1, 0)), r"System\(dim=2\)"),
        (lambda: pa.System().add(mass="1"), "Give a number"),
        (lambda: planets()["Sun"], 'Did you mean "sun"'),
        (lambda: planets()[9], "no body 9"),
        (lambda: planets().remove(planets()["sun"]), "another system"),
        (lambda: planets() + cloud(2, G=2), "differ in G"),
        (lambda: planets().with_state(np.zeros(18)), r"needs \(24,\)"),
    ],
)
def test_bad_input_names_its_cause(fault, message):
    with pytest.raises(pa.InputError, match=message):
        fault()


def test_a_refused_body_leaves_no_trace():
    system = planets()
    for bad in ({"name": "sun"}, {"name": "new", "velocity": (1, 2)}):
        with pytest.raises(pa.InputError):
            system.add(**bad)
    assert system.names == planets().names
    assert system.add("new").id == 4


@pytest.mark.parametrize(("dim", "volume"), [(2, 4 * np.pi), (3, 32 * np.pi / 3)])
def test_a_density_gives_the_mass_or_the_radius(dim, volume):
    system = pa.System(dim=dim)
    assert system.add(radius=2, density=3).mass == pytest.approx(3 * volume, rel=1e-15)
    assert system.add(mass=3 * volume, density=3).radius == pytest.approx(2, rel=1e-15)
    system.add_many(radii=[2, 2], density=[1, 5])
    np.testing.assert_allclose(system.masses[2:], [volume, 5 * volume], rtol=1e-15)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"density": 1}, "either a radius or a mass"),
        ({"density": 1, "mass": 1, "radius": 1}, "either a radius or a mass"),
        ({"density": -1, "radius": 1}, "0 or more"),
        ({"density": 0, "mass": 1}, "density above 0"),
        ({"pinned": "no"}, "True or False"),
    ],
)
def test_a_bad_density_or_pin_adds_nothing(given, message):
    system = pa.System()
    with pytest.raises(pa.InputError, match=message):
        system.add("rock", **given)
    assert not len(system)


def test_a_pin_lasts_through_copies_sums_and_removals():
    system = pa.System([1, 2], [[0, 0], [1, 0]]) + pa.System([3], [[2, 0]], pinned=True)
    system.remove(0)
    assert system.copy().pinned.tolist() == [False, True]
    assert system.derivative().tolist() == [0, 0, 0, 0, 3, 0, 0, 0]
