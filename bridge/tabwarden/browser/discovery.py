"""Finds a browser of the Chrome family, wherever each system installs it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import platformdirs

from tabwarden.errors import TabwardenError

_COMMANDS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_APPLICATION_FOLDERS = ("/Applications", "~/Applications")
_WINDOWS_FOLDERS = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
_PLAYWRIGHT_BUILDS = ("chrome-linux*/chrome", "chrome-mac*/*.app", "chrome-win*/chrome.exe")


def _installed(applications: list[str], programs: list[str]) -> Iterator[Path]:
    """Neither macOS, with its `applications`, nor Windows, with its `programs`, puts a browser on PATH."""
    for name in applications:
        yield from (Path(folder).expanduser() / f"{name}.app" for folder in _APPLICATION_FOLDERS)
    for program in programs:
        yield from (Path(folder) / program for folder in filter(None, map(os.environ.get, _WINDOWS_FOLDERS)))


def _downloaded() -> Iterator[Path]:
    """By Playwright, the newest first."""
    named = os.environ.get("PLAYWRIGHT_BROWSERS_PATH")
    for cache in filter(None, [named, platformdirs.user_cache_path() / "ms-playwright"]):
        for build in _PLAYWRIGHT_BUILDS:
            yield from sorted(Path(cache).glob(f"chromium-*/{build}"), reverse=True)


def _candidates() -> Iterator[str | Path]:
    yield from _COMMANDS
    programs = ["Google/Chrome/Application/chrome.exe", "Chromium/Application/chrome.exe"]
    yield from _installed(["Google Chrome", "Chromium"], programs)
    yield from _downloaded()
    yield from ("microsoft-edge", "msedge")
    yield from _installed(["Microsoft Edge"], ["Microsoft/Edge/Application/msedge.exe"])


def _program(candidate: str | Path) -> str | None:
    """A macOS application is a folder, with a program of the same name inside."""
    path = Path(candidate)
    if path.suffix == ".app":
        return shutil.which(str(path / "Contents" / "MacOS" / path.stem))
    return shutil.which(str(candidate))


def _is_snap(program: Path) -> bool:
    """A snap cannot read the profile or the extension. Ubuntu's chromium-browser merely runs one."""
    with suppress(OSError), program.open("rb") as file:
        start = file.read(4096)
        return program.resolve().name == "snap" or (start.startswith(b"#!") and b"/snap/bin/" in start)
    return False


def find_browser(wanted: str | None = None) -> str:
    if wanted:
        # As a Path, ./chrome would lose its ./ and be looked for on PATH.
        if found := _program(os.path.expanduser(wanted)):  # noqa: PTH111
            return found
        raise TabwardenError(
            f"There is no browser at {wanted}. Give --browser the path of Chrome or Chromium."
        )
    for found in filter(None, map(_program, _candidates())):
        if not _is_snap(Path(found)):
            return found
    raise TabwardenError(
        "No Chrome or Chromium was found (a snap will not do). Install one, or name it with --browser PATH."
    )
