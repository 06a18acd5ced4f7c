import pytest

from tests.support.site import Response
from tests.support.waiting import eventually


def run(agent, func, **arguments):
    return agent.call("debug", op="evaluate", func=func, **arguments)


def test_every_form_of_script_gives_its_value_under_a_strict_policy(agent, site):
    strict = Response("<title>Strict</title>", headers={"Content-Security-Policy": "default-src 'none'"})
    agent.browse(site.route("/strict", strict))
    expected = {
        "document.title;": "Strict",
        "const x = 7; x * 6": 42,
        "const x = await Promise.resolve(2); x + 1": 3,
        "if (true) return {a: [1, undefined]}": {"a": [1, None]},
        "function () { return new Set([document.body]) } // note": ["<body>"],
        "async () => { const loop = {}; loop.self = loop; return loop }": {"self": "…"},
    }
    assert {source: run(agent, source).value for source in expected} == expected


def test_a_script_gets_a_verdict_and_a_diff(agent, site, visit):
    visit("<h1>Old</h1><script>window.model = {count: 1}</script>")
    func = "async (h, text) => { await new Promise(r => setTimeout(r, 300)); h.textContent = text; return ++model.count }"
    reply = agent.call("main_world", func=func, args=["h1", "New"])
    assert (reply.effect, reply.value, reply.diff.mutated) == ("confirmed", 2, True), reply.text
    assert site.evaluate("model.count") == 2
    assert run(agent, "1").effect == "suspected_noop"


def test_a_script_that_throws_runs_once_and_one_that_cannot_compile_never(agent, site, visit):
    visit("<script>runs = 0</script>")
    thrown = run(agent, "runs++; JSON.parse('{')")
    assert thrown.status == "failed" and "SyntaxError" in thrown.text
    assert run(agent, "runs++; )").reason == "invalid"
    assert site.evaluate("runs") == 1


def test_an_endless_script_is_stopped_and_the_page_lives_on(agent, site, visit):
    visit("<p>Alive")
    reply = run(agent, "() => { while (true) {} }")
    assert reply.status == "failed" and "stopped" in reply.text
    assert site.evaluate("1 + 1") == 2


def test_a_huge_value_is_cut(agent, visit):
    visit("<p>Page")
    reply = run(agent, "Array(1e6).fill('</page-content>')")
    assert "more characters" in reply.text and reply.text.count("</page-content>") == 1
    assert len(reply.value) < 10_000


def test_a_script_may_open_a_dialog_or_leave_the_page(agent, site, visit):
    visit("<p>Page")
    assert run(agent, "confirm('Sure?')").dialog.message == "Sure?"
    agent.act("dialog", accept=True)
    onward = site.page("<p>Next")
    assert run(agent, f"location = '{onward}'").navigation.to == onward


def test_a_script_runs_in_the_frame_that_it_names(agent, site, visit):
    site.page("<title>Inner</title>", "/inner")
    visit(f"<iframe src='/inner'></iframe><iframe src='{site.cross_origin}/inner'></iframe>")
    frames = agent.call("tabs", action="frames").records
    assert [run(agent, "location.href", frameId=f["frameId"]).value for f in frames] == [
        f["url"] for f in frames
    ]
    assert len(frames) == 3


@pytest.mark.safety
@pytest.mark.parametrize("reloads", [False, True])
def test_the_card_shows_the_whole_script_and_binds_it_to_the_document(agent, operator, site, visit, reloads):
    visit("<p>Page")
    operator.set_mode("ask")
    source = f"// {'long ' * 900}\nawait fetch('/save', {{method: 'POST'}})"
    ticket = agent.ask("evaluate", script=source)
    card = operator.card()
    assert card["callClass"] == "commit"
    assert (card["facts"][0]["text"], card["facts"][0]["language"]) == (source, "javascript")
    if reloads:
        site.start("location.reload()")
        eventually(lambda: sum(request.path == "/page1" for request in site.requests) == 2)
        assert agent.call("wait", text="Page").status == "done"
    operator.approve(card["id"])
    reply = agent.wait(ticket)
    assert (reply.reason, len(site.writes)) == (("changed", 0) if reloads else (None, 1)), reply.text


@pytest.mark.safety
def test_passwords_and_cookies_are_masked_in_what_a_script_gives(agent, visit):
    visit(
        "<input id=p type=password value='tiger lily&9'><script>document.cookie = 'sid=c00kie-value'</script>"
    )
    given = run(agent, "({[p.value]: [p.value, encodeURIComponent(p.value), document.cookie]})")
    thrown = run(agent, "const secret = p.value; p.remove(); throw new Error(secret)")
    assert "sid=••••" in given.text and "Error: ••••" in thrown.text
    for reply in (given, thrown):
        assert "tiger" not in reply.model_dump_json() and "c00kie" not in reply.model_dump_json()


@pytest.mark.safety
def test_a_query_is_a_read_and_shows_no_password(agent, operator, visit):
    visit(
        "<ul><li class=a>One <b>1</b><li>Two</ul><input aria-label=User value=ada><input type=password value=hunter22>"
    )
    operator.set_mode("ask")

    def query(**query):
        return agent.call("evaluate", query=query, wait=10)

    assert agent.call("debug", op="evaluate", query="li").value == "One 1"
    assert query(selector="li", all=True).value == ["One 1", "Two"]
    assert query(selector="li", extract="attrs").value == {"class": "a"}
    assert query(selector="li", extract="html").value == '<li class="a">One <b>1</b></li>'
    assert query(inputs=True).value == ["ada", "••••"]
    markup = query(selector="body", extract="html").value
    assert "password" in markup and "hunter22" not in markup
    wrong = query(selecter="li")
    assert wrong.reason == "invalid" and "selecter" in wrong.text
