"""The stock Django admin: server-made forms, and a few scripts of its own."""

from bench.apps.harness.agent import Agent, step
from bench.apps.harness.app import App, Site
from bench.apps.harness.releases import PyPI
from bench.apps.harness.sight import Target, control
from bench.apps.harness.witness import State

_PASSWORD = "cedar-Trowel-6630"
_PEOPLE = {"bea": ("Beatrix", "Holm"), "cyd": ("Cydney", "Marsh")}
_SEED = f"""
from django.contrib.auth.models import Group, User
from django.core.management import call_command

call_command("migrate")
User.objects.create_superuser("ada", password={_PASSWORD!r})
for name in ("bea", "cyd", "dov", "eli"):
    User.objects.create_user(name)
for name in ("Interns", "Temps"):
    Group.objects.create(name=name)
"""


def prepare(site: Site) -> None:
    site.run("django-admin", "startproject", "stock", ".")
    site.run("python", "manage.py", "shell", "--command", _SEED)


def _link(name: str) -> Target:
    return Target(f'(?i)link "{name}"', {"query": name, "role": "link", "limit": 8})


def _save(agent: Agent, button: str = "Save") -> None:
    agent.act(
        "click", Target(f'(?i)button "{button}"', {"query": button, "role": "button"}), shows="successfully"
    )


def _work_on_groups(agent: Agent) -> None:
    agent.act("click", _link("Groups"))
    agent.act("click", _link("Add group"))
    agent.act("type", control("textbox", "Name"), text="Editors")
    _save(agent, "Save and add another")
    agent.act("type", control("textbox", "Name"), text="Auditors")
    _save(agent)
    agent.act("click", _link("Interns"))
    agent.act("type", control("textbox", "Name"), text="Trainees")
    _save(agent)
    agent.act("click", _link("Temps"))
    agent.act("click", _link("Delete"))
    _save(agent, "Yes, I’m sure")


def _work_on_users(agent: Agent) -> None:
    agent.act("click", _link("Users"))
    for user, (first, last) in _PEOPLE.items():
        agent.act("click", _link(user))
        agent.act("type", control("textbox", "First name"), text=first)
        agent.act("type", control("textbox", "Last name"), text=last)
        agent.act("type", control("textbox", "Email address"), text=f"{user}@example.org")
        agent.act("form", control("checkbox", "Staff status"), value=True)
        _save(agent)
    agent.act("type", control("textbox", "Search"), text="dov")
    agent.act("click", control("button", "Search"), shows="1 result")
    agent.act("click", _link("dov"))
    agent.act("form", control("checkbox", "Active"), value=False)
    _save(agent, "Save and continue editing")
    agent.act("click", _link("History"), shows="Changed Active")
    agent.act("click", _link("Home"))
    agent.act("click", _link("Users"))
    agent.act("form", Target("checkbox.*eli", {"query": "eli", "role": "checkbox"}), value=True)
    agent.act("form", control("combobox", "Action"), value="Delete selected users")
    agent.act("click", control("button", "Go"), shows="Are you sure")
    agent.act("click", control("button", "Yes, I’m sure"), shows="Successfully deleted")


def job(agent: Agent, site: Site) -> None:
    agent.visit(f"{site.origin}/admin/")
    agent.batch(
        step("type", control("textbox", "Username"), text="ada"),
        step("type", control("textbox", "Password"), text="{{secret:DJANGO}}"),
        step("click", control("button", "Log in")),
        shows="Site administration",
    )
    _work_on_groups(agent)
    _work_on_users(agent)
    agent.act("click", Target('(?i)button "Log out"', {"query": "Log out"}), shows="Logged out")
    agent.act("click", _link("Log in again"))


def read(site: Site) -> State:
    users = "select username, first_name, last_name, email, is_staff, is_active from auth_user where id > 1"
    return {
        "groups": [name for (name,) in site.query("db.sqlite3", "select name from auth_group order by name")],
        "users": site.query("db.sqlite3", users),
    }


APP = App(
    title="Django",
    release=PyPI("django==5.2.8"),
    prepare=prepare,
    start=lambda site: ["python", "manage.py", "runserver", "--noreload", f"127.0.0.1:{site.port}"],
    secrets={"DJANGO": _PASSWORD},
    job=job,
    read=read,
    wanted={
        "groups": ["Auditors", "Editors", "Trainees"],
        "users": [
            *((user, *names, f"{user}@example.org", 1, 1) for user, names in _PEOPLE.items()),
            ("dov", "", "", "", 0, 0),
        ],
    },
)
