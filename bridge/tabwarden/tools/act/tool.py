"""act: one action, a batch of them on one card, or the answer to a dialog."""

from dataclasses import replace
from functools import partial

from tabwarden.calls.outcome import Outcome
from tabwarden.calls.tool import PreparedCall, Tool, ToolContext
from tabwarden.errors import Refused
from tabwarden.page.context import dialog_around
from tabwarden.page.entries import opener_of
from tabwarden.page.hits import readable
from tabwarden.page.inventory import TOP_FRAME
from tabwarden.page.target_context import CELL_BREAK
from tabwarden.policy.cards import Decision, Fact, Intent
from tabwarden.policy.modes import agent_may_answer
from tabwarden.text import MASK, quote
from tabwarden.tools.act.action import Action
from tabwarden.tools.act.arguments import ActArguments
from tabwarden.tools.act.batch import Batch
from tabwarden.tools.act.details import context_facts
from tabwarden.tools.act.kinds import prepare_action
from tabwarden.tools.act.preview import preview_of, with_values


async def _prepare_one(call: ToolContext, arguments: ActArguments) -> PreparedCall:
    view = await call.view(arguments.tab_id, arguments.frame_id)
    return _prepared(call, arguments, await prepare_action(call, view, arguments))


def _opener_facts(action: Action) -> list[Fact]:
    """A dialog that serves a whole list may not say which row it is about."""
    earlier = action.view.mirror.entries.inputs
    is_in_dialog = dialog_around(action.view.page, action.target.element)
    if not (is_in_dialog and (opener := opener_of([*earlier, action.as_input()]))):
        return []
    row = quote(CELL_BREAK.join(opener.names), 200)
    return [
        Fact(
            label="follows", text=f"{opener.action} {opener.role} {quote(readable(opener.name))} in row {row}"
        )
    ]


def _prepared(call: ToolContext, arguments: ActArguments, action: Action) -> PreparedCall:
    view = action.view
    intent, hit = action.intent(action.call_class), action.target.hit
    intent.subject, intent.why = action.subject, arguments.why
    intent.facts += context_facts(hit)
    intent.facts += _opener_facts(action)
    if hit.frame_id != TOP_FRAME:
        intent.facts.append(Fact(label="in a frame from", text=hit.frame or ""))
    intent.facts += action.facts()

    async def recheck() -> None:
        if not call.has_lock:
            await call.view(view.tab_id)
        await action.get_ready()

    async def renew() -> PreparedCall | None:
        now = await prepare_action(call, await call.view(view.tab_id, arguments.frame_id), arguments)
        is_renewed = action.target.is_same_as(now.target) and action.target.shows_other_values(now.target)
        return _prepared(call, arguments, now) if is_renewed else None

    preview = partial(preview_of, [action], intent.facts)
    return PreparedCall(
        intent,
        action.run,
        recheck,
        requests=action.requests,
        preview=preview,
        with_values=partial(with_values, [action]),
        submits=action.submitted_form,
        renew=renew,
    )


async def _prepare_answer(call: ToolContext, arguments: ActArguments) -> PreparedCall:
    """An answer to a dialog in `auto` mode, and otherwise a proposal to the operator."""
    tab = await call.tab(arguments.tab_id)
    opened = call.open_dialog(tab.id)
    if opened is None:
        raise Refused(
            "not_found", "No native dialog is open in this tab. For one in the page, click its buttons."
        )
    dialog = opened.dialog
    text = arguments.text if arguments.value is None else str(arguments.value)
    decision = Decision(decision="approve" if arguments.accept else "deny", value=text)
    if text or agent_may_answer(call.permissions.mode, dialog.type):
        opened.check(decision)
    verb = "accept" if arguments.accept else "dismiss"
    shown_text = text and (MASK if dialog.type == "login" else text)

    async def run() -> Outcome:
        ended = await call.answer_dialog(opened, decision, arguments.why)
        return replace(ended, reply=ended.reply.model_copy(), summary="answered")

    shown = arguments.given() | {name: shown_text for name in ("text", "value") if name in arguments.given()}
    # The dialog's own card is the gate for this.
    intent = Intent(
        verb=verb, subject=f"the {dialog.type} dialog", call_class="free", tab_id=tab.id, arguments=shown
    )
    return PreparedCall(intent, run)


async def prepare_act(call: ToolContext, arguments: ActArguments) -> PreparedCall:
    if arguments.steps:
        return await Batch(call, arguments, arguments.steps).prepare()
    if arguments.action == "dialog":
        return await _prepare_answer(call, arguments)
    return await _prepare_one(call, arguments)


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
    prepare=prepare_act,
    classes="input; read to scroll or hover; commit to submit, upload, or use the clipboard or OS input",
    destructive=True,
)
