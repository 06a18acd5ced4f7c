"""Replays in a real Chromium, judged by what the server was sent."""

import secrets
from xml.etree import ElementTree

import pytest

from tabwarden.errors import TabwardenError
from tabwarden.exports import recorder
from tabwarden.flows.loader import load_flow
from tests.support.bridge import run_cli
from tests.support.replays import Replays
from tests.support.site import Response, Site
from tests.support.waiting import eventually


@pytest.fixture
def replays(bridge):
    replays = Replays(bridge)
    yield replays
    replays.stop()


def serve(site, path, html, **options):
    return site.route(path, Response(f"<!doctype html><meta charset=utf-8><body>{html}", **options))


def posts(site):
    """Since it was last asked."""
    sent = [request.path for request in site.writes]
    site.requests.clear()
    return sent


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


def test_r2_r3_the_same_row_is_found_and_no_other(replays, site):
    record_refund(replays, site)
    orders(site, "Order 3", "Order 4", "Order 1", "Order 2")
    replays.passes()
    assert posts(site) == ["/refund/2"]

    for rows, problem in ((["Order 1"], "not found"), (["Order 2", "Order 2"], "ambiguous")):
        orders(site, *rows)
        lost = replays.diverges().divergence
        assert problem in lost.problem
        assert lost.expected == ['button "Refund" in row "Order 2"']
        assert [hit.row for hit in lost.candidates] == rows
        assert posts(site) == []

    for says, found in (("Refund failed", "Refund failed"), ("Queued", "Queued"), ("", "no change")):
        orders(site, "Order 2", says=says)
        differing = replays.diverges().divergence
        assert "Refunded at" in differing.expected[0]
        assert found in differing.found[0]
        assert posts(site) == ["/refund/2"]


def test_r3_the_command_exits_1_with_expected_beside_found(bridge, replays, site, tmp_path):
    record_refund(replays, site)
    flow, report = tmp_path / "refund.json", tmp_path / "junit.xml"
    flow.write_text(recorder.export(replays.flow), encoding="utf-8")
    orders(site, "Order 1", "Order 2", says="Error: no funds")
    run = run_cli(bridge.home, "replay", flow, "--junit", report)
    assert run.returncode == 1, run.stdout + run.stderr
    assert "expected: " in run.stdout
    failure = ElementTree.parse(report).find("*/testcase/failure").text
    for text in (run.stdout, failure):
        assert text.index("Refunded at") < text.rindex("Error: no funds")


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        (Response("<h1>Thanks</h1><p>Order 80455 is on its way</p>"), None),
        (Response("<h1>Thanks</h1><p>We will call you back</p>"), "does not say"),
        (Response("<h1>Thanks</h1><p>Order 80455 is on its way</p>", 500), "HTTP 500"),
        (Response(status=303, headers={"Location": "/login"}), "another address"),
    ],
)
def test_the_page_that_a_form_leads_to_is_checked(replays, site, answer, problem):
    serve(site, "/login", "<h1>Thanks</h1>")
    site.route("/buy", Response("<h1>Thanks</h1><p>Order 17302 is on its way</p>"))
    with replays.recording() as agent:
        agent.browse(serve(site, "/", "<form method=post action=/buy><button>Buy</button></form>"))
        agent.act("click", selector="button")
    site.route("/buy", answer)
    if problem:
        assert problem in replays.diverges().divergence.problem
    else:
        replays.passes()


def test_an_effect_that_shows_only_as_a_row_or_a_request_is_checked(replays, site):
    def build(*, deletes=True, pings=True):
        items = ["Apples", "Pears"]
        form = "<li>{0}<form method=post action=/delete><button name=item value={0}>Delete</button></form>"
        ping = "fetch('/ping', {method: 'POST'})" if pings else ""

        def delete(request):
            if deletes:
                items.remove(request.form["item"])
            return Response(status=303, headers={"Location": "/"})

        site.route("/delete", delete)
        return site.route(
            "/",
            lambda _: Response(
                f'<ul>{"".join(map(form.format, items))}</ul><button id=ping onclick="{ping}">Ping</button>'
            ),
        )

    with replays.recording() as agent:
        agent.browse(build())
        agent.act("click", selector="[value=Pears]")
        assert agent.act("click", selector="#ping").effect == "unverifiable"
    build(deletes=False)
    assert replays.diverges().divergence.problem == '"Pears" is still there.'
    build(pings=False)
    assert replays.diverges().divergence.expected == ["sends a request"]


def test_only_what_ran_is_repeated_and_as_the_operator_edited_it(bridge, operator, replays, site):
    buttons = "".join(
        f"<button id={name} onclick=\"fetch('/{name}?' + field.value, {{method: 'POST'}}); this.after('sent')\">{name}</button>"
        for name in ("denied", "held", "approved", "operator", "alias")
    )
    with replays.recording() as agent:
        tab = agent.browse(serve(site, "/", f"<input id=field aria-label=Note>{buttons}")).tab_id
        assert agent.act("click", selector="#absent").status == "refused"
        operator.set_mode("ask")
        ticket = agent.ask("act", action="type", selector="#field", text="original")
        operator.approve(operator.card()["id"], arguments={"text": "edited"})
        agent.wait(ticket)
        for mode, name, decide in (
            ("ask", "denied", operator.deny),
            ("writes", "held", operator.deny),
            ("ask", "approved", operator.approve),
        ):
            operator.set_mode(mode)
            ticket = agent.ask("act", action="click", selector=f"#{name}")
            decide(operator.card()["id"])
            agent.wait(ticket)
        bridge.as_operator("act", action="click", selector="#operator", tabId=tab)
        operator.set_mode("auto")
        agent.call("click", selector="#alias")
    sent = posts(site)
    assert sent == ["/approved?edited", "/operator?edited", "/alias?edited"]
    assert len(replays.flow.left_out) == 3
    replays.passes()
    assert posts(site) == sent


def test_each_step_meets_the_gate(operator, replays, site, set_policy):
    record_refund(replays, site)
    operator.set_mode("ask")
    replays.start(steered=False)
    card = operator.card()
    assert (card["agent"], card["verb"]) == ("replay", "click")
    operator.deny(card["id"])
    assert replays.at_rest().state == "failed"

    set_policy('[[rule]]\nname = "Refund"\ndecision = "deny"')
    assert replays.diverges(mode="auto").divergence.problem.startswith("denied")
    assert posts(site) == []
    replays.start()
    replays.command("stop")
    assert replays.at_rest().state == "stopped"


def test_the_operator_steps_retargets_and_skips(bridge, replays, site):
    record_refund(replays, site)
    replays.flow.steps.append(replays.flow.steps[-1])
    orders(site, "Order 1", "Order 7")
    replays.start(held=True, timeout=300)
    assert (replays.at_rest().state, site.requests) == ("held", [])
    replays.command("step")
    assert (replays.at_rest().state, replays.at_rest().position) == ("held", 1)
    replays.command("run")
    stuck = replays.at_rest()
    assert stuck.state == "stuck"
    with pytest.raises(TabwardenError, match="no element"):
        replays.command("retarget", "e0")
    replays.command("retarget", stuck.steps[1].divergence.candidates[1].ref)
    again = replays.at_rest()
    assert (again.state, again.position, posts(site)) == ("stuck", 2, ["/refund/7"])
    assert "Refunded" in again.steps[1].recorded.content[0].after
    assert "Refunded" in again.steps[1].live.content[0].after
    replays.command("skip")
    assert [report.outcome for report in replays.at_rest().steps] == ["passed", "passed", "skipped"]


def test_a_recorded_answer_goes_only_to_the_same_dialog(operator, replays, site):
    def page(question):
        script = f"if (confirm('{question}')) fetch('/' + prompt('Why?'), {{method: 'POST'}}).then(() => this.after('Gone'))"
        return serve(site, "/", f'<button onclick="{script}">Delete</button>')

    with replays.recording() as agent:
        agent.browse(page("Delete 3 files?"))
        agent.act("click", selector="button")
        agent.act("dialog")
        agent.act("dialog", text="old")
    assert posts(site) == ["/old"]
    replays.passes(values={"why": "stale"})
    assert posts(site) == ["/stale"]

    operator.set_mode("writes")
    replays.start()
    offered = eventually(
        lambda: [card for card in operator.approvals() if "proposes: accept" in card["summary"]]
    )
    operator.deny(offered[0]["id"])
    assert "another answer" in replays.at_rest().steps[2].divergence.problem
    replays.command("stop")

    page("Delete 300 files?")
    other = replays.diverges(mode="auto")
    assert "300 files" in other.divergence.found[0]
    assert operator.card()["kind"] == "dialog"
    assert posts(site) == []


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


def test_a_record_that_the_flow_made_is_followed_under_its_new_id(replays, site):
    def build(number):
        site.route("/new", Response(status=303, headers={"Location": f"/tickets/{number}"}))
        serve(site, f"/tickets/{number}", f"<h1>Ticket {number}</h1>")
        serve(
            site,
            f"/tickets/{number}/edit",
            f"<form method=post action=/tickets/{number}/close><button>Close</button></form>",
        )

    build(7)
    with replays.recording() as agent:
        agent.browse(serve(site, "/", "<form method=post action=/new><button>New</button></form>"))
        agent.act("click", selector="button")
        agent.browse(f"{site.origin}/tickets/7/edit")
        agent.act("click", selector="button")
    posts(site)
    build(8)
    assert "/tickets/8/edit" in replays.passes().steps[2].summary
    assert posts(site) == ["/new", "/tickets/8/close"]


def test_a_range_starts_on_the_page_that_its_first_step_found(bridge, replays, site):
    record_refund(replays, site)
    click = replays.flow.steps[-1].number
    replays.passes(flow=load_flow(bridge.session, [click]))
    assert posts(site) == ["/refund/2"]
