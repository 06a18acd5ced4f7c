"""A verification, from its set-up to its report."""

from collections.abc import Callable, Iterator

from tabwarden.verify.chain import Chain
from tabwarden.verify.coverage import RouteCoverage
from tabwarden.verify.driver import Driver
from tabwarden.verify.job import Job
from tabwarden.verify.observer import Observer
from tabwarden.verify.report import Report, ToolResult
from tabwarden.verify.routes import Routes
from tabwarden.verify.trial import Bench

_UNLISTED = "The page offers it, but the manifest does not list it."


def _coverage(job: Job, routes: Routes, path: str) -> RouteCoverage:
    tools = (tool for tool in job.manifest.tool if tool.route == path and tool.approved)
    records = filter(None, (job.evidence.records.get(tool.key) for tool in tools))
    return routes.coverage_of(path, [control for record in records for control in record.controls])


def _unlisted(job: Job, routes: Routes) -> Iterator[ToolResult]:
    known = {tool.name for tool in job.manifest.tool}
    for path, names in routes.offered.items():
        for name in (name for name in names if name not in known):
            known.add(name)
            yield ToolResult(name=name, route=path, outcome="not run", required=False, findings=[_UNLISTED])


def verify(job: Job, driver: Driver, recording: str, tell: Callable[[ToolResult], None]) -> Report:
    """`tell` hears of each tool as soon as its result is in."""
    manifest = job.manifest
    routes = Routes(driver, manifest)
    bench = Bench(job, driver, routes, Observer(driver, manifest), recording)
    report = Report(
        origin=manifest.origin,
        coverage=manifest.coverage,
        evidence=str(job.evidence.path),
        recording=recording,
    )
    routes.set_up()
    for entries in manifest.chains:
        for result in Chain(bench, entries).results():
            report.tools.append(result)
            tell(result)
    report.routes = [_coverage(job, routes, path) for path in manifest.paths]
    for result in _unlisted(job, routes):
        report.tools.append(result)
        tell(result)
    report.browser = routes.browser
    return report
