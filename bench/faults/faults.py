"""Brings each fault about, from outside the product."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from bench.faults.people import ScriptedAgent
from bench.faults.server import CountingServer
from tests.support.processes import in_terminal
from tests.support.rig import Rig

FAULTS = {
    "worker": 8,
    "link": 8,
    "tab crash": 4,
    "tab close": 3,
    "hand close": 8,
    "debugging bar": 5,
    "foreign frame": 5,
    "reload": 4,
    "quit": 3,
    "client": 4,
    "console": 1,
    "bridge": 3,
}
"""With how often each comes."""
LOSE_DEBUGGER = ("debugging bar", "foreign frame", "reload", "bridge")
ONE_AGENT = ("tab crash", "tab close", "client")
"""These hit the first agent, and the others all."""

# A headless browser has no bar to press. This detaches, and then reports it as Chrome does for the bar.
_CLOSE_BAR = """chrome.debugger.getTargets().then((targets) => Promise.allSettled(
  targets.filter((target) => target.attached && target.tabId).map(async ({tabId}) => {
    await chrome.debugger.detach({tabId});
    chrome.debugger.onDetach.dispatch({tabId}, 'canceled_by_user');
  })))"""


@contextmanager
def aimed(
    fault: str, rig: Rig, server: CountingServer, victim: ScriptedAgent
) -> Iterator[Callable[[], object]]:
    """Gives the function that brings the fault about, with all made ready so that it strikes at once."""
    match fault:
        case "tab crash":
            with rig.devtools() as devtools:
                tabs = [tab["targetId"] for tab in devtools.targets("page") if tab["url"] == victim.page]
                sessions = [devtools.send("Target.attachToTarget", targetId=t, flatten=True) for t in tabs]
                yield lambda: [devtools.post("Page.crash", one["sessionId"]) for one in sessions]
        case "tab close":
            own = [tab["tabId"] for tab in victim.client.call("tabs").tabs if tab["bound"]]
            yield lambda: [rig.bridge.as_operator("tabs", action="close", tabId=tab) for tab in own]
        case "hand close":
            with rig.devtools() as devtools:
                yield lambda: devtools.close_tabs(lambda tab: not rig.is_own_tab(tab))
        case "debugging bar":
            with rig.devtools() as devtools:
                yield lambda: devtools.in_worker(_CLOSE_BAR)
        case "reload":
            with rig.reload_button() as reload:
                yield reload
        case "console":
            with in_terminal(rig.bridge.environment) as terminal:
                # The header names the two that joined last, in whichever order they came.
                terminal.sees("agent-")
                yield terminal.family[0].kill
        case _:
            yield {
                "worker": rig.stop_worker,
                "link": rig.relay.cut,
                "foreign frame": server.summon_foreign_frames,
                "quit": rig.quit_and_start_browser,
                "client": victim.kill,
                "bridge": rig.bridge.process.kill,
            }[fault]
