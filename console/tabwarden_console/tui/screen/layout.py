"""Which panes are on show, and which has the keyboard."""

from typing import Any

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.geometry import Size

from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.panes.diff import DiffPane, ReplyPane
from tabwarden_console.tui.panes.inventory import InventoryPane
from tabwarden_console.tui.panes.listing import STYLES
from tabwarden_console.tui.panes.log import LogPane
from tabwarden_console.tui.panes.pane import Pane
from tabwarden_console.tui.panes.receipt import ReceiptPane
from tabwarden_console.tui.panes.replay import ReplayPane
from tabwarden_console.tui.panes.tabs import TabsPane
from tabwarden_console.tui.panes.timeline import TimelinePane
from tabwarden_console.tui.panes.tools import ToolsPane
from tabwarden_console.tui.panes.view import ViewPane
from tabwarden_console.tui.render.text import clickable, styled

ROOMY = Size(110, 28)
"""Below this, the panes become tabs."""


class Layout:
    def __init__(self, ctx: ScreenContext) -> None:
        self._keymap, self._view_state = ctx.keymap, ctx.view
        self.tabs, self.inventory, self.timeline = TabsPane(ctx), InventoryPane(ctx), TimelinePane(ctx)
        self.tools, self.view, self.replay = ToolsPane(ctx), ViewPane(ctx), ReplayPane(ctx)
        self.receipt = ReceiptPane(ctx)
        self.lower_panes: list[Pane[Any]] = [self.timeline, self.replay, self.receipt]
        self.results: list[Pane[Any]] = [DiffPane(ctx), self.tools, ReplyPane(ctx), LogPane(ctx), self.view]
        """They share the third place."""
        self.result = self.results[0]
        self.lower: Pane[Any] = self.timeline
        self.focused: Pane[Any] = self.inventory
        self.zoomed = self.cramped = False
        self.top = Horizontal(id="top")

    @property
    def panes(self) -> list[Pane[Any]]:
        return [self.tabs, self.inventory, *self.results, *self.lower_panes]

    def _sharing_with(self, pane: Pane[Any]) -> list[Pane[Any]]:
        """The panes that take turns in its place."""
        if pane is self.lower:
            state = self._view_state
            is_used = {self.timeline: True, self.replay: state.replay, self.receipt: state.state.receipt}
            return [other for other in self.lower_panes if is_used[other] or other is pane]
        return self.results if pane is self.result else [pane]

    @property
    def single(self) -> bool:
        return self.zoomed or self.cramped

    @property
    def _places(self) -> dict[str, Pane[Any]]:
        return {"tabs": self.tabs, "inventory": self.inventory, "result": self.result, "timeline": self.lower}

    def compose(self) -> ComposeResult:
        with self.top:
            yield from self.panes[: -len(self.lower_panes)]

    def draw(self) -> None:
        if self.lower is self.replay and not self._view_state.replay:
            self.focus(self.timeline)
        shown = [self.focused] if self.single else list(self._places.values())
        self.top.display = shown != [self.lower]
        for pane in self.panes:
            pane.display = pane in shown
            pane.set_class(pane is self.focused, "focused")
            pane.rows.active = pane is self.focused
        for place, pane in self._places.items():
            if pane in shown:
                pane.draw()
                self._label(place, pane)

    def _label(self, place: str, pane: Pane[Any]) -> None:
        names = [other.label for other in self._sharing_with(pane)]
        key = f"{self._keymap.label(place)} ", "key"
        title = styled(key, _switches(names, pane.label, pane is self.focused))
        if pane is self.inventory:
            title = styled(title, (" ─ ", "border"), _switches(list(STYLES), self.inventory.style, False))
        typed = f"/{pane.typed.strip()}" if pane.typed and not pane.field.is_open else ""
        status = styled((typed, "accent"), " · " if typed and pane.status else "", (pane.status, "muted"))
        pane.set_edges(title, status)

    def paint_strip(self, width: int) -> Text:
        """The panes as a row of tabs, for when only one is on show."""
        strip = Text()
        for place, pane in self._places.items():
            style = "accent.badge" if pane is self.focused else "muted"
            tab = styled((f" {self._keymap.label(place)} {pane.label} ", style))
            strip = styled(strip, " ", clickable(tab, place))
        return strip

    def focus(self, pane: Pane[Any]) -> None:
        self.focused = pane
        if pane in self.results:
            self.result = pane
        elif pane in self.lower_panes:
            self.lower = pane

    def switch_to(self, name: str) -> None:
        """A click on a name in a pane's title."""
        for style in STYLES:
            if style == name:
                self.inventory.style = style
        self.focus(next((pane for pane in self.panes if pane.label == name), self.inventory))

    def can(self, name: str) -> bool:
        if name in ("next_view", "previous_view"):
            return len(self._sharing_with(self.focused)) > 1
        return name != "zoom" or not self.cramped

    def do_tabs(self) -> None:
        self.focus(self.tabs)

    def do_inventory(self) -> None:
        self.focus(self.inventory)

    def do_result(self) -> None:
        self._cycle(self.result, int(self.focused is self.result))

    def do_timeline(self) -> None:
        self._cycle(self.lower, int(self.focused is self.lower))

    def do_receipt(self) -> None:
        self.focus(self.receipt)

    def do_tools(self) -> None:
        self.focus(self.tools)

    def do_next_view(self, places: int = 1) -> None:
        self._cycle(self.focused, places)

    def _cycle(self, pane: Pane[Any], places: int) -> None:
        ring = self._sharing_with(pane)
        self.focus(ring[(ring.index(pane) + places) % len(ring)])

    def do_previous_view(self) -> None:
        self.do_next_view(-1)

    def do_next_pane(self, places: int = 1) -> None:
        ring = list(self._places.values())
        self.focus(ring[(ring.index(self.focused) + places) % len(ring)])

    def do_previous_pane(self) -> None:
        self.do_next_pane(-1)

    def do_zoom(self) -> None:
        self.zoomed = not self.zoomed


def _switches(names: list[str], current: str, focused: bool) -> Text:
    chosen = f"{'accent' if focused else 'text'}.{'chosen' if len(names) > 1 else 'strong'}"
    parts = [clickable(styled((name, chosen if name == current else "muted")), f"={name}") for name in names]
    return styled((" · ", "border")).join(parts)
