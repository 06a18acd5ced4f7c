"""Starts a bridge, with a browser if one is wanted, and takes it all down again."""

import asyncio
import errno
import secrets
import socket
import sqlite3
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, closing, contextmanager
from importlib.metadata import version
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from tabwarden.address import BridgeAddress, StartedBridge, home_lock, published
from tabwarden.browser.launch import find_browser, launched
from tabwarden.browser.link import MAX_MESSAGE
from tabwarden.browser.pairing import write_extension
from tabwarden.errors import TabwardenError
from tabwarden.home import Home, as_others_see
from tabwarden.server.access import Keys
from tabwarden.server.mcp_http import McpRoute
from tabwarden.server.wiring import build_app, wire
from tabwarden.session.events import SessionStarted
from tabwarden.session.files import COMPANIONS, beside
from tabwarden.session.journal import Journal
from tabwarden.session.recorder import Recorder
from tabwarden.settings import Settings


@asynccontextmanager
async def running_bridge(home: Home, settings: Settings, *, attachable: bool) -> AsyncIterator[StartedBridge]:
    """An `attachable` bridge leaves the operator's key in an owner-only file, for a console to find."""
    if settings.launch:
        find_browser(settings.browser)
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(home_lock(home))
        listener = stack.enter_context(_listen(settings.port))
        port = listener.getsockname()[1]
        # A launched browser has a secret of its own, which keeps the person's Chrome out of this session.
        pairing = secrets.token_urlsafe(32) if settings.launch else home.key("pairing")
        keys = Keys(agent=home.key("agent"), operator=secrets.token_urlsafe(32), pairing=pairing)
        recording = (
            home.folder("sessions") / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}.sqlite"
        )
        recorder = stack.enter_context(closing(_start_recording(recording)))
        recorder.emit(
            SessionStarted(version=version("tabwarden"), recording=str(recording), mode=settings.mode)
        )

        parts = wire(home, settings, recorder, port)
        mcp = McpRoute(parts.agents, parts.pipeline)
        await stack.enter_async_context(_serving(build_app(parts, mcp, keys, port), listener))
        stack.push_async_callback(mcp.close)
        if settings.launch:
            folder = tempfile.TemporaryDirectory(prefix="tabwarden-extension-", ignore_cleanup_errors=True)
            copy = Path(stack.enter_context(folder))
            write_extension(copy, port, pairing)
            await stack.enter_async_context(
                launched(
                    settings,
                    as_others_see(home.folder("profile")),
                    as_others_see(copy),
                    parts.browser.connection.connected,
                )
            )
        elif home.extension.exists():
            write_extension(home.extension, port, pairing)
            parts.browser.connection.first.expect_extension()
        stack.push_async_callback(parts.close)
        await parts.interception.apply()

        url = f"http://127.0.0.1:{port}"
        stack.enter_context(
            published(home, BridgeAddress(url=url, operator_key=keys.operator if attachable else None))
        )
        yield StartedBridge(url, keys.agent, keys.operator, str(recording))


def _start_recording(path: Path) -> Recorder:
    try:
        return Recorder(Journal.create(path))
    except sqlite3.Error as error:
        for suffix in ("", *COMPANIONS):
            beside(path, suffix).unlink(missing_ok=True)
        raise TabwardenError(
            f"No recording can be written in {path.parent} ({error}). Free some disk space."
        ) from None


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        problem = (
            "is already in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({error.strerror})"
        )
        raise TabwardenError(
            f"Port {port} {problem}. Choose another with --port (0 takes any free one)."
        ) from None
    # Accepted sockets inherit this. Without it, small replies wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _EmbeddedServer(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to whoever runs the bridge, which has more than this server to stop."""
        yield


@asynccontextmanager
async def _serving(app: ASGIApp, listener: socket.socket) -> AsyncIterator[None]:
    config = uvicorn.Config(
        app,
        lifespan="off",
        log_config=None,
        access_log=False,
        headers=[("server", "tabwarden")],
        ws="websockets-sansio",
        ws_max_size=MAX_MESSAGE,
        ws_per_message_deflate=False,
        timeout_keep_alive=120,
        timeout_graceful_shutdown=1,
    )
    server = _EmbeddedServer(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await serving
