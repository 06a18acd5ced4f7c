"""What every HTTP client of the bridge shares, and a call that needs neither httpx nor the models.

Importing those takes several times as long as a call, and `tabwarden call` would pay it each time.
"""

import json
from collections.abc import Mapping
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import quote, urlsplit

from tabwarden.address import read_address
from tabwarden.errors import NoBridgeError, TabwardenError
from tabwarden.home import Home

TIMEOUT = 55
"""Seconds. A call blocks for 45 at most."""


def tool_path(tool: str) -> str:
    return f"/api/tools/{quote(tool, safe='')}"


def stopped_answering(error: Exception) -> TabwardenError:
    return TabwardenError(
        f"The bridge stopped answering ({type(error).__name__}), so the request may or may not have "
        "run. Check the page before you repeat it."
    )


def decode(server: str | None, status: int, body: bytes) -> Any:
    """An answer's JSON. `server` is its Server header: the port may have a new owner."""
    if server != "tabwarden":
        raise NoBridgeError
    try:
        payload = json.loads(body)
    except ValueError as error:
        # A bridge that is shutting down answers what it had begun in plain text.
        raise stopped_answering(error) from None
    if status >= 400:
        raise TabwardenError(payload["error"])
    return payload


def call_tool(home: Home, tool: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The reply, as JSON."""
    with closing(HTTPConnection(urlsplit(read_address(home).url).netloc, timeout=TIMEOUT)) as connection:
        headers = {"Authorization": f"Bearer {home.key('agent')}", "Content-Type": "application/json"}
        try:
            connection.connect()
        except OSError:
            raise NoBridgeError from None
        try:
            connection.request("POST", tool_path(tool), json.dumps(arguments), headers)
            response = connection.getresponse()
            return dict(decode(response.getheader("server"), response.status, response.read()))
        except (OSError, HTTPException) as error:
            raise stopped_answering(error) from None
