"""The operator's desk: the mode, the sites allowed so far, and the cards that wait."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from tabwarden.errors import Refused, TabwardenError
from tabwarden.gate.cards import Card, Decision
from tabwarden.gate.modes import Mode, must_ask
from tabwarden.gate.sites import BLANK
from tabwarden.session.events import CardClosed, CardOpened, CardOutcome, ModeChanged
from tabwarden.session.recorder import Recorder
from tabwarden.text import quote

Check = Callable[[Decision], object]
"""Raises Refused for a decision that cannot be carried out."""


@dataclass
class _Waiting:
    card: Card
    answer: asyncio.Future[Decision | None]
    check: Check


class Desk:
    def __init__(self, recorder: Recorder, mode: Mode) -> None:
        self.mode = mode
        self.sites = {BLANK}
        self.addresses: set[str] = set()
        """Whole addresses that have been allowed, which matters for those with a query string."""
        self.running_on: set[str] = set()
        """The agents that the operator has told to run on to their next mutation."""
        self._recorder = recorder
        self._waiting: dict[str, _Waiting] = {}

    @property
    def cards(self) -> list[Card]:
        return [waiting.card for waiting in self._waiting.values()]

    def set_mode(self, mode: Mode) -> None:
        """Cards that already wait go on waiting: a change of mode decides nothing."""
        self.mode = mode
        self.running_on.clear()
        self._recorder.emit(ModeChanged(mode=mode))

    def lets_in(self, site: str) -> bool:
        """Whether agents may read a site with no further question."""
        if not must_ask(self.mode, "visit"):
            self.sites.add(site)
        return site in self.sites

    def open(self, card: Card, check: Check) -> asyncio.Future[Decision | None]:
        """The future gives the operator's decision, or None if the card is closed some other way."""
        answer = asyncio.get_running_loop().create_future()
        self._waiting[card.id] = _Waiting(card, answer, check)
        self._recorder.emit(CardOpened(card=card))
        return answer

    def decide(self, card_id: str, decision: Decision) -> None:
        """Raises LookupError for a card that does not wait, and TabwardenError for a bad decision."""
        if card_id not in self._waiting:
            raise LookupError(f"No card {quote(card_id)} is waiting: it was decided, expired or withdrawn.")
        try:
            self._waiting[card_id].check(decision)
        except Refused as refusal:
            raise TabwardenError(f"{refusal} The card is still waiting.") from None
        if decision.approved and decision.run_on and self.mode == "step":
            self.running_on.add(self._waiting[card_id].card.agent)
        self.close(card_id, "approved" if decision.approved else "denied", decision)

    def close(self, card_id: str, outcome: CardOutcome, decision: Decision | None = None) -> None:
        if waiting := self._waiting.pop(card_id, None):
            note = decision.note if decision else None
            self._recorder.emit(
                CardClosed(card_id=card_id, step=waiting.card.step, outcome=outcome, note=note)
            )
            if not waiting.answer.done():
                waiting.answer.set_result(decision)

    def withdraw_tab(self, tab_id: int) -> None:
        for card in self.cards:
            if card.tab_id == tab_id:
                self.close(card.id, "withdrawn")
