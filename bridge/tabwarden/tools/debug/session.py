"""An agent's own history, from the recording: as a list, or as a graph of the pages that it went through."""

from tabwarden.calls.call import ToolContext
from tabwarden.calls.plans import Outcome, PreparedCall
from tabwarden.policy.cards import Intent
from tabwarden.reply import BODY_BUDGET, Reply
from tabwarden.session.events import EVENT
from tabwarden.session.page_map import mermaid_edges, moves_in
from tabwarden.session.state import Step, fold
from tabwarden.session.wording import doing
from tabwarden.text import count, fence, fitting, inert, quote, shorten
from tabwarden.tools.debug.arguments import DebugArguments
from tabwarden.tools.debug.paging import page_of


def own_steps(call: ToolContext) -> list[Step]:
    """Those that have ended, since the agent last reset its session."""
    steps = fold(map(EVENT.validate_json, call.hub.recorder.journal.history())).steps.values()
    agent = call.agent
    return [step for step in steps if step.agent == agent.name and step.id > agent.reset_at and step.result]


def _line(step: Step) -> str:
    assert step.result
    went = step.result.reply.navigation
    return f"{step.id}. {inert(shorten(doing(step), 120))}: {step.result.outcome}" + (
        f", now at {quote(went.to, 200)}" if went else ""
    )


def _graph(steps: list[Step], arguments: DebugArguments) -> Reply:
    edges = mermaid_edges(moves_in(steps), labelled=arguments.detail == "pages_actions")
    shown = fitting(edges, BODY_BUDGET - 300)
    source = "\n".join([f"flowchart {arguments.direction}", *shown])
    rest = (
        f'\n({count(len(edges) - len(shown), "later move")}: action "map" has all)' if shown != edges else ""
    )
    return Reply(text=fence(source) + rest, value=source)


async def plan_session(call: ToolContext, arguments: DebugArguments) -> PreparedCall:
    agent, action = call.agent, arguments.action or "map"

    async def run() -> Outcome:
        if action == "reset":
            agent.reset_at, agent.tab_id = call.step, None
            text = (
                "Your history starts here, and no tab is bound. Your tabs stay open, and the recording whole."
            )
            return Outcome(Reply(text=text), "reset")
        steps = own_steps(call)
        summary = count(len(steps), "step")
        if action == "mermaid":
            return Outcome(_graph(steps, arguments), summary)
        return Outcome(page_of(summary, [_line(step) for step in steps], arguments.cursor)[0], summary)

    verb = "reset" if action == "reset" else "list"
    return PreparedCall(Intent(verb=verb, subject="its own history", call_class="read"), run)
