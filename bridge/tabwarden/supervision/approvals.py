"""The cards that wait for the operator."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass

from tabwarden.browser.connection import Connection
from tabwarden.errors import Refused, TabwardenError
from tabwarden.policy.cards import Card, Decision
from tabwarden.protocol.events import TabClosed
from tabwarden.secrets.vault import Vault
from tabwarden.session.events import CardClosed, CardOpened, CardOutcome
from tabwarden.session.recorder import Recorder
from tabwarden.supervision.gate import Gate
from tabwarden.text import quote

DecisionCheck = Callable[[Decision], object]
"""Raises Refused for a decision that cannot be carried out."""
_POLL_SECONDS = 10


@dataclass
class _Waiting:
    card: Card
    answer: asyncio.Future[Decision | None]
    check: DecisionCheck | None


def _check_values(card: Card, decision: Decision) -> None:
    if not decision.values:
        return
    if not decision.approved or decision.arguments or decision.grant:
        raise TabwardenError("`values` go with a plain approval, and with no `arguments` or `grant`.")
    if unknown := decision.values.keys() - set(card.correctable):
        fields = ", ".join(map(quote, card.correctable)) or "none"
        raise TabwardenError(
            f"No control on the page holds {quote(min(unknown))}. You can correct: {fields}."
        )


def _check_profile(card: Card, decision: Decision) -> None:
    if decision.profile is not None and decision.profile not in (card.profiles or ()):
        offered = ", ".join(map(quote, card.profiles or ())) or "none"
        raise TabwardenError(f"This card offers no profile {quote(decision.profile)}. It offers: {offered}.")
    if decision.grant and (decision.profile or (decision.arguments or {}).get("profile")):
        raise TabwardenError("A grant is for the profile that its card names. Give it with no `profile`.")


class Approvals:
    def __init__(self, connection: Connection, gate: Gate, vault: Vault, recorder: Recorder) -> None:
        self.consoles = 0
        self.polled_at: float | None = None
        """When a program last asked what waits."""
        self.listeners: list[Callable[[], object]] = []
        """Called whenever a card comes or goes."""
        self.on_request_grant: Callable[[], object] = lambda: None
        self._connection, self._gate, self._vault, self._recorder = connection, gate, vault, recorder
        self._waiting: dict[str, _Waiting] = {}
        connection.on(TabClosed, self._tab_closed)

    @property
    def cards(self) -> list[Card]:
        return [waiting.card for waiting in self._waiting.values()]

    @property
    def is_attended(self) -> bool:
        """Whether anyone would see a card."""
        is_polled = self.polled_at is not None and time.monotonic() - self.polled_at < _POLL_SECONDS
        return self.consoles > 0 or is_polled

    def open(self, card: Card, check: DecisionCheck | None = None) -> asyncio.Future[Decision | None]:
        """The future gives the operator's decision, or None if the card is closed some other way."""
        answer = asyncio.get_running_loop().create_future()
        self._waiting[card.id] = _Waiting(card, answer, check)
        self._emit(CardOpened(card=card))
        return answer

    def _emit(self, event: CardOpened | CardClosed) -> None:
        self._recorder.emit(event)
        for listener in self.listeners:
            listener()

    def decide(self, card_id: str, decision: Decision) -> None:
        """Raises LookupError for a card that does not wait, and TabwardenError for a bad decision."""
        if not (waiting := self._waiting.get(card_id)):
            raise LookupError(f"No card {quote(card_id)} is waiting: it was decided, expired or withdrawn.")
        try:
            _check_values(waiting.card, decision)
            _check_profile(waiting.card, decision)
            if waiting.check:
                waiting.check(decision)
            self._grant(waiting.card, decision)
        except (Refused, TabwardenError) as refusal:
            raise TabwardenError(f"{refusal} The card is still waiting.") from None
        if decision.approved and decision.run_on and (waiting.card.mode or self._gate.mode) == "step":
            self._gate.running_on.add(waiting.card.agent)
        self.close(card_id, "approved" if decision.approved else "denied", decision)
        if decision.grant and decision.grant.scope == "request":
            self.on_request_grant()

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
        if choice.scope == "plan":
            # It lasts as long as its plan, and the write's own step learns from it.
            return
        first = self._connection.links[0]
        # A card names none if it opened while the first was alone.
        is_told_apart = first.is_named or self._connection.has_several
        profile = card.profile or (first.profile if is_told_apart else None)
        self._gate.store.grant(offers[choice.scope], choice, card.agent, profile)

    def close(self, card_id: str, outcome: CardOutcome, decision: Decision | None = None) -> None:
        if waiting := self._waiting.pop(card_id, None):
            note = self._vault.hide(decision.note, waiting.card.tab_id, key="note") if decision else None
            self._emit(CardClosed(card_id=card_id, step=waiting.card.step, outcome=outcome, note=note))
            if not waiting.answer.done():
                waiting.answer.set_result(decision)

    def withdraw(self, applies: Callable[[Card], bool]) -> None:
        for card in filter(applies, self.cards):
            self.close(card.id, "withdrawn")

    def _tab_closed(self, closed: TabClosed) -> None:
        """A question outlives its tab. Dialogs and held writes learn from the browser how they ended."""
        self.withdraw(lambda card: card.tab_id == closed.tab_id and card.kind == "action")
