"""What a build holds. scripts/check-install goes on to install and run it."""

import json
import re
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from pathlib import Path

import pytest

from tests.support import needs

ROOT = Path(__file__).parents[1]
PLACES = {
    "bridge/tabwarden": "tabwarden",
    "console/tabwarden_console": "tabwarden_console",
    "extension": "tabwarden/extension",
    "themes": "tabwarden/themes",
}


def build(target, source, folder):
    command = [sys.executable, "-m", "hatchling", "build", "--target", target, "--directory", folder]
    subprocess.run(command, cwd=source, check=True, capture_output=True)
    [built] = folder.iterdir()
    return built


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix() for path in paths}


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    with tarfile.open(build("sdist", ROOT, tmp_path_factory.mktemp("sdist"))) as archive:
        for member in archive:
            (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / member.name).write_bytes(archive.extractfile(member).read())
    [unpacked] = folder.iterdir()
    return unpacked


def test_the_sdist_holds_the_product_and_its_manual(sdist):
    about = {".gitignore", "CHANGELOG.md", "LICENSE", "PKG-INFO", "README.md", "pyproject.toml"}
    assert {path.name for path in sdist.iterdir()} == {
        "bridge",
        "console",
        "docs",
        "extension",
        "themes",
        *about,
    }


def test_a_wheel_built_from_it_holds_every_file_and_no_other(sdist, tmp_path):
    with zipfile.ZipFile(build("wheel", sdist, tmp_path)) as wheel:
        held = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert held == {f"{to}/{name}" for place, to in PLACES.items() for name in files_in(ROOT / place)}
    kinds = {".py", ".typed", ".js", ".ts", ".json", ".html", ".css", ".tcss", ".toml"}
    assert {Path(name).suffix for name in held} == kinds


def test_the_extension_has_the_packages_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert json.loads((ROOT / "extension" / "manifest.json").read_bytes())["version"] == project["version"]


def test_every_debugger_command_and_event_is_in_chromes_protocol():
    known = {
        f"{domain['domain']}.{member['name']}"
        for schema in (needs.node_modules() / "devtools-protocol" / "json").glob("*_protocol.json")
        for domain in json.loads(schema.read_bytes())["domains"]
        for member in domain.get("commands", []) + domain.get("events", [])
    }
    source = "".join(
        file.read_text(encoding="utf-8") for file in (ROOT / "extension" / "worker").rglob("*.js")
    )
    used = set(re.findall(r'"([A-Z][A-Za-z]+\.[a-z][A-Za-z]+)"', source))
    assert "Fetch.requestPaused" in used
    assert used - known <= {"Object.prototype"}
