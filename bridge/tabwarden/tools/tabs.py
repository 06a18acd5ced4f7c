"""tabs: list, bind and close tabs."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal

from pydantic import Field

from tabwarden.calls.arguments import Arguments
from tabwarden.calls.call import Call
from tabwarden.calls.endings import dialog_notice
from tabwarden.calls.plans import Plan, Result, Tool
from tabwarden.errors import Failed, Refused
from tabwarden.gate.cards import Intent
from tabwarden.gate.sites import origin_of
from tabwarden.reply import BODY_BUDGET, Reply
from tabwarden.session.events import Tab
from tabwarden.text import count, fitting, quote


class TabsArguments(Arguments):
    action: Literal["list", "bind", "close"] = Field("list", description="What to do.")
    tab_id: int | None = Field(None, description="The tab; by default your bound one.")
    all: bool = Field(False, description="list: also the person's own tabs. May wait for the operator.")


def _title_of(tab: Tab) -> str:
    return f"tab {quote(tab.title or tab.url)}"


async def _plan_list(call: Call, arguments: TabsArguments) -> Plan:
    agent, browser = call.agent, call.hub.browser
    await call.hub.link.require()

    async def run() -> Result:
        agent.may_list_tabs |= arguments.all
        tabs = sorted(
            browser.tabs.values(), key=lambda tab: (tab.id not in agent.tabs, tab.window_id, tab.index)
        )
        listed = [tab for tab in tabs if arguments.all or tab.id in agent.tabs]
        records = [_record(call, tab, titled=arguments.all) for tab in listed]
        lines = fitting([_line(record) for record in records], BODY_BUDGET)
        if others := len(tabs) - len(lines):
            how = "" if arguments.all else ': pass "all": true to ask for them'
            lines.append(f"({count(others, 'other tab')} not listed{how})")
        summary = count(len(listed), "tab")
        return Result(Reply(text="\n".join([summary, *lines]), tabs=records), summary)

    subject = "every tab's title and address" if arguments.all else "its own tabs"
    intent = Intent(verb="list", subject=subject, call_class="visit" if arguments.all else "read")
    return Plan(intent, run, allowed_before=agent.may_list_tabs)


def _record(call: Call, tab: Tab, *, titled: bool) -> dict[str, Any]:
    """A title is page content, so it waits until its site is allowed."""
    titled = titled or call.hub.desk.lets_in(origin_of(tab.url) or tab.url)
    record = tab.to_json() | {"tabId": tab.id, "bound": tab.id == call.agent.tab_id}
    return record if titled else record | {"title": ""}


def _line(record: dict[str, Any]) -> str:
    marks = [mark for mark in ("bound", "active", "loading", "discarded") if record[mark]]
    flags = f" [{', '.join(marks)}]" if marks else ""
    return f"{record['tabId']} {quote(record['title'], 60)} {quote(record['url'], 100)}{flags}"


async def _plan_bind(call: Call, arguments: TabsArguments) -> Plan:
    if arguments.tab_id is None:
        raise Refused("invalid", "`bind` needs the `tabId` of a tab. List the tabs first.")
    tab = await call.tab(arguments.tab_id)

    async def run() -> Result:
        view = await call.view(tab.id)
        call.agent.tab_id = tab.id
        call.agent.tabs.add(tab.id)
        text = f"Bound tab {tab.id}: {quote(view.title)} at {quote(view.page.url, 300)}. Browse maps it."
        return Result(Reply(text=text, url=view.page.url, title=view.title), "bound")

    return Plan(
        Intent(verb="bind", subject=_title_of(tab), call_class="read", tab_id=tab.id, url=tab.url), run
    )


async def _plan_close(call: Call, arguments: TabsArguments) -> Plan:
    tab = await call.tab(arguments.tab_id)

    async def recheck() -> None:
        await call.take_turn(tab)
        call.refuse_if_dialog(tab.id)
        if (url := call.hub.browser.tab(tab.id).url) != tab.url and call.approved:
            raise Refused(
                "changed", f"The tab moved to {quote(url, 200)} while the call waited. It stays open."
            )

    async def run() -> Result:
        if await call.hub.link.request("close", tab_id=tab.id):
            return Result(Reply(text=f"Closed tab {tab.id}.", effect="confirmed"), "closed")
        if dialog := call.hub.dialog_in(tab.id):
            text = dialog_notice(dialog, call.hub.desk.mode)
            return Result(Reply(text=text, dialog=dialog, ticket=dialog.ticket), dialog.type)
        raise Failed(f"Tab {tab.id} did not close. Its page may be stuck: try again, or ask the person.")

    intent = Intent(verb="close", subject=_title_of(tab), call_class="commit", tab_id=tab.id, url=tab.url)
    return Plan(intent, run, recheck)


_PLANNERS: dict[str, Callable[[Call, TabsArguments], Awaitable[Plan]]] = {
    "list": _plan_list,
    "bind": _plan_bind,
    "close": _plan_close,
}

TABS = Tool(
    name="tabs",
    title="Manage tabs",
    description=(
        "List your tabs, bind one as the default for your calls, or close one. Use it to follow a popup or "
        "to work in a tab that the person already has open, which asks the operator. Closing cannot be "
        "undone."
    ),
    arguments=TabsArguments,
    plan=lambda call, arguments: _PLANNERS[arguments.action](call, arguments),
    classes="read; visit for the person's own tabs; commit to close",
    destructive=True,
)
