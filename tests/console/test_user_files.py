"""Themes, key bindings, and what the console remembers."""

import re
from pathlib import Path

import pytest
from textual.color import Color

from tabwarden.errors import TabwardenError
from tabwarden.home import bundled
from tabwarden.settings import load_settings
from tabwarden_console.tui.commands import COMMANDS, Keymap
from tabwarden_console.tui.preferences import Preferences
from tabwarden_console.tui.themes import load_themes

FILES = Path(__file__).parent / "files"
THEME = (FILES / "theme-1.toml").read_text(encoding="utf-8")


def save_as_notepad_does(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")


def test_a_users_theme_extends_a_bundled_one(own_home):
    save_as_notepad_does(own_home.config_dir / "themes" / "rose.toml", THEME)
    themes, problems = load_themes(own_home)
    assert problems == []
    assert (themes["rose"].base.accent, themes["rose"].call_class.commit) == ("#EBBCBA", "#FF6347")
    assert themes["rose"].diff == themes["dark"].diff


def test_a_whole_theme_may_leave_out_the_write_colour(own_home):
    whole = (bundled("themes") / "dark.toml").read_text(encoding="utf-8")
    save_as_notepad_does(own_home.config_dir / "themes" / "own.toml", re.sub(r"(?m)^write = .*", "", whole))
    colours = load_themes(own_home)[0]["own"].call_class
    assert colours.write == colours.commit


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("version = 1", "", "Add version = 1"),
        ("version = 1", "version = 2", "or upgrade"),
        ("accent =", "acent =", "base.acent is unknown. Did you mean accent?"),
        ("[class]", "[classes]", "Did you mean class?"),
        ('"tomato"', '"tomatoe"', "class.commit is 'tomatoe', which is no colour"),
        ('"tomato"', "#ff6347", "line 10"),
        ('"dark"', '"darker"', "Use one of: colour-blind, dark"),
        ('extends = "dark"', "", "base.background is missing"),
    ],
)
def test_a_bad_theme_is_named_and_skipped(own_home, right, wrong, message):
    save_as_notepad_does(own_home.config_dir / "themes" / "bad.toml", THEME.replace(right, wrong))
    themes, (problem,) = load_themes(own_home)
    assert set(themes) == {"dark", "light", "high-contrast", "colour-blind"}
    assert "bad.toml" in problem
    assert message in problem


def contrast(*colours):
    def luminance(colour):
        linear = [
            c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4
            for c in Color.parse(colour).normalized
        ]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    return max(map(luminance, colours)) / min(map(luminance, colours))


def test_bundled_themes_meet_wcag_contrast(own_home):
    for name, theme in load_themes(own_home)[0].items():
        inks = {theme.base.text, theme.base.muted, theme.base.accent}
        inks |= {colour for table in (theme.diff, theme.verdict, theme.call_class) for _, colour in table}
        worst = min(
            contrast(ink, paper) for ink in inks for paper in (theme.base.background, theme.base.surface)
        )
        assert worst >= (7 if name == "high-contrast" else 4.5), name


async def test_the_chosen_theme_is_remembered_and_a_bad_one_is_reported(opened, own_home):
    save_as_notepad_does(own_home.config_dir / "themes" / "bad.toml", "version = 1")
    async with opened() as ui:
        await ui.sees("Skipped a theme")
        await ui.enter("Tlight")
    async with opened() as ui:
        assert ui.app.theme == "light"
        assert ui.app.screen.styles.background.hex == "#FBFBF9"


async def test_rebound_keys_work_and_appear_in_hints(session, opened, own_home):
    save_as_notepad_does(own_home.config_file, (FILES / "config-1.toml").read_text())
    settings = load_settings(own_home)
    card = session.ask_refund()
    async with opened(keys=settings.keys, theme=settings.theme) as ui:
        await ui.decide("a")
        await ui.sees("ctrl+y approve    X deny")
        assert ", filter" in ui.screen
        assert "pause" not in ui.screen
        assert session.requests == []
        await ui.decide("ctrl+y")
        assert session.requests == [(card, {"decision": "approve"})]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"aprove": "y"}, "Did you mean approve?"),
        ({"approve": "y"}, "'y' would run both approve and copy"),
        ({"approve": "control+y"}, "is not a key"),
        ({"approve": "yes"}, "is not a key"),
        ({"approve": ""}, "is not a key"),
    ],
)
def test_a_wrong_binding_names_the_fix(keys, message):
    with pytest.raises(TabwardenError, match=re.escape(message)):
        Keymap(keys)


def test_history_is_kept_but_for_lines_that_may_hold_a_password(own_home):
    save_as_notepad_does(own_home.data_dir / "console.json", (FILES / "console-1.json").read_text())
    preferences = Preferences(own_home)
    preferences.remember_command("type e4 hunter2", private=True)
    preferences.remember_command("browse example.org", private=False)
    assert preferences.history == ["find refund", "type e4 hunter2", "browse example.org"]
    assert Preferences(own_home).history == ["find refund", "browse example.org"]
    assert Preferences(own_home).theme == "high-contrast"


def test_a_newer_memory_file_is_left_alone(own_home):
    file = own_home.data_dir / "console.json"
    save_as_notepad_does(file, '{"version": 2}')
    preferences = Preferences(own_home)
    preferences.remember_theme("light")
    assert "newer Tabwarden" in preferences.problem
    assert file.read_text(encoding="utf-8-sig") == '{"version": 2}'


def test_the_docs_list_every_command_with_its_keys():
    docs = (Path(__file__).parents[2] / "docs" / "console.md").read_text(encoding="utf-8")
    for command in COMMANDS:
        keys = " ".join(f"`{key}`" for key in Keymap().labels(command.name))
        assert f"| {keys} | {command.help} | `{command.name}` |" in docs
