import json
import shlex

import pytest
from support import close
from typer.testing import CliRunner

from periapse.cli import app
from periapse.cli.options import loaded


def periapse(command, text=None):
    return CliRunner().invoke(app, shlex.split(command), input=text, catch_exceptions=False)


def test_times_take_units_and_the_output_carries_them():
    command = 'run sun-earth-moon --until "36.525 d" --dt 1d --every "12 h" --softening "1 km"'
    result = json.loads(periapse(f"{command} --format json").stdout)
    assert (result["time"], result["units"]) == (pytest.approx(0.1), "au yr Msun")
    assert periapse(command).stdout.splitlines()[0].split()[5::5] == ["au", "au/yr"]
    assert [line.split(",")[-1] for line in periapse(f"{command} --format csv").stdout.splitlines()[:2]] == [
        "units",
        "au yr Msun",
    ]


def test_units_convert_a_source_that_has_them_and_its_end():
    solar, si = (json.loads(periapse(f"run sun-earth-moon --format json {more}").stdout) for more in ("", "--units SI"))
    assert si["time"] == 31_557_600
    assert si["bodies"][1]["position"][0] == pytest.approx(solar["bodies"][1]["position"][0] * 149_597_870_700, 1e-12)


def test_units_set_G_for_a_source_with_none_and_a_scene_is_built_to_suit():
    system = loaded("plummer", ["n=200", "mass=1e4"], None, "1e-4 kpc", "pc Myr Msun").system
    assert (system.G, system.softening) == (pytest.approx(4.4985e-3, 1e-4), pytest.approx(0.1))
    assert system.virial_ratio() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ('run lagrange --until "1 yr"', "--units"),
        ('view sun-earth-moon --no-browser --dt "1 km"', "cannot be converted to yr"),
        ("view sun-earth-moon --no-browser --units au", "a length, a time and a mass"),
        ("run sun-earth-moon --until soon", "Give a number"),
        ("run sun-earth-moon --plot a.png --plot-body Mun", 'no body named "Mun"'),
        ("run sun-earth-moon --plot-body Moon", "Give --plot FILE too"),
    ],
)
def test_bad_input(command, message):
    done = periapse(command)
    assert (done.exit_code, message in done.stderr) == (2, True)


@pytest.mark.parametrize("scene", ["figure-eight", "newtons-cradle"])
def test_a_scene_keeps_its_motion_when_it_is_given_units(scene):
    line = f"run {scene} --until 3 --format json"
    plain, dressed = (json.loads(periapse(line + more).stdout)["bodies"] for more in ("", " --units 'au yr Msun'"))
    close([body["position"] for body in dressed], [body["position"] for body in plain], 1e-12)
