"""The wording about page tools and frames, which the fake browser does not have."""

import pytest

from tests.browser.test_page_tool_gate import FORM, PAY, SHOP, TOTAL, approve_after


@pytest.mark.parametrize(
    ("page", "call", "parts"),
    [
        (SHOP, PAY, ['call page tool "pay" (commit)', 'input: {"amount":84}', 'the page says: "Does pay"']),
        (SHOP, TOTAL, ['"readOnlyHint" (its own claim)']),
        (FORM, {"action": "call", "name": "pay"}, ["submits: POST ORIGIN/pay"]),
    ],
    ids=["input", "hint", "form"],
)
def test_the_card_of_a_page_tool(visit, agent, operator, site, page, call, parts):
    visit(page)
    operator.set_mode("ask")
    agent.ask("page_tools", **call)
    summary = operator.card()["summary"].replace(site.origin, "ORIGIN")
    assert [part for part in parts if part not in summary] == []


@pytest.mark.parametrize(
    ("kind", "told"),
    [
        ("contract", "changed its description"),
        ("gone", "no longer offers it"),
        ("document", "left or reloaded"),
        ("form", 'changed from "ada" to "eve"'),
    ],
)
def test_what_became_of_a_page_tool_while_its_card_waited(bridge, agent, site, kind, told):
    assert told in approve_after(kind, bridge, agent, site).text


def test_a_closed_frame_is_listed_with_its_id(visit, agent, operator, site):
    visit("<p>First")
    operator.set_mode("ask")
    told = visit(f"<iframe src='{site.cross_origin}/page1'></iframe>").text
    assert f"\nframe {agent.call('tabs', action='frames').records[1]['frameId']} " in told
