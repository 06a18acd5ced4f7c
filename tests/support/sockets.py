"""A loopback WebSocket server that records what pages send it."""

import threading
from contextlib import suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve


class SocketServer:
    def __init__(self):
        self.heard = []
        """Each message, with the path of its connection. None marks the end of one."""
        self.connections = {}
        """The latest for each path."""
        self._server = serve(self._talk, "127.0.0.1", 0, max_size=None)
        self.url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def _talk(self, connection):
        path = connection.request.path
        self.connections[path] = connection
        with suppress(ConnectionClosed):
            for message in connection:
                self.heard.append((path, message))
        self.heard.append((path, None))

    def on(self, path):
        return [message for heard_on, message in self.heard if heard_on == path]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
