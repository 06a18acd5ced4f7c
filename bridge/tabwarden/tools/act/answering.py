"""The `dialog` action: an answer in `auto` mode, and otherwise a proposal to the operator."""

from tabwarden.calls.call import ToolContext
from tabwarden.calls.plans import Outcome, PreparedCall
from tabwarden.errors import Refused
from tabwarden.policy.cards import Decision, Fact, Intent
from tabwarden.policy.modes import agent_may_answer
from tabwarden.text import MASK, quote
from tabwarden.tools.act.arguments import ActArguments


async def plan_answer(call: ToolContext, arguments: ActArguments) -> PreparedCall:
    tab = await call.tab(arguments.tab_id)
    opened = call.hub.open_dialogs.get(tab.id)
    if opened is None:
        raise Refused(
            "not_found", "No native dialog is open in this tab. For one in the page, click its buttons."
        )
    dialog = opened.dialog
    text = arguments.text if arguments.value is None else str(arguments.value)
    decision = Decision(decision="approve" if arguments.accept else "deny", value=text)
    if text or agent_may_answer(call.hub.desk.mode, dialog.type):
        opened.check(decision)
    verb = "accept" if arguments.accept else "dismiss"
    shown_text = text and (MASK if dialog.type == "login" else text)

    async def run() -> Outcome:
        if call.agent.is_operator or agent_may_answer(call.hub.desk.mode, dialog.type):
            opened.settle(decision, call.agent.name)
        else:
            proposal = [
                Fact(
                    label="the agent proposes",
                    text=verb + (f" with {quote(shown_text, None)}" if shown_text else ""),
                )
            ]
            opened.propose(proposal, text, arguments.why)
            call.ticket.enter("operator")
        call.ticket.repeatable = False
        reply = await opened.call.ticket.result()
        return Outcome(reply.model_copy(), "answered")

    shown = arguments.given() | {name: shown_text for name in ("text", "value") if name in arguments.given()}
    # The dialog's own card is the gate for this.
    intent = Intent(
        verb=verb, subject=f"the {dialog.type} dialog", call_class="free", tab_id=tab.id, arguments=shown
    )
    return PreparedCall(intent, run)
