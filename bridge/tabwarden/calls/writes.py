"""Requests that pages send: held for the operator in `writes` mode, and blocked in `read-only`."""

import asyncio
from collections import defaultdict
from contextlib import suppress

from tabwarden.browser.connection import Message
from tabwarden.calls.call import ToolContext
from tabwarden.calls.endings import explain
from tabwarden.calls.hub import Hub
from tabwarden.calls.plans import Outcome
from tabwarden.errors import CallError, Denied, LinkLost, Refused
from tabwarden.policy.access_requests import AccessRequest, path_pattern
from tabwarden.policy.cards import Fact, Intent
from tabwarden.policy.grants import offers_for
from tabwarden.policy.ruling import Ruling
from tabwarden.policy.writes import Write
from tabwarden.reply import Reply
from tabwarden.session.events import OPERATOR, StepDispatched
from tabwarden.text import quote

MAX_HELD = 50
"""Beyond this a page's writes are dropped, so that it cannot bury the operator in cards."""
MAX_REPORTED = 200
"""Kinds of blocked request that become steps, for a tab. Its network log has the rest."""


class WriteListener:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._open: dict[str, ToolContext] = {}
        """By id: the writes whose steps have not ended."""
        self._fates: dict[str, str] = {}
        """How the hold on one of those ended, if the bridge did not end it."""
        self._reported: defaultdict[int, set[tuple[str, str]]] = defaultdict(set)
        hub.link.on("write", self._held)
        hub.link.on("writeEnded", lambda event: self._ended(event["id"], event["fate"]))
        hub.link.on("down", lambda _: self._all_ended("blocked" if hub.link.stopped else "escaped"))
        hub.link.on("blocked", self._blocked)
        hub.link.on("touched", lambda event: hub.wards.forget_cause(event["tabId"]))

    def _held(self, event: Message) -> None:
        hub, write = self._hub, Write.model_validate(event)
        cause = hub.wards.causes.get(write.tab_id)
        agent = cause.agent if cause else hub.agents.holder_of(write.tab_id)
        subject = AccessRequest(
            "write", write.url, method=write.method, operation=write.operation, agent=agent.name
        )
        ruling = hub.desk.rule_on(agent, [subject])
        tab = hub.browser.tabs.get(write.tab_id)
        if self._passes_quietly(write, ruling, tab.url if tab else ""):
            hub.tickets.spawn(self._release(write, send=True))
        elif len(self._open) >= MAX_HELD:
            hub.tickets.spawn(self._release(write, send=False))
        else:
            call = ToolContext.of_page(hub, write.tab_id, "write", agent)
            facts = write.facts() + ([Fact(label="caused by", text=cause.action)] if cause else [])
            call.announce(_intent(write.method, write.url, write.tab_id, tab.url if tab else None, facts))
            self._open[write.id] = call
            hub.wards.writes[write.tab_id].append(call.ticket)
            hub.tickets.start(call.ticket, self._see_through(call, write, subject, ruling))

    def _passes_quietly(self, write: Write, ruling: Ruling, page: str) -> bool:
        """Whether a write needs neither a card nor a step of its own."""
        hub, cause = self._hub, self._hub.wards.causes.get(write.tab_id)
        if cause is None and hub.browser.is_off_limits(write.tab_id):
            return True
        is_harmless = write.is_harmless([page, cause.site if cause else ""])
        if ruling.outcome == "deny":
            # A rule against a class of calls is not meant for a request that only reads.
            return is_harmless and bool(ruling.rule and ruling.rule.call_class)
        if is_harmless or (cause and cause.approved):
            return True
        # With no cause it is the page's own doing, or the person's, and only a rule has a say.
        if cause is None and not (ruling.rule and ruling.outcome == "ask"):
            return True
        return ruling.outcome == "allow" and ruling.by in (OPERATOR, f"mode {hub.desk.mode}")

    async def _release(self, write: Write, *, send: bool) -> None:
        with suppress(CallError):
            await self._hub.link.request("releaseWrite", id=write.id, send=send)

    async def _see_through(
        self, call: ToolContext, write: Write, subject: AccessRequest, ruling: Ruling
    ) -> None:
        request = _request_of(write)
        try:
            by = await self._ask(call, write, subject, ruling) if ruling.outcome == "ask" else ruling.by
            if (ruling := self._hub.desk.rule_on(call.agent, [subject])).outcome == "deny":
                call.denied_by = ruling.by
                raise Denied(f"The page's {request} was blocked. {ruling.denial}")
            self._hub.recorder.emit(StepDispatched(step=call.step, allowed_by=by), durable=True)
            call.dispatched = True
            await self._hub.link.request("releaseWrite", id=write.id, send=True)
            result = Outcome(Reply(text=f"The page's {request} was let through by {_named(by)}."), "sent")
        except asyncio.CancelledError:
            call.finish(explain(call, Denied(f"The page's {request} was blocked, as the bridge shut down.")))
            raise
        except Exception as error:
            await self._release(write, send=False)
            result = explain(call, self._judged(call, write, error))
        finally:
            del self._open[write.id]
            self._fates.pop(write.id, None)
        call.finish(result)

    def _judged(self, call: ToolContext, write: Write, error: Exception) -> Exception:
        """Whatever was decided, "not sent" is true only of a hold that did not break first."""
        fate = self._fates.get(write.id)
        if fate == "escaped" or (call.dispatched and fate is None and isinstance(error, Refused)):
            call.dispatched = True
            request = _request_of(write)
            return LinkLost(f"The hold on the page's {request} was broken, so it was possibly sent.")
        return error

    async def _ask(self, call: ToolContext, write: Write, subject: AccessRequest, ruling: Ruling) -> str:
        request = _request_of(write)
        self._hub.tickets.spawn(self._stall(write))
        card = call.card("write", offers=[] if ruling.rule else offers_for([subject]))
        try:
            decision = None if write.id in self._fates else await call.put_to_operator(card)
        except Refused:
            raise Refused("expired", f"The page's {request} expired unanswered, and was blocked.") from None
        if decision and decision.approved:
            return OPERATOR
        if decision:
            raise Denied(
                f"The operator said no to the page's {request}, so it was not sent. Do not retry it."
            )
        raise Refused(
            "changed", f"The page's {request} was dropped before the operator decided, and not sent."
        )

    async def _stall(self, write: Write) -> None:
        with suppress(CallError):
            await self._hub.link.request("stallWrite", id=write.id)

    def _ended(self, write_id: str, fate: str) -> None:
        if call := self._open.get(write_id):
            self._fates.setdefault(write_id, fate)
            self._hub.desk.withdraw(lambda card: card.step == call.step)

    def _all_ended(self, fate: str) -> None:
        for write_id in list(self._open):
            self._ended(write_id, fate)

    def _blocked(self, event: Message) -> None:
        """Each kind of request is reported once for a tab, however often the page tries again."""
        hub, tab_id, method, url = self._hub, event["tabId"], event["method"], event["url"]
        kind, reported = (method, path_pattern(url)), self._reported[tab_id]
        if kind in reported or len(reported) >= MAX_REPORTED or tab_id not in hub.browser.tabs:
            return
        reported.add(kind)
        call = ToolContext.of_page(hub, tab_id, "write")
        call.announce(_intent(method, url, tab_id, hub.browser.tabs[tab_id].url, []))
        call.denied_by = "mode read-only"
        text = f"Read-only mode blocked the page's {method} {quote(url, 200)}."
        hub.tickets.start(call.ticket)
        call.finish(Outcome(Reply(status="denied", text=text), "blocked"))


def _intent(method: str, url: str, tab_id: int, page: str | None, facts: list[Fact]) -> Intent:
    subject = f"{method} {quote(url, 120)}"
    return Intent(verb="send", subject=subject, call_class="write", tab_id=tab_id, url=page, facts=facts)


def _request_of(write: Write) -> str:
    return f"{write.method} {quote(write.url, 200)}"


def _named(by: str) -> str:
    return "the operator" if by == OPERATOR else f"the {by}"
