"""Which bridge runs on a home: the lock that keeps it the only one, and the address at which it is found.

`bridge.json` has the address. `bridge.lock` is locked for as long as the bridge lives, and names its
process and the `bridge.json` that it wrote. So an address that a killed bridge left can be told from
one that was copied here from another machine.
"""

import hashlib
import json
import os
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass

from tabwarden.errors import NoBridgeError, TabwardenError
from tabwarden.home import Home, write_private
from tabwarden.processes import try_lock

FORWARDING_PATH = "/api/forwarding"
AGENT_HEADER = "Tabwarden-Agent"
"""In which a client gives its agent's name."""

_GRACE_SECONDS = 0.5
"""A killed process takes a moment to lose its lock, and a client that looks at it holds it for an instant."""
_HANDOVER_SECONDS = 15
"""For a bridge that is starting or stopping to finish that."""


@dataclass(frozen=True)
class BridgeAddress:
    """What a running bridge leaves behind for other commands."""

    url: str
    operator_key: str | None = None
    """Left out when a console started the bridge: then the key never touches the disk."""


@dataclass(frozen=True)
class StartedBridge:
    """What whoever starts a bridge is told, and `tabwarden serve --json` prints."""

    url: str
    agent_key: str
    operator_key: str
    session: str
    """The recording's path."""


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _write_holder(home: Home, **more: str) -> None:
    home.lock_file.write_text(json.dumps({"pid": os.getpid(), **more}), encoding="utf-8")


def _holder(home: Home) -> dict[str, object]:
    """What the lock's last holder said of itself."""
    with suppress(OSError, ValueError):
        if isinstance(said := json.loads(home.lock_file.read_bytes()), dict):
            return said
    return {}


def is_locked(home: Home) -> bool:
    """Whether a bridge on this machine is starting, running or stopping on the home."""
    if not home.lock_file.exists():
        return False
    with try_lock(home.lock_file, shared=True) as is_free:
        return not is_free


def _is_left_behind(home: Home, content: bytes) -> bool:
    # An agent's sandbox may let it read the home and not write it. Only the port can tell it then.
    with suppress(OSError):
        return _holder(home).get("address") == _digest(content) and not is_locked(home)
    return False


def read_address(home: Home) -> BridgeAddress:
    """Never that of a killed bridge: whoever has its port now must not be sent its keys."""
    try:
        content = home.address_file.read_bytes()
        stored = None if _is_left_behind(home, content) else json.loads(content)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise NoBridgeError from None
    match stored:
        case {"url": str(url), "operatorKey": str(operator_key)}:
            return BridgeAddress(url, operator_key)
        case {"url": str(url)}:
            return BridgeAddress(url)
    raise NoBridgeError


@asynccontextmanager
async def home_lock(home: Home) -> AsyncIterator[None]:
    """Makes this the home's only bridge, or raises an error that names the one that is."""
    # `tabwarden call` reads the address, and has no time for this import.
    import asyncio

    home.folder("")
    began = time.monotonic()
    while True:
        with try_lock(home.lock_file) as is_ours:
            if is_ours:
                with suppress(FileNotFoundError):
                    if _holder(home).get("address") == _digest(home.address_file.read_bytes()):
                        home.address_file.unlink()
                _write_holder(home)
                yield
                return
        holder = _holder(home)
        if time.monotonic() - began > (_GRACE_SECONDS if "url" in holder else _HANDOVER_SECONDS):
            state = f"running at {holder['url']}" if "url" in holder else "starting or stopping"
            raise TabwardenError(
                f"A bridge is already {state} (process {holder.get('pid', 'unknown')}) for {home.data_dir}. "
                "Use that one or stop it, or give this one another folder with TABWARDEN_HOME."
            )
        await asyncio.sleep(0.05)


@contextmanager
def published(home: Home, address: BridgeAddress) -> Iterator[None]:
    """Lets other commands find the bridge. It must hold `home_lock`."""
    key = {"operatorKey": address.operator_key} if address.operator_key else {}
    text = json.dumps({"url": address.url} | key)
    _write_holder(home, url=address.url, address=_digest(text.encode()))
    write_private(home.address_file, text)
    try:
        yield
    finally:
        home.address_file.unlink(missing_ok=True)
        # The home may have been removed meanwhile, or its disk be full.
        with suppress(OSError):
            _write_holder(home)
