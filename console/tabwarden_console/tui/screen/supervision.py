"""The commands that govern agents between cards: the pause, grants and rules, and who has which tab."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from tabwarden.console_models import MAX_WORD, AgentOrder
from tabwarden.errors import TabwardenError
from tabwarden.policy.grants import Grant
from tabwarden.session.events import POLICY_FILE, Tab
from tabwarden.text import count, quote
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.grants import grant_item
from tabwarden_console.tui.modals import GuardedPicker, MenuItem, Picker
from tabwarden_console.tui.panes.tabs import title_of_tab

if TYPE_CHECKING:
    from tabwarden.client.console import ConsoleClient

_ABOUT_RULES = f"Rules are written in {POLICY_FILE}, beside config.toml, and come before grants and the mode."


async def _give(order: AgentOrder, controls: "ConsoleClient") -> None:
    await controls.manage_agent(order)


class SupervisionCommands:
    def __init__(self, ctx: ScreenContext) -> None:
        self._ctx, self._view = ctx, ctx.view

    def can(self, name: str) -> bool:
        if name == "share_tab":
            return self._ctx.can_act and self._tab is not None
        if name in ("end_plan", "tell"):
            return self._ctx.can_act and bool(self._view.plans if name == "end_plan" else self._view.agents)
        return name == "permissions" or self._ctx.can_act

    def do_pause(self) -> None:
        paused = not self._view.state.paused
        self._ctx.attempt(lambda controls: controls.set_paused(paused))

    def do_end_plan(self) -> None:
        """Ending one only makes its agent ask again, so the key ends all."""
        for plan in self._view.plans:
            order = AgentOrder(agent=plan.agent, end_plan=True)
            self._ctx.attempt(partial(_give, order), f"{plan.agent}'s plan is ended.")

    def do_tell(self) -> None:
        self._ctx.prompt("tell ")

    def tell(self, words: str) -> None:
        """To the agent of the step on show, unless the line begins with another's name and a colon."""
        named, _, rest = words.partition(":")
        agents, step = self._view.agents, self._view.leading_step
        if not agents:
            raise TabwardenError("No agent has called yet.")
        agent = named if named in agents else step.agent if step and step.agent in agents else agents[-1]
        if not 0 < len(text := (rest if named in agents else words).strip()) <= MAX_WORD:
            raise TabwardenError(f"Type what to tell {agent}, in up to {MAX_WORD:,} characters.")
        self._ctx.attempt(
            partial(_give, AgentOrder(agent=agent, tell=text)), f"{agent} reads it in its next reply."
        )

    def _revoke(self, grant: Grant) -> None:
        self._ctx.attempt(lambda controls: controls.revoke(grant.id), f"Revoked: {grant.permission.text}")

    def _permissions(self) -> Iterator[MenuItem]:
        state = self._view.state
        if state.policy and state.policy.problem:
            yield MenuItem(f"{POLICY_FILE} is broken: every call is denied", None, about=state.policy.problem)
        last = next(reversed(state.steps.values()), None)
        now = last.at if last and self._view.recorded else self._ctx.now()
        for grant in state.grants:
            yield grant_item(grant, now, partial(self._revoke, grant))
        if not state.grants:
            key = self._ctx.keymap.label("always_allow")
            yield MenuItem("No grants", None, about=f"{key} on a card allows the same thing from then on.")
        rules = state.policy.rules if state.policy else []
        yield from (MenuItem(f"rule   {rule}", None, about=f"{_ABOUT_RULES}\n{rule}") for rule in rules)
        if not rules:
            yield MenuItem("No rules", None, about=_ABOUT_RULES)

    async def do_permissions(self) -> None:
        state = self._view.state
        rules = len(state.policy.rules) if state.policy else 0
        when = " at the end" if self._view.recorded else ""
        title = f"In force{when}: {count(len(state.grants), 'grant')} and {count(rules, 'rule')}"
        keys = "enter revoke the grant · esc close" if state.grants and self._ctx.can_act else "esc close"
        await self._ctx.app.push_screen(Picker(title, list(self._permissions()), keys=keys))

    @property
    def _tab(self) -> Tab | None:
        return None if self._view.past else self._view.tab

    def _order(self, label: str, order: AgentOrder, success: str, about: str) -> MenuItem:
        run = partial(self._ctx.attempt, partial(_give, order), success)
        return MenuItem(label, run, about=about)

    def _tab_choices(self, tab: Tab) -> Iterator[MenuItem]:
        name = quote(title_of_tab(tab), 30)
        agents = [agent for agent in self._view.agents if agent not in self._view.state.cut_off]
        for agent in sorted(agents, key=lambda agent: agent != tab.holder):
            if agent != tab.holder:
                yield self._order(
                    f"Share {name} with {agent}",
                    AgentOrder(agent=agent, share=tab.id),
                    f"Shared {name} with {agent}.",
                    f"{agent} may use the tab, signed in as you are, and visit its site:\n{tab.url[:200]}",
                )
            # The holder is only the last to use the tab. Others may still have it.
            if tab.holder:
                yield self._order(
                    f"Take {name} back from {agent}" + ("" if agent == tab.holder else ", if it has it"),
                    AgentOrder(agent=agent, take_back=tab.id),
                    f"Took {name} back from {agent}.",
                    f"{agent} loses its cards for the tab, and must ask to use it again, in any mode.",
                )

    def _cut_off_choice(self, agent: str) -> MenuItem:
        if agent in self._view.state.cut_off:
            about = f"{agent} may call again. The tabs that it lost stay yours."
            order = AgentOrder(agent=agent, cut_off=False)
            return self._order(f"Let {agent} back", order, f"{agent} may call again.", about)
        about = f"{agent} loses its tabs and its waiting cards, and every call under its name is denied."
        order = AgentOrder(agent=agent, cut_off=True)
        return self._order(f"Cut {agent} off", order, f"{agent} is cut off.", about)

    async def _pick(self, title: str, choices: list[MenuItem]) -> None:
        if choices:
            await self._ctx.app.push_screen(GuardedPicker(title, choices, self._ctx))
        elif self._view.agents:
            self._ctx.say(f"Every agent is cut off. {self._ctx.keymap.label('agents')} lets one back.")
        else:
            self._ctx.say("No agent has called yet. tabwarden setup says how to connect one.", "doubtful")

    async def do_share_tab(self) -> None:
        if tab := self._tab:
            await self._pick("Share the tab", list(self._tab_choices(tab)))

    async def do_agents(self) -> None:
        about_tab = self._tab_choices(self._tab) if self._tab else ()
        await self._pick("Agents", [*about_tab, *map(self._cut_off_choice, self._view.agents)])
