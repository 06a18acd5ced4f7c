"""Where Tabwarden keeps its files, and how its commands find the running bridge."""

import json
import os
import secrets
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs

from tabwarden.errors import NoBridgeError


@dataclass(frozen=True)
class Address:
    """What a running bridge leaves behind for other commands."""

    url: str
    operator_key: str | None = None
    """Left out when a console started the bridge: then the key never touches the disk."""

    def to_text(self) -> str:
        return json.dumps(
            {"url": self.url} | ({"operatorKey": self.operator_key} if self.operator_key else {})
        )


@dataclass(frozen=True)
class Bridge:
    """What whoever starts a bridge is told, and `tabwarden serve --json` prints."""

    url: str
    agent_key: str
    operator_key: str
    session: str
    """The recording's path."""


@dataclass(frozen=True)
class Home:
    config_dir: Path
    data_dir: Path

    @classmethod
    def at(cls, folder: Path) -> Self:
        return cls(folder, folder)

    @classmethod
    def locate(cls) -> Self:
        if folder := os.environ.get("TABWARDEN_HOME"):
            return cls.at(Path(folder).expanduser().absolute())
        directories = platformdirs.PlatformDirs("tabwarden", appauthor=False)
        return cls(directories.user_config_path, directories.user_data_path)

    @property
    def config_file(self) -> Path:
        return self.config_dir / "config.toml"

    @property
    def policy_file(self) -> Path:
        return self.config_dir / "policy.toml"

    @property
    def grants_file(self) -> Path:
        return self.data_dir / "grants.json"

    def contains(self, path: Path) -> bool:
        """By identity too, since on macOS a resolved path keeps the letter case that it was given."""
        places = [path.resolve(), *path.resolve().parents]
        owns = [own.resolve() for own in (self.config_dir, self.data_dir)]
        return any(place == own or _is_same(place, own) for place in places for own in owns)

    @property
    def extension(self) -> Path:
        return self.data_dir / "extension"

    @property
    def address_file(self) -> Path:
        return self.data_dir / "bridge.json"

    def folder(self, name: str) -> Path:
        """A data folder that only its owner can enter."""
        folder = self.data_dir / name
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def key(self, name: str) -> str:
        """A lasting secret, made on first use."""
        file = self.folder("keys") / name
        if not file.exists():
            write_private(file, secrets.token_urlsafe(32))
        return file.read_text(encoding="utf-8").strip()

    def address(self) -> Address:
        try:
            stored = json.loads(self.address_file.read_bytes())
        except (FileNotFoundError, NotADirectoryError, ValueError):
            raise NoBridgeError from None
        match stored:
            case {"url": str(url), "operatorKey": str(operator_key)}:
                return Address(url, operator_key)
            case {"url": str(url)}:
                return Address(url)
        raise NoBridgeError


def _is_same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False


def write_private(path: Path, text: str) -> None:
    """Replaces a file in one step, readable by its owner alone."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as draft:
        draft.write(text)
    Path(draft.name).replace(path)


def bundled(name: str) -> Path:
    """`extension` or `themes`: inside the installed package, or else at the top of the checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent.parent / name
