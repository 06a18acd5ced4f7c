"""One tool's trial: its invalid example, then its valid one, each between two readings of the state."""

from dataclasses import dataclass, field
from typing import Any, Literal

from tabwarden.page_tool import PageTool
from tabwarden.protocol.events import LogEntry
from tabwarden.protocol.input import READING_METHODS
from tabwarden.reply import Reply
from tabwarden.text import inert, quote, squeeze
from tabwarden.verify import checks
from tabwarden.verify.census import OfferedTools, Routes, form_of
from tabwarden.verify.checks import Readings, as_text, shown
from tabwarden.verify.driver import Driver, Observer, Stuck, gist
from tabwarden.verify.evidence import Example, Fingerprints, Job, Record, Sent, digest
from tabwarden.verify.manifest import Manifest, ToolEntry

Grade = Literal["passed", "failed", "not run"]
Finding = tuple[Grade, list[str]]

_DOUBT = "It may have taken effect. The next run inspects it, and does not send it again."


@dataclass
class Answer:
    kind: Literal["accepted", "rejected", "unknown", "unusable", "withheld"]
    """The last two were never sent: for a fault of the tool or the example, or for some other reason."""
    said: list[str]
    """The site's own words, in which `returns` and `rejects` are looked for."""
    summary: str
    """For the report."""
    requests: list[LogEntry] = field(default_factory=list)


def _clause(reply: Reply) -> str:
    text = gist(reply).rstrip(".")
    return text[:1].lower() + text[1:]


def _all_said(reply: Reply, dialog_messages: list[str]) -> list[str]:
    """With no ordinary result, the answer is an exception, a dialog or what the page went on to show."""
    changes = [*reply.diff.structure, *reply.diff.content] if reply.diff else []
    texts = [c.after or c.name for c in changes if c.kind in ("added", "shown", "changed")]
    return [*([] if reply.value is None else [as_text(reply.value)]), *dialog_messages, *texts]


def _answer(reply: Reply, dialog_messages: list[str]) -> Answer:
    if reply.status in ("refused", "denied"):
        is_fault = reply.reason in ("invalid", "unavailable", "not_found")
        return Answer("unusable" if is_fault else "withheld", [], gist(reply))
    if reply.status == "unknown":
        return Answer("unknown", [], gist(reply))
    if reply.status == "failed":
        return Answer("rejected", _all_said(reply, dialog_messages), _clause(reply))
    if reply.tools is None:
        said = _all_said(reply, dialog_messages)
        return Answer("accepted", said, "a dialog came first, so its result is not known")
    if reply.value is None:
        return Answer("accepted", [], "it returned nothing")
    kind: Literal["accepted", "rejected"] = "rejected" if checks.reports_error(reply.value) else "accepted"
    return Answer(kind, [as_text(reply.value)], f"it returned {shown(reply.value)}")


def _submit(driver: Driver, tool: PageTool, button: str) -> Answer:
    """Such a form is only filled in by the call, so the verifier plays the person who submits it."""
    is_invalid = driver.find(selector=f"{form_of(tool)}:not([novalidate]):invalid")
    reply = driver.call("act", action="click", ref=button)
    if reply.status == "unknown":
        return Answer("unknown", [], gist(reply))
    said = _all_said(reply, driver.dialog_messages)
    if reply.is_error or is_invalid:
        return Answer("rejected", said, _clause(reply) if reply.is_error else "its form would not submit")
    return Answer("accepted", said, "its form was submitted")


def send(driver: Driver, tool: PageTool, which: Example, example: dict[str, Any], seconds: float) -> Answer:
    """Once. The invalid example is not checked against the schema: the site's own answer is the test."""
    reply = driver.call(
        "page_tools",
        action="call",
        name=tool.name,
        frameId=tool.frame_id,
        input=example,
        timeout=int(seconds * 1000),
        unchecked=which == "invalid",
        thrownAsValue=True,
        why=f"the manifest's {which} example",
    )
    awaits_submit = tool.kind == "form" and not tool.autosubmit and reply.status == "done"
    if awaits_submit and reply.hits:
        answer = _submit(driver, tool, reply.hits[0].ref)
    else:
        answer = _answer(reply, driver.dialog_messages)
    answer.requests = driver.take_requests()
    if tool.kind == "form" and answer.kind == "accepted":
        # A form has no result of its own: the server's status is its answer.
        for request in answer.requests:
            is_submission = request.resource == "Document" or request.method not in READING_METHODS
            if is_submission and (request.status or 0) >= 400:
                answer.kind = "rejected"
                answer.summary = f"{quote(request.text)} answered HTTP {request.status}"
    return answer


@dataclass(frozen=True)
class TrialContext:
    """What every trial of a run works with."""

    job: Job
    driver: Driver
    routes: Routes
    observer: Observer
    recording: str


def checks_digest(manifest: Manifest, entry: ToolEntry) -> str:
    """Readings can be compared only with ones that were taken in the same way, of the same site."""
    ways = [probe.model_dump(include={"selector", "json_path", "script", "url"}) for probe in entry.probes]
    return digest([manifest.origin, ways])


def _declaration_problems(entry: ToolEntry, tool: PageTool) -> list[str]:
    problems = [f"Its declaration is faulty: {inert(f.text)}" for f in tool.faults if f.severity == "error"]
    if entry.mutating and tool.read_only:
        problems.append("It is a mutation, yet it declares readOnlyHint. Clients may run it unasked.")
    offered = tool.input_schema or {"type": "object"}
    if entry.input_schema is not None and (drift := checks.schema_drift(entry.input_schema, offered)):
        problems.append(f"Its schema is not the one that was approved: {drift}.")
    return problems


def _takes_input(tool: PageTool) -> bool:
    return bool((tool.input_schema or {}).get("properties"))


class _Failure(Exception):
    """Ends a trial early, for a fault of the tool's own."""


class Trial:
    def __init__(self, context: TrialContext, entry: ToolEntry, fingerprints: Fingerprints) -> None:
        self._context, self._entry, self._fingerprints = context, entry, fingerprints
        self._problems: list[str] = []
        self.requests: list[LogEntry] = []
        self.in_doubt = False
        """A mutation was sent and its outcome is not known, so its record must stay as it is."""

    def run(self, listing: OfferedTools) -> Finding:
        entry, evidence = self._entry, self._context.job.evidence
        if not (tool := listing.named(entry.name)):
            offered = inert(", ".join(tool.name for tool in listing.tools[:20])) or "no tools"
            return "failed", [f"{quote(listing.url, 200)} does not offer it. It offers {offered}."]
        if problems := _declaration_problems(entry, tool):
            return "failed", problems
        earlier = evidence.records.get(entry.key)
        try:
            self._try_examples(tool)
        except (_Failure, Stuck) as end:
            if self._problems or self.in_doubt or isinstance(end, _Failure):
                return "failed", [*self._problems, str(end), *[_DOUBT] * self.in_doubt]
            if evidence.records.get(entry.key) is not earlier:
                evidence.keep(entry.key, earlier)
            return "not run", [str(end)]
        return ("failed", self._problems) if self._problems else ("passed", self._proofs(tool))

    def _proofs(self, tool: PageTool) -> list[str]:
        entry = self._entry
        proofs = {
            "invalid input rejected" if self._must_reject(tool) else "stray input harmless": entry.invalid,
            "valid input accepted": entry.valid,
            "expected state": entry.expect or None,
            "neighbour unchanged": entry.unchanged or None,
        }
        return [proof for proof, given in proofs.items() if given is not None]

    def _must_reject(self, tool: PageTool) -> bool:
        """A reader that takes no input may ignore what it is given."""
        return self._entry.mutating or _takes_input(tool)

    def _try_examples(self, tool: PageTool) -> None:
        entry = self._entry
        if entry.invalid is None and _takes_input(tool):
            raise Stuck("It takes input, so it needs an `invalid` example too.")
        before = self._context.observer.read(entry)
        # First, since a tool may go away once it has been used.
        if entry.invalid is not None:
            before = self._try_invalid(tool, before)
        self._try_valid(tool, before)

    def _send(self, tool: PageTool, which: Example, before: Readings) -> Answer:
        context, entry = self._context, self._entry
        if reason := checks.vacuous(entry, before):
            raise Stuck(reason)
        self.requests += context.driver.take_requests()
        if entry.mutating:
            checked_by = checks_digest(context.job.manifest, entry)
            record = Record(outcome="sent", fingerprints=self._fingerprints, recording=context.recording)
            record.sent = Sent(example=which, checks=checked_by, before=before, problems=self._problems)
            context.job.evidence.keep(entry.key, record)
        self.in_doubt = entry.mutating
        answer = send(context.driver, tool, which, getattr(entry, which), context.job.manifest.timeout)
        self.requests += answer.requests
        if answer.kind == "unknown":
            raise _Failure(f"The {which} example got no answer: {answer.summary}")
        if answer.kind in ("unusable", "withheld"):
            self.in_doubt = False
            ending = _Failure if answer.kind == "unusable" else Stuck
            raise ending(f"The {which} example was not sent: {answer.summary}")
        return answer

    def _check_words(self, tool: PageTool, which: Example, answer: Answer, words: str) -> None:
        """A form answers on the page."""
        on_page = self._context.observer.text(self._context.driver.tab_id) if tool.kind == "form" else ""
        if not any(squeeze(words) in squeeze(text) for text in (*answer.said, on_page)):
            self._problems.append(f"The {which} example should get {quote(words)}, but {answer.summary}.")

    def _try_invalid(self, tool: PageTool, before: Readings) -> Readings:
        context, entry = self._context, self._entry
        answer = self._send(tool, "invalid", before)
        if entry.rejects:
            self._check_words(tool, "invalid", answer, entry.rejects)
        elif answer.kind == "accepted" and self._must_reject(tool):
            self._problems.append(f"The invalid example was not rejected: {answer.summary}.")
        if tool.kind == "form" and any(request.resource == "Document" for request in answer.requests):
            context.routes.open(entry.route)
            context.routes.approach(entry)
        after = context.observer.read(entry)
        self.in_doubt = False
        changes = checks.moved(entry, before, after)
        self._problems += [f"The invalid example changed something: {change}." for change in changes]
        return after

    def _try_valid(self, tool: PageTool, before: Readings) -> None:
        entry, observer = self._entry, self._context.observer
        answer = self._send(tool, "valid", before)
        if answer.kind == "rejected":
            self._problems.append(f"The valid example was rejected: {answer.summary}.")
        elif entry.returns:
            self._check_words(tool, "valid", answer, entry.returns)
        after = observer.await_expected(entry, before) if answer.kind == "accepted" else observer.read(entry)
        self.in_doubt = False
        self._problems += checks.effect_problems(entry, before, after)
        writes = [r for r in answer.requests if r.method not in READING_METHODS and not r.error]
        if writes and not entry.mutating and not entry.unchanged:
            self._problems.append(
                f"It is listed as changing nothing, yet it sent {writes[0].method} {quote(writes[0].text)}. "
                "Make it `mutating`, or show with an `unchanged` check that this only reads."
            )


def inspect(context: TrialContext, entry: ToolEntry, sent: Sent, is_current: bool) -> Finding:
    """What an interrupted mutation has left. Sends nothing. `is_current`: no fingerprint has changed."""
    opening = f"An earlier run sent the {sent.example} example and never learnt the outcome"
    advice = f"Check the site, then pass --retry {quote(entry.name)} to send it again."
    if sent.checks != checks_digest(context.job.manifest, entry):
        return "not run", [f"{opening}. The origin or the checks have changed since.", advice]
    try:
        now = context.observer.read(entry)
    except Stuck as problem:
        return "not run", [f"{opening}. The state cannot be read: {problem}", advice]
    if not (changes := checks.moved(entry, sent.before, now)):
        return "not run", [f"{opening}. The checks show no trace of it.", advice]
    problems = sent.problems + checks.effect_problems(entry, sent.before, now)
    # What it returned is lost, so a stated result cannot be vouched for.
    if sent.example == "valid" and not problems and is_current and not entry.returns:
        return "passed", ["found done after an interrupted run", "expected state", "neighbour unchanged"]
    return "not run", [f"{opening}. Since then, {'; '.join(changes)}.", advice]
