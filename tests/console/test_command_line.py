import re

import pytest

from tabwarden.console_models import ToolInfo
from tabwarden.errors import TabwardenError
from tabwarden.tools.registry import listing
from tabwarden_console.tui.grammar import complete, parse_call, verbs_of
from tests.console import pages

VERBS = verbs_of([ToolInfo.model_validate(tool) for tool in listing()])


@pytest.mark.parametrize(
    ("line", "tool", "arguments"),
    [
        ("browse example.org/?url=x", "browse", {"url": "example.org/?url=x"}),
        ("browse http://a.test newTab=yes", "browse", {"url": "http://a.test", "newTab": True}),
        ("back", "browse", {"history": "back"}),
        (
            "find refund role:button order limit=5",
            "find",
            {"query": "refund order", "role": "button", "limit": 5},
        ),
        ("find 1042 indices=1,2", "find", {"query": "1042", "indices": [1, 2]}),
        ("  Click  e93 ", "act", {"action": "click", "ref": "e93"}),
        ('click selector="#menu a"', "act", {"action": "click", "selector": "#menu a"}),
        ('type e12 it\'s  "007"', "act", {"action": "type", "ref": "e12", "text": 'it\'s  "007"'}),
        ("type e12 x=5", "act", {"action": "type", "ref": "e12", "text": "x=5"}),
        ('type e12 ""', "act", {"action": "type", "ref": "e12", "text": ""}),
        ("type selector=#zip 01234", "act", {"action": "type", "selector": "#zip", "text": "01234"}),
        ("form e7 Gift card", "act", {"action": "form", "ref": "e7", "value": "Gift card"}),
        ('form e7 ["a", "b"]', "act", {"action": "form", "ref": "e7", "value": '["a", "b"]'}),
        ("key Enter", "act", {"action": "key", "key": "Enter"}),
        ("key e4 ctrl+a", "act", {"action": "key", "ref": "e4", "key": "ctrl+a"}),
        ("scroll down 5", "act", {"action": "scroll", "direction": "down", "amount": 5}),
        ("dialog accept 42", "act", {"action": "dialog", "accept": True, "text": "42"}),
        ("wait timeout=500 All saved", "wait", {"timeout": 500, "text": "All saved"}),
        ("tabs bind 7", "tabs", {"action": "bind", "tabId": 7}),
        ('act {"action": "click", "x": 1, "y": 2}', "act", {"action": "click", "x": 1, "y": 2}),
    ],
)
def test_lines_become_calls(line, tool, arguments):
    called, given = parse_call(line, VERBS)
    assert (called.name, given) == (tool, arguments)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("clikc e4", "Did you mean click?"),
        ("click e4 e5", "Write: click REF"),
        ("click e4 tab=2", "click has no argument tab"),
        ("act {action: 1}", "not JSON"),
        ('act {"x": NaN}', "NaN is not JSON"),
    ],
)
def test_a_wrong_line_names_the_fix(line, message):
    with pytest.raises(TabwardenError, match=re.escape(message)):
        parse_call(line, VERBS)


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("bro", ["browse"]),
        ("mode a", ["ask", "auto"]),
        ("click refu", ["e20", "e26", "e32"]),
        ("tabs b", ["bind"]),
        ("read format=m", ["format=markdown"]),
        ("find refund lim", ["limit="]),
        ("type e10 sel", []),
    ],
)
def test_completion(line, offers):
    found = complete(line, VERBS, {"mode": ["step", "ask", "auto"]}, pages.inventory_of(pages.shop()))
    assert [offer.text for offer in found] == offers


async def test_tab_completes_and_up_recalls(session, opened):
    async with opened() as ui:
        await ui.press(*":cl", "tab", *"refu", "tab", "tab", "enter")
        await ui.enter(":mode auto")
        await ui.press(":", "c", "up", "enter")
        assert session.requests == [("act", {"action": "click", "ref": "e26", "tabId": 1})] * 2
