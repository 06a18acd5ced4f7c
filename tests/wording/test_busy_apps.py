"""What an agent is told of an app that is slow to answer, or that keeps saving by itself."""

import pytest

from tabwarden.protocol.commands import ReadEditors, ReleaseWrite, Sync
from tests.support.fake_page import Fault
from tests.support.waiting import eventually


@pytest.fixture
def break_answers(fake, monkeypatch):
    """The browser answers commands of one class with a fault, when `when` holds for their number."""

    def break_answers(kind, code, when):
        carry_out, earlier = fake._carry_out, len(fake.sent(kind))

        def answer(command):
            if isinstance(command, kind) and when(len(fake.sent(kind)) - earlier):
                raise Fault(code, "The page is busy.")
            return carry_out(command)

        monkeypatch.setattr(fake, "_carry_out", answer)

    return break_answers


@pytest.mark.parametrize("busy", [{1, 2}, {2, 3}], ids=["at first", "later"])
def test_a_wait_outlasts_a_page_that_is_busy(fake, visit, agent, site, break_answers, busy):
    visit("<p id=note>Starting</p>")
    earlier = len(fake.sent(Sync))
    break_answers(Sync, "unresponsive", busy.__contains__)
    reply = agent.call("wait", text="Ready", timeout=60_000, wait=0)
    eventually(lambda: len(fake.sent(Sync)) > earlier + max(busy))
    site.evaluate("note.after('Ready')")
    assert agent.wait(reply.ticket).status == "done"


def test_a_wait_on_a_stuck_page_ends_at_its_timeout(fake, visit, agent, break_answers):
    visit("<p>Starting</p>")
    break_answers(Sync, "unresponsive", lambda _: True)
    assert agent.call("wait", text="Ready", timeout=50).reason == "unresponsive"


@pytest.fixture
def saves(bridge, fake, visit, agent, operator, site):
    """Has the page send a write between two calls, on which the operator decides."""
    visit("<button onclick=\"this.after('Open')\">Go</button>")
    operator.set_mode("writes")
    agent.act("click", "button")

    def saves(path, decide):
        earlier = len(bridge.write_outcomes())
        site.start(f"post({path!r}, 'width={earlier}')")
        decide(operator.card()["id"])
        eventually(lambda: bridge.write_outcomes()[earlier:])

    return saves


def test_routine_saves_do_not_push_a_denial_out_of_the_next_reply(agent, operator, saves):
    saves("/document", operator.deny)
    for _ in range(4):
        saves("/layout", operator.approve)
    first, *_, cut = agent.find("Go").text.splitlines()[:4]
    assert first.startswith("denied") and "/document" in first
    assert cut == "(Other writes and dialogs: 2 went through, 0 did not.)"


def test_a_write_in_doubt_is_named_in_the_reply_of_a_later_call(agent, operator, saves, break_answers):
    break_answers(ReleaseWrite, "error", lambda number: number == 1)
    saves("/layout", operator.approve)
    first = agent.find("Go").text.splitlines()[0]
    assert first.startswith("unknown: The page's POST") and "/layout" in first


def test_an_editor_that_leaves_as_it_is_read_does_not_end_the_reading(fake, visit, agent, monkeypatch):
    visit("<p>Idle</p><div id=cell role=textbox>x = 1</div>")
    carry_out = fake._carry_out

    def answer(command):
        if not isinstance(command, ReadEditors):
            return carry_out(command)
        fake._page(command.tab_id).run("cell.remove()")
        raise Fault("stale", "The element has left the page.")

    monkeypatch.setattr(fake, "_carry_out", answer)
    assert agent.call("wait", text="Idle").status == "done"
    assert len(fake.sent(ReadEditors)) == 1
