"""The parts of a running bridge, wired together."""

import asyncio
import itertools
from contextlib import suppress
from typing import TYPE_CHECKING

from tabwarden.browser.link import Link, Message
from tabwarden.browser.ref_numbers import RefNumbers
from tabwarden.browser.tabs import Browser
from tabwarden.calls.agents import Agents
from tabwarden.calls.desk import Desk
from tabwarden.calls.offer_feed import OfferFeed
from tabwarden.calls.rulebook import Rulebook
from tabwarden.calls.tickets import Tickets
from tabwarden.calls.wards import Wards
from tabwarden.errors import CallError
from tabwarden.gate.policy_text import Vocabulary
from tabwarden.home import Home
from tabwarden.reply import Dialog
from tabwarden.session.recorder import Recorder
from tabwarden.settings import Settings

if TYPE_CHECKING:
    from tabwarden.calls.dialogs import OpenDialog

_PARTING_SECONDS = 2


class Hub:
    def __init__(
        self, home: Home, settings: Settings, recorder: Recorder, port: int, vocabulary: Vocabulary
    ) -> None:
        self.home, self.settings, self.recorder, self.port = home, settings, recorder, port
        self.link = Link()
        self.browser = Browser(self.link, recorder, RefNumbers(home.data_dir / "refs.json"))
        self.agents = Agents(self.browser, recorder)
        self.desk = Desk(recorder, settings.mode, Rulebook(home, recorder, vocabulary))
        self.tickets = Tickets(settings.ticket_seconds)
        self.wards = Wards(self.browser, self.desk, self.tickets)
        self.offer_feed = OfferFeed(self.browser, self.desk.rulebook, self.wards, recorder)
        self.step_ids = itertools.count(1)
        self.open_dialogs: dict[int, OpenDialog] = {}
        """By tab."""
        self.link.on("tabClosed", self._withdraw_cards)

    def _withdraw_cards(self, closed: Message) -> None:
        """A question outlives its tab, and a held write is told apart by how its hold ended."""
        self.desk.withdraw(lambda card: card.tab_id == closed["tabId"] and card.kind in ("action", "dialog"))

    def dialog_in(self, tab_id: int | None) -> Dialog | None:
        return self.open_dialogs[tab_id].dialog if tab_id in self.open_dialogs else None

    async def close(self) -> None:
        # A browser that closes sends whatever is still held.
        if self.link.connected.is_set():
            with suppress(CallError, TimeoutError):
                async with asyncio.timeout(_PARTING_SECONDS):
                    await self.link.request("dropWrites")
        await self.tickets.close()
        self.browser.close()
