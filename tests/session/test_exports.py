"""A session on a hostile page, whose bridge is killed: each export is whole, inert and free of secrets."""

import json
import re
import stat
from urllib.parse import quote

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from tabwarden.exports.formats import FORMATS
from tabwarden.session.wording import label
from tests.support import needs
from tests.support.bridge import RunningBridge, run_cli
from tests.support.site import Site

MARKUP = "</pre></style><img src=/stolen onerror=alert(1)><script>alert(2)</script>{{7*7}}"
HOSTILE = f'"]|--> x\x1b[2J\x9b\u202e{MARKUP}'
PREFILLED, TYPED, CARD, CODE = "prefilled-Otter-81", "typed-Heron-55", "4111111111111111", "739204"
PAGE = f"""<title>Bank</title><input id=old type=password value={PREFILLED}><input id=new type=password>
<input id=card autocomplete=cc-number><input id=code autocomplete=one-time-code>
<button id=show onclick="for (const f of document.querySelectorAll('input')) f.type = 'text'">Show</button>
<button id=add onclick="list.appendChild(document.createElement('li')).append(words)"></button>
<button id=ask onclick="confirm(words)">Ask</button><ul id=list></ul><a id=next href=/next></a>
<script>const words = decodeURIComponent("{quote(HOSTILE)}");
add.textContent = next.textContent = words</script>"""
DRIVES_A_TERMINAL = re.compile("[\x1b\x9b\u202e]")


@pytest.fixture(scope="module")
def killed(chromium, tmp_path_factory):
    """Ten steps were answered, and the last still waited for the operator."""
    flags = ("--launch", "--headless", "--mode", "auto")
    with Site() as site, RunningBridge(tmp_path_factory.mktemp("home"), *flags) as bridge:
        with bridge.agent("<i>agent</i>") as agent:
            site.page("<button id=pay>Pay</button>", "/next")
            agent.browse(site.page(PAGE, "/first"))
            for field, secret in (("#new", TYPED), ("#card", CARD), ("#code", CODE)):
                assert agent.act("type", field, text=secret).effect == "confirmed"
            agent.act("click", "#show")
            agent.act("click", "#add", why=HOSTILE)
            ticket = agent.act("click", "#ask").ticket
            bridge.operator.deny(bridge.operator.card()["id"])
            agent.wait(ticket)
            assert agent.act("click", "#next").navigation
            bridge.operator.set_mode("ask")
            ticket = agent.ask("act", action="click", ref="#pay")
            bridge.operator.deny(bridge.operator.card()["id"], note=HOSTILE)
            assert agent.wait(ticket).status == "denied"
            agent.ask("act", action="doubleclick", ref="#pay")
            bridge.operator.card()
        browser = psutil.Process(bridge.process.pid).children(recursive=True)
        bridge.process.kill()
        for process in psutil.wait_procs(browser, timeout=5)[1]:
            process.kill()
    return bridge


@pytest.mark.parametrize("name", FORMATS)
def test_no_export_holds_a_secret_or_drives_a_terminal(killed, name):
    text = FORMATS[name].export(killed.session, None)
    assert ("allowed by" if name == "changes" else "/first") in text
    assert not [secret for secret in (PREFILLED, TYPED, CARD) if secret in text]
    assert not re.search(rf"(?<![\w.]){CODE}(?!\w)", text)
    assert not DRIVES_A_TERMINAL.search(text)


def test_the_timeline_has_every_answered_step_as_inert_text(killed):
    shown = run_cli(killed.home, "sessions", "show", "last", "--full")
    assert shown.returncode == 0, shown.stderr
    rows = [line for line in shown.stdout.splitlines() if re.match(r"\d+ ", line)]
    assert [int(row.split()[0]) for row in rows] == list(range(1, 12))
    assert "dismissed by operator" in rows[7] and "denied by operator" in rows[9] and "never ran" in rows[10]
    assert "interrupted" in shown.stdout and MARKUP in shown.stdout
    assert not DRIVES_A_TERMINAL.search(shown.stdout) and TYPED not in shown.stdout


def test_json_lines_keep_page_text_exactly_and_leave_out_other_tabs(killed):
    heading, *events = map(json.loads, FORMATS["jsonl"].export(killed.session, None).splitlines())
    assert (heading["format"], heading["status"]) == (1, "interrupted")
    assert [event["seq"] for event in events] == [event.seq for event in killed.events()]
    assert [event["note"] for event in events if "note" in event] == [HOSTILE]
    tabs = [tab for event in events if event["kind"] == "tabs_changed" for tab in event["changed"]]
    assert {tab["url"] for tab in tabs if "holder" not in tab} == {""}


def test_the_map_has_each_move_and_only_its_own_syntax(killed):
    first, *edges = FORMATS["mermaid"].export(killed.session, None).splitlines()
    assert first == "flowchart TD"
    shapes = [re.sub(r'"(?:[\w ./:?=-]|#\d+;)+"', "…", edge).strip() for edge in edges]
    assert shapes == ["p1[…] -->|…| p2[…]", "p2 -->|…| p3[…]"]
    assert "/first" in edges[0] and "9: click link" in edges[1] and "/next" in edges[1]
    assert label("direction LR fa:fa-car _a_b_") == '"#100;irection LR #102;a:fa-car #95;a_b#95;"'


def test_the_report_shows_hostile_text_as_text_and_asks_for_nothing(killed, tmp_path, site):
    (report := tmp_path / "report.html").touch(mode=0o644)
    assert run_cli(killed.home, "sessions", "export", killed.session, "-o", report).returncode == 0
    assert stat.S_IMODE(report.stat().st_mode) == 0o600
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=needs.browser()).new_page()
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(report.as_uri())
        for place in ("#decisions", "#dialogs", "#step-6 dl"):
            expect(page.locator(place)).to_contain_text(rf"\x1b[2J\x9b\u202e{MARKUP}")
        expect(page.locator("#step-6 .diff").first).to_contain_text("<img src=/stolen")
        expect(page.locator("#step-11")).to_contain_text("never ran")
        expect(page.locator("header")).to_contain_text("<i>agent</i>")
        assert page.locator("script, img, [src], [href]:not([href^='#'])").count() == 0
        assert (requests, complaints) == ([report.as_uri()], [])

        def background(**media):
            page.emulate_media(**media)
            return page.evaluate("getComputedStyle(document.querySelector('.step')).backgroundColor")

        assert background(color_scheme="light") != background(color_scheme="dark")
        assert background(media="print") == "rgb(255, 255, 255)"

        # Were markup ever to slip through, the policy would still stop it.
        page.evaluate(
            "src => new Promise(ended => Object.assign(new Image(), {onerror: ended, onload: ended, src}))",
            f"{site.origin}/stolen",
        )
    assert not site.requests
