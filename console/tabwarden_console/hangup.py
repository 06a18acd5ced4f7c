"""Lets the console end when its terminal has been closed.

Textual's writing thread dies at the first error, and the app then waits for ever on that thread's queue.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO


class _Tolerant:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> None:
        with suppress(OSError):
            self._stream.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def surviving_hangup() -> Iterator[None]:
    """Textual draws on `sys.__stderr__`, and has no setting for another stream."""
    streams = vars(sys)
    original = streams["__stderr__"]
    streams["__stderr__"] = _Tolerant(original)
    try:
        yield
    finally:
        streams["__stderr__"] = original
