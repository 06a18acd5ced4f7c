"""Escape sequences that Textual has no API for: the title, the bell, notifications and kitty's graphics."""

import base64
import io
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from textual.geometry import Region

from tabwarden.policy.cards import Card
from tabwarden.replay.progress import ReplayProgress
from tabwarden.text import shorten
from tabwarden_console.tui.render.cards import headline, kind_of
from tabwarden_console.tui.render.text import styled

if TYPE_CHECKING:
    from PIL import Image

_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;0t", "\x1b[23;0t"
_BELL = "\a"


class Notifier:
    """Calls the operator back from another window: the terminal's title, bell and notifications."""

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
    return shorten(styled(headline(card).removesuffix(f" {about}"), " ", about).plain.rstrip(), 100)


def _notification(message: str) -> str:
    """Some terminals know both sequences, and would notify twice."""
    if os.environ.get("TERM", "").startswith(("foot", "rxvt")):
        return f"\x1b]777;notify;Tabwarden;{message.replace(';', ',')}\x1b\\"
    return f"\x1b]9;Tabwarden: {message}\x1b\\"


_CHUNK = 4096
_IMAGE = "i=38417,q=2"
"""Its id, and no answers: they would arrive as keys."""


def terminal_has_graphics() -> bool:
    """By name, since tmux and screen, which swallow the protocol, go by their own."""
    return os.environ.get("TERM") in ("xterm-kitty", "xterm-ghostty", "wezterm")


@dataclass(frozen=True)
class Overlay:
    subject: object
    """Stands for the picture, which is made and sent only when this or `cells` changes."""
    cells: Region
    make: Callable[[], "Image.Image"] = field(compare=False)


class Graphics:
    """Lays a true picture over some cells, in terminals that speak kitty's graphics protocol."""

    def __init__(self, write: Callable[[str], None]) -> None:
        self.write = write
        self._shown: Overlay | None = None

    def show(self, overlay: Overlay | None) -> None:
        if overlay == self._shown:
            return
        if self._shown:
            self.write(f"\x1b_Ga=d,d=I,{_IMAGE}\x1b\\")
        self._shown = overlay
        if overlay:
            self._send(overlay)

    def _send(self, overlay: Overlay) -> None:
        cells, png = overlay.cells, io.BytesIO()
        overlay.make().save(png, "PNG", compress_level=1)
        data = base64.b64encode(png.getvalue()).decode()
        control, commands = f"a=T,f=100,C=1,c={cells.width},r={cells.height},{_IMAGE}", []
        for start in range(0, len(data), _CHUNK):
            more = int(start + _CHUNK < len(data))
            commands.append(f"\x1b_G{control},m={more};{data[start : start + _CHUNK]}\x1b\\")
            control = "q=2"
        self.write(f"\x1b7\x1b[{cells.y + 1};{cells.x + 1}H{''.join(commands)}\x1b8")
