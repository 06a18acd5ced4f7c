"""The `form` action on controls with options: selects, radio groups and ARIA lists."""

from tabwarden.calls.leniency import several
from tabwarden.errors import Failed, Refused
from tabwarden.page.context import text_of
from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import Inventory
from tabwarden.page.labels import guess_label
from tabwarden.page.verdict import ReadBack
from tabwarden.text import fold, quote, squeeze
from tabwarden.tools.act.action import Action
from tabwarden.tools.act.binding import ATTEMPTS, Binding, Needs
from tabwarden.tools.act.hand import Hand
from tabwarden.tools.act.keyboard import type_into
from tabwarden.tools.act.keys import stroke_for

_OPTION_ROLES = frozenset({"option", "menuitem", "menuitemradio", "menuitemcheckbox", "treeitem"})
_LISTED = 40


def _label(page: Inventory, option: Element) -> str:
    return option.name or text_of(page, option) or guess_label(page, option)


def matches_for(page: Inventory, options: list[Element], wanted: str) -> list[Element]:
    """By label, then by label in any case, then by value."""
    exact = [option for option in options if _label(page, option) == squeeze(wanted)]
    loose = [option for option in options if fold(_label(page, option)) == fold(squeeze(wanted))]
    return exact or loose or [option for option in options if option.attrs.get("value") == wanted]


def pick(page: Inventory, options: list[Element], wanted: str) -> Element:
    matches = matches_for(page, options, wanted)
    if not matches:
        labels = ", ".join(quote(_label(page, option), 40) for option in options[:_LISTED]) or "none"
        more = f", and {len(options) - _LISTED} more" if len(options) > _LISTED else ""
        raise Refused("not_found", f"There is no option {quote(wanted)}. The options are: {labels}{more}.")
    enabled = [option for option in matches if not option.flags & Flag.DISABLED]
    if not enabled:
        raise Refused("disabled", f"The option {quote(wanted)} is disabled. Choose another.")
    return enabled[0]


class Choice(Action):
    @property
    def wanted(self) -> list[str]:
        value = self.step.value
        return several(value) if isinstance(value, str | list) else [str(value).lower()]

    @property
    def detail(self) -> str:
        return f"← {', '.join(quote(label) for label in self.wanted) or 'nothing'}"


class NativeSelect(Choice):
    def needs(self, element: Element) -> Needs:
        # A styled dropdown often hides the real select behind itself.
        return Needs(hover=False, pointer=element.visible and not element.flags & Flag.TRANSPARENT)

    def options(self) -> list[Element]:
        page, select = self.view.page, self.target.element
        if len(self.wanted) != 1 and "multiple" not in select.attrs:
            raise Refused("invalid", f"{self.target.title} takes exactly one option.")
        options = [element for element in page.walk(select) if element.tag == "option"]
        return [pick(page, options, label) for label in self.wanted]

    async def prepare(self) -> None:
        self.options()

    async def perform(self, hand: Hand) -> ReadBack | None:
        chosen = self.options()
        await hand.do(self.target, "choose", options=[self.view.mirror.address(o)["node"] for o in chosen])
        if not (select := await hand.look(self.target)):
            return None
        selected = {
            e.name for e in self.view.page.walk(select) if e.tag == "option" and e.flags & Flag.SELECTED
        }
        if selected == {option.name for option in chosen}:
            return ReadBack("confirmed", value=select.value)
        return ReadBack(
            "failed", f"The page set it back: it shows {quote(select.value or '')}.", select.value
        )


class RadioGroup(Choice):
    """Named by the group, or by any one of its radios."""

    def choose_element(self, named: Element) -> Element:
        page = self.view.page
        scope = named
        if named.role == "radio":
            groups = (
                up for up in page.ancestors(named) if up.role in ("radiogroup", "form") or up.tag == "body"
            )
            scope = next(groups, named)
        radios = [element for element in page.walk(scope) if element.role == "radio"]
        if named.role == "radio":
            radios = [radio for radio in radios if radio.attrs.get("name") == named.attrs.get("name")]
        return pick(page, radios, self.wanted[0] if self.wanted else "")

    def needs(self, element: Element) -> Needs:
        return Needs(use="press")

    @property
    def detail(self) -> str:
        return "← checked"

    async def perform(self, hand: Hand) -> ReadBack | None:
        return await set_checked(hand, self, checked=True)


async def set_checked(hand: Hand, action: Action, *, checked: bool) -> ReadBack | None:
    def state_of(element: Element) -> bool | None:
        return None if element.flags & Flag.MIXED else bool(element.flags & (Flag.CHECKED | Flag.PRESSED))

    word = "checked" if checked else "unchecked"
    if state_of(action.target.element) == checked:
        return ReadBack("suspected_noop", f"It was {word} already.", word)
    await hand.click(action.target)
    if not (element := await hand.look(action.target)):
        return None
    if state_of(element) == checked:
        return ReadBack("confirmed", value=word)
    return ReadBack("failed", f"It was clicked, but is still not {word}.")


class AriaList(Choice):
    """A combobox or listbox made of other elements. Its options may exist only once it is open."""

    def needs(self, element: Element) -> Needs:
        return Needs(use="press")

    def options(self, known: set[int] | None) -> list[Element]:
        """Those of the list that the control names; failing that, those that were not `known` before."""
        page, control = (
            self.view.page,
            self.view.page.elements.get(self.target.element.id, self.target.element),
        )
        named = set(f"{control.attrs.get('aria-controls', '')} {control.attrs.get('aria-owns', '')}".split())
        lists = [e for e in page.elements.values() if e.attrs.get("id") in named] if named else []
        scopes = [*lists, *([control] if control.id in page.elements else [])]
        own = [e for scope in scopes for e in page.walk(scope) if e.role in _OPTION_ROLES]
        if own or known is None:
            return own
        return [e for e in self.open_options() if e.id not in known]

    def open_options(self) -> list[Element]:
        restricted = self.view.restricted
        return [
            e
            for e in self.view.page.walk()
            if e.role in _OPTION_ROLES and e.visible and e.id not in restricted
        ]

    async def prepare(self) -> None:
        if (options := self.options(None)) and not self.target.element.flags & Flag.EDITABLE:
            for label in self.wanted:
                pick(self.view.page, options, label)

    async def perform(self, hand: Hand) -> ReadBack | None:
        known = {option.id for option in self.open_options()}
        if self.target.element.flags & Flag.EXPANDED:
            known = set()
        chosen = [await self._choose(hand, label, known) for label in self.wanted]
        if not (control := await hand.look(self.target)):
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

    async def _choose(self, hand: Hand, label: str, known: set[int]) -> Element:
        """Late suggestions can redraw the list at any moment, and then the option is looked for again."""
        for attempts_left in reversed(range(ATTEMPTS)):
            option = await self._reveal(hand, label, known)
            try:
                if not (option.flags & Flag.SELECTED and self.target.element.role == "listbox"):
                    await hand.click(await hand.reach(option, Needs(use="press")))
                break
            except Refused as refusal:
                if refusal.reason not in ("stale", "changed") or not attempts_left:
                    raise
            await hand.look(self.target)
        return option

    async def _reveal(self, hand: Hand, label: str, known: set[int]) -> Element:
        """Opens the list, and filters it if it can be typed in, until the option shows."""
        page = self.view.page

        def showing() -> list[Element]:
            return [option for option in self.options(known) if option.visible]

        async def ready(needs: Needs) -> Binding:
            if not (control := await hand.look(self.target)):
                raise Failed("The control went away before its option could be chosen. Look at the page.")
            return await hand.reach(control, needs)

        if not showing():
            await hand.click(await ready(Needs(use="press")) if hand.has_acted else self.target)
            await hand.look(self.target)
        listed = showing()
        if not matches_for(page, listed, label) and self.target.element.flags & Flag.EDITABLE:
            await type_into(hand, await ready(Needs(pointer=False)), label, self.call.hub.browser.platform)
            await hand.wait_until(lambda: bool(matches_for(page, showing(), label)))
        elif not listed:
            await hand.wait_until(lambda: bool(showing()))
        try:
            return pick(
                page, showing() if matches_for(page, showing(), label) else listed or showing(), label
            )
        except Refused:
            if self.target.element.flags & Flag.EDITABLE:
                before = self.target.element.value or ""
                await type_into(
                    hand, await ready(Needs(pointer=False)), before, self.call.hub.browser.platform
                )
            await hand.do(await ready(Needs(pointer=False)), "key", strokes=[stroke_for("Escape").to_json()])
            raise
