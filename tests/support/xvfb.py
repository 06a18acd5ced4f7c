"""A virtual screen, for tests that need a headed browser."""

import os
import subprocess
from contextlib import contextmanager

from tests.support import needs


@contextmanager
def virtual_display():
    """Yields a value for DISPLAY."""
    reading, writing = os.pipe()
    command = [
        needs.program("Xvfb"),
        "-displayfd",
        str(writing),
        "-screen",
        "0",
        "1400x1000x24",
        "-nolisten",
        "tcp",
    ]
    with subprocess.Popen(command, pass_fds=[writing], stderr=subprocess.DEVNULL) as server:
        os.close(writing)
        try:
            with os.fdopen(reading) as announcement:
                yield f":{announcement.readline().strip()}"
        finally:
            server.terminate()
