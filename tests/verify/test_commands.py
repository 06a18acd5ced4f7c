"""`tabwarden webmcp` as a person runs it, with the browser that it starts for itself."""

import json
import subprocess
import threading

import pytest

from tabwarden.verify.manifest_file import read_manifest
from tabwarden_console.cli.webmcp_demo import MANIFEST as BOARD
from tabwarden_console.cli.webmcp_demo import SHOP
from tabwarden_console.demo.shop.board import ACTIONS
from tabwarden_console.demo.shop.records import Records
from tabwarden_console.demo.shop.server import serving
from tests.support.bridge import TABWARDEN, environment_for, run_cli
from tests.support.processes import assert_all_end, family_of, scratch_folder
from tests.support.site import Response, Site
from tests.verify.todos import MANIFEST, Todos

pytestmark = pytest.mark.usefixtures("chromium")


@pytest.mark.timeout(300)
def test_the_demo_is_verified(tmp_path):
    records = Records()
    with serving(records) as origin:
        flags = ["--base-url", origin, "--evidence", tmp_path / "evidence.json", "--json"]
        result = run_cli(tmp_path, "webmcp", "verify", SHOP / BOARD, *flags)
    assert result.returncode == 0, result.stdout + result.stderr
    report = json.loads(result.stdout)
    assert {tool["name"]: tool["outcome"] for tool in report["tools"]} == dict.fromkeys(ACTIONS, "passed")
    assert records.meeting.resolutions == ["That we buy a second kiln"]
    assert [str(path) for path in (tmp_path / "sessions").iterdir()] == [report["recording"]]
    assert not (tmp_path / "profile").exists()


@pytest.mark.timeout(300)
def test_a_killed_run_is_inspected_not_repeated_and_nothing_leaves_the_origins(site, tmp_path):
    todos, arrived, killed = Todos(site), threading.Event(), threading.Event()
    todos.on_valid = lambda: (arrived.set(), killed.wait(120))
    manifest = tmp_path / "webmcp.toml"
    manifest.write_text(f'origin = "{site.origin}"\n{MANIFEST}')
    with Site() as outside, scratch_folder() as scratch:
        site.route("/away", Response(status=302, headers={"Location": f"{outside.origin}/redirected"}))
        todos.markup = (
            f"<img src={outside.origin}/pixel><img src=/away><iframe src={outside.origin}></iframe>"
        )
        todos.script = f"""fetch("{outside.origin}/fetched", {{ method: "POST", mode: "no-cors" }});
            fetch("{site.cross_origin}/other-name"); new WebSocket("{outside.origin}/socket");
            new Worker(URL.createObjectURL(new Blob(['fetch("{outside.origin}/worker")'])));"""
        environment = environment_for(tmp_path, TMPDIR=str(scratch))
        with subprocess.Popen([*TABWARDEN, "webmcp", "verify", manifest], env=environment) as first:
            assert arrived.wait(120)
            family = family_of(first.pid)
            first.kill()
        killed.set()
        assert_all_end(family)
        second = run_cli(tmp_path, "webmcp", "verify", manifest)
    assert second.returncode == 0, second.stdout + second.stderr
    assert "found done after an interrupted run" in second.stdout
    assert todos.received == [{}, {"title": "Buy milk"}]
    assert outside.requests == [] and "/other-name" not in [request.path for request in site.requests]
    assert "Blocked, as outside the manifest" in second.stdout and outside.origin in second.stdout


def test_an_audit_calls_nothing_and_its_draft_cannot_be_verified_unread(site, tmp_path):
    todos, manifest = Todos(site), tmp_path / "webmcp.toml"
    todos.description = "Adds\x1b[2J a to-do"
    todos.markup = "<form toolname=search tooldescription=Searches><input name=q aria-label=Words></form>"
    audit = run_cli(tmp_path, "webmcp", "audit", f"{site.origin}/todos", "-o", manifest)
    assert audit.returncode == 0, audit.stderr
    assert "* search(q?)" in audit.stdout and "Adds\\x1b[2J" in audit.stdout
    draft = read_manifest(manifest).manifest
    assert [(control.name, control.tool) for control in draft.route[0].controls] == [
        ("Add", ""),
        ("Words", "search"),
    ]
    assert {tool.name: tool.mutating for tool in draft.tool} == {
        "add_todo": True,
        "count_todos": False,
        "search": True,
    }

    verify = run_cli(tmp_path, "webmcp", "verify", manifest)
    assert (verify.returncode, site.writes) == (2, [])
    assert "chooses no coverage" in verify.stderr
