"""The operator's desk: the mode, the sites allowed so far, and the cards that wait."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tabwarden.calls.agents import Agent
from tabwarden.calls.rulebook import Rulebook
from tabwarden.errors import Refused, TabwardenError
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.cards import Card, Decision
from tabwarden.policy.modes import Mode
from tabwarden.policy.ruling import PolicySnapshot, Ruling, rule_on
from tabwarden.policy.sites import BLANK
from tabwarden.secrets.vault import Vault
from tabwarden.session.events import CardClosed, CardOpened, CardOutcome, ModeChanged
from tabwarden.session.recorder import Recorder
from tabwarden.text import quote

Check = Callable[[Decision], object]
"""Raises Refused for a decision that cannot be carried out."""
_POLL_SECONDS = 10


@dataclass
class _Waiting:
    card: Card
    answer: asyncio.Future[Decision | None]
    check: Check | None


class Desk:
    def __init__(self, recorder: Recorder, mode: Mode, rulebook: Rulebook) -> None:
        self.mode = mode
        self.rulebook = rulebook
        self.vault = Vault()
        self.sites = {BLANK}
        self.addresses: set[str] = set()
        """Whole addresses that have been allowed, which matters for those with a query string."""
        self.running_on: set[str] = set()
        """The agents that the operator has told to run on to their next mutation."""
        self.consoles = 0
        self.polled_at: float | None = None
        """When a program last asked what waits."""
        self._recorder = recorder
        self._waiting: dict[str, _Waiting] = {}

    @property
    def cards(self) -> list[Card]:
        return [waiting.card for waiting in self._waiting.values()]

    @property
    def is_attended(self) -> bool:
        """Whether anyone would see a card."""
        is_polled = self.polled_at is not None and time.monotonic() - self.polled_at < _POLL_SECONDS
        return self.consoles > 0 or is_polled

    def set_mode(self, mode: Mode) -> None:
        """Cards that already wait go on waiting: a change of mode approves nothing."""
        self.mode = mode
        self.running_on.clear()
        self._recorder.emit(ModeChanged(mode=mode))

    def rule_on(
        self, agent: Agent, subjects: Sequence[AccessRequest], *, allowed_before: bool = False
    ) -> Ruling:
        if agent.cut_off:
            return Ruling("deny", "operator", "The operator has cut you off from the browser.")
        book = self.rulebook
        book.refresh()
        mode = "ask" if agent.name in self.running_on else self.mode
        standing = PolicySnapshot(mode, book.policy, book.grants, book.problem)
        return rule_on(subjects, standing, is_operator=agent.is_operator, allowed_before=allowed_before)

    def prohibition(self, agent: Agent, url: str) -> Ruling | None:
        """Why the agent may not even look at an address."""
        subjects = [
            AccessRequest("visit", url, agent=agent.name),
            AccessRequest("read", url, agent=agent.name),
        ]
        ruling = self.rule_on(agent, subjects)
        return ruling if ruling.outcome == "deny" else None

    def lets_in(self, agent: Agent, url: str) -> bool:
        """Whether the agent may read a page with no further question about its site."""
        visit = AccessRequest("visit", url, agent=agent.name)
        if self.prohibition(agent, url):
            return False
        if (visit.site or url) in self.sites:
            return True
        ruling = self.rule_on(agent, [visit])
        if ruling.outcome == "allow" and ruling.by == "mode auto":
            self.sites.add(visit.site or url)
        return ruling.outcome == "allow"

    def open(self, card: Card, check: Check | None = None) -> asyncio.Future[Decision | None]:
        """The future gives the operator's decision, or None if the card is closed some other way."""
        answer = asyncio.get_running_loop().create_future()
        self._waiting[card.id] = _Waiting(card, answer, check)
        self._recorder.emit(CardOpened(card=card))
        return answer

    def decide(self, card_id: str, decision: Decision) -> None:
        """Raises LookupError for a card that does not wait, and TabwardenError for a bad decision."""
        if not (waiting := self._waiting.get(card_id)):
            raise LookupError(f"No card {quote(card_id)} is waiting: it was decided, expired or withdrawn.")
        try:
            if waiting.check:
                waiting.check(decision)
            self._grant(waiting.card, decision)
        except (Refused, TabwardenError) as refusal:
            raise TabwardenError(f"{refusal} The card is still waiting.") from None
        if decision.approved and decision.run_on and self.mode == "step":
            self.running_on.add(waiting.card.agent)
        self.close(card_id, "approved" if decision.approved else "denied", decision)

    def _grant(self, card: Card, decision: Decision) -> None:
        if not (choice := decision.grant):
            return
        if not decision.approved:
            raise TabwardenError("A grant goes with an approval. To forbid something for good, write a rule.")
        offers = {offer.scope: offer for offer in card.offers}
        if choice.scope not in offers:
            raise TabwardenError(
                f"This card offers no {choice.scope} grant. It offers: {', '.join(offers) or 'none'}."
            )
        self.rulebook.grant(offers[choice.scope], choice.until)

    def close(self, card_id: str, outcome: CardOutcome, decision: Decision | None = None) -> None:
        if waiting := self._waiting.pop(card_id, None):
            note = self.vault.hide(decision.note, waiting.card.tab_id, key="note") if decision else None
            self._recorder.emit(
                CardClosed(card_id=card_id, step=waiting.card.step, outcome=outcome, note=note)
            )
            if not waiting.answer.done():
                waiting.answer.set_result(decision)

    def withdraw(self, applies: Callable[[Card], bool]) -> None:
        for card in filter(applies, self.cards):
            self.close(card.id, "withdrawn")
