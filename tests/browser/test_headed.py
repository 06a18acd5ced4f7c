"""In a browser with a real window, and no other debugger attached, where background tabs do not paint."""

import subprocess

import pytest

from tests.support import needs
from tests.support.bridge import RunningBridge
from tests.support.waiting import eventually

CONFIRM = "<button onclick=\"this.onclick = null; window.answer = confirm('Delete it?')\">Delete</button>"


@pytest.fixture(scope="module")
def shared_bridge(tmp_path_factory, display):
    with RunningBridge(
        tmp_path_factory.mktemp("home"), "--launch", "--mode", "auto", DISPLAY=display
    ) as bridge:
        yield bridge


def is_in_background(agent):
    return not any(tab["active"] for tab in agent.call("tabs").tabs)


def test_input_lands_in_a_tab_that_was_never_shown(visit, agent, site):
    visit(
        "<button onclick='this.textContent = ++n'>0</button><input id=f><p style='height: 3000px'><script>n = 0</script>"
    )
    assert "Headless" not in site.evaluate("navigator.userAgent")
    assert [agent.act("click", "button").effect for _ in range(5)] == ["confirmed"] * 5
    agent.act("type", "#f", text="hello")
    agent.act("key", key="Backspace")
    agent.act("scroll", amount=3)
    assert site.evaluate("[n, f.value, scrollY]") == [5, "hell", 300]
    assert is_in_background(agent)


@pytest.mark.parametrize("accept", [True, False])
def test_a_confirm_in_a_background_tab(visit, agent, operator, site, accept):
    visit(CONFIRM)
    assert is_in_background(agent)
    dialog = agent.act("click", "button").dialog
    (operator.approve if accept else operator.deny)(operator.card()["id"])
    agent.wait(dialog.ticket)
    assert site.evaluate("answer") is accept


def test_the_person_answers_the_native_box(visit, agent, operator, site, display):
    tab_id = visit(CONFIRM).tab_id
    agent.call("tabs", action="switch", tabId=tab_id)
    dialog = agent.act("click", "button").dialog
    operator.card()

    def press_enter():
        subprocess.run(
            [needs.program("xdotool"), "mousemove", "500", "500", "key", "Return"],
            env={"DISPLAY": display},
            check=True,
        )
        return not operator.approvals()

    eventually(press_enter)
    assert "the person at the browser accepted" in agent.wait(dialog.ticket).text
    assert site.evaluate("answer") is True


def test_the_person_closes_the_debugging_bar(visit, agent, site, display):
    tab_id = visit("<button onclick='trusted = event.isTrusted; this.append(`!`)'>Go</button>").tab_id
    agent.call("tabs", action="switch", tabId=tab_id)

    def close_bar():
        # Its cross is at the right, below the toolbar. Once the bar has gone, only empty page is there.
        x, y = site.evaluate("[screenX + outerWidth - 32, screenY + 113]")
        click = [needs.program("xdotool"), "mousemove", str(x), str(y), "click", "1"]
        subprocess.run(click, env={"DISPLAY": display}, check=True)
        return "DOM events only" in agent.call("preflight").text

    eventually(close_bar)
    reply = agent.act("click", agent.ref("Go"))
    assert reply.effect == "confirmed" and "DOM events" in reply.text and "debugging bar" in reply.text
    assert site.evaluate("trusted") is False
    assert "debugging bar" in agent.act("click", "button", how="trusted").text
