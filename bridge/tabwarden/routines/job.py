"""One call to run a routine: which rows are due, what allows them, and the reply."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from tabwarden.calls.outcome import Outcome
from tabwarden.calls.tool import ToolContext
from tabwarden.errors import Denied, Refused, TabwardenError
from tabwarden.flows.variables import slug
from tabwarden.home import write_private
from tabwarden.page.element import parse_ref
from tabwarden.page.hits import line_for
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.authority import BY_OPERATOR, Authority, Forbidden, by_mode
from tabwarden.policy.cards import PLAN_ROW, RUN_VERB, Decision, Fact, Intent
from tabwarden.policy.ruling import by_rule
from tabwarden.policy.sites import complete_url, origin_of
from tabwarden.replay.session import ReplaySession
from tabwarden.routines import files, ledger
from tabwarden.routines.cells import checked
from tabwarden.routines.enforcement import RoutineAnswers, RoutinePlan
from tabwarden.routines.files import RoutineFile
from tabwarden.routines.ledger import Ledger
from tabwarden.routines.model import Line
from tabwarden.routines.repair import difference, repaired, target_values
from tabwarden.routines.report import RunReport
from tabwarden.routines.requests import RowResult, time_left
from tabwarden.routines.run import TIMEOUT, RoutineRun, Stop
from tabwarden.routines.templates import names_in
from tabwarden.session.events import REPLAY_AGENT
from tabwarden.supervision.agents import Agent
from tabwarden.text import count, quote
from tabwarden.tools.placeholders import look_up
from tabwarden.tools.plan import MAX_MINUTES
from tabwarden.tools.routines import RoutinesArguments
from tabwarden.tools.rows import revised, row_in_words, row_numbers, row_of, sources_of

NewSession = Callable[[bool, dict[str, str], None, Agent], ReplaySession]
"""Takes whether a console is about to attend, the secrets, no mode of its own, and the caller."""

_MINUTES_A_ROW = 2


@dataclass
class Job:
    call: ToolContext
    _arguments: RoutinesArguments
    file: RoutineFile
    _new_session: NewSession
    _is_attended: Callable[[], bool]
    last_row: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """Raises TabwardenError for rows that cannot be run."""
        arguments, routine = self._arguments, self.file.routine
        self._site = self._base()
        self._rows = checked(arguments.rows or [{}], routine)
        self._keys = ledger.keys_for(self._rows, self._site)
        # With no rows there is nothing to know one run from the next by.
        self._ledger = (
            Ledger(ledger.path_for(self.call.setup.home, self.file.name)) if arguments.rows else None
        )
        if wrong := [n for n in (*arguments.redo, *arguments.mark_done) if not 1 <= n <= len(self._rows)]:
            raise TabwardenError(f"There is no row {wrong[0]}: they count from 1 to {len(self._rows):,}.")
        self.results = [self._earlier(number) for number in range(len(self._rows))]
        self._due = [number for number, result in enumerate(self.results) if result.status == "todo"]
        self._secrets = {
            name: text
            for name in self.file.routine.secrets
            for key, text in arguments.secrets.items()
            if slug(key) == slug(name)
        }

    def _base(self) -> str:
        given = self._arguments.base_url
        if given and not origin_of(complete_url(given)):
            raise TabwardenError(
                f"--base-url: {quote(given)} is no site. Give one such as https://staging.example.org."
            )
        return origin_of(complete_url(given or self.file.routine.site)) or ""

    def _earlier(self, number: int) -> RowResult:
        arguments, entry = (
            self._arguments,
            self._ledger.entries.get(self._keys[number]) if self._ledger else None,
        )
        standing = "done" if number + 1 in arguments.mark_done else entry.standing if entry else "todo"
        if standing == "todo" or number + 1 in arguments.redo or (standing == "done" and arguments.again):
            return RowResult(row=number + 1, status="todo")
        detail = "in an earlier run" if standing == "done" else "An earlier run ended as its write was sent."
        return RowResult(row=number + 1, status=standing, detail=detail, read=entry.read if entry else {})

    @property
    def _sites(self) -> list[str]:
        lines = self.file.routine.lines
        addresses = (text.split(" ")[-1] for line in lines for text in (line.go, line.at, line.sends) if text)
        others = (AccessRequest("visit", text).site for text in addresses if "://" in text)
        return [*dict.fromkeys(map(self.call.site_of, [self._site, *filter(None, others)]))]

    async def check(self) -> None:
        """All that can be known before the first step."""
        routine, due = self.file.routine, [self._rows[number] for number in self._due]
        for position, line in enumerate(routine.steps):
            if line.record and not names_in(line.record) and due[1:]:
                record, number = quote(line.record), self.file.line_number("steps", position)
                raise TabwardenError(
                    f"Every row would change {record}, as the recorded one did. Save the routine again with "
                    f"--value NAME={record}, or delete `record` on line {number}."
                )
        for name in {name for line in routine.before for name in line.uses}:
            if len({row[name] for row in due}) > 1:
                raise TabwardenError(f"A run logs in once, so its rows must have the same {quote(name)}.")
        for name in self.file.routine.secrets:
            if name not in self._secrets and not (
                name in self.call.permissions.policy.secret and await look_up(name)
            ):
                raise TabwardenError(
                    f"The secret {name} is missing. Give --set {name}=…, or store it and bind it to its site."
                )
        if (
            due
            and self._authority() is None
            and self._arguments.watcher == "lines"
            and not self._is_attended()
        ):
            raise TabwardenError(
                f"In {self.call.permissions.mode} mode a run waits for an operator, and there is none. "
                "Run it in a terminal, pass --mode auto, or allow it with a rule: "
                f'tool = "routines", name = "{self.file.name}".'
            )

    def _authority(self) -> Authority | None:
        """What allows it with no card. Raises if it is forbidden."""
        permissions = self.call.permissions
        if permissions.mode == "read-only":
            raise Forbidden("The session is read-only: nothing may change a page.", by_mode("read-only"))
        requests = (
            AccessRequest("commit", site, "routines", "run", name=self.file.name, agent=self.call.agent.name)
            for site in self._sites
        )
        rules = [*map(permissions.policy.deciding, requests)]
        if denying := next((rule for rule in rules if rule and rule.decision == "deny"), None):
            raise Forbidden(by_rule(denying).denial, by_rule(denying).by)
        # Whether a row has reached the site is the operator's to say.
        is_their_word = (
            self._arguments.redo or self._arguments.mark_done
        ) and self.call.agent.name != REPLAY_AGENT
        if (
            permissions.mode == "step"
            or is_their_word
            or any(rule and rule.decision == "ask" for rule in rules)
        ):
            return None
        if permissions.mode == "auto":
            return by_mode("auto")
        is_as_saved = self._site == origin_of(self.file.routine.site) or all(
            rule and rule.site for rule in rules
        )
        is_allowed = is_as_saved and all(rule and rule.tool for rule in rules)
        return Authority("rule", rule=rules[0]) if is_allowed else None

    @property
    def intent(self) -> Intent:
        due, routine = [self._rows[number] for number in self._due], self.file.routine
        lines = routine.lines
        sends = [
            " ".join(filter(None, [line.sends, line.record and quote(line.record)]))
            for line in lines
            if line.sends
        ]
        left_out = Counter(result.status for result in self.results if result.status != "todo")
        entries = self._ledger.entries if self._ledger else {}
        repeated = sum(
            self._keys[n] in entries and entries[self._keys[n]].standing != "todo" for n in self._due
        )
        told = {
            "sites": ", ".join(self._sites),
            "each row sends": "; ".join(sends) or "what its first row sends, which gets a card",
            "left out": ", ".join(f"{total:,} {status} before" for status, total in left_out.items()),
            "marks as done": self._arguments.mark_done
            and row_numbers([n - 1 for n in sorted(self._arguments.mark_done)]),
            "beware": repeated and f"{count(repeated, 'row')} may reach the site a second time",
            "dry run": self._arguments.dry_run and "the first row runs up to its write, which is not sent",
        }
        facts = [
            Fact(label=label, text=text) for label, text in told.items() if isinstance(text, str) and text
        ]
        facts += sources_of(self.call, due, self._site)
        facts += [
            Fact(label="steps", text="\n".join(map(files.line_text, lines)), language="toml", is_detail=True)
        ]
        facts += [
            Fact(label=f"{PLAN_ROW}{n + 1}", text=row_in_words(self._rows[n]))
            for n in self._due
            if self._rows[n]
        ]
        subject = f"the routine {quote(self.file.name)}, {count(len(due), 'row')}"
        arguments = {"action": "run", "name": self.file.name, "rows": [row for row in due if row]}
        return Intent(verb=RUN_VERB, subject=subject, call_class="free", facts=facts, arguments=arguments)

    def _as_approved(self, decision: Decision) -> tuple[list[dict[str, str]], set[int]]:
        due, edit = [self._rows[number] for number in self._due], decision.arguments or {}
        if edit.keys() - {"rows"}:
            raise Refused("invalid", "Only the rows of a run can be edited.")
        try:
            kept = checked([*map(row_of, edit["rows"])], self.file.routine) if edit.get("rows") else due
        except (ValueError, TypeError) as error:
            raise Refused("invalid", f"The rows are wrong: {error}.") from None
        rows, struck, _ = revised(due, kept)
        if len(rows) > len(due) or ("rows" in edit and not edit["rows"]):
            raise Refused("invalid", "Strike or edit rows here. To add one, or to run none, deny the run.")
        return rows, struck

    async def run(self) -> Outcome:
        call, arguments = self.call, self._arguments
        if not (self._due or arguments.mark_done):
            return self._outcome(None)
        decision = Decision(decision="approve")
        if (by := self._authority()) is None:
            answer = await call.ask("plan", lambda given: given.approved and self._as_approved(given))
            if not (answer and answer.approved):
                raise Denied("The operator said no to the run. Nothing was done.")
            by, decision = BY_OPERATOR, answer
        if self._ledger and not arguments.dry_run:
            self._ledger.note((self._keys[number - 1] for number in arguments.mark_done), "done")
        if not self._due:
            return self._outcome(None)
        await call.require_browser()
        return await self._run_rows(by, *self._as_approved(decision))

    async def _run_rows(self, by: Authority, rows: list[dict[str, str]], struck: set[int]) -> Outcome:
        call, arguments, results = self.call, self._arguments, [self.results[number] for number in self._due]
        keys = [self._keys[number] for number in self._due]
        if self._ledger and not arguments.dry_run:
            # A run that repeats rows goes on with them too, if it is stopped.
            again = (
                key
                for at, key in enumerate(keys)
                if at not in struck and self._ledger.standing(key) != "todo"
            )
            self._ledger.note([*again], "todo")
        for number in struck:
            results[number].status = "denied"
        plan = RoutinePlan(
            self.file.name,
            self._sites,
            rows,
            frozenset(struck),
            routine=self.file.routine,
            site=self._site,
            is_strict=lambda: call.permissions.mode != "auto",
            before_write=lambda: run.note_write(),
            is_dry=arguments.dry_run,
        )
        session = self._new_session(arguments.watcher == "console", self._secrets, None, call.agent)
        running = call.plans.start(
            call.step_id,
            call.agent,
            call.settled_link,
            plan,
            min(MAX_MINUTES, 30 + _MINUTES_A_ROW * len(rows)),
            by,
        )
        running.answers = RoutineAnswers(
            plan, lambda text: str(session.with_secrets(text, session.tabs.get(0)))
        )

        def report() -> None:
            done = [result for result in results if result.status == "done"]
            left = time_left(running.seconds_left or 0)
            told = f"{len(done):,} of {count(len(rows), 'row')} done, about {left} left."
            call.report_progress(told, [result.to_json() for result in done[-20:]])

        async def repair(stop: Stop) -> Line | None:
            self.last_row = dict(plan.turn.row) if plan.turn else {}
            return (
                await self._ask_for_repair(stop, session)
                if arguments.watcher and session.has_operator
                else None
            )

        run: RoutineRun = RoutineRun(
            session, running, plan, self._ledger, keys, results, repair, report, arguments.timeout or TIMEOUT
        )
        call.report_progress("The first row is running.", [])
        try:
            await run.run()
        finally:
            # An agent needs the page on which a target was lost, to name the new one.
            kept = (
                run.stop.tab_id
                if run.stop and run.stop.divergence.is_lost and not arguments.watcher
                else None
            )
            running.end("finished")
            await session.close_tabs(tab for tab in session.own_tabs if tab != kept)
            session.close()
        return self._outcome(run)

    async def _ask_for_repair(self, stop: Stop, session: ReplaySession) -> Line | None:
        """The operator names the target, sees the line that it makes, and that is saved."""
        old, hits = self.file.routine.lines_of(stop.section)[stop.position], stop.divergence.candidates
        choices = "\n".join(f"{number}. {line_for(hit)}" for number, hit in enumerate(hits, 1))
        how = "Answer with its number here, or a ref from the inventory"
        question = f"This step's target is lost:\n{files.line_text(old)}\n{how}:\n{choices}"
        answer = await self.call.ask("question", why=question, facts=[], arguments={}) if hits else None
        said = (answer.value or "").strip() if answer and answer.approved else ""
        ref = hits[int(said) - 1].ref if said.isdecimal() and 1 <= int(said) <= len(hits) else said
        page = session.known_page(stop.tab_id)
        if not (page and (element := page.elements.get(parse_ref(ref) or 0))):
            return None
        new = repaired(old, page, element, self.last_row)
        text = self.file.with_line(stop.section, stop.position, new)
        facts = difference(self.file.source.text, text)
        facts += [
            Fact(label="beware", text=f"it no longer goes by {{{name}}}")
            for name in target_values(old) - target_values(new)
        ]
        subject = f"the routine {quote(self.file.name)}"
        decision = await self.call.ask("action", verb="repair", subject=subject, facts=facts, arguments={})
        if not (decision and decision.approved):
            return None
        write_private(self.file.path, text, durable=True)
        self.file = files.load(self.call.setup.home, self.file.name)
        return new

    def _outcome(self, run: RoutineRun | None) -> Outcome:
        arguments = self._arguments
        report = RunReport(self.file, self.results, set(self._due), arguments.dry_run, not arguments.watcher)
        return report.outcome(run)
