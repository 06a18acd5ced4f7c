"""Where Tabwarden keeps its files and its keys."""

import codecs
import os
import re
import secrets
import stat
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs

from tabwarden.errors import TabwardenError
from tabwarden.processes import try_lock

_KEY = re.compile(rb"[ -~]{1,1024}")
"""What can go in an HTTP header."""
_KEY_LOCK_SECONDS = 10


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

    @property
    def lock_file(self) -> Path:
        return self.data_dir / "bridge.lock"

    def folder(self, name: str) -> Path:
        """A data folder that only its owner can enter."""
        folder = self.data_dir / name
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def stored_key(self, name: str) -> str | None:
        """None if its file is missing or blank. Anything else that is no key is the person's to remove."""
        file = self.data_dir / "keys" / name
        try:
            # Reading a pipe would never end.
            content = file.read_bytes() if stat.S_ISREG(file.stat().st_mode) else None
        except FileNotFoundError:
            return None
        except OSError as error:
            problem = f"cannot be read ({error.strerror})"
        else:
            key = (content or b"").removeprefix(codecs.BOM_UTF8).strip()
            if content is not None and (not key or is_key(key)):
                return key.decode() or None
            problem = "is not a file" if content is None else "holds no key, which is one short line of ASCII"
        raise TabwardenError(f"{file} {problem}. Remove it, and run `tabwarden setup` to make a new key.")

    def key(self, name: str) -> str:
        """A lasting secret, made on first use. Processes that make it at the same moment get the same one."""
        folder, deadline = self.folder("keys"), time.monotonic() + _KEY_LOCK_SECONDS
        while not (key := self.stored_key(name)):
            with try_lock(folder / ".lock") as is_ours:
                if is_ours and not self.stored_key(name):
                    write_private(folder / name, secrets.token_urlsafe(32))
            if not is_ours:
                if time.monotonic() > deadline:
                    raise TabwardenError(f"Another Tabwarden is stuck making a key in {folder}. End it.")
                time.sleep(0.01)
        return key


def as_others_see(path: Path) -> Path:
    """For another program. The Microsoft Store's Python keeps its AppData in a place of its own."""
    return path.resolve() if sys.platform == "win32" else path


def is_key(text: bytes) -> bool:
    return bool(_KEY.fullmatch(text))


def _is_same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False


def write_private(path: Path, text: str, *, durable: bool = False) -> None:
    """Replaces a file in one step, readable by its owner alone. `durable` waits until the disk has it."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as draft:
        draft.write(text)
        if durable:
            draft.flush()
            os.fsync(draft.fileno())
    Path(draft.name).replace(path)
    if durable and os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def bundled(name: str) -> Path:
    """`extension` or `themes`: inside the installed package, or else at the top of the checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent.parent / name
