"""What differs between the terminals and shells that people run Tabwarden from."""

import io
import shlex
import sys


def command_line(*words: object) -> str:
    """For a person to paste. Windows' command prompt knows no single quotes."""
    from subprocess import list2cmdline

    join = list2cmdline if sys.platform == "win32" else shlex.join
    return join([str(word) for word in words])


def use_utf8() -> None:
    """A pipe on Windows has a legacy code page, which lacks most of what pages say."""
    if isinstance(sys.stdin, io.TextIOWrapper) and not sys.stdin.isatty():
        sys.stdin.reconfigure(encoding="utf-8-sig")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A terminal keeps its own encoding, and shows what it lacks as an escape.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def has_terminal() -> bool:
    """Textual draws on stderr."""
    return all(stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))
