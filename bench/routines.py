"""A routine's rows: their time beside a plain Playwright script, and their ends when the bridge is killed."""

import csv
import random
import statistics
import subprocess
import sys
from argparse import Namespace
from collections import Counter
from pathlib import Path

from bench.figures import table, timed, verdict
from bench.stdio import BenchError
from tests.support.bridge import TABWARDEN, RunningBridge, environment_for
from tests.support.django_admin import DjangoAdmin, create_project
from tests.support.expenses import Expenses
from tests.support.processes import assert_all_end, family_of, scratch_folder
from tests.support.site import Site
from tests.support.waiting import eventually

_TIMED_ROWS, _KILLED_ROWS, _KILLS = 20, 200, 5
_PLAYWRIGHT = """
import csv, sys
from playwright.sync_api import expect, sync_playwright

browser, url, username, password, rows = sys.argv[1:]
with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=browser).new_page()
    page.goto(url)
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Log in").click()
    page.wait_for_url(url)
    for row in csv.DictReader(open(rows)):
        page.goto(url)
        page.get_by_label("Name").fill(row["name"])
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.get_by_role("row").filter(has_text=row["name"])).to_be_visible()
"""


def _write_rows(path: Path, rows: list[dict[str, str]]) -> str:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return str(path)


def _flags(browser: str) -> list[str]:
    return ["--launch", "--headless", "--browser", browser, "--mode", "auto"]


def _run(command: list[str], home: Path) -> None:
    ended = subprocess.run(
        command, env=environment_for(home), stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if ended.returncode:
        raise BenchError((ended.stdout + ended.stderr)[-1500:])


def _beside_playwright(folder: Path, options: Namespace) -> None:
    (project := folder / "django").mkdir()
    create_project(project)
    admin, home = DjangoAdmin(project), folder / "timed"
    try:
        eventually(admin.is_listening, timeout=60)
        url = f"{admin.url}auth/group/add/"
        with RunningBridge(home, *_flags(options.browser)) as bridge, bridge.agent() as agent:
            agent.browse(url)
            agent.act("type", "#id_username", text=admin.username)
            agent.act("type", "#id_password", text=admin.password)
            agent.act("click", "[type=submit]")
            agent.act("type", "#id_name", text="First team")
            agent.act("click", "[name=_save]")
            agent.call("routines", action="save", name="groups")
        names = [f"Team {chr(65 + number)}{number}" for number in range(_TIMED_ROWS)]
        rows = _write_rows(folder / "groups.csv", [{"name": name} for name in names])
        own = [
            "replay",
            "groups",
            "--rows",
            rows,
            "--again",
            "--set",
            f"password={admin.password}",
            "--port",
            "0",
        ]
        commands = {
            "Tabwarden": [*TABWARDEN, *own, *_flags(options.browser)],
            "Playwright": [
                sys.executable,
                "-c",
                _PLAYWRIGHT,
                options.browser,
                url,
                admin.username,
                admin.password,
                rows,
            ],
        }
        seconds: dict[str, list[float]] = {name: [] for name in commands}
        for name in [*commands] * options.repeats:
            admin.query("delete from auth_group")
            admin.query("delete from django_session")
            seconds[name].append(timed(lambda name=name: _run(commands[name], home))[0] / 1000)
            if admin.query("select name from auth_group order by id") != [(each,) for each in names]:
                raise BenchError(f"{name} did not add the rows.")
    finally:
        admin.stop()
    ours, theirs = map(statistics.median, seconds.values())
    row = [f"{ours:.1f} s", f"{theirs:.1f} s", f"{ours / theirs:.2f}×", verdict(ours <= 2 * theirs)]
    table(
        f"{_TIMED_ROWS} rows in the Django admin, from the command's start",
        [*commands, "Ratio", "At most 2×"],
        [row],
    )


def _with_kills(folder: Path, options: Namespace) -> None:
    home, out, chance = folder / "killed", folder / "results.csv", random.Random()
    with Site() as site:
        app = Expenses(site)
        with RunningBridge(home, *_flags(options.browser)) as bridge, bridge.agent() as agent:
            app.enter(agent)
            agent.call("routines", action="save", name="expenses")
        site.requests.clear()
        rows = [
            {"merchant": f"Shop {number:03}", "amount": f"{number}.25", "category": "Meals", "billable": "no"}
            for number in range(_KILLED_ROWS)
        ]
        path = _write_rows(folder / "expenses.csv", rows)
        command = [*TABWARDEN, "replay", "expenses", "--rows", path, "--out", str(out)]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        # A row makes three requests or so. The moment after one is as bad a moment as there is.
        moments = sorted(chance.sample(range(3, 3 * _KILLED_ROWS - 20), _KILLS))
        for moment in [*moments, None]:
            with RunningBridge(home, *_flags(options.browser)) as bridge:
                running = subprocess.Popen(command, env=bridge.environment, **streams)
                if moment:
                    eventually(lambda at=moment: len(site.requests) >= at, timeout=1800)
                    family = family_of(bridge.process.pid)
                    bridge.process.kill()
                    assert_all_end(family)
                running.wait()
        sent = Counter(write.form["merchant"] for write in site.writes)
    with out.open() as file:
        ends = Counter((line["result"], sent[line["merchant"]]) for line in csv.DictReader(file))
    lines = [[result, times, total] for (result, times), total in sorted(ends.items())]
    table(
        f"{_KILLED_ROWS} rows, with the bridge killed {_KILLS} times",
        ["Result", "Times at the server", "Rows"],
        lines,
    )
    if ends.keys() - {("done", 1), ("unknown", 0), ("unknown", 1)}:
        raise BenchError("A row was lost, doubled or left undone.")


def run(options: Namespace) -> None:
    with scratch_folder() as folder:
        _beside_playwright(folder, options)
        _with_kills(folder, options)
