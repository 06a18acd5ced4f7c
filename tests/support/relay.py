"""A stretch of cable between the extension and the bridge, which can be watched and cut."""

import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self):
        self.bridge_port = 0
        self.on_request = lambda _: None
        """Is given what the bridge has just sent. A server's WebSocket frames are plain text."""
        self._last_words, self._is_deaf = (), False
        self.links_begun = self.links_ended = 0
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._ends = set()
        threading.Thread(target=self._accept, daemon=True).start()

    @property
    def browser_flag(self):
        """Pages must then be on `localhost`."""
        return f"--host-resolver-rules=MAP 127.0.0.1 127.0.0.1:{self._listener.getsockname()[1]}"

    def lose_answers_after(self, *requests):
        """From the first of these until the link is cut, nothing that the extension says arrives."""
        self._last_words = requests

    def cut(self):
        for end in list(self._ends):
            _hang_up(end)
        self._last_words, self._is_deaf = (), False

    def close(self):
        _hang_up(self._listener)
        self._listener.close()
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._join, args=self._listener.accept()[:1], daemon=True).start()

    def _join(self, browser):
        with suppress(OSError), browser, socket.create_connection(("127.0.0.1", self.bridge_port)) as bridge:
            for end in (browser, bridge):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._ends |= {browser, bridge}
            is_link = b"websocket" in browser.recv(1 << 16, socket.MSG_PEEK)
            self.links_begun += is_link
            answers = threading.Thread(target=self._pass_on, args=[browser, bridge, False], daemon=True)
            answers.start()
            self._pass_on(bridge, browser, True)
            answers.join()
            self._ends -= {browser, bridge}
            self.links_ended += is_link

    def _pass_on(self, source, sink, is_from_bridge):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if is_from_bridge and any(words in data for words in self._last_words):
                    self._is_deaf = True
                if is_from_bridge or not self._is_deaf:
                    sink.sendall(data)
                if is_from_bridge:
                    self.on_request(data)
        _hang_up(source)
        _hang_up(sink)


def _hang_up(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
