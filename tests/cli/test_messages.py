"""What cannot start says why and what to do, once, and exits 2."""

import socket

import pytest

from tabwarden.browser import launch
from tabwarden.errors import TabwardenError
from tests.support.bridge import RunningBridge, run_cli


def assert_advises(result, *advice):
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    [message] = result.stderr.splitlines()
    assert [words for words in advice if words not in message] == [], message


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["serve", "--mode", "yolo"], ["--mode", "'ask'"]),
        (["serve", "--port", "70000"], ["--port", "65535"]),
        (["call", "browse", "{url: x}"], ["not valid JSON", "tabwarden call browse"]),
        (["call", "browse", "[]"], ["not a JSON object"]),
        (["setup", "netscape"], ["netscape", "claude-code"]),
        (["call", "guide"], ["No Tabwarden bridge", "`tabwarden serve`"]),
        (["demo", "--browser", "no-such-browser"], ["no-such-browser", "--browser"]),
        (["serve", "--launch", "--port", "0", "--browser", "false"], ["exited at once", "--browser"]),
        (["webmcp", "verify", "http://localhost:1/"], ["not an address", "webmcp audit URL"]),
        ([], ["needs a terminal", "`tabwarden serve`"]),
    ],
    ids=lambda value: " ".join(value),
)
def test_one_line_gives_the_fix(home, arguments, advice):
    assert_advises(run_cli(home, *arguments), *advice)


@pytest.mark.parametrize("arguments", [["serv"], ["serve", "--port", "many"], ["call"]], ids=" ".join)
def test_bad_usage_points_to_the_help(home, arguments):
    result = run_cli(home, *arguments)
    assert result.returncode == 2
    assert "--help" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("command", "ending"), [(["call"], " [json]"), (["webmcp", "audit"], " [url]...")], ids=str
)
def test_usage_marks_an_optional_argument_once(home, command, ending):
    assert run_cli(home, *command, "--help").stdout.splitlines()[0].endswith(ending)


def test_verify_looks_for_the_manifest_that_audit_drafts(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_advises(run_cli(home, "webmcp", "verify"), "webmcp.toml cannot be read", "webmcp audit URL")


def script(path, line):
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)
    return str(path)


def test_a_browser_that_will_not_start_is_quoted(home, tmp_path):
    browser = script(tmp_path / "chrome", "echo 'FATAL: No usable sandbox!'; echo 'Exiting.'")
    assert_advises(run_cli(home, "demo", "--browser", browser), "No usable sandbox!", "--no-sandbox")
    browser = script(tmp_path / "chrome", "echo 'FATAL: Out of pixels'; echo 'Exiting.'")
    assert_advises(run_cli(home, "demo", "--browser", browser), "Out of pixels", "--browser")


def test_a_machine_with_no_browser_but_a_snap(tmp_path, monkeypatch):
    script(tmp_path / "chromium-browser", 'exec /snap/bin/chromium "$@"')
    for name in ("PATH", "HOME", "XDG_CACHE_HOME", "PLAYWRIGHT_BROWSERS_PATH"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setattr(launch, "_APPLICATION_FOLDERS", ())
    with pytest.raises(TabwardenError, match="Install one, or name it with --browser"):
        launch.find_browser()


@pytest.mark.parametrize("command", ["serve", "demo"])
def test_a_taken_port_is_left_to_its_owner(home, command):
    with socket.create_server(("127.0.0.1", 0)) as owner:
        port = owner.getsockname()[1]
        assert_advises(
            run_cli(home, command, "--port", str(port)), f"Port {port} is already in use", "--port"
        )
        socket.create_connection(owner.getsockname()).close()
        owner.accept()[0].close()


def test_the_address_of_a_killed_bridge_is_no_bridge(home):
    with RunningBridge(home) as bridge:
        bridge.process.kill()
    assert (home / "bridge.json").exists()
    assert_advises(run_cli(home, "call", "guide"), "No Tabwarden bridge")


def test_a_home_that_is_a_file(home):
    home.write_text("")
    assert_advises(run_cli(home, "setup"), str(home))
