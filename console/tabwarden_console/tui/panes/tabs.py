"""The browser as a tree: windows, tabs under their openers, and frames."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rich.text import Text

from tabwarden.page.inventory import TOP_FRAME, Frame
from tabwarden.session.events import OPERATOR, Tab
from tabwarden.text import count, fold
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.modals import MenuItem, Picker
from tabwarden_console.tui.panes.pane import Pane, parse_filter
from tabwarden_console.tui.render.text import Part, column, spread, styled, without_scheme


class TabRow(NamedTuple):
    window: int
    depth: int = 0
    tab: Tab | None = None
    frame: Frame | None = None
    size: int = 0
    number: int = 0
    profile: str = ""

    @property
    def key(self) -> tuple[int, int | None, int | None]:
        return self.window, self.tab.id if self.tab else None, self.frame.id if self.frame else None


def under_openers(tabs: list[Tab]) -> Iterator[tuple[Tab, int]]:
    """Each tab with its depth. Openers can form a ring, whose tabs must not get lost."""
    opened: defaultdict[int | None, list[Tab]] = defaultdict(list)
    ids = {tab.id for tab in tabs}
    for tab in tabs:
        opened[tab.opener_id if tab.opener_id in ids else None].append(tab)
    stack = [(tab, 0) for tab in reversed(opened[None] + tabs)]
    while stack:
        tab, depth = stack.pop()
        if tab.id in ids:
            ids.remove(tab.id)
            yield tab, depth
            stack += [(child, depth + 1) for child in reversed(opened[tab.id])]


def title_of_tab(tab: Tab) -> str:
    return tab.title or tab.url or "New tab"


class TabsPane(Pane[TabRow]):
    label = "Tabs"
    filter_hint = "title or address"
    enter = "open_tab"

    def __init__(self, ctx: ScreenContext) -> None:
        super().__init__(ctx)
        self._folded: set[int] = set()
        self._shown_tab: int | None = None

    def draw(self) -> None:
        view = self.view
        if not view.tabs:
            connect = "The browser's tabs appear here once it is connected."
            self.show_empty("No tab was open." if view.recorded else connect)
            return
        nodes = list(self._tree())
        if not nodes:
            self.show_no_match()
            return
        keys, tab, current = [node.key for node in nodes], view.tab, self.rows.current
        wanted = current.key if current else None
        if tab and (tab.id != self._shown_tab or wanted not in keys):
            self._shown_tab = tab.id
            if not (current and current.tab and current.tab.id == tab.id and wanted in keys):
                wanted = tab.window_id, tab.id, None
        self.status = count(len(view.tabs), "tab")
        stamp = self._with_dialogs, sorted(self._folded)
        same = self.rows.items if nodes == self.rows.items else nodes
        self.show_rows(same, keys.index(wanted) if wanted in keys else None, stamp)

    @property
    def _with_dialogs(self) -> list[int | None]:
        cards = [self.view.earlier.card] if self.view.earlier else self.view.cards
        return [card.tab_id for card in cards if card and card.dialog]

    def _tree(self) -> Iterator[TabRow]:
        view, wanted = self.view, parse_filter(self.typed)
        windows: defaultdict[int, list[Tab]] = defaultdict(list)
        for tab in sorted(view.tabs.values(), key=lambda tab: (tab.window_id, tab.index)):
            windows[tab.window_id].append(tab)
        for number, (window, tabs) in enumerate(windows.items(), 1):
            found = [tab for tab in tabs if wanted.matches(fold(f"{tab.title} {tab.url} {tab.holder or ''}"))]
            if found:
                profile = (tabs[0].profile or "") if len(view.state.links) > 1 else ""
                yield TabRow(window, size=len(tabs), number=number, profile=profile)
            for tab, depth in () if window in self._folded and not self.typed else under_openers(found):
                yield TabRow(window, depth, tab)
                page = view.state.pages.get(tab.id)
                if view.earlier:
                    page = view.page if tab == view.tab else None
                for frame in page.frames.values() if page and tab.holder else ():
                    if frame.id != TOP_FRAME:
                        yield TabRow(window, depth + 1, tab, frame)

    def paint(self, item: TabRow, width: int) -> Text:
        tab, indent = item.tab, "  " * min(item.depth, 4)
        if not tab:
            arrow = "▸" if item.window in self._folded else "▾"
            name = (item.profile, "structure") if item.profile else (f"Window {item.number}", "muted.strong")
            return styled((f"{arrow} ", "muted.strong"), name, (f"  {item.size}", "muted"))
        if item.frame:
            return styled((f" {indent}└ frame {without_scheme(item.frame.origin)}", "muted"))
        mark: Part = ("◌", "doubtful") if tab.loading else ("●", "accent") if tab.holder else ("○", "muted")
        style = "muted" if tab.discarded else "bold" if tab.active else ""
        holder = styled(("you" if tab.holder == OPERATOR else tab.holder or "", "accent"))
        if tab.id in self._with_dialogs:
            holder = styled(("! dialog", "waiting.strong"))
        elif tab.loading:
            holder = styled(("loading", "doubtful"))
        title = "(not recorded)" if self.view.earlier and not (tab.title or tab.url) else title_of_tab(tab)
        left = styled(" ", indent, mark, " ", (title[:200], style))
        if width > 60:
            left = styled(left, "  ", (tab.url[:200], "muted"))
        return spread(left, column(holder, min(holder.cell_len, width // 2 - 3)), width)

    def moved(self, item: TabRow) -> None:
        if item.tab:
            self.view.picked_tab = item.tab.id
            self.view.picked_element = item.frame.root if item.frame else None

    def copies(self) -> dict[str, str]:
        node = self.rows.current
        if not node or not node.tab:
            return {}
        return {"URL": (node.frame or node.tab).url, "title": node.tab.title, "tab id": str(node.tab.id)}

    def can(self, name: str) -> bool:
        if name == "close_tab":
            return bool(self.rows.current and self.rows.current.tab) and self.can_act
        return super().can(name)

    async def do_open_tab(self) -> None:
        if not (node := self.rows.current):
            return
        if not node.tab:
            self._folded ^= {node.window}
            return
        if not node.tab.holder and not self.view.earlier:
            self.ctx.call("tabs", {"action": "bind", "tabId": node.tab.id})
        self.moved(node)
        await self.ctx.run("inventory")

    async def do_close_tab(self) -> None:
        if (node := self.rows.current) and (tab := node.tab):
            close = {"action": "close", "tabId": tab.id}
            choices = [
                MenuItem("Keep it", lambda: None),
                MenuItem("Close it", lambda: self.ctx.call("tabs", close), tab.url),
            ]
            await self.app.push_screen(Picker(f"Close {title_of_tab(tab)[:60]}?", choices))
