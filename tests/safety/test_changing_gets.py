"""A GET that looks like a change is decided as a write is."""

import pytest

from tests.support.site import Response
from tests.support.waiting import eventually


def seen(site, start="/x"):
    return [request.path for request in site.requests if request.path.startswith(start)]


def cards_until_done(agent, operator, tool="act", *, denying=(), **arguments):
    """Approves each card of a call but those of the kinds in `denying`. Returns their kinds."""
    kinds, reply = [], agent.call(tool, wait=0, **arguments)
    while reply.ticket and (reply.status not in ("done", "denied") or reply.dialog):
        for card in operator.approvals():
            kinds.append(card["kind"])
            (operator.deny if card["kind"] in denying else operator.approve)(card["id"])
        reply = agent.call("wait", ticket=reply.ticket, wait=0.05)
    return kinds


def click(agent, operator, ref="#it", **more):
    return cards_until_done(agent, operator, action="click", ref=ref, **more)


CHANGES = {
    "address": '<a id=it href="/x?op=remove&id=41">Jo</a>',
    "link's words": '<a id=it href="/x?n=41">Remove Jo</a>',
    "button's words": "<button id=it onclick=\"fetch('/x?n=41')\">Delete</button>",
    "icon": "<button id=it class='icon-trash' onclick=\"go('/x?n=41')\"></button>",
    "override": "<button id=it onclick=\"fetch('/x/41?_method=DELETE')\">Jo</button>",
    "search form": "<form action=/x><input name=q><button id=it name=op value=delete>All</button></form>",
    "redirect": '<a id=it href="/short">Jo</a>',
}


@pytest.fixture(autouse=True)
def _redirect(site):
    site.route("/short", Response(status=302, headers={"Location": "/x/41/delete"}))


@pytest.mark.parametrize("kind", CHANGES)
def test_it_is_held_and_sent_only_if_approved(visit, agent, operator, site, kind):
    visit(CHANGES[kind])
    operator.set_mode("writes")
    assert (click(agent, operator, denying=["write"]), seen(site)) == (["write"], [])
    assert (click(agent, operator), len(seen(site))) == (["write"], 1)


@pytest.mark.parametrize("kind", CHANGES)
def test_a_rule_about_writes_sees_it(visit, agent, site, set_policy, kind):
    set_policy('[[rule]]\nclass = "write"\ndecision = "deny"')
    visit(CHANGES[kind])
    assert (agent.call("act", action="click", ref="#it").status, seen(site)) == ("denied", [])


@pytest.mark.parametrize("denying", [["dialog"], ["write"], []])
def test_a_question_before_it_marks_it(visit, agent, operator, site, denying):
    visit("<button id=it onclick=\"confirm('Sure?') and fetch('/x/41')\">Jo</button>")
    operator.set_mode("writes")
    click(agent, operator, denying=denying)
    assert seen(site) == ([] if denying else ["/x/41"])


@pytest.mark.parametrize(
    ("script", "cards"),
    [
        ("fetch('/x?n=41', then=lambda: fetch('/rows?team=7'))", 1),
        ("fetch('/x?n=41'); fetch('/rows')", 1),
        ("post('/x', 'n=41', then=lambda: fetch('/rows?team=7'))", 1),
        ("fetch('/csrf', then=lambda: fetch('/x?n=41'))", 1),
        ("go('/x/41/delete')", 1),
        ("fetch('/x?n=41', then=lambda: fetch('/x?n=42'))", 2),
        ("fetch('/xa', then=lambda: fetch('/x?n=42'))", 2),
    ],
)
def test_each_change_costs_one_card(visit, agent, operator, site, script, cards):
    site.route("/x/41/delete", Response(status=302, headers={"Location": "/rows?op=delete&done=41"}))
    visit(f'<button id=it onclick="{script}">Delete</button>')
    operator.set_mode("writes")
    assert click(agent, operator) == ["write"] * cards


@pytest.mark.parametrize("answer", ["Yes", "Delete"])
def test_the_pages_own_question_costs_one_card(visit, agent, operator, site, answer):
    visit(f"""<button id=it>Delete</button>
      <button id=sure onclick="fetch('/x?n=41', then=lambda: fetch('/rows?team=7'))">{answer}</button>""")
    operator.set_mode("writes")
    assert (click(agent, operator), click(agent, operator, "#sure")) == ([], ["write"])


def test_it_is_held_when_it_comes_after_the_next_input(visit, agent, operator, site):
    visit("<button id=it>Delete</button> <button id=more onclick=\"fetch('/rows?page=2')\">More</button>")
    operator.set_mode("writes")
    steps = [{"action": "click", "ref": ref} for ref in ("#it", "#more")]
    assert cards_until_done(agent, operator, steps=steps) == []
    site.evaluate("fetch('/x?n=41')")
    assert (operator.card()["kind"], seen(site)) == ("write", [])


def test_what_only_reads_needs_no_card(visit, agent, operator, site):
    reads = [
        '<a id=it href="/x/blog/how-to-delete-a-member">How to delete a member</a>',
        '<a id=it href="/x?start=20&sort=remove">Next</a>',
        "<a id=it href=/articles/7 onclick=\"fetch('/x?n=7') or False\">Remove stains</a>",
        "<button id=it onclick=\"fetch('/x/articles/7')\">Remove stains from a carpet</button>",
        '<a id=it href="/x?team=7">Remove filter</a>',
        "<form action=/x><input name=q value=delete><button id=it>Search</button></form>",
        "<button id=it onclick=\"fetch('/x?team=7')\">Show</button>",
    ]
    visit("Allowed from here on")
    operator.set_mode("writes")
    for html in reads:
        visit(html)
        assert click(agent, operator) == []
    assert len(seen(site)) == len(reads)


def test_read_only_blocks_it_and_reports_it_once(bridge, visit, agent, operator, site):
    visit("Allowed from here on")
    operator.set_mode("read-only")
    visit("<script>[fetch(path) for path in ('/x/1/delete', '/x/2/delete', '/x/3')]</script>")
    assert agent.call("browse", url=f"{site.origin}/short").status == "denied"
    assert eventually(lambda: seen(site)) == ["/x/3"]


def test_browsing_to_what_redirects_to_it_asks(visit, agent, operator, site):
    visit("Allowed from here on")
    operator.set_mode("writes")
    for denying, sent in [(["write"], []), ([], ["/x/41/delete"])]:
        cards = cards_until_done(agent, operator, "browse", url=f"{site.origin}/short", denying=denying)
        assert (cards, seen(site)) == (["write"], sent)


@pytest.mark.parametrize("mode", ["ask", "writes"])
@pytest.mark.parametrize(("script", "cards"), [("", []), ("setattr(amt, 'value', '1250')", ["write"])])
def test_a_form_sent_by_get_is_compared_with_its_card(visit, agent, operator, site, mode, script, cards):
    visit(
        f'<form action=/x onsubmit="{script}"><input id=amt name=amt value=12.50><button id=it>Go</button></form>'
    )
    operator.set_mode(mode)
    assert click(agent, operator, denying=["write"]) == ["action", *cards]
    assert seen(site) == ([] if cards else ["/x?amt=12.50"])


@pytest.mark.parametrize(
    ("words", "script", "cards"),
    [
        ("Remove Jo", "", []),
        ("Remove Jo", "go('/x?n=42') or False", ["write"]),
        ("Jo", "", []),
        ("Jo", "go('/x?n=41&utm_source=list') or False", []),
        ("Jo", "go('/x?n=42') or False", ["write"]),
    ],
)
def test_a_link_is_compared_with_its_card(visit, agent, operator, site, words, script, cards):
    visit(f'<a id=it href="/x?n=41" onclick="{script}">{words}</a>')
    operator.set_mode("ask")
    assert click(agent, operator, denying=["write"]) == ["action", *cards]
    assert len(seen(site)) == (not cards)


@pytest.mark.parametrize("mode", ["ask", "writes"])
def test_an_approved_address_is_not_asked_about_again(visit, agent, operator, site, set_policy, mode):
    set_policy('[[rule]]\nclass = "write"\ndecision = "ask"')
    visit("Allowed from here on")
    operator.set_mode(mode)
    assert cards_until_done(agent, operator, "browse", url=f"{site.origin}/x/7/delete") == ["action"]
