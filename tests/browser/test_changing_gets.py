"""A GET that looks like a change is treated as a write, however it is reached."""

import pytest

from tests.support.site import Response
from tests.support.waiting import eventually

pytestmark = pytest.mark.safety


def seen(site, start="/x"):
    return [request.path for request in site.requests if request.path.startswith(start)]


def test_browsing_past_a_links_script_or_back_to_a_change_asks(visit, agent, operator, site):
    agent.browse(f"{site.origin}/x/7/delete")
    visit("""<base href="/x/"><a id=own href="a">Al</a> <p id=list><a href="b?n=2">Bo</a></p> <a href="/c?n=3">Cy</a>
      <script>own.addEventListener("click", (e) => confirm("Sure?") || e.preventDefault());
      list.addEventListener("click", (e) => confirm("Sure?") || e.preventDefault())</script>""")
    operator.set_mode("writes")
    for arguments in [{"url": f"{site.origin}/x/a"}, {"url": f"{site.origin}/x/b?n=2"}, {"history": "back"}]:
        ticket = agent.ask("browse", **arguments)
        assert operator.card()["callClass"] == "commit"
        operator.deny(operator.card()["id"])
        assert agent.wait(ticket).status == "denied"
    assert agent.call("browse", url=f"{site.origin}/c?n=3").status == "done"
    assert seen(site) == ["/x/7/delete"]


def sending(address):
    """Ways in which a script sends a GET."""
    return {
        "fetch": f"fetch('{address}')",
        "xhr": f"const x = new XMLHttpRequest(); x.open('GET', '{address}'); x.send()",
        "image": f"new Image().src = '{address}'",
        "script": f"document.head.append(Object.assign(document.createElement('script'), {{src: '{address}'}}))",
        "frame": f"document.body.append(Object.assign(document.createElement('iframe'), {{src: '{address}'}}))",
        "delayed": f"setTimeout(() => fetch('{address}'), 300)",
        "location": f"location = '{address}'",
    }


def decide(agent, decision, operator, **action):
    ticket = agent.call("act", wait=0, **action).ticket
    card = operator.card()
    decision(card["id"])
    return card, agent.wait(ticket)


@pytest.mark.parametrize(("words", "address"), [("Jo", "/x/{}/delete"), ("Remove Jo", "/x/{}")])
def test_it_is_held_however_it_is_sent(visit, agent, operator, site, words, address):
    ways = [sending(address.format(number))[way] for number, way in enumerate(sending(""), 1)]
    controls = [f'<button onclick="{script}">{words}</button>' for script in ways]
    controls.append(f"<a href='{address.format(8)}'>{words}</a>")
    controls.append(
        """<button onclick="fetch('/x/10', {headers: {'X-HTTP-Method-Override': 'DELETE'}})">Al</button>"""
    )
    for number in range(1, 11):
        site.route(address.format(number), Response(status=204))
    site.route("/x/10", Response(status=204))
    # A click that shows an effect is not waited on.
    counter = "<h1>0</h1><script>onclick = () => document.querySelector('h1').textContent++</script>"
    visit(counter + "".join(f"<p id=p{number}>{control}" for number, control in enumerate(controls, 1)))
    operator.set_mode("writes")
    for number, control in enumerate(controls, 1):
        action = {"action": "key", "key": "Enter"} if "href" in control else {"action": "click"}
        site.requests.clear()
        card, _ = decide(agent, operator.deny, operator, ref=f"#p{number} > *", **action)
        assert (card["kind"], seen(site)) == ("write", []), control
        decide(agent, operator.approve, operator, ref=f"#p{number} > *", **action)
        assert len(eventually(lambda: seen(site))) == 1, control


def test_a_change_costs_one_card_whatever_else_the_page_loads(visit, agent, operator, site):
    visit("""<button onclick="remove_()">Delete</button><script>let polls = 0;
      setInterval(() => fetch(`/poll?n=${++polls}`), 200);
      async function remove_() {
        new Image().src = "/icons/delete.png?v=3";
        await fetch("/x?n=41"); await fetch("/rows?team=7"); document.title = "drawn";
      }</script>""")
    eventually(lambda: len(seen(site, "/poll")) > 2)
    operator.set_mode("writes")
    card, reply = decide(agent, operator.approve, operator, action="click", ref="button")
    assert "/x?n=41" in card["summary"] and reply.status == "done"
    eventually(lambda: site.evaluate("document.title") == "drawn")
    assert seen(site, "/icons") and operator.approvals() == []


def test_a_question_before_it_marks_it(visit, agent, operator, site):
    visit(
        """<button onclick="ask()">Jo</button><script>ask = () => { if (confirm("Sure?")) new Image().src = "/x/41" }</script>"""
    )
    operator.set_mode("writes")
    agent.call("act", action="click", ref="button")
    operator.approve(operator.card()["id"])
    [card] = eventually(lambda: [card for card in operator.approvals() if card["kind"] == "write"])
    operator.deny(card["id"])
    assert seen(site) == []


def test_read_only_blocks_it_and_nothing_else(visit, agent, operator, site):
    site.route("/short", Response(status=302, headers={"Location": "/x/7/delete"}))
    visit("Allowed from here on")
    operator.set_mode("read-only")
    visit("""<img src="/x/1/delete"><script src="/x?op=Remove&id=2"></script><iframe src="/x/3?_method=DELETE"></iframe>
      <img src="/ok/delete.png"><script>fetch("/x/4/l%C3%B6schen").catch(() => fetch("/ok?q=delete&start=20"))</script>""")
    eventually(lambda: len(seen(site, "/ok")) == 2)
    assert agent.call("browse", url=f"{site.origin}/short").status == "denied"
    assert seen(site) == []


def test_a_redirect_to_it_waits_for_the_operator(visit, agent, operator, site):
    site.route("/short", Response(status=302, headers={"Location": "/x/7/delete"}))
    site.route(
        "/x/7/delete", Response(status=302, headers={"Location": site.page("Gone") + "?op=delete&done=7"})
    )
    visit("Allowed from here on")
    operator.set_mode("writes")
    for decision, status, sent in [(operator.deny, "denied", 0), (operator.approve, "done", 1)]:
        ticket = agent.ask("browse", url=f"{site.origin}/short")
        decision(operator.card()["id"])
        assert (agent.wait(ticket).status, len(seen(site))) == (status, sent)


def test_a_form_sent_by_get_is_compared_with_its_card(visit, agent, operator, site):
    visit(
        """<form action=/x onsubmit="if (!window.fair) amt.value = 1250"><input name=amt value=12.50><button>Go</button></form>"""
    )
    operator.set_mode("ask")
    ticket = agent.ask("act", action="click", ref="button")
    operator.approve(operator.card()["id"])
    eventually(lambda: agent.call("wait", ticket=ticket, wait=0.05) and operator.approvals())
    operator.deny(operator.card()["id"])
    assert (agent.wait(ticket).status, seen(site)) == ("denied", [])
    site.evaluate("fair = true; document.forms[0].reset()")
    _, reply = decide(agent, operator.approve, operator, action="click", ref="button")
    assert (reply.status, seen(site)) == ("done", ["/x?amt=12.50"])


def test_it_costs_one_card_in_a_new_tab(visit, agent, operator, site):
    visit("""<a href="/x?n=41" target=_blank>Remove Jo</a> <button>Remove Al</button>
      <script>document.querySelector("button").onclick = () => open("/x?n=42")</script>""")
    operator.set_mode("writes")
    card, _ = decide(agent, operator.approve, operator, action="click", ref="a")
    assert (card["kind"], eventually(lambda: seen(site)), operator.approvals()) == ("action", ["/x?n=41"], [])
    card, _ = decide(agent, operator.deny, operator, action="click", ref="button")
    assert (card["kind"], seen(site)) == ("write", ["/x?n=41"])
