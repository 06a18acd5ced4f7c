"""The aliases that no listed tool's arguments can express, and so look at the page themselves."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field

from tabwarden.calls.arguments import Arguments, validate
from tabwarden.calls.outcome import Outcome
from tabwarden.calls.tool import PreparedCall, ToolContext
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.page.element import UNRENDERED_TAGS, Element, Flag
from tabwarden.page.hits import hit_for, line_for
from tabwarden.page.inventory import Inventory
from tabwarden.policy.cards import Fact
from tabwarden.protocol.commands import BoxOf
from tabwarden.protocol.messages import Number
from tabwarden.protocol.page import Centre, ScrollToY
from tabwarden.reply import Effect, Reply
from tabwarden.text import count, fold, quote, squeeze
from tabwarden.tools.act.arguments import ActArguments
from tabwarden.tools.act.driver import shortcut_modifier
from tabwarden.tools.act.tool import ACT, prepare_act
from tabwarden.tools.compat.aliases import ActingAlias, Alias, Translation
from tabwarden.tools.debug.arguments import MAX_CLIPBOARD
from tabwarden.tools.debug.browser import copy_to_clipboard
from tabwarden.tools.find import PAGE_SLICE
from tabwarden.tools.locators import MAX_CANDIDATES, resolve, resolve_point
from tabwarden.tools.paging import Cursor, page_of
from tabwarden.tools.read import READ
from tabwarden.tools.tabs import TABS, prepare_switch

_MAX_SECTION = 1500


async def _prepare_as_act(call: ToolContext, given: Alias, step: dict[str, Any]) -> PreparedCall:
    """The card keeps the alias's own arguments, since those are what the operator can edit."""
    prepared = await prepare_act(call, validate(ActArguments, "act", given.passed() | step))
    shown = prepared.intent.arguments
    # The text is taken from there, where a secret is masked.
    prepared.intent.arguments = given.given() | ({"text": shown["text"]} if "text" in shown else {})
    return prepared


class ScrollAlias(ActingAlias):
    """`act` scroll, by ticks of 100 pixels; or to the position `y`; or until `intoView` is in the middle."""

    direction: Literal["up", "down", "left", "right"] = "down"
    amount: float | None = None
    ref: str | None = None
    y: float | None = None
    into_view: str | None = None

    def translate(self) -> Translation:
        if self.y is None and not self.into_view:
            return "act", self.passed("direction", "amount", "ref") | {"action": "scroll"}
        return self.variant(ACT, lambda call, given: given.prepare(call))

    async def prepare(self, call: ToolContext) -> PreparedCall:
        goal = f"to {quote(self.into_view)}" if self.into_view else f"to y {self.y:g}"
        return replace(await call.prepare_read(self, "scroll", goal, self.jump), counts_as=("act", "scroll"))

    async def jump(self, view: View) -> Outcome:
        mirror = view.mirror
        if self.into_view:
            element = await resolve(view, self.into_view)
            if not element.visible:
                raise Refused("hidden", f"{element.ref} is hidden. Open what holds it first.")
            box_of = BoxOf(target=mirror.address_of(element))
            before = await mirror.send(box_of)
            await mirror.ask_about(element, Centre())
            after = await mirror.send(box_of)
            has_moved = before != after
            told = f"{element.ref} is at x {after[0]:g}, y {after[1]:g} of the viewport"
        else:
            if self.ref:
                move = await mirror.ask_about(await resolve(view, self.ref), ScrollToY(y=self.y))
            else:
                move = await mirror.ask(view.frame, ScrollToY(y=self.y))
            has_moved = move.before != move.after
            told = f"scrolled to y {move.after.y} of {move.after.max_y}"
        effect: Effect = "confirmed" if has_moved else "suspected_noop"
        return Outcome(
            Reply(text=f"{effect}: {'' if has_moved else 'already '}{told}", effect=effect), effect
        )


class AxMatch(Arguments):
    role: str | None = None
    name: str | None = None
    name_contains: str | None = None


class AxAlias(ActingAlias, AxMatch):
    """`debug` ax (state, read); or `act` on the element that fits `match`: `{role, name, nameContains}`."""

    action: Literal["state", "read", "click", "type"] = "state"
    match: AxMatch | None = None
    text: str | None = None
    cursor: str | None = None

    def translate(self) -> Translation:
        if self.action in ("state", "read"):
            return "debug", self.passed("role", "name", "cursor", query="nameContains") | {"op": "ax"}
        if not (self.match and self.match.given()):
            raise Refused("invalid", f"ax {self.action} needs `match`: a `role`, `name` or `nameContains`.")
        return self.variant(ACT, _prepare_match)


async def _prepare_match(call: ToolContext, given: AxAlias) -> PreparedCall:
    view, match = await call.view(given.tab_id, given.frame_id, sweep=True), given.match
    assert match
    found = [
        element
        for element in view.walk(view.root)
        if element.visible
        and fold(match.role or element.role) == element.role
        and match.name in (None, element.name)
        and fold(match.name_contains or "") in fold(element.name)
    ]
    if not found:
        raise Refused("not_found", "No visible element fits `match`. Use find to get a ref.")
    hits = view.show(found[:MAX_CANDIDATES])
    if found[1:]:
        raise Refused("ambiguous", f"{len(found)} elements fit `match`. Act on one by its ref:", hits)
    return await _prepare_as_act(
        call, given, {"action": given.action, "ref": hits[0].ref, "text": given.text}
    )


def _check_gate(gate: str | None, title: str) -> None:
    if fold(gate or "") not in fold(title):
        raise Refused("changed", f"The tab's title is {quote(title)}, without the `gate`. Check the tab.")


class RealClickAlias(ActingAlias):
    """`act` click with `how: "os"`, if the tab's title holds `gate`."""

    ignored = ("origin",)
    x: float
    y: float
    gate: str | None = None

    def translate(self) -> Translation:
        return self.variant(ACT, lambda call, given: given.prepare(call))

    async def gated_view(self, call: ToolContext) -> View:
        view = await call.view(self.tab_id, self.frame_id)
        _check_gate(self.gate, view.title)
        return view

    async def prepare(self, call: ToolContext) -> PreparedCall:
        await self.gated_view(call)
        return await _prepare_as_act(call, self, {"action": "click", "how": "os", "x": self.x, "y": self.y})


class RealPasteAlias(RealClickAlias):
    """Copies `text`, and pastes it by the real keyboard at the caret of the field at that point."""

    text: str = Field(min_length=1, max_length=MAX_CLIPBOARD)

    async def prepare(self, call: ToolContext) -> PreparedCall:
        view = await self.gated_view(call)
        hit, _ = await resolve_point(view, self.x, self.y)
        field = next((e for e in (hit, *view.page.ancestors(hit)) if e.flags & Flag.EDITABLE), None)
        if field is None:
            raise Refused(
                "invalid", f"There is no text field at {self.x:g}, {self.y:g}. Inspect one for its box."
            )
        if field.flags & Flag.SECRET:
            raise Refused("invalid", 'A secret would stay on the clipboard. Use act\'s type, with how "os".')
        key = f"{shortcut_modifier(call.link.platform)}+v"
        step = {"action": "key", "how": "os", "key": key, "ref": view.show([field])[0].ref}
        prepared = await _prepare_as_act(call, self, step)
        prepared.intent.facts.insert(0, Fact(label="puts on the clipboard", text=quote(self.text, None)))
        paste = prepared.run

        async def copy_and_paste() -> Outcome | PreparedCall:
            await copy_to_clipboard(call, self.text)
            return await paste()

        prepared.run = copy_and_paste
        return prepared


class RealActivateTabAlias(Alias):
    """`tabs` switch, to one of your tabs: by `tabId`, a `match` in its title, or `index` in your list."""

    match: str | None = None
    index: int | None = Field(None, ge=0)
    gate: str | None = None

    def translate(self) -> Translation:
        return self.variant(TABS, _prepare_activate)


async def _prepare_activate(call: ToolContext, given: RealActivateTabAlias) -> PreparedCall:
    tab_id = given.tab_id
    if tab_id is None and (given.match or given.index is not None):
        own = sorted(map(call.browser.tab, call.tabs.own), key=lambda tab: (tab.window_id, tab.index))
        if given.index is not None:
            own = own[given.index : given.index + 1]
        else:
            # A title is page content, so it waits until its site is allowed.
            readable = (tab for tab in own if call.permissions.in_tab(tab.id).may_read(tab.url))
            own = [tab for tab in readable if fold(given.match or "") in fold(tab.title)]
        if len(own) != 1:
            message = f"{len(own)} of your tabs fit. List the tabs, and give a `tabId`."
            raise Refused("ambiguous" if own else "not_found", message)
        tab_id = own[0].id
    if given.gate:
        _check_gate(given.gate, (await call.view(tab_id)).title)
    return await prepare_switch(call, tab_id)


def _all_text(page: Inventory, element: Element) -> str:
    """Hidden text too. It stops at frames."""
    runs: list[str] = []
    stack: list[int | str] = [element.id]
    while stack:
        part = stack.pop()
        if isinstance(part, str):
            runs.append(part)
        elif (inner := page.elements[part]).tag not in UNRENDERED_TAGS:
            stack += [" ", *inner.content[::-1], " "]
    return squeeze("".join(runs))


def _controlled_by(page: Inventory, element: Element) -> Iterator[Element]:
    ids = " ".join(element.attrs.get(name, "") for name in ("aria-controls", "aria-owns", "list")).split()
    frame = page.frame_of(element) if ids else None
    for other in page.elements.values() if frame else ():
        if other.attrs.get("id") in ids and page.frame_of(other) == frame:
            yield other


class RevealAlias(Alias):
    """Reads a dropdown's options, or the text of tab panels or folded sections, without opening them."""

    kind: Literal["dropdown", "tabs", "accordion"]
    ref: str | None = None
    cursor: Cursor = None

    def translate(self) -> Translation:
        subject = f"the hidden parts of {quote(self.ref) if self.ref else 'the page'}"
        return self.variant(READ, lambda call, given: call.prepare_read(given, "read", subject, given.reveal))

    def _is_part(self, element: Element) -> bool:
        if self.kind == "dropdown":
            return element.tag == "option" or element.role == "option" or element.role.startswith("menuitem")
        if self.kind == "tabs":
            return element.role == "tabpanel"
        folds = element.flags & (Flag.EXPANDED | Flag.COLLAPSED) and "aria-controls" in element.attrs
        return element.tag == "details" or bool(folds)

    async def reveal(self, view: View) -> Outcome:
        page = view.page
        root = await resolve(view, self.ref) if self.ref else view.root
        roots = [root, *(far for near in page.walk(root) for far in _controlled_by(page, near) if self.ref)]
        parts = list(filter(self._is_part, view.walk(*roots)))
        lines = []
        for part in parts:
            text = " ".join(_all_text(page, body) for body in [*_controlled_by(page, part)] or [part])
            hit = hit_for(page, part)
            lines.append(
                line_for(hit, row=False, place=False)
                + ("" if text == hit.name else f": {quote(text, _MAX_SECTION)}")
            )
        summary = count(len(parts), "option" if self.kind == "dropdown" else "section")
        advice = "" if parts else ". The page may build them only on a click."
        reply, shown = page_of(summary + advice, lines, self.cursor)
        reply.hits, reply.matched = view.show(parts[shown]), len(parts)
        return Outcome(reply, summary)


def _relation(one: list[Number], other: list[Number]) -> str:
    sides = []
    for axis, (before, after) in ((1, ("above", "below")), (0, ("left of", "right of"))):
        if one[axis] + one[axis + 2] <= other[axis]:
            sides.append(before)
        elif other[axis] + other[axis + 2] <= one[axis]:
            sides.append(after)
    return f"is {' and '.join(sides)}" if sides else "overlaps"


class InspectAlias(Alias):
    """Describes an element with its box in the tab's viewport, or says how `refA` lies to `refB`."""

    kind: Literal["element", "geometry", "relation"] = "element"
    ref: str | None = None
    selector: str | None = None
    ref_a: str | None = None
    ref_b: str | None = None

    @property
    def targets(self) -> list[str | None]:
        return [self.ref_a, self.ref_b] if self.kind == "relation" else [self.ref or self.selector]

    def translate(self) -> Translation:
        if not all(self.targets):
            needed = "`refA` and `refB`" if self.kind == "relation" else "`ref` or `selector`"
            raise Refused("invalid", f"To inspect {self.kind}, give {needed}.")
        return self.variant(PAGE_SLICE, _prepare_inspect)

    async def measure(self, view: View) -> Outcome:
        elements = [await resolve(view, target or "") for target in self.targets]
        boxes = [await view.mirror.send(BoxOf(target=view.mirror.address_of(e))) for e in elements]
        hits = view.show(elements)
        lines = [
            "{}: x {:g}, y {:g}, {:g} wide, {:g} high".format(line_for(hit), *box)
            for hit, box in zip(hits, boxes, strict=True)
        ]
        if self.kind == "relation":
            lines.insert(0, f"{hits[0].ref} {_relation(*boxes)} {hits[1].ref}")
        records = [hit.to_json() | {"box": box} for hit, box in zip(hits, boxes, strict=True)]
        return Outcome(Reply(text="\n".join(lines), hits=hits, records=records), self.kind)


async def _prepare_inspect(call: ToolContext, given: InspectAlias) -> PreparedCall:
    subject = " and ".join(quote(target or "") for target in given.targets)
    return await call.prepare_read(given, "inspect", subject, given.measure)
