"""Copies of the extension that share a secret with the bridge, and the proof that they do."""

import base64
import hmac
import json
import shutil
from pathlib import Path
from typing import Literal

from tabwarden.home import bundled, write_private

EXTENSION_ID = "effboamdknooaaepnobgmfjgdlmgghlb"
"""Follows from the `key` in the extension's manifest."""
EXTENSION_ORIGIN = f"chrome-extension://{EXTENSION_ID}"


def write_extension(folder: Path, port: int, secret: str) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    ignored = shutil.ignore_patterns("*.d.ts")
    shutil.copytree(bundled("extension"), folder, dirs_exist_ok=True, ignore=ignored)
    write_private(folder / "pairing.json", json.dumps({"port": port, "secret": secret}))


def proof(secret: str, port: int, speaker: Literal["bridge", "extension"], nonces: list[str]) -> str:
    message = ":".join([speaker, str(port), *nonces])
    return base64.b64encode(hmac.digest(secret.encode(), message.encode(), "sha256")).decode()
