"""Replays in the fake browser, judged by what the server was sent."""

from xml.etree import ElementTree

import pytest

from tabwarden.errors import TabwardenError
from tabwarden.exports import recorder
from tabwarden.flows.loader import load_flow
from tests.safety.test_replay import orders, record_refund
from tests.support.bridge import run_cli
from tests.support.replays import posts, serve
from tests.support.site import Response

pytestmark = pytest.mark.usefixtures("fake")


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
        ping = "post('/ping')" if pings else ""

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


def test_a_stored_secret_that_a_dialog_also_needs_must_be_given(replays, site, set_policy, monkeypatch):
    script = "post('/' + prompt('Key?'), then=lambda: this.after('Sent'))"
    monkeypatch.setenv("TABWARDEN_SECRET_KEY", "stored-Secret-11")
    set_policy(f'[secret.KEY]\nsites = ["{site.origin}"]')
    with replays.recording() as agent:
        agent.browse(serve(site, "/", f'<input aria-label=Key><button onclick="{script}">Send</button>'))
        agent.act("type", selector="input", text="{{secret:KEY}}")
        agent.act("click", selector="button")
        agent.act("dialog", text="recorded")
    answer = replays.flow.steps[-1]
    answer.do.text, answer.variable = "{{secret:KEY}}", None
    site.requests.clear()

    with pytest.raises(TabwardenError, match=f"--set KEY=… +for step {answer.number},") as refusal:
        replays.passes()
    assert "tabwarden secret set" not in str(refusal.value)
    assert site.requests == []

    replays.passes(values={"KEY": "given-Secret-22"})
    assert posts(site) == ["/given-Secret-22"]

    del replays.flow.steps[2:]
    replays.passes()
