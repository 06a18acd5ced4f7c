"""What the `routines` tool does. A run meets the gate once, and a change to a routine always does."""

import asyncio
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from tabwarden.calls.outcome import Outcome
from tabwarden.calls.tool import PreparedCall, ToolContext
from tabwarden.errors import Denied, Refused, TabwardenError
from tabwarden.exports.excerpt import parse_steps
from tabwarden.flows.from_recording import flow_from_events
from tabwarden.flows.variables import name_variables
from tabwarden.home import Home, write_private
from tabwarden.policy.cards import Fact, Intent
from tabwarden.policy.patterns import fits
from tabwarden.reply import Reply
from tabwarden.routines import files
from tabwarden.routines.from_flow import routine_from
from tabwarden.routines.job import Job, NewSession
from tabwarden.routines.model import Routine, Section
from tabwarden.routines.repair import difference, repaired, target_values
from tabwarden.session.journal import Journal
from tabwarden.supervision.agents import Agent
from tabwarden.text import quote
from tabwarden.tools.locators import resolve
from tabwarden.tools.routines import RoutinesArguments


def routine_in(recording: Path, steps: range | None, agent: str, values: dict[str, str]) -> Routine:
    with closing(Journal.open(recording)) as journal:
        flow = flow_from_events(journal.events(), "", steps, agent)
    name_variables(flow)
    return routine_from(flow, values)


@dataclass
class Routines:
    _home: Home
    _new_session: NewSession
    _is_attended: Callable[[], bool]
    _is_replaying: Callable[[Agent], bool]
    _jobs: list[Job] = field(default_factory=list)
    _lost: dict[tuple[Agent, str], dict[str, str]] = field(default_factory=dict)
    """The row on which each agent's run of a routine lost its target."""

    def is_running(self, agent: Agent) -> bool:
        return any(job.call.agent is agent for job in self._jobs)

    async def prepare(self, call: ToolContext, arguments: RoutinesArguments) -> PreparedCall:
        try:
            match arguments.action:
                case "save":
                    return await self._save(call, arguments)
                case "run":
                    return await self._run(call, arguments)
                case "repair":
                    return await self._repair(call, arguments)
        except TabwardenError as error:
            raise Refused("invalid", str(error)) from None

        async def run() -> Outcome:
            names = files.names(self._home)
            text = (
                "\n".join(files.summary_of(self._home, name) for name in names)
                or "There are no routines yet."
            )
            return Outcome(Reply(text=text, value=names), "listed")

        return PreparedCall(Intent(verb="list", subject="the routines", call_class="free"), run)

    def _writing(self, call: ToolContext, verb: str, name: str, text: str) -> PreparedCall:
        """It needs a card if the operator may take the name for a routine that they know."""
        path = files.path_for(self._home, name)
        old = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
        rules = (rule for rule in call.permissions.policy.rule if rule.decision == "allow" and rule.tool)
        is_trusted = any(
            fits(rule.tool or (), "routines") and fits(rule.name or ("*",), name) for rule in rules
        )
        reason = (
            "a rule lets it run with no card" if is_trusted else "it changes a saved routine" if old else ""
        )

        async def run() -> Outcome:
            if reason and not call.agent.is_operator:
                decision = await call.ask("action", facts=[*facts, Fact(label="asked because", text=reason)])
                if not (decision and decision.approved):
                    raise Denied(
                        f"The operator said no to changing the routine {quote(name)}. It stays as it was."
                    )
            if (path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else "") != old:
                raise Refused(
                    "changed", f"The routine {quote(name)} was edited meanwhile, so nothing was saved."
                )
            write_private(path, text, durable=True)
            return Outcome(Reply(text=f"Saved {files.summary_of(self._home, name)}\n{text}"), "saved")

        facts = difference(old, text)
        return PreparedCall(
            Intent(verb=verb, subject=f"the routine {quote(name)}", call_class="free", facts=facts), run
        )

    async def _save(self, call: ToolContext, arguments: RoutinesArguments) -> PreparedCall:
        files.path_for(self._home, name := arguments.name or "")
        steps = parse_steps(arguments.steps) if arguments.steps else range(call.agent.job_began, call.step_id)
        recording = call.setup.journal.path
        routine = await asyncio.to_thread(routine_in, recording, steps, call.agent.name, arguments.values)
        prepared = self._writing(call, "save", name, files.text_of(routine))
        writing = prepared.run

        async def run() -> Outcome | PreparedCall:
            outcome = await writing()
            call.agent.job_began = call.step_id
            return outcome

        prepared.run = run
        return prepared

    async def _repair(self, call: ToolContext, arguments: RoutinesArguments) -> PreparedCall:
        file = files.load(self._home, arguments.name or "")
        sections: tuple[Section, ...] = ("before", "steps")
        places = [
            (part, at)
            for part in sections
            for at, line in enumerate(file.routine.lines_of(part))
            if line.has_target
        ]
        if not (place := next((each for each in places if file.line_number(*each) == arguments.line), None)):
            raise Refused(
                "not_found", f"Line {arguments.line} has no target. Give the line that the run named."
            )
        view, old = await call.view(None), file.routine.lines_of(place[0])[place[1]]
        row = self._lost.get((call.agent, file.name), {})
        new = repaired(old, view.page, await resolve(view, arguments.ref or ""), row)
        if dropped := target_values(old) - target_values(new):
            raise Refused(
                "invalid",
                f"That element is not in the row of {{{min(dropped)}}}, so every row would use it.",
            )
        return self._writing(call, "repair", file.name, file.with_line(*place, new))

    async def _run(self, call: ToolContext, arguments: RoutinesArguments) -> PreparedCall:
        def require_free() -> None:
            if self.is_running(call.agent) or self._is_replaying(call.agent):
                raise Refused("busy", "Another run or replay of yours is under way. Wait for it to end.")
            if any(other.file.name == arguments.name for other in self._jobs):
                raise Refused("busy", "That routine is being run already. Wait for that to end.")

        require_free()
        job = Job(
            call,
            arguments,
            files.load(self._home, arguments.name or ""),
            self._new_session,
            self._is_attended,
        )
        await job.check()

        async def run() -> Outcome:
            require_free()
            self._jobs.append(job)
            try:
                return await job.run()
            finally:
                self._jobs.remove(job)
                self._lost[call.agent, job.file.name] = job.last_row
                # The run's own steps are no part of the agent's next job.
                if (latest := call.agent.steps.latest) > call.step_id:
                    call.agent.job_began = latest + 1

        return PreparedCall(job.intent, run)
