"""Whole jobs on real apps, each of which is the `APP` of one module here. See docs/apps.md."""

import importlib
import pkgutil
from argparse import Namespace

from bench.apps.harness.app import App
from bench.apps.harness.report import print_report
from bench.apps.harness.tally import Tally
from bench.apps.harness.trial import run_once
from bench.figures import progress
from bench.stdio import BenchError


def names() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__) if not module.ispkg]


def app_named(name: str) -> App:
    return importlib.import_module(f"{__name__}.{name.replace('-', '_')}").APP


def run(options: Namespace) -> None:
    results: dict[str, list[Tally]] = {}
    for name in options.apps:
        app = app_named(name)
        runs = results.setdefault(f"{app.title} {app.release.version}", [])
        for number in range(1, options.runs + 1):
            progress(f"apps: {app.title}, run {number} of {options.runs}")
            runs.append(run_once(app, options.browser, replays=options.replays, with_faults=options.faults))
            if options.transcripts:
                options.transcripts.mkdir(parents=True, exist_ok=True)
                text = "\n\n".join(runs[-1].transcript) + "\n"
                (options.transcripts / f"{name}-{number}.txt").write_text(text, encoding="utf-8")
    print_report(results)
    if undone := [title for title, runs in results.items() if not all(run.is_done for run in runs)]:
        raise BenchError(f"A job was not done: {', '.join(undone)}.")
