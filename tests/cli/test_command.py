import csv
import json
import os
import select
import signal
import subprocess
import sys

import pytest
from support import close
from typer.testing import CliRunner

import periapse as pa
from periapse import scenes
from periapse.cli import app

EXAMPLE = "2\n2.5 3.1 4.2 -2 4\n12.4\n0 0\n5 2\n20\n"
COMMAND = [sys.executable, "-m", "periapse"]


def periapse(line, input=None):
    return CliRunner().invoke(app, line.split(), input=input, catch_exceptions=False)


def test_the_figure_eight_exercise():
    done = periapse("run figure-eight --method rk4 --dt 0.001 --until 10")
    lines = [line.split() for line in done.stdout.splitlines()]
    assert (done.exit_code, [line[0] for line in lines]) == (0, ["A", "B", "C"])
    close([float(word) for word in lines[0][2:5]], [-1.08092563, -0.00748962, 0], 5e-9)
    assert "10,000" in done.stderr


def test_json_and_csv_keep_every_digit():
    scenario = pa.load("lagrange", m2=0.5, dim=2)
    scenario.system.G, scenario.system.softening = 1.1, 0.1
    run = pa.simulate(scenario, -2)
    line = "run Lagrange --set m2=0.5 --set dim=2 --G 1.1 --softening 0.1 --until -2 --format"
    result = json.loads(periapse(f"{line} json").stdout)
    assert (result["time"], result["report"]["energy_error"]) == (-2, run.report.energy_error)
    body = run.final["B"]
    assert result["bodies"][1] == {"name": "B", "mass": 0.5, "position": [*body.position], "velocity": [*body.velocity]}
    header, _, row, _ = csv.reader(periapse(f"{line} csv").stdout.splitlines())
    assert header == ["name", "mass", "x", "y", "vx", "vy"]
    assert [float(cell) for cell in row[1:]] == [0.5, *body.position, *body.velocity]


def test_the_classroom_format_prints_positions_from_a_pipe_or_a_file(tmp_path):
    (tmp_path / "two.txt").write_text(EXAMPLE)
    expected = "-32.35999589691463 79.1851160354596\n99.08467659211989 41.01106531543152\n"
    assert periapse("run -", EXAMPLE).stdout == periapse(f"run {tmp_path / 'two.txt'}").stdout == expected


def test_a_meeting_exits_with_1_and_still_draws_the_run_so_far(tmp_path):
    done = periapse(f"run - --plot {tmp_path / 'so-far.png'}", "2  1e-30 -3 0 1 0  1e-30 3 0 -1 0  9")
    assert (done.exit_code, done.stdout) == (1, "")
    assert '"body 1" and "body 2" are in the same place at t = 3, in step 3' in done.stderr
    assert (tmp_path / "so-far.png").exists()


def test_a_wrong_G_gets_one_hint():
    done = periapse("run figure-eight --G 6.674e-11")
    assert (done.exit_code, done.stderr.count("looks wrong")) == (0, 1)


@pytest.mark.parametrize(
    ("line", "input", "message"),
    [
        ("run -", "2 1 0 0 0 0 1 1 0 0 5", "missing"),
        ("run -", "1 1 nan 0 0 0 5", "x of body 1"),
        ("run figure-eigth", None, 'Did you mean "figure-eight"'),
        ("run figure-eight --method rk4 --dt 0", None, "dt is 0"),
        ("run figure-eight --until nan", None, "until is nan"),
        ("run figure-eight --method rk5 --dt 1", None, 'Did you mean "rk4"'),
        ("run figure-eight --every 1e-13", None, "memory"),
        ("run figure-eight --every often", None, '"step"'),
        ("run figure-eight --steps 1.5", None, "whole number"),
        ("run figure-eight --softening -1", None, "0 or more"),
        ("run figure-eight --set dim", None, "OPTION=VALUE"),
        ("run figure-eight --set source=1", None, "no option"),
        ("run figure-eight --plot eight", None, ".png"),
        ("run figure-eight --plot a.gif --plot-kind energy", None, "cannot be filmed"),
        ("run figure-eight --plot-group A", None, "--plot FILE"),
        ("run figure-eight --plot a.png --plot-group disc", None, 'no group "disc"'),
        ("run figure-eight --plot a.png --plot-kind radii --plot-group disc", None, 'no group "disc"'),
        ("run figure-eight --plot a.png --plot-plane up", None, 'no plane "up"'),
        ("run figure-eight --plot a.png --plot-extent 1 0 0 1", None, "rising"),
        ("run figure-eight --plot a.png --plot-kind paths --plot-plane xz", None, "does not apply"),
        ("run figure-eight --plot a.png --rotating A A", None, "twice"),
        ("run figure-eight --dt 1e-300", None, "larger dt"),
        ("run figure-eight --plot a.png --rotating A Z", None, 'no body named "Z"'),
        ("run figure-eight --rotating A B", None, "--plot FILE"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(line, input, message):
    done = periapse(line, input)
    (said,) = (line for line in done.stderr.splitlines() if not line.startswith("Compiling"))
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in said


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--plot-kind errors",
        "--rotating Sun Earth --plot-dim 3 --every 0.01",
        "--plot-kind radii --every 0.1",
        "--plot-plane xz --plot-group all --plot-extent -2 2 -1 1",
    ],
)
def test_plots(options, tmp_path):
    assert periapse(f"run sun-earth-moon --plot {tmp_path / 'a.png'} {options}").exit_code == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_scenes_lists_them_all():
    listed = [line.split()[0] for line in periapse("scenes").stdout.splitlines() if not line.startswith(" ")]
    assert listed == list(scenes.BY_NAME)


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"], ["scenes"]])
def test_what_runs_nothing_does_not_import_numba(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments], capture_output=True, text=True
    )
    assert (done.returncode, "typer" in done.stderr, "numba" in done.stderr) == (0, True, False)


@pytest.mark.long
def test_only_the_first_run_compiles_and_it_says_so(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    runs = [subprocess.run([*COMMAND, "run", "figure-eight"], env=environment, capture_output=True) for _ in range(2)]
    assert [run.stderr.count(b"Compiling") for run in runs] == [1, 0]
    assert runs[0].stdout == runs[1].stdout != b""


@pytest.mark.skipif(os.name != "posix", reason="it needs a pseudo-terminal")
def test_a_long_run_shows_a_bar_and_ctrl_c_prints_where_it_got_to():
    screen, terminal = os.openpty()
    arguments = [*COMMAND, "run", "figure-eight", "--until", "1e12", "--format", "json"]
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ) as process:
        try:
            shown = b""
            while b"Running" not in shown:
                assert select.select([screen], [], [], 60)[0]
                shown += os.read(screen, 4096)
            process.send_signal(signal.SIGINT)
            printed, _ = process.communicate(timeout=10)
        finally:
            process.kill()
            os.close(screen)
            os.close(terminal)
    assert process.returncode == 130
    assert 0 < json.loads(printed)["time"] < 1e12


def test_a_film_of_few_frames_says_how_to_get_more(tmp_path, monkeypatch):
    monkeypatch.setattr("periapse.engine.run.Run.animate", lambda run, file, kind, **options: file.write_text(kind))
    film = tmp_path / "a.gif"
    for every, jerky in ((1, True), (0.1, False)):
        done = periapse(f"run figure-eight --plot {film} --plot-plane xy --every {every}")
        assert (film.read_text(), "--every" in done.stderr) == ("density", jerky)


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ("", "direct (chosen"),
        ("--gravity Direct=float32", "direct in float32 (as asked)"),
        ("--gravity multipole=1e-2 --threads 2", "multipole to 0.01 (as asked)"),
        ("--gravity multipole=1", "error: The multipole tolerance is 1"),
        ("--gravity tree=1", 'error: There is no gravity "tree=1"'),
        ("--threads 0", "error: threads is 0"),
    ],
)
def test_gravity_and_threads(option, said):
    done = periapse(f"run plummer --set n=600 --steps 1 {option}")
    assert said in done.stderr
    assert (done.exit_code, len(done.stdout.splitlines())) == ((2, 0) if "error" in said else (0, 600))


def test_a_run_that_loses_bodies_says_which_are_left():
    line = "run sandbox --set n=300 --until 3 --collisions bounce=0.9 --format "
    result = json.loads(periapse(line + "json").stdout)
    ids = [body["id"] for body in result["bodies"]]
    assert len(ids) == 301 - result["report"]["events"]["absorption"]
    assert [row.split(",")[-1] for row in periapse(line + "csv").stdout.splitlines()] == ["id", *map(str, ids)]
