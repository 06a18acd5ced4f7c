"""Copies of the extension that share a secret with the bridge, and the proof that they do."""

import base64
import hashlib
import hmac
import json
from functools import cache
from pathlib import Path
from typing import Literal

from tabwarden.errors import TabwardenError
from tabwarden.home import bundled, write_private
from tabwarden.text import inert, shorten

EXTENSION_ID = "effboamdknooaaepnobgmfjgdlmgghlb"
"""Follows from the `key` in the extension's manifest."""
EXTENSION_ORIGIN = f"chrome-extension://{EXTENSION_ID}"

_MANIFEST, _PAIRING, _BUILD = "manifest.json", "pairing.json", "worker/build.js"


@cache
def _shipped() -> dict[str, bytes]:
    """Read once: a bridge that runs through an upgrade stays with the extension that it started with."""
    source = bundled("extension")
    files = (file for file in source.rglob("[!.]*") if file.is_file() and not file.name.endswith(".d.ts"))
    return {file.relative_to(source).as_posix(): file.read_bytes() for file in files}


@cache
def own_build() -> str:
    """Tells two extensions apart even if they have one version, as two commits do."""
    return hashlib.sha256(repr(sorted(_shipped().items())).encode()).hexdigest()[:16]


def _is_ours_to_replace(folder: Path) -> bool:
    if not any(folder.iterdir()) or (folder / _PAIRING).exists():
        return True
    manifest, key = folder / _MANIFEST, json.loads(_shipped()[_MANIFEST])["key"].encode()
    return not folder.samefile(bundled("extension")) and manifest.is_file() and key in manifest.read_bytes()


def write_extension(folder: Path, port: int, secret: str) -> None:
    """Makes `folder` a paired copy and nothing else. A browser may be using it meanwhile."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not _is_ours_to_replace(folder):
        raise TabwardenError(
            f"{folder} is where your copy of the extension goes, but it holds other files. "
            "Move them, or set TABWARDEN_HOME to another folder."
        )
    pairing = json.dumps({"port": port, "secret": secret})
    if not _holds(folder / _PAIRING, pairing.encode()):
        write_private(folder / _PAIRING, pairing)
    wanted = _shipped() | {_BUILD: f'export const BUILD = "{own_build()}";\n'.encode()}
    for path in sorted(folder.rglob("*"), reverse=True):
        if path.is_dir() and not path.is_symlink():
            if not any(path.iterdir()):
                path.rmdir()
        elif path.relative_to(folder).as_posix() not in (*wanted, _PAIRING):
            path.unlink(missing_ok=True)
    for name, content in wanted.items():
        if not _holds(folder / name, content):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)


def _holds(file: Path, content: bytes) -> bool:
    return file.is_file() and file.read_bytes() == content


def why_mismatched(version: object, build: object) -> str | None:
    """Of an extension that gave these. It fits the 123 bytes in which a WebSocket can say why it closed."""
    own = json.loads(_shipped()[_MANIFEST])["version"]
    advice = "Reload it in chrome://extensions, or restart the bridge."
    if version != own:
        return f"The extension is version {shorten(inert(str(version)), 14)}, the bridge {own}. {advice}"
    if build != own_build():
        return f"The extension is another build of version {own} than the bridge. {advice}"
    return None


def proof(secret: str, port: int, speaker: Literal["bridge", "extension"], nonces: list[str]) -> str:
    message = ":".join([speaker, str(port), *nonces])
    return base64.b64encode(hmac.digest(secret.encode(), message.encode(), "sha256")).decode()
