"""The actions of `tabs` that rearrange what the person sees. Each is a commit for that reason."""

from tabwarden.calls.call import ToolContext
from tabwarden.calls.plans import Outcome, PreparedCall
from tabwarden.errors import Refused
from tabwarden.policy.cards import Fact, Intent
from tabwarden.reply import Reply
from tabwarden.session.events import Tab
from tabwarden.text import quote

_TAKES_THE_SCREEN = Fact(label="effect", text="it takes the place of what you are looking at")


def intent_on(tab: Tab, verb: str, *facts: Fact) -> Intent:
    subject = f"tab {quote(tab.title or tab.url)}"
    return Intent(verb=verb, subject=subject, call_class="commit", tab_id=tab.id, url=tab.url, facts=[*facts])


def _require_window(call: ToolContext, window_id: int) -> None:
    windows = sorted({tab.window_id for tab in call.hub.browser.tabs.values()})
    if window_id not in windows:
        raise Refused(
            "not_found", f"There is no window {window_id}. There are: {', '.join(map(str, windows))}."
        )


async def plan_switch(call: ToolContext, tab_id: int | None) -> PreparedCall:
    tab = await call.tab(tab_id)

    async def run() -> Outcome:
        await call.hub.browser.hold(tab.id, call.agent.name).request("activate", window=False)
        call.agent.tab_id = tab.id
        call.agent.tabs.add(tab.id)
        text = f"Tab {tab.id} is bound, and in front in window {tab.window_id}. Browse maps it."
        return Outcome(Reply(text=text, effect="confirmed"), "switched")

    return PreparedCall(intent_on(tab, "bring forward", _TAKES_THE_SCREEN), run)


async def plan_focus(call: ToolContext, window_id: int | None, tab_id: int | None) -> PreparedCall:
    await call.hub.link.require()
    wanted = (await call.tab(tab_id)).window_id if window_id is None else window_id
    _require_window(call, wanted)

    async def run() -> Outcome:
        if await call.hub.link.request("focusWindow", window_id=wanted):
            return Outcome(Reply(text=f"Window {wanted} has the focus.", effect="confirmed"), "focused")
        text = f"Window {wanted} asked for the focus, but the desktop has not given it. Ask the person."
        return Outcome(Reply(text=text, effect="suspected_noop"), "suspected_noop")

    return PreparedCall(
        Intent(verb="raise", subject=f"window {wanted}", call_class="commit", facts=[_TAKES_THE_SCREEN]), run
    )


async def plan_move(call: ToolContext, tab_id: int | None, window_id: int) -> PreparedCall:
    tab = await call.tab(tab_id)
    _require_window(call, window_id)

    async def run() -> Outcome:
        await call.hub.link.request("moveTab", tab_id=call.hub.browser.tab(tab.id).id, window_id=window_id)
        return Outcome(
            Reply(text=f"Tab {tab.id} is now last in window {window_id}.", effect="confirmed"), "moved"
        )

    return PreparedCall(intent_on(tab, "move", Fact(label="to", text=f"window {window_id}")), run)
