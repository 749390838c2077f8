import math

import numpy as np
import pytest
from support import binary, by, close, cloud, inaccurate, orbiter, same_bits

import periapse as pa
from periapse.events import Approach, Escape, Pericentre, Transit, When

ERROR = {"gauss": 1e-12, "rk4": 1e-11, "leapfrog": 1e-7}


def times(run):
    return [event.time for event in run.events]


@pytest.mark.parametrize("sign", [1, -1])
def test_pericentre(method, sign):
    run = pa.simulate(binary(0.5), sign * 12, events=[Pericentre(1, 0)], **by(method, 2e-5))
    close(times(run), [sign * math.pi, sign * 3 * math.pi], ERROR.get(method, 2e-2))
    assert (run.events[0].kind, run.events[0].bodies) == ("pericentre", (1, 0))


def test_pericentre_watches_every_body_about_the_heaviest_by_default():
    system = orbiter(1.5, 3**-0.5)
    system.add("outer", position=(0, 6), velocity=(-(12**-0.5), 0))
    events = pa.simulate(system, 26, events=[Pericentre()]).events
    assert [event.bodies[0] for event in events] == ["orbiter"] * 4 + ["outer"]
    assert events[-1].time == pytest.approx(8 * math.pi, abs=1e-12)


@pytest.mark.parametrize(("observer", "first"), [("x", math.tau), ((0, 2), math.pi / 2), ((-1, 0, 0), math.pi)])
def test_transit(method, observer, first):
    run = pa.simulate(orbiter(), 13, events=[Transit("orbiter", "star", observer=observer)], **by(method, 2e-5))
    close(times(run), [first, first + math.tau], ERROR.get(method, 2e-2))


@pytest.mark.parametrize(("radius", "count"), [(0, 2), (0.09, 0), (0.11, 2)])
def test_a_transit_needs_the_discs_to_overlap_if_the_primary_has_one(radius, count):
    system = pa.System([1, 0], [[0, 0, 0], [-1, 0, 0]], [[0, 0, 0], [0, -1, 0]], radii=[radius, 0])
    assert len(pa.simulate(system, 12, events=[Transit(1, observer=(0.99**0.5, 0, 0.1))]).events) == count


def test_escape_is_logged_once_where_a_hyperbola_crosses_the_distance(method):
    """With a = -1 and e = 2, r = 2 cosh H - 1 at t = 2 sinh H - H."""
    anomaly = math.acosh(11 / 2)
    run = pa.simulate(orbiter(1, 3**0.5), 20, events=[Escape(10)], **by(method, 2e-5))
    close(times(run), [2 * math.sinh(anomaly) - anomaly], ERROR.get(method, 2e-2))
    assert run.events[0].bodies == ("orbiter",)


def test_a_bound_or_arriving_body_does_not_escape_and_a_far_leaving_one_does_at_once():
    system = orbiter(1, 1.4)
    system.add("arriving", position=(900, 5), velocity=(-1, 0))
    system.add("leaving", position=(-900, 0), velocity=(-1, 0))
    run = pa.simulate(system, 300, events=[Escape(10, action="remove")])
    assert ([event.bodies for event in run.events], times(run)) == ([("leaving",)], [pytest.approx(0, abs=1e-12)])


def test_the_binary_that_is_left_does_not_escape():
    scene = pa.load("pythagorean")
    run = pa.simulate(scene.system.shifted([500, 0, 0]).boosted([3, 0, 0]), 150, events=[Escape(10, action="remove")])
    (event,) = run.events
    assert (event.bodies, run.final.names) == (("A",), ["B", "C"])
    assert 60 < event.time < 70
    assert run.report.energy_error < 1e-10


@pytest.mark.parametrize("distance", np.linspace(20, 22, 7))
def test_a_binary_escapes_as_one(distance):
    system = pa.System([10, 1, 1], [[0, 0], [5, 0.025], [5, -0.025]], [[0, 0], [3 + 10**0.5, 0], [3 - 10**0.5, 0]])
    run = pa.simulate(system, 25, events=[Escape(distance, action="remove")])
    assert (run.final.ids.tolist(), times(run)) == ([0], [run.events[0].time] * 2)


@pytest.mark.parametrize("count", [2, 7, 16])
def test_removals_at_one_instant_all_happen_and_hide_no_other_event(count):
    out = np.exp(2j * np.pi * np.arange(count) / count).view(float).reshape(-1, 2)
    system = pa.System([1], [[0, 0]]) + pa.System(0, 1.5 * out, 0.5 * out[:, ::-1] * [-1, 1])
    run = pa.simulate(system, 4, events=[Pericentre(action="remove", bodies=range(2, count + 1)), Pericentre(1)])
    assert (len(run.events), len(run.final)) == (count, 2)


def test_a_primary_lives_on_in_what_it_merges_with():
    system = pa.System([1, 1.1, 0], [[0, 0], [0.3, 0], [3, 0]], [[0, 0], [0, 0], [0, 0.6]], radii=[0.1, 0.1, 0])
    named, heaviest = (pa.simulate(system, 60, collisions="merge", events=[Pericentre(2, p)]) for p in (0, 1))
    assert times(named)[-3:] == times(heaviest)[-3:]


def test_when_finds_grazes_and_quick_changes_inside_long_steps():
    high = When(lambda t, x, v: np.linalg.norm(x[1] - x[0]) - 1.4999)
    assert len(pa.simulate(binary(0.5), 10.5 * math.tau, events=[high]).events) == 21
    close(
        times(pa.simulate(pa.System([1]), 1000, events=[When(lambda t, x, v: math.sin(t))])),
        math.pi * np.arange(1, 319),
        1e-11,
    )


def test_a_stop_at_a_late_date_does_not_fire_again_after_an_edit():
    system = orbiter()
    system.time = 1e9
    simulation = pa.Simulation(system, events=[When(lambda t, x, v: t - 1e9 - 1.2345678, action="stop")])
    for _ in range(3):
        simulation.advance(1e9 + 3)
        with simulation.edit():
            pass
    assert len(simulation.events) == 1


def test_one_of_two_equal_bodies_escapes():
    system = pa.System([1, 1], [[-1, 0], [1, 0]], [[-2, 0], [2, 0]])
    assert pa.simulate(system, 20, events=[Escape(10, action="remove")]).final.ids.tolist() == [0]


def test_an_escape_that_stopped_the_run_does_not_stop_it_again_after_an_edit():
    simulation = pa.Simulation(orbiter(1, 2), events=[Escape(10, action="stop")])
    simulation.advance(50)
    assert np.linalg.norm(simulation.system["orbiter"].position) == pytest.approx(10, abs=1e-12)
    with simulation.edit():
        pass
    simulation.advance(50)
    assert (simulation.time, len(simulation.events)) == (50, 1)


@pytest.mark.parametrize(("direction", "turns"), [(0, [1, 2, 3, 4]), (1, [2, 4]), (-1, [1, 3])])
@pytest.mark.parametrize("sign", [1, -1])
def test_when(method, direction, turns, sign):
    crossing = When(lambda t, x, v: x[1, 1], direction=direction)
    run = pa.simulate(orbiter(), sign * 13, events=[crossing], **by(method, 1e-3))
    close(times(run), sign * math.pi * np.array(turns), {"gauss": 1e-12, "euler": 0.5}.get(method, 1e-2))
    assert run.events[0].bodies == ("star", "orbiter")
    close(run.events[0].positions[1, 1], 0, 1e-13)


def test_when_meets_a_zero_on_a_step_once(fixed):
    events = [When(lambda t, x, v, k=k: t - k / 10) for k in range(1, 20)]
    close(times(pa.simulate(pa.System([1]), 2, method=fixed, dt=0.1, events=events)), np.arange(1, 20) / 10, 1e-15)


def test_when_sees_the_users_frame_and_the_first_rows(method):
    system = pa.System([0, 1, 2], [[0, 0, 0], [1, 0, 0], [2, 0, 0]], [[0, 1, 0]] * 3, G=0)
    seen = []

    def height(t, x, v):
        seen.append((t, x, v))
        return x[2, 1] - 3

    events = [When(lambda t, x, v: t - 1.25, bodies=[1], action="remove"), When(height, action="stop")]
    run = pa.simulate(system, 9, events=events, method=method, dt=0.5)
    assert (run.final.time, run.events[1].bodies) == (pytest.approx(3), (0, 2))
    t, x, v = seen[-1]
    close(x, [[0, t, 0], [np.nan] * 3, [2, t, 0]], 1e-14)
    close(v[2], [0, 1, 0], 0)


def test_hill_radii():
    """Two planets on nearby circles meet at about 0.2, and their mutual Hill radius is 1.1 ∛(2e-9 / 3)."""
    system = pa.System([1, 1e-9, 1e-9], [[0, 0], [1, 0], [-1.2, 0]], [[0, 0], [0, 1], [0, -(1.2**-0.5)]])
    limit = 0.2 / (1.1 * (2e-9 / 3) ** (1 / 3))
    run = pa.simulate(system, 20, events=[Approach(hill_radii=limit * 1.001), Approach(hill_radii=limit * 0.999)])
    close(times(run), [math.pi / (1 - 1.2**-1.5)], 1e-4)


def test_remove_takes_the_lighter_of_an_approaching_pair_from_that_instant(method):
    system = pa.System([1, 2], [[-1.3, 0.1], [0, 0]], [[1, 0], [0, 0]], G=0)
    run = pa.simulate(system, 3, every=0.2, method=method, dt=1, events=[Approach(1, action="remove")])
    assert run.final.ids.tolist() == [1]
    assert (np.isnan(run.positions[:, 0, 0]) == (run.times > 1.3)).all()


@pytest.mark.parametrize("method", ["gauss", "leapfrog"])
@pytest.mark.parametrize("hill", [False, True])
def test_approaches_among_many_are_those_that_all_pairs_give(method, hill):
    system = cloud(400, G=0)
    system.masses[::5], system.masses[1] = 0, 5
    event = Approach(hill_radii=1.5) if hill else Approach(0.15)
    run = pa.simulate(system, 2, method=method, dt=0.3, events=[event])
    (i, j), x, v, m = np.triu_indices(400, 1), system.positions, system.velocities, system.masses
    when = -np.vecdot(x[i] - x[j], v[i] - v[j]) / np.vecdot(v[i] - v[j], v[i] - v[j])
    p, q, sun = (x[k] + when[:, None] * v[k] for k in (i, j, 1))
    limit = 0.75 * np.cbrt((m[i] + m[j]) / 15) * (np.linalg.norm(p - sun, axis=1) + np.linalg.norm(q - sun, axis=1))
    limit = limit * (i != 1) * (j != 1) if hill else 0.15
    met = np.flatnonzero((when > 0) & (when < 2) & (np.linalg.norm(p - q, axis=1) < limit) & (m[i] + m[j] > 0))
    met = met[when[met].argsort()]
    assert [event.bodies for event in run.events] == list(zip(i[met], j[met], strict=True)) != []
    close(times(run), when[met], 1e-11)


@inaccurate
def test_no_logged_event_changes_a_bit(method):
    system = cloud(80, softening=0.1)
    events = [Approach(0.3), Escape(1), Pericentre(), Transit(), When(lambda t, x, v: math.sin(5 * t))]
    run = pa.simulate(system, 1.5, events=events, **by(method, 0.05))
    assert len(run.report.events) == 5
    same_bits(run.final, pa.simulate(system, 1.5, **by(method, 0.05)).final)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Approach(), "distance or hill_radii"),
        (lambda: Approach(1, primary="star"), "Give hill_radii"),
        (lambda: Approach(hill_radii=1, primary="orbiter"), "primary with mass"),
        (lambda: Escape(-1), "above 0"),
        (lambda: Escape(1, bodies="orbiter"), "list of one or more"),
        (lambda: Pericentre("star", "star"), "its own primary"),
        (lambda: Pericentre("orbitor"), 'Did you mean "orbiter"'),
        (lambda: Transit("orbiter", observer="z"), "out of the plane"),
        (lambda: When(3), "Give a function"),
        (lambda: When(min, direction=2), "1 for rising"),
        (lambda: When(min, action="remove"), "what to remove"),
        (lambda: When(lambda t, x, v: t > 0.5), "changes sign"),
        (lambda: When(lambda t, x, v: x[0]), "one number"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(pa.InputError, match=message):
        pa.simulate(orbiter(), 1, events=[make()])
