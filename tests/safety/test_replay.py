"""A replay repeats only what ran, on the same target, and through the gate."""

import secrets
from datetime import UTC, datetime
from uuid import uuid4

from tests.support.replays import posts, serve
from tests.support.waiting import eventually


def orders(site, *rows, says="Refunded"):
    """Ids and classes are drawn anew each time, and the answer has a token and the time in it."""
    cells = "".join(
        f"""<tr class=r{secrets.token_hex(3)}><td>{row}<td>
        <button id=b{secrets.token_hex(3)} onclick="post('/refund/{row[-1]}', then=say)">Refund</button>"""
        for row in rows
    )
    said = says and f"{says} at {datetime.now(UTC).isoformat(timespec='milliseconds')[:-6]}Z, ref {uuid4()}"
    script = f"def say(): out.text = {said!r}"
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


def test_only_what_ran_is_repeated_and_as_the_operator_edited_it(bridge, operator, replays, site):
    buttons = "".join(
        f"<button id={name} onclick=\"post('/{name}?' + field.value); this.after('sent')\">{name}</button>"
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


def test_each_step_meets_the_gate(bridge, operator, replays, site, set_policy):
    record_refund(replays, site)
    operator.set_mode("ask")
    # A replay that would ask does not start until an operator has shown up.
    assert operator.approvals() == []
    replays.start(steered=False)
    card = operator.card()
    assert (card["agent"], card["verb"]) == ("replay", "click")
    operator.deny(card["id"])
    assert replays.at_rest().state == "failed"

    set_policy('[[rule]]\nname = "Refund"\ndecision = "deny"')
    assert not replays.diverges(mode="auto").divergence.dispatched
    assert list(bridge.state().steps.values())[-1].result.reply.status == "denied"
    assert posts(site) == []
    replays.start()
    replays.command("stop")
    assert replays.at_rest().state == "stopped"


def asking(site, question):
    script = f"if confirm('{question}'): post('/' + prompt('Why?'), then=lambda: this.after('Gone'))"
    return serve(site, "/", f'<button onclick="{script}">Delete</button>')


def record_answers(replays, site):
    with replays.recording() as agent:
        agent.browse(asking(site, "Delete 3 files?"))
        agent.act("click", selector="button")
        agent.act("dialog")
        agent.act("dialog", text="old")
    assert posts(site) == ["/old"]


def proposal(bridge):
    """The card that takes the place of the dialog's first, to show the replay's answer."""
    [card] = eventually(
        lambda: [c for c in bridge.operator.approvals() if c["kind"] == "dialog" and c["facts"]]
    )
    return card


def test_a_recorded_answer_goes_only_to_the_same_dialog(bridge, operator, replays, site):
    record_answers(replays, site)
    replays.passes(values={"why": "stale"})
    assert posts(site) == ["/stale"]

    operator.set_mode("writes")
    replays.start()
    operator.deny(proposal(bridge)["id"])
    assert replays.at_rest().steps[2].outcome == "diverged"
    replays.command("stop")

    asking(site, "Delete 300 files?")
    other = replays.diverges(mode="auto")
    assert "300 files" in other.divergence.found[0]
    assert operator.card()["kind"] == "dialog"
    assert posts(site) == []
