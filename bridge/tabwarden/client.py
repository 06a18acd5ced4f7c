"""The bridge's HTTP routes, for Python programs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self
from urllib.parse import quote

import httpx

from tabwarden.address import AGENT_HEADER, read_address
from tabwarden.errors import NoBridgeError, TabwardenError
from tabwarden.home import Home
from tabwarden.reply import Reply
from tabwarden.wire import TIMEOUT, decode, stopped_answering, tool_path


def http_options(url: str, key: str, agent: str | None = None) -> dict[str, Any]:
    """Arguments for an httpx client. The bridge is plain HTTP on loopback: no proxy, no certificates."""
    headers = {"Authorization": f"Bearer {key}"} | ({AGENT_HEADER: quote(agent)} if agent else {})
    return {"base_url": url, "headers": headers, "timeout": TIMEOUT, "trust_env": False, "verify": False}


@contextmanager
def explaining_failures() -> Iterator[None]:
    try:
        yield
    except httpx.ConnectError:
        raise NoBridgeError from None
    except httpx.TransportError as error:
        raise stopped_answering(error) from None


def is_from_bridge(response: httpx.Response) -> bool:
    return bool(response.headers.get("server") == "tabwarden")


def payload_of(response: httpx.Response) -> Any:
    return decode(response.headers.get("server"), response.status_code, response.content)


class _Connection:
    def __init__(self, url: str, key: str, agent: str | None = None) -> None:
        self._http = httpx.Client(**http_options(url, key, agent))

    def _request(self, method: str, path: str, **options: Any) -> Any:
        with explaining_failures():
            return payload_of(self._http.request(method, path, **options))

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Client(_Connection):
    """Calls tools as an agent. With no `url` or `key`, it finds this user's running bridge."""

    def __init__(self, url: str | None = None, key: str | None = None, *, agent: str | None = None) -> None:
        home = Home.locate()
        super().__init__(url or read_address(home).url, key or home.key("agent"), agent)

    def call(
        self, tool: str, arguments: Mapping[str, Any] | None = None, *, wait: float | None = None, **more: Any
    ) -> Reply:
        """Blocks for `wait` seconds at most (45 by default), then answers `pending` with a ticket.

        Arguments go in a mapping, as keywords, or both. A refusal or a denial is a reply, not an exception.
        """
        params = {} if wait is None else {"wait": wait}
        body = {**(arguments or {}), **more}
        return Reply.model_validate(self._request("POST", tool_path(tool), json=body, params=params))


class Operator(_Connection):
    """Decides what waits. With no `url` or `key`, it finds this user's running `tabwarden serve`."""

    def __init__(self, url: str | None = None, key: str | None = None) -> None:
        home = Home.locate()
        key = key or read_address(home).operator_key
        if key is None:
            raise TabwardenError(
                "The running bridge belongs to a console, which alone holds the operator's key. "
                "Use that console, or quit it and run `tabwarden serve`."
            )
        super().__init__(url or read_address(home).url, key)

    def approvals(self) -> list[dict[str, Any]]:
        """The waiting cards, oldest first, each with `id`, `kind` and `summary`."""
        return list(self._request("GET", "/api/approvals"))

    def approve(
        self,
        card_id: str,
        *,
        note: str | None = None,
        value: str | None = None,
        arguments: Mapping[str, Any] | None = None,
        grant: Mapping[str, str] | None = None,
    ) -> None:
        """Accepts a dialog or answers a question, with `value`, or lets a call run, with `arguments` changed.

        `grant`, such as {"scope": "control", "until": "session"}, also allows the like of it from now on.
        """
        edit = dict(arguments) if arguments else None
        self._decide(
            card_id,
            decision="approve",
            note=note,
            value=value,
            arguments=edit,
            grant=dict(grant) if grant else None,
        )

    def deny(self, card_id: str, *, note: str | None = None) -> None:
        self._decide(card_id, decision="deny", note=note)

    def set_mode(self, mode: str) -> None:
        self._request("PUT", "/api/mode", json={"mode": mode})

    def _decide(self, card_id: str, **decision: object) -> None:
        self._request("POST", f"/api/approvals/{quote(card_id, safe='')}", json=decision)
