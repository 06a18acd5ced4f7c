"""Installs one release of an app from its registry, into a cache that git ignores."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from bench.figures import progress
from bench.stdio import BenchError


def cache() -> Path:
    return Path(os.environ.get("TABWARDEN_BENCH_APPS") or Path(__file__).parents[2] / ".apps").resolve()


def made_once(folder: Path, make: Callable[[Path], None]) -> Path:
    """Made in place, since environments hold their own path. One that was left half made is made again."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(f"{folder.name}.lock").open("a+") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        done = folder.with_name(f"{folder.name}.done")
        if not (done.exists() and folder.exists()):
            done.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            done.touch()
    return folder


def run_command(
    command: Sequence[str | Path], folder: Path | None = None, environment: Mapping[str, str] | None = None
) -> str:
    ended = subprocess.run(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if ended.returncode:
        said = (ended.stdout + ended.stderr).strip()[-1500:]
        raise BenchError(f"`{' '.join(map(str, command))[:200]}` failed:\n{said}")
    return ended.stdout


def _installer(name: str, advice: str) -> str:
    if found := shutil.which(name) or shutil.which(name, path=Path(sys.executable).parent):
        return found
    raise BenchError(f"This app is installed with {name}, which is missing. {advice}")


class Release(ABC):
    """Pinned packages, as their installer spells them. The first is the app."""

    _PROGRAMS = "bin"

    def __init__(self, *packages: str) -> None:
        self.packages = packages

    @property
    def version(self) -> str:
        return re.split("[=@]", self.packages[0])[-1]

    @property
    def folder(self) -> Path:
        return cache() / re.sub(r"[^\w.]+", "-", " ".join(self.packages))

    def install(self) -> Path:
        """The folder of its programs."""

        def make(folder: Path) -> None:
            progress(f"apps: installing {', '.join(self.packages)} into {folder}")
            self._install(folder)

        return made_once(self.folder / "installed", make) / self._PROGRAMS

    @abstractmethod
    def _install(self, folder: Path) -> None: ...


class PyPI(Release):
    def _install(self, folder: Path) -> None:
        uv = _installer("uv", "Run the benchmark with `make bench`.")
        run_command([uv, "venv", "--python", sys.executable, folder])
        run_command([uv, "pip", "install", "--compile-bytecode", "--python", folder, *self.packages])


class Npm(Release):
    _PROGRAMS = "node_modules/.bin"

    def _install(self, folder: Path) -> None:
        npm = _installer("npm", "Install Node.js 20+.")
        folder.mkdir()
        (folder / "package.json").write_text('{"private": true}')
        run_command([npm, "install", "--ignore-scripts", "--no-audit", "--no-fund", *self.packages], folder)


class CondaForge(Release):
    def _install(self, folder: Path) -> None:
        micromamba = _installer("micromamba", "Put it on the PATH, or leave the app out with --apps.")
        channel = ["--override-channels", "--channel", "conda-forge"]
        run_command([micromamba, "create", "--yes", "--prefix", folder, *channel, *self.packages])
