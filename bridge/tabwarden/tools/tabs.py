"""tabs: choose, close and arrange tabs, and carry text between them."""

from collections.abc import Awaitable, Callable
from typing import Literal, Self

from pydantic import Field, model_validator

from tabwarden.calls.arguments import MAX_ARGUMENT, Arguments
from tabwarden.calls.call import ToolContext
from tabwarden.calls.endings import dialog_notice
from tabwarden.calls.plans import Outcome, PreparedCall, Tool
from tabwarden.calls.view import View
from tabwarden.errors import Failed, Refused
from tabwarden.page import reading
from tabwarden.page.element import Flag
from tabwarden.policy.cards import Fact
from tabwarden.reply import Reply
from tabwarden.secrets.vault import PLACEHOLDER
from tabwarden.text import quote
from tabwarden.tools.act.arguments import ActArguments
from tabwarden.tools.act.tool import plan_act
from tabwarden.tools.read import ReadArguments, read_view
from tabwarden.tools.tab_lists import plan_frames, plan_list
from tabwarden.tools.tab_moves import intent_on, plan_focus, plan_move, plan_switch
from tabwarden.tools.targets import resolve

TabsAction = Literal[
    "list", "switch", "close", "bind", "frames", "windows", "focus", "move", "transfer", "switchread"
]
_NEEDS = {
    "bind": ["tabId"],
    "switch": ["tabId"],
    "move": ["windowId"],
    "transfer": ["fromSelector", "toSelector"],
}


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
        if missing := [f"`{name}`" for name in _NEEDS.get(self.action, ()) if name not in given]:
            raise ValueError(f"{self.action} needs {' and '.join(missing)}")
        return self


def _bind(call: ToolContext, tab_id: int) -> None:
    call.agent.tab_id = tab_id
    call.agent.tabs.add(tab_id)


async def _plan_bind(call: ToolContext, arguments: TabsArguments) -> PreparedCall:
    if arguments.activate:
        return await plan_switch(call, arguments.tab_id)
    tab = await call.tab(arguments.tab_id)

    async def run() -> Outcome:
        view = await call.view(tab.id)
        _bind(call, tab.id)
        text = f"Bound tab {tab.id}: {quote(view.title)} at {quote(view.page.url, 300)}. Browse maps it."
        return Outcome(Reply(text=text, url=view.page.url, title=view.title), "bound")

    return PreparedCall(intent_on(tab, "bind").model_copy(update={"call_class": "read"}), run)


async def _plan_switchread(call: ToolContext, arguments: TabsArguments) -> PreparedCall:
    wanted = ReadArguments.model_validate({"tabId": arguments.tab_id, "ref": arguments.selector})

    async def bind_and_read(view: View) -> Outcome:
        result = await read_view(view, wanted)
        _bind(call, view.tab_id)
        rest = "\n(That call is to read, which takes the selector as `ref`.)" if result.reply.cursor else ""
        result.reply.text = f"Bound tab {view.tab_id}.\n{result.reply.text}{rest}"
        return result

    subject = quote(arguments.selector) if arguments.selector else "the page"
    return await call.plan_reading(wanted, "bind a tab and read", subject, bind_and_read)


async def _plan_close(call: ToolContext, arguments: TabsArguments) -> PreparedCall:
    tab = await call.tab(arguments.tab_id)

    async def recheck() -> None:
        await call.take_turn(tab)
        call.refuse_if_dialog(tab.id)
        if (url := call.hub.browser.tab(tab.id).url) != tab.url and call.approved:
            raise Refused(
                "changed", f"The tab moved to {quote(url, 200)} while the call waited. It stays open."
            )

    async def run() -> Outcome:
        if await call.hub.link.request("close", tab_id=tab.id):
            return Outcome(Reply(text=f"Closed tab {tab.id}.", effect="confirmed"), "closed")
        if dialog := call.hub.dialog_for(call.agent, tab.id):
            text = dialog_notice(dialog, call.hub.desk.mode)
            return Outcome(Reply(text=text, dialog=dialog, ticket=dialog.ticket), dialog.type)
        raise Failed(f"Tab {tab.id} did not close. Its page may be stuck: try again, or ask the person.")

    return PreparedCall(intent_on(tab, "close"), run, recheck)


async def _text_to_transfer(view: View, arguments: TabsArguments) -> str:
    source = await resolve(view, arguments.from_selector or "")
    if source.flags & Flag.SECRET:
        raise Refused("invalid", f"{source.ref} holds a secret, which stays in its page. Ask the person.")
    if arguments.use_value and source.value is None:
        raise Refused("invalid", f"{source.ref} is no field, so it has no value. Leave out `useValue`.")
    is_field = arguments.use_value or source.flags & Flag.EDITABLE
    text = (
        (source.value or "") if is_field else reading.read(view.page, source, view.restricted, markdown=False)
    )
    if PLACEHOLDER.search(text):
        raise Refused("invalid", f"{source.ref} names a stored secret, which a page's text may not do.")
    if len(text) > MAX_ARGUMENT:
        raise Refused(
            "too_large", f"{source.ref} holds over {MAX_ARGUMENT:,} characters. Choose a part of it."
        )
    return text


async def _plan_transfer(call: ToolContext, arguments: TabsArguments) -> PreparedCall:
    """The text is taken now, so what the card shows is what is typed."""
    source = await call.view(arguments.from_tab or arguments.tab_id, sweep=True)
    text = await _text_to_transfer(source, arguments)
    typing = {"action": "type", "tabId": arguments.to_tab or arguments.tab_id, "ref": arguments.to_selector}
    plan = await plan_act(call, ActArguments.model_validate(typing | {"text": text}))
    plan.intent.facts.insert(0, Fact(label="copied from", text=source.page.url))
    plan.intent.arguments = arguments.given()
    return plan


_PLANNERS: dict[TabsAction, Callable[[ToolContext, TabsArguments], Awaitable[PreparedCall]]] = {
    "list": lambda call, given: plan_list(call, everyone=given.all, with_windows=False),
    "windows": lambda call, given: plan_list(call, everyone=given.all, with_windows=True),
    "frames": lambda call, given: plan_frames(call, given.tab_id),
    "switch": lambda call, given: plan_switch(call, given.tab_id),
    "focus": lambda call, given: plan_focus(call, given.window_id, given.tab_id),
    "move": lambda call, given: plan_move(call, given.tab_id, given.window_id or 0),
    "bind": _plan_bind,
    "switchread": _plan_switchread,
    "close": _plan_close,
    "transfer": _plan_transfer,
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
    plan=lambda call, arguments: _PLANNERS[arguments.action](call, arguments),
    classes="read; visit for the person's own tabs; input to transfer; commit to close or rearrange",
    destructive=True,
)
