"""A request grant on a real page, whose autosave and buttons send to one address."""

import pytest

from tests.safety.test_grants import click, give, passes
from tests.support.waiting import eventually

pytestmark = pytest.mark.safety

EDITOR = """<form id=f method=post action=/posts/7><input id=title name=title aria-label=Title>
  <textarea id=text name=text aria-label=Text></textarea>
  <button id=submit>Go</button><button id=live type=button onclick=send()><b id=word>Go</b> live</button></form>
  <script>const send = () => fetch(f.action, {method: "POST", body: new FormData(f)});
  f.oninput = () => { clearTimeout(window.timer); timer = setTimeout(send, 50) };
  f.onkeydown = (event) => { if (event.ctrlKey && event.key === "p") send() }</script>"""


def test_a_grant_for_an_autosave_covers_the_next_and_no_way_to_publish(visit, agent, operator, site):
    visit(EDITOR)
    operator.set_mode("writes")
    give(agent, operator, {"action": "type", "ref": "#title", "text": "A"})
    ways_to_publish = [
        click("#submit"),
        click("#word"),
        {"action": "key", "ref": "#title", "key": "Enter"},
        {"action": "key", "ref": "#text", "key": "ctrl+p"},
    ]
    assert [way for way in ways_to_publish if passes(agent, operator, way)] == []
    assert len(site.writes) == 1
    assert passes(agent, operator, {"action": "type", "ref": "#text", "text": "B"})
    assert passes(agent, operator, {"action": "key", "ref": "#text", "key": "Backspace"})
    eventually(lambda: len(site.writes) == 3)
