import shutil

import numpy as np
import pytest
from matplotlib import pyplot
from PIL import Image
from support import binary, close, cloud, orbiter, planets

import periapse as pa


@pytest.fixture(autouse=True)
def _closed_windows():
    yield
    pyplot.close("all")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def drawn_lines(ax):
    return [line.get_xydata() for line in ax.lines if line.get_linestyle() == "-" and len(line.get_xydata()) > 1]


def test_paths_have_names_starts_and_equal_axes():
    run = pa.simulate(pa.load("figure-eight"))
    ax = run.plot()
    assert (ax.name, ax.get_aspect(), legend(ax)) == ("rectilinear", 1, ["A", "B", "C", "start", "end"])
    starts = [line.get_xydata()[0] for line in ax.lines if line.get_markerfacecolor() == "white"]
    close(starts, run.positions[0, :, :2], 0)


def test_a_line_between_few_frames_follows_the_orbit():
    points = drawn_lines(pa.simulate(orbiter(), 6, every=0.5).plot())[-1][:-1]
    assert len(points) > 40
    close(np.linalg.norm(points, axis=1), 1, 1e-3)


def test_frames_too_sparse_to_join_are_dots():
    assert not drawn_lines(pa.simulate(binary(), 400, every=4).plot())


@pytest.mark.parametrize("system", [planets(), binary()])
def test_3d_axes_have_one_scale(system):
    ax = pa.simulate(system, 10).plot(dim=3)
    scales = np.ptp([ax.get_xlim(), ax.get_ylim(), ax.get_zlim()], axis=1) / ax.get_box_aspect()
    close(scales / scales[0], 1, 1e-9)


def test_3d_is_chosen_only_for_a_run_with_depth():
    assert [pa.simulate(pa.load(name)).plot().name for name in ("chaotic-triple", "sun-earth-moon")] == [
        "3d",
        "rectilinear",
    ]


@pytest.mark.parametrize("until", [70, 1000, 3000, -1000])
def test_an_escaper_does_not_shrink_the_picture(until):
    ax = pa.simulate(pa.load("pythagorean"), until).plot()
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    assert -15 < left < -2.5
    assert 3 < right < 15
    assert -15 < bottom < -4
    assert 3 < top < 15
    assert legend(ax)[0] == "A (leaves)"


def test_a_bound_comet_is_shown_whole():
    assert pa.simulate(orbiter(0.01, 14.1), 3).plot().get_xlim()[0] < -1.5


def test_a_turning_frame_and_the_users_own_axes():
    _, ax = pyplot.subplots()
    assert pa.simulate(planets(), 3).rotating("sun", "inner").plot(ax=ax) is ax
    assert ax.get_title() == "t = 0 to 3, turning with sun and inner"


def test_series():
    run = pa.simulate(binary(0.5), 10, method="leapfrog", dt=0.01)
    close(drawn_lines(run.plot("energy"))[2][:, 1], run.energy(), 0)
    ax = run.plot("errors")
    assert ax.get_yscale() == "log"
    assert drawn_lines(ax)[0][-1, 1] == pytest.approx(run.report.energy_error, rel=1e-6)


@pytest.mark.parametrize("kind", ["paths", "energy", "errors"])
@pytest.mark.parametrize(
    ("system", "until"),
    [
        (pa.System([1]), 1),
        (planets(), 0),
        (cloud(30, softening=0.1), 2),
        (cloud(3, G=0), 50),
        (pa.System(0, np.eye(3), np.eye(3)), 9),
    ],
)
def test_odd_runs_draw(system, until, kind, tmp_path):
    pa.simulate(system, until).plot(kind, file=tmp_path / "run.png")
    assert np.asarray(Image.open(tmp_path / "run.png").convert("L")).min() < 100
    assert not pyplot.get_fignums()


def test_a_name_stays_text(tmp_path):
    system = binary()
    system[0].name, system[1].name = r"$\frac$", "_hidden"
    ax = pa.simulate(system, 1).rotating(r"$\frac$", "_hidden").plot(file=tmp_path / "names.svg")
    assert legend(ax)[:2] == [r"$\frac$", "_hidden"]


@pytest.mark.parametrize(("system", "until"), [(binary(0.5), -6), (planets(), 6)])
def test_a_gif_moves(system, until, tmp_path):
    with Image.open(pa.simulate(system, until).animate(tmp_path / "film.gif", seconds=1, fps=5)) as film:
        first = np.asarray(film.convert("L"), int)[60:]
        film.seek(2)
        assert film.n_frames == 5
        assert np.count_nonzero(np.abs(np.asarray(film.convert("L"))[60:] - first) > 50) > 100


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
def test_an_mp4(tmp_path):
    path = pa.simulate(binary(), 3).animate(tmp_path / "film.mp4", seconds=1, fps=5)
    assert path.read_bytes()[4:8] == b"ftyp"


def test_bad_input(tmp_path, monkeypatch):
    run = pa.simulate(binary(), 1)
    monkeypatch.setenv("PATH", "")
    (tmp_path / "folder.png").mkdir()
    for fault, message in (
        (lambda: run.plot("path"), 'Did you mean "paths"'),
        (lambda: run.plot(dim=4), "2 or 3"),
        (lambda: run.plot(file=tmp_path / "a.txt"), r"\.png"),
        (lambda: run.plot(file=tmp_path / "none" / "a.png"), "no folder"),
        (lambda: run.plot(file=tmp_path / "folder.png"), "cannot be written"),
        (lambda: run.animate(tmp_path / "a.mp4"), "needs ffmpeg"),
        (lambda: run.animate(tmp_path / "a.gif", seconds=1e6), "limit"),
        (lambda: pa.simulate(binary(), 1, times=[]).plot(), "nothing to draw"),
    ):
        with pytest.raises(pa.InputError, match=message):
            fault()


@pytest.mark.filterwarnings("ignore::periapse.AccuracyWarning")
def test_a_test_particle_about_a_star_shows_its_own_energy():
    run = pa.simulate(orbiter(), 50, method="euler", dt=0.02)
    total = drawn_lines(run.plot("energy"))[2][:, 1]
    assert total[0] == -0.5 < -0.3 < total[-1]
    assert drawn_lines(run.plot("errors"))[-1][-1, 1] == pytest.approx(run.report.test_particle_error)
