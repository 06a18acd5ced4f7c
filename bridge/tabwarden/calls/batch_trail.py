"""Records a batch action by action, so that each can be found and checked when it runs again."""

from typing import Any

from tabwarden.calls.call import ToolContext
from tabwarden.calls.plans import Outcome
from tabwarden.calls.view import View
from tabwarden.page.diff import cut_short
from tabwarden.policy.cards import Intent
from tabwarden.reply import Hit
from tabwarden.session.events import ActionBegun, ActionEnded


def note_begun(call: ToolContext, view: View, target: Hit, arguments: dict[str, Any]) -> None:
    intent = Intent(
        verb=arguments["action"],
        call_class="input",
        tab_id=view.tab_id,
        url=view.page.url,
        target=target,
        arguments=arguments,
    )
    call.hub.recorder.emit(ActionBegun(step=call.step, intent=call.hub.desk.vault.hide(intent, view.tab_id)))


def note_ended(call: ToolContext, result: Outcome) -> None:
    reply = result.reply.model_copy(update={"text": "", "diff": result.diff and cut_short(result.diff)})
    reply = call.hub.desk.vault.hide(reply, call.ticket.tab_id)
    call.hub.recorder.emit(ActionEnded(step=call.step, reply=reply))
