"""A verification, from its set-up to its report."""

from collections.abc import Callable, Iterator
from importlib.metadata import version
from itertools import takewhile
from typing import Any, Literal

from pydantic import Field, computed_field

from tabwarden.model import Model
from tabwarden.text import quote
from tabwarden.verify.census import OfferedTools, Routes, blocked_notes
from tabwarden.verify.checks import incomplete
from tabwarden.verify.coverage import RouteCoverage
from tabwarden.verify.driver import Driver, Observer, Stuck
from tabwarden.verify.evidence import Fingerprints, Job, Record, digest
from tabwarden.verify.manifest import Coverage, ToolEntry
from tabwarden.verify.trial import Grade, Trial, TrialContext, inspect

_UNLISTED = "The page offers it, but the manifest does not list it."


class ToolResult(Model):
    name: str
    route: str
    outcome: Grade
    required: bool = True
    """False for a tool that nobody has approved, which by itself fails nothing."""
    reused: bool = False
    """Whether the outcome is an earlier run's, all of whose fingerprints still hold."""
    mechanism: str | None = None
    findings: list[str] = Field(default_factory=list)
    """Why it has that outcome."""
    notes: list[str] = Field(default_factory=list)


class Report(Model):
    version: Literal[1] = 1
    origin: str
    coverage: Coverage | None
    browser: str | None = None
    """None if no route could be loaded with WebMCP on."""
    tools: list[ToolResult] = Field(default_factory=list)
    routes: list[RouteCoverage] = Field(default_factory=list)
    evidence: str
    recording: str

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verified(self) -> bool:
        outcomes = {tool.outcome for tool in self.tools if tool.required}
        return outcomes == {"passed"} and not any(route.problems for route in self.routes)

    @property
    def exit_code(self) -> int:
        return 0 if self.verified else 1 if self.browser else 2


def _result(entry: ToolEntry, outcome: Grade, findings: list[str], **more: Any) -> ToolResult:
    return ToolResult(name=entry.name, route=entry.route, outcome=outcome, findings=findings, **more)


def _unfit(entry: ToolEntry) -> ToolResult | None:
    if not entry.approved:
        return _result(entry, "not run", ["It is not approved."], required=False)
    reason = incomplete(entry)
    return _result(entry, "not run", [reason]) if reason else None


class ToolChain:
    """Tools that share one load of their page: which must run, and whose evidence still holds."""

    def __init__(self, context: TrialContext, entries: list[ToolEntry]) -> None:
        self._context, self._entries = context, entries
        self._job, self._records = context.job, context.job.evidence.records

    def results(self) -> Iterator[ToolResult]:
        barred, stale = self._sort_out()
        blocker: ToolEntry | None = None
        for position, entry in enumerate(self._entries):
            onward = takewhile(lambda later: later.key not in barred, self._entries[position + 1 :])
            leads_to = next((later for later in onward if later.key in stale), None)
            if entry.key in barred:
                blocker = entry
                yield barred[entry.key]
            elif blocker and entry.key in stale:
                yield _result(entry, "not run", [f"It needs {quote(blocker.name)} to run and pass first."])
            elif not blocker and (leads_to or entry.key in stale):
                result = self._reach(entry, leads_to)
                blocker = None if result.outcome == "passed" else entry
                yield result
            else:
                yield self._reused(entry)

    def _sort_out(self) -> tuple[dict[str, ToolResult], set[str]]:
        """The tools that must not be sent, with their results, and those whose evidence may not hold."""
        barred = {entry.key: result for entry in self._entries if (result := _unfit(entry))}
        if len(barred) == len(self._entries):
            return barred, set()
        try:
            opening = self._context.routes.open(self._entries[0].route)
        except Stuck as problem:
            return {e.key: _result(e, "not run", [str(problem)]) for e in self._entries} | barred, set()
        fit = [entry for entry in self._entries if entry.key not in barred]
        barred |= {entry.key: result for entry in fit if (result := self._inspected(entry, opening))}
        return barred, {entry.key for entry in fit if self._why_run(entry, opening) is not None}

    def _fingerprints(self, entry: ToolEntry, listing: OfferedTools) -> Fingerprints:
        """For a tool that is not on offer, with the contract that it was last seen to have."""
        tool, record = listing.named(entry.name), self._records.get(entry.key)
        site = self._job.manifest.model_dump(include={"origin", "other_origins", "setup"})
        way_here = self._entries[: self._entries.index(entry) + 1]
        return Fingerprints(
            contract=tool.contract if tool else record.fingerprints.contract if record else "",
            entry=digest([site, *(step.model_dump(exclude_defaults=True) for step in way_here)]),
            sources=self._job.sources[entry.key],
            browser=self._context.routes.browser or "",
            mechanism=listing.mechanism.kind,
            tabwarden=version("tabwarden"),
        )

    def _why_run(self, entry: ToolEntry, listing: OfferedTools) -> list[str] | None:
        """None if its evidence holds. A first run needs no explaining."""
        record = self._records.get(entry.key)
        if not record or record.outcome != "passed" or self._job.again:
            return []
        if changes := record.fingerprints.changes_to(self._fingerprints(entry, listing)):
            return [f"Run again after a change in {', '.join(changes[:5])}."]
        # Where the contract cannot be seen without changing the site, the source files answer for it.
        is_vouched_for = (entry.after or entry.setup) and self._job.sources[entry.key]
        return None if listing.named(entry.name) or is_vouched_for else []

    def _inspected(self, entry: ToolEntry, listing: OfferedTools) -> ToolResult | None:
        """The result of an interrupted mutation, unless the person wants it sent again."""
        record = self._records.get(entry.key)
        if not record or not record.sent:
            return None
        fingerprints = self._fingerprints(entry, listing)
        outcome, findings = inspect(self._context, entry, record.sent, record.fingerprints == fingerprints)
        if outcome == "passed":
            proof = record.model_copy(update={"outcome": "passed", "findings": findings, "sent": None})
            self._job.evidence.keep(entry.key, proof)
        elif entry.name in self._job.retry:
            return None
        return _result(entry, outcome, findings, mechanism=fingerprints.mechanism)

    def _reused(self, entry: ToolEntry) -> ToolResult:
        record = self._records[entry.key]
        findings = [f"nothing has changed since {record.at.astimezone():%Y-%m-%d %H:%M}"]
        return _result(entry, "passed", findings, reused=True, mechanism=record.fingerprints.mechanism)

    def _reach(self, entry: ToolEntry, leads_to: ToolEntry | None) -> ToolResult:
        """Brings the page to where the tool is on offer, and tries it unless its evidence holds after all."""
        context, driver = self._context, self._context.driver
        driver.accepts_dialogs, driver.remarks = entry.accept_dialogs, []
        try:
            listing = context.routes.approach(entry)
        except Stuck as problem:
            return _result(entry, "not run", [str(problem)], notes=driver.remarks)
        notes = self._why_run(entry, listing)
        if notes is None and listing.named(entry.name):
            if not leads_to:
                return self._reused(entry)
            notes = [f"Run again to reach {quote(leads_to.name)}."]
        controls = context.routes.new_controls(entry.route) if entry.setup else []
        fingerprints = self._fingerprints(entry, listing)
        trial = Trial(context, entry, fingerprints)
        outcome, findings = trial.run(listing)
        if outcome != "not run" and not trial.in_doubt:
            record = Record(
                outcome=outcome, fingerprints=fingerprints, recording=context.recording, findings=findings
            )
            record.controls = controls + context.routes.new_controls(entry.route)
            self._job.evidence.keep(entry.key, record)
        notes = [*(notes or ()), *driver.remarks, *blocked_notes(trial.requests + driver.take_requests())]
        driver.accepts_dialogs = False
        return _result(entry, outcome, findings, mechanism=fingerprints.mechanism, notes=notes)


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
    context = TrialContext(job, driver, routes, Observer(driver, manifest), recording)
    report = Report(
        origin=manifest.origin,
        coverage=manifest.coverage,
        evidence=str(job.evidence.path),
        recording=recording,
    )
    routes.set_up()
    for entries in manifest.chains:
        for result in ToolChain(context, entries).results():
            report.tools.append(result)
            tell(result)
    report.routes = [_coverage(job, routes, path) for path in manifest.paths]
    for result in _unlisted(job, routes):
        report.tools.append(result)
        tell(result)
    report.browser = routes.browser
    return report
