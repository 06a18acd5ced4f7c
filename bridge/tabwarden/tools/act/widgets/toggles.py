"""Checkboxes, switches, toggle buttons and radios."""

from tabwarden.errors import Refused
from tabwarden.page.element import Element, Flag
from tabwarden.page.options import is_chosen
from tabwarden.page.verdict import ReadBack
from tabwarden.text import quote
from tabwarden.tools.act.driver import InputDriver
from tabwarden.tools.act.target import Actionability
from tabwarden.tools.act.widgets.base import PRESS, WidgetAction, pick

BOOLEANS = dict.fromkeys(("true", "on", "yes", "checked", "1"), True) | dict.fromkeys(
    ("false", "off", "no", "unchecked", "0"), False
)
RADIOS = ("radio", "menuitemradio")


class ToggleAction(WidgetAction):
    @property
    def state(self) -> str:
        word = str(self.args.value).lower()
        if word in ("mixed", "indeterminate"):
            return "mixed"
        if word not in BOOLEANS:
            raise Refused("invalid", f"It takes true or false, not {quote(str(self.args.value))}.")
        return "checked" if BOOLEANS[word] else "unchecked"

    def _state_of(self, element: Element) -> str:
        if element.flags & Flag.MIXED:
            return "mixed"
        return "checked" if is_chosen(self.page, element) else "unchecked"

    def needs(self, element: Element) -> Actionability:
        if element.role in RADIOS and self.state != "checked":
            raise Refused("invalid", "A radio cannot be unchecked. Choose another of its group.")
        may_cycle = element.tag != "input" and element.role != "switch"
        if self.state == "mixed" and not (may_cycle or element.flags & Flag.MIXED):
            raise Refused(
                "invalid", "No click makes it mixed. Give true or false, or set the boxes under it."
            )
        return PRESS

    @property
    def detail(self) -> str:
        return f"← {self.state}"

    def holds(self) -> list[str]:
        return ["mixed"] if self.target.element.flags & Flag.MIXED else []

    async def perform(self, driver: InputDriver) -> ReadBack | None:
        wanted, seen = self.state, [self._state_of(self.target.element)]
        if seen[0] == wanted:
            return ReadBack("suspected_noop", f"It was {wanted} already.", wanted)

        def has_moved() -> bool:
            return (box := self.present()) is None or self._state_of(box) != seen[-1]

        await driver.click(self.target)
        # A box with three states may have to pass through the third.
        while True:
            await driver.look(self.target)
            if not (driver.observation.interrupted or has_moved()):
                await driver.wait_until(has_moved)
            if driver.observation.interrupted or not (element := self.present()):
                return None
            if (state := self._state_of(element)) == wanted:
                return ReadBack("confirmed", value=wanted)
            if state in seen or driver.observation.stopped_write or not element.visible:
                return ReadBack("failed", f"It was clicked, but is still not {wanted}: it is {state}.", state)
            seen.append(state)
            await driver.click(await driver.reach(element, PRESS))


class RadioAction(ToggleAction):
    """Checks the radio that the value names. Its target is the group, or any one of its radios."""

    state = "checked"

    def choose_element(self, named: Element) -> Element:
        page, is_radio = self.page, named.role in RADIOS
        if len(self.wanted) != 1:
            raise Refused("invalid", "A group of radios takes exactly one option.")
        bounds = ("group", "menu") if named.role == "menuitemradio" else ("radiogroup", "form")
        groups = (up for up in page.ancestors(named) if up.role in bounds or up.tag == "body")
        radios = [e for e in page.walk(next(groups, named) if is_radio else named) if e.role in RADIOS]
        if is_radio:
            radios = [radio for radio in radios if radio.attrs.get("name") == named.attrs.get("name")]
        return pick(page, radios, self.wanted[0])
