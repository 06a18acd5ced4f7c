"""A routine's file: what a person may write in it, and the line that a mistake is named with."""

import json
import shutil
from pathlib import Path

import pytest

from tabwarden.errors import TabwardenError
from tabwarden.home import Home
from tabwarden.routines import files
from tabwarden.routines.ledger import Ledger, keys_for
from tabwarden.routines.steps import step_of
from tabwarden.routines.templates import fill, template_of
from tests.support.bridge import run_cli

FILES = Path(__file__).parent / "files"
TEXT = (FILES / "expenses-1.toml").read_text()
ROW = {"merchant": "Elm Deli", "amount": "8.20", "category": "Meals", "billable": "no"}


def load(tmp_path, text):
    files.folder_of(home := Home.at(tmp_path)).mkdir(exist_ok=True)
    files.path_for(home, "job").write_bytes(text.encode())
    return files.load(home, "job")


@pytest.mark.parametrize(
    "text", [TEXT, "\ufeff" + TEXT.replace("\n", "\r\n")], ids=["as saved", "by Notepad"]
)
def test_a_file_of_version_1_opens_whole(tmp_path, text):
    routine = load(tmp_path, text).routine
    assert files.text_of(routine) == TEXT and routine.required == [*ROW]
    steps = [step_of(line, 1, ROW, routine.site) for line in routine.steps if line.is_action]
    assert [step.arguments.get("text", step.arguments.get("value")) for step in steps[1:5]] == [*ROW.values()]


def test_a_ledger_of_version_1_opens_whole_and_a_line_cut_short_is_no_entry(tmp_path):
    path = shutil.copy(FILES / "runs-1.jsonl", tmp_path / "runs.jsonl")
    with path.open("a") as file:
        file.write('\n{"version":1,"row":"abc","standing":"do')
    rows = [ROW | {"amount": "8.2"}, ROW, ROW | {"amount": "82"}]
    first, twin, other = keys_for(rows, load(tmp_path, TEXT).routine.site)
    Ledger(path).note([other], "unknown")
    assert [*map(Ledger(path).standing, [first, twin, other, "abc"])] == ["done", "todo", "unknown", "todo"]


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("click =", "clik =", "Did you mean click?"),
        ('type = "{amount}"', 'type = "{amont}"', "Did you mean amount?"),
        ('click = "Save"', 'click = "Save", hover = "Save"', "both click and hover"),
        ('click = "Save"', 'click = "Save", role = "buton"', "Did you mean button?"),
        ('click = "Save"', 'click = "Save", with = { colour = 1 }', "colour"),
        ('sends = "POST /expenses"', 'sends = "expenses"', "a method and a path"),
        ('click = "Save"', 'click = Save"', ""),
        ("version = 1", "version = 2", "Upgrade"),
        ('site = "http://', 'site = "', "give the site in full"),
        ('kind = "number"', 'kind = "money"', "number"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, old, new, told):
    number = TEXT[: TEXT.index(old)].count("\n") + 1
    with pytest.raises(TabwardenError, match=rf"line {number}\b") as raised:
        load(tmp_path, TEXT.replace(old, new, 1))
    assert told in str(raised.value)


@pytest.mark.parametrize(
    "text", ["Delete Oak {table}?", "Oak table and Oak tables", r"{price} \{price}", "{{x}}"]
)
def test_a_text_comes_back_from_its_template(text):
    values = {"product": "Oak table", "price": "199"}
    assert fill(template_of(text, values), values) == text


def test_a_recorder_file_is_saved_shown_and_deleted(tmp_path):
    def change(value):
        return {"type": "change", "selectors": [["aria/Amount"], ["#amount"]], "value": value}

    click = {"type": "click", "selectors": [["aria/Save"]], "offsetX": 1, "offsetY": 1}
    steps = [{"type": "navigate", "url": "https://shop.example.org/new"}, change("1"), change("12.50"), click]
    (flow := tmp_path / "flow.json").write_text(json.dumps({"title": "An expense", "steps": steps}))

    def routines(*arguments):
        return run_cli(tmp_path / "home", "routines", *arguments)

    assert "whose columns are: amount" in routines("save", "pay", flow).stdout
    assert "--replace" in routines("save", "pay", flow).stderr
    assert routines("show", "pay").stdout.count("{amount}") == 1
    assert "pay, on https://shop.example.org: amount" in routines("list").stdout
    assert "Nothing gives" in run_cli(tmp_path / "home", "replay", "pay").stderr
    assert "Did you mean pay?" in routines("delete", "pai").stderr
    assert routines("delete", "pay").returncode == 0 and "no routines" in routines("list").stdout
    assert "is no name" in routines("save", "../pay", flow).stderr
