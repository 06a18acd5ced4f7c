"""Finds a browser of the Chrome family, and runs it with a dedicated profile and the extension loaded."""

import asyncio
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import IO

import platformdirs

from tabwarden.browser.pairing import own_build
from tabwarden.errors import TabwardenError
from tabwarden.polling import async_attempts
from tabwarden.processes import APART
from tabwarden.secrets.store import environment_without_secrets
from tabwarden.settings import Settings
from tabwarden.tasks import is_set_within
from tabwarden.text import quote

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


_FLAGS = (
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # Branded Chrome ignores --load-extension, so every browser loads it over this pipe instead.
    # The browser also exits when the pipe closes, even if the bridge is killed.
    "--remote-debugging-pipe",
    "--enable-unsafe-extension-debugging",
    # The pipe would set navigator.webdriver, at which some sites refuse the person's own login.
    "--disable-blink-features=AutomationControlled",
)
_NO_RELAUNCH = ("--do-not-de-elevate", "--edge-skip-compat-layer-relaunch")
"""On Windows a browser may start itself anew, and the new one would not have the pipe."""
_ADDRESS_BAR = ["WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "PreloadTopChromeWebUI", "InitialWebUI"]
"""Even a headless browser keeps these drawn, at a cost to every navigation."""
_DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY")
_NO_SANDBOX = re.compile(r"No usable sandbox|SUID sandbox helper|Failed to move to new namespace")
_START_SECONDS = 60
_EXIT_SECONDS = 5
_PROFILE_SECONDS = 15


def _command(settings: Settings, profile: Path) -> list[str]:
    command = [find_browser(settings.browser), f"--user-data-dir={profile}", *_FLAGS]
    has_display = sys.platform in ("darwin", "win32") or any(map(os.environ.get, _DISPLAYS))
    if headless := settings.headless or not has_display:
        command += ["--headless", "--window-size=1280,900"]
    if sys.platform == "win32":
        command += _NO_RELAUNCH
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")
    enabled = _joined("--enable-features=", ["WebMCP"], settings.browser_args)
    disabled = _joined("--disable-features=", _ADDRESS_BAR if headless else [], settings.browser_args)
    return [*command, *settings.browser_args, enabled, disabled, "about:blank"]


def _joined(flag: str, features: list[str], arguments: list[str]) -> str:
    """The browser heeds only the last list of features."""
    given = [argument.removeprefix(flag) for argument in arguments if argument.startswith(flag)]
    return flag + ",".join(features + given)


def _is_in_use(profile: Path) -> bool:
    """By the signs that the browser itself goes by. One that was killed leaves a socket that refuses."""
    if sys.platform == "win32":
        return (profile / "lockfile").exists()
    with suppress(OSError), socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        # The link's own path may be too long for a socket's address.
        probe.connect(str((profile / "SingletonSocket").readlink()))
        return True
    return False


async def _wait_for_profile(profile: Path) -> None:
    """A killed bridge's browser lingers (see `_prop_open`). A new one would hand over to it, and exit."""
    async for _ in async_attempts(_PROFILE_SECONDS, 0.1):
        if not _is_in_use(profile):
            return
    raise TabwardenError(f"Another browser is using {profile}. Close it, and try again.")


def _spawn(command: list[str], log: IO[bytes]) -> "subprocess.Popen[bytes]":
    """The process's stdin and stdout are the browser's debugging pipe."""
    if sys.platform == "win32":
        import msvcrt

        (browser_reads, we_write), (we_read, browser_writes) = os.pipe(), os.pipe()
        handles = [msvcrt.get_osfhandle(end) for end in (browser_reads, browser_writes)]
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        process = subprocess.Popen(
            [*command, f"--remote-debugging-io-pipes={handles[0]},{handles[1]}"],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=environment_without_secrets(),
            startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles}),
        )
        os.close(browser_reads)
        os.close(browser_writes)
        process.stdin, process.stdout = os.fdopen(we_write, "wb", 0), os.fdopen(we_read, "rb", 0)
        return process
    onto_descriptors_3_and_4 = ["/bin/sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh"]
    return subprocess.Popen(
        onto_descriptors_3_and_4 + command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        env=environment_without_secrets(),
        bufsize=0,
        **APART,
    )


def _prop_open(browser: "subprocess.Popen[bytes]") -> "subprocess.Popen[bytes]":
    """Keeps the pipe open for a moment after the bridge is killed.

    A browser that exits sends the writes that were held, so the extension needs time to drop them.
    """
    if sys.platform == "win32":
        command = [sys.executable, "-I", "-c", "import sys, time; sys.stdin.read(); time.sleep(2)"]
    else:
        command = ["/bin/sh", "-c", "read _; exec sleep 2"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=browser.stdin, **APART)


def _load_extension(process: "subprocess.Popen[bytes]", extension: Path) -> str | None:
    """Returns what went wrong, if anything did."""
    assert process.stdin and process.stdout
    request = {"id": 1, "method": "Extensions.loadUnpacked", "params": {"path": str(extension)}}
    with suppress(OSError):
        process.stdin.write(json.dumps(request).encode() + b"\0")
    answer = b""
    while not answer.endswith(b"\0"):
        if not (chunk := process.stdout.read(4096)):
            return "it exited at once"
        answer += chunk
    error = json.loads(answer[:-1]).get("error")
    return f"it would not load the extension: {error['message']}" if error else None


def _load_afresh(process: "subprocess.Popen[bytes]", extension: Path, profile: Path) -> str | None:
    """A profile keeps the worker that it last ran, until the extension is loaded on top of itself."""
    stamp = profile / "tabwarden-build"
    is_stale = stamp.exists() and stamp.read_bytes() != own_build().encode()
    for _ in range(2 if is_stale else 1):
        if problem := _load_extension(process, extension):
            return problem
    stamp.write_bytes(own_build().encode())
    return None


def _stop(process: "subprocess.Popen[bytes]") -> None:
    assert process.stdin
    with suppress(OSError):
        process.stdin.write(b'{"id":2,"method":"Browser.close"}\0')
        process.stdin.close()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_EXIT_SECONDS)
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _explain(browser: str, problem: str, log: str) -> str:
    said = log.strip().splitlines()
    if refusal := next(filter(_NO_SANDBOX.search, said), None):
        words = refusal.rpartition("] ")[2]
        return (
            f"{browser} cannot start its sandbox here. It said: {quote(words, 200)}. Install your system's "
            "own Chrome or Chromium (on Debian, also chromium-sandbox) and name it with --browser. In a "
            "container, or for the demo's local pages, --browser-arg=--no-sandbox does without."
        )
    # Even a healthy browser logs a stream of errors.
    causes = [line for line in said if "FATAL" in line] or [line for line in said if ":ERROR:" not in line]
    words = f" It said: {quote(causes[-1], 400)}." if causes else ""
    return f"{browser} could not be used: {problem}.{words} Name another browser with --browser."


@asynccontextmanager
async def launched(
    settings: Settings, profile: Path, extension: Path, connected: asyncio.Event
) -> AsyncIterator[None]:
    """Enters once the browser's extension has `connected`, and ends the browser on leaving."""
    command = _command(settings, profile)
    await _wait_for_profile(profile)
    log_path = profile.parent / "browser.log"
    log_path.touch(mode=0o600)
    with log_path.open("wb") as log:
        process = _spawn(command, log)
    prop = _prop_open(process)
    try:
        try:
            async with asyncio.timeout(_START_SECONDS):
                problem = await asyncio.to_thread(_load_afresh, process, extension, profile)
                # Now and then Chrome registers no worker for an extension that it loads on top of itself.
                while not (problem or await is_set_within(connected, _START_SECONDS / 3)):
                    problem = await asyncio.to_thread(_load_extension, process, extension)
        except TimeoutError:
            problem = f"its extension did not connect within {_START_SECONDS} seconds"
        if problem:
            said = log_path.read_text(encoding="utf-8", errors="replace")
            raise TabwardenError(_explain(command[0], problem, said))
        yield
    finally:
        prop.kill()
        prop.communicate()
        await asyncio.to_thread(_stop, process)
