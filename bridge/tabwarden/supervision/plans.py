"""The plans that agents have in force, and the tabs whose writes are held for them."""

import asyncio
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from tabwarden.browser.connection import Connection
from tabwarden.browser.link import Link
from tabwarden.policy.authority import Authority
from tabwarden.policy.changes.reduction import Reduction
from tabwarden.policy.plans.answers import Answers
from tabwarden.policy.plans.plan import Plan, Verdict
from tabwarden.protocol.events import PageLeft, PageTouched, PopupOpened, TabClosed
from tabwarden.session.events import PlanChanged, PlanEnding
from tabwarden.session.recorder import Recorder
from tabwarden.supervision.agents import Agent

ENDINGS: dict[PlanEnding, str] = {
    "finished": "the agent has finished its plan",
    "time": "the plan's time is up",
    "operator": "the operator has ended the plan",
    "replaced": "another plan has replaced the one that this tab was used for",
}


@dataclass(eq=False)
class RunningPlan:
    _recorder: Recorder
    step: int
    """The one that proposed it."""
    agent: Agent
    plan: Plan
    by: Authority
    ends_at: float
    ended: PlanEnding | None = None
    seconds_left: float | None = None
    """Until its last row is done, where that can be reckoned."""
    link: Link | None = None
    """Its profile. If its card named none, the first in which its agent is let work."""
    answers: Answers = field(init=False)

    def __post_init__(self) -> None:
        self.answers = Answers(self.plan)

    @property
    def is_approved(self) -> bool:
        """By the operator, on its card or by a rule that names it."""
        return self.by.kind != "mode"

    @property
    def is_in_force(self) -> bool:
        """A timer does not run while the machine sleeps, so the clock is asked too."""
        if not self.ended and time.time() >= self.ends_at:
            self.end("time")
        return not self.ended

    def end(self, ending: PlanEnding) -> None:
        if self.ended:
            return
        self.ended = ending
        if ending in ("time", "operator"):
            self.agent.tell(f"Your plan is over: {ENDINGS[ending]}. Your calls ask for approval again.")
        self.announce(range(len(self.plan.rows)))

    def announce(self, rows: Iterable[int | None]) -> None:
        plan, is_over = self.plan, bool(self.ended)
        states = {row: plan.state_of(row, is_over=is_over) for row in rows if row is not None}
        self._recorder.emit(
            PlanChanged(
                step=self.step,
                agent=self.agent.name,
                total=len(plan.rows),
                rows=states,
                is_learnt=plan.is_learnt,
                ends_at=self.ends_at,
                ended=self.ended,
                seconds_left=self.seconds_left,
            )
        )

    def judge(self, reduction: Reduction) -> Verdict:
        if self.is_in_force:
            return self.plan.judge(reduction)
        return Verdict("different", differences=(ENDINGS[self.ended or "time"],))


class Plans:
    def __init__(self, connection: Connection, recorder: Recorder) -> None:
        self._connection, self._recorder = connection, recorder
        self._latest: dict[Agent, RunningPlan] = {}
        self.by_tab: dict[int, RunningPlan] = {}
        """Input in these tabs had no card, so their pages' writes are held even after the plan."""
        connection.on(PopupOpened, self._inherit)
        connection.on(PageLeft, lambda left: self._release(left.tab_id) if left.new_document else None)
        connection.on(PageTouched, lambda touched: self._release(touched.tab_id))
        connection.on(TabClosed, lambda closed: self.by_tab.pop(closed.tab_id, None) and None)

    def latest_of(self, agent: Agent) -> RunningPlan | None:
        return self._latest.get(agent)

    def of(self, agent: Agent) -> RunningPlan | None:
        """The one in force."""
        running = self._latest.get(agent)
        return running if running and running.is_in_force else None

    def sites_of(self, agent: Agent, link: Link) -> list[str]:
        """One that only the mode allowed must permit nothing once the mode is another."""
        running = self.of(agent)
        return running.plan.sites if running and running.is_approved and running.link is link else []

    def start(
        self, step: int, agent: Agent, link: Link | None, plan: Plan, minutes: float, by: Authority
    ) -> RunningPlan:
        if earlier := self.of(agent):
            earlier.end("replaced")
        running = self._latest[agent] = RunningPlan(
            self._recorder, step, agent, plan, by, time.time() + minutes * 60
        )
        agent.readings.approved = {cell for row in plan.rows for cell in row.values() if by.is_human}
        if link:
            self._place(running, link)
        asyncio.get_running_loop().call_later(minutes * 60, running.end, "time")
        running.announce(plan.struck)
        return running

    def _place(self, running: RunningPlan, link: Link) -> None:
        running.link = link
        running.agent.sites.update((link, site) for site in self.sites_of(running.agent, link))

    def note_use(self, agent: Agent, tab_id: int) -> None:
        running, link = self.of(agent), self._connection.link_of(tab_id)
        if running and not running.link and link in agent.profiles:
            self._place(running, link)
        if running and running.link is link:
            self.by_tab[tab_id] = running

    def for_write(self, agent: Agent, tab_id: int) -> RunningPlan | None:
        """The plan against which a write is checked. Another agent's action in the tab is none of its."""
        running = self.by_tab.get(tab_id)
        return running if running and running.agent is agent else None

    def why_not(self, agent: Agent, site: str) -> str:
        """Why a step on a site asks, where a plan could have been thought to cover it."""
        own = self._latest.get(agent)
        if own and own.is_in_force:
            return "" if site in own.plan.sites or not site else f"another site: {site}"
        if own and own.ended in ("time", "operator") and site in own.plan.sites:
            return ENDINGS[own.ended]
        others = (other for other in self._latest.values() if other.is_in_force and site in other.plan.sites)
        return next(
            (f"another agent: the plan for this site is {other.agent.name}'s" for other in others), ""
        )

    def _release(self, tab_id: int) -> None:
        if (running := self.by_tab.get(tab_id)) and not running.is_in_force:
            del self.by_tab[tab_id]

    def _inherit(self, popup: PopupOpened) -> None:
        if running := self.by_tab.get(popup.opener_id):
            self.by_tab[popup.tab_id] = running
