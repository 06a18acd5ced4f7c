"""Giving a grant from a card, and how one reads in the list of those in force."""

from collections.abc import Callable
from functools import partial

from textual import events
from textual.app import ComposeResult

from tabwarden.policy.cards import Card, Decision
from tabwarden.policy.grants import Grant, GrantChoice, Scope, Until
from tabwarden.text import count
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.modals import GuardedPicker, MenuItem
from tabwarden_console.tui.render.text import styled
from tabwarden_console.tui.widgets import TextView

_UNTIL_WORDS: dict[Until, str] = {"session": "this session", "revoked": "for good"}
_LASTS: dict[Until, str] = {"session": "until the bridge stops", "revoked": "until you revoke it"}
_LIMITS: list[dict[str, int]] = [
    {},
    *({"uses": uses} for uses in (1, 3, 10, 50)),
    *({"minutes": minutes} for minutes in (480, 60, 15, 5)),
]
"""A ring: → counts the uses up, and ← the minutes."""


def grant_item(grant: Grant, now: float, revoke: Callable[[], None]) -> MenuItem:
    text, left = grant.permission.text, grant.what_is_left(now)
    lasts = f"{_LASTS[grant.until]}, with {left}" if left else _LASTS[grant.until]
    terms = [grant.profile, grant.agent and f"{grant.agent} only", left or _UNTIL_WORDS[grant.until]]
    about = f"Allowed to {grant.agent or 'any agent'} {lasts}:\n{text}"
    return MenuItem(f"grant  {text}", revoke, key=" · ".join(filter(None, terms)), about=about)


class GrantPicker(GuardedPicker):
    """The narrowest and the shortest-lived comes first. Its limits are set by keys that type nothing."""

    def __init__(self, card: Card, decide: Callable[[Decision], None], ctx: ScreenContext) -> None:
        choices = [
            MenuItem(
                offer.text,
                partial(self._give, offer.scope, until),
                key=words,
                about=f"Approves this card, and allows this {_LASTS[until]}:\n{offer.text}",
            )
            for offer in card.offers
            if offer.scope != "plan"
            for until, words in _UNTIL_WORDS.items()
        ]
        super().__init__("Always allow", choices, ctx)
        self._agent, self._decide = card.agent, decide
        self._is_for_one, self._limit = False, 0
        self._terms = TextView(id="terms")

    def _give(self, scope: Scope, until: Until) -> None:
        agent = {"agent": True} if self._is_for_one else {}
        choice = GrantChoice.model_validate({"scope": scope, "until": until, **agent, **_LIMITS[self._limit]})
        self._decide(Decision(decision="approve", grant=choice))

    def compose(self) -> ComposeResult:
        with self.frame(self.heading, self._keys):
            yield self._rows
            yield self._about
            yield self._terms

    def on_mount(self) -> None:
        self._show_terms()

    def _show_terms(self) -> None:
        who = f"{self._agent} only" if self._is_for_one else "any agent"
        limits = (
            count(number, "more use" if key == "uses" else "minute")
            for key, number in _LIMITS[self._limit].items()
        )
        limit = next(limits, "none")
        line = styled(
            "for: ", (who, "bold"), ("  tab", "key"), "     limit: ", (limit, "bold"), ("  ← →", "key")
        )
        self._terms.show(line.plain, lambda width: line)

    async def take(self, event: events.Key) -> bool:
        if event.key == "tab":
            self._is_for_one = not self._is_for_one
        elif event.key in ("left", "right"):
            self._limit = (self._limit + (1 if event.key == "right" else -1)) % len(_LIMITS)
        else:
            return await super().take(event)
        self._show_terms()
        return True
