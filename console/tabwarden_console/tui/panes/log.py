"""The selected tab's network requests and console messages."""

from rich.text import Text

from tabwarden.protocol.events import LogEntry
from tabwarden.text import count, fold
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.modals import TextModal
from tabwarden_console.tui.panes.pane import Pane, parse_filter
from tabwarden_console.tui.render.cards import labelled
from tabwarden_console.tui.render.text import clock_time, column, duration, spread, styled, without_scheme


def _severity(entry: LogEntry) -> str:
    if entry.error or entry.level == "error" or (entry.status or 0) >= 400:
        return "bad"
    return "doubtful" if entry.level in ("warn", "warning") else "muted"


def _searchable(entry: LogEntry) -> str:
    failed = "error" if _severity(entry) == "bad" else None
    parts = (entry.kind, entry.method, entry.status, entry.level, entry.error, entry.resource, failed)
    return fold(" ".join(str(part) for part in (*parts, entry.text[:1000]) if part))


class LogPane(Pane[LogEntry]):
    label = "Log"
    filter_hint = "words, such as: network, console, error, POST"
    enter = "open_entry"

    def __init__(self, ctx: ScreenContext) -> None:
        super().__init__(ctx)
        self._listed: object = None
        self._entries: list[LogEntry] = []

    def draw(self) -> None:
        view, cursor = self.view, None
        listed = (view.revision, view.tab and view.tab.id, view.past and view.past.id, self.typed)
        if listed != self._listed:
            wanted, at_end = parse_filter(self.typed), self.rows.cursor >= len(self._entries) - 1
            self._listed = listed
            self._entries = [e for e in view.log if not wanted.words or wanted.matches(_searchable(e))]
            cursor = len(self._entries) if at_end else None
        if self._entries:
            self.status = count(len(self._entries), "line")
            self.show_rows(self._entries, cursor)
        elif self.typed:
            self.show_no_match()
        elif view.earlier:
            self.show_empty("By this step, the tab had logged no request or message.")
        else:
            self.show_empty(
                "This tab has logged no request or message. ", self.key("command_line"), ("reload", "key"),
                " loads it again.",
            )  # fmt: skip

    def paint(self, item: LogEntry, width: int) -> Text:
        style, text = _severity(item), item.text[:300]
        when = (f"{clock_time(item.at)} " if width > 70 else "", "muted")
        if item.kind == "console":
            return styled(
                when, column((item.level or "log", style), 11), (text, "" if style == "muted" else style)
            )
        status = column((str(item.status or ("fail" if item.error else "…")), style), 5)
        method = column((item.method or "", "read" if item.method == "GET" else "commit"), 6)
        took = item.error or (duration(item.duration_ms) if item.duration_ms is not None else "")
        tab = self.view.tab
        own_site = "/".join(tab.url.split("/")[:3]) if tab else ""
        address = text.removeprefix(own_site) if text.startswith(f"{own_site}/") else without_scheme(text)
        left = styled(when, method, status, address)
        return spread(left, styled((took[:24], style)), width)

    def copies(self) -> dict[str, str]:
        entry = self.rows.current
        return {"request URL" if entry.kind == "network" else "message": entry.text} if entry else {}

    async def do_open_entry(self) -> None:
        if entry := self.rows.current:
            fields = entry.model_dump(exclude_none=True, by_alias=False) | {"at": clock_time(entry.at)}
            lines = [(name, styled(str(value), lines=True)) for name, value in fields.items()]
            await self.app.push_screen(TextModal(entry.kind, labelled(lines)))
