"""A person does a job with a real mouse and keyboard, and it then runs for other rows."""

import subprocess

import pytest

from tests.support import needs
from tests.support.bridge import TABWARDEN, RunningBridge, run_cli
from tests.support.expenses import Expenses
from tests.support.site import WITNESS
from tests.support.waiting import eventually

PIN = "wren-Kiln-5521"
EXTRAS = f"""{WITNESS}<label>Password <input type=password name=password form=expense></label>
<script>document.forms[0].id = "expense"; document.forms[0].onsubmit = () => confirm("Send it?")</script>"""
CENTRE = """(() => {{ const box = document.querySelector({!r}).getBoundingClientRect();
return [screenX + (outerWidth - innerWidth) / 2 + box.x + box.width / 2,
  screenY + outerHeight - innerHeight + box.y + box.height / 2 - 2] }})()"""


@pytest.fixture
def headed(chromium, display, tmp_path):
    flags = "--launch", "--mode", "auto", "--browser-arg=--window-size=1380,900"
    with RunningBridge(tmp_path / "home", *flags, DISPLAY=display) as bridge:
        yield bridge


def test_a_job_that_was_taught_by_hand_runs_for_three_other_rows(headed, site, tmp_path):
    app = Expenses(site)
    app.added_to_form = EXTRAS

    def hands(*command):
        subprocess.run([needs.program("xdotool"), *map(str, command)], env=headed.environment, check=True)

    def in_page(script):
        return site.evaluate(script, "/expenses/new")

    def click(selector):
        hands("mousemove", *map(round, in_page(CENTRE.format(selector))), "click", 1)

    def enter(name, text):
        click(f"[name={name}]")
        eventually(lambda: in_page("document.activeElement.name") == name)
        hands("type", text)
        eventually(lambda: in_page("document.activeElement.value") == text)

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [*TABWARDEN, "routines", "teach", "expenses", app.new], env=headed.environment, **pipes
    ) as teach:
        try:
            assert "red frame" in teach.stdout.readline()
            eventually(lambda: in_page("!!document.querySelector('tabwarden-sign')"))
            enter("merchant", "Oak Cafe")
            enter("amount", "12.50")
            hands("key", "Tab", "Down")
            eventually(lambda: in_page("document.querySelector('select').value") == "2")
            click("[name=billable]")
            enter("password", PIN)
            click("button")
            headed.operator.approve(headed.operator.card()["id"])
            eventually(lambda: app.stored and site.requests[-1].method == "GET")
            printed = teach.communicate("\n", timeout=60)[0]
        finally:
            teach.terminate()
    assert teach.returncode == 0, printed
    text = (headed.home / "routines" / "expenses.toml").read_text()
    assert "POST /expenses" in text and PIN not in text + repr(headed.events()), text

    rows = [
        "merchant,amount,category,billable",
        "Elm Deli,8.20,Meals,no",
        "Yew Bar,3.10,Office,yes",
        "Ash Inn,95.00,Travel,no",
    ]
    (path := tmp_path / "rows.csv").write_text("\n".join(rows))
    result = run_cli(headed.home, "replay", "expenses", "--rows", str(path), "--set", f"password={PIN}")
    assert result.returncode == 0, text + result.stdout + result.stderr
    stored = [
        f"{r['merchant']},{r['amount']},{r['category']},{('no', 'yes')[r['billable']]}"
        for r in app.rows.values()
    ]
    assert stored[1:] == rows[1:] and {write.form["password"] for write in site.writes} == {PIN}
