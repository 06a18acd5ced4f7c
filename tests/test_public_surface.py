"""What programs and scripts may rely on. A name can join these lists, and can never leave them."""

from pathlib import Path

import pytest
from pydantic import BaseModel
from typer.main import get_command

import tabwarden
from tabwarden_console.cli import app

DOCS = Path(__file__).parents[1] / "docs"
METHODS = {
    "Client": "call close",
    "Operator": "approvals approve deny set_mode close",
    "Reply": "is_error to_json",
    "TabwardenError": "",
}
FIELDS = """status text reason effect ticket tab_id url title hits matched cursor diff navigation dialog
value records rows tabs downloads tools mechanism counts image note edit"""
BROWSER = "--launch --headless --browser --browser-arg --port --mode"
COMMANDS = {
    "": f"--version {BROWSER}",
    "demo": BROWSER,
    "serve": f"--json {BROWSER}",
    "mcp": "",
    "call": "--json",
    "setup": "--port",
    "doctor": BROWSER,
    "open": "",
    "sessions": "",
    "sessions list": "--json",
    "sessions show": "--steps --full",
    "sessions export": "--format -f --output -o --steps",
    "sessions prune": "--older-than --keep --dry-run -n",
    "replay": "--base-url --set --junit --timeout --rows --out --dry-run --again --redo --mark-done "
    + BROWSER,
    "routines": "",
    "routines save": "--steps --value --replace",
    "routines teach": BROWSER,
    "routines list": "",
    "routines show": "",
    "routines delete": "",
    "webmcp": "",
    "webmcp list": f"--json {BROWSER}",
    "webmcp audit": f"--output -o --coverage --from --json {BROWSER}",
    "webmcp demo": "",
    "webmcp verify": f"--base-url --evidence --again --retry --json {BROWSER}",
    "policy": "",
    "policy check": "--class --tool --action --role --name --method --agent --profile --file --mode",
    "secret": "",
    "secret set": "",
    "secret delete": "",
}


def test_the_package_offers_four_names():
    assert tabwarden.__all__ == list(METHODS)


@pytest.mark.parametrize("name", METHODS)
def test_each_has_only_its_documented_methods(name):
    inherited = {*dir(BaseModel), *dir(Exception)}
    own = {member for member in dir(getattr(tabwarden, name)) if member[0] != "_"} - inherited
    assert own == set(METHODS[name].split())
    manual = (DOCS / "api.md").read_text(encoding="utf-8")
    assert [member for member in own if f"`.{member}" not in manual] == []


def test_clients_keep_their_state_private():
    for kind in (tabwarden.Client, tabwarden.Operator):
        with kind("http://127.0.0.1", "key") as client:
            assert [name for name in vars(client) if name[0] != "_"] == []


def test_a_reply_has_only_its_documented_fields():
    fields = tabwarden.Reply.model_fields
    assert set(fields) == set(FIELDS.split())
    manual = (DOCS / "replies.md").read_text(encoding="utf-8")
    assert [name for name, field in fields.items() if f"`{field.alias or name}`" not in manual] == []


def flags_under(command, path=""):
    options = [option for option in command.params if option.param_type_name == "option"]
    yield path, {flag for option in options if not option.hidden for flag in option.opts}
    for name, inner in getattr(command, "commands", {}).items():
        yield from flags_under(inner, f"{path} {name}".strip())


def test_the_commands_and_their_flags():
    assert dict(flags_under(get_command(app))) == {name: set(f.split()) for name, f in COMMANDS.items()}


PUBLIC = ("/api/tools", "/api/approvals", "/api/mode")


def test_the_routes(routes):
    assert {
        (min(route.methods), route.path) for route in routes if "/api/" + route.path.split("/")[2] in PUBLIC
    } == {
        ("POST", "/api/tools/{name}"),
        ("GET", "/api/approvals"),
        ("POST", "/api/approvals/{id}"),
        ("PUT", "/api/mode"),
    }
