"""Every change that has reached a site, a line for each field."""

from rich.text import Text

from tabwarden.policy.cards import FieldChange
from tabwarden.session.state import ReceiptEntry
from tabwarden.text import count, fold
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.modals import TextModal
from tabwarden_console.tui.panes.pane import Pane, parse_filter
from tabwarden_console.tui.render.cards import address, labelled
from tabwarden_console.tui.render.changes import before_and_after, field_lines
from tabwarden_console.tui.render.text import clock_time, column, styled

Line = tuple[ReceiptEntry, FieldChange]


def _searchable(entry: ReceiptEntry, change: FieldChange) -> str:
    sent = entry.sent
    who = f"{sent.agent} {sent.profile or ''} {sent.allowed_by}"
    return fold(f"{change.record} {change.text} {who} {sent.request} {entry.answer}")


class ReceiptPane(Pane[Line]):
    label = "Receipt"
    filter_hint = "a record, a field or a value"
    enter = "open_receipt"

    def __init__(self, ctx: ScreenContext) -> None:
        super().__init__(ctx)
        self._listed: object = None
        self._lines: list[Line] = []

    def draw(self) -> None:
        entries, cursor = self.view.state.receipt.values(), None
        if (listed := (self.view.revision, self.typed)) != self._listed:
            wanted, at_end = parse_filter(self.typed), self.rows.cursor >= len(self._lines) - 1
            lines = ((entry, change) for entry in entries for change in entry.sent.changes)
            self._listed = listed
            self._lines = [line for line in lines if not wanted.words or wanted.matches(_searchable(*line))]
            cursor = len(self._lines) if at_end else None
        if self._lines:
            self.status = f"{count(len(self._lines), 'field')} · {count(len(entries), 'write')}"
            self.show_rows(self._lines, cursor, self._listed)
        elif self.typed:
            self.show_no_match()
        else:
            self.show_empty("No change has reached a site. Each one is listed here, with who allowed it.")

    def paint(self, item: Line, width: int) -> Text:
        (entry, change), wide = item, width >= 110
        sent = entry.sent
        left = styled(
            (f"{clock_time(sent.at)}  " if wide else "", "muted"),
            column(sent.agent, 13 if wide else 0),
            column((sent.profile or "", "structure"), 10 if sent.profile else 0),
            column((change.record[:200], "bold"), width // 5), " ",
            column(change.field[:200], width // 7), " ",
        )  # fmt: skip
        right = styled(
            " ", column((sent.allowed_by[:100], "muted"), 12 if wide else 8), " ",
            column((entry.answer, "bad" if entry.has_failed else "muted"), 9 if wide else 4),
        )  # fmt: skip
        return styled(left, column(before_and_after(change), width - left.cell_len - right.cell_len), right)

    def copies(self) -> dict[str, str]:
        change = self.rows.current[1] if self.rows.current else None
        return {"before": change.before or "", "after": change.after or ""} if change else {}

    async def do_open_receipt(self) -> None:
        if not self.rows.current:
            return
        entry = self.rows.current[0]
        sent = entry.sent
        about = {
            "when": clock_time(sent.at),
            "agent": sent.agent,
            **({"profile": sent.profile} if sent.profile else {}),
            "allowed by": sent.allowed_by,
            "answer": entry.answer,
        }
        lines = [*field_lines(sent.changes), ("sent", address(sent.request))]
        lines += [(label, styled(text)) for label, text in about.items()]
        await self.app.push_screen(TextModal(f"Step {sent.step}", labelled(lines)))
