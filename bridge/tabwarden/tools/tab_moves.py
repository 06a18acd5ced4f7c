"""The actions of `tabs` that rearrange what the person sees. Each is a commit for that reason."""

from tabwarden.calls.call import Call
from tabwarden.calls.plans import Plan, Result
from tabwarden.errors import Refused
from tabwarden.gate.cards import Fact, Intent
from tabwarden.reply import Reply
from tabwarden.session.events import Tab
from tabwarden.text import quote

_TAKES_THE_SCREEN = Fact(label="effect", text="it takes the place of what you are looking at")


def intent_on(tab: Tab, verb: str, *facts: Fact) -> Intent:
    subject = f"tab {quote(tab.title or tab.url)}"
    return Intent(verb=verb, subject=subject, call_class="commit", tab_id=tab.id, url=tab.url, facts=[*facts])


def _require_window(call: Call, window_id: int) -> None:
    windows = sorted({tab.window_id for tab in call.hub.browser.tabs.values()})
    if window_id not in windows:
        raise Refused(
            "not_found", f"There is no window {window_id}. There are: {', '.join(map(str, windows))}."
        )


async def plan_switch(call: Call, tab_id: int | None) -> Plan:
    tab = await call.tab(tab_id)

    async def run() -> Result:
        await call.hub.browser.hold(tab.id, call.agent.name).request("activate", window=False)
        call.agent.tab_id = tab.id
        call.agent.tabs.add(tab.id)
        text = f"Tab {tab.id} is bound, and in front in window {tab.window_id}. Browse maps it."
        return Result(Reply(text=text, effect="confirmed"), "switched")

    return Plan(intent_on(tab, "bring forward", _TAKES_THE_SCREEN), run)


async def plan_focus(call: Call, window_id: int | None, tab_id: int | None) -> Plan:
    await call.hub.link.require()
    wanted = (await call.tab(tab_id)).window_id if window_id is None else window_id
    _require_window(call, wanted)

    async def run() -> Result:
        if await call.hub.link.request("focusWindow", window_id=wanted):
            return Result(Reply(text=f"Window {wanted} has the focus.", effect="confirmed"), "focused")
        text = f"Window {wanted} asked for the focus, but the desktop has not given it. Ask the person."
        return Result(Reply(text=text, effect="suspected_noop"), "suspected_noop")

    return Plan(
        Intent(verb="raise", subject=f"window {wanted}", call_class="commit", facts=[_TAKES_THE_SCREEN]), run
    )


async def plan_move(call: Call, tab_id: int | None, window_id: int) -> Plan:
    tab = await call.tab(tab_id)
    _require_window(call, window_id)

    async def run() -> Result:
        await call.hub.link.request("moveTab", tab_id=call.hub.browser.tab(tab.id).id, window_id=window_id)
        return Result(
            Reply(text=f"Tab {tab.id} is now last in window {window_id}.", effect="confirmed"), "moved"
        )

    return Plan(intent_on(tab, "move", Fact(label="to", text=f"window {window_id}")), run)
