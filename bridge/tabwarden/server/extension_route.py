"""The extension's WebSocket: each side proves that it knows the pairing secret, and then it is the link."""

import asyncio
import hmac
import secrets
from contextlib import suppress

from starlette.websockets import WebSocket, WebSocketDisconnect

from tabwarden.browser.pairing import proof, why_mismatched
from tabwarden.browser.tabs import Browser
from tabwarden.errors import LinkLost
from tabwarden.protocol.events import Challenge, Greeting, Hello, PairingProof

_HANDSHAKE_SECONDS = 5
_STOPPED = 4000
_REJECTED = 4001


class ExtensionRoute:
    def __init__(self, browser: Browser, port: int, secret: str) -> None:
        self._browser, self._port, self._secret = browser, port, secret
        self._session = secrets.token_hex(8)
        self._current: WebSocket | None = None

    async def serve(self, socket: WebSocket) -> None:
        await socket.accept()
        try:
            async with asyncio.timeout(_HANDSHAKE_SECONDS):
                greeting = await self._shake_hands(socket)
        except (TimeoutError, WebSocketDisconnect, ValueError, KeyError, TypeError, RecursionError):
            greeting = "The handshake failed. Run `tabwarden setup` again."
        if isinstance(greeting, str):
            with suppress(RuntimeError, WebSocketDisconnect):
                await socket.close(_REJECTED, greeting)
        else:
            await self._be_the_link(socket, greeting)

    async def _shake_hands(self, socket: WebSocket) -> Greeting | str:
        """The extension's greeting, or why it is turned away."""
        hello = Hello.model_validate(await socket.receive_json())
        nonces = [hello.nonce, secrets.token_hex(16)]
        own_proof = proof(self._secret, self._port, "bridge", nonces)
        await socket.send_json(Challenge(nonce=nonces[1], session=self._session, proof=own_proof).to_json())
        answer = await socket.receive_json()
        expected = proof(self._secret, self._port, "extension", nonces)
        if not hmac.compare_digest(PairingProof.model_validate(answer).proof, expected):
            return "This copy is not paired with this bridge. Run `tabwarden setup` again."
        if mismatch := why_mismatched(hello.version, hello.build):
            self._browser.connection.turn_away(mismatch)
            return mismatch
        greeting = Greeting.model_validate(answer)
        if self._current and greeting.run != self._browser.run:
            return "Another browser is already connected to the bridge."
        return greeting

    async def _be_the_link(self, socket: WebSocket, greeting: Greeting) -> None:
        link = self._browser.connection

        async def send(text: str) -> None:
            try:
                await socket.send_text(text)
            except (RuntimeError, WebSocketDisconnect):
                raise LinkLost("The link to the browser dropped.") from None

        # The same browser is back before its old socket was seen to close.
        if self._current:
            link.down()
        self._current = socket
        link.up(send, greeting)
        stopped = False
        try:
            while self._current is socket:
                frame = await socket.receive()
                if frame["type"] == "websocket.disconnect":
                    stopped = frame["code"] == _STOPPED
                    return
                link.receive(frame.get("text") or frame.get("bytes") or "")
        finally:
            if self._current is socket:
                self._current = None
                link.down(stopped=stopped)
