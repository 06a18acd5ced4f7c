"""An agent's own history, from the recording: as a list, or as a graph of the pages that it went through."""

import re

from tabwarden.calls.call import Call
from tabwarden.calls.plans import Plan, Result
from tabwarden.gate.cards import Intent
from tabwarden.reply import BODY_BUDGET, Reply
from tabwarden.session.events import EVENT
from tabwarden.session.state import Step, fold
from tabwarden.text import count, fence, fitting, inert, quote, shorten
from tabwarden.tools.debug.arguments import DebugArguments
from tabwarden.tools.debug.paging import page_of


def own_steps(call: Call) -> list[Step]:
    """Those that have ended, since the agent last reset its session."""
    steps = fold(map(EVENT.validate_json, call.hub.recorder.journal.history())).steps.values()
    agent = call.agent
    return [step for step in steps if step.agent == agent.name and step.id > agent.reset_at and step.result]


def _doing(step: Step) -> str:
    return inert(shorten(f"{step.intent.verb} {step.intent.subject}".strip(), 120))


def _line(step: Step) -> str:
    assert step.result
    went = step.result.reply.navigation
    return f"{step.id}. {_doing(step)}: {step.result.outcome}" + (
        f", now at {quote(went.to, 200)}" if went else ""
    )


def _label(text: str) -> str:
    """Mermaid's own escapes, for all that could end a label or start markup."""
    return '"' + re.sub(r"[^\w ./:?=-]", lambda mark: f"#{ord(mark[0])};", shorten(text, 100)) + '"'


def _graph(steps: list[Step], arguments: DebugArguments) -> Reply:
    names: dict[str, str] = {}

    def node(url: str) -> str:
        if url in names:
            return names[url]
        names[url] = f"p{len(names) + 1}"
        return f"{names[url]}[{_label(url)}]"

    edges = []
    for step in steps:
        if step.result and (went := step.result.reply.navigation):
            label = f"|{_label(_doing(step))}|" if arguments.detail == "pages_actions" else ""
            edges.append(f"  {node(went.from_)} -->{label} {node(went.to)}")
    shown = fitting(edges, BODY_BUDGET - 300)
    source = "\n".join([f"flowchart {arguments.direction}", *shown])
    rest = (
        f'\n({count(len(edges) - len(shown), "later move")}: action "map" has all)' if shown != edges else ""
    )
    return Reply(text=fence(source) + rest, value=source)


async def plan_session(call: Call, arguments: DebugArguments) -> Plan:
    agent, action = call.agent, arguments.action or "map"

    async def run() -> Result:
        if action == "reset":
            agent.reset_at, agent.tab_id = call.step, None
            text = (
                "Your history starts here, and no tab is bound. Your tabs stay open, and the recording whole."
            )
            return Result(Reply(text=text), "reset")
        steps = own_steps(call)
        summary = count(len(steps), "step")
        if action == "mermaid":
            return Result(_graph(steps, arguments), summary)
        return Result(page_of(summary, [_line(step) for step in steps], arguments.cursor)[0], summary)

    verb = "reset" if action == "reset" else "list"
    return Plan(Intent(verb=verb, subject="its own history", call_class="read"), run)
