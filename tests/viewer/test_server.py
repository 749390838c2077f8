"""Who may connect, what they may send, and how the command starts and stops."""

import contextlib
import http.client
import json
import os
import re
import signal
import socket
import subprocess
import sys
import types
from urllib.parse import urlsplit

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pages import attached, socket_of
from typer.testing import CliRunner
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

import periapse as pa
from periapse.cli import app
from periapse.display.viewer import messages, server


@pytest.fixture(scope="module")
def viewer():
    with pa.load("figure-eight").view(browser=False, block=False) as viewer:
        yield viewer


def get(viewer, target=None, **headers):
    url = urlsplit(viewer.url)
    with contextlib.closing(http.client.HTTPConnection(url.netloc, timeout=60)) as connection:
        connection.request("GET", target or f"/?{url.query}", headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_it_listens_on_loopback_alone(viewer):
    port = urlsplit(viewer.url).port
    listening = [
        c.laddr.ip for c in psutil.Process().net_connections() if c.status == "LISTEN" and c.laddr.port == port
    ]
    assert listening == ["127.0.0.1"]


def test_the_page_needs_the_token_and_the_right_host_and_origin(viewer):
    url = urlsplit(viewer.url)
    assert len(url.query) > 36
    assert [get(viewer)[0], get(viewer, Host="localhost:9")[0]] == [200, 200]
    for target in ("/", "/?token=", f"/?{url.query[:-1]}", "/?token=%C3%A9"):
        assert get(viewer, target)[0] == 403
    assert get(viewer, Host=f"elsewhere.example:{url.port}")[0] == 400
    assert get(viewer, Origin="http://elsewhere.example")[0] == 403
    assert get(viewer, f"/../pyproject.toml?{url.query}")[0] == 404


def test_the_socket_needs_the_same(viewer):
    address, url = socket_of(viewer), urlsplit(viewer.url)
    refused = [(address[:-1], None), (address, "null"), (address, "http://127.0.0.1:1"), (address, "https://x.example")]
    refused.append((address.replace("127.0.0.1", "elsewhere.example"), None))
    for target, origin in refused:
        with socket.create_connection((url.hostname, url.port)) as line, pytest.raises(InvalidStatus):
            connect(target, sock=line, origin=origin).close()
    with attached(viewer, origin=f"http://{url.netloc}") as client:
        assert client.until("stage")["title"] == "figure-eight"


@pytest.mark.parametrize(
    "message",
    [
        "",
        b"\x00",
        "[" * 2000,
        '{"type": "eval"}',
        '{"type": "play", "on": "yes"}',
        '{"type": "play", "on": true, "more": 1}',
        '{"type": "seek", "clock": NaN}',
        '{"type": "speed", "factor": -1}',
        '{"type": "set", "G": 1e999}',
        '{"type": "chunk", "index": 0}',
        '{"type": "watch", "reference": [1, 2, 3]}',
        json.dumps({"type": "edit", "id": 0, "name": "x" * 201}),
    ],
    ids=lambda message: message[:30],
)
def test_a_bad_message_gets_an_answer_and_the_run_goes_on(viewer, message):
    with attached(viewer) as client:
        client.socket.send(message)
        assert client.until("notice")["text"]
        assert client.until()["playing"]


@given(
    st.dictionaries(st.sampled_from(["id", "body", "on", "clock", "G", "count"]), st.none() | st.floats() | st.text())
)
def test_any_fields_are_read_or_refused(fields):
    for kind in ("edit", "throw", "spray", "play", "seek", "set"):
        with contextlib.suppress(pa.InputError):
            assert messages.read(json.dumps(fields | {"type": kind})).type == kind


def closing_code(client, talk):
    try:
        talk()
        while True:
            client.receive()
    except ConnectionClosed as closed:
        return closed.rcvd.code


def test_messages_are_limited_in_size_and_rate(viewer):
    with attached(viewer) as client:
        assert closing_code(client, lambda: client.socket.send(" " * (server.MOST_BYTES + 1))) == 1009
    with attached(viewer, max_queue=None) as client:
        assert closing_code(client, lambda: [client.send("next") for _ in range(50 * server.MOST_AT_ONCE)]) == 1008
    with attached(viewer) as client:
        assert client.until()["playing"]


def test_a_second_tab_takes_over(viewer):
    with attached(viewer) as first, attached(viewer) as second:
        assert closing_code(first, lambda: None) == server.REPLACED
        clock = second.until()["clock"]
        assert second.until()["clock"] > clock


def test_a_busy_port_gives_another(viewer, capsys):
    port = urlsplit(viewer.url).port
    with pa.System().view(port=port, browser=False, block=False) as other:
        assert (urlsplit(other.url).port != port, get(other)[0]) == (True, 200)
    assert f"Port {port} is not free" in capsys.readouterr().err


def test_in_a_script_view_opens_a_browser_and_returns_when_the_tab_closes(monkeypatch):
    def browse(url):
        with attached(types.SimpleNamespace(url=url)) as client:
            client.send("delete", id=0)
            client.pause()

    monkeypatch.setattr("webbrowser.open", browse)
    monkeypatch.setattr(server, "_RELOAD_SECONDS", 0.1)
    assert pa.load("figure-eight").system.view().scenario.system.names == ["B", "C"]


@pytest.mark.long
@pytest.mark.skipif(os.name == "nt", reason="It sends a signal.")
@pytest.mark.parametrize("source", ["", "plummer --set n=200000 --gravity direct --method kick-drift --dt 0.01"])
def test_ctrl_c_stops_the_command_even_in_a_long_step(source):
    command = [sys.executable, "-m", "periapse", "view", "--no-browser", *source.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http\S+", process.stdout.readline())[0]
            with attached(types.SimpleNamespace(url=url)) as client:
                if source:
                    with pytest.raises(TimeoutError):
                        client.receive(3)
                else:
                    assert client.until("stage")["live"]["gallery"]
                process.send_signal(signal.SIGINT)
                assert (process.wait(10), process.stderr.read()) == (0, "Ctrl-C stops the server.\n")
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("view sandbx", 'Did you mean "sandbox"'),
        ("view --until 3", "need a source"),
        ("view figure-eight --method rk4", "needs a step"),
        ("view figure-eight --export page.png", "what kind of page"),
        ("view figure-eight --every 1", "--export"),
    ],
)
def test_bad_input_starts_no_server(line, words):
    done = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert (done.exit_code, words in done.stderr) == (2, True)
