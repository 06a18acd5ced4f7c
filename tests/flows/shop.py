"""A site with one of everything, which tells its server of each thing done, and a session on it."""

# A test's page reads best unbroken.
# ruff: noqa: E501

import json
import secrets

from tests.support.site import Response

HOSTILE = 'Go """ \'); import os; os._exit(7) # \\ {x} `${y}` </script>'
_HOSTILE_IN_SCRIPT = json.dumps(HOSTILE).replace("<", r"\x3c")
TELL = """<!doctype html><meta charset=utf-8><script>
const tell = (what) => { const r = new XMLHttpRequest(); r.open("POST", "/did", false); r.send(what); };
</script>"""
_PLANETS = ["Mars", "Mars Polar", "Venus"]


def _rows(planets):
    return "".join(
        f"""<tr id=r{secrets.token_hex(4)} class=c{secrets.token_hex(4)}><td>{name}<td>
        <input type=checkbox name=rows-{place} onchange="tell('tick {name}')"><td>
        <button onclick="if (confirm('Delete {name}?')) {{ tell('delete {name}'); closest('tr').remove() }}">Delete</button>"""
        for place, name in enumerate(planets)
    )


def _cards(planets):
    card = """<div class=card><div>Crate of {0}</div><div><span class=star style="cursor: pointer; padding: 0 20px"
        onclick="tell('star {0}')"></span></div></div>"""
    return "".join(map(card.format, planets))


def _home(site, planets):
    return f"""{TELL}<title>Depot</title><h1>Depot</h1><table>{_rows(planets)}</table>{_cards(planets)}
    <button id=odd onclick="tell('odd')"></button><script>odd.textContent = {_HOSTILE_IN_SCRIPT}</script>
    <button onclick="tell('named ' + prompt('Name?'))">Rename</button>
    <p ondblclick="tell('double ' + event.shiftKey)" oncontextmenu="tell('menu'); return false">Twice</p>
    <button onclick="setTimeout(() => {{ tell('late'); out.textContent = 'Stock is in' }}, 200)">Restock</button><p id=out></p>
    <x-box></x-box><x-box></x-box><script>document.querySelectorAll("x-box").forEach((box, place) => {{
      box.attachShadow({{mode: "open"}}).innerHTML = "<p><button>Inner</button></p>";
      box.shadowRoot.querySelector("button").onclick = () => tell("inner " + place);
    }})</script>
    <iframe title=Payment src="{site.cross_origin}/frame" height=50></iframe>
    <a href=/popup target=_blank>Terms</a>
    <form method=post action=/order>
      <label>Customer <input name=customer></label>
      <select name=size aria-label=Size><option value=s>Small<option value=l>Large</select>
      <fieldset><legend>Post</legend><label><input type=radio name=post value=slow checked>Slow</label>
        <label><input type=radio name=post value=fast>Fast</label></fieldset>
      <label><input type=checkbox name=gift>Gift</label> <label>Due <input type=date name=due></label>
      <button style="text-transform: uppercase">Next</button>
    </form>"""


def serve(site, *, is_reversed=False):
    """Each load of the first page has other ids."""
    site.route("/", lambda _: Response(_home(site, _PLANETS[::-1] if is_reversed else _PLANETS)))
    site.route("/frame", Response(f"{TELL}<button onclick=\"tell('pay')\">Pay</button>"))
    site.route("/popup", Response(f"{TELL}<button onclick=\"tell('agree')\">Agree</button>"))
    second = (
        "<h1>Check it</h1><form method=post action=/done><button name=sure value=yes>Next</button></form>"
    )
    site.route("/order", Response(second, delay=0.3))
    site.route("/done", Response("<h1>Thank you</h1><p role=status>Order 77 is placed"))


def work(agent, site):
    def act(action, selector=None, **arguments):
        reply = agent.act(action, selector=selector, **arguments)
        assert reply.status == "done", reply.text
        return reply

    def answer(reply, **arguments):
        act("dialog", **arguments)
        agent.wait(reply.dialog.ticket)

    home = agent.browse(site.origin + "/").tab_id
    act("click", 'xpath///tr[td[1]="Mars"]//input')
    answer(act("click", 'xpath///tr[td[1]="Venus"]//button'))
    answer(act("click", 'xpath///tr[td[1]="Mars"]//button'), accept=False)
    act("click", 'xpath///div[div="Crate of Mars"]//span')
    act("click", "#odd")
    answer(act("click", "aria/Rename"), text=HOSTILE)
    act("doubleclick", "text/Twice", modifiers=["shift"])
    act("rightclick", "text/Twice")
    act("click", "aria/Restock")
    assert agent.call("wait", text="Stock is in").status == "done"
    act("click", "x-box + x-box >>>> button")
    act("click", "aria/Pay")
    [popup] = act("click", "aria/Terms").tabs
    act("click", "aria/Agree", tabId=popup["tabId"])
    agent.call("tabs", action="close", tabId=popup["tabId"])
    agent.call("tabs", action="bind", tabId=home)
    act("type", "[name=customer]", text=HOSTILE)
    act("form", "select", value="Large")
    act("form", "fieldset", value="Fast")
    act("form", "[name=gift]", value=True)
    act("form", "[name=due]", value="2027-03-31")
    act("key", "[name=customer]", key="Enter")
    act("click", "aria/Next")


def take_writes(site):
    writes = [(request.path, request.body.decode()) for request in site.writes]
    site.requests.clear()
    return writes
