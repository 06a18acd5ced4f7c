import json

import pytest

from tests.support.bridge import RunningBridge, run_cli


def checks(result):
    return [line.split()[:2] for line in result.stdout.splitlines()]


@pytest.mark.usefixtures("fake")
def test_calls_from_a_shell_are_one_lasting_agent(bridge, site):
    url = site.page("<form method=post action=/pay><button>Pay</button></form>")
    page = run_cli(bridge.home, "call", "browse", json.dumps({"url": url}))
    assert page.returncode == 0
    assert 'button "Pay"' in page.stdout

    [hit] = json.loads(run_cli(bridge.home, "call", "find", '{"role": "button"}', "--json").stdout)["hits"]
    click = json.dumps({"action": "click", "ref": hit["ref"]})
    assert [run_cli(bridge.home, "call", "act", click).returncode for _ in range(2)] == [0, 1]
    assert [request.path for request in site.writes] == ["/pay"]


@pytest.mark.usefixtures("fake")
def test_an_unknown_tool_gets_a_suggestion(bridge):
    result = run_cli(bridge.home, "call", "brows")
    assert result.returncode == 2
    assert "Did you mean browse?" in result.stderr


@pytest.mark.usefixtures("fake")
def test_doctor_walks_to_the_page(bridge, site, visit):
    with bridge.agent() as shell:
        assert shell.call("tabs", action="close", tabId=shell.browse(site.page("")).tab_id).status == "done"
    before = run_cli(bridge.home, "doctor")
    assert (before.returncode, checks(before)[-1]) == (0, ["ok", "tab"])
    visit("<h1>Well</h1>")
    after = run_cli(bridge.home, "doctor")
    assert after.returncode == 0
    assert checks(after) == [["ok", link] for link in ("browser", "bridge", "extension", "tab", "page")]


def test_doctor_stops_at_the_first_broken_link(home):
    def assert_broken(link, fix, *flags):
        result = run_cli(home, "doctor", *flags)
        assert (result.returncode, checks(result)[-1], result.stderr) == (1, ["BROKEN", link], "")
        assert fix in result.stdout

    assert_broken("browser", "--browser", "--browser", "no-such-browser")
    assert_broken("bridge", "`tabwarden serve`")
    with RunningBridge(home):
        assert_broken("extension", "`tabwarden setup`")
