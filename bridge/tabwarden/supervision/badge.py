"""Tells every profile's extension what waits, for someone who is looking at the browser."""

from tabwarden.browser.connection import Connection
from tabwarden.protocol.commands import ShowCards
from tabwarden.protocol.events import Connected
from tabwarden.supervision.approvals import Approvals
from tabwarden.tasks import Tasks
from tabwarden.text import shorten

_LISTED = 5
_HEADING = 120


class Badge:
    def __init__(self, connection: Connection, approvals: Approvals, tasks: Tasks) -> None:
        self._connection, self._approvals, self._tasks = connection, approvals, tasks
        approvals.listeners.append(self._update)
        # An extension clears its badge as it loses the link.
        connection.on(Connected, lambda _: self._update() if approvals.cards else None)

    def _update(self) -> None:
        cards = self._approvals.cards
        headings = [shorten(card.heading, _HEADING) for card in cards[:_LISTED]]
        for link in self._connection.linked:
            self._tasks.spawn(link.post(ShowCards(total=len(cards), headings=headings)))
