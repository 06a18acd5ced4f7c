"""How a refusal names its cause and its fix."""

import pytest

from tests.browser.test_faults import can_limit_files, full_disk
from tests.safety.test_access import turned_away
from tests.support.bridge import RunningBridge
from tests.support.fake_browser import FakeBrowser


@pytest.fixture(scope="module")
def apart(tmp_path_factory):
    """An agent on a page, and its bridge, whose process has a keyring and limits of its own."""
    no_keyring = {"PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring"}
    home = tmp_path_factory.mktemp("home")
    (home / "policy.toml").write_text('[secret.UNSET]\nsites = ["127.0.0.1"]')
    with (
        RunningBridge(home, "--mode", "auto", **no_keyring) as bridge,
        FakeBrowser(bridge) as browser,
        bridge.agent() as agent,
    ):
        agent.browse(browser.site.page("<input><button>Save</button>"))
        yield bridge, agent, browser.site


def test_a_secret_that_is_not_bound_or_not_set(apart):
    _, agent, _ = apart
    assert "policy.toml" in agent.act("type", "input", text="{{secret:OTHER}}").text
    assert "tabwarden secret set UNSET" in agent.act("type", "input", text="{{secret:UNSET}}").text


@can_limit_files
def test_a_full_disk(apart):
    bridge, agent, site = apart
    with full_disk(bridge):
        replies = [
            agent.act("click", "button"),
            agent.call("act", steps=[{"action": "click", "ref": "button"}]),
            agent.call("evaluate", script="post('/save')"),
            agent.call("browse", url=f"{site.origin}/unsubscribe"),
        ]
    assert ["disk space" in reply.text for reply in replies] == [True] * 4


def test_an_extension_without_the_secret(local_bridge):
    assert "not paired" in turned_away(local_bridge).reason


@pytest.mark.usefixtures("fake")
@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"op": "cookies", "action": "eat"}, "list, get, clear"),
        ({"op": "logs", "func": "1"}, "logs takes no `func`"),
        ({"op": "evaluate"}, "needs a script"),
        ({"op": "clipboard", "action": "copy"}, "`text`"),
    ],
)
def test_arguments_must_fit_their_op(agent, arguments, advice):
    reply = agent.call("debug", arguments)
    assert reply.reason == "invalid" and advice in reply.text
