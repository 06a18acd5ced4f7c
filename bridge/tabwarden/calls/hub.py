"""The parts of a running bridge, wired together."""

import asyncio
import itertools
from contextlib import suppress
from typing import TYPE_CHECKING

from tabwarden.browser.connection import Connection, Message
from tabwarden.browser.ref_numbers import RefNumbers
from tabwarden.browser.tabs import Browser
from tabwarden.calls.agents import Agent, Agents
from tabwarden.calls.desk import Desk
from tabwarden.calls.offer_feed import OfferFeed
from tabwarden.calls.rulebook import Rulebook
from tabwarden.calls.tickets import Tickets
from tabwarden.calls.wards import Wards
from tabwarden.errors import CallError
from tabwarden.home import Home
from tabwarden.policy.rules import Vocabulary
from tabwarden.policy.sites import is_file, origin_of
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
        self.link = Connection()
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

    def dialog_for(self, agent: Agent, tab_id: int | None) -> Dialog | None:
        dialog = self.dialog_in(tab_id)
        return self.as_told_to(agent, dialog, tab_id) if dialog and tab_id is not None else None

    def as_told_to(self, agent: Agent, dialog: Dialog, tab_id: int) -> Dialog:
        """A dialog's words are page content, so they wait until the agent may read their site."""
        addresses = [dialog.url.removeprefix("blob:")]
        if not (origin_of(dialog.url) or is_file(dialog.url)):
            # A blank or sandboxed frame may speak for any site in its tab.
            tab, mirror = self.browser.tabs.get(tab_id), self.browser.mirrors.get(tab_id)
            frames = mirror.page.frames.values() if mirror else ()
            addresses = [tab.url if tab else dialog.url, *(frame.address for frame in frames)]
        for address in addresses:
            if not (agent.is_operator or self.desk.lets_in(agent, address)):
                origin = origin_of(address) or address.partition(":")[0] + ":"
                return Dialog(type=dialog.type, message="", url=origin, ticket=dialog.ticket, withheld=True)
        return dialog

    async def close(self) -> None:
        # A browser that closes sends whatever is still held.
        if self.link.connected.is_set():
            with suppress(CallError, TimeoutError):
                async with asyncio.timeout(_PARTING_SECONDS):
                    await self.link.request("dropWrites")
        await self.tickets.close()
        self.browser.close()
