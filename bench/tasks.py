"""Three whole tasks, and the characters that each contender makes its agent read to do them."""

import re
import shutil
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench.agents import AGENTS, Agent, Control
from bench.contenders import Tabwarden, excusing_a_peer
from bench.figures import progress, table, verdict
from bench.pages import Page, ProbedSite
from bench.stdio import BenchError
from tests.support import django_admin
from tests.support.processes import scratch_folder
from tests.support.site import Folder
from tests.support.waiting import eventually

TODOS = ["Buy milk", "Walk the dog", "Pay rent"]
EMAIL = "ada@example.org"
TARGETS = {"tabwarden": 0.5, "tabwarden, with outlines": 0.8}

Transcript = list[tuple[str, str]]


def _require(agent: Agent, found: object, wanted: object) -> None:
    if found != wanted:
        raise BenchError(f"{agent.tool.name} ended with {found!r}, not {wanted!r}.")


def todomvc(agent: Agent) -> Transcript:
    """Add three things to do, tick the second, and see that it is ticked."""
    with ProbedSite(Page.named("todomvc"), button=False) as site:
        agent.visit(site.url)
        [field] = agent.refs(Control("textbox", ""))
        agent.enter_lines(field, TODOS)
        checkbox = agent.checkbox_beside(TODOS[1])
        agent.seen = ""
        agent.click(checkbox)
        agent.learn("Clear completed", r"(Clear completed \(1\))")
        transcript = list(agent.tool.transcript)
        agent.visit(site.blank)
        stored = "".join(site.report().storage.values())
    ticks = re.findall(r'"title":"(.*?)","completed":(\w+)', stored)
    _require(agent, ticks, list(zip(TODOS, ["false", "true", "false"], strict=True)))
    return transcript


def edit_user(project: Path, agent: Agent) -> Transcript:
    """Log in, open Users, then admin, set the email address, save, and see that it was saved."""
    with scratch_folder() as copy:
        admin = django_admin.DjangoAdmin(Path(shutil.copytree(project, copy, dirs_exist_ok=True)))
        try:
            eventually(admin.is_listening, timeout=60)
            agent.visit(admin.url)
            login = {
                Control("textbox", "Username"): admin.username,
                Control("textbox", "Password"): admin.password,
            }
            agent.send_form(login, Control("button", "Log in"))
            agent.follow(Control("link", "Users"))
            agent.follow(Control("link", "admin"))
            agent.send_form({Control("textbox", "Email address"): EMAIL}, Control("button", "Save"))
            agent.learn("successfully", "(was changed successfully)")
            _require(agent, admin.query("select email from auth_user"), [(EMAIL,)])
        finally:
            admin.stop()
    return list(agent.tool.transcript)


def look_up(agent: Agent) -> Transcript:
    """In which version did integers get a population count?"""
    page = Page.named("stdtypes")
    with Folder(page.root) as docs:
        agent.visit(f"{docs.origin}/{page.path}")
        passage = agent.passage("population count", "version")
    _require(agent, re.findall(r"New in version (\d+\.\d+)", passage)[:1], ["3.10"])
    return list(agent.tool.transcript)


def _save(folder: Path, name: str, transcripts: list[Transcript]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    text = "".join(f">>> {call}\n{reply}\n\n" for transcript in transcripts for call, reply in transcript)
    (folder / f"{'-'.join(re.findall(r'[a-z]+', name))}.txt").write_text(text, encoding="utf-8")


def _play(name: str, tasks: list[Callable[[Agent], Transcript]], options: Namespace) -> list[Transcript]:
    progress(f"tasks: {name}")
    kind, agent = AGENTS[name]
    transcripts = []
    with kind.running(options.browser, frugal=True) as tool:
        for task in tasks:
            tool.transcript.clear()
            transcripts.append(task(agent(tool)))
    if options.transcripts:
        _save(options.transcripts, name, transcripts)
    return transcripts


def run(options: Namespace) -> None:
    played: dict[str, list[Transcript]] = {}
    failures: list[str] = []
    with scratch_folder() as project:
        django_admin.create_project(project)
        tasks = [todomvc, partial(edit_user, project), look_up]
        for name, (kind, _) in AGENTS.items():
            if kind.name in options.contenders:
                with excusing_a_peer(kind.name, failures):
                    played[name] = _play(name, tasks, options)
    _print(played)
    print(*failures, sep="\n", end="\n" * bool(failures))


def _print(played: dict[str, list[Transcript]]) -> None:
    names = list(played)
    sizes = {name: [sum(len(text) for _, text in each) for each in played[name]] for name in names}
    best = min((sum(sizes[name]) for name in names if AGENTS[name][0] is not Tabwarden), default=0)
    rows = []
    for name in names:
        total = sum(sizes[name])
        judged = ["", ""]
        if best and AGENTS[name][0] is Tabwarden:
            judged = [f"{total / best:.2f}×", f"{TARGETS[name]}×, {verdict(total <= TARGETS[name] * best)}"]
        calls = sum(map(len, played[name]))
        rows.append([name, *(f"{size:,}" for size in [*sizes[name], total]), calls, *judged])
    header = ["", "TodoMVC", "Django admin", "stdtypes", "Total", "Calls", "Against the best", "Target"]
    table("Characters read in three tasks", header, rows)
