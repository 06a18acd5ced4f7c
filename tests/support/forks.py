"""Processes forked from one that has done the imports, which take most of the time of a command's start."""

import multiprocessing
import os
import signal
import sys
import tempfile
from multiprocessing.reduction import DupFd
from pathlib import Path

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.support.preload"])


def tabwarden(*arguments):
    """The command, as a function to fork."""
    from tabwarden_console.cli import main

    sys.argv = ["tabwarden", *map(str, arguments)]
    main()


class _OpenFile:
    """Crosses to the new process as the number of its own copy."""

    def __init__(self, file):
        self._number = file.fileno()

    def __reduce__(self):
        return _number_of, (DupFd(self._number),)


def _number_of(copy):
    return copy.detach()


def _run(function, arguments, environment, folder, streams):
    for number, (name, stream) in enumerate(zip(("stdin", "stdout", "stderr"), streams, strict=True)):
        mode = "w" if number else "r"
        with open(stream, mode) as file:  # noqa: PTH123
            os.dup2(file.fileno(), number)
        setattr(sys, name, os.fdopen(number, mode, closefd=False))
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    tempfile.tempdir = None
    function(*arguments)


class Fork:
    """As much of a `subprocess.Popen` as the tests use. Each stream is a path or an open file."""

    def __init__(self, function, arguments, *, env, stdin=os.devnull, stdout=os.devnull, stderr=os.devnull):
        streams = [_OpenFile(s) if hasattr(s, "fileno") else s for s in (stdin, stdout, stderr)]
        given = function, arguments, dict(env), Path.cwd(), streams
        self._process = _forks.Process(target=_run, args=given)
        self._process.start()
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def wait(self, timeout=None):
        self._process.join(timeout)
        assert self.returncode is not None, f"It has not ended after {timeout} s"
        return self.returncode
