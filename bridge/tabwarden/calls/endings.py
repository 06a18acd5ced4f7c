"""Replies for calls that end early."""

import logging

from tabwarden.calls.call import ToolContext
from tabwarden.calls.plans import Outcome
from tabwarden.errors import BrowserFailed, CallError, Denied, LinkLost, Refused
from tabwarden.page.hits import line_for
from tabwarden.policy.modes import Mode, agent_may_answer
from tabwarden.reply import Dialog, Reply
from tabwarden.text import quote

log = logging.getLogger(__name__)


def dialog_notice(dialog: Dialog, mode: Mode) -> str:
    wait = f'wait {{"ticket": "{dialog.ticket}"}}'
    if agent_may_answer(mode, dialog.type):
        advice = f'Answer it with act {{"action": "dialog", "accept": true or false}}, or call {wait}.'
    else:
        advice = f"It is the operator's to answer: call {wait} now."
    if dialog.withheld:
        return f"A {dialog.type} dialog is open, {dialog.gist}, a site that you may not read yet. {advice}"
    return f"The page's {dialog.type} dialog is open: {quote(dialog.message, 500)}. {advice}"


def explain(call: ToolContext, error: Exception) -> Outcome:
    if isinstance(error, LinkLost) and not call.dispatched:
        error = Refused("no_browser", f"{error} Nothing was done. Try again.")
    if isinstance(error, Refused):
        dialog = call.hub.dialog_for(call.agent, call.ticket.tab_id)
        if dialog and error.reason == "dialog_open":
            error = Refused("dialog_open", dialog_notice(dialog, call.hub.desk.mode))
        text = "\n".join([f"refused ({error.reason}): {error}", *map(line_for, error.candidates or ())])
        reply = Reply(status="refused", reason=error.reason, text=text, hits=error.candidates, dialog=dialog)
        return Outcome(reply, f"refused: {error.reason}")
    if isinstance(error, Denied):
        return Outcome(Reply(status="denied", text=f"denied: {error}"), "denied")
    if isinstance(error, LinkLost) or (isinstance(error, BrowserFailed) and call.dispatched):
        text = f"unknown: {error} The call may or may not have taken effect. Look before you repeat it."
        return Outcome(Reply(status="unknown", text=text), "unknown")
    if not isinstance(error, CallError):
        log.error("Step %s failed", call.step, exc_info=error)
        text = f"Tabwarden itself went wrong ({type(error).__name__}); its log has the details."
        return explain(call, LinkLost(text) if call.dispatched else CallError(text))
    return Outcome(Reply(status="failed", text=f"failed: {error}"), "failed")
