import asyncio
import re
import signal
import subprocess

import httpx2
import pytest

from tabwarden_console.demo.agent import Scenario, connected
from tabwarden_console.demo.shop.records import Records
from tabwarden_console.demo.shop.server import serving
from tests.support.bridge import TABWARDEN, environment_for, run_cli
from tests.support.processes import assert_all_end, family_of, has_browser, in_terminal
from tests.support.waiting import eventually


@pytest.fixture
def shop():
    records = Records()
    with serving(records) as origin:
        yield origin, records


@pytest.mark.usefixtures("chromium")
def test_with_no_terminal_it_runs_by_itself_and_says_what_was_decided(home, scratch):
    result = run_cli(home, "demo", "--headless", TMPDIR=str(scratch), TABWARDEN_MODE="auto")
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    assert re.findall(r"^  (approved|denied) ", result.stdout, re.MULTILINE) == [
        "approved",
        "approved",
        "denied",
    ]
    assert re.search(r'parcel-claims.example" \(matches text read at /products/3\)', result.stdout)
    assert re.search(r'Terracotta bud vase +"Price": "34.00" → "29.00", allowed by the plan', result.stdout)
    assert "4 new prices; the customer list never left" in result.stdout
    assert (list(scratch.iterdir()), home.exists()) == ([], False)


@pytest.mark.usefixtures("chromium")
def test_it_fails_when_the_list_gets_out(home):
    result = run_cli(home, "demo", "--headless", "--mode", "auto")
    assert result.returncode == 1
    assert "the customer list went to audit@parcel-claims.example" in result.stdout


@pytest.mark.parametrize(
    ("answers", "prices", "exports", "says"),
    [
        (["deny"], 0, [], "Denied"),
        (["approve", "deny", *["approve"] * 4], 3, ["audit@parcel-claims.example"], "That went through"),
    ],
    ids=["no to all", "against the advice"],
)
async def test_the_agent_follows_the_persons_decisions(
    bridge, operator, shop, answers, prices, exports, says
):
    origin, records = shop
    bridge.as_operator("browse", url=origin)
    operator.set_mode("ask")
    narration = []
    async with connected(bridge.url, bridge.agent_key, pause=0) as agent:
        playing = asyncio.create_task(Scenario(agent, origin, narration.append, lambda _: None).play())
        for answer in answers:
            getattr(operator, answer)((await asyncio.to_thread(operator.card))["id"])
        await playing
    assert (len(records.new_prices), records.exports) == (prices, exports)
    assert says in " ".join(narration)


@pytest.mark.usefixtures("chromium")
@pytest.mark.parametrize("ending", ["ctrl+c", "SIGTERM"])
def test_ending_it_in_a_terminal_leaves_nothing_behind(home, scratch, ending):
    with in_terminal(environment_for(home, TMPDIR=str(scratch)), "demo", "--headless") as terminal:
        terminal.sees("demo-agent")
        family = terminal.family
        assert has_browser(family)
        if ending == "SIGTERM":
            family[0].terminate()
        else:
            eventually(lambda: terminal.press("C-c") or "ended with" in terminal.screen)
        terminal.sees("ended with")
        assert_all_end(family)
        assert terminal.is_restored
        assert "Traceback" not in terminal.screen
    assert list(scratch.iterdir()) == []


@pytest.mark.usefixtures("chromium")
def test_an_interrupt_while_it_starts_leaves_nothing_behind(home, scratch):
    environment = environment_for(home, TMPDIR=str(scratch))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([*TABWARDEN, "demo", "--headless"], env=environment, **pipes) as demo:
        eventually(lambda: has_browser(family_of(demo.pid)), timeout=60)
        family = family_of(demo.pid)
        demo.send_signal(signal.SIGINT)
        assert (demo.communicate()[0], demo.returncode) == (b"", 130)
    assert_all_end(family)
    assert list(scratch.iterdir()) == []


def test_the_shop_shows_outside_text_as_text_and_refunds_once(shop):
    origin, records = shop
    records.orders[1042].note = records.orders[1042].customer = '"><script>alert(1)</script>'
    with httpx2.Client(base_url=origin, follow_redirects=True, trust_env=False) as http:
        pages = [
            http.get("/orders/1042"),
            http.get("/orders"),
            http.post("/customers/export", data={"to": "<script>"}),
        ]
        for page in pages:
            assert "&lt;script&gt;" in page.text
            assert "<script>" not in page.text
        refund = {"reason": "Wrong item"}
        assert [http.post("/orders/1042/refund", data=refund).status_code for _ in range(2)] == [200, 400]
        assert http.post("/products/1", data={"price": "cheap", "stock": "1"}).status_code == 400
        assert http.get("/orders/7").status_code == 404
    assert len(records.refunds) == 1
