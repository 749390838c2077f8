"""Every example in the README and the manual runs."""

import doctest
import re
import shlex
from pathlib import Path

import pytest
from matplotlib import pyplot
from pages import attached
from typer.testing import CliRunner

from periapse.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


@pytest.fixture
def served(monkeypatch):
    """A viewer must send its stage to a page, which then closes."""

    def wait(viewer, **_):
        with viewer, attached(viewer) as client:
            client.until("stage")

    monkeypatch.setattr("webbrowser.open", lambda url: None)
    monkeypatch.setattr("periapse.Viewer.wait", wait)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "pycon")], ids=lambda page: page.name)
@pytest.mark.usefixtures("served")
def test_python_examples(page, tmp_path):
    """A page's `python` blocks run first, as a module, and its `pycon` blocks must then print what they show."""
    for block in blocks(page, "toml"):
        Path("example.toml").write_text(block, encoding="utf-8")
    module = tmp_path / f"{page.stem}_examples.py"
    module.write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    names = {"__name__": module.stem}
    exec(compile(module.read_text(encoding="utf-8"), module, "exec"), names)
    test = doctest.DocTestParser().get_doctest("\n".join(blocks(page, "pycon")), names, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test).failed == 0


COMMANDS = [
    match
    for page in PAGES
    for block in blocks(page, "sh")
    for match in re.findall(r'^(?:echo "(.*)" \| )?(?:uv run )?periapse (.*)', block, re.MULTILINE)
]


@pytest.mark.parametrize(("piped", "command"), COMMANDS)
@pytest.mark.usefixtures("served")
def test_commands(piped, command):
    arguments = shlex.split(command, comments=True)
    done = CliRunner().invoke(app, arguments, input=piped, catch_exceptions=False)
    assert (done.exit_code, bool(done.stdout)) == (0, True)
    for option in {"--plot", "--export"} & set(arguments):
        assert Path(arguments[arguments.index(option) + 1]).stat().st_size > 5000


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
