"""ask: put a question to the operator, or hand the tab over."""

from contextlib import suppress

from pydantic import Field

from tabwarden.calls.arguments import Arguments
from tabwarden.calls.outcome import Outcome
from tabwarden.calls.tool import PreparedCall, Tool, ToolContext, VisitNeeded
from tabwarden.errors import CallError, Denied
from tabwarden.policy.cards import Intent
from tabwarden.reply import Reply
from tabwarden.text import quote


class AskArguments(Arguments):
    question: str = Field(min_length=1, max_length=2000, description="What you need to know, or have done.")


async def _prepare(call: ToolContext, arguments: AskArguments) -> PreparedCall:
    tab = call.browser.tabs.get(call.tabs.bound or 0)

    async def run() -> Outcome:
        decision = await call.ask_operator(tab.id if tab else None)
        if not (decision and decision.approved):
            raise Denied("The operator declined. Go on without it, or stop and say why.")
        if tab:
            with suppress(CallError, VisitNeeded):
                await call.view(tab.id, sweep=True)
        answer = decision.value
        text = f"The operator answered: {quote(answer, 4000)}" if answer else "The operator says: done."
        return Outcome(Reply(text=text, value=answer or decision.note), "answered")

    # The question's own card is the gate.
    intent = Intent(
        verb="ask",
        subject=quote(arguments.question),
        call_class="free",
        tab_id=tab.id if tab else None,
        url=tab.url if tab else None,
        why=arguments.question,
    )
    return PreparedCall(intent, run)


ASK = Tool(
    name="ask",
    title="Ask the operator",
    description=(
        "Ask the person a question, or hand them your tab for a login or a CAPTCHA. Never ask for a "
        "password. Nothing is read from the tab until they answer; the reply says what changed."
    ),
    arguments=AskArguments,
    prepare=_prepare,
    classes="always waits for the operator",
    read_only=True,
)
