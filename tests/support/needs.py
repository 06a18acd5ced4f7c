"""What some tests need from the machine. Without it they skip, except in CI, where they fail."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tabwarden.browser.launch import find_browser

_PYTHON_DOCS = Path("/usr/share/doc/python3.11/html")
_NODE_MODULES = Path(__file__).parents[2] / "node_modules"

UNMARKED = "This test starts a browser, so it must use the `chromium` fixture."
may_start_browser = True
"""False during a test that is not marked `browser`."""


def _missing(what, remedy="scripts/install-test-tools installs it on Debian, as root"):
    reason = f"{what} is missing: {remedy}"
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def program(name):
    """The path of a program such as Xvfb or tmux."""
    return shutil.which(name) or _missing(name)


def browser():
    assert may_start_browser, UNMARKED
    return find_browser(os.environ.get("TABWARDEN_BROWSER"))


def unbranded_browser():
    """A browser that heeds --load-extension, as Google's own Chrome does not."""
    path = browser()
    if re.match(r"Google Chrome \d", subprocess.check_output([path, "--version"], text=True)):
        _missing("Chromium", "install it, or name it in TABWARDEN_BROWSER")
    return path


def python_docs():
    """The folder of Debian's python3.11-doc."""
    return _PYTHON_DOCS if (_PYTHON_DOCS / "genindex-all.html").exists() else _missing("python3.11-doc")


def node_modules():
    """The folder of the npm packages that pages are built from."""
    return _NODE_MODULES if _NODE_MODULES.is_dir() else _missing("node_modules", "run `npm ci`")
