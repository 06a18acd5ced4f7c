"""What the families share: reading the value, and reaching a widget's parts."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from tabwarden.calls.arguments import several
from tabwarden.errors import Refused
from tabwarden.page.element import Element, Flag
from tabwarden.page.identity import relocate
from tabwarden.page.inventory import Inventory
from tabwarden.page.options import is_disabled, label_of, matches_for, short_label_of
from tabwarden.page.widgets import wrappers_of
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.cards import Fact
from tabwarden.protocol.input import ClickGesture
from tabwarden.text import quote
from tabwarden.tools.act.action import Action
from tabwarden.tools.act.driver import InputDriver, stroke_for
from tabwarden.tools.act.gets import ControlUse
from tabwarden.tools.act.target import Actionability, ResolvedTarget
from tabwarden.tools.act.twins import Twin, pressing

KEYS_ONLY = Actionability(pointer=False)
PRESS = Actionability(use="press")
_LISTED = 40


def listed(labels: Iterable[str], otherwise: str = "nothing") -> str:
    labels = list(labels)
    more = f", and {len(labels) - _LISTED} more" if len(labels) > _LISTED else ""
    return ", ".join(quote(label, 40) for label in labels[:_LISTED]) + more or otherwise


def no_such_option(wanted: str, labels: Iterable[str], advice: str = "") -> Refused:
    offered = listed(dict.fromkeys(labels), "none")
    return Refused("not_found", f"There is no option {quote(wanted)}. The options are: {offered}.{advice}")


def pick(page: Inventory, options: list[Element], wanted: str) -> Element:
    matches = matches_for(page, options, wanted)
    if not matches:
        raise no_such_option(wanted, (short_label_of(page, option) for option in options))
    enabled = [option for option in matches if not is_disabled(option)]
    if not enabled:
        raise Refused("disabled", f"The option {quote(wanted)} is disabled. Choose another.")
    if len(fitting := dict.fromkeys(label_of(page, option) for option in enabled)) > 1:
        raise Refused("ambiguous", f"{quote(wanted)} fits {listed(fitting)}. Give one of those in full.")
    return enabled[0]


def refuse_if_read_only(element: Element) -> None:
    if element.flags & Flag.READONLY:
        raise Refused("disabled", f"{element.ref} is read-only.")


class WidgetAction(Action):
    @property
    def page(self) -> Inventory:
        return self.view.page

    @property
    def wanted(self) -> list[str]:
        value = self.args.value
        return list(several(value)) if isinstance(value, str | list) else [str(value).lower()]

    @property
    def detail(self) -> str:
        return f"← {', '.join(quote(label) for label in self.wanted) or 'nothing'}"

    def holds(self) -> list[str]:
        """What it holds now, for the card."""
        return list(filter(None, [self.target.element.spoken_value]))

    def facts(self) -> list[Fact]:
        held = self.holds()
        return [*([Fact(label="in place of", text=listed(held))] if held else []), *super().facts()]

    def present(self, target: ResolvedTarget | None = None) -> Element | None:
        """The target as of the last look, also if the page has drawn it again."""
        target = target or self.target
        element = self.page.elements.get(target.element.id)
        return element or relocate(self.page, target.identity, ("state", "name"))

    @property
    def control(self) -> Element:
        if (element := self.present()) is None:
            raise Refused("stale", f"{self.target.title} went away before it was set. Look at the page.")
        return element

    async def surface_of(self, control: Element) -> Element:
        """Where a pointer reaches it. Many widgets keep the real control out of sight in what they draw."""
        refusals = []
        for wrapper in wrappers_of(self.page, control) if control.visible else [control]:
            try:
                await ResolvedTarget.of(self.view, wrapper, Actionability())
            except Refused as refusal:
                refusals.append(refusal)
            else:
                return wrapper
        raise refusals[0]

    async def press_key(self, driver: InputDriver, element: Element, key: str, times: int = 1) -> None:
        await driver.press(await driver.reach(element, KEYS_ONLY), *[stroke_for(key)] * times)
        await driver.look(self.target)

    async def click_part(self, driver: InputDriver, part: Element, modifiers: int = 0) -> None:
        """Presses something other than the target, unless the gate should have had a word about that."""
        self.require_ruled(pressing(self.page, part))
        target = await driver.reach(part, PRESS)
        if reason := ControlUse(target, self.args).link_changes:
            raise Refused("invalid", f"{target.title} is a link, and {reason}. Click it yourself.")
        self.view.mirror.entries.note_choice(part)
        await driver.do(target, ClickGesture(modifiers=modifiers))
        await driver.look(self.target)

    @cached_property
    def _gated(self) -> list[AccessRequest]:
        return [replace(request, tool="act", agent=self.call.agent.name) for request in self.requests]

    async def get_ready(self) -> None:
        await super().get_ready()
        # Taken now, since the action's own input may bring up options that the gate never saw.
        _ = self._gated

    def require_ruled(self, twins: Iterable[Twin]) -> None:
        """A part that was not there yet, or was named by its value, has not met the rules."""
        deciding = self.call.permissions.policy.deciding
        met = [deciding(request) for request in self._gated]
        for action, role, name in twins:
            rule = deciding(replace(self._gated[0], action=action, role=role, name=name))
            if rule and rule.decision != "allow" and (rule.name or rule.role) and rule not in met:
                raise Refused("invalid", f"A rule is about {role} {quote(name)}. Act on that by itself.")
