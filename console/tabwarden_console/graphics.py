"""Lays a true picture over some cells, in terminals that speak kitty's graphics protocol."""

import base64
import io
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from textual.geometry import Region

if TYPE_CHECKING:
    from PIL import Image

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
