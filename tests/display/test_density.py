import numpy as np
import pytest
from clusters import belt, coasting, plummer, plummer_radius, uniform
from matplotlib import pyplot
from PIL import Image, ImageSequence
from support import binary, close

import periapse as pa


@pytest.fixture(autouse=True)
def _closed_windows():
    yield
    pyplot.close("all")


def pixels(ax):
    """The density, and where each pixel's middle is."""
    density, (left, right, bottom, top) = np.asarray(ax.images[0].get_array()), ax.images[0].get_extent()
    assert ax.images[0].origin == "lower"
    y, x = (np.indices(density.shape) + 0.5) / np.reshape(density.shape, (2, 1, 1))
    return density, left + x * (right - left), bottom + y * (top - bottom)


def total(ax):
    return pixels(ax)[0].mean() * np.ptp(ax.get_xlim()) * np.ptp(ax.get_ylim())


def peak(ax):
    density, x, y = pixels(ax)
    return x.flat[density.argmax()], y.flat[density.argmax()]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def galaxy():
    return plummer(2000).grouped("disc") + plummer(4000, mass=10, radius=30, seed=1).grouped("halo")


def test_the_kind_follows_the_count():
    few, many = coasting(plummer(1000)), coasting(plummer(1001))
    drawn = few.plot(), many.plot(), few.plot("density"), many.plot("paths"), few.plot(plane="xz"), many.plot(dim=3)
    assert [len(ax.images) for ax in drawn] == [0, 1, 1, 0, 1, 0]


@pytest.mark.parametrize("extent", [None, (0, 3, -1, 0.5)])
@pytest.mark.parametrize(("mass", "length"), [(1, 1), (2e42, 3e19)])
def test_the_image_adds_up_to_the_mass_in_view(extent, mass, length):
    system = plummer(5000, radius=length)
    system.masses *= mass * np.random.default_rng(1).uniform(0, 2, 5000)
    ax = coasting(system).plot(extent=extent and length * np.array(extent))
    low, high = np.transpose([ax.get_xlim(), ax.get_ylim()])
    seen = system.masses @ ((low < system.positions[:, :2]) & (system.positions[:, :2] < high)).all(axis=1)
    assert total(ax) == pytest.approx(seen, rel=1e-5)
    assert f"5,000 bodies, {int(100 * seen / system.masses.sum())}% of their mass" in ax.get_title()


def test_the_image_is_plummers_surface_density():
    density, x, y = pixels(coasting(plummer(100_000, mass=3)).plot())
    ratio, ring = density * np.pi * (1 + x * x + y * y) ** 2 / 3, (2 * np.hypot(x, y)).astype(int)
    close([ratio[ring == k].mean() for k in range(8)], 1, 0.08)
    assert ratio[ring < 8].std() < 0.15


def test_planes_and_frames():
    run = coasting(plummer(3000, mass=1e-9).shifted([10, 20, 30]).boosted([5, 0, 0]), 2, every=1)
    close(peak(run.plot()), [20, 20], 0.35)
    ax = run.plot(frame=1, plane="zx")
    close(peak(ax), [30, 15], 0.35)
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.get_title()[:6]) == ("z", "x", "t = 1\n")


def test_the_view_holds_both_clusters_and_no_escapers():
    system = plummer(4000) + plummer(1000, 0.25, seed=1).shifted([30, 0, 0]) + uniform(2500, radius=3000)
    left, right = coasting(system).plot().get_xlim()
    assert -12 < left < -2
    assert 31 < right < 42


@pytest.mark.parametrize(("mass", "quantity", "amount"), [(0, "bodies", 10_000), (1e-12, "mass", 1e-8)])
def test_a_sun_among_asteroids(mass, quantity, amount):
    ax = coasting(belt(10_000, mass)).plot()
    density, x, y = pixels(ax)
    r = np.hypot(x, y)
    assert density[abs(r - 2.5) < 0.25].mean() == pytest.approx(amount / (5 * np.pi), rel=0.05)
    assert density[r < 1].max() < 1e-4 * density.max()
    assert legend(ax) == ["Sun", "Jupiter"]
    close([line.get_xydata()[0] for line in ax.lines], [[0, 0], [5.2, 0]], 0)
    assert ax.get_xlim()[1] > 5.2
    assert ax.images[0].colorbar.ax.get_ylabel().startswith(quantity)


def test_groups():
    run = coasting(galaxy().grouped("A") + galaxy().shifted([20, 0, 0]).grouped("B"))
    everywhere = (-1e4, 1e4, -1e4, 1e4)
    chosen = [None, "all", "A", "halo", ["A/disc", "B"]]
    close([total(run.plot(group=group, extent=everywhere)) for group in chosen], [2, 22, 11, 20, 12], 0.01)
    assert legend(run.plot(group="A")) == ["A/disc", "A/halo"]
    ax = run.plot()
    assert "halo left out" in ax.get_title()
    assert np.ptp(ax.get_xlim()) < 40
    assert legend(ax) == ["A", "B"]
    _, x, y = pixels(ax)
    for place, swatch in zip((1, 21), ax.get_legend().get_patches(), strict=True):
        colour = np.asarray(ax.images[1].get_array()).reshape(-1, 3)[np.hypot(x - place, y).argmin()]
        assert colour.argsort().tolist() == np.argsort(swatch.get_facecolor()[:3]).tolist()


def test_the_users_own_axes():
    _, (left, right) = pyplot.subplots(1, 2)
    assert coasting(plummer(2000)).plot(ax=right) is right
    assert (len(left.images), len(right.images), len(pyplot.get_fignums())) == (0, 1, 1)


def test_radii_against_time():
    system = plummer(3000)
    system.velocities = system.positions
    ax = coasting(system.grouped("A") + uniform(500), 2, every=1).plot("radii", group="A")
    half = ax.lines[legend(ax).index("50%")].get_xydata()
    close(half, np.transpose([[0, 1, 2], plummer_radius(0.5) * np.array([1, 2, 3])]), 0.05)


@pytest.mark.parametrize("kind", ["density", "radii"])
@pytest.mark.parametrize(
    "system",
    [
        pa.System([1]),
        binary(),
        belt(1),
        pa.System(0, np.ones((1500, 2))),
        pa.System(1, np.arange(1500)[:, None] * [0, 1]),
        plummer(1500).shifted([1e9, 0, 0]),
    ],
)
def test_odd_runs_draw(system, kind, tmp_path):
    ax = coasting(system).plot(kind, file=tmp_path / "run.png")
    assert total(ax) > 0 if kind == "density" else len(ax.lines) == 5


def test_a_view_of_nothing_is_empty(tmp_path):
    run = coasting(galaxy())
    assert total(run.plot(extent=(1e6, 2e6, 0, 1e6), group="all", file=tmp_path / "run.png")) == 0


def test_a_film_keeps_its_view_and_scale_and_holds_each_frame_for_its_time(tmp_path):
    system = uniform(2000, dim=2)
    system.velocities = system.positions
    path = coasting(system, 3, times=[0, 1, 3]).animate(tmp_path / "film.gif", seconds=1, fps=10)
    with Image.open(path) as film:
        shown = [(np.asarray(p.convert("L"), int), p.info["duration"]) for p in ImageSequence.Iterator(film)]
    assert [duration for _, duration in shown] in ([200, 400, 400], [200, 500, 300])
    rows = [picture[250:270, 70:490].mean(axis=0) for picture, _ in shown]
    widths, middles = [np.count_nonzero(row > 40) for row in rows], [row[190:230].mean() for row in rows]
    assert widths[0] < 0.7 * widths[1] < 0.5 * widths[2]
    assert middles[0] > middles[1] + 20 > middles[2] + 40


def test_bad_input(tmp_path):
    run, flat = coasting(galaxy()), coasting(binary())
    for fault, message in (
        (lambda: run.plot(group="disk"), 'Did you mean "disc"'),
        (lambda: run.plot(group=[]), "empty"),
        (lambda: run.plot("radii", group=["disc"]), "no group"),
        (lambda: run.plot(plane="xx"), "no plane"),
        (lambda: flat.plot(plane="xz"), "2D"),
        (lambda: run.plot(frame=5), "no frame 5"),
        (lambda: run.plot(extent=(0, 1)), "left, right"),
        (lambda: run.plot("paths", group="disc"), "does not apply"),
        (lambda: run.plot("density", dim=3), "flat"),
        (lambda: run.animate(tmp_path / "a.gif", "radii"), "kind of film"),
    ):
        with pytest.raises(pa.InputError, match=message):
            fault()
    assert not pyplot.get_fignums()
