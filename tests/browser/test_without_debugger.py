"""Chrome withdraws the debugger from a tab in which another extension has a frame. This one stays."""

import pytest

from tests.support.bridge import RunningBridge
from tests.support.password_manager import ADD_PANEL, password_manager_flags
from tests.support.waiting import eventually

PAGE = """<form method=post action=/save><input id=q name=q value=old aria-label=Query><input id=next><button>Send</button></form>
<button id=b onclick='trusted = event.isTrusted; this.append("!")'>Go</button><p style='height:3000px'></p>"""


@pytest.fixture(scope="module")
def shared_bridge(tmp_path_factory):
    flags = ("--launch", "--headless", "--mode", "auto")
    flags += password_manager_flags(tmp_path_factory.mktemp("other-extension"))
    with RunningBridge(tmp_path_factory.mktemp("home"), *flags) as bridge:
        yield bridge


@pytest.fixture(autouse=True)
def intruded(agent, site, visit):
    eventually(lambda: visit(PAGE) and site.evaluate(ADD_PANEL))
    eventually(lambda: "DOM events only" in agent.call("preflight").text)


def falls_back(reply):
    assert reply.effect == "confirmed" and "DOM events" in reply.text, reply.text


def test_click_type_scroll_and_key_fall_back_and_say_so(agent, site):
    falls_back(agent.act("click", "#b"))
    assert site.evaluate("trusted") is False
    falls_back(agent.act("type", "#q", text="news"))
    falls_back(agent.act("key", "#q", key="Backspace"))
    falls_back(agent.act("scroll", amount=3))
    assert site.evaluate("scrollY") == 300
    assert agent.act("key", "#q", key="Enter").effect == "confirmed"
    assert [write.form for write in site.writes] == [{"q": "new"}]


def test_tab_and_select_all_do_what_the_keys_would(agent, site):
    agent.act("key", "#q", key="ctrl+a")
    agent.act("key", key="Delete")
    agent.act("key", key="Tab")
    assert site.evaluate("[q.value, document.activeElement.id]") == ["", "next"]


def test_what_needs_the_debugger_is_refused_and_reading_goes_on(agent, site):
    refusals = [
        agent.act("click", "#b", how="trusted"),
        agent.call("screenshot"),
        agent.call("evaluate", script="b.click()"),
        agent.call("ax"),
    ]
    assert [(reply.reason, "debugger" in reply.text) for reply in refusals] == [("unavailable", True)] * 4
    assert site.evaluate("b.textContent") == "Go"
    assert agent.ref("Go")


def test_a_menu_that_appears_as_a_field_takes_the_focus_does_not_stop_typing(agent, site):
    agent.browse(
        site.page(f"{PAGE}<script>q.onfocus = () => dispatchEvent(new Event('add-panel'))</script>"),
        newTab=True,
    )
    agent.act("click", "#q")
    falls_back(agent.act("type", "#q", text="ada"))
    assert site.evaluate("q.value") == "ada"


def test_trusted_input_returns_once_the_frame_has_gone(agent, site):
    site.evaluate("document.querySelector('object').remove()")
    assert agent.act("click", "#b", how="trusted").effect == "confirmed"
    assert site.evaluate("trusted") is True


@pytest.mark.safety
def test_a_write_that_waits_as_the_frame_appears_is_not_sent(agent, operator, site):
    agent.browse(site.page("<button onclick=\"fetch('/save', {method: 'POST'})\">Save</button>"), newTab=True)
    operator.set_mode("writes")
    ticket = agent.call("act", action="click", ref="button", wait=0).ticket
    operator.card()
    site.start("dispatchEvent(new Event('add-panel'))")
    assert (agent.wait(ticket).status, operator.approvals(), site.writes) == ("refused", [], [])


def test_a_question_that_a_hidden_tab_cannot_show_gets_no_answer(agent, site):
    site.evaluate("""b.insertAdjacentHTML('afterend', `<a id=ask href=/next onclick="return answer = confirm('Sure?')">Ask</a>
      <button id=draw onclick="requestAnimationFrame(() => this.append('n'))">Draw</button>`)""")
    reply = agent.act("click", "#ask")
    assert (reply.status, "Sure?" in reply.text) == ("failed", True)
    assert site.evaluate("[typeof answer, location.pathname != '/next']") == ["undefined", True]
    assert agent.act("click", "#draw").effect == "unverifiable"
