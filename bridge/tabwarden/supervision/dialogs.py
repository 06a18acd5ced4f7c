"""The native dialogs that are open: who may answer each, and what an agent is told of it."""

import asyncio
from dataclasses import dataclass, field

from tabwarden.browser.tabs import Browser
from tabwarden.errors import Refused
from tabwarden.policy.authority import Authority
from tabwarden.policy.cards import Decision, Fact
from tabwarden.policy.modes import agent_may_answer
from tabwarden.policy.sites import is_file, origin_of, origin_only
from tabwarden.reply import Dialog
from tabwarden.supervision.agents import Agent
from tabwarden.supervision.approvals import Approvals
from tabwarden.supervision.gate import Gate
from tabwarden.text import quote


@dataclass(frozen=True)
class Proposal:
    """The answer that an agent would give, where it is the operator's to give."""

    decision: Decision
    why: str | None


@dataclass
class OpenDialog:
    tab_id: int
    dialog: Dialog
    facts: list[Fact] = field(default_factory=list)
    proposal: Proposal | None = None
    answer: asyncio.Future[tuple[Decision, Authority]] = field(default_factory=asyncio.Future)

    def text_for(self, decision: Decision) -> str:
        proposed = self.proposal.decision.value if self.proposal else None
        return next(text for text in (decision.value, proposed, self.dialog.default) if text is not None)

    def check(self, decision: Decision) -> None:
        if self.dialog.type == "login" and decision.approved and ":" not in self.text_for(decision):
            raise Refused("invalid", 'A login needs a `value` of the form "user:password".')


class Dialogs:
    def __init__(self, browser: Browser, gate: Gate, approvals: Approvals) -> None:
        self.by_tab: dict[int, OpenDialog] = {}
        self._browser, self._gate, self._approvals = browser, gate, approvals

    def __contains__(self, tab_id: int | None) -> bool:
        return tab_id in self.by_tab

    def settle(self, opened: OpenDialog, decision: Decision, by: Authority) -> None:
        """The first answer counts."""
        if not opened.answer.done():
            opened.answer.set_result((decision, by))
        self._withdraw_card(opened)

    def offer_answer(self, opened: OpenDialog, agent: Agent, decision: Decision, why: str | None) -> None:
        """Answers if the agent may. Otherwise its proposal is new content, and so comes on a new card."""
        if agent.is_operator or agent_may_answer(self._gate.permissions(agent).mode, opened.dialog.type):
            self.settle(opened, decision, agent.authority)
        else:
            opened.proposal = Proposal(decision, why)
            self._withdraw_card(opened)

    def may_answer_by_plan(self, agent: Agent, tab_id: int, *, is_scripted: bool) -> bool:
        """`step`, `read-only` and a pause outrank a plan."""
        permissions = self._gate.permissions(agent).in_tab(tab_id)
        return (
            permissions.relies_on_holds or (is_scripted and permissions.mode == "auto")
        ) and not self._browser.paused

    def _withdraw_card(self, opened: OpenDialog) -> None:
        self._approvals.withdraw(
            lambda card: bool(card.dialog and card.dialog.ticket == opened.dialog.ticket)
        )

    def told_to(self, agent: Agent, tab_id: int | None) -> Dialog | None:
        """The tab's dialog, as far as the agent may know it."""
        return self.restricted(self.by_tab[tab_id], agent) if tab_id in self.by_tab else None

    def restricted(self, opened: OpenDialog, agent: Agent) -> Dialog:
        """A dialog's words are page content, so they wait until the agent may read their site."""
        dialog = opened.dialog
        addresses = [dialog.url.removeprefix("blob:")]
        if not (origin_of(dialog.url) or is_file(dialog.url)):
            # A blank or sandboxed frame may speak for any site in its tab.
            tab, mirror = self._browser.tabs.get(opened.tab_id), self._browser.mirrors.get(opened.tab_id)
            frames = mirror.page.frames.values() if mirror else ()
            addresses = [tab.url if tab else dialog.url, *(frame.address for frame in frames)]
        permissions = self._gate.permissions(agent).in_tab(opened.tab_id)
        for address in addresses:
            if not (agent.is_operator or permissions.may_read(address)):
                origin = origin_only(address)
                return Dialog(type=dialog.type, message="", url=origin, ticket=dialog.ticket, withheld=True)
        return dialog

    def notice(self, dialog: Dialog, agent: Agent) -> str:
        """Tells an agent that a dialog is open, and what to do about it."""
        wait = f'wait {{"ticket": "{dialog.ticket}"}}'
        if agent_may_answer(self._gate.permissions(agent).mode, dialog.type):
            advice = f'Answer it with act {{"action": "dialog", "accept": true or false}}, or call {wait}.'
        else:
            advice = f"It is the operator's to answer: call {wait} now."
        if dialog.withheld:
            return (
                f"A {dialog.type} dialog is open, {dialog.gist}, a site that you may not read yet. {advice}"
            )
        return f"The page's {dialog.type} dialog is open: {quote(dialog.message, 500)}. {advice}"
