"""The selected tab's page, live: its controls, its regions, or every element."""

import asyncio
from contextlib import suppress
from functools import partial
from itertools import islice
from urllib.parse import urljoin

from rich.text import Text

from tabwarden.page.context import region_label, row_of, row_text, text_of
from tabwarden.page.css_paths import selector_for
from tabwarden.page.element import Element
from tabwarden.page.hits import hit_for, title_of
from tabwarden.page.inventory import Inventory
from tabwarden.session.events import OPERATOR
from tabwarden.session.state import SessionState
from tabwarden.session.wording import linked_browsers
from tabwarden.text import count, quote, shorten
from tabwarden_console.tui.commands import BY_NAME, Keymap
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.modals import MenuItem, Picker, TextModal
from tabwarden_console.tui.panes.element import actions_for, record_of
from tabwarden_console.tui.panes.listing import STYLES, TERMS, InventoryListing, Style, label_of
from tabwarden_console.tui.panes.pane import Pane, parse_filter
from tabwarden_console.tui.render.text import column, styled, without_scheme

_NOUNS = {"controls": "control", "regions": "region", "all": "element"}
_MAX_INDENT = 16


class InventoryPane(Pane[int]):
    label = "Inventory"
    filter_hint = "words, role:button, region:nav, tag:a, attr:href, is:checked"
    enter = "element_actions"

    def __init__(self, ctx: ScreenContext) -> None:
        super().__init__(ctx)
        self.style: Style = "controls"
        self._listing: InventoryListing | None = None
        self._listed: object = None
        self._found: list[int] = []
        self._items: list[int] = []
        self._words: tuple[str, ...] = ()
        self._ref_width = 4
        self._described: dict[object, Text] = {}

    def draw(self) -> None:
        page = self.view.page
        if self.view.page_to_recall and self.rows.items:
            # The old rows stay meanwhile, or the pane would flash at every step.
            self.status = "fetching the page as it was…"
            return
        if not page:
            self._listing = self._listed = None
            self._explain_absence()
            return
        if not (self._listing and self._listing.describes(page)):
            self._listing, self._ref_width = InventoryListing(page), len(str(max(page.elements))) + 1
            self._described = {}
            self.ctx.start("prepare", partial(_prepare, self._listing))
        if (listed := (self._listing, self.style, self.typed)) != self._listed:
            self._listed, self._found = listed, self._listing.find(self.style, self.typed)
            is_grouped = self.style == "controls"
            self._items = self._listing.with_headings(self._found) if is_grouped else self._found
            self._words = parse_filter(self.typed, TERMS).words
        if not self._found and self.typed:
            self.show_no_match()
            return
        if not self._found:
            self.show_empty(
                f"No {self.style} here. ", self.key("next_view"), " switches to controls, regions or all."
            )
            return
        self.rows.mark(self.view.target)
        self.status = count(len(self._found), "hit" if self.typed else _NOUNS[self.style])
        self.status += "" if self.style == "all" else f" of {count(len(page), 'element')}"
        if (room := self.size.width - len(self.status) - len(self.typed) - 12) > 12:
            self.status = f"{shorten(without_scheme(page.url), room)} · {self.status}"
        self.show_rows(self._items, self._place_of(self.view.picked_element or self.view.target))

    def _place_of(self, element_id: int | None) -> int:
        items, cursor = self._items, self.rows.cursor
        if cursor < len(items) and abs(items[cursor]) == element_id:
            return cursor
        with suppress(ValueError):
            return items.index(element_id or -1)
        return cursor if items is self.rows.items else int(items[0] <= 0)

    def _explain_absence(self) -> None:
        view, tab = self.view, self.view.tab
        if view.page_to_recall:
            self.show_empty("Fetching the page as it was…")
        elif view.recorded:
            self.show_empty("No page was open here. ", self.key("next_step"), " goes to the next step.")
        elif view.past:
            self.show_empty("No page was open at this step. ", self.key("go_live"), " returns to live.")
        elif not view.last_finished and view.picked_tab is None:
            self.show_empty(first_steps(view.state, self.ctx.keymap))
        elif tab and not tab.holder:
            self.show_empty(
                styled((tab.url[:200], "bold")),
                "\n\nNobody holds this tab, so Tabwarden has not looked at it. ",
                self.key("open_tab"), " on it in Tabs opens it here.",
            )  # fmt: skip
        else:
            self.show_empty(
                "No page yet. Open one with ", self.key("command_line"), ("browse example.org", "key")
            )

    def paint(self, item: int, width: int) -> Text:
        listing = self._listing
        element = listing.page.elements.get(abs(item)) if listing else None
        # The page may have changed since the last draw; the next one is already due.
        if not listing or (item and not element):
            return Text()
        if item <= 0 or not element:
            path = [*listing.regions_around(-item), element] if element else []
            return styled((" › ".join(map(region_label, path[-3:])) or "page", "structure"))
        ref = styled(
            ("▶" if item == self.rows.marked else " ", "waiting"),
            column((element.ref, "muted"), self._ref_width),
        )
        # While a filter is typed, the same rows are painted at every key.
        key = item, width, self.style, bool(self.typed)
        if key not in self._described:
            self._described[key] = self._describe(listing, element, width)
        words = self._described[key].copy()
        if self._words:
            words.highlight_words(self._words, "match", case_sensitive=False)
        return styled(ref, " ", words)

    def _describe(self, listing: InventoryListing, element: Element, width: int) -> Text:
        page, label = listing.page, label_of(listing.page, element)[:200]
        if self.style == "regions":
            indent = "  " * len(listing.regions_around(element.id))
            name = label or (text_of(page, element)[:200] if element.role == "heading" else "")
            style = "muted" if element.role == "heading" else "structure"
            return styled(indent, (element.kind, style), " ", name)
        states = element.states + ([] if element.visible else ["hidden"])
        said = styled(
            (label, "" if element.visible and (element.name or not element.interactive) else "said"),
            (f" = {quote(element.spoken_value, 60)}" if element.spoken_value else "", "content"),
            (f" [{', '.join(states)}]" if states else "", "doubtful"),
        )
        if self.style == "all":
            depth = 0 if self.typed else sum(1 for _ in islice(page.ancestors(element), _MAX_INDENT))
            role = f" {element.kind}" if element.kind != element.tag else ""
            return styled(" " * depth, (element.tag, "structure"), (role, "accent"), " ", said)
        row = row_of(page, element)
        context = row_text(page, row).removeprefix(label).strip(" ·") if row else ""
        if not any(map(str.isalnum, context)):
            context = element.attrs.get("href", "")
        said = column(said, max(said.cell_len, min(20, width // 4)))
        return styled(column((element.kind, "accent"), 10), " ", said, "  ", (context[:200], "muted"))

    def moved(self, item: int) -> None:
        tab = self.view.tab
        self.view.picked_tab, self.view.picked_element = tab.id if tab else None, abs(item) or None

    def _move(self, lines: int) -> None:
        """Headings are passed over."""
        super()._move(lines)
        if self.rows.current is not None and self.rows.current <= 0:
            self.rows.move(1 if lines > 0 or self.rows.cursor == 0 else -1)

    @property
    def selected(self) -> tuple[Inventory, Element] | None:
        page, item = self.view.page, self.rows.current
        element = page.elements.get(abs(item)) if page and item else None
        return (page, element) if page and element else None

    def copies(self) -> dict[str, str]:
        if not self.selected:
            return {}
        page, element = self.selected
        copies = {"ref": element.ref, "selector": selector_for(page, element)}
        if href := element.attrs.get("href"):
            with suppress(ValueError):
                href = urljoin(page.frame_of(element).url, href)
            copies["link"] = href
        return copies | {"text": element.value or text_of(page, element) or element.name}

    def can(self, name: str) -> bool:
        return bool(self.selected) if name in (self.enter, "element_record") else super().can(name)

    def do_next_view(self, places: int = 1) -> None:
        self.style = STYLES[(STYLES.index(self.style) + places) % len(STYLES)]

    def do_previous_view(self) -> None:
        self.do_next_view(-1)

    async def do_element_actions(self) -> None:
        if not self.selected or not (tab := self.view.tab):
            return
        page, element = self.selected
        self.moved(element.id)
        if self.style == "regions" and element.role != "heading":
            self.style, self.typed = "controls", f"region:{element.ref} "
            return
        choices = actions_for(self.ctx, tab.id, page, element) if self.can_act else []
        for name, label in (("element_record", "Inspect"), ("show_in_browser", "Show"), ("copy", "Copy…")):
            run = partial(self.ctx.run, name)
            choices.append(MenuItem(label, run, BY_NAME[name].help, self.ctx.keymap.label(name)))
        await self.app.push_screen(Picker(f"{element.ref} {title_of(hit_for(page, element), 50)}", choices))

    async def do_element_record(self) -> None:
        if self.selected:
            title = title_of(hit_for(*self.selected), 50)
            await self.app.push_screen(TextModal(title, record_of(*self.selected)))


async def _prepare(listing: InventoryListing) -> None:
    """Only once the page has been drawn, and the operator has stayed on it for a moment."""
    await asyncio.sleep(0.3)
    work = listing.prepare()
    while listing.describes(listing.page) and next(work, False):
        await asyncio.sleep(0.001)


def _step(number: int, title: str, advice: Text, done: str | None) -> Text:
    if done is not None:
        return styled(("✓ ", "good.strong"), f"{title}  ", (f"{done}\n\n", "good"), lines=True)
    return styled((f"{number} ", "key"), (f"{title}\n  ", "bold"), advice, "\n\n", lines=True)


def first_steps(state: SessionState, keymap: Keymap) -> Text:
    browser = linked_browsers(state) or None
    agent = next((agent for agent in state.agents if agent != OPERATOR), None)
    setup = "tabwarden setup", "accent"
    by_hand = f"{keymap.label('command_line')}browse example.org", "accent"
    return styled(
        ("Welcome to Tabwarden\n\n", "bold"),
        _step(1, "Load the extension", styled(setup, (" in another terminal says how.", "muted")), browser),
        _step(2, "Connect an agent", styled(setup, (" prints its MCP config too.", "muted")), agent),
        _step(3, "Go", styled(("Give it a task, or type ", "muted"), by_hand), None),
        lines=True,
    )
