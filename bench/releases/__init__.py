"""Jobs that are recorded on one major release of an app, and replayed on the next. See docs/apps.md."""

import re
from argparse import Namespace
from dataclasses import replace

from bench.apps import app_named
from bench.apps.harness.app import App
from bench.apps.harness.releases import Npm, PyPI, Release
from bench.apps.harness.tally import Tally
from bench.apps.harness.trial import do_job, replay
from bench.figures import progress, table
from bench.releases import django_admin
from bench.stdio import BenchError
from tabwarden.flows.loader import load_flow
from tests.support.processes import scratch_folder

_HEADER = [
    "App",
    "Recorded on",
    "Run on",
    "Steps",
    "Targets",
    "Found unaided",
    "Of those, changed",
    "The app's data",
]


def _pairs() -> list[tuple[App, Release]]:
    """Each app, with its release before."""
    wagtail, seventh = app_named("wagtail"), PyPI("wagtail==7.0.3")
    return [
        (django_admin.APP, PyPI("django==4.2.26")),
        (replace(wagtail, release=seventh), PyPI("wagtail==6.3.5")),
        (wagtail, seventh),
        (app_named("node-red"), Npm("node-red@3.1.15")),
    ]


def _try(app: App, earlier: Release, options: Namespace) -> list[object]:
    """Nobody helps, so the targets after a stop count as not found."""
    old, tally = replace(app, release=earlier), Tally()
    with scratch_folder() as folder:
        site = old.site_in(folder / "app")
        recording = do_job(old, site, folder / "job", options.browser, tally)
        new_site = replace(site, programs=app.release.install())
        result = (
            replay(app, new_site, folder / "replay", options.browser, recording) if tally.is_done else None
        )
        steps = load_flow(recording).steps
    if options.transcripts:
        options.transcripts.mkdir(parents=True, exist_ok=True)
        text = "\n\n".join([*tally.transcript, result.printed if result else ""])
        (options.transcripts / f"{app.title}-{earlier.version}.txt").write_text(text, encoding="utf-8")
    if not result:
        raise BenchError(
            f"The job was not done on {app.title} {earlier.version}: {tally.faults[-1:] or tally.problems}"
        )
    passed = {int(number) for number in re.findall(r"^ *(\d+)/\d+ ok", result.printed, re.MULTILINE)}
    targets = {number for number, step in enumerate(steps, 1) if step.target}
    progress(result.stop or "It passed.")
    data = "as wanted" if not result.problems else "; ".join(result.problems)
    found = [len(targets), len(targets & passed), result.printed.count("it is now ")]
    return [app.title, earlier.version, app.release.version, len(steps), *found, data]


def run(options: Namespace) -> None:
    rows, problems = [], []
    for app, earlier in _pairs():
        if app is django_admin.APP or app.title.lower() in options.apps:
            progress(f"releases: {app.title} {earlier.version} to {app.release.version}")
            try:
                rows.append(_try(app, earlier, options))
            except BenchError as error:
                problems.append(str(error))
    table("Jobs recorded on one release and run on the next", _HEADER, rows)
    if problems:
        raise BenchError("\n".join(problems))
