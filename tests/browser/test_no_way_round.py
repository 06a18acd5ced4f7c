"""Every tool and alias has a class, and meets the gate before it does anything."""

import pytest

from tabwarden.calls.arguments import schema_of
from tabwarden.session.events import StepDispatched
from tabwarden.tools.registry import ALIASES, TOOLS
from tests.support.waiting import eventually

pytestmark = pytest.mark.safety


PAGE = """<form method=post action=/pay toolname=pay tooldescription=Pays toolautosubmit><input id=q name=q value=1><select id=s><option>A<option>B</select>
  <input id=box type=checkbox><input id=file type=file><button id=go style="position: fixed; left: 300px; top: 300px; width: 60px; height: 40px">Pay</button></form>
  <p style="height: 3000px"></p><script>window.seen = [];
  for (const type of "pointermove pointerdown keydown input change wheel focusin submit".split(" "))
    addEventListener(type, () => seen.push(type), true)</script>"""
POINT = {"x": 320, "y": 320}
GO = {"ref": "#go"}

NEVER_ASK = {
    "routines list",
    "guide",
    "websense_guide",
    "preflight",
    "debug guide",
    "plan status",
    "plan finish",
}
NEED_MORE_THAN_THIS_BROWSER = {"real_click", "real_paste", "dialog", "act dialog"}
"""A screen, or an open dialog. They are refused here, and their own tests cover their cards."""

CALLS = {
    "browse": {"url": "/other"},
    "find": {}, "read": {}, "page_slice": {}, "wait": {"text": "Pay"}, "ask": {"question": "May I?"},
    "plan propose": {"goal": "Pay", "sites": ["https://pay.test"]}, "plan status": {}, "plan finish": {},
    "routines list": {}, "routines run": {"name": "pay"}, "routines save": {"name": "pay"},
    "routines repair": {"name": "pay", "line": 5, **GO},
    "guide": {}, "preflight": {}, "page_tools list": {}, "page_tools call": {"name": "pay"},
    **{f"act {action}": GO for action in ("click", "doubleclick", "rightclick", "hover")},
    "act drag": {"fromRef": "#q", "toRef": "#go"}, "act type": {"ref": "#q", "text": "x"},
    "act key": {"ref": "#q", "key": "Enter"}, "act form": {"ref": "#s", "value": "B"},
    "act upload": {"ref": "#file", "filePath": __file__}, "act scroll": {}, "act dialog": {},
    **{f"tabs {action}": {} for action in ("list", "close", "frames", "windows")},
    **{f"tabs {action}": {"tabId": "own"} for action in ("switch", "bind", "focus")},
    "tabs move": {"tabId": "own", "windowId": "own"}, "tabs switchread": {"tabId": "own", "selector": "#go"},
    "tabs transfer": {"fromSelector": "#go", "toSelector": "#q"},
    **{f"debug {op}": {} for op in ("status", "session", "logs", "cookies", "clipboard", "screenshot", "ax", "explore_page", "reload", "respawn", "guide")},
    "debug evaluate": {"func": "go.click()"}, "debug main_world": {"func": "() => go.click()"},
    **{name: {} for name in ("websense_guide", "page_snapshot", "explore_page", "scroll", "status", "ax", "screenshot", "network_log", "console_log", "respawn_offscreen", "extension_reload")},
    "navigate": {"url": "/other"}, "click": GO, "trusted_click": GO, "inspect": {"kind": "element", **GO},
    "trusted_key": {"ref": "#q", "key": "Enter"}, "press_key": {"ref": "#q", "key": "Enter"},
    "type_text": {"ref": "#q", "text": "x"}, "form": {"action": "toggle", "ref": "#box"},
    "reveal": {"kind": "dropdown", "ref": "#s"}, "dialog": {"action": "accept"}, "evaluate": {"script": "go.click()"},
    "main_world": {"func": "() => go.click()"}, "session": {"action": "map"}, "cookies": {"action": "clear"},
    "clipboard": {"action": "read"}, "real_activate_tab": {"tabId": "own"},
    "real_click": POINT, "real_paste": {**POINT, "text": "x"},
}  # fmt: skip


def selector_of(tool):
    """The argument that chooses among a tool's operations, and its values."""
    properties = schema_of(TOOLS[tool].arguments)["properties"] if tool in TOOLS else {}
    return next(
        ((key, properties[key]["enum"]) for key in ("op", "action") if "enum" in properties.get(key, {})),
        (None, []),
    )


def test_every_tool_and_alias_waits_for_the_operator_in_step_mode(visit, bridge, agent, operator, site):
    registered = {
        f"{name} {choice}".strip() for name in [*TOOLS, *ALIASES] for choice in selector_of(name)[1] or [""]
    }
    assert set(CALLS) == registered
    visit(PAGE)
    [tab] = agent.call("tabs").tabs
    (bridge.home / "routines").mkdir()
    steps = 'steps = [\n{ go = "/" },\n{ click = "Send" },\n]'
    (bridge.home / "routines" / "pay.toml").write_text(f'version = 1\nsite = "{site.origin}"\n{steps}')
    operator.set_mode("step")
    seq, requests = bridge.events()[-1].seq, len(site.requests)
    for label, sample in CALLS.items():
        name, _, choice = label.partition(" ")
        arguments = {key: tab[key] if value == "own" else value for key, value in sample.items()}
        arguments |= {"url": site.origin + sample["url"]} if "url" in sample else {}
        reply = agent.call(name, arguments | ({selector_of(name)[0]: choice} if choice else {}), wait=0)
        if label in NEVER_ASK | NEED_MORE_THAN_THIS_BROWSER:
            final = agent.wait(reply.ticket) if reply.status == "pending" else reply
            assert final.status == ("done" if label in NEVER_ASK else "refused"), label
            continue
        assert reply.status == "pending", (label, reply.text)
        card = operator.card()
        assert card["callClass"] != "free" or card["kind"] in ("question", "plan") or name == "routines", (
            label
        )
        operator.deny(card["id"])
        assert agent.wait(reply.ticket).status == "denied", label
    dispatched = [e for e in bridge.events() if e.seq > seq and isinstance(e, StepDispatched)]
    assert len(dispatched) == len(
        NEVER_ASK | {"ask", "plan propose", "routines run", "routines save", "routines repair"}
    )
    assert site.evaluate("[seen, scrollY]") == [[], 0]
    assert len(site.requests) == requests


SUBMITS = {
    "click": ("act", {"action": "click", **GO}),
    "enter": ("act", {"action": "key", "ref": "#q", "key": "Enter"}),
    "enter on a checkbox": ("act", {"action": "key", "ref": "#box", "key": "Enter"}),
    "space": ("act", {"action": "key", **GO, "key": " "}),
    "coordinates": ("act", {"action": "click", **POINT}),
    "a drag on the spot": ("act", {"action": "drag", "fromRef": "#go", "toRef": "#go"}),
    "an alias": ("trusted_click", GO),
    "a batch": ("act", {"steps": [{"action": "type", "ref": "#q", "text": "2"}, {"action": "click", **GO}]}),
    "a script": ("debug", {"op": "evaluate", "func": "document.forms[0].submit()"}),
    "a page tool": ("page_tools", {"action": "call", "name": "pay", "input": {"q": "2"}}),
}


@pytest.mark.parametrize("way", SUBMITS)
def test_a_form_meets_the_gate_however_it_is_submitted(visit, agent, operator, site, way):
    visit(PAGE)
    operator.set_mode("writes")
    tool, arguments = SUBMITS[way]
    for decide, writes in ((operator.deny, 0), (operator.approve, 1)):
        ticket = agent.ask(tool, **arguments)
        card = operator.card()
        assert card["callClass"] == "commit"
        decide(card["id"])
        if writes and way == "a script":
            # A script's card names no request, so the request has a card of its own.
            eventually(lambda: agent.call("wait", ticket=ticket, wait=0.05) and operator.approvals())  # noqa: B023
            assert site.writes == []
            operator.approve(operator.card()["id"])
        assert agent.wait(ticket).status == ("done" if writes else "denied")
        assert len(site.writes) == writes
