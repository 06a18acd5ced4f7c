"""A command in a pseudo-terminal, whose output is timed as it arrives. POSIX only."""

import os
import pty
import select
import subprocess
import termios
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from bench.stdio import BenchError


@dataclass
class Terminal:
    descriptor: int
    pid: int

    def press(self, key: str) -> None:
        os.write(self.descriptor, key.encode())

    def read(self, patience: float) -> bytes:
        """Nothing, if the screen stays still for `patience` seconds."""
        is_ready = select.select([self.descriptor], [], [], patience)[0]
        return os.read(self.descriptor, 1 << 16) if is_ready else b""

    def drain(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while self.read(max(until - time.monotonic(), 0)):
            pass

    def await_drawn(self, *texts: str) -> None:
        seen, deadline = b"", time.monotonic() + 120
        while not all(text.encode() in seen for text in texts):
            if time.monotonic() > deadline:
                raise BenchError(f"The console never drew {texts}.")
            seen += self.read(1)


@contextmanager
def in_terminal(command: list[str], environment: Mapping[str, str]) -> Iterator[Terminal]:
    outer, inner = pty.openpty()
    termios.tcsetwinsize(inner, (45, 160))
    colours = {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
    with subprocess.Popen(
        command, stdin=inner, stdout=inner, stderr=inner, env={**environment, **colours}
    ) as run:
        os.close(inner)
        try:
            yield Terminal(outer, run.pid)
        finally:
            run.kill()
            os.close(outer)
