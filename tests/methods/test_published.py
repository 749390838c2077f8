"""Other people's results for the three-body problem."""

import numpy as np
import pytest
from support import close, published

import periapse as pa


def closure(system, period):
    return np.abs(pa.simulate(system, float(period), times=[]).final.state_vector() - system.state_vector()).max()


def collinear(row):
    v = np.array([float(row["v1"]), float(row["v2"])])
    return pa.System(1, [[-1, 0], [1, 0], [0, 0]], [v, v, -2 * v])


def test_the_figure_eight_closes_to_rounding():
    row = {"v1": 0.347116888118926938, "v2": 0.532724945388030229}
    assert closure(collinear(row), 6.32591398292621168) < 2e-14


def test_the_sixty_digit_figure_eight():
    (row,) = published("periodic/figure_eight_60_digits.csv")
    assert closure(collinear(row), row["T"]) < 2e-14


@pytest.mark.long
def test_li_and_liao_equal_masses():
    # Unstable orbits amplify the rounding of the ten printed digits, so some close better than others.
    errors = [closure(collinear(row), row["T"]) for row in published("periodic/li_liao_2017_equal_mass.csv")]
    assert errors[0] < 5e-11
    assert np.median(errors) < 1e-7
    assert max(errors) < 1e-4


def test_li_and_liao_free_fall():
    errors = []
    for row in published("periodic/li_liao_2019_free_fall.csv")[:30]:
        masses = [float(row[name]) for name in ("m1", "m2", "m3")]
        errors.append(closure(pa.System(masses, [[-0.5, 0], [0.5, 0], [float(row["x"]), float(row["y"])]]), row["T"]))
    assert errors[0] < 5e-7
    assert np.median(errors) < 1e-6
    assert max(errors) < 2e-4


def test_suvakov_and_dmitrasinovic():
    errors = {
        row["name"]: closure(collinear(row), row["T"]) for row in published("periodic/suvakov_dmitrasinovic_2013.csv")
    }
    assert errors["moth I"] < 3e-4
    assert max(errors.values()) < 5e-3


def test_pythagorean_close_approaches():
    events = pa.simulate(pa.load("pythagorean"), 30, events=[pa.events.Approach(0.7)]).events
    for row in published("classic/pythagorean_close_approaches.csv"):
        pair = tuple("ABC"[int(row[key]) - 1] for key in ("body_a", "body_b"))
        event = min((e for e in events if e.bodies == pair), key=lambda e: abs(e.time - float(row["t_printed"])))
        assert event.time == pytest.approx(float(row["t_printed"]), abs=2.5e-3)
        assert event.time == pytest.approx(float(row["t_recomputed"]), abs=1e-6)
        assert np.linalg.norm(np.diff(event.positions, axis=0)) == pytest.approx(
            float(row["distance_recomputed"]), rel=1e-3
        )


def test_pythagorean_outcome():
    # Szebehely and Peters 1967, with the later figures of a third party's recomputation.
    run = pa.simulate(pa.load("pythagorean"), times=[60, 70], events=[pa.events.Approach(1e-3)])
    assert run.events[0].time == pytest.approx(15.8299203, abs=1e-7)
    close(np.linalg.norm(run.positions[:, 0], axis=1), [2.08, 21.4], 0.05)
    close(np.linalg.norm(run.velocities[:, 0], axis=1), [2.730, 1.76], 0.01)
    pair = run.final
    pair.remove("A")
    assert -4 * 5 / (2 * pair.centred().energy()) == pytest.approx(0.553, abs=3e-3)


def test_the_outer_planets_keep_their_energy_for_a_hundred_thousand_years():
    rows = np.array([list(row.values())[1:] for row in published("classic/outer_solar_system_hlw.csv")], float)
    system = pa.System(rows[:, 0], rows[:, 1:4], rows[:, 4:], G=2.95912208286e-4)
    report = pa.simulate(system, 365.25e5).report
    assert max(report.energy_error, report.angular_momentum_error) < 2e-14
    assert not report.warnings
