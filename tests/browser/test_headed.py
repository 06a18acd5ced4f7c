"""In a browser with a real window, and no other debugger attached, where background tabs do not paint."""

import subprocess

import pytest

from tests.support import needs
from tests.support.bridge import RunningBridge
from tests.support.waiting import eventually
from tests.support.xvfb import virtual_display

CONFIRM = "<button onclick=\"this.onclick = null; window.answer = confirm('Delete it?')\">Delete</button>"


@pytest.fixture(scope="module")
def display():
    with virtual_display() as display:
        yield display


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
