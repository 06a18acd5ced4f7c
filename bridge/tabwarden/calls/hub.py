"""The parts of a running bridge, wired together."""

import itertools
from typing import TYPE_CHECKING

from tabwarden.browser.link import Link
from tabwarden.browser.tabs import Browser
from tabwarden.calls.agents import Agents
from tabwarden.calls.desk import Desk
from tabwarden.calls.tickets import Tickets
from tabwarden.home import Home
from tabwarden.reply import Dialog
from tabwarden.session.recorder import Recorder
from tabwarden.settings import Settings

if TYPE_CHECKING:
    from tabwarden.calls.dialogs import OpenDialog


class Hub:
    def __init__(self, home: Home, settings: Settings, recorder: Recorder, port: int) -> None:
        self.home, self.settings, self.recorder, self.port = home, settings, recorder, port
        self.link = Link()
        self.browser = Browser(self.link, recorder)
        self.agents = Agents(self.browser, recorder)
        self.desk = Desk(recorder, settings.mode)
        self.tickets = Tickets(settings.ticket_seconds)
        self.step_ids = itertools.count(1)
        self.open_dialogs: dict[int, OpenDialog] = {}
        """By tab."""
        self.link.on("tabClosed", lambda event: self.desk.withdraw_tab(event["tabId"]))

    def dialog_in(self, tab_id: int | None) -> Dialog | None:
        return self.open_dialogs[tab_id].dialog if tab_id in self.open_dialogs else None

    async def close(self) -> None:
        await self.tickets.close()
        self.browser.close()
