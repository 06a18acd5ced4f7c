"""A running bridge, as the console's source of events and its controls."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import quote

import httpx
from pydantic import ValidationError
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus, WebSocketException

from tabwarden.client import explaining_failures, http_options, payload_of
from tabwarden.policy.cards import Decision
from tabwarden.policy.modes import Mode
from tabwarden.replay.remote import RemoteReplay
from tabwarden.reply import Reply
from tabwarden.session.events import CAUGHT_UP, EVENT, Event, PagePatched
from tabwarden_console.tui.sources import AgentOrder, Picture, SourceStatus, ToolInfo, Update

RETRY_SECONDS = 0.5


class LiveBridge:
    def __init__(self, url: str, operator_key: str) -> None:
        self._events_url = f"ws{url.removeprefix('http').rstrip('/')}/api/events"
        self._headers = {"Authorization": f"Bearer {operator_key}"}
        self._http = httpx.AsyncClient(**http_options(url, operator_key))
        self.replay = RemoteReplay(self._http)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def updates(self) -> AsyncIterator[Update]:
        while True:
            ending = SourceStatus.LOST
            try:
                async for update in self._listen():
                    yield update
            except InvalidStatus as refusal:
                ending = (
                    SourceStatus.REJECTED if refusal.response.status_code in (401, 403) else SourceStatus.LOST
                )
            except ValidationError:
                yield SourceStatus.FOREIGN
                return
            except (OSError, WebSocketException):
                pass
            yield ending
            await asyncio.sleep(RETRY_SECONDS)

    async def _listen(self) -> AsyncIterator[Update]:
        # The key is in no local variable, since Textual prints those when it crashes.
        async with connect(
            self._events_url, additional_headers=self._headers, max_size=None, proxy=None, compression=None
        ) as socket:
            past: list[Event] = []
            while (frame := await socket.recv()) != CAUGHT_UP:
                past.append(EVENT.validate_json(frame))
            yield past
            async for frame in socket:
                yield EVENT.validate_json(frame)

    async def _request(self, method: str, path: str, **options: Any) -> Any:
        with explaining_failures():
            return payload_of(await self._http.request(method, path, **options))

    async def page_at(self, tab_id: int, seq: int) -> list[PagePatched]:
        patches = await self._request("GET", f"/api/pages/{tab_id}", params={"at": seq})
        return [PagePatched.model_validate(patch) for patch in patches]

    async def decide(self, card_id: str, decision: Decision) -> None:
        # Not `to_json`: a null among the arguments means "drop this one".
        body = decision.model_dump(mode="json", exclude_unset=True)
        await self._request("POST", f"/api/approvals/{quote(card_id, safe='')}", json=body)

    async def set_mode(self, mode: Mode) -> None:
        await self._request("PUT", "/api/mode", json={"mode": mode})

    async def set_paused(self, paused: bool) -> None:
        await self._request("PUT", "/api/pause", json={"paused": paused})

    async def revoke(self, grant_id: str) -> None:
        await self._request("DELETE", f"/api/grants/{quote(grant_id, safe='')}")

    async def manage_agent(self, order: AgentOrder) -> None:
        await self._request("POST", "/api/agents", json=order.to_json())

    async def tools(self) -> list[ToolInfo]:
        return [ToolInfo.model_validate(tool) for tool in await self._request("GET", "/api/operator/tools")]

    async def call(self, tool: str, arguments: dict[str, Any]) -> Reply:
        path = f"/api/operator/tools/{quote(tool, safe='')}"
        return Reply.model_validate(await self._request("POST", path, json=arguments))

    async def show(self, tab_id: int, ref: str | None) -> None:
        await self._request("POST", f"/api/tabs/{tab_id}/show", json={"ref": ref})

    async def picture(self, tab_id: int, ref: str | None) -> Picture:
        params = {"ref": ref} if ref else {}
        return Picture.model_validate(
            await self._request("GET", f"/api/tabs/{tab_id}/picture", params=params)
        )
