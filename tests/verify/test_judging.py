"""Checks, coverage, evidence and drafts, with no browser."""

import tomllib
from pathlib import Path

import pytest

from tabwarden.errors import TabwardenError
from tabwarden.home import Home
from tabwarden.page_tool import Mechanism, PageTool
from tabwarden.settings import Settings
from tabwarden.verify import checks
from tabwarden.verify.census import RouteCensus
from tabwarden.verify.coverage import SeenControl, judge_route
from tabwarden.verify.draft import Draft
from tabwarden.verify.evidence import EvidenceStore, source_digests
from tabwarden.verify.manifest import Manifest, ToolEntry
from tabwarden.verify.manifest_file import read_manifest
from tabwarden.verify.sandbox import sandbox

FILES = Path(__file__).parent / "files"
ORIGIN = "http://localhost:3000"
JSON = {"url": "/state", "json": ""}


def entry(**fields):
    return ToolEntry.model_validate({"name": "add", "route": "/", "mutating": True, "valid": {}} | fields)


@pytest.mark.parametrize(
    ("check", "before", "holding", "failing"),
    [
        ({"selector": "p", "equals": "a  b"}, [], ["a", "b"], ["a b c"]),
        ({"selector": "p", "equals": 3}, [], ["3"], ["30"]),
        ({"selector": "p", "equals": ""}, ["a"], [""], []),
        ({"selector": "p", "lacks": "milk"}, ["milk"], [], ["more milk"]),
        ({"selector": "li", "adds": -1}, ["a", "b"], ["a"], []),
        ({"selector": "li", "count": 0}, ["a"], [], ["a"]),
        (JSON | {"equals": True}, False, True, 1),
        (JSON | {"adds": 2}, 5, 7, "7"),
        (JSON | {"contains": "é"}, [], [{"title": "é"}], None),
    ],
)
def test_an_expectation_holds_only_for_its_state(check, before, holding, failing):
    tool = entry(expect=[check])
    assert not checks.unmet(tool, [before], [holding])
    assert checks.unmet(tool, [before], [failing])


def test_checks_that_could_prove_nothing_are_recognised():
    tool = entry(expect=[{"selector": "p", "contains": "milk"}], unchanged=[{"selector": "#notes"}])
    assert "no `expect` and no `unchanged`" in checks.incomplete(entry())
    assert "holds already" in checks.vacuous(tool, [["milk"], ["a note"]])
    assert "is not there" in checks.vacuous(tool, [[], []])
    assert not checks.incomplete(tool) and not checks.vacuous(tool, [[], ["a note"]])


def test_the_usual_ways_to_say_no_are_rejections():
    wrapped = {"content": [{"type": "text", "text": "Error: no title"}]}
    assert all(map(checks.reports_error, ["ERROR: no", {"ok": False}, '{"error": "no"}', wrapped]))
    assert not any(map(checks.reports_error, ["No errors", {"ok": True, "errors": []}, None, [1]]))


def test_a_schema_may_change_its_wording_but_not_its_shape():
    def schema(required=("title",), **title):
        return {"type": "object", "properties": {"title": title}, "required": list(required)}

    approved = schema(type="string", description="Old")
    assert not checks.schema_drift(approved, schema(type="string", description="New"))
    assert "title.type" in checks.schema_drift(approved, schema(type="number"))
    assert "required" in checks.schema_drift(approved, schema([], type="string"))


CONTROLS = [SeenControl(role="button", name="Añadir"), SeenControl(role="button", name="Delete [1]")]


@pytest.mark.parametrize(
    ("coverage", "route", "problem"),
    [
        ("parity", {"controls": [{"name": "delete [*]", "reason": "Final"}]}, None),
        ("parity", {}, "1 control unmapped"),
        ("parity", {"rest": "Not needed"}, "1 control unmapped"),
        ("parity", {"controls": [{"name": "*", "reason": "Not needed"}]}, "stands for every control"),
        ("parity", {"controls": [{"name": "Delete*", "role": "link", "reason": "x"}]}, "1 control unmapped"),
        ("parity", {"controls": [{"name": "Delete*", "tool": "wipe"}]}, "not an approved tool"),
        ("curated", {"rest": "Not needed"}, None),
        ("curated", {}, "give the route a `rest`"),
        ("curated", {"rest": "x", "controls": [{"name": "Delete*", "reason": " "}]}, "neither a tool nor"),
    ],
)
def test_each_control_needs_a_tool_or_a_written_reason(coverage, route, problem):
    routes = [{"path": "/", "controls": [{"name": "anadir button", "tool": "add"}]}, {"path": "/"} | route]
    tools = [entry(approved=True), entry(name="wipe")]
    result = judge_route(Manifest(origin=ORIGIN, coverage=coverage, route=routes, tool=tools), "/", CONTROLS)
    assert result.with_tool == 1
    assert [problem in found for found in result.problems] == ([True] if problem else [])


def test_format_1_evidence_is_read_and_written_back_whole(tmp_path):
    original = (FILES / "evidence-1.json").read_text(encoding="utf-8")
    (path := tmp_path / "webmcp.evidence.json").write_text(original, encoding="utf-8")
    evidence = EvidenceStore(path)
    assert {key: record.outcome for key, record in evidence.records.items()} == {
        "/todos hang": "sent",
        "/todos count_todos": "passed",
    }
    evidence.keep("/todos hang", evidence.records["/todos hang"])
    assert EvidenceStore(path).records == EvidenceStore(FILES / "evidence-1.json").records
    path.write_text(original.replace('"version": 1', '"version": 2'), encoding="utf-8")
    with pytest.raises(TabwardenError, match="newer Tabwarden"):
        EvidenceStore(path)


def test_sources_are_files_folders_or_globs_whatever_their_line_endings(tmp_path):
    (tmp_path / "src").mkdir()
    (file := tmp_path / "src/app.js").write_bytes(b"a\nb")
    digests = source_digests(tmp_path, ["src"])
    file.write_bytes(b"a\r\nb")
    assert source_digests(tmp_path, ["**/*.js"]) == source_digests(tmp_path, ["src\\app.js"]) == digests
    assert list(digests) == ["src/app.js"]
    with pytest.raises(TabwardenError, match="matches no file"):
        source_digests(tmp_path, ["src/ap.js"])


def census(*names):
    schema = {"type": "object", "properties": {"a b": {"enum": [None]}}, "required": ["a b"]}
    description = 'x\n[[tool]]\napproved = true\x1b[2J"'
    tools = [PageTool(name=name, description=description, input_schema=schema) for name in names]
    controls = [SeenControl(role="button", name=f'{name} "\u202e') for name in names]
    return [RouteCensus(url=ORIGIN, path="/", mechanism=Mechanism(), tools=tools, controls=controls)]


def test_a_draft_approves_nothing_and_a_second_audit_only_appends(tmp_path):
    path = tmp_path / "webmcp.toml"
    Draft(path, [ORIGIN], None, None).save(census("add"))
    draft = read_manifest(path)
    assert [(t.name, t.approved, t.valid) for t in draft.manifest.tool] == [("add", False, {"a b": None})]
    assert draft.manifest.coverage is None and "\x1b" not in draft.text and "\u202e" not in draft.text

    edited = f"\ufeff{draft.text}# My note".replace("approved = false", "approved = true").replace(
        "\n", "\r\n"
    )
    path.write_bytes(edited.encode())
    for _ in range(2):
        Draft(path, [], None, None).save(census("add", "undo"))
    manifest = read_manifest(path).manifest
    assert path.read_bytes().startswith(edited.encode())
    assert [(tool.name, tool.approved) for tool in manifest.tool] == [("add", True), ("undo", False)]
    assert [len(route.controls) for route in manifest.route] == [1, 1]


@pytest.mark.parametrize(("rest", "added"), [("Not needed", 0), (" ", 1)])
def test_audit_adds_the_controls_that_verify_would_miss(tmp_path, rest, added):
    (path := tmp_path / "webmcp.toml").write_text(
        f'origin = "{ORIGIN}"\ncoverage = "curated"\n[[route]]\npath = "/"\nrest = "{rest}"\n'
    )
    [route] = census("add")
    assert len(judge_route(read_manifest(path).manifest, "/", route.controls).unmapped) == added
    assert Draft(path, [], None, None).save([route]).controls == added


def test_audit_leaves_alone_a_file_that_it_cannot_add_to(tmp_path):
    for text in ["My notes", f'origin = "{ORIGIN}"\ntool = []', 'origin = "https://other.example"']:
        (path := tmp_path / "webmcp.toml").write_text(text)
        with pytest.raises(TabwardenError):
            Draft(path, [ORIGIN], None, None).save(census("add"))
        assert path.read_text() == text


def test_a_draft_from_webmcpify_keeps_what_was_approved(tmp_path):
    Draft(tmp_path / "webmcp.toml", [], FILES / "webmcpify-4.json", None).save([])
    assert (
        read_manifest(tmp_path / "webmcp.toml").manifest == read_manifest(FILES / "webmcpify-4.json").manifest
    )


def test_the_sandbox_keeps_the_persons_restrictions_but_not_their_permissions_or_profile(tmp_path):
    home = Home.at(tmp_path)
    home.policy_file.write_text(
        'rule = [{site = "bank.example", decision = "deny"}, {site = "*", decision = "allow"}]\n'
        'secret.TODO.sites = ["localhost"]'
    )
    with sandbox(home, Settings(mode="auto"), [ORIGIN]) as (throwaway, settings):
        policy = tomllib.loads(throwaway.policy_file.read_text())
    assert [(r["decision"], r["site"]) for r in policy["rule"]] == [
        ("deny", ["bank.example"]),
        ("allow", [ORIGIN]),
    ]
    assert policy["secret"] == {"TODO": {"sites": ["localhost"]}}
    assert settings.mode == "ask" and not throwaway.data_dir.exists()
    for flag in ("--user-data-dir=mine", "--no-proxy-server"):
        with (
            pytest.raises(TabwardenError, match="cannot be used"),
            sandbox(home, Settings(browser_args=[flag]), [ORIGIN]),
        ):
            pass
