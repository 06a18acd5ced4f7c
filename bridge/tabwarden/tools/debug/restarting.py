"""Restarting the extension, or its hold on one tab."""

import asyncio
from contextlib import suppress

from tabwarden.calls.call import ToolContext
from tabwarden.calls.hub import Hub
from tabwarden.calls.plans import Outcome, PreparedCall
from tabwarden.errors import Failed, LinkLost, Refused
from tabwarden.policy.cards import Fact, Intent
from tabwarden.reply import Reply
from tabwarden.text import count
from tabwarden.tools.debug.arguments import DebugArguments

_POLL_SECONDS = 0.05


async def _reload(hub: Hub, seconds: float) -> Outcome:
    browser, run = hub.browser, hub.browser.run
    holders = {tab_id: hub.agents.holder_of(tab_id) for tab_id in browser.mirrors}
    bound = {agent: agent.tab_id for agent in [hub.agents.operator, *hub.agents.all]}
    with suppress(LinkLost):
        await hub.link.request("reloadExtension")
    try:
        async with asyncio.timeout(seconds):
            while browser.run == run:
                await asyncio.sleep(_POLL_SECONDS)
    except TimeoutError:
        raise Failed(
            "The extension has not come back. Ask the person to check chrome://extensions."
        ) from None
    # To the bridge, a reloaded extension is a new browser in which nobody holds anything.
    for tab_id in holders.keys() & browser.tabs.keys():
        holders[tab_id].tabs.add(tab_id)
        browser.hold(tab_id, holders[tab_id].name)
    for agent, own_tab in bound.items():
        agent.tab_id = own_tab
        agent.old_tabs -= browser.tabs.keys()
    text = (
        "The extension was reloaded and is connected again. Your tabs are still yours; older refs are void."
    )
    return Outcome(Reply(text=text, effect="confirmed"), "reloaded")


async def _reattach_all(hub: Hub) -> Outcome:
    """Chrome would switch off a launched browser's extension if it reloaded, and its files never change."""
    mirrors = list(hub.browser.mirrors.values())
    for mirror in mirrors:
        async with mirror.turn:
            with suppress(Refused):
                await mirror.request("reattach")
    text = f"A launched extension is always current. It took hold of {count(len(mirrors), 'tab')} anew."
    return Outcome(Reply(text=text), "reattached")


async def plan_reload(call: ToolContext, arguments: DebugArguments) -> PreparedCall:
    hub = call.hub

    async def check() -> None:
        await hub.link.require()
        if hub.open_dialogs or any(mirror.turn.locked() for mirror in hub.browser.mirrors.values()):
            raise Refused(
                "busy", "A dialog is open or a call is running, and would be lost. Try again later."
            )

    await check()
    facts = [Fact(label="effect", text="every agent's refs become void; the tabs stay open")]
    intent = Intent(
        verb="reload", subject="the extension", call_class="commit", facts=facts, why=arguments.why
    )
    if hub.settings.launch:
        intent.facts = [Fact(label="effect", text="the debugger is attached again to every held tab")]
        return PreparedCall(intent, lambda: _reattach_all(hub), check)
    return PreparedCall(intent, lambda: _reload(hub, arguments.timeout_ms / 1000), check)


async def plan_respawn(call: ToolContext, arguments: DebugArguments) -> PreparedCall:
    tab = await call.tab(arguments.tab_id)
    call.refuse_if_dialog(tab.id)

    async def run() -> Outcome:
        mirror = await call.take_turn(call.hub.browser.tab(tab.id))
        call.refuse_if_dialog(tab.id)
        problem = await mirror.request("reattach")
        await mirror.sync(fresh=True)
        state = f"has DOM events only: {problem}" if problem else "has the debugger anew"
        text = f"Tab {tab.id} {state}. Its {count(len(mirror.page), 'element')} were mapped again."
        return Outcome(Reply(text=text), "respawned")

    subject = "the debugger in its tab"
    return PreparedCall(
        Intent(verb="restart", subject=subject, call_class="commit", tab_id=tab.id, url=tab.url), run
    )
