"""Installs the peers, at fixed versions, into a folder that git ignores."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from bench.stdio import BenchError

VERSIONS = {"agent-browser": "0.41.2", "@playwright/mcp": "0.0.86", "chrome-devtools-mcp": "1.13.0"}
_FOLDER = Path(__file__).parent / ".peers"


def _program(name: str) -> str:
    if found := shutil.which(name):
        return found
    raise BenchError(f"The peers need {name}. Install Node.js 20+, or pass --contenders tabwarden.")


def _manifest(package: str) -> Path:
    return _FOLDER / "node_modules" / package / "package.json"


def _is_installed(package: str) -> bool:
    manifest = _manifest(package)
    return manifest.exists() and json.loads(manifest.read_bytes())["version"] == VERSIONS[package]


def _install() -> None:
    print(f"Installing the peers into {_FOLDER}", file=sys.stderr)
    _FOLDER.mkdir(exist_ok=True)
    (_FOLDER / "package.json").write_text(json.dumps({"private": True, "dependencies": VERSIONS}))
    flags = ["--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error"]
    if subprocess.run([_program("npm"), "install", *flags], cwd=_FOLDER, stdout=sys.stderr).returncode:
        raise BenchError("npm could not install the peers. See its message above.")


def command_of(package: str, program: str) -> list[str]:
    if not _is_installed(package):
        _install()
    manifest = _manifest(package)
    return [_program("node"), str(manifest.parent / json.loads(manifest.read_bytes())["bin"][program])]
