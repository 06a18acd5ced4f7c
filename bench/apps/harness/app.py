"""What an app declares, and one copy of it running on loopback."""

import hashlib
import inspect
import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx2
import psutil

from bench.apps.harness.agent import Agent
from bench.apps.harness.releases import Release, made_once, run_command
from bench.apps.harness.tally import Replay
from bench.apps.harness.witness import State
from bench.stdio import BenchError
from tests.support.processes import family_of
from tests.support.waiting import eventually

_START_SECONDS = 180


@dataclass(frozen=True)
class Site:
    """Where one copy of an app lives."""

    programs: Path
    folder: Path
    """All of its state, and its working directory. HOME is inside it."""
    port: int
    variables: Mapping[str, str] = field(default_factory=dict)

    @property
    def origin(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def uploads(self) -> Path:
        """The agent may upload what `App.files` puts under `to-upload/`."""
        return self.folder / "to-upload"

    @property
    def environment(self) -> dict[str, str]:
        """Next to nothing is inherited, so that the user's own settings play no part."""
        path = f"{self.programs}{os.pathsep}{os.environ['PATH']}"
        return {"PATH": path, "HOME": str(self.folder / ".home"), "LANG": "C.UTF-8", **self.variables}

    def run(self, *command: str | Path) -> str:
        """What it prints. The app's own programs come first on the PATH."""
        return run_command(command, self.folder, self.environment)

    def rewrite(self, file: str, old: str, new: str) -> None:
        """With no `old`, it adds to the file, which need not be there."""
        path = self.folder / file
        path.parent.mkdir(parents=True, exist_ok=True)
        text = path.read_text(encoding="utf-8") if path.exists() else ""
        if old not in text:
            raise BenchError(f"{file} does not have {old!r}.")
        path.write_text(text.replace(old, new) if old else text + new, encoding="utf-8")

    def alter(self, database: str, sql: str) -> None:
        with closing(sqlite3.connect(self.folder / database)) as connection:
            connection.executescript(sql)

    def query(self, database: str, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        address = f"{(self.folder / database).as_uri()}?mode=ro"
        with closing(sqlite3.connect(address, uri=True, timeout=30)) as connection:
            return connection.execute(sql, parameters).fetchall()


@dataclass(frozen=True)
class PlantedFault:
    what: str
    plant: Callable[[Site], None]
    """Into the clean state, before the app starts."""
    at: str
    """A pattern for the step at which a replay must stop."""

    def is_caught_by(self, replay: Replay) -> bool:
        return bool(replay.stop and re.search(self.at, replay.stop.partition("\n")[0]))


@dataclass(frozen=True, kw_only=True)
class App:
    """Its parts stand alone: `dataclasses.replace` gives another release, start, job or judge."""

    title: str
    release: Release
    files: Mapping[str, str] = field(default_factory=dict)
    """Texts by their path in the site's folder. They are there before `prepare`."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """For the environment of its programs."""
    prepare: Callable[[Site], None] = lambda site: None
    """Makes the clean state, once. That is then copied, so it must not hold the folder's path or the port."""
    start: Callable[[Site], Sequence[str | Path]]
    """The command that serves on 127.0.0.1 at the site's port. It may first write a file of settings."""
    secrets: Mapping[str, str] = field(default_factory=dict)
    """Stored for the site, so that the job types {{secret:NAME}}."""
    background: Sequence[str] = ()
    """A pattern for the method and address of each kind of request that is no change to a person."""
    job: Callable[[Agent, Site], None]
    read: Callable[[Site], State]
    """What a person would call their data, from the app's database or files. No layouts, sessions or times.

    It is called often, while the app runs. Each difference between two readings is a real change.
    """
    wanted: State
    """The entries that the reading has once the job is done. One that is a function tests its value."""
    faults: Sequence[PlantedFault] = ()

    def judge(self, state: State) -> list[str]:
        """What is wrong. Nothing, if the job is done."""
        return [
            f"{name} is {state.get(name)!r}" + ("" if callable(wanted) else f", not {wanted!r}")
            for name, wanted in self.wanted.items()
            if not (wanted(state.get(name)) if callable(wanted) else state.get(name) == wanted)
        ]

    def site_in(self, folder: Path) -> Site:
        """Installs the app, if this is its first use."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        return Site(self.release.install(), folder, port, self.variables)

    @contextmanager
    def running(self, site: Site, fault: PlantedFault | None = None) -> Iterator[None]:
        """From the clean state, whatever the site's folder held."""
        shutil.rmtree(site.folder, ignore_errors=True)
        shutil.copytree(self._clean_state(), site.folder, symlinks=True)
        if fault:
            fault.plant(site)
        log = site.folder.with_name(f"{site.folder.name}.log")
        with log.open("wb") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            process = subprocess.Popen(self.start(site), cwd=site.folder, env=site.environment, **streams)
        try:
            with suppress(AssertionError):
                eventually(lambda: process.poll() is not None or _answers(site), timeout=_START_SECONDS)
            if not _answers(site):
                raise BenchError(f"{self.title} did not start:\n{log.read_text(errors='replace')[-1500:]}")
            yield
        finally:
            _end(process)

    def _clean_state(self) -> Path:
        def make(folder: Path) -> None:
            (folder / ".home").mkdir(parents=True)
            for name, text in self.files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text(text, encoding="utf-8")
            self.prepare(self.site_in(folder))

        recipe = repr((inspect.getsource(self.prepare), self.files, self.variables, self.secrets))
        digest = hashlib.sha256(recipe.encode()).hexdigest()[:12]
        return made_once(self.release.folder / f"state-{digest}", make)


def _answers(site: Site) -> bool:
    with suppress(httpx2.TransportError):
        return httpx2.get(site.origin, trust_env=False, timeout=60).status_code < 500
    return False


def _end(process: subprocess.Popen[bytes]) -> None:
    """With its kernels and shells, which have sessions of their own."""
    with suppress(psutil.NoSuchProcess):
        for member in family_of(process.pid) if process.poll() is None else ():
            with suppress(psutil.NoSuchProcess):
                member.send_signal(signal.SIGKILL)
    process.wait()
