"""What every client shares: finding the bridge, its keys, the headers, and what an answer means.

It needs neither httpx2 nor the models. Importing those takes several times as long as a call, and
`tabwarden call` would pay it each time.
"""

import json
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from typing import Any, Self
from urllib.parse import quote, urlsplit

from tabwarden.address import AGENT_HEADER, BridgeAddress, is_locked, read_address
from tabwarden.errors import KeyRejectedError, NoBridgeError, TabwardenError
from tabwarden.home import Home, is_key

TIMEOUT = 55
"""Seconds. A call blocks for 45 at most."""
KEY_REJECTED = (401, 403)
_PROBE_SECONDS = 5
_SERVER = "tabwarden"
"""The bridge's Server header. Its port may have a new owner."""


@dataclass(frozen=True)
class Endpoint:
    """A bridge, and who is speaking to it."""

    url: str
    key: str = field(repr=False)
    """Kept out of tracebacks: Textual prints local variables when it crashes."""
    agent: str | None = None

    def __post_init__(self) -> None:
        if not (self.key.isascii() and is_key(self.key.strip().encode())):
            raise TabwardenError(
                "That is no key, which is one short line of ASCII. `tabwarden serve --json` prints both keys."
            )

    @classmethod
    def of_agent(
        cls, home: Home, url: str | None = None, key: str | None = None, agent: str | None = None
    ) -> Self:
        """What is not given is that of the home's running bridge."""
        return cls(url or read_address(home).url, key or _agent_key(home), agent)

    @classmethod
    def of_operator(cls, home: Home, url: str | None = None, key: str | None = None) -> Self:
        """What is not given is that of the home's running `tabwarden serve`."""
        if not (key := key or read_address(home).operator_key):
            raise TabwardenError(
                "The running bridge belongs to a console, which alone holds the operator's key. "
                "Use that console, or quit it and run `tabwarden serve`."
            )
        return cls(url or read_address(home).url, key)

    @property
    def headers(self) -> dict[str, str]:
        named = {AGENT_HEADER: quote(self.agent)} if self.agent else {}
        return {"Authorization": f"Bearer {self.key.strip()}"} | named


def _agent_key(home: Home) -> str:
    if key := home.stored_key("agent"):
        return key
    if is_locked(home):
        # A new key would not be the one that the bridge knows.
        raise TabwardenError(
            f"The agent's key in {home.data_dir / 'keys'} is missing or blank. "
            "Restart the bridge, which makes a new one."
        )
    return home.key("agent")


def segment(name: str) -> str:
    """A name as one part of a route's path."""
    return quote(name, safe="")


def stopped_answering(error: Exception) -> TabwardenError:
    return TabwardenError(
        f"The bridge stopped answering ({type(error).__name__}), so the request may or may not have "
        "run. Check the page before you repeat it."
    )


def decode(server: str | None, status: int, body: bytes) -> Any:
    """An answer's JSON, or the error that it stands for. `server` is its Server header."""
    if server != _SERVER:
        raise NoBridgeError
    try:
        payload = json.loads(body)
    except ValueError as error:
        # A bridge that is shutting down answers what it had begun in plain text.
        raise stopped_answering(error) from None
    if status >= 400:
        raise (KeyRejectedError if status in KEY_REJECTED else TabwardenError)(payload["error"])
    return payload


def _exchange(
    url: str, method: str, path: str, body: str | None, headers: Mapping[str, str], timeout: float
) -> tuple[str | None, int, bytes]:
    """One request on a connection of its own. Gives what `decode` takes."""
    try:
        connection = HTTPConnection(urlsplit(url).netloc, timeout=timeout)
        connection.connect()
    except (OSError, HTTPException, ValueError):
        raise NoBridgeError from None
    with closing(connection):
        try:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response.getheader("server"), response.status, response.read()
        except (OSError, HTTPException) as error:
            raise stopped_answering(error) from None


def find_bridge(home: Home) -> BridgeAddress | None:
    """The home's bridge, if it answers. The question carries no key."""
    with suppress(NoBridgeError):
        address = read_address(home)
        if _exchange(address.url, "GET", "/", None, {}, _PROBE_SECONDS)[0] == _SERVER:
            return address
    return None


def call_tool(endpoint: Endpoint, tool: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The reply, as JSON."""
    path, headers = f"/api/tools/{segment(tool)}", endpoint.headers | {"Content-Type": "application/json"}
    return dict(decode(*_exchange(endpoint.url, "POST", path, json.dumps(arguments), headers, TIMEOUT)))
