"""Writes that met no hold. The browser blocked them, or they were sent, and either way they are steps."""

from collections import defaultdict
from dataclasses import dataclass, replace

from tabwarden.browser.tabs import Browser
from tabwarden.calls.outcome import Outcome
from tabwarden.calls.receipt import Receipt
from tabwarden.calls.step import Step, Steps
from tabwarden.calls.writes import MAX_REPORTED, REPEAT, HeldWrites, write_intent
from tabwarden.errors import LinkLost, Refused
from tabwarden.policy.access_requests import path_pattern
from tabwarden.policy.authority import BY_OPERATOR
from tabwarden.policy.cards import CAUSED_BY, Fact
from tabwarden.policy.writes import Write
from tabwarden.protocol.events import TabClosed, WriteUnheld
from tabwarden.reply import Reply
from tabwarden.supervision.interception import GAPS, Cause, Causes
from tabwarden.text import quote

_LEAVE = "To send it, open the page again and browse away from it before you close the tab."


@dataclass
class UnheldWrites:
    _browser: Browser
    _causes: Causes
    _held_writes: HeldWrites
    _receipt: Receipt
    _steps: Steps

    def __post_init__(self) -> None:
        self._blocked: defaultdict[int, dict[tuple[str, str], int]] = defaultdict(dict)
        """By tab and kind of request, the step for which it was last reported."""
        connection = self._browser.connection
        connection.on(WriteUnheld, self._on_unheld)
        connection.on(TabClosed, lambda closed: self._blocked.pop(closed.tab_id, None))

    def _is_news(self, write: WriteUnheld, step: int) -> bool:
        """Each kind of blocked request is reported once for an action, however often the page tries again."""
        kind, reported = (write.method, path_pattern(write.url)), self._blocked[write.tab_id]
        if reported.get(kind) == step or (kind not in reported and len(reported) >= MAX_REPORTED):
            return False
        reported[kind] = step
        return True

    def _on_unheld(self, event: WriteUnheld) -> None:
        write, tab = Write.model_construct(id="", **dict(event)), self._browser.tabs.get(event.tab_id)
        if not (cause := self._causes.of(event.tab_id) or self._causes.of_leaving(event.tab_id)):
            return
        if write.is_foreign_beacon([tab.url if tab else "", cause.site]) or (event.sent and write.only_reads):
            return
        if not event.sent and not self._is_news(event, cause.step):
            return
        # A shared worker may have been sending for the person, whose words stay out of the recording.
        facts = write.facts()[: 1 if event.gap == "worker" and not cause.excuse else None]
        if not event.sent and event.gap != "closing":
            self._causes.note_blocked(cause, event.gap, facts)
        facts.append(Fact(label=CAUSED_BY, text=cause.action))
        step = self._steps.new(cause.agent, "write", tab_id=event.tab_id)
        step.announce(write_intent(write.method, write.url, event.tab_id, tab.url if tab else None, facts))
        if cause.tab_id in self._browser.tabs:
            self._held_writes.unreported[cause.tab_id].append(step.ticket)
        if event.sent and (event.gap != "worker" or cause.excuse):
            by = str(BY_OPERATOR) if cause.excuse else "nobody"
            self._receipt.note_unasked(write, replace(cause, step=step.id, allowed_by=by))
        step.finish(self._outcome(step, event, cause))

    def _outcome(self, step: Step, write: WriteUnheld, cause: Cause) -> Outcome:
        title, why = f"The page's {write.method} {quote(write.url, 200)}", GAPS[write.gap]
        if write.sent and cause.excuse:
            try:
                step.record(BY_OPERATOR)
            except Refused as refusal:
                return step.explain(LinkLost(f"{title} was sent. {refusal}"))
            return Outcome(Reply(text=f"{title} was sent without a hold, as the operator allowed."), "sent")
        if write.sent:
            step.dispatched = True
            return step.explain(LinkLost(f"{title} could not be held, as {why}. It was sent with no card."))
        advice = _LEAVE if write.gap == "closing" else REPEAT
        text = f"{title} could not be held, as {why}, so it was blocked. {advice}"
        return Outcome(Reply(status="refused", reason="unavailable", text=text), "blocked")
