"""The outside players of an exported flow."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support import needs


def _run(command, folder, **variables):
    done = subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, encoding="utf-8", check=False
    )
    return done.returncode, done.stdout + done.stderr


def puppeteer(flow: Path):
    needs.node_modules()
    browser = needs.browser()
    return _run([needs.program("node"), Path(__file__).with_name("play.mjs"), flow, browser], flow.parent)


def plain_pytest(test: Path, **variables):
    # Playwright finds its browser by itself.
    needs.browser()
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", test]
    return _run(command, test.parent, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", **variables)
