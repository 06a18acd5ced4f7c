"""The grants that a card offers, as choices."""

from collections.abc import Callable
from functools import partial

from tabwarden.policy.cards import Card, Decision
from tabwarden.policy.grants import GrantChoice, Until
from tabwarden_console.screens.boxes import Choice

UNTIL_WORDS: dict[Until, str] = {"session": "this session", "revoked": "for good"}
LASTS: dict[Until, str] = {"session": "until the bridge stops", "revoked": "until you revoke it"}


def grant_choices(card: Card, decide: Callable[[Decision], None]) -> list[Choice]:
    """The narrowest and the shortest-lived comes first."""
    return [
        Choice(
            offer.text,
            partial(decide, Decision(decision="approve", grant=GrantChoice(scope=offer.scope, until=until))),
            key=words,
            about=f"Approves this card, and allows any agent this {LASTS[until]}:\n{offer.text}",
        )
        for offer in card.offers
        for until, words in UNTIL_WORDS.items()
    ]
