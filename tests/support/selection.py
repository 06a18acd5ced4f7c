"""A pytest plugin that marks tests by what they need, and keeps the browser from the unmarked ones."""

import tempfile
from pathlib import Path

import pytest

from tests.support import needs

_SAFETY = Path(__file__).parents[1] / "safety"
_STAND_IN = pytest.StashKey[Path]()
_NO_BROWSER = """#!/bin/sh
[ "$1" = --version ] && echo "Chromium 999.0.0.0" && exit
touch "$0.started"
exit 1
"""


@pytest.fixture(scope="session")
def chromium():
    """The browser's path. Whatever starts one uses this fixture, which marks its tests `browser`."""
    return needs.browser()


def _needs_browser(item):
    names = getattr(item, "fixturenames", ())
    return "chromium" in names or ("bridge" in names and "fake" not in names)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if _needs_browser(item):
            item.add_marker("browser")
        if item.path.is_relative_to(_SAFETY):
            item.add_marker("safety")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    with pytest.MonkeyPatch.context() as patch:
        if not item.get_closest_marker("browser"):
            patch.setattr(needs, "may_start_browser", False)
            patch.setenv("TABWARDEN_BROWSER", str(item.config.stash[_STAND_IN]))
        return (yield)


def pytest_configure(config):
    folder = tempfile.TemporaryDirectory(prefix="tabwarden-no-browser-")
    config.add_cleanup(folder.cleanup)
    config.stash[_STAND_IN] = script = Path(folder.name) / "chromium"
    script.write_text(_NO_BROWSER)
    script.chmod(0o755)


@pytest.fixture(autouse=True)
def _starts_no_browser_unmarked(pytestconfig):
    """A `tabwarden` that an unmarked test starts gets a stand-in for its browser, which tells on it."""
    yield
    if (started := pytestconfig.stash[_STAND_IN].with_suffix(".started")).exists():
        started.unlink()
        pytest.fail(needs.UNMARKED, pytrace=False)
