"""Measures Tabwarden against its peers and its own targets, and prints Markdown. See docs/speed.md."""

import argparse
import importlib
import os
import platform
import re
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import psutil
import pytest

from bench import apps, pages, peers
from bench.contenders import CONTENDERS
from bench.stdio import BenchError
from tabwarden.browser.launch import find_browser
from tabwarden.errors import TabwardenError

DEFAULT_PARTS = ("speed", "tasks", "find", "cards", "startup")
SCRIPTS = ("console", "recordings")
"""Parts that need no options, and also run by themselves."""
LONG_PARTS = ("changes", "plans", "jobs", "apps", "releases", "routines", "scale", "soak", *SCRIPTS)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    add = parser.add_argument
    parts_help = f"by default {', '.join(DEFAULT_PARTS)}; also {', '.join(LONG_PARTS)}, or all"
    add("parts", nargs="*", default=DEFAULT_PARTS, metavar="PART", help=parts_help)
    pages_help = f"speed and cards: any of {', '.join(pages.NAMES)}, or HTML files"
    add("--pages", nargs="+", metavar="PAGE", help=pages_help)
    names = list(CONTENDERS)
    add("--contenders", nargs="+", default=names, choices=names, metavar="NAME", help=", ".join(names))
    add("--repeats", type=_positive, default=3, help="rounds on a large page; small ones get thrice as many")
    add("--browser", default=os.environ.get("TABWARDEN_BROWSER"), metavar="PATH")
    add("--transcripts", type=Path, metavar="FOLDER", help="tasks and apps: save every call and reply here")
    known_apps = apps.names()
    apps_help = f"apps: any of {', '.join(known_apps)}"
    add("--apps", nargs="+", default=known_apps, choices=known_apps, metavar="NAME", help=apps_help)
    add("--runs", type=_positive, default=1, help="apps: how many times to do each job")
    add("--replays", type=int, default=1, help="apps: how many times to replay each recording")
    add("--faults", action="store_true", help="apps: also replay it with each of the app's planted faults")
    add("--elements", type=_positive, default=35_000, help="scale: the smaller page, a tenth of the larger")
    add("--actions", type=_positive, default=10_000, help="soak: with a navigation after every 25")
    options = parser.parse_args()
    known = DEFAULT_PARTS + LONG_PARTS
    if unknown := set(options.parts) - {*known, "all"}:
        parser.error(f"there is no part {min(unknown)}. Choose from: {', '.join(known)}, all")
    options.parts = known if "all" in options.parts else options.parts
    return options


def _processor() -> str:
    with suppress(OSError):
        if model := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return model[1]
    return platform.processor() or platform.machine()


def _describe_machine(browser: str) -> None:
    release = subprocess.run([browser, "--version"], capture_output=True, text=True).stdout.split()[:2]
    software = [
        f"tabwarden {version('tabwarden')}",
        *map(" ".join, peers.VERSIONS.items()),
        " ".join(release),
    ]
    print(f"{', '.join(software)}, Python {platform.python_version()}.")
    memory = psutil.virtual_memory().total / (1 << 30)
    busy = psutil.cpu_percent(1)
    print(
        f"{platform.system()}, {psutil.cpu_count()} cores of {_processor()}, {memory:.0f} GB, "
        f"{busy:.0f}% busy at the start."
    )


def _run(part: str, options: argparse.Namespace) -> None:
    if part not in SCRIPTS:
        importlib.import_module(f"bench.{part}").run(options)
        return
    sys.stdout.flush()
    subprocess.run([sys.executable, "-m", f"bench.{part}"])


def main() -> int:
    options = _parse()
    try:
        options.browser = find_browser(options.browser)
        for name in options.pages or ():
            pages.Page.named(name)
        _describe_machine(options.browser)
        for part in options.parts:
            _run(part, options)
    # What the tests skip for want of something, the benchmarks stop for.
    except (BenchError, TabwardenError, pytest.skip.Exception, pytest.fail.Exception) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
