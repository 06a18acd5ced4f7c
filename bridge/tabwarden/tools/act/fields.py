"""The `form` action: selects, radio groups, ARIA lists, checkboxes, sliders, dates and colours."""

from dataclasses import replace

from tabwarden.calls.arguments import several
from tabwarden.calls.view import View
from tabwarden.errors import Failed, Refused
from tabwarden.page.context import text_of
from tabwarden.page.element import Element, Flag, parse_ref
from tabwarden.page.hits import hit_for, title_of
from tabwarden.page.inventory import Inventory
from tabwarden.page.nameless import guess_label
from tabwarden.page.roles import OPTIONS
from tabwarden.page.verdict import ReadBack
from tabwarden.protocol.input import ChooseGesture, SetValueGesture
from tabwarden.protocol.page import TryValue
from tabwarden.reply import Change
from tabwarden.text import fold, quote, squeeze
from tabwarden.tools.act.action import Action
from tabwarden.tools.act.arguments import ActionArguments
from tabwarden.tools.act.driver import InputDriver, stroke_for
from tabwarden.tools.act.keyboard import TypeAction
from tabwarden.tools.act.target import ATTEMPTS, Actionability, ResolvedTarget
from tabwarden.tools.act.twins import Twin, choosing, choosing_by_label
from tabwarden.tools.locators import MAX_CANDIDATES

_LIST_ROLES = OPTIONS | {"listbox", "menu", "tree"}
_LISTED = 40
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
_BLACK = ("#000000", "#000", "black")
_MAX_PRESSES = 500
_NO_MATCH = "\N{EMPTY SET}"


def _label(page: Inventory, option: Element) -> str:
    return option.name or text_of(page, option) or guess_label(page, option)


def matches_for(page: Inventory, options: list[Element], wanted: str) -> list[Element]:
    """By label, then by label in any case, then by value."""
    exact = [option for option in options if _label(page, option) == squeeze(wanted)]
    loose = [option for option in options if fold(_label(page, option)) == fold(squeeze(wanted))]
    return exact or loose or [option for option in options if option.attrs.get("value") == wanted]


def _with_note(page: Inventory, options: list[Element], wanted: str) -> str:
    """The whole label, if just one begins with `wanted` and only a note follows: "Default (five labels)"."""
    start = f"{fold(squeeze(wanted))} "
    begun = [label for option in options if fold(label := _label(page, option)).startswith(start)]
    return begun[0] if len(begun) == 1 and fold(begun[0]).startswith((f"{start}(", f"{start}[")) else wanted


def _pick(page: Inventory, options: list[Element], wanted: str) -> Element:
    matches = matches_for(page, options, wanted)
    if not matches:
        labels = ", ".join(quote(_label(page, option), 40) for option in options[:_LISTED]) or "none"
        more = f", and {len(options) - _LISTED} more" if len(options) > _LISTED else ""
        raise Refused("not_found", f"There is no option {quote(wanted)}. The options are: {labels}{more}.")
    enabled = [option for option in matches if not option.flags & Flag.DISABLED]
    if not enabled:
        raise Refused("disabled", f"The option {quote(wanted)} is disabled. Choose another.")
    return enabled[0]


def _number(text: str | None) -> float | None:
    try:
        return float(text or "")
    except ValueError:
        return None


class ChoiceAction(Action):
    @property
    def wanted(self) -> list[str]:
        value = self.args.value
        return several(value) if isinstance(value, str | list) else [str(value).lower()]

    @property
    def detail(self) -> str:
        return f"← {', '.join(quote(label) for label in self.wanted) or 'nothing'}"


class SelectAction(ChoiceAction):
    def needs(self, element: Element) -> Actionability:
        # A styled dropdown often hides the real select behind itself.
        return Actionability(hover=False, pointer=element.visible and not element.flags & Flag.TRANSPARENT)

    def options(self) -> list[Element]:
        page, select = self.view.page, self.target.element
        if len(self.wanted) != 1 and "multiple" not in select.attrs:
            raise Refused("invalid", f"{self.target.title} takes exactly one option.")
        options = [element for element in page.walk(select) if element.tag == "option"]
        return [_pick(page, options, label) for label in self.wanted]

    async def prepare(self) -> None:
        self.options()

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


class ToggleAction(Action):
    @property
    def checked(self) -> bool:
        word = str(self.args.value).lower()
        if word not in BOOLEANS:
            raise Refused("invalid", f"A checkbox takes true or false, not {quote(str(self.args.value))}.")
        return BOOLEANS[word]

    def needs(self, element: Element) -> Actionability:
        if element.role == "radio" and not self.checked:
            raise Refused("invalid", "A radio cannot be unchecked. Choose another of its group.")
        return Actionability(use="press")

    @property
    def detail(self) -> str:
        return "← checked" if self.checked else "← unchecked"

    async def perform(self, driver: InputDriver) -> ReadBack | None:
        def state_of(element: Element) -> bool | None:
            return None if element.flags & Flag.MIXED else bool(element.flags & (Flag.CHECKED | Flag.PRESSED))

        word = "checked" if self.checked else "unchecked"
        if state_of(self.target.element) == self.checked:
            return ReadBack("suspected_noop", f"It was {word} already.", word)
        await driver.click(self.target)
        if not (element := await driver.look(self.target)):
            return None
        if state_of(element) == self.checked:
            return ReadBack("confirmed", value=word)
        return ReadBack("failed", f"It was clicked, but is still not {word}.")


class RadioAction(ToggleAction, ChoiceAction):
    """Checks the radio that the value names. Its target is the group, or any one of its radios."""

    checked = True

    def choose_element(self, named: Element) -> Element:
        page, is_radio = self.view.page, named.role == "radio"
        groups = (up for up in page.ancestors(named) if up.role in ("radiogroup", "form") or up.tag == "body")
        radios = [e for e in page.walk(next(groups, named) if is_radio else named) if e.role == "radio"]
        if is_radio:
            radios = [radio for radio in radios if radio.attrs.get("name") == named.attrs.get("name")]
        return _pick(page, radios, self.wanted[0] if self.wanted else "")


class AriaListAction(ChoiceAction):
    """A combobox or listbox made of other elements. Its options may exist only once it is open."""

    actionability = Actionability(use="press")
    _has_chosen = False

    def options(self, known: set[int] | None) -> list[Element]:
        """Those of the list that the control names; failing that, those that were not `known` before."""
        page = self.view.page
        control = page.elements.get(self.target.element.id, self.target.element)
        named = set(f"{control.attrs.get('aria-controls', '')} {control.attrs.get('aria-owns', '')}".split())
        lists = [e for e in page.elements.values() if e.attrs.get("id") in named] if named else []
        scopes = [*lists, *([control] if control.id in page.elements else [])]
        own = [e for scope in scopes for e in page.walk(scope) if e.role in OPTIONS]
        if own or known is None:
            return own
        return [e for e in self.open_options() if e.id not in known]

    def open_options(self) -> list[Element]:
        restricted = self.view.restricted
        options = (e for e in self.view.page.walk() if e.role in OPTIONS)
        return [option for option in options if option.visible and option.id not in restricted]

    def is_effect(self, change: Change) -> bool:
        """Opening, filtering and closing the list choose nothing."""
        page = self.view.page
        if self._has_chosen:
            return True
        if change.kind == "changed":
            is_own = change.ref == self.target.element.ref and change.field not in ("value", "text", "name")
            return not (is_own or (change.field == "order" and change.role in _LIST_ROLES))
        element = page.elements.get(parse_ref(change.ref) or 0)
        roles = [part.role for part in page.walk(element)] if element else [change.role]
        return _LIST_ROLES.isdisjoint(roles)

    async def prepare(self) -> None:
        if (options := self.options(None)) and not self.target.element.flags & Flag.EDITABLE:
            for label in self.wanted:
                _pick(self.view.page, options, label)

    def twins(self) -> list[Twin]:
        page, options = self.view.page, self.options(None)
        found = super().twins()
        for label in self.wanted:
            found += choosing(page, matches_for(page, options, label)) or choosing_by_label([label])
        return found

    async def perform(self, driver: InputDriver) -> ReadBack | None:
        is_open = self.target.element.flags & Flag.EXPANDED
        known = set() if is_open else {option.id for option in self.open_options()}
        chosen = [await self._choose(driver, label, known) for label in self.wanted]
        if not (control := await driver.look(self.target)):
            return None
        page = self.view.page
        around = page.parent(control) or control
        shown = control.value or text_of(page, control) or text_of(page, page.parent(around) or around)
        for option in chosen:
            now = page.elements.get(option.id)
            is_marked = now and now.flags & (Flag.SELECTED | Flag.CHECKED)
            if not is_marked and (control.role == "listbox" or fold(option.name) not in fold(shown)):
                return ReadBack(
                    "unverifiable", f"The option was clicked, but the control shows {quote(shown)}.", shown
                )
        return ReadBack("confirmed", value=", ".join(option.name for option in chosen))

    async def _choose(self, driver: InputDriver, label: str, known: set[int]) -> Element:
        """Late suggestions can redraw the list at any moment, and then the option is looked for again."""
        for attempts_left in reversed(range(ATTEMPTS)):
            option = await self._reveal(driver, label, known)
            self._require_label_if_ruled(option, label)
            try:
                if not (option.flags & Flag.SELECTED and self.target.element.role == "listbox"):
                    await driver.click(await driver.reach(option, self.actionability))
                    self._has_chosen = True
                break
            except Refused as refusal:
                if refusal.reason not in ("stale", "changed") or not attempts_left:
                    raise
            await driver.look(self.target)
        return option

    def _require_label_if_ruled(self, option: Element, wanted: str) -> None:
        """Named by its value, an option that was not there yet has not met the rules."""
        page, call = self.view.page, self.call
        if fold(label := _label(page, option)) == fold(squeeze(wanted)):
            return
        chosen = replace(self.requests[0], tool="act", agent=call.agent.name, role=option.role, name=label)
        rules = (call.permissions.policy.deciding(replace(chosen, action=a)) for a in ("click", "form"))
        if any(rule and rule.decision != "allow" and (rule.name or rule.role) for rule in rules):
            raise Failed(f"A rule is about the option {quote(label)}, so it was not chosen. Give that label.")

    async def _reveal(self, driver: InputDriver, label: str, known: set[int]) -> Element:
        """Opens the list, and filters it if it can be typed in, until the option shows."""
        page, keys_only = self.view.page, Actionability(pointer=False)

        def showing() -> list[Element]:
            return [option for option in self.options(known) if option.visible]

        async def ready(needs: Actionability) -> ResolvedTarget:
            if not (control := await driver.look(self.target)):
                raise Failed("The control went away before its option could be chosen. Look at the page.")
            return await driver.reach(control, needs)

        if not showing():
            await driver.click(await ready(self.actionability) if driver.has_acted else self.target)
            await driver.look(self.target)
        listed = showing()
        is_filtered = not matches_for(page, listed, label) and bool(self.target.element.flags & Flag.EDITABLE)
        if is_filtered:
            await driver.type(await ready(keys_only), label)
            await driver.wait_until(lambda: bool(matches_for(page, showing(), label)))
        elif not listed:
            await driver.wait_until(lambda: bool(showing()))
        now = showing()
        try:
            if is_filtered and not matches_for(page, now, label):
                label = _with_note(page, now, label)
            return _pick(page, now if matches_for(page, now, label) else listed or now, label)
        except Refused:
            if is_filtered and now:
                # A list may take its first match when it loses the focus, so it is left with none.
                await driver.type(await ready(keys_only), label + _NO_MATCH)
            if is_filtered:
                await driver.type(await ready(keys_only), self.target.element.value or "")
            await driver.press(control := await ready(keys_only), stroke_for("Escape"))
            if element := await driver.look(control):
                await driver.leave(element)
            raise


class SetValueAction(Action):
    """An input whose value has a fixed form, and which is set rather than typed in."""

    value: str

    def needs(self, element: Element) -> Actionability:
        if element.flags & Flag.READONLY:
            raise Refused("disabled", f"{element.ref} is read-only.")
        return Actionability(hover=False)

    async def prepare(self) -> None:
        kind = self.target.element.attrs["type"].lower()
        given = str(self.args.text if self.args.value is None else self.args.value).strip()
        trial = await self.view.mirror.ask_about(self.target.element, TryValue(value=given))
        self.value = trial.value
        if kind == "range":
            if _number(given) is None or _number(given) != _number(self.value):
                attrs = {"min": "0", "max": "100", "step": "1"} | self.target.element.attrs
                span = quote(f"{attrs['min']} to {attrs['max']} in steps of {attrs['step']}")
                raise Refused(
                    "invalid", f"{self.target.title} cannot be {quote(given)}. It runs from {span}."
                )
        elif bool(self.value) != bool(given) or (self.value == "#000000" and given.lower() not in _BLACK):
            raise Refused("invalid", f"{quote(given)} is no valid {kind}. Give one such as {_FORMATS[kind]}.")
        if trial.problem:
            problem = quote(trial.problem, 200)
            raise Refused("invalid", f"{self.target.title} does not allow {quote(given)}: {problem}")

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


class AriaSliderAction(Action):
    """Moved by its arrow keys, as a person would."""

    actionability = Actionability(hover=False)

    @property
    def wanted(self) -> float:
        wanted = _number(str(self.args.value))
        attrs = self.target.element.attrs
        low, high = _number(attrs.get("aria-valuemin")), _number(attrs.get("aria-valuemax"))
        if wanted is None or (low is not None and wanted < low) or (high is not None and wanted > high):
            span = f" from {low:g} to {high:g}" if low is not None and high is not None else ""
            raise Refused("invalid", f"{self.target.title} takes a number{span}.")
        return wanted

    @property
    def detail(self) -> str:
        return f"← {self.wanted:g}"

    async def perform(self, driver: InputDriver) -> ReadBack | None:
        wanted, target, presses = self.wanted, self.target, 1
        value = _number(target.element.value)
        # One press shows the size of a step, and so how many more are needed.
        for _ in range(4):
            if value is None or value == wanted or not presses:
                break
            stroke = stroke_for("ArrowUp" if wanted > value else "ArrowDown")
            await driver.press(target, *[stroke] * presses)
            if not (slider := await driver.look(target)):
                return None
            before, value = value, _number(slider.value)
            if value is None or value == before:
                break
            presses = min(round(abs((wanted - value) / (value - before)) * presses), _MAX_PRESSES)
            target = await driver.reach(slider, self.actionability)
        if value == wanted:
            return ReadBack("confirmed", value=f"{wanted:g}")
        reached = "an unknown value" if value is None else f"{value:g}"
        return ReadBack("failed", f"Its arrow keys took it only to {reached}. Try dragging it.", reached)


def has_fixed_format(element: Element) -> bool:
    return element.tag == "input" and element.attrs.get("type", "").lower() in _FORMATS


def form_action_for(view: View, element: Element, args: ActionArguments) -> type[Action]:
    is_boolean = isinstance(args.value, bool) or str(args.value).lower() in ("true", "false", "on", "checked")
    if element.tag == "select":
        return SelectAction
    if has_fixed_format(element):
        return SetValueAction
    if element.role in ("radiogroup", "group") or (element.role == "radio" and not is_boolean):
        return RadioAction
    if element.role in ("checkbox", "switch", "radio", "menuitemcheckbox") or "aria-pressed" in element.attrs:
        return ToggleAction
    if "list" not in element.attrs and (
        element.role in ("combobox", "listbox") or "aria-haspopup" in element.attrs
    ):
        return AriaListAction
    if element.flags & Flag.EDITABLE:
        return TypeAction
    if element.role in ("slider", "spinbutton"):
        return AriaSliderAction
    title = f"{title_of(hit_for(view.page, element))} ({element.ref})"
    fields = [e for e in view.page.walk(element) if e.flags & Flag.FIELD and e.visible][:MAX_CANDIDATES]
    raise Refused(
        "invalid", f"{title} has no value to set. Give the ref of a form control.", view.show(fields)
    )
