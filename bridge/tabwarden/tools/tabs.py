"""tabs: list, choose, close and arrange tabs, and carry text between them."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from tabwarden.calls.arguments import MAX_ARGUMENT, Arguments, PageArguments
from tabwarden.calls.outcome import Outcome
from tabwarden.calls.tool import PreparedCall, Tool, ToolContext, intent_on_tab
from tabwarden.calls.view import View
from tabwarden.errors import Failed, Refused
from tabwarden.page.element import Flag
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.cards import COPIED_FROM, Fact, Intent
from tabwarden.policy.sites import origin_only
from tabwarden.protocol.commands import ActivateTab, CloseTab, FocusWindow, ListWindows, MoveTab
from tabwarden.reply import BODY_BUDGET, Reply
from tabwarden.secrets.vault import PLACEHOLDER
from tabwarden.session.events import Tab
from tabwarden.text import count, fitting, quote
from tabwarden.tools.act.arguments import ActArguments
from tabwarden.tools.act.tool import prepare_act
from tabwarden.tools.editors import is_editor, read_whole, text_in
from tabwarden.tools.locators import resolve
from tabwarden.tools.read import ReadArguments, read_view

TabsAction = Literal[
    "list", "switch", "close", "bind", "frames", "windows", "focus", "move", "transfer", "switchread"
]
_REQUIRED = {
    "bind": ["tabId"],
    "switch": ["tabId"],
    "move": ["windowId"],
    "transfer": ["fromSelector", "toSelector"],
}
_TAKES_THE_SCREEN = Fact(label="effect", text="it takes the place of what you are looking at")


class TabsArguments(Arguments):
    action: TabsAction = Field(
        "list",
        description="bind makes a tab your default; switch also shows it; switchread binds and reads. "
        "transfer types one tab's text into another's field.",
    )
    tab_id: int | None = Field(None, description="The tab; by default your bound one.")
    all: bool = Field(False, description="list, windows: also the person's own tabs.")
    window_id: int | None = Field(None, description="focus: which. move: where to.")
    activate: bool = Field(False, description="bind: also show it.")
    selector: str | None = Field(None, max_length=2000, description="switchread: what to read.")
    from_tab: int | None = Field(None, description="transfer: source tab.")
    to_tab: int | None = Field(None, description="transfer: target tab.")
    from_selector: str | None = Field(None, max_length=2000, description="transfer: source, as ref or CSS.")
    to_selector: str | None = Field(None, max_length=2000, description="transfer: the field to overwrite.")
    use_value: bool = Field(False, description="transfer: the value, not the text.")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        given = self.given()
        if missing := [f"`{name}`" for name in _REQUIRED.get(self.action, ()) if name not in given]:
            raise ValueError(f"{self.action} needs {' and '.join(missing)}")
        return self


def _tab_record(call: ToolContext, tab: Tab) -> dict[str, Any]:
    record = tab.to_json() | {"tabId": tab.id, "bound": tab.id == call.tabs.bound}
    if not call.browser.connection.has_several:
        record.pop("profile", None)
    # A title and a path are page content, so they wait until their site is allowed.
    is_open = call.permissions.in_tab(tab.id).could_read(tab.url)
    return record if is_open else record | {"title": "", "url": origin_only(tab.url)}


def _tab_line(record: dict[str, Any], *, with_window: bool) -> str:
    marks = [mark for mark in ("bound", "active", "loading", "discarded") if record[mark]]
    flags = f" [{', '.join(marks)}]" if marks else ""
    window = f" in window {record['windowId']}" if with_window else ""
    window += f" in profile {quote(record['profile'])}" if "profile" in record else ""
    return f"{record['tabId']} {quote(record['title'], 60)} {quote(record['url'], 100)}{flags}{window}"


async def _windows(call: ToolContext) -> tuple[list[dict[str, Any]], list[str]]:
    windows = [window for link in call.browser.connection.linked for window in await link.send(ListWindows())]
    sizes = Counter(tab.window_id for tab in call.browser.tabs.values())
    lines = [
        f"window {w.window_id}: {count(sizes[w.window_id], 'tab')}, {w.state}"
        + (", focused" if w.focused else "")
        for w in windows
    ]
    return [window.to_json() for window in windows], fitting(lines, BODY_BUDGET // 4)


async def _prepare_list(call: ToolContext, arguments: TabsArguments) -> PreparedCall:
    agent, browser = call.agent, call.browser
    everyone, with_windows = arguments.all, arguments.action == "windows"
    await call.browser.connection.first.require()

    async def run() -> Outcome:
        agent.may_list_tabs |= everyone
        windows, heading = await _windows(call) if with_windows else (None, [])
        own = call.tabs.own
        tabs = sorted(browser.tabs.values(), key=lambda tab: (tab.id not in own, tab.window_id, tab.index))
        listed = [
            tab
            for tab in tabs
            if tab.id in own or (everyone and not call.permissions.in_tab(tab.id).prohibition(tab.url))
        ]
        call.tabs.introduce(tab.id for tab in listed)
        summary, room = count(len(listed), "tab"), BODY_BUDGET - len("\n".join(heading))

        def listing(shown: Iterable[Tab]) -> Reply:
            records = [_tab_record(call, tab) for tab in shown]
            lines = fitting([_tab_line(record, with_window=with_windows) for record in records], room)
            if others := len(tabs) - len(lines):
                how = "" if everyone else ': pass "all": true to ask for them'
                lines.append(f"({count(others, 'other tab')} not listed{how})")
            return Reply(text="\n".join([*heading, summary, *lines]), tabs=records, records=windows)

        return Outcome(listing(listed), summary, recorded=listing(map(browser.as_recorded, listed)))

    subject = "every tab's site, and on allowed sites its title and address" if everyone else "its own tabs"
    intent = Intent(verb="list", subject=subject, call_class="visit" if everyone else "read")
    return PreparedCall(intent, run, allowed_before=agent.may_list_tabs)


async def _list_frames(view: View) -> Outcome:
    page, restricted = view.page, view.restricted
    records, lines = [], []
    # Which frames a closed frame holds is part of its content.
    for frame in (frame for frame in page.frames.values() if frame.host not in restricted):
        is_open = frame.root not in restricted
        record = {"frameId": frame.id, "origin": frame.origin, "open": is_open}
        line = f"frame {frame.id} {quote(frame.url if is_open else frame.origin, 200)}"
        if frame.host:
            record["parentId"] = page.frame_of(page.elements[frame.host]).id
            line += f" in frame {record['parentId']}"
        records.append(record | {"url": frame.url} if is_open else record)
        lines.append(line if is_open else f"{line}, not opened yet: pass its frameId to ask")
    lines = fitting(lines, BODY_BUDGET)
    if others := len(records) - len(lines):
        lines.append(f"({others} more not listed: each of find's hits names its frame)")
    summary = count(len(records), "frame")
    return Outcome(Reply(text="\n".join([summary, *lines]), records=records), summary)


async def _prepare_frames(call: ToolContext, arguments: TabsArguments) -> PreparedCall:
    page = PageArguments(tab_id=arguments.tab_id)
    return await call.prepare_read(page, "list", "the frames", _list_frames)


def _intent_on(tab: Tab, verb: str, *facts: Fact) -> Intent:
    """A commit, since it rearranges what the person sees."""
    return intent_on_tab(tab, verb, "commit", *facts)


def _require_window(call: ToolContext, window_id: int) -> None:
    windows = sorted({tab.window_id for tab in call.browser.tabs.values() if call.link.owns(tab.id)})
    if window_id not in windows:
        raise Refused(
            "not_found", f"There is no window {window_id}. There are: {', '.join(map(str, windows))}."
        )


async def prepare_switch(call: ToolContext, tab_id: int | None) -> PreparedCall:
    tab = await call.tab(tab_id)

    async def run() -> Outcome:
        await call.tabs.attach(tab.id).send(ActivateTab(window=False))
        call.tabs.bind(tab.id)
        text = f"Tab {tab.id} is bound, and in front in window {tab.window_id}. Browse maps it."
        return Outcome(Reply(text=text, effect="confirmed"), "switched")

    return PreparedCall(
        _intent_on(tab, "bring forward", _TAKES_THE_SCREEN), run, counts_as=("tabs", "switch")
    )


async def _prepare_focus(call: ToolContext, arguments: TabsArguments) -> PreparedCall:
    await call.browser.connection.first.require()
    if (wanted := arguments.window_id) is None:
        wanted = (await call.tab(arguments.tab_id)).window_id
    call.work_in(call.browser.connection.link_of(wanted))
    _require_window(call, wanted)

    async def run() -> Outcome:
        if await call.link.send(FocusWindow(window_id=wanted)):
            return Outcome(Reply(text=f"Window {wanted} has the focus.", effect="confirmed"), "focused")
        text = f"Window {wanted} asked for the focus, but the desktop has not given it. Ask the person."
        return Outcome(Reply(text=text, effect="suspected_noop"), "suspected_noop")

    return PreparedCall(
        Intent(verb="raise", subject=f"window {wanted}", call_class="commit", facts=[_TAKES_THE_SCREEN]), run
    )


async def _prepare_move(call: ToolContext, arguments: TabsArguments) -> PreparedCall:
    tab, window_id = await call.tab(arguments.tab_id), arguments.window_id or 0
    _require_window(call, window_id)

    async def run() -> Outcome:
        await call.browser.connection.send(MoveTab(tab_id=call.browser.tab(tab.id).id, window_id=window_id))
        return Outcome(
            Reply(text=f"Tab {tab.id} is now last in window {window_id}.", effect="confirmed"), "moved"
        )

    return PreparedCall(_intent_on(tab, "move", Fact(label="to", text=f"window {window_id}")), run)


async def _prepare_bind(call: ToolContext, arguments: TabsArguments) -> PreparedCall:
    if arguments.activate:
        return await prepare_switch(call, arguments.tab_id)
    tab = await call.tab(arguments.tab_id)

    async def run() -> Outcome:
        view = await call.view(tab.id)
        call.tabs.bind(tab.id)
        text = f"Bound tab {tab.id}: {quote(view.title)} at {quote(view.page.url, 300)}. Browse maps it."
        return Outcome(Reply(text=text, url=view.page.url, title=view.title), "bound")

    return PreparedCall(_intent_on(tab, "bind").model_copy(update={"call_class": "read"}), run)


async def _prepare_switchread(call: ToolContext, arguments: TabsArguments) -> PreparedCall:
    wanted = ReadArguments.model_validate({"tabId": arguments.tab_id, "ref": arguments.selector})

    async def bind_and_read(view: View) -> Outcome:
        result = await read_view(call, view, wanted)
        call.tabs.bind(view.tab_id)
        rest = "\n(That call is to read, which takes the selector as `ref`.)" if result.reply.cursor else ""
        result.reply.text = f"Bound tab {view.tab_id}.\n{result.reply.text}{rest}"
        return result

    subject = quote(arguments.selector) if arguments.selector else "the page"
    return await call.prepare_read(wanted, "bind a tab and read", subject, bind_and_read)


async def _prepare_close(call: ToolContext, arguments: TabsArguments) -> PreparedCall:
    tab = await call.tab(arguments.tab_id)

    async def recheck() -> None:
        await call.lock(tab.id)
        call.refuse_if_dialog(tab.id)
        if call.browser.tab(tab.id).url != tab.url and call.approved:
            raise Refused("changed", "The tab moved to another page while the call waited. It stays open.")

    async def run() -> Outcome:
        if await call.browser.connection.send(CloseTab(tab_id=tab.id)):
            return Outcome(Reply(text=f"Closed tab {tab.id}.", effect="confirmed"), "closed")
        if dialog_open := call.dialog_in(tab.id):
            return dialog_open
        raise Failed(f"Tab {tab.id} did not close. Its page may be stuck: try again, or ask the person.")

    return PreparedCall(_intent_on(tab, "close"), run, recheck)


async def _text_to_transfer(view: View, arguments: TabsArguments) -> str:
    source = await resolve(view, arguments.from_selector or "")
    if source.flags & Flag.SECRET:
        raise Refused("invalid", f"{source.ref} holds a secret, which stays in its page. Ask the person.")
    if arguments.use_value and source.value is None:
        raise Refused("invalid", f"{source.ref} is no field, so it has no value. Leave out `useValue`.")
    if is_editor(source):
        text = (await text_in(view, source)).text
    elif arguments.use_value or source.flags & Flag.EDITABLE:
        text = source.value or ""
    else:
        text, _ = await read_whole(view, source, markdown=False)
    if PLACEHOLDER.search(text):
        raise Refused("invalid", f"{source.ref} names a stored secret, which a page's text may not do.")
    if len(text) > MAX_ARGUMENT:
        raise Refused(
            "too_large", f"{source.ref} holds over {MAX_ARGUMENT:,} characters. Choose a part of it."
        )
    return text


async def _prepare_transfer(call: ToolContext, arguments: TabsArguments) -> PreparedCall:
    """The text is taken now, so what the card shows is what is typed."""
    source = await call.view(arguments.from_tab or arguments.tab_id, sweep=True)
    text = await _text_to_transfer(source, arguments)
    typing = {"action": "type", "tabId": arguments.to_tab or arguments.tab_id, "ref": arguments.to_selector}
    prepared = await prepare_act(call, ActArguments.model_validate(typing | {"text": text}))
    prepared.intent.facts.insert(0, Fact(label=COPIED_FROM, text=source.page.url))
    prepared.intent.arguments = arguments.given()
    prepared.requests = [
        *(
            replace(request, action="transfer") if request.action == "type" else request
            for request in prepared.requests or ()
        ),
        AccessRequest("read", source.page.url, action="transfer", incidental=True),
    ]
    return prepared


_PREPARERS: dict[TabsAction, Callable[[ToolContext, TabsArguments], Awaitable[PreparedCall]]] = {
    "list": _prepare_list,
    "windows": _prepare_list,
    "frames": _prepare_frames,
    "switch": lambda call, arguments: prepare_switch(call, arguments.tab_id),
    "focus": _prepare_focus,
    "move": _prepare_move,
    "bind": _prepare_bind,
    "switchread": _prepare_switchread,
    "close": _prepare_close,
    "transfer": _prepare_transfer,
}

TABS = Tool(
    name="tabs",
    title="Manage tabs",
    description=(
        "List, bind, close or arrange tabs, windows and frames. Use it to follow a popup or work in a "
        "tab of the person's, which asks them. switch, focus and move disturb their screen and are never "
        "needed. Closing cannot be undone."
    ),
    arguments=TabsArguments,
    prepare=lambda call, arguments: _PREPARERS[arguments.action](call, arguments),
    classes="read; visit for the person's own tabs; input to transfer; commit to close or rearrange",
    destructive=True,
)
