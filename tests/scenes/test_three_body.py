import numpy as np
import pytest
from support import close

import periapse as pa
from periapse import scenes


@pytest.mark.parametrize(
    "name", [name for name in scenes.BY_NAME if scenes.BY_NAME[name].__module__.endswith("three_body")]
)
def test_every_scene_runs_cleanly_as_it_stands(name):
    scenario = pa.load(name)
    report = pa.simulate(scenario).report
    assert (len(scenario.system), scenario.system.dim, report.warnings) == (3, 3, [])
    assert report.energy_error < 1e-12
    close(scenario.system.momentum(), 0, 1e-15)


@pytest.mark.parametrize(
    ("name", "options", "error"),
    [
        ("figure-eight", {}, 1e-7),
        ("lagrange", {}, 1e-12),
        ("lagrange", {"m2": 0.01, "m3": 0}, 1e-12),
        ("euler-line", {}, 1e-11),
    ],
)
def test_periodic_scenes_close(name, options, error):
    scenario = pa.load(name, **options)
    close(pa.simulate(scenario).final.state_vector(), scenario.system.state_vector(), error)


def test_the_moon_has_its_month_and_its_distance():
    run = pa.simulate(pa.load("sun-earth-moon"), 18.6, every=0.001)
    d = run.positions[:, 2] - run.positions[:, 1]
    turns = np.unwrap(np.arctan2(d[:, 1], d[:, 0]))[-1] / (2 * np.pi)
    assert 18.6 * 365.25 / turns == pytest.approx(27.3217, rel=5e-4)
    kilometres = np.linalg.norm(d, axis=1) * 149_597_870.7
    close([kilometres.min(), kilometres.mean(), kilometres.max()], [356_400, 385_000, 406_700], 300)


def test_the_chaotic_triple_leaves_every_plane_and_feels_a_nudge():
    run, nudged = (pa.simulate(pa.load("chaotic-triple", nudge=nudge)) for nudge in (0, 1e-9))
    assert not run.positions[0, :, 2].any()
    assert np.linalg.svd(run.positions.reshape(-1, 3), compute_uv=False)[2] > 0.2 * np.sqrt(3 * len(run))
    assert np.abs(run.final.positions - nudged.final.positions).max() > 0.5


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("figure8", {}, 'Did you mean "figure-eight"'),
        ("lagrange", {"mass": 1}, "m1, m2, m3, dim"),
        ("lagrange", {"m1": "heavy"}, "Give a number"),
        ("lagrange", {"dim": 1}, "2 or 3"),
        ("sun-earth-moon", {"dim": 2}, "no options"),
    ],
)
def test_bad_input(name, options, message):
    with pytest.raises(pa.InputError, match=message):
        pa.load(name, **options)
