"""Who may reach which route: the Host and Origin checks, and the two keys."""

import hmac
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from tabwarden.browser.pairing import EXTENSION_ORIGIN

_AGENT_ROUTES = ("/mcp", "/api/tools/", "/api/forwarding")


@dataclass(frozen=True)
class Keys:
    agent: str
    operator: str
    pairing: str


def error_response(status: int, message: str) -> JSONResponse:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"error": message}, status, headers)


class AccessControl:
    """Every route is the operator's unless it is listed as the agent's or the extension's."""

    def __init__(self, app: ASGIApp, keys: Keys, port: int) -> None:
        self._app, self._keys = app, keys
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] != "lifespan" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        origin = headers.get("origin")
        if headers.get("host", "").lower() not in self._hosts:
            advice = "A forwarded port needs the same number at both ends."
            return error_response(403, f"The bridge answers only as {min(self._hosts)}. {advice}")
        if scope["path"] == "/extension":
            return (
                None if origin == EXTENSION_ORIGIN else error_response(403, "This route is the extension's.")
            )
        if origin is not None and origin.removeprefix("http://") not in self._hosts:
            return error_response(403, "Web pages may not use the bridge.")
        scheme, _, key = headers.get("authorization", "").partition(" ")

        def holds(wanted: str) -> bool:
            return scheme.lower() == "bearer" and hmac.compare_digest(key.strip().encode(), wanted.encode())

        if holds(self._keys.operator):
            return None
        if not holds(self._keys.agent):
            advice = "Send `Authorization: Bearer KEY`; `tabwarden setup http` prints the agent's key."
            return error_response(401, f"The key is missing or wrong. {advice}")
        if not scope["path"].startswith(_AGENT_ROUTES):
            return error_response(403, "This route needs the operator's key, not the agent's.")
        return None
