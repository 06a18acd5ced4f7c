"""The page's WebMCP tools, as its getTools() last gave them, and a gap for each one that went."""

from collections.abc import Iterator
from typing import NamedTuple

from rich.console import Group
from rich.padding import Padding
from rich.text import Text
from textual.app import ComposeResult

from tabwarden.page_tool import PageTool
from tabwarden.session.state import Gap, ToolList
from tabwarden.text import count, fold
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.modals import TextModal
from tabwarden_console.tui.panes.pane import Pane, parse_filter
from tabwarden_console.tui.panes.tool_form import fields_of, tool_form
from tabwarden_console.tui.render.cards import Line, code, labelled
from tabwarden_console.tui.render.steps import step_summary
from tabwarden_console.tui.render.text import Part, clock_time, column, pretty_json, styled, without_scheme
from tabwarden_console.tui.widgets import TextView

_HINTS = {
    "readOnlyHint": "read-only",
    "consequentialHint": "consequential",
    "untrustedContentHint": "untrusted content",
}
_MAX_NAME = 32
_ROOM_FOR_MECHANISM, _ROOM_FOR_DETAIL = 6, 14


class ToolRow(NamedTuple):
    tool: PageTool
    gap: Gap | None = None

    @property
    def place(self) -> tuple[bool, str, str]:
        """A tool keeps its row when it goes and when it comes back."""
        return self.tool.frame_id != 0, self.tool.origin, self.tool.name

    @property
    def obstacle(self) -> str | None:
        """Why it cannot be called."""
        if self.gap:
            step, at = self.gap.step, self.gap.at
            return f"gone at step {step}" if step else f"gone between calls, {clock_time(at)}"
        if self.tool.denied_by:
            return f"denied by {self.tool.denied_by}"
        return next((f"broken: {f.text}" for f in self.tool.faults if f.severity == "error"), None)


def _traits(tool: PageTool) -> list[str]:
    form = ["form" if tool.autosubmit else "form, fills only"] if tool.kind == "form" else []
    frame = [f"frame {without_scheme(tool.origin)}"] if tool.frame_id else []
    return [*form, *(_HINTS.get(hint, hint) for hint in tool.annotations), *frame]


class ToolsPane(Pane[ToolRow]):
    label = "Tools"
    filter_hint = "words in a name or description; form, gone, denied"
    enter = "call_tool"

    def __init__(self, ctx: ScreenContext) -> None:
        super().__init__(ctx)
        self._mechanism, self._detail = TextView(id="mechanism"), TextView(id="tool-detail")
        self._listed: tuple[ToolList | None, str] = None, ""
        self._offers: list[ToolRow] = []
        self._name_width = 0

    def compose(self) -> ComposeResult:
        yield self._mechanism
        yield from super().compose()
        yield self._detail

    def draw(self) -> None:
        listed, tab = self.view.tools, self.view.tab
        has_rows = bool(listed and (listed.tools or listed.gaps))
        self._mechanism.display = has_rows and self.size.height >= _ROOM_FOR_MECHANISM
        if not listed:
            is_open = self.view.earlier or (tab and tab.holder)
            self.show_empty(
                "No tools were listed here." if is_open else "An open tab's WebMCP tools appear here."
            )
        elif has_rows:
            self._show(listed)
        else:
            self.show_empty(*_absence(listed))
        offer = self.rows.current
        self._detail.display = bool(offer) and self.size.height >= _ROOM_FOR_DETAIL
        if offer and self._detail.display:
            remover = self.view.state.steps.get(offer.gap.step or 0) if offer.gap else None
            self._detail.show(
                (offer, remover and remover.seq),
                lambda width: Padding(labelled(list(self._facts(offer))), (0, 1)),
            )

    def _show(self, listed: ToolList) -> None:
        cursor, mechanism = None, listed.mechanism
        if listed is not self._listed[0] or self.typed != self._listed[1]:
            wanted, current = parse_filter(self.typed), self.rows.current
            offers = [*map(ToolRow, listed.tools), *(ToolRow(gap.tool, gap) for gap in listed.gaps)]
            self._listed = listed, self.typed
            self._offers = [
                o for o in sorted(offers, key=lambda o: o.place) if wanted.matches(_searchable(o))
            ]
            self._name_width = min(_MAX_NAME, max(styled(offer.tool.name).cell_len for offer in offers))
            cursor = next((n for n, o in enumerate(self._offers) if current and o.place == current.place), 0)
        line = styled((mechanism.problem, "bad") if mechanism.problem else (mechanism.text, "muted"))
        self._mechanism.show(line, lambda width: Padding(line, (0, 1)))
        if not self._offers:
            self.show_no_match()
            return
        denied = sum(1 for tool in listed.tools if tool.denied_by)
        self.status = count(len(listed.tools), "tool") + f", {denied} denied" * bool(denied)
        self.status += f", {len(listed.gaps)} gone" * bool(listed.gaps)
        self.show_rows(self._offers, cursor)

    def paint(self, item: ToolRow, width: int) -> Text:
        tool, obstacle = item.tool, (item.obstacle or "")[:200]
        name_width = min(self._name_width, width // 2)
        if item.gap:
            name = column((tool.name, "said"), name_width)
            return styled(("○ ", "muted"), name, "  ", (obstacle, "muted"))
        name = column((tool.name, "bold"), name_width)
        if obstacle:
            return styled(("✗ ", "bad"), name, "  ", (obstacle, "bad"))
        traits = "".join(f"[{trait}] " for trait in _traits(tool))[:200]
        mark = ("! ", "doubtful") if tool.faults else ("● ", "good")
        return styled(mark, name, "  ", (traits, "accent"), (tool.description[:200], "muted"))

    def _facts(self, offer: ToolRow) -> Iterator[Line]:
        tool, gap = offer
        if gap:
            step = self.view.state.steps.get(gap.step or 0)
            cause = styled(f"step {step.id}  ", step_summary(step)) if step else None
            yield "removed by", cause or styled("the page, between calls")
        if tool.denied_by:
            yield "denied by", styled((tool.denied_by, "bad"), ("  Agents do not see it.", "muted"))
        for fault in tool.faults:
            yield fault.severity, styled((fault.text, "bad" if fault.severity == "error" else "doubtful"))
        said = ": ".join(filter(None, [tool.title, tool.description]))[:2000]
        yield "page says", styled((said or "nothing about it", "said"), lines=True)
        if hints := [_HINTS.get(hint, hint) for hint in tool.annotations]:
            yield "hints", styled(", ".join(hints), ("  unverified", "doubtful"))
        inputs = [
            styled(field.name, " *" * field.required, ("  " + field.takes, "muted"), lines=True)
            for field in fields_of(tool.input_schema)
        ]
        yield "takes", Group(*inputs) if inputs else styled(("no input", "muted"))

    def copies(self) -> dict[str, str]:
        if not (offer := self.rows.current):
            return {}
        return {"name": offer.tool.name, "input schema": pretty_json(offer.tool.input_schema)}

    def can(self, name: str) -> bool:
        if name == "call_tool":
            return bool(self.rows.current) and self.can_act
        return bool(self.rows.current) if name == "inspect_tool" else super().can(name)

    async def do_call_tool(self) -> None:
        offer, tab = self.rows.current, self.view.tab
        if offer and offer.obstacle:
            self.ctx.say(f"{offer.tool.name[:60]} cannot be called: {offer.obstacle[:300]}", "doubtful")
        elif offer and tab:
            await self.app.push_screen(tool_form(self.ctx, tab.id, offer.tool))

    async def do_inspect_tool(self) -> None:
        if offer := self.rows.current:
            tool = offer.tool
            lines = [*self._facts(offer), ("declared as", styled(f"a {tool.kind} tool of {tool.origin}"))]
            lines += [("schema", code(pretty_json(tool.input_schema), "json"))] if tool.input_schema else []
            await self.app.push_screen(TextModal(tool.name[:60], labelled(lines)))


def _searchable(offer: ToolRow) -> str:
    tool = offer.tool
    return fold(" ".join([tool.name, tool.title, tool.description, *_traits(tool), offer.obstacle or ""]))


def _absence(listed: ToolList) -> list[Part]:
    mechanism = listed.mechanism
    if mechanism.problem:
        return [("The page's tools cannot be listed: ", "bad"), mechanism.problem]
    if not mechanism.lists:
        return [(mechanism.text, "text")]
    return [("This page offers no tools.\n\n", "text"), mechanism.text]
