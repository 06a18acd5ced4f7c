"""A ticket stands for a call from its start until its agent has the answer.

The call runs on its own, and requests only attend it. So a client that gives up and asks again
joins the same call, and nothing runs twice.
"""

import asyncio
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from tabwarden.calls.outcome import Outcome
from tabwarden.errors import Refused
from tabwarden.reply import MAX_WAIT, Reply
from tabwarden.supervision.agents import Agent
from tabwarden.text import quote

MAX_OPEN_OF_AN_AGENT = 100
MAX_OPEN = 500
MAX_DELIVERED = 100
"""Answered tickets that are kept, in case the answer was lost on its way."""

Phase = Literal["preparing", "operator", "paused", "running"]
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
    phase: Phase = "preparing"
    outcome: Outcome | None = None
    finished_at: float = 0
    delivered: bool = False
    repeatable: bool = True
    """It only reads, so asking again should read again."""
    advice: str = ""
    """For the reply while it is pending."""
    records: list[dict[str, Any]] | None = None
    """The same, of the latest things that it has done."""
    attended: asyncio.Event = field(default_factory=asyncio.Event)
    _attendants: int = 0
    _progress: asyncio.Event = field(default_factory=asyncio.Event)

    def enter(self, phase: Phase) -> None:
        self.phase = phase
        self._progress.set()
        self._progress = asyncio.Event()

    def finish(self, outcome: Outcome) -> None:
        self.outcome, self.finished_at = outcome, time.monotonic()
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

    async def result(self) -> Outcome:
        while self.outcome is None:
            await self._progress.wait()
        self.delivered = True
        return self.outcome

    async def attend(self, seconds: float) -> Outcome:
        """The final outcome, or `pending`. However short the wait, it lasts until the call is prepared."""
        started = asyncio.get_running_loop().time()
        with self._attendance():
            with suppress(TimeoutError):
                async with asyncio.timeout_at(started + MAX_WAIT):
                    while self.phase == "preparing":
                        await self._progress.wait()
            with suppress(TimeoutError):
                async with asyncio.timeout_at(started + min(seconds, MAX_WAIT)):
                    return await self.result()
        state = _PENDING.get(self.phase, "still running")
        text = f'pending: {state}. Call wait {{"ticket": "{self.id}"}} now, and again until it is decided.'
        text += f"\n{self.advice}" if self.advice else ""
        reply = Reply(status="pending", text=text, ticket=self.id, tab_id=self.tab_id, records=self.records)
        return Outcome(reply, "pending")


class Tickets:
    def __init__(self, lifetime: float) -> None:
        self._lifetime = lifetime
        self._tickets: dict[str, Ticket] = {}

    def check_room(self, agent: Agent) -> None:
        """Others' calls never lock the operator out."""
        callers = [t.agent for t in self._tickets.values() if t.request and not t.outcome]
        if callers.count(agent) >= MAX_OPEN_OF_AN_AGENT:
            problem = f"You have {MAX_OPEN_OF_AN_AGENT} open calls, which is the limit."
            raise Refused("busy", f"{problem} Wait for their tickets first.")
        if len(callers) >= MAX_OPEN and not agent.is_operator:
            problem = f"The agents have {MAX_OPEN} open calls between them, which is the limit."
            raise Refused("busy", f"{problem} Try again when the operator has decided some.")

    def issue(self, agent: Agent, request: str | None, tab_id: int | None) -> Ticket:
        oldest = time.monotonic() - self._lifetime
        finished = [t for t in self._tickets.values() if t.outcome]
        surplus = [t for t in finished if t.delivered][:-MAX_DELIVERED]
        for old in {*surplus, *(t for t in finished if t.finished_at < oldest)}:
            del self._tickets[old.id]
        ticket = Ticket(agent, request, tab_id=tab_id, phase="preparing" if request else "running")
        while ticket.id in self._tickets:
            ticket.id += secrets.token_hex(1)
        self._tickets[ticket.id] = ticket
        return ticket

    def __getitem__(self, ticket_id: str) -> Ticket:
        return self._tickets[ticket_id]

    def get(self, agent: Agent, ticket_id: str) -> Ticket:
        ticket = self._tickets.get(ticket_id.strip())
        if ticket is None or ticket.agent is not agent:
            message = f"You have no ticket {quote(ticket_id)}. It may have expired: look at the page first."
            raise Refused("not_found", message)
        return ticket

    def to_join(self, agent: Agent, request: str, tab_id: int | None) -> Ticket | None:
        """The open ticket of the same request, if there is one."""
        for ticket in self._undelivered(agent):
            is_current = not (ticket.outcome and ticket.repeatable)
            if ticket.request == request and ticket.tab_id in (None, tab_id) and is_current:
                return ticket
        return None

    def take_unawaited(self, agent: Agent) -> list[Outcome]:
        """How the dialogs and the writes ended that the agent did not wait for."""
        ended = [t for t in self._undelivered(agent) if t.request is None and t.outcome]
        for ticket in ended:
            ticket.delivered = True
        return [ticket.outcome for ticket in ended if ticket.outcome]

    def abandon(self, agent: Agent) -> None:
        """Nobody will come for these, so no later request may join them."""
        for ticket in self._undelivered(agent):
            ticket.delivered = True

    def _undelivered(self, agent: Agent) -> list[Ticket]:
        return [t for t in self._tickets.values() if t.agent is agent and not t.delivered]
