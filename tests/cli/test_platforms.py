"""What macOS and Windows do differently, acted out with folders and settings of their kind."""

import subprocess
import sys
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest

from tabwarden.browser import launch
from tabwarden.session.files import sqlite_uri
from tabwarden_console.terminal import command_line
from tests.support.bridge import TABWARDEN, environment_for


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a program on a machine that has no browser."""
    for name in ("PATH", "HOME", "XDG_CACHE_HOME", "PLAYWRIGHT_BROWSERS_PATH", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("PROGRAMFILES(X86)", str(tmp_path / "Program Files (x86)"))
    monkeypatch.setattr(launch, "_APPLICATION_FOLDERS", ["~/Applications"])

    def put(place):
        (tmp_path / place).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / place).touch(mode=0o755)
        return str(tmp_path / place)

    return put


@pytest.mark.parametrize(
    "place",
    [
        "Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        "Google/Chrome/Application/chrome.exe",
        "Program Files (x86)/Google/Chrome/Application/chrome.exe",
        "chromium-1200/chrome-linux64/chrome",
        "chromium-1200/chrome-win64/chrome.exe",
        "chromium-1200/chrome-mac-arm64/Chrome for Testing.app/Contents/MacOS/Chrome for Testing",
    ],
)
def test_chrome_is_found_where_it_installs_itself_and_before_edge(install, place):
    edge = install("Program Files (x86)/Microsoft/Edge/Application/msedge.exe")
    assert launch.find_browser() == edge
    chrome = install(place)
    assert launch.find_browser() == chrome


def test_a_browser_can_be_named_by_its_application_or_from_the_current_folder(install, tmp_path, monkeypatch):
    program = install("Applications/Brave Browser.app/Contents/MacOS/Brave Browser")
    assert launch.find_browser("~/Applications/Brave Browser.app/") == program
    program = install("downloads/chrome")
    monkeypatch.chdir(tmp_path / "downloads")
    assert Path(launch.find_browser("./chrome")).samefile(program)


def test_a_command_to_paste_is_quoted_for_windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert command_line(r"C:\Users\Ann Lee\tabwarden.exe", "mcp") == r'"C:\Users\Ann Lee\tabwarden.exe" mcp'


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PurePosixPath("/a b/c?.sqlite"), "file:///a%20b/c%3F.sqlite"),
        (PureWindowsPath(r"C:\a b\c.sqlite"), "file:///C:/a%20b/c.sqlite"),
        (PureWindowsPath(r"\\server\share\c.sqlite"), "file:////server/share/c.sqlite"),
    ],
)
def test_sqlite_is_given_no_host(path, uri):
    assert sqlite_uri(path) == uri


def test_a_pipe_gets_utf8_whatever_the_code_page(tmp_path):
    home = tmp_path / "日本語"
    environment = environment_for(home, PYTHONIOENCODING="cp1252")
    assert str(home).encode() in subprocess.check_output([*TABWARDEN, "setup"], env=environment)
