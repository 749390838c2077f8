import numpy as np
import pytest
from matplotlib.figure import Figure
from support import close

import periapse as pa


@pytest.fixture(scope="module")
def run():
    system = pa.System([1], names=["star"], units="au yr Msun")
    system.add_many(names=["b", "c"], orbit=pa.Orbit(a=[1, 2], e=0.1, inclination=np.radians(30)))
    return pa.simulate(system, 2.5, every=0.05)


def test_a_panel_for_each_element(run, tmp_path):
    panels = run.plot("elements", file=tmp_path / "a.png")
    assert [ax.get_ylabel() for ax in panels] == ["a (au)", "e", "inclination (°)"]
    assert (panels[0].get_title(), panels[-1].get_xlabel()) == ("Orbits about star", "time (yr)")
    close([[line.get_ydata()[-1] for line in ax.lines] for ax in panels], [[1, 2], [0.1, 0.1], [30, 30]], 1e-12)


def test_an_angle_is_broken_where_it_wraps(run):
    ax = Figure().subplots()
    assert run.plot(bodies="b", primary="interior", elements="mean_anomaly", ax=ax) is ax
    assert (ax.get_title(), np.isnan(ax.lines[0].get_ydata()).sum()) == ("Jacobi elements", 2)


def test_other_plots_carry_the_units(run):
    paths, density, bodies, energy = (
        run.plot(kind, ax=Figure().subplots()) for kind in ("paths", "density", "bodies", "energy")
    )
    assert [ax.get_xlabel() for ax in (paths, density, bodies, energy)] == ["x (au)"] * 3 + ["time (yr)"]
    assert (paths.get_title(), energy.get_ylabel()[-9:]) == ("t = 0 to 2.5 yr", "(au²/yr²)")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"elements": "eccentricity"}, "no element"),
        ({"kind": "paths", "primary": "star"}, 'give the kind "elements"'),
        ({"elements": ["a", "e"]}, "2 elements to draw, on 1 axes"),
        ({"elements": "e", "primary": ["star", "b", "c"]}, "no orbit to draw"),
    ],
)
def test_bad_input(run, options, message):
    with pytest.raises(pa.InputError, match=message):
        run.plot(ax=Figure().subplots(), **options)
