"""A deny or ask rule on one way to do a thing binds every way to do it, and nothing else."""

import json

import pytest

from tabwarden.flows.loader import load_flow

pytestmark = pytest.mark.safety

PAGE = """<script>felt = []; for (const type of ["click", "input", "drop", "contextmenu"])
  addEventListener(type, (event) => felt.push(type), true)</script>
  <button id=delete accesskey=d style="position:fixed;left:400px;top:0;width:90px;height:40px">Delete</button>
  <button id=keep>Keep</button> <p id=source>12</p>
  <ul role=menu><li role=menuitem aria-label=Delete><span id=icon>X</span></ul>
  <label>Amount <input id=amount></label> <label>Note <input id=note></label>
  <label id=label><input id=admin type=checkbox> Admin</label>
  <select id=bulk aria-label=Bulk><option>Archive<option value=rm>Delete</select>
  <label><input id=hold type=radio name=r checked> Hold</label><label><input type=radio name=r> Delete</label>
  <input id=palette role=combobox aria-label=Command aria-controls=list aria-activedescendant=first>
  <ul id=list role=listbox><li id=first role=option>Delete</ul>
  <div id=trash role=region aria-label=Trash>Drop here</div>"""

RULES = [
    'action = "click"\nname = "Delete"',
    'tool = "act"\naction = "type"\nname = "Amount"',
    'action = "form"\nname = "Admin"',
    'action = "drag"\nname = "Trash"',
    'action = "rightclick"',
    'tool = "debug"\naction = "evaluate"\nclass = "commit"',
    'action = "clipboard"',
    'action = "scroll"',
    'tool = "tabs"\naction = ["switch", "list"]',
]
SCRIPT = "() => felt.push('script')"
WAYS = [
    ("act", {"action": "click", "x": 440, "y": 20}),
    ("act", {"action": "key", "ref": "#delete", "key": "Enter"}),
    ("act", {"action": "key", "ref": "#keep", "key": "alt+d"}),
    ("act", {"action": "drag", "ref": "#delete", "toRef": "#delete"}),
    ("act", {"action": "click", "ref": "#icon"}),
    ("act", {"action": "form", "ref": "#bulk", "value": "rm"}),
    ("act", {"action": "key", "ref": "#bulk", "key": "ArrowDown"}),
    ("act", {"action": "key", "ref": "#hold", "key": "ArrowDown"}),
    ("act", {"action": "key", "ref": "#palette", "key": "Enter"}),
    ("act", {"action": "form", "ref": "#palette", "value": "Delete"}),
    ("ax", {"action": "click", "match": {"role": "button", "name": "Delete"}}),
    ("act", {"action": "form", "ref": "#amount", "value": "9"}),
    ("act", {"action": "key", "ref": "#amount", "key": "9"}),
    ("act", {"action": "key", "ref": "#amount", "key": "Backspace"}),
    ("type_text", {"fields": [{"ref": "#note", "text": "a"}, {"ref": "#amount", "text": "9"}]}),
    ("tabs", {"action": "transfer", "fromSelector": "#source", "toSelector": "#amount"}),
    ("act", {"action": "click", "ref": "#label"}),
    ("act", {"action": "key", "ref": "#admin", "key": "Space"}),
    ("act", {"action": "drag", "ref": "#source", "toRef": "#trash"}),
    ("act", {"action": "key", "ref": "#keep", "key": "shift+F10"}),
    ("debug", {"op": "main_world", "func": SCRIPT}),
    ("main_world", {"func": SCRIPT}),
    ("evaluate", {"script": SCRIPT}),
    ("act", {"action": "key", "ref": "#note", "key": "ctrl+v"}),
    ("scroll", {"y": 50}),
    ("real_activate_tab", {}),
    ("tabs", {}),
]
OTHER_THINGS = [
    ("act", {"action": "click", "ref": "#keep"}),
    ("act", {"action": "hover", "ref": "#delete"}),
    ("act", {"action": "type", "ref": "#note", "text": "Delete"}),
    ("act", {"action": "key", "ref": "#amount", "key": "Tab"}),
    ("act", {"action": "form", "ref": "#bulk", "value": "Archive"}),
    ("evaluate", {"query": "#source"}),
]


def policy_of(rules, decision="deny"):
    return "".join(f'[[rule]]\n{conditions}\ndecision = "{decision}"\n' for conditions in rules)


def test_a_rule_binds_every_way_and_nothing_else(visit, agent, operator, site, set_policy):
    visit(PAGE)
    set_policy(policy_of(RULES))
    assert [way for way in WAYS if agent.call(*way).status != "denied"] == []
    assert agent.call("browse", url="javascript:felt.push('address')").status == "denied"
    assert site.evaluate("felt") == []
    assert [way for way in OTHER_THINGS if agent.call(*way).status != "done"] == []

    set_policy(policy_of(RULES, "ask"))
    for tool, arguments in WAYS:
        ticket = agent.ask(tool, **arguments)
        operator.deny(operator.card()["id"])
        assert agent.wait(ticket).status == "denied"


def test_a_rule_on_a_sites_scripts_holds_in_its_frames_and_in_a_replay(
    visit, agent, site, set_policy, replays, tmp_path
):
    site.page("Inner", "/inner")
    visit(f"<iframe src='{site.cross_origin}/inner'></iframe>")
    frame_id = agent.call("tabs", action="frames").records[1]["frameId"]
    set_policy(policy_of(['site = "localhost"\naction = "main_world"']))
    assert agent.call("debug", op="evaluate", func="fetch('/ran')", frameId=frame_id).status == "denied"
    assert agent.call("debug", op="evaluate", func="1").status == "done"

    steps = [
        {"type": "navigate", "url": f"{site.cross_origin}/inner"},
        {"type": "waitForExpression", "expression": "fetch('/ran')"},
    ]
    (tmp_path / "flow.json").write_text(json.dumps({"title": "Wait", "steps": steps}))
    assert replays.diverges(flow=load_flow(tmp_path / "flow.json"), mode="auto").index == 1
    assert "/ran" not in [request.path for request in site.requests]
