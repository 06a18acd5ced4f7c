"""A bridge in a process of its own that ends with its owner, however the owner ends."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tabwarden.errors import TabwardenError
from tabwarden.home import Bridge, Home
from tabwarden.processes import APART
from tabwarden.settings import Settings

_EXIT_SECONDS = 15


def _flags(settings: Settings) -> list[str]:
    flags = [f"--port={settings.port}", f"--mode={settings.mode}"]
    flags += ["--launch"] * settings.launch + ["--headless"] * settings.headless
    flags += [f"--browser={settings.browser}"] if settings.browser else []
    return flags + [f"--browser-arg={argument}" for argument in settings.browser_args]


@contextmanager
def owned_bridge(home: Home, settings: Settings) -> Iterator[Bridge]:
    """The operator's key comes back through a pipe, and never touches the disk."""
    # -P: a module in the current folder must not stand in for one of ours.
    python = [sys.executable, "-P"]
    command = [*python, "-m", "tabwarden_console", "serve", "--json", "--owned", *_flags(settings)]
    environment = os.environ | ({} if home == Home.locate() else {"TABWARDEN_HOME": str(home.data_dir)})
    log_path = home.folder("") / "bridge.log"
    log_path.touch(mode=0o600)
    with log_path.open("wb") as log:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env=environment,
            **APART,
        )
    assert process.stdout
    try:
        if not (ready := process.stdout.readline()):
            process.wait()
            complaint = log_path.read_text(encoding="utf-8", errors="replace").strip()
            raise TabwardenError(complaint.removeprefix("tabwarden: ") or "The bridge ended as it started.")
        yield Bridge(**json.loads(ready))
    finally:
        try:
            process.communicate(timeout=_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
