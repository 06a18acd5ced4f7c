"""What the selected step changed, and the reply that its agent got."""

from collections.abc import Iterator
from typing import NamedTuple

from rich.console import Group
from rich.text import Text

from tabwarden.page.diff import GROUPS
from tabwarden.reply import Change, Diff
from tabwarden.session.state import StepRecord
from tabwarden.text import count, fold
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.modals import TextModal
from tabwarden_console.tui.panes.pane import Pane, parse_filter
from tabwarden_console.tui.render import steps
from tabwarden_console.tui.render.text import styled

_NOTES = {
    "visual": "only class or style",
    "viewport": "only position",
    "ambient": "the page's own doing",
    "hidden": "nobody could see it",
}
_COLOURS = {"hidden": "ambient"}
_URGENT = ("dialog", "message")
_SHORT = 8
_MAX_LAID_OUT = 100
"""Later changes of a group take one line each, worked out only when it is in view."""


class DiffRow(NamedTuple):
    """A change, a group's heading, or with neither a remark."""

    group: str = ""
    change: Change | None = None
    text: Text | None = None


def _searchable(change: Change) -> str:
    return fold(f"{change.role} {change.name} {change.before or ''} {change.after or ''}")


def _in_order(diff: Diff) -> list[str]:
    """Of the two groups that count, the one with the most noticeable change leads, unless it is long."""
    structure, content, *others = GROUPS
    weights = [(len(group) > _SHORT, group[0].rank or 0) for group in (diff.structure, diff.content) if group]
    return [content, structure, *others] if weights != sorted(weights) else [*GROUPS]


class DiffPane(Pane[DiffRow]):
    label = "Diff"
    filter_hint = "words in a change"
    enter = "open_change"

    def __init__(self, ctx: ScreenContext) -> None:
        super().__init__(ctx)
        self._folded = frozenset(_NOTES)
        self._listed: tuple[object, ...] = (None,)
        self._entries: list[DiffRow] = []

    def draw(self) -> None:
        step = self.view.changing_step
        if not step:
            self.show_empty("What each action changes on the page appears here.")
            return
        diff, self.status = steps.diff_of(step), f"step {step.id}"
        if step is not self.view.step:
            self.status += ", the last change"
        if not diff or not any(getattr(diff, group) for group in (*GROUPS, "tools")):
            summary = steps.step_summary(step, self.view.ended)
            self.show_text((step.id, step.seq, summary), Group(summary, "", "", steps.reply_text(step)))
            return
        cursor = None if self._listed[0] == step.id else 0
        if (listed := (step.id, self._folded, self.typed, self.size.width)) != self._listed:
            self._listed, self._entries = listed, list(self._list(step, diff))
        self.show_rows(self._entries, cursor)

    def _list(self, step: StepRecord, diff: Diff) -> Iterator[DiffRow]:
        yield DiffRow(text=steps.step_summary(step))
        reply, wanted = step.result.reply if step.result else None, parse_filter(self.typed)
        if reply and reply.navigation:
            yield DiffRow(text=styled(("→ ", "visit"), reply.navigation.to))
        if tools := [line for line in steps.tool_lines(diff) if wanted.matches(fold(line.plain))]:
            folded = "tools" in self._folded and not self.typed
            heading = (f"{'▸' if folded else '▾'} tools", "accent.strong")
            yield DiffRow("tools", text=styled(heading, (f"  {len(tools):,}", "muted")))
            yield from (DiffRow("tools", text=styled("  ", line)) for line in tools if not folded)
        for group in _in_order(diff):
            changes: list[Change] = getattr(diff, group)
            total = max(len(changes), diff.counts.get(group, 0))
            if self.typed:
                changes = [change for change in changes if wanted.matches(_searchable(change))]
            if not changes:
                continue
            folded = group in self._folded and not self.typed
            heading = (f"{'▸' if folded else '▾'} {group}", f"{_COLOURS.get(group, group)}.strong")
            size = f"{len(changes):,} of {total:,}" if len(changes) < total else f"{total:,}"
            yield DiffRow(group, text=styled(heading, (f"  {size}  {_NOTES.get(group, '')}", "muted")))
            if folded:
                changes = [change for change in changes if group == "ambient" and change.notice in _URGENT]
            for place, change in enumerate(changes):
                lines = steps.change_lines(change, self.size.width - 5) if place < _MAX_LAID_OUT else [None]
                yield from (DiffRow(group, change, line) for line in lines)

    def paint(self, item: DiffRow, width: int) -> Text:
        if item.change:
            return styled("  ", item.text or steps.change_line(item.change))
        return item.text or Text()

    def copies(self) -> dict[str, str]:
        diff, entry = steps.diff_of(self.view.changing_step), self.rows.current
        copies = {"diff": steps.diff_as_text(diff) if diff else ""}
        if entry and entry.change:
            copies |= {"ref": entry.change.ref, "change": steps.change_line(entry.change, whole=True).plain}
        return copies | _reply_copy(self.view.changing_step)

    async def do_open_change(self) -> None:
        entry = self.rows.current
        if entry and entry.change:
            await self.app.push_screen(TextModal(entry.group, steps.change_line(entry.change, whole=True)))
        elif entry and entry.group:
            self._folded ^= {entry.group}
        elif step := self.view.changing_step:
            await self.app.push_screen(TextModal(f"Step {step.id}", steps.reply_text(step)))


def _reply_copy(step: StepRecord | None) -> dict[str, str]:
    return {"reply": step.result.reply.text} if step and step.result else {}


class ReplyPane(Pane[None]):
    label = "Reply"

    def draw(self) -> None:
        step = self.view.step
        if not step or not step.result:
            self.show_empty("The exact text that the agent receives appears here once a call has ended.")
            return
        self.status = f"step {step.id}, {count(len(step.result.reply.text), 'character')}"
        self.show_text((step.id, step.seq), steps.reply_text(step))

    def copies(self) -> dict[str, str]:
        return _reply_copy(self.view.step)
