"""The transport over connections that are kept open: HTTP, blocking or not, and WebSockets."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self

import httpx2

from tabwarden.client.transport import KEY_REJECTED, TIMEOUT, Endpoint, decode, stopped_answering
from tabwarden.errors import KeyRejectedError, NoBridgeError

if TYPE_CHECKING:
    from websockets.asyncio.client import ClientConnection


def http_options(endpoint: Endpoint) -> dict[str, Any]:
    """Arguments for an httpx2 client. The bridge is plain HTTP on loopback: no proxy, no certificates."""
    return {
        "base_url": endpoint.url,
        "headers": endpoint.headers,
        "timeout": TIMEOUT,
        "trust_env": False,
        "verify": False,
    }


def payload_of(response: httpx2.Response) -> Any:
    return decode(response.headers.get("server"), response.status_code, response.content)


@contextmanager
def _explaining_failures() -> Iterator[None]:
    try:
        yield
    except httpx2.ConnectError:
        raise NoBridgeError from None
    except httpx2.TransportError as error:
        raise stopped_answering(error) from None


class HttpClient:
    def __init__(self, endpoint: Endpoint) -> None:
        self._http = httpx2.Client(**http_options(endpoint))

    def _request(self, method: str, path: str, **options: Any) -> Any:
        with _explaining_failures():
            return payload_of(self._http.request(method, path, **options))

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncHttpClient:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint, self._http = endpoint, httpx2.AsyncClient(**http_options(endpoint))

    async def _request(self, method: str, path: str, **options: Any) -> Any:
        with _explaining_failures():
            return payload_of(await self._http.request(method, path, **options))

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()


async def open_socket(endpoint: Endpoint, path: str, **options: Any) -> "ClientConnection":
    # A script that uses `Client` needs no WebSocket.
    from websockets.asyncio.client import connect
    from websockets.exceptions import InvalidStatus, WebSocketException

    url = f"ws{endpoint.url.removeprefix('http').rstrip('/')}{path}"
    try:
        return await connect(
            url, additional_headers=endpoint.headers, max_size=None, proxy=None, compression=None, **options
        )
    except InvalidStatus as refusal:
        # Uvicorn gives a refused handshake no Server header, so only the status can tell.
        if refusal.response.status_code in KEY_REJECTED:
            raise KeyRejectedError(
                f"The bridge at {endpoint.url} does not take this client's key. Restart the bridge."
            ) from None
        raise NoBridgeError from None
    except (OSError, WebSocketException):
        raise NoBridgeError from None
