"""Aliases that name their target in a way of their own, and must look at the page to find it."""

from typing import Any, Literal

from pydantic import Field

from tabwarden.calls.arguments import Arguments, validate
from tabwarden.calls.call import ToolContext
from tabwarden.calls.plans import Outcome, PreparedCall
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.page.element import Flag
from tabwarden.page.inventory import TOP_FRAME
from tabwarden.policy.cards import Fact
from tabwarden.reply import Reply
from tabwarden.text import MASK, fold, quote
from tabwarden.tools.act.arguments import ActArguments
from tabwarden.tools.act.tool import ACT, plan_act
from tabwarden.tools.compat.alias import ActingAlias, Alias, Translation
from tabwarden.tools.debug.arguments import MAX_CLIPBOARD
from tabwarden.tools.debug.profile import copy_to_clipboard
from tabwarden.tools.tab_lists import may_read_title
from tabwarden.tools.tab_moves import plan_switch
from tabwarden.tools.tabs import TABS
from tabwarden.tools.targets import MAX_CANDIDATES, resolve, resolve_point


async def _plan_as_act(call: ToolContext, given: Alias, step: dict[str, Any]) -> PreparedCall:
    """The card keeps the alias's own arguments, since those are what the operator can edit."""
    plan = await plan_act(call, validate(ActArguments, "act", given.passed() | step))
    is_secret = plan.intent.arguments.get("text") == MASK
    plan.intent.arguments = given.given() | ({"text": MASK} if is_secret else {})
    return plan


class Scroll(ActingAlias):
    """`act` scroll, by ticks of 100 pixels; or to the position `y`; or until `intoView` is in the middle."""

    direction: Literal["up", "down", "left", "right"] = "down"
    amount: float | None = None
    ref: str | None = None
    y: float | None = None
    into_view: str | None = None

    def translate(self) -> Translation:
        if self.y is None and not self.into_view:
            return "act", self.passed("direction", "amount", "ref") | {"action": "scroll"}
        goal = f"to {quote(self.into_view)}" if self.into_view else f"to y {self.y:g}"
        return self.variant(ACT, lambda call, given: call.plan_reading(given, "scroll", goal, given.jump))

    async def jump(self, view: View) -> Outcome:
        mirror = view.mirror
        if self.into_view:
            element = await resolve(view, self.into_view)
            if not element.visible:
                raise Refused("hidden", f"{element.ref} is hidden. Open what holds it first.")
            before = await mirror.request("boxOf", **mirror.address(element))
            await mirror.ask_about(element, "centre")
            after = await mirror.request("boxOf", **mirror.address(element))
            told = f"{element.ref} is at x {after[0]:g}, y {after[1]:g} of the viewport"
        else:
            if self.ref:
                moved = await mirror.ask_about(await resolve(view, self.ref), "scrollTo", y=self.y)
            else:
                moved = await mirror.ask(view.page.frames[self.frame_id or TOP_FRAME], "scrollTo", y=self.y)
            before, after = moved["before"], moved["after"]
            told = f"scrolled to y {after['y']} of {after['maxY']}"
        if before == after:
            return Outcome(
                Reply(text=f"suspected_noop: already {told}", effect="suspected_noop"), "suspected_noop"
            )
        return Outcome(Reply(text=f"confirmed: {told}", effect="confirmed"), "confirmed")


class Match(Arguments):
    role: str | None = None
    name: str | None = None
    name_contains: str | None = None


class Ax(ActingAlias, Match):
    """`debug` ax (state, read); or `act` on the element that fits `match`: `{role, name, nameContains}`."""

    action: Literal["state", "read", "click", "type"] = "state"
    match: Match | None = None
    text: str | None = None
    cursor: str | None = None

    def translate(self) -> Translation:
        if self.action in ("state", "read"):
            return "debug", self.passed("role", "name", "cursor", query="nameContains") | {"op": "ax"}
        if not (self.match and self.match.given()):
            raise Refused("invalid", f"ax {self.action} needs `match`: a `role`, `name` or `nameContains`.")
        return self.variant(ACT, _plan_match)


async def _plan_match(call: ToolContext, given: Ax) -> PreparedCall:
    view, match = await call.view(given.tab_id, given.frame_id, sweep=True), given.match
    assert match
    restricted = view.restricted
    found = [
        element
        for element in view.page.walk(view.root)
        if element.visible
        and element.id not in restricted
        and fold(match.role or element.role) == element.role
        and match.name in (None, element.name)
        and fold(match.name_contains or "") in fold(element.name)
    ]
    if not found:
        raise Refused("not_found", "No visible element fits `match`. Use find to get a ref.")
    hits = view.show(found[:MAX_CANDIDATES])
    if found[1:]:
        raise Refused("ambiguous", f"{len(found)} elements fit `match`. Act on one by its ref:", hits)
    return await _plan_as_act(call, given, {"action": given.action, "ref": hits[0].ref, "text": given.text})


def _check_gate(gate: str | None, title: str) -> None:
    if fold(gate or "") not in fold(title):
        raise Refused("changed", f"The tab's title is {quote(title)}, without the `gate`. Check the tab.")


class RealClick(ActingAlias):
    """`act` click with `how: "os"`, if the tab's title holds `gate`."""

    ignored = ("origin",)
    x: float
    y: float
    gate: str | None = None

    def translate(self) -> Translation:
        return self.variant(ACT, lambda call, given: given.plan(call))

    async def gated_view(self, call: ToolContext) -> View:
        view = await call.view(self.tab_id, self.frame_id)
        _check_gate(self.gate, view.title)
        return view

    async def plan(self, call: ToolContext) -> PreparedCall:
        await self.gated_view(call)
        return await _plan_as_act(call, self, {"action": "click", "how": "os", "x": self.x, "y": self.y})


class RealPaste(RealClick):
    """Copies `text`, and pastes it by the real keyboard at the caret of the field at that point."""

    text: str = Field(min_length=1, max_length=MAX_CLIPBOARD)

    async def plan(self, call: ToolContext) -> PreparedCall:
        view = await self.gated_view(call)
        hit, _ = await resolve_point(view, self.x, self.y)
        field = next((e for e in (hit, *view.page.ancestors(hit)) if e.flags & Flag.EDITABLE), None)
        if field is None:
            raise Refused(
                "invalid", f"There is no text field at {self.x:g}, {self.y:g}. Inspect one for its box."
            )
        if field.flags & Flag.SECRET:
            raise Refused("invalid", 'A secret would stay on the clipboard. Use act\'s type, with how "os".')
        key = "meta+v" if call.hub.browser.platform == "mac" else "ctrl+v"
        step = {"action": "key", "how": "os", "key": key, "ref": view.show([field])[0].ref}
        plan = await _plan_as_act(call, self, step)
        plan.intent.facts.insert(0, Fact(label="puts on the clipboard", text=quote(self.text, None)))
        paste = plan.run

        async def copy_and_paste() -> Outcome | PreparedCall:
            await copy_to_clipboard(call, self.text)
            return await paste()

        plan.run = copy_and_paste
        return plan


class RealActivateTab(Alias):
    """`tabs` switch, to one of your tabs: by `tabId`, a `match` in its title, or `index` in your list."""

    match: str | None = None
    index: int | None = Field(None, ge=0)
    gate: str | None = None

    def translate(self) -> Translation:
        return self.variant(TABS, _plan_activate)


async def _plan_activate(call: ToolContext, given: RealActivateTab) -> PreparedCall:
    tab_id = given.tab_id
    if tab_id is None and (given.match or given.index is not None):
        own = sorted(map(call.hub.browser.tab, call.agent.tabs), key=lambda tab: (tab.window_id, tab.index))
        if given.index is not None:
            own = own[given.index : given.index + 1]
        else:
            own = [
                tab for tab in own if may_read_title(call, tab) and fold(given.match or "") in fold(tab.title)
            ]
        if len(own) != 1:
            message = f"{len(own)} of your tabs fit. List the tabs, and give a `tabId`."
            raise Refused("ambiguous" if own else "not_found", message)
        tab_id = own[0].id
    if given.gate:
        _check_gate(given.gate, (await call.view(tab_id)).title)
    return await plan_switch(call, tab_id)
