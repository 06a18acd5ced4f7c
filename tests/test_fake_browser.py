"""The same scenarios in the fake browser and in Chromium, so that the fake tells no lies."""

import pytest

from tabwarden.protocol.commands import Perform
from tests.support.fake_dom import Unsupported
from tests.support.site import Response
from tests.support.waiting import eventually

FORM = """<title>Till</title><h1>Pay</h1>
<form method=post action=/pay><input type=hidden name=account value=7>
<label>Amount <input name=amount value=84></label><input name=pin type=password aria-label=PIN
value=hunter22><button>Pay</button></form><table><tr><td>Ada<td><a href=/ada>Open</a></table>"""


class Contract:
    SAVE: str
    ASK: str

    def test_a_page_is_described(self, visit, agent):
        assert visit(FORM).title == "Till"
        assert [(hit.role, hit.name, hit.value, hit.row) for hit in agent.find(interactive=True).hits] == [
            ("textbox", "Amount", "84", None),
            ("textbox", "PIN", "••••", None),
            ("button", "Pay", None, None),
            ("link", "Open", None, "Ada · Open"),
        ]

    def test_a_form_is_filled_in_and_sent(self, visit, agent, operator, site):
        site.route("/pay", Response(status=303, headers={"Location": "/thanks"}))
        site.page("<h1>Thanks</h1>", "/thanks")
        visit(FORM)
        assert agent.act("type", "[name=amount]", text="90").value == "90"
        operator.set_mode("writes")
        ticket = agent.ask("act", action="key", ref="[name=amount]", key="Enter")
        card = operator.card()
        assert card["callClass"] == "commit"
        operator.approve(card["id"])
        reply = agent.wait(ticket)
        assert (reply.effect, reply.navigation.to) == ("confirmed", f"{site.origin}/thanks")
        assert [write.form for write in site.writes] == [{"account": "7", "amount": "90", "pin": "hunter22"}]

    @pytest.mark.parametrize(("decision", "status"), [("approve", "done"), ("deny", "denied")])
    def test_a_write_is_held(self, visit, agent, operator, site, decision, status):
        visit(f'<button onclick="{self.SAVE}">Save</button>')
        operator.set_mode("writes")
        ticket = agent.ask("act", action="click", ref="button")
        card = operator.card()
        assert (card["kind"], site.writes) == ("write", [])
        getattr(operator, decision)(card["id"])
        assert agent.wait(ticket).status == status
        assert [write.body for write in site.writes] == [b"note=hello"] * (decision == "approve")

    def test_a_write_is_blocked(self, visit, bridge, operator, site):
        visit("Nothing to see")
        operator.set_mode("read-only")
        before = len(bridge.state().steps)
        site.start(self.SAVE)
        [step] = eventually(lambda: [s for s in [*bridge.state().steps.values()][before:] if s.result])
        assert (step.tool, step.result.reply.status, site.writes) == ("write", "denied", [])

    def test_a_dialog_stops_its_page_until_it_is_answered(self, visit, agent, operator, site):
        visit(f'<button onclick="{self.ASK}">Rename</button>')
        dialog = agent.act("click", "button").dialog
        assert (dialog.type, dialog.message, dialog.default) == ("prompt", "Name?", "x")
        assert agent.call("read").reason == "dialog_open"
        operator.approve(operator.card()["id"], value="Ada")
        [change] = agent.wait(dialog.ticket).diff.content
        assert (change.kind, change.before, change.after) == ("changed", "Rename", "Ada")

    def test_a_popup_becomes_the_agents(self, visit, agent, site):
        site.page("<h1>Popup</h1>", "/popup")
        visit("<a href=/popup target=_blank>Open</a>")
        [popup] = agent.act("click", "a").tabs
        assert agent.call("read", tabId=popup["tabId"]).value.strip() == "# Popup"


class TestChromium(Contract):
    SAVE = "fetch('/save', {method: 'POST', body: 'note=hello'})"
    ASK = "this.textContent = prompt('Name?', 'x')"


@pytest.mark.usefixtures("fake")
class TestFake(Contract):
    SAVE = "post('/save', 'note=hello')"
    ASK = "this.text = prompt('Name?', 'x')"

    def test_an_answer_can_be_kept_back(self, fake, visit, agent, site):
        visit(f'<button onclick="{self.SAVE}">Save</button>')
        delay = fake.delay(Perform)
        ticket = agent.ask("act", action="click", ref="button")
        delay.wait()
        assert (len(site.writes), agent.call("wait", ticket=ticket, wait=0).status) == (1, "pending")
        delay.release()
        assert agent.wait(ticket).status == "done"

    def test_the_link_can_drop_and_come_back(self, fake, visit, agent, operator, site):
        visit(f'<button onclick="{self.SAVE}">Save</button>')
        operator.set_mode("writes")
        ticket = agent.ask("act", action="click", ref="button")
        eventually(lambda: "operator" in agent.call("wait", ticket=ticket, wait=0).text)
        fake.drop_link()
        fake.connect()
        assert agent.wait(ticket).status == "refused"
        assert (agent.find("save").matched, operator.approvals(), site.writes) == (1, [], [])

    def test_what_it_cannot_do_fails_the_test(self, fake, visit, agent):
        visit("Nothing to see")
        assert agent.call("debug", op="screenshot").status != "done"
        assert [type(error) for error in fake.errors] == [Unsupported]
        fake.errors.clear()
