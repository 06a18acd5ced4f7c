"""Verification in real Chromium, judged by what the site's server received. The tests share a browser."""

import pytest

from tabwarden.verify.driver import Driver
from tabwarden.verify.evidence import EvidenceStore, Job
from tabwarden.verify.run import verify
from tests.support.page_tools import polyfill
from tests.support.site import Response
from tests.verify.todos import Todos

VALID = {"title": "Buy milk"}


@pytest.fixture
def todos(site):
    return Todos(site)


@pytest.fixture
def run(agent, operator, tmp_path):
    driver = Driver(agent, operator)

    def run(manifest, **options):
        job = Job(manifest, tmp_path, EvidenceStore(tmp_path / "evidence.json"), **options)
        return verify(job, driver, "recording.sqlite", lambda _: None)

    return run


def outcomes(report):
    return ["reused" if tool.reused else tool.outcome for tool in report.tools if tool.required]


def said(report):
    return " ".join(finding for tool in report.tools for finding in tool.findings + tool.notes)


def test_each_example_runs_once_and_later_runs_repeat_only_what_was_invalidated(run, todos, tmp_path):
    (tmp_path / "add.js").write_text("one")
    manifest = todos.manifest({"sources": ["add.js"]}, both=True)
    report = run(manifest)
    assert (report.exit_code, outcomes(report)) == (0, ["passed", "passed"]), said(report)
    assert {tool.mechanism for tool in report.tools} == {"native"}
    assert todos.received == [{}, VALID]

    report = run(manifest)
    assert (report.exit_code, outcomes(report), todos.received) == (0, ["reused", "reused"], [{}, VALID])

    (tmp_path / "add.js").write_text("two")
    todos.description = "Adds a to-do, at the end"
    report = run(manifest)
    assert (outcomes(report), todos.received) == (["passed", "reused"], [{}, VALID] * 2)
    assert "a change in its contract, add.js" in said(report)


@pytest.mark.parametrize(
    ("flaw", "finding"),
    [
        ("saves nothing", 'The expected state did not come: "#todos li" should go from 1 to 2, but counts 1'),
        ("spoils the notes", 'It changed a neighbour: "notes" at "/state" went from'),
        ("takes anything", 'The invalid example was not rejected: it returned "added"'),
    ],
)
def test_a_successful_return_value_is_not_enough(run, todos, flaw, finding):
    todos.flaws.add(flaw)
    report = run(todos.manifest(patience=0 if flaw == "saves nothing" else 20))
    assert (report.exit_code, report.tools[0].outcome) == (1, "failed")
    assert finding in said(report)
    assert todos.received == [{}, VALID]


def test_parity_fails_for_an_unmapped_control_and_a_polyfill_is_called_one(run, todos):
    todos.markup = f"<menu hidden><button>Archive all</button></menu>{polyfill()}"
    report = run(todos.manifest())
    assert (report.exit_code, outcomes(report)) == (1, ["passed"]), said(report)
    assert [control.name for control in report.routes[0].unmapped] == ["Archive all"]
    assert {tool.mechanism for tool in report.tools if tool.required} == {"polyfill"}


def test_what_could_prove_nothing_is_not_run_and_not_sent(run, todos):
    add = todos.manifest().tool[0].model_dump()
    entries = [
        add | {"route": "/todos#1", "approved": False},
        add | {"route": "/todos#1", "name": "count_todos", "after": "add_todo"},
        add | {"route": "/todos?2", "unchanged": []},
        add | {"route": "/todos?3", "expect": [{"selector": "#todos", "contains": "Ada"}]},
        add | {"route": "/missing"},
    ]
    report = run(todos.manifest(tool=entries, route=[]))
    assert (report.exit_code, outcomes(report), todos.received) == (1, ["not run"] * 4, [])
    reasons = ["not approved", 'needs "add_todo"', "no `unchanged`", "holds already", "HTTP 404"]
    assert all(reason in tool.findings[0] for reason, tool in zip(reasons, report.tools, strict=True))


def test_a_mutation_with_no_answer_is_sent_again_only_on_request(run, todos):
    todos.flaws = {"saves nothing"}
    todos.script = """withdraw("add_todo");
        const cutOff = () => Promise.reject(new DOMException("Cut off", "AbortError"));
        offer("add_todo", (input) => add(input).then(cancels ? cutOff : undefined));"""
    # The polyfill passes the cancellation on as it is.
    todos.markup = f"{polyfill()}<script>cancels = true</script>"
    manifest = todos.manifest({"invalid": None})
    report = run(manifest)
    assert report.tools[0].outcome == "failed" and "may have taken effect" in said(report)

    todos.flaws, todos.markup = set(), todos.markup.replace("cancels = true", "cancels = false")
    report = run(manifest, again=True)
    assert (report.exit_code, report.tools[0].outcome, todos.received) == (1, "not run", [VALID])
    assert "no trace of it" in said(report)

    report = run(manifest, retry=["add_todo"])
    assert (report.exit_code, todos.received) == (0, [VALID] * 2), said(report)


def test_a_form_that_waits_for_a_person_is_submitted(run, todos, site):
    def save(request):
        if not request.form["note"].strip("!"):
            return Response("<p>Say something", 422)
        todos.notes.append(request.form["note"])
        return Response(status=303, headers={"Location": "/todos"})

    site.route("/note", save)
    todos.markup = """<form method=post action=/note toolname=add_note tooldescription="Adds a note"
        onsubmit="return confirm('Sure?')"><input name=note aria-label=Note><button>Save</button></form>"""
    note = {
        "name": "add_note",
        "valid": {"note": "Hello"},
        "invalid": {"note": "!"},
        "accept_dialogs": True,
        "expect": [{"url": "/state", "json": "notes.1", "equals": "Hello"}],
        "unchanged": [{"selector": "#todos"}],
    }
    routes = [{"path": "/todos", "controls": [{"name": "Add", "reason": "Not here"}]}]
    report = run(todos.manifest(note, route=routes))
    assert (report.exit_code, report.routes[0].with_tool) == (0, 2), said(report)
    assert [request.form for request in site.writes] == [{"note": "!"}, {"note": "Hello"}]


@pytest.mark.parametrize(
    ("refusal", "rejects", "outcome"),
    [
        ("throw new Error('Give a \"title\"')", 'Give a "title"', "passed"),
        ("throw new Error('No')", "It threw", "failed"),
        ("return alert('Give a title')", "Give a title", "passed"),
        ("return alert('No')", "dialog", "failed"),
        ("todos.after('Give a title'); throw new Error('No')", "Give a title", "passed"),
    ],
)
def test_only_the_sites_own_words_count_as_its_answer(run, todos, refusal, rejects, outcome):
    todos.script = f"""withdraw("add_todo");
        offer("add_todo", (input) => {{ if (!input.title) {{ {refusal} }} return add(input) }}, title);"""
    report = run(todos.manifest({"rejects": rejects}))
    assert outcomes(report) == [outcome], said(report)
    assert ("should get" in said(report)) == (outcome == "failed")


def test_a_check_reads_a_long_text_to_its_end(run, todos):
    todos.markup = f"<p id=terms>{'Terms apply. ' * 600}Signed</p>"
    expect = [{"selector": "#todos li", "adds": 1}, {"selector": "#terms", "contains": "Signed"}]
    report = run(todos.manifest({"expect": expect}))
    assert outcomes(report) == ["passed"], said(report)
