"""Replays in a real Chromium, judged by what the server was sent."""

import json
import secrets

import pytest

from tabwarden.errors import TabwardenError
from tabwarden.flows.from_recorder import parse_recorder_file
from tabwarden.text import MASK
from tests.support.replays import posts, serve
from tests.support.site import Site


def orders(site, *rows, says="Refunded"):
    """Ids and classes are drawn anew each time, and the answer has a token and the time in it."""
    cells = "".join(
        f"<tr class=r{secrets.token_hex(3)}><td>{row}<td><button id=b{secrets.token_hex(3)} onclick=\"refund('{row[-1]}')\">Refund</button>"
        for row in rows
    )
    script = f"""async function refund(n) {{
        await fetch('/refund/' + n, {{method: 'POST'}});
        if ('{says}') out.textContent = `{says} at ${{new Date().toISOString()}}, ref ${{crypto.randomUUID()}}`;
    }}"""
    return serve(
        site, "/orders", f"<table>{cells}</table><p id=out role=status></p><script>{script}</script>"
    )


def record_refund(replays, site):
    with replays.recording() as agent:
        agent.browse(orders(site, "Order 1", "Order 2", "Order 3"))
        agent.act(
            "click", next(hit.ref for hit in agent.find("Refund", role="button").hits if hit.row == "Order 2")
        )
    assert posts(site) == ["/refund/2"]


def test_r1_it_waits_for_the_second_page_that_has_the_same_button(replays, site):
    serve(
        site,
        "/step/1",
        "<button onclick='setTimeout(() => document.forms[0].submit(), 50)'>Next</button><form method=post action=/step/2></form>",
    )
    second = "<form method=post action=/step/3><button>Next</button></form>"
    serve(site, "/step/2", second)
    with replays.recording() as agent:
        agent.browse(f"{site.origin}/step/1")
        agent.act("click", selector="button")
        agent.call("wait", url="/step/2")
        agent.act("click", selector="button")
    del replays.flow.steps[2]
    posts(site)
    serve(site, "/step/2", second, delay=2)
    replays.passes()
    assert posts(site) == ["/step/2", "/step/3"]


@pytest.mark.safety
def test_r2_r3_the_same_row_is_found_and_no_other(replays, site):
    record_refund(replays, site)
    orders(site, "Order 3", "Order 4", "Order 1", "Order 2")
    replays.passes()
    assert posts(site) == ["/refund/2"]

    for rows in (["Order 1"], ["Order 2", "Order 2"]):
        orders(site, *rows)
        lost = replays.diverges().divergence
        assert lost.is_lost and not lost.dispatched
        assert [hit.row for hit in lost.candidates] == rows
        assert posts(site) == []

    for says in ("Refund failed", "Queued", ""):
        orders(site, "Order 2", says=says)
        differing = replays.diverges().divergence
        assert "Refunded at" in differing.expected[0]
        assert differing.dispatched and says in differing.found[0]
        assert posts(site) == ["/refund/2"]


def test_frames_and_popups_on_another_host_with_new_values_and_a_secret(bridge, replays, site):
    def build(site):
        for name in ("billing", "shipping"):
            serve(
                site,
                f"/{name}",
                f"<form method=post action=/{name}/save><input name=city aria-label=City><button>Save</button></form>",
            )
        serve(
            site,
            "/popup",
            "<input type=password aria-label=Password><button onclick=\"fetch('/login', {method: 'POST', body: document.querySelector('input').value}).then(() => { opener.done(); close() })\">Log in</button>",
        )
        frames = [
            f"<iframe title={name} src={site.cross_origin}/{name}></iframe>"
            for name in ("billing", "shipping")
        ]
        done = "<script>done = () => document.body.insertAdjacentHTML('afterbegin', '<a href=/billing>Account</a>')</script>"
        return lambda order: serve(
            site,
            "/",
            f"<button onclick=\"window.open('/popup')\">Sign in</button>{''.join(frames[::order])}{done}",
        )

    with replays.recording() as agent:
        agent.browse(build(site)(1))
        shipping = agent.find("City", role="textbox").hits[1]
        agent.act("type", shipping.ref, text="Lyon")
        agent.act("key", shipping.ref, key="Enter")
        popup = agent.act("click", agent.ref("Sign in")).tabs[0]["tabId"]
        agent.call("wait", selector="input", tabId=popup)
        agent.act("type", selector="input", text="first-Secret-11", tabId=popup)
        agent.act("click", selector="button", tabId=popup)
        agent.call("wait", text="Account")
        agent.act("click", agent.ref("Account"))
    posts(site)
    with Site() as other:
        build(other)(-1)
        with pytest.raises(TabwardenError, match="--set password="):
            replays.start(base_url=other.origin)
        assert other.requests == []
        replays.passes(base_url=other.origin, values={"City": "Turin", "password": "second-Secret-22"})
        assert [(sent.path, sent.body) for sent in other.writes] == [
            ("/shipping/save", b"city=Turin"),
            ("/login", b"second-Secret-22"),
        ]
    assert site.requests == []
    assert not any("-Secret-" in event.model_dump_json() for event in bridge.events())


@pytest.mark.safety
def test_a_given_secret_in_an_expression_is_masked_in_the_recording(bridge, replays, site):
    expression = "fetch('/key', {method: 'POST', body: '{{secret:KEY}}'}).then((answer) => answer.ok)"
    steps = [
        {"type": "navigate", "url": serve(site, "/", "<input aria-label=Key>")},
        # It comes first, since typing the secret would have it masked from then on anyway.
        {"type": "waitForExpression", "expression": expression},
        {"type": "change", "selectors": ["input"], "value": "{{secret:KEY}}"},
    ]
    serve(site, "/key", "")
    flow = parse_recorder_file(json.dumps({"title": "Key", "steps": steps}), "key.json")
    replays.passes(flow=flow, values={"KEY": "third-Secret-33"})
    assert [sent.body for sent in site.writes] == [b"third-Secret-33"]
    recorded = "\n".join(event.model_dump_json() for event in bridge.events())
    assert "third-Secret-33" not in recorded
    assert expression.replace("{{secret:KEY}}", MASK) in recorded
