"""A person's own browser: the copy of the extension that `setup` writes, loaded by hand."""

import json
import os
import shlex
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import tabwarden
from tabwarden.browser.pairing import EXTENSION_ID, EXTENSION_ORIGIN, why_mismatched
from tabwarden.home import bundled
from tests.support import needs
from tests.support.bridge import RunningBridge, run_cli
from tests.support.devtools import DevTools
from tests.support.processes import assert_all_end, family_of
from tests.support.site import Response
from tests.support.waiting import eventually

QUIET = ["--headless", "--no-first-run", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def own_browser(home, profile, *flags):
    """A plain subprocess, of which the bridge knows nothing."""
    command = [needs.unbranded_browser(), *QUIET, *flags]
    command += [f"--user-data-dir={profile}", f"--load-extension={home / 'extension'}"]
    command += ["--no-sandbox"] * (os.geteuid() == 0)
    with subprocess.Popen([*command, "about:blank"], stderr=subprocess.DEVNULL) as browser:
        try:
            yield
        finally:
            family = family_of(browser.pid)
            browser.terminate()
            assert_all_end(family)


def await_link(bridge, state):
    eventually(lambda: (link := bridge.state().links.get(0)) and link.state == state, timeout=60)


@pytest.mark.usefixtures("chromium")
def test_the_copy_pairs_and_finds_the_next_bridge_by_itself(home, tmp_path, site):
    # Port 0 cannot be written into the copy, so a bridge that has come and gone lends its port.
    with RunningBridge(home) as first:
        port = first.url.rpartition(":")[2]
    assert str(home / "extension") in run_cli(home, "setup", "--port", port).stdout
    assert (home / "extension" / "pairing.json").stat().st_mode & 0o077 == 0
    with own_browser(home, tmp_path / "profile"):
        for flags in (["--port", port], ["--port", port], ["--port", "0"]):
            with RunningBridge(home, "--mode", "auto", *flags) as bridge, bridge.agent() as agent:
                await_link(bridge, "connected")
                assert agent.browse(site.page("<title>Paired</title>")).title == "Paired"


@pytest.mark.safety
@pytest.mark.usefixtures("chromium")
def test_each_write_arrives_as_the_user_of_the_profile_that_its_card_named(home, tmp_path, site):
    run_cli(home, "setup")
    site.route("/login", lambda request: Response(headers={"Set-Cookie": request.path.partition("?")[2]}))
    form = site.page(
        "<form method=post action=/save><input name=note value=hello><button>Save</button></form>"
    )
    users = {"work": "ada", "private": "grace"}
    with RunningBridge(home, "--mode", "ask") as bridge, bridge.agent() as agent, ExitStack() as browsers:
        for name, user in users.items():
            browsers.enter_context(own_browser(home, tmp_path / name, "--remote-debugging-port=0"))
            eventually(lambda name=name: (tmp_path / name / "DevToolsActivePort").exists(), 60)
            eventually(lambda name=name: len(bridge.state().links) > [*users].index(name), 60)
            with DevTools(tmp_path / name) as devtools:
                devtools.send("Target.createTarget", url=f"{site.origin}/login?user={user}")
                popup = devtools.send("Target.createTarget", url=f"{EXTENSION_ORIGIN}/popup/popup.html")
                session = devtools.send("Target.attachToTarget", **popup, flatten=True)["sessionId"]
                eventually(partial(devtools.evaluate, session, "globalThis.profile?.placeholder"))
                devtools.evaluate(
                    session, f"profile.value = '{name}'; profile.dispatchEvent(new Event('change'))"
                )
            eventually(lambda name=name: name in [link.profile for link in bridge.state().links.values()])
        eventually(lambda: sum(request.path.startswith("/login") for request in site.requests) == 2)

        for name, user in reversed(users.items()):
            ticket = agent.ask("browse", url=form, profile="work")
            choice = {"decision": "approve", "profile": name}
            bridge.console.post(f"/api/approvals/{bridge.operator.card()['id']}", json=choice)
            assert agent.wait(ticket).status == "done"
            ticket, card = agent.ask("act", action="click", ref="button"), bridge.operator.card()
            bridge.operator.approve(card["id"])
            agent.wait(ticket)
            assert (card["profile"], site.writes[-1].headers["Cookie"]) == (name, f"user={user}")


@pytest.mark.usefixtures("chromium")
def test_the_popup_shows_the_link_and_its_button_cuts_it(home, tmp_path, site):
    run_cli(home, "setup")
    port_file = tmp_path / "profile" / "DevToolsActivePort"
    with (
        RunningBridge(home, "--mode", "auto") as bridge,
        bridge.agent() as agent,
        own_browser(home, port_file.parent, "--remote-debugging-port=0"),
        sync_playwright() as playwright,
    ):
        await_link(bridge, "connected")
        agent.browse(site.page("<form method=post><button>Pay</button></form>"))
        port = eventually(lambda: port_file.exists() and port_file.read_text().split())[0]
        popup = playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{port}").contexts[0].new_page()
        popup.goto(f"{EXTENSION_ORIGIN}/popup/popup.html")

        def shows(text):
            expect(popup.locator("body")).to_contain_text(text, timeout=20_000)

        def is_debugged(tab_id):
            ask = (
                "(tabId) => chrome.debugger.sendCommand({tabId}, 'Page.enable').then(() => true, () => false)"
            )
            return popup.evaluate(ask, tab_id)

        shows("holds 1 tab")
        tab_id = agent.find("pay").tab_id
        assert is_debugged(tab_id)

        popup.get_by_role("button", name="Stop").click()
        shows("Stopped")
        await_link(bridge, "stopped")
        eventually(lambda: not is_debugged(tab_id))
        refusal = agent.act("click", "button")
        assert (refusal.reason, site.writes) == ("no_browser", [])
        assert "pressed Stop" in refusal.text

        popup.get_by_role("button", name="Resume").click()
        shows("Connected")
        await_link(bridge, "connected")
        assert agent.browse(site.page("<title>Back</title>"), newTab=True).title == "Back"
        bridge.process.terminate()
        shows("Looking for the bridge")


@pytest.mark.usefixtures("chromium")
def test_an_extension_from_before_an_upgrade_is_explained_until_it_is_reloaded(home, tmp_path, site):
    run_cli(home, "setup")
    port_file = tmp_path / "profile" / "DevToolsActivePort"
    with RunningBridge(home, "--mode", "auto") as bridge, bridge.agent() as agent:
        manifest = home / "extension" / "manifest.json"
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": "0.0.9"}))
        with (
            own_browser(home, port_file.parent, "--remote-debugging-port=0"),
            sync_playwright() as playwright,
        ):
            eventually(lambda: "0.0.9" in agent.call("tabs").text, timeout=60)
            port = eventually(lambda: port_file.exists() and port_file.read_text().split())[0]
            page = playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{port}").contexts[0].new_page()
            page.goto(f"{EXTENSION_ORIGIN}/popup/popup.html")
            explanation = why_mismatched("0.0.9", None)
            assert "chrome://extensions" in explanation
            expect(page.locator("body")).to_contain_text(explanation, timeout=20_000)
            refusal, doctor = agent.call("browse", url=site.page("")), run_cli(home, "doctor")
            assert (refusal.reason, doctor.returncode) == ("no_browser", 1)
            assert explanation in refusal.text
            assert explanation in doctor.stdout

            run_cli(home, "setup", "--port", bridge.url.rpartition(":")[2])
            page.goto("chrome://extensions")
            page.evaluate("chrome.developerPrivate.updateProfileConfiguration({inDeveloperMode: true})")
            page.evaluate("(id) => chrome.developerPrivate.reload(id)", EXTENSION_ID)
            await_link(bridge, "connected")
            assert agent.browse(site.page("<title>New</title>")).title == "New"


@pytest.mark.usefixtures("chromium")
def test_a_launched_browser_does_not_keep_the_worker_from_before_an_upgrade(home, tmp_path):
    older = shutil.copytree(Path(tabwarden.__file__).parent, tmp_path / "older" / "tabwarden")
    (shutil.copytree(bundled("extension"), older / "extension") / "worker" / "gone.js").touch()
    builds = set()
    for variables in ({"PYTHONPATH": str(older.parent)}, {}):
        with RunningBridge(home, "--launch", "--headless", **variables) as bridge, bridge.agent() as agent:
            assert agent.call("preflight").status == "done"
        builds.add((home / "profile" / "tabwarden-build").read_text())
    assert len(builds) == 2


def test_another_build_of_the_same_version_is_a_mismatch_too(home):
    run_cli(home, "setup")
    own = json.loads((home / "extension" / "manifest.json").read_text())["version"]
    build = (home / "extension" / "worker" / "build.js").read_text().split('"')[1]
    assert why_mismatched(own, build) is None
    assert "another build" in why_mismatched(own, "0" * len(build))
    for version in (own, "65535.65535.65535.65535"):
        assert len(why_mismatched(version, None).encode()) <= 123


def test_the_copy_is_refreshed_and_loses_what_is_no_longer_shipped(home):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in (home / "extension").rglob("*")}

    run_cli(home, "setup")
    fresh = contents()
    (home / "extension" / "old" / "deep").mkdir(parents=True)
    for name in ("old/deep/gone.js", "worker/gone.js", "worker/main.js"):
        (home / "extension" / name).write_text("throw 1")
    (home / "extension" / "pairing.json").unlink()
    run_cli(home, "setup")
    assert contents() == fresh


def test_a_folder_of_that_name_with_other_files_is_left_alone(home):
    (home / "extension").mkdir(parents=True)
    (home / "extension" / "manifest.json").write_text('{"name": "My own"}')
    result = run_cli(home, "setup")
    assert (result.returncode, "holds other files" in result.stderr) == (2, True)
    assert [file.read_text() for file in (home / "extension").iterdir()] == ['{"name": "My own"}']


@pytest.mark.parametrize("client", [[], ["vscode"]], ids=["any client", "vscode"])
def test_the_printed_config_starts_this_tabwarden(home, client):
    output = run_cli(home, "setup", *client).stdout
    [servers] = json.loads(output[output.index("{") : output.rindex("}") + 1]).values()
    entry = servers["tabwarden"]
    assert entry["env"] == {"TABWARDEN_HOME": str(home)}
    assert "MCP over stdio" in subprocess.check_output(
        [entry["command"], *entry["args"], "--help"], text=True
    )


def test_the_printed_config_finds_the_same_folders_under_xdg(home):
    folders = {"XDG_CONFIG_HOME": str(home / "config"), "XDG_DATA_HOME": str(home / "data")}
    output = run_cli(home, "setup", TABWARDEN_HOME="", **folders).stdout
    assert (
        json.loads(output[output.index("{") : output.rindex("}") + 1])["mcpServers"]["tabwarden"]["env"]
        == folders
    )


def test_the_command_for_claude_code_survives_a_space_in_the_path(home):
    [line] = [line for line in run_cli(home, "setup", "claude-code").stdout.splitlines() if "mcp add" in line]
    assert f"TABWARDEN_HOME={home}" in shlex.split(line)
    assert shlex.split(line)[-1] == "mcp"


def test_running_it_again_keeps_the_keys(home):
    first = run_cli(home, "setup", "http").stdout, (home / "extension" / "pairing.json").read_text()
    assert (home / "keys" / "agent").read_text() in first[0]
    assert (run_cli(home, "setup", "http").stdout, (home / "extension" / "pairing.json").read_text()) == first
