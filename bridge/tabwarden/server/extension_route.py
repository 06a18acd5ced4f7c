"""The extension's WebSocket: each side proves that it knows the pairing secret, and then it is the link."""

import asyncio
import hmac
import secrets
from contextlib import suppress

from starlette.websockets import WebSocket, WebSocketDisconnect

from tabwarden.browser.connection import Connection
from tabwarden.browser.link import Link
from tabwarden.browser.pairing import proof, why_mismatched
from tabwarden.errors import LinkLost
from tabwarden.protocol.events import Challenge, Greeting, Hello, PairingProof

_HANDSHAKE_SECONDS = 5
_STOPPED = 4000
_REJECTED = 4001


class ExtensionRoute:
    def __init__(self, connection: Connection, port: int, secret: str) -> None:
        self._connection, self._port, self._secret = connection, port, secret
        self._session = secrets.token_hex(8)
        self._sockets: dict[Link, WebSocket] = {}

    async def serve(self, socket: WebSocket) -> None:
        await socket.accept()
        try:
            async with asyncio.timeout(_HANDSHAKE_SECONDS):
                greeting = await self._shake_hands(socket)
        except (TimeoutError, WebSocketDisconnect, ValueError, KeyError, TypeError, RecursionError):
            greeting = "The handshake failed. Run `tabwarden setup` again."
        if isinstance(greeting, str):
            refusal = greeting
        elif isinstance(admitted := self._connection.admit(greeting), str):
            refusal = admitted
        else:
            return await self._be_the_link(admitted, socket, greeting)
        with suppress(RuntimeError, WebSocketDisconnect):
            await socket.close(_REJECTED, refusal)
        return None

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
            for link in self._connection.links:
                link.turn_away(mismatch)
            return mismatch
        return Greeting.model_validate(answer)

    async def _be_the_link(self, link: Link, socket: WebSocket, greeting: Greeting) -> None:
        async def send(text: str) -> None:
            try:
                await socket.send_text(text)
            except (RuntimeError, WebSocketDisconnect):
                raise LinkLost("The link to the browser dropped.") from None

        # The same browser is back before its old socket was seen to close.
        if link in self._sockets:
            link.down()
        self._sockets[link] = socket
        link.up(send, greeting)
        stopped = False
        try:
            while self._sockets.get(link) is socket:
                frame = await socket.receive()
                if frame["type"] == "websocket.disconnect":
                    stopped = frame["code"] == _STOPPED
                    return
                link.receive(frame.get("text") or frame.get("bytes") or "")
        finally:
            if self._sockets.get(link) is socket:
                del self._sockets[link]
                link.down(stopped=stopped)
