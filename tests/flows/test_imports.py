"""A Recorder file that was written by hand, run by `tabwarden replay` and judged by the server."""

# A test's page reads best unbroken.
# ruff: noqa: E501

import json
from pathlib import Path

import pytest

from tabwarden.exports import playwright
from tabwarden.flows.from_recorder import parse_recorder_file
from tabwarden.flows.recorder_format import STEP_TYPES
from tests.flows import players
from tests.flows.shop import TELL, take_writes
from tests.support.bridge import run_cli
from tests.support.replays import Replays, told
from tests.support.site import Response
from tests.support.waiting import eventually

SAMPLE = Path(__file__).parent / "files" / "chrome-recorder.json"
START = f"""{TELL}<title>Start</title><style>nav a {{ display: none }} nav:hover a {{ display: inline }}</style>
<nav><span>More</span> <a href=# onclick="tell(`archive at ${{innerWidth}}x${{innerHeight}}`); return false">Archive</a></nav>
<p id=twice ondblclick="tell('double ' + event.shiftKey)">Twice</p><x-box></x-box><i id=spinner></i>
<canvas width=80 height=40 style="display: block" onclick="tell(`drew ${{event.offsetX}} ${{event.offsetY}}`)"></canvas>
<iframe src=/frame height=40></iframe><div id=list style="height: 30px; overflow: auto"><p style="height: 300px">List</div>
<a href=/terms target=_blank>Terms</a>
<form method=post action=/order><select name=size><option value=1>2<option value=2>3</select>
<input type=checkbox name=gift aria-label=Gift><input id=customer name=customer aria-label=Customer><button>Go</button></form>
<div style="height: 2000px"></div><script>
const box = document.querySelector("x-box").attachShadow({{mode: "open"}});
box.innerHTML = `<button class=inner onclick="tell('inner')" oncontextmenu="tell('menu'); return false">Inner</button>`;
onkeydown = onkeyup = (event) => {{ if (event.key === "Shift") tell(event.type) }};
onscrollend = () => scrollY === 300 && window.spinner && setTimeout(() => {{
  window.spinner?.remove();
  document.body.insertAdjacentHTML("beforeend", `<b class=late title=late data-seen="${{list.scrollTop}} 300"></b>`.repeat(2));
}}, 200);
</script>"""
HEARD = [
    *[
        "archive at 700x500",
        "keydown",
        "double true",
        "keyup",
        "menu",
        "inner",
        "drew 30 12",
        "framed",
        "agreed",
    ],
    "size=2&gift=on&customer=Zo%C3%AB",
]


@pytest.fixture
def flow(site, tmp_path):
    site.route("/start", Response(START))
    site.route("/frame", Response(f"{TELL}<button onclick=\"tell('framed')\">Pay</button>"))
    site.route("/terms", Response(f"{TELL}<button onclick=\"tell('agreed')\">Agree</button>"))
    (file := tmp_path / "flow.json").write_text(
        SAMPLE.read_text(encoding="utf-8").replace("http://shop.example", site.origin), encoding="utf-8"
    )
    return file


def heard(site):
    return [body for _, body in take_writes(site)]


def test_a_dialog_that_the_file_knows_nothing_of_waits_for_the_operator(bridge, operator, site):
    button = """<button onclick="if (confirm('Sure?')) { tell('sure'); this.after('Gone') }">Go</button>"""
    site.route("/asks", Response(TELL + button))
    steps = [
        {"type": "navigate", "url": f"{site.origin}/asks"},
        {"type": "click", "selectors": ["button"], "offsetX": 1, "offsetY": 1},
        {"type": "waitForElement", "selectors": ["text/Gone"]},
    ]
    earlier, replays = set(bridge.state().steps), Replays(bridge)

    def has_met_the_dialog():
        results = (step.result for step in bridge.state().steps.values() if step.id not in earlier)
        return any(result and result.reply.reason == "dialog_open" for result in results)

    replays.start(flow=parse_recorder_file(json.dumps({"title": "t", "steps": steps}), "t"), mode="auto")
    try:
        eventually(has_met_the_dialog)
        operator.approve(operator.card()["id"])
        progress = replays.at_rest()
        assert progress.state == "passed", told(progress)
        assert heard(site) == ["sure"]
    finally:
        replays.stop()


def test_every_type_of_step_and_kind_of_selector_replays(bridge, site, flow):
    assert {step["type"] for step in json.loads(flow.read_bytes())["steps"]} == STEP_TYPES.keys()
    done = run_cli(bridge.home, "replay", str(flow))
    assert done.returncode == 0, done.stdout + done.stderr
    assert heard(site) == HEARD


@pytest.mark.usefixtures("chromium")
def test_it_does_the_same_as_a_playwright_test(site, flow):
    (test := flow.with_name("test_flow.py")).write_text(
        playwright.export(parse_recorder_file(flow.read_text(encoding="utf-8"), flow.name)),
        encoding="utf-8",
    )
    code, output = players.plain_pytest(test)
    assert code == 0, output
    assert heard(site) == HEARD


def stops_at(bridge, site, *steps):
    """What the replay of a short file says where it stops."""
    url = site.route("/form", Response(f"{TELL}<form method=post action=/sent><input autofocus></form>"))
    focus = {"type": "change", "selectors": ["input"], "value": "x", "timeout": 30_000}
    text = json.dumps({"title": "Short", "steps": [{"type": "navigate", "url": url}, focus, *steps]})
    report = Replays(bridge).diverges(flow=parse_recorder_file(text, "short.json"))
    assert site.writes == []
    return report.model_dump_json()


@pytest.mark.parametrize(
    ("tool", "step"),
    [
        ("debug", {"type": "waitForExpression", "expression": "(tell('ran'), true)"}),
        ("act", {"type": "keyDown", "key": "Enter"}),
    ],
)
def test_scripts_and_keys_meet_the_gate(bridge, site, set_policy, tool, step):
    set_policy(f'[[rule]]\ntool = "{tool}"\nclass = "commit"\ndecision = "deny"\nbecause = "Not here"')
    assert "Not here" in stops_at(bridge, site, step)


@pytest.mark.parametrize(
    ("wait", "found"),
    [
        ({"type": "waitForElement", "selectors": ["input"], "count": 2}, "matches 1 element, not >= 2"),
        ({"type": "waitForElement", "selectors": ["input"], "properties": {"value": "y"}}, "its property"),
        ({"type": "waitForExpression", "expression": "nothing.here"}, "nothing is not defined"),
    ],
)
def test_a_wait_that_runs_out_stops_the_replay_and_says_what_was_there(bridge, site, wait, found):
    assert found in stops_at(bridge, site, wait | {"timeout": 200}, {"type": "keyDown", "key": "Enter"})
