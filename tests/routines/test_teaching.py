"""A person does a job with a real mouse and keyboard, and it then runs for other rows."""

import json
import subprocess

import pytest

from tabwarden.polling import attempts
from tests.support import needs
from tests.support.bridge import TABWARDEN, RunningBridge, run_cli
from tests.support.devtools import DEVTOOLS_FLAG, DevTools
from tests.support.expenses import Expenses
from tests.support.processes import in_terminal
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


def test_a_job_with_an_upload_is_taught_from_the_console(chromium, site, tmp_path):
    home, folder = tmp_path / "home", tmp_path / "scans"
    for each in (home, folder):
        each.mkdir()
    (home / "policy.toml").write_text(f"[uploads]\nfolders = [{json.dumps(str(folder))}]")
    for name in ("march", "april"):
        (folder / f"{name}.txt").write_text(f"The scan of {name}")
    form = """<form method=post action=/scans enctype=multipart/form-data>
    <button style="position: fixed; inset: 200px">Send</button>
    <label>Scan <input type=file name=scan></label></form>"""
    url = site.page(form, "/scans/new")
    with (
        RunningBridge(home, "--launch", "--headless", "--mode", "auto", DEVTOOLS_FLAG) as bridge,
        DevTools(home / "profile") as person,
        in_terminal(bridge.environment) as console,
    ):
        console.sees("recording")
        console.press("C-t")
        console.sees("Teach a routine")
        console.press("scans", "Tab", url, "Enter")
        eventually(lambda: any(tab["url"] == url for tab in person.targets("page")))
        page = person.attach("page", "/scans/new")
        eventually(lambda: person.evaluate(page, "!!document.querySelector('tabwarden-sign')"))
        field = person.send("Runtime.evaluate", page, expression="document.querySelector('input')")["result"]
        person.send(
            "DOM.setFileInputFiles", page, objectId=field["objectId"], files=[str(folder / "march.txt")]
        )
        for kind in ("mousePressed", "mouseReleased"):
            person.send(
                "Input.dispatchMouseEvent", page, type=kind, x=220, y=210, button="left", clickCount=1
            )
        eventually(lambda: site.writes)
        console.sees("3 steps")
        console.press("C-t")
        console.sees("Is the job done?")
        # A question takes no key at first, and none that is repeated quickly.
        for _ in attempts(20, pause=1):
            if "Is the job done?" not in console.screen:
                break
            console.press("Enter")
        eventually((home / "routines" / "scans.toml").exists)
        (rows := tmp_path / "rows.csv").write_text(f"scan\n{folder / 'april.txt'}\n")
        result = run_cli(home, "replay", "scans", "--rows", str(rows))
    assert result.returncode == 0, (
        (home / "routines" / "scans.toml").read_text() + result.stdout + result.stderr
    )
    assert ["The scan of april" in str(write.body) for write in site.writes] == [False, True]
