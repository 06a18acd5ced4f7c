import pytest

from tests.cli.test_setup import own_browser
from tests.support.bridge import RunningBridge, run_cli
from tests.support.site import Response
from tests.support.waiting import eventually


def debug(agent, op, **arguments):
    reply = agent.call("debug", op=op, **arguments)
    assert reply.status == "done", reply.text
    return reply


def test_status_with_no_tab_a_page_and_a_dialog(agent, visit):
    assert "extension" in debug(agent, "status").text
    visit("<title>Shop</title><dialog open aria-label=Offer><button onclick='alert(1)'>Go</button></dialog>")
    status = debug(agent, "status")
    assert status.title == "Shop" and [hit.name for hit in status.hits] == ["Offer"]
    agent.act("click", agent.ref("Go"))
    assert debug(agent, "status").dialog.type == "alert"


def test_a_session_is_the_agents_own(bridge, agent, site, visit):
    with bridge.agent("someone-else") as other:
        other.browse(site.page("<p>Theirs", "/theirs"))
    site.page("<p>Second", "/second")
    visit('<a href=/second>On "we" go</a>', "/first")
    agent.act("click", agent.ref(role="link"))
    history = debug(agent, "session").text
    assert "/second" in history and "/theirs" not in history
    graph = debug(agent, "session", action="mermaid").value.splitlines()
    assert len(graph) == 3 and graph[2].count('"') == 4
    debug(agent, "session", action="reset")
    assert debug(agent, "session").text == "0 steps"
    assert agent.call("read").reason == "no_tab"


def test_logs_mask_secrets_and_leave_out_sites_not_allowed(agent, operator, site, visit):
    site.page("<script>console.log('from the ad'); fetch('/ad-call')</script>", "/ad")
    visit("<p>First")
    operator.set_mode("ask")
    visit(
        f"""<input id=p type=password value=hunter22><iframe src='{site.cross_origin}/ad'></iframe>
        <script>console.warn('typed', p.value); fetch('/missing?token=abc123&page=2')</script><script>oops()</script>"""
    )
    logs = debug(agent, "logs")
    assert 'warning "typed ••••"' in logs.text and "oops is not defined" in logs.text
    assert "not allowed yet" in logs.text
    assert '/missing?token=••••&page=2": 404' in logs.text
    assert not any(word in logs.model_dump_json() for word in ("hunter22", "abc123", "the ad", "ad-call"))
    assert debug(agent, "logs", query="hunter").matched == 0
    assert agent.call("console_log").matched == 2
    site.evaluate("console.log('later')")
    assert [entry["text"] for entry in agent.call("console_log").records] == ["later"]
    assert agent.call("network_log", maxEntries=1).matched > 1


def test_cookies_are_listed_masked_and_cleared(agent, site):
    page = site.route("/in", Response("<p>In", headers={"Set-Cookie": "login=s3cret; HttpOnly; Max-Age=99"}))
    agent.browse(page)
    for reply in (
        debug(agent, "cookies"),
        agent.call("cookies", action="get", url=site.origin, name="login"),
    ):
        assert '"login" = ••••' in reply.text and "s3cret" not in reply.model_dump_json()
    agent.browse(site.page("<p>Before", "/before"))
    assert debug(agent, "cookies", action="clear", name="login").effect == "confirmed"
    agent.browse(site.page("<p>After", "/after"))
    sent = {request.path: request.headers.get("Cookie", "") for request in site.requests}
    assert "s3cret" in sent["/before"] and "s3cret" not in sent["/after"]


def test_the_clipboard_is_the_one_that_pages_use(agent, site, visit):
    visit("<textarea id=t aria-label=Note></textarea>")
    debug(agent, "clipboard", action="copy", text="naïve\n漢字")
    agent.act("key", "#t", key="ctrl+v")
    assert site.evaluate("t.value") == "naïve\n漢字"
    site.evaluate("t.value = 'from the page'; t.select()")
    agent.act("key", "#t", key="ctrl+c")
    assert agent.call("clipboard", action="read").value == "from the page"


def test_ax_shows_chromes_tree_without_passwords_or_closed_frames(agent, operator, site, visit):
    site.page("<button>Foreign</button>", "/foreign")
    site.page("<button>Framed</button>", "/own")
    visit("<p>First")
    operator.set_mode("ask")
    visit(
        f"""<label><input type=checkbox checked>Keep</label><input id=p aria-label=Password type=password value=hunter22>
        <button aria-labelledby=p></button><iframe src=/own></iframe><iframe src='{site.cross_origin}/foreign'></iframe>"""
    )
    for _ in ("hidden", "shown"):
        tree = debug(agent, "ax")
        assert 'checkbox "Keep" [checked]' in tree.text and 'textbox "Password" = "••••"' in tree.text
        assert "Framed" in tree.text and "Foreign" not in tree.text and "hunter" not in tree.model_dump_json()
        site.evaluate("p.type = 'text'")
    assert agent.call("ax", action="read", role="checkbox").matched == 1


@pytest.mark.parametrize("op", ["respawn", "reload"])
def test_restarts_in_a_launched_browser_keep_refs_and_trusted_input(agent, site, visit, op):
    visit("<button onclick='window.trusted = event.isTrusted'>Go</button>")
    ref = agent.ref("Go")
    debug(agent, op)
    agent.act("click", ref, how="trusted")
    assert site.evaluate("window.trusted") is True
    assert debug(agent, "evaluate", func="trusted").value is True


@pytest.mark.usefixtures("chromium")
def test_reloading_the_extension_keeps_tabs_and_voids_refs(tmp_path, site):
    home, profile = tmp_path / "home", tmp_path / "profile"
    assert run_cli(home, "setup").returncode == 0
    # Chrome reloads an unpacked extension only in developer mode, which loading one by hand also needs.
    (profile / "Default").mkdir(parents=True)
    (profile / "Default" / "Preferences").write_text('{"extensions": {"ui": {"developer_mode": true}}}')
    with RunningBridge(home, "--mode", "auto") as bridge, bridge.agent() as agent, own_browser(home, profile):
        eventually(lambda: agent.call("preflight").status == "done", timeout=60)
        agent.browse(site.page("<button onclick='window.clicks = (window.clicks ?? 0) + 1'>Go</button>"))
        old = agent.ref("Go")
        debug(agent, "reload")
        assert agent.act("click", old).status == "refused"
        agent.act("click", agent.ref("Go"))
        assert site.evaluate("clicks") == 1


def test_a_long_history_comes_a_page_at_a_time(agent):
    debug(agent, "session", action="reset")
    for _ in range(230):
        agent.call("guide")
    first = debug(agent, "session")
    rest = debug(agent, "session", cursor=first.cursor)
    numbers = [
        int(line.partition(".")[0])
        for reply in (first, rest)
        for line in reply.text.splitlines()
        if line[0].isdigit() and "." in line
    ]
    assert first.text.startswith("230 steps") and rest.cursor is None
    assert numbers == list(range(numbers[0], numbers[0] + 231))
