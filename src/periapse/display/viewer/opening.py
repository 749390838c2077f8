"""Where a page is shown: in a browser, in a notebook, or in a file."""

from __future__ import annotations

import html
import os
import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from periapse.display import files
from periapse.display.viewer import document
from periapse.display.viewer.live.session import Session
from periapse.display.viewer.reel import Reel
from periapse.engine.run import Run
from periapse.model import checks
from periapse.model.errors import InputError
from periapse.model.scenario import Scenario, Settings
from periapse.model.system import System

if TYPE_CHECKING:
    from periapse.display.viewer.server import Server

EXPORT_BYTES, INLINE_BYTES = 48 * 2**20, 12 * 2**20
"""Of frames. As text they are a third larger."""
_FRAME = '<iframe {}="{}" title="periapse" allow="fullscreen" style="width:100%;height:560px;border:0"></iframe>'


class Viewer:
    """A page that is being served, or that stands alone. As a notebook cell's value it shows inline."""

    def __init__(self, server: Server | None = None, page: str = "", note: str = "") -> None:
        self._server, self._page = server, page
        self.note = note
        """What was left out to keep a page that stands alone small."""

    @property
    def url(self) -> str | None:
        """With the token that the server asks for."""
        return self._server.url if self._server else None

    @property
    def scenario(self) -> Scenario:
        """A live page's bodies and settings as they are now, or as they were left."""
        if not (self._server and isinstance(self._server.show, Session)):
            raise InputError("A replay changes nothing. Its bodies are in the run: run.final, or run.frame(i).")
        return self._server.show.scenario()

    def wait(self, *, for_the_tab: bool = True) -> None:
        """Serve until the tab is closed, or until Ctrl-C."""
        with self, suppress(KeyboardInterrupt):
            if self._server:
                self._server.wait(for_the_tab=for_the_tab)

    def close(self) -> None:
        if self._server:
            self._server.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _repr_html_(self) -> str | None:
        if self._server and self._server.running:
            return _FRAME.format("src", html.escape(self._server.url))
        return _FRAME.format("srcdoc", html.escape(self._page)) if self._page else None

    def __repr__(self) -> str:
        return f"<Viewer at {self.url}>" if self._server and self._server.running else "<Viewer>"


def _in_a_notebook() -> bool:
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _served(
    make: Callable[[], Session | Reel],
    port: int | None,
    browser: bool,
    block: bool | None,
    announce: Callable[[str], None] = _say,
) -> Viewer:
    from periapse.display.viewer.server import Server

    if port is not None and checks.whole("port", port) > 65535:
        raise InputError(f"port is {port}. Give a number up to 65535, or leave it out for any that is free.")
    show = make()
    server = Server(show, document.served(live=isinstance(show, Session)), int(port or 0))
    viewer, inline = Viewer(server), _in_a_notebook()
    if port and port != server.port:
        _say(f"Port {port} is not free, so this is on {server.port}.")
    if not inline or block:
        announce(f"The viewer is at {server.url}")
        if browser:  # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    if not inline if block is None else block:
        viewer.wait()
    return viewer


def view_live(
    source: System | Scenario | None,
    settings: Settings,
    *,
    port: int | None = None,
    browser: bool = True,
    block: bool | None = None,
    announce: Callable[[str], None] = _say,
) -> Viewer:
    """With no source, the gallery."""
    return _served(lambda: Session(source, settings), port, browser, block, announce)


def view_run(
    run: Run,
    *,
    title: str = "",
    error: Exception | None = None,
    export: str | os.PathLike[str] | None = None,
    port: int | None = None,
    browser: bool = True,
    block: bool | None = None,
    announce: Callable[[str], None] = _say,
) -> Viewer:
    """`error` is what ended the run early."""
    if export is not None:
        path = files.checked_path(export, files.PAGES)
        reel = Reel(run, title or Path(path).stem, error, EXPORT_BYTES)
        page = document.standing_alone(reel.packets())
        with files.writing(path):
            path.write_text(page, encoding="utf-8")
        return Viewer(note=reel.note)
    if _in_a_notebook() and port is None and block is None:
        reel = Reel(run, title, error, INLINE_BYTES)
        return Viewer(page=document.standing_alone(reel.packets()), note=reel.note)
    return _served(lambda: Reel(run, title, error), port, browser, block, announce)
