"""act: do something to the page."""

from tabwarden.calls.call import ToolContext
from tabwarden.calls.plans import PreparedCall, Tool
from tabwarden.page.inventory import TOP_FRAME
from tabwarden.policy.cards import Fact, Intent
from tabwarden.text import quote
from tabwarden.tools.act.answering import plan_answer
from tabwarden.tools.act.arguments import ActArguments
from tabwarden.tools.act.batch import Batch
from tabwarden.tools.act.planning import get_ready, perform, prepare


async def plan_act(call: ToolContext, arguments: ActArguments) -> PreparedCall:
    if arguments.steps:
        return await Batch(call, arguments, arguments.steps).plan()
    if arguments.action == "dialog":
        return await plan_answer(call, arguments)
    view = await call.view(arguments.tab_id, arguments.frame_id)
    action = await prepare(call, view, arguments)
    hit = action.target.hit
    facts = [Fact(label="in row", text=quote(hit.row, None))] if hit.row else []
    if hit.frame_id != TOP_FRAME:
        facts.append(Fact(label="in a frame from", text=hit.frame or ""))
    intent = Intent(
        verb=arguments.action or "",
        subject=action.subject,
        call_class=action.call_class,
        tab_id=view.tab_id,
        url=view.page.url,
        target=hit,
        facts=facts + action.facts(),
        why=arguments.why,
        arguments=action.shown_arguments(),
    )

    async def recheck() -> None:
        if not call.has_turn:
            await call.view(view.tab_id)
        await get_ready(action)

    return PreparedCall(intent, lambda: perform(action), recheck, subjects=action.subjects)


ACT = Tool(
    name="act",
    title="Act on the page",
    description=(
        "Click, type, choose, drag, upload, scroll or answer a dialog, with real input, on a ref from "
        "browse or find. It changes the person's live accounts, and may wait for their approval. Returns a "
        "verdict (confirmed, suspected_noop, unverifiable, failed) and what changed, so there is no need to "
        "look again."
    ),
    arguments=ActArguments,
    plan=plan_act,
    classes="input; read to scroll or hover; commit to submit, upload, or use the clipboard or OS input",
    destructive=True,
)
