"""The server: one page and one socket, on loopback, for whoever has the token."""

import asyncio
import atexit
import secrets
import socket
import threading
import time
from contextlib import suppress
from typing import Any, Protocol

import uvicorn
from starlette import status
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from periapse.display.viewer import messages, packets
from periapse.model.errors import InputError

HOST = "127.0.0.1"
MOST_BYTES = 4096
"""In a message."""
MOST_A_SECOND, MOST_AT_ONCE = 1000, 2000
"""Messages. A page sends at most four for each frame that it draws."""
REPLACED = 4000
"""The code with which a socket is closed when another tab takes over."""
_MOST_UNSENT = 64
_RELOAD_SECONDS = 3.0
_HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff"}


class Show(Protocol):
    """What is served. It has one page at a time, and none of these may take long."""

    def attach(self, send: packets.Send | None) -> None:
        """`send` may be called from any thread. None says that the page has gone."""

    def receive(self, message: messages.Message) -> None: ...

    def close(self) -> None: ...


class _Line:
    """The socket of one page."""

    def __init__(self, websocket: WebSocket) -> None:
        self._websocket, self._loop = websocket, asyncio.get_running_loop()
        self._unsent: asyncio.Queue[bytes] = asyncio.Queue()
        self._ending: asyncio.Future[tuple[int, str]] = self._loop.create_future()

    def send(self, packet: bytes) -> None:
        with suppress(RuntimeError):  # The server has stopped.
            self._loop.call_soon_threadsafe(self._queue, packet)

    def end(self, code: int, reason: str = "") -> None:
        if not self._ending.done():
            self._ending.set_result((code, reason))

    def _queue(self, packet: bytes) -> None:
        if self._unsent.qsize() < _MOST_UNSENT:
            self._unsent.put_nowait(packet)
        else:
            self.end(status.WS_1008_POLICY_VIOLATION, "The page asked for more than it read.")

    async def serve(self, show: Show) -> None:
        tasks = [asyncio.create_task(work) for work in (self._write(), self._read(show))]
        ends: list[asyncio.Future[Any]] = [self._ending, *tasks]
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        for task in tasks:
            task.cancel()
        for outcome in await asyncio.gather(*tasks, return_exceptions=True):
            if isinstance(outcome, Exception) and not isinstance(outcome, WebSocketDisconnect):
                raise outcome

    async def hang_up(self) -> None:
        if self._ending.done():
            with suppress(WebSocketDisconnect, RuntimeError):  # The page did so first.
                await self._websocket.close(*self._ending.result())

    async def _write(self) -> None:
        with suppress(RuntimeError):  # The page has hung up, and the reader is about to learn of it.
            while True:
                await self._websocket.send_bytes(await self._unsent.get())

    async def _read(self, show: Show) -> None:
        allowance, then = float(MOST_AT_ONCE), time.monotonic()
        while (event := await self._websocket.receive())["type"] == "websocket.receive" and not self._ending.done():
            now = time.monotonic()
            allowance, then = min(allowance + (now - then) * MOST_A_SECOND, MOST_AT_ONCE) - 1, now
            if allowance < 0:
                self.end(status.WS_1008_POLICY_VIOLATION, f"The page sent over {MOST_A_SECOND} messages a second.")
                return
            try:
                show.receive(messages.read(event.get("text") or ""))
            except InputError as error:
                self.send(packets.notice(str(error)))


class Server:
    """It runs on a thread of its own. If the port is taken, it takes one that is free."""

    def __init__(self, show: Show, page: str, port: int) -> None:
        self.show, self._page, self._token = show, page, secrets.token_urlsafe(24)
        self._line: _Line | None = None
        self._left_at: float | None = None
        try:
            listener = socket.create_server((HOST, port))
        except OSError:
            listener = socket.create_server((HOST, 0))
        self.port: int = listener.getsockname()[1]
        self.url = f"http://{HOST}:{self.port}/?token={self._token}"
        app = Starlette(
            routes=[Route("/", self._send_page), WebSocketRoute("/socket", self._talk)],
            middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"], www_redirect=False)],
        )
        # Floats do not compress, and a paused debugger or a sleeping tab answers no ping.
        socket_options = {"ws_max_size": MOST_BYTES, "ws_per_message_deflate": False, "ws_ping_interval": None}
        quiet = {"log_config": None, "access_log": False, "lifespan": "off", "proxy_headers": False}
        config = uvicorn.Config(app, ws="websockets-sansio", timeout_graceful_shutdown=1, **socket_options, **quiet)  # type: ignore[arg-type]
        self._uvicorn = uvicorn.Server(config)
        self._thread = threading.Thread(
            target=self._uvicorn.run, args=[[listener]], name="periapse server", daemon=True
        )
        self._thread.start()
        atexit.register(self.close)

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def wait(self, *, for_the_tab: bool) -> None:
        while self.running:
            left_at = self._left_at
            if for_the_tab and left_at and time.monotonic() > left_at + _RELOAD_SECONDS:
                return
            time.sleep(0.1)

    def close(self) -> None:
        atexit.unregister(self.close)
        self._uvicorn.should_exit = True
        self.show.close()
        self._thread.join()

    def _admits(self, connection: HTTPConnection) -> bool:
        """The middleware has checked the Host. A browser gives the Origin of any page that opens a socket."""
        own = f"http://{connection.headers['host']}"
        token = connection.query_params.get("token", "")
        return connection.headers.get("origin", own) == own and secrets.compare_digest(
            token.encode(), self._token.encode()
        )

    async def _send_page(self, request: Request) -> Response:
        if not self._admits(request):
            return PlainTextResponse("Open the whole address that periapse printed, with its token.", 403, _HEADERS)
        return HTMLResponse(self._page, headers=_HEADERS)

    async def _talk(self, websocket: WebSocket) -> None:
        if not self._admits(websocket):
            await websocket.close(status.WS_1008_POLICY_VIOLATION)
            return
        await websocket.accept()
        if self._line:
            self._line.end(REPLACED, "It is open in another tab.")
        line = self._line = _Line(websocket)
        self._left_at = None
        self.show.attach(line.send)
        try:
            await line.serve(self.show)
        finally:
            if self._line is line:
                self._line, self._left_at = None, time.monotonic()
                self.show.attach(None)
        await line.hang_up()
