import pickle
import sys

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import close

import periapse as pa


def bodies(n, dim=3, seed=0, **options):
    rng = np.random.default_rng(seed)
    return pa.System(rng.uniform(1, 2, n), rng.normal(size=(n, dim)), rng.normal(size=(n, dim)), **options)


def rows(system):
    return {name: rows.tolist() for name, rows in system.groups.items()}


def galaxy(seed=0):
    return bodies(2, seed=seed).grouped("disc") + bodies(1, seed=seed + 1).grouped("halo")


def test_shifting_and_boosting_move_copies():
    system = pa.System([1], [[1, 2]], [[3, 4]])
    assert system.shifted([10, 20]).state_vector().tolist() == [11, 22, 3, 4]
    assert system.boosted([10, 20]).state_vector().tolist() == [1, 2, 13, 24]
    close(system.rotated(np.pi / 2).state_vector(), [-2, 1, -4, 3], 1e-15)
    close(system.rotated(np.pi / 2, (0, 0, -2)).state_vector(), [2, -1, 4, -3], 1e-15)
    assert system.state_vector().tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("axis", "unit"),
    [
        (None, (0, 0, 1)),
        ("x", (1, 0, 0)),
        ("y", (0, 1, 0)),
        ("z", (0, 0, 1)),
        ((2, -3, 6), (2 / 7, -3 / 7, 6 / 7)),
        ((3e-200, 0, 4e-200), (0.6, 0, 0.8)),
    ],
)
def test_rotation_matches_scipy(axis, unit):
    system, turn = bodies(4), Rotation.from_rotvec(0.7 * np.array(unit))
    rotated = system.rotated(0.7, axis)
    close([rotated.positions, rotated.velocities], [turn.apply(system.positions), turn.apply(system.velocities)], 1e-14)


def test_groups_nest():
    plain = galaxy()
    assert rows(plain.grouped("A")) == {"A": [0, 1, 2], "A/disc": [0, 1], "A/halo": [2]}
    assert rows(plain) == {"disc": [0, 1], "halo": [2]}


def test_a_group_of_every_body_is_replaced():
    assert rows(bodies(2).grouped("plummer").grouped("A")) == {"A": [0, 1]}
    assert list(galaxy().grouped("A").grouped("B").groups) == ["B", "B/disc", "B/halo"]
    assert rows((bodies(1).grouped("star") + bodies(1)).grouped("A")) == {"A": [0, 1], "A/star": [0]}


def test_clashing_groups_are_numbered():
    one = bodies(1).grouped("plummer")
    assert rows(one + one + one) == {"plummer": [0], "plummer 2": [1], "plummer 3": [2]}
    assert rows((one + one) + (one + one)) == {"plummer": [0], "plummer 2": [1], "plummer 3": [2], "plummer 4": [3]}
    assert rows(one + (one + one)) == {"plummer": [0], "plummer 3": [1], "plummer 2": [2]}
    named = galaxy().grouped("M 31")
    assert list((named + named).groups)[3:] == ["M 31 2", "M 31 2/disc", "M 31 2/halo"]


def test_groups_and_names_follow_their_bodies_through_removal_and_joining():
    system = galaxy() + bodies(3, names=["a", None, "c"]).grouped("guests")
    for body in (0, 2, 4):
        system.remove(body)
    system.add("late")
    assert rows(system) == {"disc": [0], "guests": [1, 2]}
    joined = system.group("disc") + bodies(1).grouped("halo") + system
    assert rows(joined) == {"disc": [0], "halo": [1], "disc 2": [2], "guests": [3, 4]}
    assert joined.names == [None, None, None, "a", "c", "late"]


def test_a_group_is_a_system_of_its_own():
    system = galaxy().grouped("A") + galaxy(5).grouped("B")
    system.G, system.softening, system.time = 2, 0.1, 3
    system.rename(0, "outside")
    system.rename(4, "sun")
    part = system.group("B")
    assert (part.ids.tolist(), part.names, "outside" in part) == ([3, 4, 5], [None, "sun", None], False)
    assert (part.G, part.softening, part.time) == (2, 0.1, 3)
    assert (rows(part), rows(system.group("B/halo"))) == ({"disc": [0, 1], "halo": [2]}, {"halo": [0]})
    part.positions[:] = 0
    close(system.group("B").state_vector(), galaxy(5).state_vector(), 0)
    assert system.group("A").add().id == 6


def test_groups_survive_copies_and_runs():
    system = galaxy().grouped("A")
    run = pa.simulate(system, 0.01)
    moved = system.shifted([1, 0, 0]).boosted([1, 0, 0]).rotated(1).centred()
    for twin in (system.copy(), pickle.loads(pickle.dumps(system)), moved, run.final, run.frame(1)):
        assert rows(twin) == {"A": [0, 1, 2], "A/disc": [0, 1], "A/halo": [2]}


def test_joining_does_no_python_work_for_each_body():
    def calls(system):
        events = []
        sys.setprofile(lambda *event: events.append(event))
        try:
            (system + system).copy().grouped("both").group("both/cloud 2")
        finally:
            sys.setprofile(None)
        return len(events)

    assert calls(bodies(10_000).grouped("cloud")) < calls(bodies(10).grouped("cloud")) + 1000


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda: bodies(2).shifted([1, 0]), "offset is .* 3D"),
        (lambda: bodies(2).boosted(1), "velocity is .* 3D"),
        (lambda: bodies(2).rotated("90"), "angle is"),
        (lambda: bodies(2).rotated(1, "w"), "x, y, z"),
        (lambda: bodies(2).rotated(1, (0, 0, 0)), "not all 0"),
        (lambda: bodies(2, dim=2).rotated(1, "x"), "only about z"),
        (lambda: bodies(2).grouped("a/b"), "without"),
        (lambda: bodies(2).grouped(None), "Give text"),
        (lambda: bodies(2).group("disc"), "has none"),
        (lambda: galaxy().group("disk"), 'Did you mean "disc"'),
        (lambda: bodies(1, names=["a"]) + bodies(1, names=["a"]), 'named "a"'),
    ],
)
def test_bad_input_names_its_cause(fault, message):
    with pytest.raises(pa.InputError, match=message):
        fault()
