"""Going straight to an address costs what a click on its link would."""

import pytest

MEMBERS = """<ul><li>Jo Smith <a href="/m?n=41">Remove Jo</a></li>
  <li>Al Brown <a href="/m?n=42" onclick="confirm('Sure?')">Al</a></li></ul>
  <a href="/list?page=2">Next</a> <a href="/blog/how-to-delete-a-member">How to delete a member</a>"""


def seen(site, start):
    return [request.path for request in site.requests if request.path.startswith(start)]


@pytest.mark.parametrize("mode", ["ask", "writes"])
@pytest.mark.parametrize("path", ["/m?n=41", "/m?n=42", "/m?x=1&n=%341#top", "/m/41/delete", "/m?delete=7"])
def test_an_address_that_looks_like_a_change_asks_each_time(visit, agent, operator, site, mode, path):
    visit(MEMBERS)
    operator.set_mode(mode)
    for decide, status, sent in [(operator.approve, "done", 1), (operator.deny, "denied", 1)]:
        ticket = agent.ask("browse", url=site.origin + path)
        card = operator.card()
        assert (card["callClass"], card["offers"]) == ("commit", [])
        decide(card["id"])
        assert (agent.wait(ticket).status, len(seen(site, "/m"))) == (status, sent)


def test_its_card_has_the_class_the_words_and_the_row_of_the_click(visit, agent, operator, site):
    visit(MEMBERS)
    operator.set_mode("ask")
    for tool, arguments in [
        ("act", {"action": "click", "ref": "a[href='/m?n=41']"}),
        ("browse", {"url": f"{site.origin}/m?n=41"}),
    ]:
        ticket = agent.ask(tool, **arguments)
        card = operator.card()
        assert card["callClass"] == "commit" and all(
            part in card["summary"] for part in ("Remove Jo", "Jo Smith")
        )
        operator.deny(card["id"])
        agent.wait(ticket)
    assert seen(site, "/m") == []


def test_read_only_denies_it_also_once_its_page_has_gone(visit, agent, operator, site):
    visit(MEMBERS)
    visit("Elsewhere")
    operator.set_mode("read-only")
    for path in ["/m?n=41", "/m?n=42", "/m/7/delete"]:
        assert agent.call("browse", url=site.origin + path, newTab=True).status == "denied"
    assert seen(site, "/m") == []


@pytest.mark.parametrize("mode", ["ask", "writes", "read-only"])
@pytest.mark.parametrize("path", ["/list?page=2", "/blog/how-to-delete-a-member"])
def test_a_plain_link_needs_no_card(visit, agent, operator, site, mode, path):
    visit(MEMBERS)
    operator.set_mode(mode)
    assert agent.call("browse", url=site.origin + path).status == "done"


def test_reloading_a_change_asks(visit, agent, operator, site):
    visit(MEMBERS)
    agent.browse(f"{site.origin}/m?n=41")
    operator.set_mode("writes")
    ticket = agent.ask("browse", history="reload")
    operator.deny(operator.card()["id"])
    assert (agent.wait(ticket).status, seen(site, "/m")) == ("denied", ["/m?n=41"])


@pytest.mark.parametrize(
    ("rule", "path", "status"),
    [
        ('name = "Next"', "/list?page=2", "denied"),
        ('tool = "act"\nrole = "link"\nname = "remove *"', "/m?n=41", "denied"),
        ('class = "write"', "/m?n=41", "denied"),
        ('method = "DELETE"', "/m/7?_method=delete", "denied"),
        ('name = "Next"', "/list?page=3", "done"),
        ('class = "input"', "/list?page=2", "done"),
        ('class = "write"', "/list?page=2", "done"),
    ],
)
def test_rules_see_the_link(visit, agent, site, set_policy, rule, path, status):
    visit(MEMBERS)
    set_policy(f'[[rule]]\n{rule}\ndecision = "deny"')
    assert agent.call("browse", url=site.origin + path).status == status
    assert seen(site, path) == [path] * (status == "done")


def test_a_link_into_a_new_tab_asks_before_the_click(visit, agent, operator, site):
    visit('<a href="/m?n=41" target=_blank>Remove Jo</a>')
    operator.set_mode("writes")
    ticket = agent.ask("act", action="click", ref="a")
    operator.deny(operator.card()["id"])
    assert (agent.wait(ticket).status, seen(site, "/m")) == ("denied", [])
