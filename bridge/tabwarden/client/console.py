"""The operator's private routes, as the console, `tabwarden replay` and the demo use them."""

from collections.abc import AsyncIterator, Callable
from typing import Any, Literal

from websockets.exceptions import ConnectionClosed

from tabwarden.client.http import AsyncHttpClient, open_socket
from tabwarden.client.transport import segment, stopped_answering
from tabwarden.console_models import AgentOrder, TabPicture, ToolInfo
from tabwarden.policy.cards import Decision
from tabwarden.policy.modes import Mode
from tabwarden.replay.progress import ReplayCommand, ReplayProgress, ReplayRequest, StepReport
from tabwarden.reply import Reply
from tabwarden.routines.requests import POLL_SECONDS, LessonRequest, LessonState, RunRequest
from tabwarden.session.events import CAUGHT_UP, EVENT, Event, PagePatched


class ConsoleClient(AsyncHttpClient):
    """Each method raises TabwardenError with a message for the operator."""

    async def events(self) -> AsyncIterator[list[Event] | Event]:
        """The past as one list, then each event. One that this version does not know is a ValidationError."""
        async with await open_socket(self._endpoint, "/api/events") as socket:
            try:
                past: list[Event] = []
                while (frame := await socket.recv()) != CAUGHT_UP:
                    past.append(EVENT.validate_json(frame))
                yield past
                async for frame in socket:
                    yield EVENT.validate_json(frame)
            except ConnectionClosed as error:
                raise stopped_answering(error) from None

    async def page_at(self, tab_id: int, seq: int) -> list[PagePatched]:
        patches = await self._request("GET", f"/api/pages/{tab_id}", params={"at": seq})
        return [PagePatched.model_validate(patch) for patch in patches]

    async def decide(self, card_id: str, decision: Decision) -> None:
        # Not `to_json`: a null among the arguments means "drop this one".
        body = decision.model_dump(mode="json", exclude_unset=True)
        await self._request("POST", f"/api/approvals/{segment(card_id)}", json=body)

    async def set_mode(self, mode: Mode) -> None:
        await self._request("PUT", "/api/mode", json={"mode": mode})

    async def set_paused(self, paused: bool) -> None:
        await self._request("PUT", "/api/pause", json={"paused": paused})

    async def revoke(self, grant_id: str) -> None:
        await self._request("DELETE", f"/api/grants/{segment(grant_id)}")

    async def manage_agent(self, order: AgentOrder) -> None:
        await self._request("POST", "/api/agents", json=order.to_json())

    async def tools(self) -> list[ToolInfo]:
        return [ToolInfo.model_validate(tool) for tool in await self._request("GET", "/api/operator/tools")]

    async def call(self, tool: str, arguments: dict[str, Any]) -> Reply:
        path = f"/api/operator/tools/{segment(tool)}"
        return Reply.model_validate(await self._request("POST", path, json=arguments))

    async def show(self, tab_id: int, ref: str | None, *, focus: bool = True) -> None:
        await self._request("POST", f"/api/tabs/{tab_id}/show", json={"ref": ref, "focus": focus})

    async def picture(self, tab_id: int, ref: str | None) -> TabPicture:
        params = {"ref": ref} if ref else {}
        picture = await self._request("GET", f"/api/tabs/{tab_id}/picture", params=params)
        return TabPicture.model_validate(picture)

    async def start_replay(self, request: ReplayRequest) -> None:
        await self._request("POST", "/api/replay", json=request.model_dump(mode="json"))

    async def steer_replay(self, command: ReplayCommand) -> None:
        await self._request("POST", "/api/replay/commands", json=command.to_json())

    async def follow_replay(self) -> AsyncIterator[ReplayProgress]:
        """The bridge's latest replay, whole, at each change. It waits for one, and goes on to the next."""
        version = 0
        steps: list[StepReport] = []
        while True:
            if (update := await self._request("GET", "/api/replay", params={"after": version})) is None:
                continue
            progress = ReplayProgress.model_validate(update["progress"])
            changed = {report.index: report for report in progress.steps}
            steps = [changed.get(index) or steps[index] for index in range(update["total"])]
            version, progress.steps = progress.version, steps
            yield progress

    async def run_routine(
        self,
        arguments: dict[str, Any],
        mode: Mode | None,
        is_stopped: Callable[[], bool],
        *,
        as_operator: bool = True,
    ) -> AsyncIterator[Reply]:
        """Each `pending` reply, and then the last. Once it is stopped, it ends with the step that runs."""

        async def call(tool: Literal["routines", "wait", "plan"], given: dict[str, Any]) -> Reply:
            path, body = f"/api/tools/{tool}?wait={POLL_SECONDS}", given
            if as_operator:
                path, body = (
                    "/api/routines/calls",
                    RunRequest(tool=tool, arguments=given, mode=mode).to_json(),
                )
            return Reply.model_validate(await self._request("POST", path, json=body))

        reply = await call("routines", arguments)
        while reply.status == "pending":
            yield reply
            if is_stopped():
                await call("plan", {"action": "finish"})
            reply = await call("wait", {"ticket": reply.ticket})
        yield reply

    async def teach(self, request: LessonRequest) -> LessonState:
        return await self._lesson("POST", json=request.to_json())

    async def lesson(self) -> LessonState:
        return await self._lesson("GET")

    async def end_lesson(self, *, is_dropped: bool = False) -> LessonState:
        return await self._lesson("DELETE", params={"drop": ""} if is_dropped else {})

    async def _lesson(self, method: str, **options: Any) -> LessonState:
        return LessonState.model_validate(await self._request(method, "/api/routines/lesson", **options))
