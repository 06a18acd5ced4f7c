"""Calls the operator back from another window: the terminal's title, bell and notifications."""

import os
from collections.abc import Callable

from tabwarden.policy.cards import Card
from tabwarden.replay.progress import ReplayProgress
from tabwarden.text import shorten
from tabwarden_console.card.kinds import headline, kind_of
from tabwarden_console.ink import ink

_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;0t", "\x1b[23;0t"
_BELL = "\a"


class Attention:
    def __init__(self, write: Callable[[str], None]) -> None:
        self.write = write
        self._title: str | None = None
        self._announced: set[str] = set()

    def update(self, cards: list[Card], replay: ReplayProgress | None) -> None:
        calls = {card.id: _brief(card) for card in cards}
        if replay and replay.state == "stuck":
            calls[f"replay {replay.position}"] = f"The replay is stuck at step {replay.position + 1}"
        title = f"({len(calls)}) {next(iter(calls.values()))} · Tabwarden" if calls else "Tabwarden"
        if title != self._title:
            self.write(f"{_SAVE_TITLE if self._title is None else ''}\x1b]2;{title}\x1b\\")
            self._title = title
        if new := [brief for call, brief in calls.items() if call not in self._announced]:
            self.write(_BELL + _notification(new[0]))
        self._announced = set(calls)

    def restore(self) -> None:
        if self._title is not None:
            self.write(f"\x1b]2;\x1b\\{_RESTORE_TITLE}")


def _brief(card: Card) -> str:
    about = card.dialog.message if card.dialog else "" if kind_of(card) == "policy" else card.subject
    return shorten(ink(headline(card).removesuffix(f" {about}"), " ", about).plain.rstrip(), 100)


def _notification(message: str) -> str:
    """Some terminals know both sequences, and would notify twice."""
    if os.environ.get("TERM", "").startswith(("foot", "rxvt")):
        return f"\x1b]777;notify;Tabwarden;{message.replace(';', ',')}\x1b\\"
    return f"\x1b]9;Tabwarden: {message}\x1b\\"
