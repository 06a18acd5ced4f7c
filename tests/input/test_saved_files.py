"""Config, policy and theme files: their limits, and any damage that an edit can do."""

from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tabwarden.errors import TabwardenError
from tabwarden.home import Home
from tabwarden.json_values import MAX_DEPTH
from tabwarden.policy.rules import parse_policy
from tabwarden.settings import load_settings
from tabwarden.toml_files import MAX_BYTES, parse_toml
from tabwarden.tools.registry import vocabulary
from tabwarden_console.tui.themes import load_themes, read_theme

TESTS = Path(__file__).parents[1]
SAMPLES = {
    "config": TESTS / "cli/files/config-1.toml",
    "policy": TESTS / "policy/files/policy-1.toml",
    "theme": TESTS / "console/files/theme-1.toml",
}


@pytest.fixture
def load(tmp_path):
    home = Home.at(tmp_path)
    shipped, _ = load_themes(home)
    readers = {
        "config": lambda _: load_settings(home),
        "policy": lambda path: parse_policy(path.read_bytes(), vocabulary()),
        "theme": lambda path: read_theme(path, shipped),
    }

    def load(kind, text):
        path = tmp_path / f"{kind}.toml"
        path.write_bytes(text.encode())
        return readers[kind](path)

    return load


def sample(kind):
    return SAMPLES[kind].read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("kind", "usual", "theirs"),
    [
        ("config", '"step"', '"Step"'),
        ("policy", "bank.example", "BANK.Example"),
        ("theme", '"dark"', '"Dark"'),
    ],
)
def test_a_file_from_notepad_in_another_case_means_the_same(load, kind, usual, theirs):
    assert usual in sample(kind)
    saved = "\ufeff" + sample(kind).replace(usual, theirs).replace("\n", "\r\n")
    assert load(kind, saved) == load(kind, sample(kind))


@pytest.mark.parametrize(
    ("kind", "text", "told"),
    [
        ("config", "\ufeff# Mine\r\nport = 1\r\nmood = 'ask'", "config.toml line 3: mood.*Did you mean mode"),
        ("config", "port = 1\n[keys]\ndeny = 'n'\napprove = 5", "line 4: keys"),
        ("config", "\n_env_file = 'a'", "line 2: _env_file: no such setting"),
        ("config", 'browser = "C:\\Programs\\chrome.exe"', "line 1.*'single quotes'"),
        ("theme", 'version = 1\nextends = "dark"\n[diff]\nadded = "grean"', "theme.toml line 4: diff.added"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, kind, text, told):
    with pytest.raises(TabwardenError, match=told):
        load(kind, text)


def test_size_and_nesting():
    def nested(depth):
        return b"a = " + b"[" * (depth - 1) + b"]" * (depth - 1)

    assert parse_toml(nested(MAX_DEPTH).ljust(MAX_BYTES), "mine.toml").data
    for content in nested(MAX_DEPTH + 1), nested(100_000), b"a" + b".a" * 500 + b" = 1":
        with pytest.raises(TabwardenError, match="32 levels"):
            parse_toml(content, "mine.toml")
    with pytest.raises(TabwardenError, match="256 KB"):
        parse_toml(b" " * (MAX_BYTES + 1), "mine.toml")


VALUES = [
    "1",
    "-1",
    "nan",
    "true",
    '""',
    '"x"',
    '"\\u001b"',
    "[]",
    "[1]",
    "[[]]",
    "{}",
    "{a = 1}",
    "2026-01-01",
]


@pytest.mark.parametrize("kind", SAMPLES)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_a_damaged_file_loads_or_is_named(load, kind, data):
    lines = sample(kind).splitlines()
    at = data.draw(st.integers(0, len(lines) - 1))
    key = lines[at].partition("=")[0].strip("[] ")
    values = st.sampled_from([*VALUES, "9" * 5000]).map(lambda value: f"{key} = {value}")
    lines[at] = data.draw(values | st.sampled_from(["", f"[{key}]", f"[[{key}]]", lines[at].upper()]))
    try:
        assert load(kind, "\n".join(lines))
    except TabwardenError as error:
        assert f"{kind}.toml" in str(error) and "\x1b" not in str(error)
