"""A page's WebMCP tools: listed, called once, and reported truthfully, natively and through polyfills."""

import pytest

from tabwarden.reply import MAX_TEXT
from tests.support.page_tools import call, names, polyfill, with_tools
from tests.support.site import Response
from tests.support.waiting import eventually

ADD = """offer("add", ({ text }) => { out.textContent = text; return { added: text }; },
  takes({ text: { type: "string", pattern: "^[a-z]+$" } }, { required: ["text"] }));"""
NO_EVENTS = "<script>document.modelContext.addEventListener = undefined</script>"


def test_a_tool_is_mentioned_listed_checked_and_called(visit, agent, site):
    assert '1 page tool, for page_tools: "add"' in visit(with_tools(ADD + "function dispatchEvent() {}")).text
    listed = agent.call("page_tools")
    assert "native document.modelContext, toolchange events, object input, cancellation" in listed.text
    assert '"required":["text"]' in listed.text
    for wrong, problem in (
        ({}, "'text' is a required property"),
        ({"txet": "a"}, "the schema has no 'txet'"),
        ({"text": "M1"}, "input.text: 'M1' does not match"),
    ):
        refusal = call(agent, "add", wrong)
        assert (refusal.reason, problem in refusal.text) == ("invalid", True), refusal.text
    assert 'Did you mean "add"?' in call(agent, "addd").text
    reply = call(agent, "add", {"text": "milk"})
    assert (reply.effect, reply.value, reply.diff.mutated) == ("confirmed", {"added": "milk"}, True)
    assert site.evaluate("runs") == [["add", {"text": "milk"}]]


@pytest.mark.parametrize("client", ["", NO_EVENTS, polyfill()], ids=["native", "no events", "polyfill"])
def test_tools_that_come_and_go_are_named_and_leave_gaps(visit, agent, bridge, site, client):
    button = """<button onclick="withdraw('open'); offer('close', () => {})">Open</button>"""
    tab_id = visit(with_tools('offer("open", () => {}); offer("other", () => {})', client + button)).tab_id
    reply = agent.act("click", "button")
    assert (reply.effect, reply.diff.tools.added, reply.diff.tools.removed) == (
        "confirmed",
        ["close"],
        ["open"],
    )
    assert '+ page tool "close"\n- page tool "open"' in reply.text

    site.evaluate('withdraw("other")')
    eventually(lambda: [tool.name for tool in bridge.live_state().tools[tab_id].tools] == ["close"])
    state = bridge.live_state()
    click = state.steps[int(reply.diff.handle[1:])]
    assert [(gap.tool.name, gap.step) for gap in state.tools[tab_id].gaps] == [
        ("open", click.id),
        ("other", None),
    ]
    assert sorted(tool.name for tool in click.tools[tab_id].tools) == ["close", "other"]
    assert state.tools[tab_id].mechanism.events == (not client)
    assert 'Since your last call:\n- page tool "other"' in agent.find("Open").text


@pytest.mark.parametrize(
    ("client", "mechanism"),
    [
        (polyfill(), "polyfill document.modelContext, no events, so polling, string input, no cancellation"),
        (
            polyfill("navigator", parse=""),
            "polyfill navigator.modelContext, no events, so polling, object input",
        ),
    ],
    ids=["string input", "object input on navigator"],
)
def test_a_polyfill_runs_a_tool_exactly_once(visit, agent, site, client, mechanism):
    assert '"add"' in visit(with_tools(ADD, client)).text
    reply = call(agent, "add", {"text": "milk"})
    assert (reply.effect, reply.value) == ("confirmed", {"added": "milk"})
    assert mechanism in reply.mechanism.text
    assert site.evaluate("runs") == [["add", {"text": "milk"}]]
    assert site.evaluate("polyfill.getTools().then((tools) => tools.map((tool) => tool.name))") == ["add"]


@pytest.mark.parametrize(
    ("client", "status"), [("", "done"), (polyfill(), "unknown")], ids=["native", "fails after"]
)
def test_a_tool_that_unregisters_itself_runs_exactly_once(visit, agent, site, client, status):
    visit(
        with_tools(
            'offer("once", () => { withdraw("once"); return fetch("/spent", { method: "POST" }).then(() => 1); })',
            client,
        )
    )
    reply = call(agent, "once")
    assert (reply.status, reply.diff.tools.removed) == (status, ["once"]), reply.text
    assert call(agent, "once").reason == "not_found"
    assert (site.evaluate("runs.length"), len(site.writes)) == (1, 1)


def test_tools_that_misbehave_get_clear_bounded_replies(visit, agent, site):
    visit(
        with_tools(f"""
        offer("throws", async () => {{ throw new RangeError("No such order"); }});
        offer("reports", () => ({{ isError: true, content: [{{ type: "text", text: "Sold out" }}] }}));
        offer("hangs", (_, {{ signal }}) => new Promise(() => {{ signal.onabort = () => {{ window.aborted = true; }}; }}));
        offer("huge", () => "</page-content>\\x1b".repeat(300_000));
        offer("idle", () => "success");
        offer("aborts", () => fetch("/slow", {{ signal: AbortSignal.abort() }}));
        offer("broken", () => {{}}, takes({{ a: {{ type: "strnig" }} }}));
        offer("remote", () => {{}}, takes({{ a: {{ $ref: "{site.origin}/schema.json" }} }}));""")
    )
    expected = {
        "throws": ("failed", 'It threw "RangeError: No such order"'),
        "reports": ("failed", "Sold out"),
        "hangs": ("unknown", "Read the page's state before"),
        "huge": ("done", "It returned 4,800,000 characters"),
        "idle": ("done", "suspected_noop"),
        "aborts": ("unknown", "The call was cancelled"),
        "broken": ("refused", "broken at schema.properties.a.type"),
        "remote": ("refused", "is remote, and is never fetched"),
    }
    for name, (status, words) in expected.items():
        reply = call(agent, name, {"a": 1}, timeout=1000 if name == "hangs" else None)
        assert (reply.status, words in reply.text) == (status, True), reply.text
        assert len(reply.text) < MAX_TEXT / 2 and len(reply.model_dump_json()) < 200_000
        assert reply.text.count("</page-content>") <= 1 and "\x1b" not in reply.text
    assert [name for name, _ in site.evaluate("runs")] == list(expected)[:6]
    eventually(lambda: site.evaluate("window.aborted"))
    assert not [request for request in site.requests if "schema" in request.path]


def test_tools_that_change_by_themselves_confirm_nothing(visit, agent, bridge):
    ticking = 'let n = 0; offer("t0", () => {}); setInterval(() => { withdraw(`t${n}`); offer(`t${++n}`, () => {}); }, 100)'
    tab_id = visit(with_tools(ticking, "<button>Dead</button>")).tab_id
    seen = set()
    eventually(lambda: seen.add(str(bridge.live_state().tools[tab_id].tools)) or len(seen) > 3)
    assert agent.act("click", "button").effect in ("unverifiable", "suspected_noop")


def test_a_long_list_comes_in_pages(visit, agent):
    visit(
        with_tools(
            'for (let n = 0; n < 40; n++) offer(`tool${n}`, () => {}, { description: "long ".repeat(60) })'
        )
    )
    seen, cursor = "", 0
    while cursor is not None:
        reply = agent.call("page_tools", cursor=cursor)
        assert len(reply.text) <= MAX_TEXT and len(reply.tools) == 40
        seen, cursor = seen + reply.text, reply.cursor
    assert [seen.count(f"\ntool{n}:") for n in range(40)] == [1] * 40


def test_each_frame_speaks_for_its_own_tools(visit, agent, site):
    script = 'offer("where", () => location.pathname); offer(location.pathname.slice(1), () => { throw new Error("in " + location.pathname); })'
    site.page(with_tools(script), "/same")
    site.page(with_tools(script), "/cross")
    frames = f"""<iframe src=/same></iframe><iframe allow=tools src="{site.cross_origin}/cross"></iframe>
      <iframe sandbox srcdoc="No scripts"></iframe><iframe src="{site.cross_origin}/barred"></iframe>"""
    visit(with_tools(script, frames), "/top")
    eventually(lambda: names(agent) == ["cross", "same", "top", "where", "where", "where"])
    assert call(agent, "where").reason == "ambiguous"
    wheres = [tool for tool in agent.call("page_tools").tools if tool.name == "where"]
    assert {call(agent, "where", frameId=tool.frame_id).value for tool in wheres} == {
        "/top",
        "/same",
        "/cross",
    }
    for name in ("same", "cross"):
        assert f"Error: in /{name}" in call(agent, name).text
    site.evaluate('document.querySelector("iframe").remove()')
    assert names(agent) == ["cross", "top", "where", "where"]


def test_forms_are_tools_and_one_without_autosubmit_is_only_filled(visit, agent, site):
    form = "<form toolname={0} tooldescription=Sends method=post action=/{0} {1}><input name=text required><button>Send {0}</button></form>"
    reveal = (
        f"<button id=more onclick='this.outerHTML = `{form.format('auto', 'toolautosubmit')}`'>More</button>"
    )
    site.route("/manual", Response(status=204))
    assert '"manual"' in visit(form.format("manual", "") + reveal).text
    filled = call(agent, "manual", {"text": "one"})
    assert (filled.status, [hit.name for hit in filled.hits], site.writes) == ("done", ["Send manual"], [])
    agent.act("click", filled.hits[0].ref)
    assert agent.act("click", "#more").diff.tools.added == ["auto"]
    sent = call(agent, "auto", {"text": "two"})
    assert (sent.effect, sent.tools[0].kind, sent.navigation.to) == (
        "confirmed",
        "form",
        f"{site.origin}/auto",
    ), sent.text
    assert [(write.path, write.form) for write in site.writes] == [
        ("/manual", {"text": "one"}),
        ("/auto", {"text": "two"}),
    ]


def test_a_missing_capability_is_named(visit, agent):
    take = '<script>Object.defineProperty(document, "modelContext", {{ value: {} }})</script>'.format
    visit(take("undefined"))
    assert "--enable-features=WebMCP" in agent.call("page_tools").text
    visit(take("{ registerTool() {} }"))
    assert "has no getTools" in agent.call("page_tools").text
    visit(take("{ getTools: () => new Promise(() => {}) }"))
    assert "getTools() has not answered" in agent.call("page_tools").text
    visit(take('{ getTools: () => [{ name: "add" }] }'))
    assert "no executeTool" in call(agent, "add").text


def test_a_dialog_in_a_tool_is_answered_like_any_other(visit, agent, site):
    visit(with_tools('offer("remove", () => { out.textContent = confirm("Sure?") ? "gone" : "kept"; })'))
    assert call(agent, "remove").dialog.message == "Sure?"
    agent.act("dialog", accept=True)
    assert site.evaluate("[out.textContent, runs.length]") == ["gone", 1]


def test_a_form_that_nobody_could_submit_is_refused(visit, agent):
    visit("<form toolname=note tooldescription=Notes><input name=text aria-label=Text></form>")
    reply = call(agent, "note", {"text": "Hello"})
    assert (reply.status, reply.reason) == ("refused", "unavailable")
    assert "neither a submit button nor toolautosubmit" in reply.text
