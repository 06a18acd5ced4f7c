"""The fake browser's end of the link: the handshake, commands in, and answers and events out.

Each command has a thread, as has each script, and only one runs at a time. So `confirm()` can block.
"""

import json
import threading
from abc import ABC, abstractmethod
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

from pydantic_core import to_json
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tabwarden.browser.pairing import EXTENSION_ORIGIN, own_build, proof
from tabwarden.home import Home, bundled
from tabwarden.protocol import events
from tabwarden.protocol.messages import Command, PageOperation
from tests.support.fake_page import Fault

_PATIENCE = 20
_GOING_AWAY, _STOPPED = 1001, 4000


class Delay:
    """Keeps back the answer to one command, which the browser has carried out."""

    def __init__(self, kind, when):
        self.command = None
        self.applies = lambda command: not self.command and isinstance(command, kind) and when(command)
        self.reached, self.released = threading.Event(), threading.Event()

    def wait(self):
        assert self.reached.wait(_PATIENCE), "The command never came"

    def release(self):
        self.released.set()


def _kinds(base):
    return [kind for child in base.__subclasses__() for kind in (child, *_kinds(child))]


_BY_NAME = {(issubclass(kind, PageOperation), kind.op): kind for kind in _kinds(Command)}


def _decode(op, args):
    if op == "ask":
        return _BY_NAME[True, args["op"]].model_validate(args | args["args"])
    return _BY_NAME[False, op].model_validate(args)


class FakeLink(ABC):
    """As a context manager, it is linked to the bridge, and raises at the end whatever went wrong in it."""

    def __init__(self, bridge):
        self.commands = []
        """All that the bridge has sent, in order."""
        self.errors = []
        """What the fake could not do, and what its pages' scripts raised."""
        self._port, self._secret = urlsplit(bridge.url).port, Home.at(bridge.home).key("pairing")
        self._socket, self._sockets = None, ExitStack()
        self._delays = []
        self._turn = threading.Condition()

    @abstractmethod
    def _greeting(self): ...

    @abstractmethod
    def _carry_out(self, command): ...

    @abstractmethod
    def _link_lost(self): ...

    def __enter__(self):
        self.connect()
        return self

    def __exit__(self, *_):
        self.drop_link()
        self._sockets.close()
        for delay in self._delays:
            delay.release()
        if self.errors:
            raise ExceptionGroup("In the fake browser", self.errors)

    def connect(self):
        address = f"ws://127.0.0.1:{self._port}/extension"
        socket = self._sockets.enter_context(connect(address, origin=EXTENSION_ORIGIN, proxy=None))
        version = json.loads((bundled("extension") / "manifest.json").read_text())["version"]
        socket.send(events.Hello(nonce="fake", version=version, build=own_build()).model_dump_json())
        nonces = ["fake", events.Challenge.model_validate_json(socket.recv()).nonce]
        pairing = events.PairingProof(proof=proof(self._secret, self._port, "extension", nonces))
        with self._turn:
            socket.send(json.dumps(pairing.to_json() | self._greeting().to_json()))
            self._socket, earlier = socket, len(self.commands)
            threading.Thread(target=self._listen, args=[socket], daemon=True).start()
            # The bridge's first word is how to intercept.
            assert self._turn.wait_for(lambda: self.commands[earlier:], _PATIENCE)

    def drop_link(self, *, stopped=False):
        """Until `connect`. `stopped` is the button in the extension's popup."""
        with self._turn:
            socket, self._socket = self._socket, None
            self._link_lost()
        if socket:
            socket.close(_STOPPED if stopped else _GOING_AWAY)

    def delay(self, kind, when=lambda command: True):
        """The answer to the next command of this class waits until the result is released."""
        self._delays.append(delay := Delay(kind, when))
        return delay

    def sent(self, kind):
        return [command for command in self.commands if isinstance(command, kind)]

    def notify(self, event):
        if socket := self._socket:
            with suppress(ConnectionClosed):
                socket.send(json.dumps({"event": event.event} | event.to_json()))

    def _listen(self, socket):
        with suppress(ConnectionClosed):
            for text in socket:
                started = threading.Event()
                threading.Thread(target=self._serve, args=[socket, text, started], daemon=True).start()
                started.wait()
        with self._turn:
            if self._socket is socket:
                self._socket = None
                self._link_lost()

    def _serve(self, socket, text, started):
        message, delay = json.loads(text), None
        with self._turn:
            started.set()
            try:
                self.commands.append(command := _decode(message["op"], message["args"]))
                if delay := next((delay for delay in self._delays if delay.applies(command)), None):
                    delay.command = command
                answer = {"result": self._carry_out(command)}
            except Fault as fault:
                answer = {"fault": dict(zip(("code", "message"), fault.args, strict=True))}
            except Exception as error:
                self.errors.append(error)
                answer = {"fault": {"code": "error", "message": repr(error)}}
            text = to_json({"id": message["id"]} | answer, by_alias=True).decode()
            self._turn.notify_all()
        if delay:
            delay.reached.set()
            delay.released.wait()
        with suppress(ConnectionClosed):
            socket.send(text)

    def _wait(self, condition):
        """Lets the other threads run."""
        self._turn.notify_all()
        self._turn.wait_for(condition)
