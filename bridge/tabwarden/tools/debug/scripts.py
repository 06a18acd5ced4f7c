"""An agent's own JavaScript: always a commit, and bound to the document that its card showed."""

import json
from typing import Any

from tabwarden.calls.call import ToolContext
from tabwarden.calls.observation import Observation
from tabwarden.calls.plans import Outcome, PreparedCall
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.model import Model
from tabwarden.page.element import Flag
from tabwarden.page.inventory import TOP_FRAME, Frame
from tabwarden.page.verdict import ReadBack
from tabwarden.policy.cards import Fact, Intent
from tabwarden.text import fence, quote
from tabwarden.tools.debug.arguments import DebugArguments

SCRIPT_SECONDS = 10
_VALUE_BUDGET = 3000


class _Outcome(Model):
    value: Any = None
    error: str | None = None
    unfinished: bool = False


def _facts(view: View, frame: Frame, arguments: DebugArguments) -> list[Fact]:
    facts = [Fact(label="script", text=arguments.func or "", language="javascript")]
    if arguments.args:
        facts.append(Fact(label="with", text=json.dumps(arguments.args, ensure_ascii=False), language="json"))
    if frame.id != TOP_FRAME:
        facts.append(Fact(label="in a frame from", text=frame.origin))
    if any(element.flags & Flag.SECRET and element.value for element in view.page.elements.values()):
        facts.append(Fact(label="beware", text="a password is filled in here, and a script can read it"))
    return facts


def fenced_start(text: str, budget: int, advice: str) -> str:
    """As much of the text as fits once it is escaped, and how to get the rest."""
    kept = budget
    while len(fence(text[:kept])) > budget + 100:
        kept = kept * 3 // 4
    rest = f"\n({len(text) - kept:,} more characters: {advice})" if len(text) > kept else ""
    return fence(text[:kept]) + rest


async def _run(call: ToolContext, view: View, frame: Frame, arguments: DebugArguments) -> Outcome:
    observation = Observation(call, view)
    try:
        running = view.mirror.request(
            "runScript",
            document=frame.document,
            source=arguments.func,
            args=arguments.args,
            seconds=SCRIPT_SECONDS,
        )
        outcome = _Outcome.model_validate((await observation.absorb(running)).result)
        failure = None
        if outcome.error:
            cause = outcome.error if outcome.unfinished else f"It threw {quote(outcome.error, 500)}."
            failure = ReadBack("failed", f"{cause} What it did until then stays done.")
        result = await observation.conclude("ran the script", failure)
    finally:
        await observation.end()
    if not outcome.error:
        shown = fenced_start(json.dumps(outcome.value, ensure_ascii=False), _VALUE_BUDGET, "return less")
        told = "It was interrupted before it returned." if outcome.unfinished else f"It returned:\n{shown}"
        result.reply.text += f"\n{told}"
        result.reply.value = outcome.value
    return result


async def plan_script(call: ToolContext, arguments: DebugArguments) -> PreparedCall:
    view = await call.view(arguments.tab_id, arguments.frame_id)
    frame = view.page.frames[arguments.frame_id or TOP_FRAME]
    if problem := await view.mirror.request("debuggerProblem"):
        raise Refused("unavailable", f"A script needs the debugger, but {problem}. Use `query`, find or act.")

    async def recheck() -> None:
        now = (await call.view(view.tab_id)).page.frames.get(frame.id)
        if now is None or now.document != frame.document or (call.approved and now.url != frame.url):
            raise Refused("changed", "The page was left or reloaded meanwhile, so the script did not run.")

    intent = Intent(
        verb="run",
        subject="a script",
        call_class="commit",
        tab_id=view.tab_id,
        url=view.page.url,
        facts=_facts(view, frame, arguments),
        why=arguments.why,
    )
    return PreparedCall(intent, lambda: _run(call, view, frame, arguments), recheck)
