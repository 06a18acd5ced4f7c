"""Gitea: Go templates, Fomantic UI menus, and Monaco."""

from bench.apps.harness.agent import Agent, step
from bench.apps.harness.app import App, PlantedFault, Site
from bench.apps.harness.releases import CondaForge
from bench.apps.harness.sight import Target, control
from bench.apps.harness.witness import State

_PASSWORD = "birch-Ladle-9052"
_DATABASE = "data/gitea.db"
_README = "# Orchard\n\nPrune in March.\n"

_SETTINGS = """
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true

[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true

[database]
DB_TYPE = sqlite3

[security]
INSTALL_LOCK = true

[picture]
DISABLE_GRAVATAR = true

[cron.update_checker]
ENABLED = false
"""


def _gitea(site: Site) -> list[str]:
    (site.folder / "app.ini").write_text(_SETTINGS.format(port=site.port))
    return ["gitea", "--work-path", str(site.folder), "--config", str(site.folder / "app.ini")]


def prepare(site: Site) -> None:
    user = ["--username", "ada", "--password", _PASSWORD, "--email", "ada@example.org"]
    site.run(*_gitea(site), "migrate")
    site.run(*_gitea(site), "admin", "user", "create", *user, "--must-change-password=false")


def start(site: Site) -> list[str]:
    return [*_gitea(site), "web"]


def _make_a_repository(agent: Agent) -> None:
    agent.act("click", control("link", "New Repository"))
    agent.act("type", control("textbox", "Repository Name"), text="orchard")
    agent.act("form", control("combobox", "Issue Labels"), value="Default")
    agent.act("form", control("checkbox", "Initialize Repository"), value=True)
    agent.act("click", control("button", "Create Repository"), stored=lambda state: state["labels"])


def _label_by_clicks(agent: Agent) -> None:
    agent.act("click", Target(r'\w+ "Labels"', {"query": "Labels"}), shows="Clear labels")
    agent.act("click", control("link", "bug"))
    agent.act("click", control("heading", "Spring work"), stored=lambda state: state["issue labels"])


def _work_on_an_issue(agent: Agent) -> None:
    agent.act("click", control("link", "Issues"), shows="No results")
    agent.act("click", control("link", "New Issue"))
    agent.batch(
        step("type", control("textbox", "Title"), text="Spring work"),
        step("type", control("textbox", "Leave a comment"), text="- [ ] Prune\n- [ ] Mulch"),
        step("click", control("button", "Create Issue")),
        stored=lambda state: state["issues"],
    )
    agent.act("click", control("heading", "Spring work"), effect="none")
    agent.act(
        "click",
        control("checkbox", "Prune"),
        stored=lambda state: state["issues"]["Spring work"].splitlines() == ["- [x] Prune", "- [ ] Mulch"],
    )
    agent.act(
        "form",
        control("combobox", "Labels"),
        value="bug",
        stored=lambda state: state["issue labels"] == ["bug"],
        otherwise=lambda: _label_by_clicks(agent),
    )
    agent.act("click", control("button", "Delete"), shows="Delete this issue?")
    agent.act("click", control("button", "Yes"), stored=lambda state: not state["issues"])


def _edit_a_file(agent: Agent) -> None:
    editor = control("textbox", "Editor content")
    agent.act("click", control("link", "Code"))
    agent.act("click", control("link", "Edit File"))
    agent.learn("orchard", "wait", text="# orchard")
    agent.act("type", editor, text=_README)
    agent.act(
        "click", control("button", "Commit Changes"), stored=lambda state: state["readmes"] == [_README]
    )


def job(agent: Agent, site: Site) -> None:
    agent.visit(f"{site.origin}/user/login")
    agent.batch(
        step("type", control("textbox", "Username"), text="ada"),
        step("type", control("textbox", "Password"), text="{{secret:GITEA}}"),
        step("click", control("button", "Sign In")),
        shows="No Activity",
    )
    _make_a_repository(agent)
    _work_on_an_issue(agent)
    _edit_a_file(agent)


def read(site: Site) -> State:
    issue_labels = "select name from issue_label join label on label.id = label_id order by name"
    repositories = [
        name for (name,) in site.query(_DATABASE, "select name from repository where not is_empty")
    ]
    return {
        "repositories": repositories,
        "labels": [name for (name,) in site.query(_DATABASE, "select name from label order by name")],
        "issues opened": site.query(_DATABASE, "select total(max_index) from issue_index")[0][0],
        "issues": dict(site.query(_DATABASE, "select name, content from issue")),
        "issue labels": [name for (name,) in site.query(_DATABASE, issue_labels)],
        "readmes": [
            site.run("git", "-C", f"data/gitea-repositories/ada/{name}.git", "show", "HEAD:README.md")
            for name in repositories
        ],
    }


def _fault(what: str, when: str, sql: str, at: str) -> PlantedFault:
    return PlantedFault(
        what, lambda site: site.alter(_DATABASE, f"create trigger fault {when} begin {sql}; end"), at
    )


APP = App(
    title="Gitea",
    release=CondaForge("gitea=1.25.5"),
    prepare=prepare,
    start=start,
    secrets={"GITEA": _PASSWORD},
    background=["/fetch-redirect"],
    job=job,
    read=read,
    wanted={
        "repositories": ["orchard"],
        "labels": lambda labels: {"bug", "wontfix"} <= set(labels),
        "issues opened": 1,
        "issues": {},
        "readmes": [_README],
    },
    faults=[
        _fault(
            "another value stored", "after insert on issue", "update issue set name = 'Other'", "Create Issue"
        ),
        _fault("an error answer", "before update of content on issue", "select raise(abort, 'no')", "Prune"),
        _fault("a save dropped", "before insert on issue_label", "select raise(ignore)", "Labels"),
    ],
)
