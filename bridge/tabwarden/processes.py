"""Starting processes, and locks between them, in the same way on every system."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

APART: dict[str, Any]
"""Arguments for Popen that keep the terminal's Ctrl+C from a child, so that its parent ends it in order."""

if sys.platform == "win32":
    import msvcrt
    import subprocess

    APART = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}

    def _lock(descriptor: int, shared: bool) -> None:
        # Nobody else can read a locked byte, so it lies far beyond what the file says.
        os.lseek(descriptor, 1 << 20, os.SEEK_SET)
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    APART = {"start_new_session": True}

    def _lock(descriptor: int, shared: bool) -> None:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)


@contextmanager
def try_lock(path: Path, *, shared: bool = False) -> Iterator[bool]:
    """Whether this process got the lock. The system drops it when the process ends, however that ends.

    Those who only look take it `shared`, so as not to mistake each other for its holder. Windows cannot.
    The file must never be removed or replaced: two processes could then each lock one of that name.
    """
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        yield _is_granted(descriptor, shared)
    finally:
        os.close(descriptor)


def _is_granted(descriptor: int, shared: bool) -> bool:
    try:
        _lock(descriptor, shared)
    except (BlockingIOError, PermissionError):
        return False
    except OSError:
        # Some network file systems have no locks, and a home on one must still be usable.
        return True
    return True
