"""A stand-in for the page, which speaks the viewer's protocol."""

import json
import time
from contextlib import contextmanager

import numpy as np
from websockets.sync.client import connect


def unpack(packet):
    length = int.from_bytes(packet[:4], "little")

    def array(value):
        return (
            np.frombuffer(packet, value["array"], value["length"], 4 + length + value["at"])
            if "array" in value
            else value
        )

    return json.loads(packet[4 : 4 + length], object_hook=array)


def socket_of(viewer):
    return viewer.url.replace("http:", "ws:").replace("/?", "/socket?")


class Client:
    def __init__(self, socket):
        self.socket, self.latest = socket, {}

    def send(self, type, **fields):
        self.socket.send(json.dumps({"type": type, **fields}))

    def receive(self, timeout=120):
        packet = unpack(self.socket.recv(timeout))
        self.latest[packet["type"]] = packet
        return packet

    def until(self, type="frame", test=lambda packet: True, seconds=120):
        """It asks for frames as it goes."""
        end = time.monotonic() + seconds
        while True:
            packet = self.receive(end - time.monotonic())
            if packet["type"] == "frame":
                self.send("next")
            if packet["type"] == type and test(packet):
                return packet
            assert packet["type"] not in ("notice", "failure"), packet["text"]
            assert time.monotonic() < end, f"No {type} came that passed the test."

    def pause(self):
        self.send("play", on=False)
        return self.until(test=lambda frame: not frame["playing"])

    def seek(self, clock):
        self.send("seek", clock=clock)
        return self.until(test=lambda frame: not frame["seeking"] and abs(frame["clock"] - clock) < 1e-9)


@contextmanager
def attached(viewer, **options):
    with connect(socket_of(viewer), max_size=None, proxy=None, compression=None, **options) as socket:
        yield Client(socket)


@contextmanager
def watched(source, **settings):
    with source.view(browser=False, block=False, **settings) as viewer, attached(viewer) as client:
        client.until()
        yield viewer, client
