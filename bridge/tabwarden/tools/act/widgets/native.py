"""The browser's own selects, dates and colours, which are set rather than clicked or typed in."""

from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.page.element import Element, Flag
from tabwarden.page.formatting import number_in
from tabwarden.page.hits import hit_for, title_of
from tabwarden.page.verdict import ReadBack
from tabwarden.protocol.input import ChooseGesture, SetValueGesture
from tabwarden.protocol.page import TryValue
from tabwarden.text import quote
from tabwarden.tools.act.driver import InputDriver
from tabwarden.tools.act.target import Actionability
from tabwarden.tools.act.twins import Twin, choosing
from tabwarden.tools.act.widgets.base import KEYS_ONLY, WidgetAction, pick, refuse_if_read_only

_FORMATS = {
    "date": "2026-03-31",
    "time": "14:30",
    "datetime-local": "2026-03-31T14:30",
    "month": "2026-03",
    "week": "2026-W14",
    "color": "#ff8800",
    "range": "50",
}
_BLACK = ("#000000", "#000", "black")


def type_of(element: Element) -> str:
    return element.attrs.get("type", "").lower() if element.tag == "input" else ""


def has_fixed_format(element: Element) -> bool:
    return type_of(element) in _FORMATS


async def checked_value(view: View, field: Element, given: str) -> str:
    """The value as the browser would hold it. Raises Refused for one that it would bend or reject."""
    kind, title = type_of(field), f"{title_of(hit_for(view.page, field))} ({field.ref})"
    trial = await view.mirror.ask_about(field, TryValue(value=given))
    if kind == "range":
        if number_in(given) is None or number_in(given) != number_in(trial.value):
            attrs = {"min": "0", "max": "100", "step": "1"} | field.attrs
            span = quote(f"{attrs['min']} to {attrs['max']} in steps of {attrs['step']}")
            raise Refused("invalid", f"{title} cannot be {quote(given)}. It runs from {span}.")
    elif bool(trial.value) != bool(given) or (trial.value == "#000000" and given.lower() not in _BLACK):
        example = _FORMATS.get(kind, "12.5")
        raise Refused("invalid", f"{quote(given)} is no valid {kind}. Give one such as {example}.")
    if trial.problem:
        raise Refused("invalid", f"{title} does not allow {quote(given)}: {quote(trial.problem, 200)}")
    return trial.value


class SelectAction(WidgetAction):
    def needs(self, element: Element) -> Actionability:
        # A styled dropdown often hides the real select behind itself.
        return Actionability(hover=False, pointer=element.visible and not element.flags & Flag.TRANSPARENT)

    def options(self) -> list[Element]:
        page, select = self.view.page, self.target.element
        if len(self.wanted) != 1 and "multiple" not in select.attrs:
            raise Refused("invalid", f"{self.target.title} takes exactly one option.")
        options = [element for element in page.walk(select) if element.tag == "option"]
        return [pick(page, options, label) for label in self.wanted]

    async def prepare(self) -> None:
        self.options()

    def holds(self) -> list[str]:
        """A list of several loses what is left out."""
        return super().holds() if "multiple" in self.target.element.attrs else []

    def twins(self) -> list[Twin]:
        return super().twins() + choosing(self.view.page, self.options())

    async def perform(self, driver: InputDriver) -> ReadBack | None:
        chosen = self.options()
        nodes = [self.view.mirror.address_of(option).node for option in chosen]
        await driver.do(self.target, ChooseGesture(options=nodes))
        if not (select := await driver.look(self.target)):
            return None
        selected = {
            e.name for e in self.view.page.walk(select) if e.tag == "option" and e.flags & Flag.SELECTED
        }
        if selected == {option.name for option in chosen}:
            return ReadBack("confirmed", value=select.value)
        return ReadBack(
            "failed", f"The page set it back: it shows {quote(select.value or '')}.", select.value
        )


class SetValueAction(WidgetAction):
    """An input whose value has a fixed form."""

    value: str

    def needs(self, element: Element) -> Actionability:
        refuse_if_read_only(element)
        return KEYS_ONLY

    async def prepare(self) -> None:
        await self.surface_of(self.target.element)
        self.value = await checked_value(self.view, self.target.element, self.args.typed.strip())

    @property
    def detail(self) -> str:
        return f"← {quote(self.value)}"

    async def perform(self, driver: InputDriver) -> ReadBack | None:
        await driver.do(self.target, SetValueGesture(value=self.value))
        if not (field := await driver.look(self.target)):
            return None
        if field.value == self.value:
            return ReadBack("confirmed", value=field.value)
        return ReadBack(
            "failed", f"The value differs: the page set it to {quote(field.value or '')}.", field.value
        )
