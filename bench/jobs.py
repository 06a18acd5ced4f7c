"""A job on each of two real apps, done with Tabwarden and with Playwright MCP by one script."""

import statistics
from argparse import Namespace
from collections.abc import Callable

from bench.agents import Agent, Control, PlaywrightAgent, TabwardenAgent
from bench.apps import app_named
from bench.apps.harness.app import App, Site
from bench.contenders import Contender, Playwright, Tabwarden
from bench.figures import progress, table, timed
from bench.stdio import BenchError
from tests.support.processes import scratch_folder
from tests.support.waiting import eventually

PLAYERS: dict[str, tuple[type[Contender], type[Agent], bool]] = {
    "Tabwarden, as shipped": (Tabwarden, TabwardenAgent, False),
    "@playwright/mcp, with snapshots and no settling": (Playwright, PlaywrightAgent, False),
    "@playwright/mcp, with no snapshots": (Playwright, PlaywrightAgent, True),
}
"""With whether each is set to say the least."""


def _sign_in(agent: Agent, app: App, url: str, button: str) -> None:
    [password] = app.secrets.values()
    agent.visit(url)
    fields = {Control("textbox", "Username"): "ada", Control("textbox", "Password"): password}
    agent.send_form(fields, Control("button", button))


def _in_gitea(agent: Agent, app: App, site: Site) -> Callable[[], bool]:
    """Makes a repository, opens an issue in it, and deletes that."""
    _sign_in(agent, app, f"{site.origin}/user/login", "Sign In")
    agent.follow(Control("link", "New Repository"))
    agent.send_form(
        {Control("textbox", "Repository Name"): "orchard"}, Control("button", "Create Repository")
    )
    agent.visit(f"{site.origin}/ada/orchard/issues")
    agent.follow(Control("link", "New Issue"))
    fields = {Control("textbox", "Title"): "Spring work", Control("textbox", "Leave a comment"): "Prune"}
    agent.send_form(fields, Control("button", "Create Issue"))
    agent.follow(Control("button", "Delete"))
    agent.follow(Control("button", "Yes"))
    return lambda: (state := app.read(site))["issues opened"] == 1 and not state["issues"]


def _in_wagtail(agent: Agent, app: App, site: Site) -> Callable[[], bool]:
    """Publishes a page, and deletes another."""
    _sign_in(agent, app, f"{site.origin}/admin/", "Sign in")
    agent.follow(Control("button", "Pages"))
    for name in ("Home", "Add child page", "Article"):
        agent.follow(Control("link", name))
    agent.send_form({Control("textbox", "Title"): "Opening hours"}, Control("button", "More actions"))
    agent.follow(Control("button", "Publish"))
    agent.follow(Control("button", "More options for 'Old notice'"))
    agent.follow(Control("link", "Delete"))
    agent.follow(Control("button", "Yes, delete"))
    return lambda: app.read(site)["pages"].keys() == {"Summer menu", "Winter menu", "Opening hours"}


JOBS = {"gitea": _in_gitea, "wagtail": _in_wagtail}


def _play(name: str, player: str, options: Namespace) -> tuple[float, int, int]:
    """Seconds, calls and characters."""
    (kind, agent, frugal), app = PLAYERS[player], app_named(name)
    with scratch_folder() as folder:
        site = app.site_in(folder / "app")
        with app.running(site), kind.running(options.browser, frugal=frugal) as tool:
            # A peer starts its browser at its first call.
            tool.open(f"{site.origin}/robots.txt")
            tool.transcript.clear()
            milliseconds, is_done = timed(lambda: JOBS[name](agent(tool), app, site))
            try:
                eventually(is_done)
            except AssertionError:
                raise BenchError(f"{player} did not do the job in {app.title}.") from None
    return milliseconds / 1000, len(tool.transcript), sum(len(text) for _, text in tool.transcript)


def run(options: Namespace) -> None:
    rows = []
    for name in JOBS:
        for player in PLAYERS:
            progress(f"jobs: {name}, {player}")
            runs = [_play(name, player, options) for _ in range(options.repeats)]
            seconds, calls, characters = map(statistics.median, zip(*runs, strict=True))
            rows.append(
                [app_named(name).title, player, f"{seconds:.1f} s", f"{calls:.0f}", f"{characters:,.0f}"]
            )
    table("A job on a real app", ["App", "Tool", "Time", "Calls", "Characters"], rows)
