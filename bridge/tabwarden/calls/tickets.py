"""A ticket stands for a call from its start until its agent has the answer.

The call runs on its own, and requests only attend it. So a client that gives up and asks again
joins the same call, and nothing runs twice.
"""

import asyncio
import secrets
import time
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Literal

from tabwarden.calls.agents import Agent
from tabwarden.errors import Refused
from tabwarden.reply import MAX_WAIT, Reply
from tabwarden.text import quote

MAX_OPEN_OF_AN_AGENT = 100
MAX_OPEN = 500
MAX_DELIVERED = 100
"""Answered tickets that are kept, in case the answer was lost on its way."""

Phase = Literal["planning", "operator", "paused", "running"]
_PENDING = {
    "operator": "waiting for the operator",
    "paused": "waiting for the operator, who has paused all agents",
}


@dataclass(eq=False)
class Ticket:
    agent: Agent
    request: str | None
    """The tool and its arguments. None for a dialog or a write, which no request started."""
    id: str = field(default_factory=lambda: f"t{secrets.token_hex(3)}")
    tab_id: int | None = None
    phase: Phase = "planning"
    reply: Reply | None = None
    finished_at: float = 0
    delivered: bool = False
    repeatable: bool = True
    """It only reads, so asking again should read again."""
    attended: asyncio.Event = field(default_factory=asyncio.Event)
    _attendants: int = 0
    _progress: asyncio.Event = field(default_factory=asyncio.Event)

    def enter(self, phase: Phase) -> None:
        self.phase = phase
        self._progress.set()
        self._progress = asyncio.Event()

    def finish(self, reply: Reply) -> None:
        self.reply, self.finished_at = reply, time.monotonic()
        self.enter("running")

    @contextmanager
    def _attendance(self) -> Iterator[None]:
        self._attendants += 1
        self.attended.set()
        try:
            yield
        finally:
            self._attendants -= 1
            if not self._attendants:
                self.attended.clear()

    async def result(self) -> Reply:
        while self.reply is None:
            await self._progress.wait()
        self.delivered = True
        return self.reply

    async def attend(self, seconds: float) -> Reply:
        """The final reply, or `pending`. However short the wait, it lasts until the call is planned."""
        started = asyncio.get_running_loop().time()
        with self._attendance():
            with suppress(TimeoutError):
                async with asyncio.timeout_at(started + MAX_WAIT):
                    while self.phase == "planning":
                        await self._progress.wait()
            with suppress(TimeoutError):
                async with asyncio.timeout_at(started + min(seconds, MAX_WAIT)):
                    return await self.result()
        state = _PENDING.get(self.phase, "still running")
        text = f'pending: {state}. Call wait {{"ticket": "{self.id}"}} now, and again until it is decided.'
        return Reply(status="pending", text=text, ticket=self.id, tab_id=self.tab_id)


class Tickets:
    def __init__(self, lifetime: float) -> None:
        self._lifetime = lifetime
        self._tickets: dict[str, Ticket] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def check_room(self, agent: Agent) -> None:
        """Others' calls never lock the operator out."""
        callers = [t.agent for t in self._tickets.values() if t.request and not t.reply]
        if callers.count(agent) >= MAX_OPEN_OF_AN_AGENT:
            problem = f"You have {MAX_OPEN_OF_AN_AGENT} open calls, which is the limit."
            raise Refused("busy", f"{problem} Wait for their tickets first.")
        if len(callers) >= MAX_OPEN and not agent.is_operator:
            problem = f"The agents have {MAX_OPEN} open calls between them, which is the limit."
            raise Refused("busy", f"{problem} Try again when the operator has decided some.")

    def start(self, ticket: Ticket, work: Coroutine[None, None, None] | None = None) -> None:
        oldest = time.monotonic() - self._lifetime
        finished = [t for t in self._tickets.values() if t.reply]
        surplus = [t for t in finished if t.delivered][:-MAX_DELIVERED]
        for old in {*surplus, *(t for t in finished if t.finished_at < oldest)}:
            del self._tickets[old.id]
        while ticket.id in self._tickets:
            ticket.id += secrets.token_hex(1)
        self._tickets[ticket.id] = ticket
        if work:
            self.spawn(work)

    def spawn(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        """Runs until it is done, or the bridge closes."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def get(self, agent: Agent, ticket_id: str) -> Ticket:
        ticket = self._tickets.get(ticket_id.strip())
        if ticket is None or ticket.agent is not agent:
            message = f"You have no ticket {quote(ticket_id)}. It may have expired: look at the page first."
            raise Refused("not_found", message)
        return ticket

    def to_join(self, agent: Agent, request: str, tab_id: int | None) -> Ticket | None:
        """The open ticket of the same request, if there is one."""
        for ticket in self._undelivered(agent):
            is_current = not (ticket.reply and ticket.repeatable)
            if ticket.request == request and ticket.tab_id in (None, tab_id) and is_current:
                return ticket
        return None

    def take_page_news(self, agent: Agent) -> list[Reply]:
        """How the dialogs and the writes ended that the agent did not wait for."""
        ended = [t for t in self._undelivered(agent) if t.request is None and t.reply]
        for ticket in ended:
            ticket.delivered = True
        return [ticket.reply for ticket in ended if ticket.reply]

    def abandon(self, agent: Agent) -> None:
        """Nobody will come for these, so no later request may join them."""
        for ticket in self._undelivered(agent):
            ticket.delivered = True

    def _undelivered(self, agent: Agent) -> list[Ticket]:
        return [t for t in self._tickets.values() if t.agent is agent and not t.delivered]

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
