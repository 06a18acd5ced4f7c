"""The `form` action on controls with one value: checkboxes, sliders, dates and colours."""

from collections.abc import Callable

from tabwarden.calls.call import ToolContext
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.page.element import Element, Flag
from tabwarden.page.hits import hit_for, title_of
from tabwarden.page.verdict import ReadBack
from tabwarden.text import quote
from tabwarden.tools.act.action import Action
from tabwarden.tools.act.arguments import Step
from tabwarden.tools.act.binding import Needs
from tabwarden.tools.act.choosing import AriaList, NativeSelect, RadioGroup, set_checked
from tabwarden.tools.act.hand import Hand
from tabwarden.tools.act.keyboard import Type
from tabwarden.tools.act.keys import stroke_for

_FORMATS = {
    "date": "2026-03-31",
    "time": "14:30",
    "datetime-local": "2026-03-31T14:30",
    "month": "2026-03",
    "week": "2026-W14",
    "color": "#ff8800",
    "range": "50",
}
BOOLEANS = dict.fromkeys(("true", "on", "yes", "checked", "1"), True) | dict.fromkeys(
    ("false", "off", "no", "unchecked", "0"), False
)
_MAX_PRESSES = 500


def _number(text: str | None) -> float | None:
    try:
        return float(text or "")
    except ValueError:
        return None


class Toggle(Action):
    @property
    def checked(self) -> bool:
        word = str(self.step.value).lower()
        if word not in BOOLEANS:
            raise Refused("invalid", f"A checkbox takes true or false, not {quote(str(self.step.value))}.")
        return BOOLEANS[word]

    def needs(self, element: Element) -> Needs:
        if element.role == "radio" and not self.checked:
            raise Refused("invalid", "A radio cannot be unchecked. Choose another of its group.")
        return Needs(use="press")

    @property
    def detail(self) -> str:
        return "← checked" if self.checked else "← unchecked"

    async def perform(self, hand: Hand) -> ReadBack | None:
        return await set_checked(hand, self, checked=self.checked)


class TypedValue(Action):
    """An input whose value has a fixed form, and which is set rather than typed in."""

    value: str

    def needs(self, element: Element) -> Needs:
        if element.flags & Flag.READONLY:
            raise Refused("disabled", f"{element.ref} is read-only.")
        return Needs(hover=False)

    async def prepare(self) -> None:
        kind = self.target.element.attrs["type"].lower()
        given = str(self.step.text if self.step.value is None else self.step.value).strip()
        trial = await self.view.mirror.ask_about(self.target.element, "tryValue", value=given)
        self.value = trial["value"]
        if kind == "range":
            is_kept = _number(given) is not None and _number(given) == _number(self.value)
        else:
            is_kept = bool(self.value) == bool(given) and (self.value != "#000000" or given.lower() in _BLACK)
        if kind == "range" and not is_kept:
            attrs = self.target.element.attrs
            span = (
                f"{attrs.get('min', '0')} to {attrs.get('max', '100')} in steps of {attrs.get('step', '1')}"
            )
            raise Refused(
                "invalid", f"{self.target.title} cannot be {quote(given)}. It runs from {quote(span)}."
            )
        if not is_kept:
            raise Refused("invalid", f"{quote(given)} is no valid {kind}. Give one such as {_FORMATS[kind]}.")
        if trial["problem"]:
            raise Refused(
                "invalid",
                f"{self.target.title} does not allow {quote(given)}: {quote(trial['problem'], 200)}",
            )

    @property
    def detail(self) -> str:
        return f"← {quote(self.value)}"

    async def perform(self, hand: Hand) -> ReadBack | None:
        await hand.do(self.target, "setValue", value=self.value)
        if not (field := await hand.look(self.target)):
            return None
        if field.value == self.value:
            return ReadBack("confirmed", value=field.value)
        return ReadBack(
            "failed", f"The value differs: the page set it to {quote(field.value or '')}.", field.value
        )


_BLACK = ("#000000", "#000", "black")


class AriaSlider(Action):
    """Moved by its arrow keys, as a person would."""

    @property
    def wanted(self) -> float:
        wanted = _number(str(self.step.value))
        attrs = self.target.element.attrs
        low, high = _number(attrs.get("aria-valuemin")), _number(attrs.get("aria-valuemax"))
        if wanted is None or (low is not None and wanted < low) or (high is not None and wanted > high):
            span = f" from {low:g} to {high:g}" if low is not None and high is not None else ""
            raise Refused("invalid", f"{self.target.title} takes a number{span}.")
        return wanted

    def needs(self, element: Element) -> Needs:
        return Needs(hover=False)

    @property
    def detail(self) -> str:
        return f"← {self.wanted:g}"

    async def perform(self, hand: Hand) -> ReadBack | None:
        wanted, target, presses = self.wanted, self.target, 1
        value = _number(target.element.value)
        # One press shows the size of a step, and so how many more are needed.
        for _ in range(4):
            if value is None or value == wanted or not presses:
                break
            stroke = stroke_for("ArrowUp" if wanted > value else "ArrowDown").to_json()
            await hand.do(target, "key", strokes=[stroke] * presses)
            if not (slider := await hand.look(target)):
                return None
            before, value = value, _number(slider.value)
            if value is None or value == before:
                break
            presses = min(round(abs((wanted - value) / (value - before)) * presses), _MAX_PRESSES)
            target = await hand.reach(slider, Needs(hover=False))
        if value == wanted:
            return ReadBack("confirmed", value=f"{wanted:g}")
        reached = "an unknown value" if value is None else f"{value:g}"
        return ReadBack("failed", f"Its arrow keys took it only to {reached}. Try dragging it.", reached)


ActionKind = Callable[[ToolContext, View, Step], Action]


def has_fixed_format(element: Element) -> bool:
    return element.tag == "input" and element.attrs.get("type", "").lower() in _FORMATS


def form_action_for(view: View, element: Element, step: Step) -> ActionKind:
    is_boolean = isinstance(step.value, bool) or str(step.value).lower() in ("true", "false", "on", "checked")
    if element.tag == "select":
        return NativeSelect
    if has_fixed_format(element):
        return TypedValue
    if element.role in ("radiogroup", "group") or (element.role == "radio" and not is_boolean):
        return RadioGroup
    if element.role in ("checkbox", "switch", "radio", "menuitemcheckbox") or "aria-pressed" in element.attrs:
        return Toggle
    if "list" not in element.attrs and (
        element.role in ("combobox", "listbox") or "aria-haspopup" in element.attrs
    ):
        return AriaList
    if element.flags & Flag.EDITABLE:
        return Type
    if element.role in ("slider", "spinbutton"):
        return AriaSlider
    title = title_of(hit_for(view.page, element))
    fields = [e for e in view.page.walk(element) if e.flags & Flag.FIELD and e.visible][:10]
    raise Refused(
        "invalid",
        f"{title} ({element.ref}) has no value to set. Give the ref of a form control.",
        view.show(fields),
    )
