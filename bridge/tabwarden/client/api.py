"""The bridge's public routes, for Python programs."""

from collections.abc import Mapping
from typing import Any

from tabwarden.client.http import HttpClient
from tabwarden.client.transport import Endpoint, segment
from tabwarden.home import Home
from tabwarden.reply import Reply


class Client(HttpClient):
    """Calls tools as an agent. With no `url` or `key`, it finds this user's running bridge."""

    def __init__(self, url: str | None = None, key: str | None = None, *, agent: str | None = None) -> None:
        super().__init__(Endpoint.of_agent(Home.locate(), url, key, agent))

    def call(
        self, tool: str, arguments: Mapping[str, Any] | None = None, *, wait: float | None = None, **more: Any
    ) -> Reply:
        """Blocks for `wait` seconds at most (45 by default), then answers `pending` with a ticket.

        Arguments go in a mapping, as keywords, or both. A refusal or a denial is a reply, not an exception.
        """
        params = {} if wait is None else {"wait": wait}
        body = {**(arguments or {}), **more}
        reply = self._request("POST", f"/api/tools/{segment(tool)}", json=body, params=params)
        return Reply.model_validate(reply)


class Operator(HttpClient):
    """Decides what waits. With no `url` or `key`, it finds this user's running `tabwarden serve`."""

    def __init__(self, url: str | None = None, key: str | None = None) -> None:
        super().__init__(Endpoint.of_operator(Home.locate(), url, key))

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
        values: Mapping[str, str] | None = None,
        grant: Mapping[str, str | bool | float] | None = None,
        profile: str | None = None,
    ) -> None:
        """Accepts a dialog or answers a question, with `value`, or lets a call run, with `arguments` changed.

        `values`, such as {"Price": "189"}, corrects the card's changes first.
        `grant`, such as {"scope": "control", "until": "session"}, also allows the like of it from now on.
        It may be limited by "agent" (True for the card's, or a name), "uses" and "minutes".
        `profile` chooses one of the card's "profiles".
        """
        given = {"arguments": arguments, "values": values, "grant": grant}
        more = {name: dict(part) for name, part in given.items() if part}
        self._decide(card_id, decision="approve", note=note, value=value, profile=profile, **more)

    def deny(self, card_id: str, *, note: str | None = None) -> None:
        self._decide(card_id, decision="deny", note=note)

    def set_mode(self, mode: str) -> None:
        self._request("PUT", "/api/mode", json={"mode": mode})

    def _decide(self, card_id: str, **decision: object) -> None:
        self._request("POST", f"/api/approvals/{segment(card_id)}", json=decision)
