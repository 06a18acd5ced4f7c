import os
from pathlib import Path

import pytest

from tabwarden.errors import TabwardenError
from tabwarden.home import Home
from tabwarden.settings import DEFAULT_PORT, load_settings
from tests.support.bridge import RunningBridge

VERSION_1 = (Path(__file__).parent / "files" / "config-1.toml").read_text(encoding="utf-8")


@pytest.fixture
def load(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("TABWARDEN_")]:
        monkeypatch.delenv(name)

    def load(content, **flags):
        (tmp_path / "config.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings(Home.at(tmp_path), **flags)

    return load


@pytest.mark.parametrize(
    "saved",
    [VERSION_1, "\ufeff" + VERSION_1, VERSION_1.replace("\n", "\r\n"), VERSION_1.rstrip()],
    ids=["plain", "with a BOM", "with CRLF", "with no last newline"],
)
def test_a_version_1_file_loads_however_it_was_saved(load, saved):
    expected = {
        "port": 40123,
        "mode": "step",
        "launch": True,
        "headless": True,
        "browser": "/opt/Café Browser/chrome",
        "browser_args": ["--lang=de", "--window-size=1280,900"],
        "ticket_seconds": 90,
        "theme": "light",
        "keys": {"approve": "y"},
    }
    assert load(saved).model_dump(include=set(expected)) == expected


def test_flags_outrank_variables_which_outrank_the_file(load, monkeypatch):
    assert load("").port == DEFAULT_PORT
    assert load("port = 1").port == 1
    monkeypatch.setenv("TABWARDEN_PORT", "2")
    assert load("port = 1", port=None).port == 2
    assert load("port = 1", port=0).port == 0


def test_the_command_follows_the_same_order(home):
    home.mkdir()
    (home / "config.toml").write_text('mode = "step"')
    with RunningBridge(home) as bridge:
        assert bridge.state().mode == "step"
    with RunningBridge(home, "--mode", "ask", TABWARDEN_MODE="auto") as bridge:
        assert bridge.state().mode == "ask"


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("prot = 1", "Did you mean port?"),
        ('mode = "yolo"', "'ask'"),
        ("port = 70000", "65535"),
        ("version = 99", "version"),
        ("mode = ask", "line 1"),
        ("mode = “ask”", "line 1"),
        (VERSION_1.encode("utf-16"), "Save it again as UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_file(load, content, advice):
    with pytest.raises(TabwardenError, match=r"config\.toml") as error:
        load(content)
    assert advice in str(error.value)


def test_a_wrong_variable_is_named(load, monkeypatch):
    monkeypatch.setenv("TABWARDEN_PORT", "many")
    with pytest.raises(TabwardenError, match=r"TABWARDEN_PORT.*'many'"):
        load("")
