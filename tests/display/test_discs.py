import numpy as np
import pytest
from gases import falling_pair
from PIL import Image
from support import close

import periapse as pa


def test_bodies_are_drawn_to_scale_inside_their_walls(tmp_path):
    run = pa.simulate(pa.load("newtons-cradle"), 2)
    ax = run.plot(file=tmp_path / "cradle.png")
    close(ax.collections[0].get_widths(), 1, 0)
    close(ax.collections[0].get_offsets(), run.final.positions, 0)
    assert (ax.patches[0].get_width(), ax.get_title()) == (9, "t = 2, 5 bodies")


def test_the_path_of_a_body_that_is_gone_ends_in_a_cross(tmp_path):
    ax = pa.simulate(falling_pair(), 15, collisions="merge").plot(file=tmp_path / "paths.png")
    crosses = np.concatenate([line.get_xdata() for line in ax.lines if line.get_marker() == "x"])
    close(crosses, [1, np.nan], 0.1)
    assert "right (gone)" in [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.fixture(scope="module")
def accretion():
    return pa.simulate(pa.load("accretion", n=300), 10, every=1)


def test_a_density_holds_the_mass_that_is_left(accretion, tmp_path):
    image = accretion.plot("density", extent=(-3, 3, -3, 3), file=tmp_path / "density.png").images[0].get_array()
    assert len(accretion.final) < 290
    assert image.mean() * 36 == pytest.approx(accretion.final.masses[1:].sum(), rel=1e-5)


@pytest.mark.parametrize("kind", ["paths", "bodies", "radii", "energy", "errors"])
def test_every_kind_draws_a_run_that_loses_bodies(accretion, kind, tmp_path):
    ax = accretion.plot(kind, file=tmp_path / "picture.png")
    assert np.isfinite([ax.get_xlim(), ax.get_ylim()]).all()
    assert ax.has_data()


@pytest.mark.parametrize("kind", ["paths", "bodies", "density"])
def test_films_of_it_move(accretion, kind, tmp_path):
    with Image.open(accretion.animate(tmp_path / "film.gif", kind, seconds=1, fps=3)) as film:
        assert film.n_frames == 3


def test_a_film_leaves_no_ghost_of_the_first_frame(tmp_path):
    system = pa.System(1, [[0, 0], [3, 0]], [[1, 0], [0, 0]], radii=0.5, G=0)
    run, lit = pa.simulate(system, 8, collisions="merge", walls=pa.Box((-1, -1), (9, 1))), []
    with Image.open(run.animate(tmp_path / "film.gif", seconds=1, fps=2)) as film:
        for k in (0, 1):
            film.seek(k)
            lit.append(np.count_nonzero(np.ptp(np.asarray(film.convert("RGB")), axis=2) > 100))
    assert lit[1] == pytest.approx(lit[0], rel=0.1)
